"""Puts the guards and the adapters together."""
