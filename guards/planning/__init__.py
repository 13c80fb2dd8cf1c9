"""From settled requests to frozen steps and their warnings."""
