"""The page on which a person sets their zone, language, preferences, access and grants. No tool can."""

from collections.abc import Sequence
from functools import cache
from zoneinfo import available_timezones

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from guards.audit import AuditEntry
from guards.language import commas, say
from guards.policy import Grant
from guards.text import fold
from server.flows.service import now
from server.hosted import paths, settings_form
from server.hosted.choices import Choices, combined, offer, taken
from server.hosted.documents import form_page
from server.hosted.settings_form import LEVELS, MOST_GRANTS, key_of, level_of
from server.hosted.site import Site, Visitor


async def settings_page(site: Site, request: Request, visitor: Visitor) -> Response:
    operator, mistakes = site.settings, list[str]()
    present, values = await _calendars(site, visitor), visitor.choices.model_dump()
    calendars = list(dict.fromkeys([*present, *_mentioned(visitor.choices)]))
    (account,) = visitor.service.settings.accounts
    values["offers"] = {offer(grant): True for grant in taken(operator, visitor.choices, account)}
    if request.method == "POST":
        values = settings_form.read(await request.form(), values, calendars, operator)
        judged = settings_form.judged(values, operator)
        if isinstance(judged, Choices):
            await _save(site, visitor, judged)
            return RedirectResponse(f"{paths.SETTINGS}?saved", 303)
        mistakes = judged
    return form_page(
        "settings",
        visitor,
        400 if mistakes else 200,
        typed=values,
        operator=operator,
        mistakes=mistakes,
        saved="saved" in request.query_params and not mistakes,
        calendars=calendars,
        present=present,
        zones=_zones(),
        actions={name: label for name, label in _actions().items() if name in operator.hosting.grant_actions},
        warnings=_warnings(),
        offered=[(grant.name, offer(grant), _described(grant)) for grant in operator.grants],
        has_room=len(values["grants"]) < MOST_GRANTS,
        key_of=key_of,
        level_of=level_of,
    )


async def _calendars(site: Site, visitor: Visitor) -> list[str]:
    """By the server's own list, since the person's settings may hide some or name one that is gone."""
    (account,) = visitor.service.settings.accounts
    hidden = {fold(entry) for entry in site.settings.access.hidden}
    names = {found.name.strip() for found in await visitor.service.calendars(account)}
    return sorted((n for n in names if hidden.isdisjoint({fold(n), fold(f"{account.name}/{n}")})), key=fold)


def _mentioned(choices: Choices) -> Sequence[str]:
    limited = [name for level in LEVELS for name in getattr(choices.access, level)]
    granted = [name for grant in choices.grants for name in grant.calendars or ()]
    return [*limited, *granted, *filter(None, [choices.preferences.calendar])]


async def _save(site: Site, visitor: Visitor, choices: Choices) -> None:
    user, (account,) = visitor.sign_in.user, visitor.service.settings.accounts
    await site.choose(user, choices)
    version = combined(site.settings, choices, account, None).version
    await site.ledger.note(
        AuditEntry(at=now(), tool="settings", status="ok", user=user, policy_version=version)
    )


@cache
def _zones() -> list[str]:
    return sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))


def _described(grant: Grant) -> list[str]:
    parts = [
        commas(_actions()[action] for action in grant.actions),
        say("All calendars") if grant.calendars is None else commas(grant.calendars),
    ]
    return [*parts, say("Also events with guests")] if grant.with_attendees else parts


def _actions() -> dict[str, str]:
    return {
        "create": say("Create"),
        "reschedule": say("Reschedule"),
        "update": say("Edit"),
        "cancel": say("Cancel events"),
        "respond": say("Answer invitations"),
        "undo": say("Undo"),
    }


def _warnings() -> dict[str, str]:
    return {
        "conflict": say("Clashes with another event"),
        "outside_working_hours": say("Outside working hours"),
        "in_the_past": say("In the past"),
        "duplicate": say("Looks like a duplicate"),
        "unknown_address": say("A guest's address is unknown"),
        "unreadable_events": say("Some events could not be read"),
        "replaces_unseen_text": say("Replaces a long description"),
    }
