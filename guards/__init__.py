"""Decisions. Pure and synchronous: the clock and new ids arrive as arguments."""
