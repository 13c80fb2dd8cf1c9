"""Builds a plan's steps from resolved intents."""
