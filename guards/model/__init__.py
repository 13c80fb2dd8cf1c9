"""Events, calendars, the user's policy and the shapes of results. The lowest layer."""
