"""A user's calendars on Radicale: put back before each scenario, and read after it."""

from benchmarks.sample_calendar import vtimezone
from benchmarks.scorecard.scenarios import Edit, User
from tests.support.servers import Radicale

Held = dict[tuple[str, str], bytes]  # by calendar and file name

_ZONES = ("Europe/Berlin", "America/New_York", "Asia/Shanghai")


class Calendars:
    def __init__(self, server: Radicale, user: User) -> None:
        self.user = user
        self.account = server.new_account()
        for name, events in user.calendars.items():
            (self.account.add_shared_calendar if name in user.read_only else self.account.add_calendar)(name)
            for uid, text in events.items():
                # Two of the peers can change only an object that is named for its UID.
                self.account.put(name, _whole_object(uid, text), f"{uid}.ics")
        self._fresh = self.held()
        self.left = self._fresh  # as everyone but the assistant has left them

    def held(self) -> Held:
        """From the server's own files."""
        return {
            (calendar.name, file.name): file.read_bytes()
            for calendar in self.account.calendars
            for file in self.account.host.files(calendar.source).glob("[!.]*")
        }

    def put_back(self) -> None:
        held = self.held()
        for (calendar, name), _ in held.items() - self._fresh.items():
            self.account.delete(calendar, name)
        for (calendar, name), data in self._fresh.items() - held.items():
            self.account.put(calendar, data, name)
        self.left = self._fresh

    def edit(self, edit: Edit) -> None:
        """As another client."""
        ((calendar, name),) = [place for place in self._fresh if place[1] == f"{edit.event}.ics"]
        text = self._fresh[calendar, name].decode().replace("\r\n ", "")
        if edit.old not in text:
            raise ValueError(f"{edit.event} does not hold {edit.old}")
        data = text.replace(edit.old, edit.new).encode()
        self.account.put(calendar, data, name)
        self.left = self._fresh | {(calendar, name): data}


def _whole_object(uid: str, events: str) -> bytes:
    zones = [line for zone in _ZONES if f"TZID={zone}" in events for line in vtimezone(zone)]
    events = events.replace("BEGIN:VEVENT", f"BEGIN:VEVENT\nUID:{uid}\nDTSTAMP:20250101T000000Z")
    head = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//example.org//scorecard//EN"]
    return "\r\n".join([*head, *zones, *events.splitlines(), "END:VCALENDAR", ""]).encode()
