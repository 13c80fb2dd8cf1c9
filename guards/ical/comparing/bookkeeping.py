"""What servers and calendar apps change without anyone having edited the event. No comparison counts it."""

MOZILLA_SNOOZE = "X-MOZ-SNOOZE-TIME"  # in a series, the name goes on with the occurrence's time

BOOKKEEPING = {
    # Stamps and counters.
    *("DTSTAMP", "SEQUENCE", "CREATED", "LAST-MODIFIED", "X-MOZ-GENERATION", "X-MICROSOFT-CDO-APPT-SEQUENCE"),
    # Servers' and clients' own notes.
    *("REQUEST-STATUS", "X-LIC-ERROR", "X-EVOLUTION-CALDAV-ETAG", "X-RADICALE-NAME"),
    "X-SOGO-COMPONENT-CREATED-BY",
    # Alarms that were dismissed or snoozed.
    *("ACKNOWLEDGED", "X-MOZ-LASTACK", MOZILLA_SNOOZE),
    # The wrapping. What a zone's definition does to an event shows in the event's time.
    *("VERSION", "PRODID", "CALSCALE", "METHOD", "VTIMEZONE"),
    # Parameters: the state of an invitation's delivery, and a value's type and language.
    *("SCHEDULE-STATUS", "RSVP", "X-DTSTAMP", "X-SEQUENCE", "VALUE", "LANGUAGE"),
}


def is_bookkeeping(name: str) -> bool:
    """Whether a property, parameter or component of this name is left out of every comparison."""
    return name in BOOKKEEPING or name.startswith(MOZILLA_SNOOZE)
