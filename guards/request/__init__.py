"""The tools' arguments, and their validation."""
