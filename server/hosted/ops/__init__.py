"""Health checks, clean-up and shutdown."""
