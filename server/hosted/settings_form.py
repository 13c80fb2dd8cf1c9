"""Reads the settings page's form. Values keep the shape of `Choices`, so that a mistake is shown as typed."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError
from starlette.datastructures import FormData

from adapters.ledger.sign_ins import digest
from guards.language import say
from guards.text import brief
from server.hosted.choices import Choices, offer
from server.settings import Settings

Values = dict[str, Any]

LEVELS = ("read_only", "busy_only", "hidden")
MOST_GRANTS = 20

_LONGEST = 1000


def key_of(name: str) -> str:
    """Stands for a name in the form: a page spells out the unseen characters of the name itself."""
    return digest(name)[:16]


def level_of(name: str, access: Mapping[str, Sequence[str]]) -> str:
    return next((level for level in reversed(LEVELS) if name in access[level]), "")


def read(form: FormData, before: Values, calendars: Sequence[str], operator: Settings) -> Values:
    named = {key_of(name): name for name in calendars}
    # A calendar that the form does not mention keeps its limit.
    levels = {
        name: form.get(f"access-{key}", level_of(name, before["access"])) for key, name in named.items()
    }
    domains = re.findall(r"[^\s,;、]+", plain(form, "attendee_domains") or "")
    grants = (_grant(form, f"grant-{number}-", named) for number in range(MOST_GRANTS))
    return {
        "timezone": _text(form, "timezone"),
        "language": _text(form, "language"),
        "email": plain(form, "email"),
        "preferences": {
            "calendar": named.get(str(form.get("calendar"))),
            "duration_minutes": plain(form, "duration_minutes"),
            "working_hours": _text(form, "working_hours"),
        },
        "access": {
            **{level: [name for name in calendars if levels[name] == level] for level in LEVELS},
            "attendee_domains": domains or None,
        },
        "grants": [grant for grant in grants if grant],
        "offers": {key: key in form.getlist("offered") for key in map(offer, operator.grants)},
    }


def _grant(form: FormData, prefix: str, named: Mapping[str, str]) -> Values | None:
    name, actions = _text(form, f"{prefix}name"), form.getlist(f"{prefix}actions")
    if f"{prefix}remove" in form or not (name or actions):
        return None
    ticked = form.getlist(f"{prefix}calendars")
    return {
        "name": brief(name or ""),
        "actions": actions,
        "calendars": None if "all" in ticked else [named[key] for key in named if key in ticked],
        "with_attendees": f"{prefix}with_attendees" in form,
        "max_per_day": plain(form, f"{prefix}max_per_day"),
        "allow_warnings": form.getlist(f"{prefix}allow_warnings"),
    }


def _text(form: FormData, name: str) -> str | None:
    return str(form.get(name, ""))[:_LONGEST].strip() or None


def plain(form: FormData, name: str) -> str | None:
    """Chinese keyboards give full-width digits and signs."""
    return unicodedata.normalize("NFKC", _text(form, name) or "") or None


def judged(values: Values, operator: Settings) -> Choices | list[str]:
    """The choices, or what is wrong with them."""
    try:
        choices = Choices.model_validate(values)
    except ValidationError as error:
        return list(dict.fromkeys(_explained(each["loc"], each["msg"]) for each in error.errors()))
    return [*_grant_mistakes(choices, operator), *_domain_mistakes(choices, operator)] or choices


def _explained(steps: Sequence[str | int], cause: str) -> str:
    cause = cause.removeprefix("Value error, ")
    sentences = {
        "timezone": say("Time zone: {cause}", cause=cause),
        "email": say("Mail address: {cause}", cause=cause),
        "working_hours": say("Working hours: {cause}", cause=cause),
        "duration_minutes": say("Give the usual length as a number of minutes, from 1 to 1440."),
        "attendee_domains": say("Give guests' domains such as example.org, separated by commas."),
        "name": say("Give each standing approval a name."),
        "max_per_day": say("Give the most changes a day as a whole number."),
    }
    return next(
        (sentences[step] for step in steps if step in sentences), say("Reload this page, and try again.")
    )


def _grant_mistakes(choices: Choices, operator: Settings) -> list[str]:
    mistakes, taken = [], {grant.name for grant in operator.grants}
    for grant in choices.grants:
        if grant.name in taken:
            mistakes.append(say("Two standing approvals are called “{name}”.", name=grant.name))
        if not grant.actions or grant.calendars == ():
            mistakes.append(say("Tick at least one action and one calendar for “{name}”.", name=grant.name))
        if not set(grant.actions) <= set(operator.hosting.grant_actions):
            mistakes.append(say("This server does not let “{name}” cover those actions.", name=grant.name))
        taken.add(grant.name)
    return mistakes


def _domain_mistakes(choices: Choices, operator: Settings) -> list[str]:
    permitted = operator.access.attendee_domains
    return [
        say("This server does not allow guests from {domain}.", domain=domain)
        for domain in choices.access.attendee_domains or ()
        if permitted is not None and domain not in permitted
    ]
