"""What the flows work with: signed-in accounts, the list of calendars, and a synced snapshot."""
