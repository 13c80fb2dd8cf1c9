"""Imports every tool's handler, so that `preload` can do that in a thread."""

from server.tools.catalogue import CATALOGUE

for _tool in CATALOGUE.values():
    _tool.load_handler()
