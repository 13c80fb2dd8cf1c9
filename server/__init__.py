"""Puts the guards and the adapters together."""

from adapters import zone_data

zone_data.use_the_newer()
