"""The configuration: its file, the environment and the desktop bundle's form."""
