"""What the calendars hold for this user: the list of calendars, the agenda and free time."""
