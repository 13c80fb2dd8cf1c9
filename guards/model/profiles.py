"""What is known about each make of calendar server, as data. Discovery chooses an account's profile."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

# Whom a server tells of a write to a meeting. RFC 6638, 3.2 leaves it much room.
Notifies = Literal[
    "every_write",  # every guest, or a guest's organizer, whatever has changed
    "affected_guests",  # only the guests whose own occurrences change
    "visible_changes",  # every guest, unless only the user's reminders change
]


@dataclass(frozen=True)
class ServerProfile:
    """How one make of server behaves. The defaults describe a server that is not recognised."""

    name: str  # stored in plans, so it must not change

    # Either sign identifies the server.
    url_pattern: str | None = None  # found in the URL of a calendar home, and so of its calendars
    own_property: str | None = None  # a WebDAV property that only this server's principals have

    # Listing calendars.
    versions_by_time: bool = False  # its sync token and ctag are slow to compute; getlastmodified is not
    shares_have_no_owner: bool = False  # DAV:owner is empty for someone else's calendar
    write_content_is_write: bool = False  # that privilege also allows creating and deleting

    # Writing.
    honours_conditions: bool = True  # If-Match and If-None-Match

    # Scheduling. The defaults are Xandikos's: to name a guest who hears nothing is the smaller fault.
    notifies: Notifies = "visible_changes"
    heeds_schedule_agent: bool = False  # tells no guest whose SCHEDULE-AGENT forbids it (RFC 6638, 7.1)
    new_time_resets_answers: bool = False  # when a series gets another start or end
    answers_cover_whole_series: bool = False  # the organizer gets an answer to one occurrence as one to all
    whole_series_needs_override: bool = False  # or guests never get a changed rule or exception
    dropped_overrides_stay: bool = False  # guests keep an override that the organizer has merely dropped


UNKNOWN = ServerProfile("unknown")

# The first match wins, so Zimbra is last: other servers can be set up with paths like its own.
KNOWN = (
    ServerProfile("posteo", url_pattern=r"://([^/]+\.)?posteo\.\w+[:/]", honours_conditions=False),
    ServerProfile("sogo", url_pattern="/SOGo/dav/", honours_conditions=False),
    ServerProfile(
        "radicale",
        own_property="{http://radicale.org/ns/}version",
        versions_by_time=True,
        shares_have_no_owner=True,
        write_content_is_write=True,
    ),
    ServerProfile(
        "cyrus",
        url_pattern="/dav/calendars/user/",
        notifies="affected_guests",
        heeds_schedule_agent=True,
        dropped_overrides_stay=True,
    ),
    ServerProfile(
        "davical",
        url_pattern=r"/caldav\.php/",
        notifies="every_write",
        heeds_schedule_agent=True,
        new_time_resets_answers=True,
        answers_cover_whole_series=True,
        whole_series_needs_override=True,
    ),
    ServerProfile("zimbra", url_pattern=r"://[^/]+/dav/[^/]+%40[^/]+/", honours_conditions=False),
)

BY_NAME = {profile.name: profile for profile in (*KNOWN, UNKNOWN)}
OWN_PROPERTIES = tuple(profile.own_property for profile in KNOWN if profile.own_property)


def recognise(urls: Collection[str], properties: Collection[str] = ()) -> ServerProfile:
    """Return the profile of a server with calendars at `urls`, whose principal has `properties`."""
    for profile in KNOWN:
        pattern = profile.url_pattern
        if profile.own_property in properties or (pattern and any(re.search(pattern, url) for url in urls)):
            return profile
    return UNKNOWN
