"""The `calwarden` command."""
