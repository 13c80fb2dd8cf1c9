"""`calwarden doctor`: what works and what to mend. It only reads, here and on the servers."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import aclosing, contextmanager
from pathlib import Path

from adapters import claude_desktop
from adapters.dav import discovery
from guards.calendars import Calendar, Collection, Identity, is_mail
from guards.directory import Directory, directory
from guards.language import commas, say
from guards.policy import Access
from guards.results import Failed, Unclear
from guards.text import fold
from server.cli.asking import heading, tell
from server.flows.session import Session, sign_in
from server.settings import Account, Settings

Listed = list[tuple[Identity, Collection]]


class _Report:
    def __init__(self) -> None:
        self.faults = 0
        self.lacks_address = False  # no fault for someone who has no meetings

    def fact(self, line: str) -> None:
        tell(f"  {line}")

    def fault(self, message: str) -> None:
        self.faults += 1
        self.fact(say("FAULT: {message}", message=message))

    @contextmanager
    def going_on(self) -> Iterator[None]:
        """One fault must not hide the next."""
        try:
            yield
        except Failed as failure:
            self.fault(failure.result.message)


async def examine(settings: Settings, config: Path, folder: Path) -> bool:
    """Whether all is well."""
    report = _Report()
    _this_computer(report, settings, config, folder)
    listings = [await _account(report, account, settings.timeout_seconds) for account in settings.accounts]
    if listed := [found for listing in listings for found in listing or ()]:
        _calendars(report, listed, settings, complete=None not in listings)
    tell()
    if report.faults:
        tell(say("Faults to mend: {count}.", count=report.faults))
    elif not report.lacks_address:
        tell(say("All is well."))
    if report.lacks_address:
        tell(
            say(
                "To do: give your mail address, in `calwarden setup` or as CALWARDEN_EMAIL. Until then your "
                "own meetings cannot be changed, and invitations cannot be answered."
            )
        )
    return not report.faults


def _this_computer(report: _Report, settings: Settings, config: Path, folder: Path) -> None:
    heading(say("This computer"))
    report.fact(
        say("Configuration: {file}", file=config)
        if config.exists()
        else say("Configuration: the environment alone; there is no {file}", file=config)
    )
    report.fact(say("Plans and audit trail: {folder}", folder=folder))
    nearest = next(place for place in (folder, *folder.parents) if os.path.exists(place))  # noqa: PTH110
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        report.fault(
            say("{folder} is not a folder that you can write to. Set CALWARDEN_STATE_DIR.", folder=nearest)
        )
    with report.going_on():
        report.fact(say("Time zone: {zone}", zone=settings.zone.key))
    with report.going_on():
        _desktop(report)
    if not settings.accounts:
        report.fault(say("No calendar account is configured. Run `calwarden setup`."))


def _desktop(report: _Report) -> None:
    path = claude_desktop.config_file()
    if not (entry := claude_desktop.entry(path)):
        return
    report.fact(say("Claude Desktop: {file}", file=path))
    if not shutil.which(command := str(entry.get("command", ""))):
        message = say(
            "Claude Desktop starts “{command}”, which is not there. Run `calwarden setup` again.",
            command=command,
        )
        report.fault(message)


async def _account(report: _Report, account: Account, timeout_seconds: float) -> Listed | None:
    heading(
        say(
            "Account {name}: {username} at {url}",
            name=account.name,
            username=account.username,
            url=account.url,
        )
    )
    with report.going_on():
        session = await sign_in(account, timeout_seconds)
        async with aclosing(session.connection):
            found = await discovery.calendars(session.connection, session.principal)
            _identity(report, session.me)
            with report.going_on():
                await _address_books(report, session)
        if not any("events" in collection.holds for collection in found):
            report.fault(say("This account has no calendar for events. Create one first."))
        return [(session.me, collection) for collection in found]
    return None


def _identity(report: _Report, me: Identity) -> None:
    if mail := [address for address in me.addresses if is_mail(address)]:
        report.fact(say("Your addresses: {addresses}", addresses=commas(mail)))
    else:
        report.lacks_address = True
        report.fact(say("Your addresses: none is known"))
    report.fact(
        say("Invitations: this server delivers them")
        if me.schedules
        else say("Invitations: this server delivers none, so guests are not told of changes")
    )


async def _address_books(report: _Report, session: Session) -> None:
    books = await discovery.address_books(session.connection, session.principal)
    names = [book.name for book in books if book.rights.read]
    report.fact(
        say("Address books: {names}", names=commas(names))
        if names
        else say("Address books: none, so people are found only in your meetings")
    )


def _calendars(report: _Report, listed: Listed, settings: Settings, *, complete: bool) -> None:
    """While an account is down, a name that matches nothing may be one of its calendars."""
    heading(say("Calendars"))
    access, unmatched = _matching(listed, settings.access)
    allowed = directory(listed, {}, access)
    for calendar in directory(listed, {}, Access()).calendars:
        seen = allowed.at(calendar.url)
        rights = rights_in_words(seen) if seen else say("hidden from the assistant")
        report.fact(say("{name}: {value}", name=(seen or calendar).name, value=rights))
    if not complete:
        return
    for fault in (*unmatched, *allowed.outages.values()):
        report.fault(fault.result.message)
    _preferred_calendar(report, allowed, settings.preferences.calendar)
    for grant in settings.grants:
        _granted_calendars(report, allowed, grant.name, grant.calendars or ())


def _matching(listed: Listed, access: Access) -> tuple[Access, list[Failed]]:
    """The entries that match a calendar, and a fault for each other one. The server stops at the first."""
    kept: dict[str, list[str]] = {"read_only": [], "busy_only": [], "hidden": []}
    faults: list[Failed] = []
    for key, entries in kept.items():
        for entry in getattr(access, key):
            if outages := directory(listed, {}, Access.model_validate({key: [entry]})).outages:
                faults += outages.values()
            else:
                entries.append(entry)
    return Access.model_validate(kept), faults


def rights_in_words(calendar: Calendar) -> str:
    if calendar.access == "busy":
        return say("busy times only")
    if calendar.access == "read":
        return say("read only")
    rights = calendar.rights
    writes = {say("create"): rights.create, say("edit"): rights.edit, say("delete"): rights.delete}
    if all(writes.values()):
        return say("read and write")
    return say("read, and only {writes}", writes=commas(word for word, held in writes.items() if held))


def _preferred_calendar(report: _Report, allowed: Directory, name: str | None) -> None:
    try:
        if name is None or allowed.named(name, "calendar").rights.create:
            return
    except Unclear:
        pass
    report.fault(_not_writable("preferences.calendar", name or ""))


def _granted_calendars(report: _Report, allowed: Directory, grant: str, names: Sequence[str]) -> None:
    writable = [calendar for calendar in allowed.calendars if calendar.access == "write"]
    known = {fold(name) for c in writable for name in (c.name, f"{c.me.account}/{c.server_name}")}
    for name in names:
        if fold(name) not in known:
            report.fault(_not_writable(say("the grant “{name}”", name=grant), name))


def _not_writable(setting: str, name: str) -> str:
    return say(
        "In the configuration, {setting} names “{name}”, which is no calendar that can be written to. "
        "Give a name from the list above.",
        setting=setting,
        name=name,
    )
