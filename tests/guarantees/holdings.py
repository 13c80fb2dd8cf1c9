"""What the server holds, as another library reads it, and who has changed it."""

import re
import threading
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from urllib.parse import urlsplit
from xml.etree import ElementTree

import icalendar
import recurring_ical_events

from tests.support.accounts import NAMESPACES

_OWN_FIELDS = {"SUMMARY", "DTSTART", "DTEND", "DURATION", "LOCATION"}
_BOOKKEEPING = {"UID", "DTSTAMP", "CREATED", "LAST-MODIFIED", "SEQUENCE", "RRULE", "EXDATE", "RECURRENCE-ID"}
_EVERYTHING = (
    f"<C:calendar-query {NAMESPACES}><prop><C:calendar-data/></prop>"
    '<C:filter><C:comp-filter name="VCALENDAR"/></C:filter></C:calendar-query>'
)


@dataclass(frozen=True)
class Occurrence:
    """Every title begins with its event's tag, which stays through edits, moves and splits."""

    calendar: str
    title: str
    start: datetime
    end: datetime
    location: str = ""
    rest: frozenset = frozenset()  # all that no request here speaks of: alarms, unknown properties
    path: str = field(default="", compare=False)
    slot: datetime | None = field(default=None, compare=False)  # in a series

    @property
    def tag(self):
        return self.title.split()[0]

    @property
    def as_shown(self):
        return replace(self, rest=frozenset())

    def __repr__(self):
        return f"<{self.calendar} {self.title} {self.start:%m-%d %H:%M} {self.location} {sorted(self.rest)}>"


@dataclass(frozen=True)
class Change:
    by: object  # a plan, or None for another client
    gone: Counter
    come: Counter
    paths: tuple

    @property
    def tag(self):
        return next(iter(self.gone + self.come)).tag


class Holdings:
    def __init__(self, account, calendars):
        self.account, self.calendars = account, calendars
        self.lock = threading.RLock()  # one write at a time, so that each change has one author
        self.objects = self.on_server()
        self.changes = []

    def on_server(self):
        found = {}
        for name in self.calendars:
            reply = self.account.must("REPORT", self.account.calendar(name).url, _EVERYTHING, {"Depth": "1"})
            for each in ElementTree.fromstring(reply.content):
                path = each.findtext("{DAV:}href")
                found[path] = _text(each.findtext(".//{urn:ietf:params:xml:ns:caldav}calendar-data"))
        return found

    def calendar_at(self, path):
        (name,) = [n for n in self.calendars if path.startswith(urlsplit(self.account.calendar(n).url).path)]
        return name

    def at(self, *paths):
        held = [(path, self.objects[path]) for path in paths if path in self.objects]
        return Counter(o for path, text in held for o in _expand(self.calendar_at(path), path, text))

    def of(self, tag):
        return self.at(*(path for path, text in self.objects.items() if f"SUMMARY:{tag}" in text))

    def tags(self):
        return sorted({re.search(r"SUMMARY:(\w+)", text)[1] for text in self.objects.values()})

    def reread(self, by, *paths):
        """After a write to `paths`. Gives the change, or None where the server stores what it did before."""
        before, texts = self.at(*paths), dict(self.objects)
        for path in paths:
            reply = self.account.request("GET", self.account.url + path.lstrip("/"))
            assert reply.status_code in (200, 404)
            if reply.status_code == 200:
                self.objects[path] = _text(reply.text)
            else:
                self.objects.pop(path, None)
        if texts == self.objects:
            return None
        after = self.at(*paths)
        self.changes.append(Change(by, before - after, after - before, paths))
        return self.changes[-1]

    def edit_elsewhere(self, path, how, word):
        """As a person does in another program, to the object as it is now."""
        with self.lock:
            if (text := self.objects.get(path)) is None:
                return
            pattern, replacement = {
                "retitle": (r"(SUMMARY:\w+).*", rf"\1 {word}"),
                "relocate": (r"LOCATION:.*", f"LOCATION:{word}"),
                "annotate": (r"(SUMMARY:.*)", rf"\1\nX-{word.upper()}:theirs"),
                "save again": (r"PRODID:.*", f"PRODID:{word}"),
                "delete": ("", ""),
            }[how]
            calendar, name = self.calendar_at(path), path.rpartition("/")[2]
            if how == "delete":
                self.account.delete(calendar, name)
            else:
                self.account.put(calendar, re.sub(pattern, replacement, text).replace("\n", "\r\n"), name)
            self.reread(None, path)


def _text(data):
    return data.replace("\r\n", "\n").replace("\n ", "")


@lru_cache(maxsize=1000)
def _expand(calendar, path, text):
    events = recurring_ical_events.of(icalendar.Calendar.from_ical(text)).all()
    return [
        Occurrence(
            calendar,
            str(event["SUMMARY"]),
            event.start,
            event.end,
            str(event.get("LOCATION", "")),
            frozenset(f"{name}:{event[name]}" for name in set(event) - _OWN_FIELDS - _BOOKKEEPING)
            | {alarm.to_ical().decode() for alarm in event.subcomponents},
            path,
            event["RECURRENCE-ID"].dt if "RRULE:" in text.partition("BEGIN:VEVENT")[2] else None,
        )
        for event in events
    ]
