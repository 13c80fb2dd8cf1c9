"""A hosted deployment: its stores, its users and their settings."""
