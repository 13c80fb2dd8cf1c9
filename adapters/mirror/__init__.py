"""A disposable copy of the calendars and address books, checked against the server before every answer."""
