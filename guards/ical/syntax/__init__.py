"""Parses and writes content lines, their values and recurrence rules (RFC 5545, 3.1 to 3.3)."""
