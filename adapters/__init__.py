"""The outside world, and no decisions."""
