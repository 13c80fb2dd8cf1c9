"""The demo's sample account: calendars and contacts around today, served by a local Radicale."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from filelock import FileLock

from adapters.folders import private_file
from adapters.radicale import DidNotStart, local_radicale
from guards import ical
from guards.model.events import Person, When
from guards.model.i18n import say
from guards.model.results import Failed
from server.config.settings import AccountWithPassword, Settings

_USER = "demo"
_ME = "you@example.org"
# Each process starts a server of its own, on whichever port is free. Plans name this URL instead,
# so that they outlive the process: some clients start one for every call.
_URL = "http://demo.localhost/"
_RIGHTS = f"""
[company]
user: {_USER}
collection: {_USER}/company
permissions: r

[own]
user: {_USER}
collection: ({_USER}(/[^/]+)?)?
permissions: RrWw
"""

_CHEN, _RIVERA = (
    Person("alex.chen@example.org", "Alex Chen"),
    Person("alex.rivera@example.org", "Alex Rivera"),
)
_WANZHOU, _HAO = Person("wanzhou@example.org", "林晚舟"), Person("hao@example.org", "林浩")
_CARDS = {_CHEN: "Chen;Alex", _RIVERA: "Rivera;Alex", _WANZHOU: "林;晚舟", _HAO: "林;浩"}
# Calendar, days from today, start, minutes, and the rest.
_EVENTS = (
    ("work", -7, time(9), 15, ical.Edit(title="Stand-up", rule="FREQ=DAILY;COUNT=60")),
    ("work", -1, time(14), 60, ical.Edit(title="Budget review", add=(_RIVERA,))),
    (
        "work",
        1,
        time(10),
        45,
        ical.Edit(title="产品评审", location="三楼会议室", add=(_WANZHOU,), reminders=(10,)),
    ),
    ("work", 1, time(11), 30, ical.Edit(title="招聘同步", add=(_HAO,))),
    ("work", 1, time(14), 60, ical.Edit(title="Roadmap planning", add=(_RIVERA,))),
    ("work", 3, time(15), 90, ical.Edit(title="Design workshop", add=(_CHEN, _WANZHOU))),
    ("personal", 1, time(12), 60, ical.Edit(title="午餐")),
    ("personal", 2, time(17), 45, ical.Edit(title="Dentist", reminders=(60,))),
    ("company", 2, time(10), 60, ical.Edit(title="All hands")),
)


@contextmanager
def sample_account(folder: Path, base: Settings) -> Iterator[Settings]:
    """Serve the sample, which is made anew each day, and yield the settings that reach it."""
    today = datetime.now(base.zone).date()
    home = folder / "calendars" / today.isoformat()
    with FileLock(private_file(folder, "sample.lock")):
        if not (home / "ready").exists():
            for earlier in home.parent.glob(f"????-??-??/collections/collection-root/{_USER}"):
                shutil.rmtree(earlier.parents[2], ignore_errors=True)
            _fill(home / "collections" / "collection-root" / _USER, today, base.zone)
            (home / "ready").touch()
    try:
        with local_radicale(home, {_USER: _USER}, _RIGHTS) as url:
            account = AccountWithPassword(
                name="demo", url=_URL, username=_USER, email=_ME, password=_USER, via=url
            )
            yield base.model_copy(update={"accounts": (account,)})
    except DidNotStart as error:
        message = say("The sample calendar server did not start. See {log}.", log=error.log)
        raise Failed("unreachable", message) from None


def _fill(root: Path, today: date, zone: ZoneInfo) -> None:
    for name in ("work", "personal", "company", "contacts"):
        (root / name).mkdir(parents=True)
        properties = {
            "tag": "VADDRESSBOOK" if name == "contacts" else "VCALENDAR",
            "D:displayname": name.title(),
        }
        (root / name / ".Radicale.props").write_text(json.dumps(properties), "utf-8")
    author = ical.Author((_ME,), "You", zone, datetime.now(UTC))
    for number, (calendar, days, clock, minutes, edit) in enumerate(_EVENTS):
        start = datetime.combine(today + timedelta(days=days), clock, zone).astimezone(UTC)
        timed = replace(edit, when=When(start, start + timedelta(minutes=minutes)))
        (root / calendar / f"sample-{number}.ics").write_bytes(ical.create(timed, f"sample-{number}", author))
    for number, (person, parts) in enumerate(_CARDS.items()):
        lines = (
            "VERSION:3.0",
            f"UID:card-{number}",
            f"FN:{person.name}",
            f"N:{parts};;;",
            f"EMAIL:{person.email}",
        )
        card = "\r\n".join(("BEGIN:VCARD", *lines, "END:VCARD", ""))
        (root / "contacts" / f"card-{number}.vcf").write_bytes(card.encode())
