"""What each person sets for themselves, and how it combines with the operator's policy."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import Any, get_args

from pydantic import Field

from adapters.ledger.credentials import digest
from guards.model.i18n import Language, say
from guards.model.policy import Access, Grant, Limit, Preferences, Section, ToolName
from guards.model.text import brief, fold
from server.config.settings import Account, Address, Settings, ZoneName

BUSY_KEYS = ("counts_as_busy", "never_busy")
READING_TOOLS = tuple(name for name in get_args(ToolName) if not name.startswith(("preview_", "confirm")))


class UserSettings(Section):
    """What is left out is as the operator has it."""

    timezone: ZoneName = None
    language: Language | None = None
    email: Address | None = None
    preferences: Preferences = Field(default_factory=Preferences)
    access: Access = Field(default_factory=Access)
    grants: tuple[Grant, ...] = ()
    offers: dict[str, bool] = Field(default_factory=dict)  # whether they took each of the operator's grants

    @classmethod
    def stored(cls, text: str | None) -> "UserSettings":
        return cls.model_validate_json(text or "{}")


def offer(grant: Grant) -> str:
    """Stands for its terms, so that an operator who widens a grant has to ask again."""
    return digest(grant.model_dump_json())[:16]


def taken(operator: Settings, choices: UserSettings, account: Account) -> list[Grant]:
    """A grant is a person's own word. The file's are the configured account's, and offers to others."""
    is_configured = account.username == operator.accounts[0].username
    return [grant for grant in operator.grants if choices.offers.get(offer(grant), is_configured)]


class _CombinedAccess(Access):
    operators: Access
    own: Access
    optional: frozenset[str]  # folded

    def limits(self) -> list[Limit]:
        return [*self.operators.limits(), *(replace(limit, origin="settings") for limit in self.own.limits())]

    def unmatched(self, limit: Limit) -> str | None:
        entry = limit.entry
        if limit.origin == "settings":
            return say(
                "Your settings limit the calendar “{entry}”, but there is no such calendar now. "
                "Correct that on Calwarden's settings page.",
                entry=brief(entry),
            )
        if fold(entry) in self.optional:
            return None
        return say(
            "This server's access.{key} names “{entry}”, but you have no such calendar. Its operator must "
            "correct that entry, or list it in hosting.optional_calendars.",
            key=limit.level,
            entry=brief(entry),
        )


def combined(
    operator: Settings, choices: UserSettings, account: Account, tools: Sequence[str] | None
) -> Settings:
    """A person may add to the operator's limits, and never lifts one."""
    inherited = {name: getattr(operator, name) for name in Settings.model_fields}
    own: dict[str, Any] = {
        "accounts": (account,),
        "tools": tuple(name for name in operator.tools if tools is None or name in tools),
        "timezone": choices.timezone or operator.timezone,
        "language": choices.language or operator.language,
        "preferences": _preferences(operator.preferences, choices.preferences, account),
        "access": _access(operator, choices.access, account),
        "grants": (*taken(operator, choices, account), *_own_grants(operator, choices)),
    }
    return Settings.model_construct(**inherited | own)


def _preferences(theirs: Preferences, own: Preferences, account: Account) -> Preferences:
    """The person's word on a calendar's busy time replaces the operator's on that calendar alone."""
    chosen = (*own.counts_as_busy, *own.never_busy)
    plain = {fold(form) for name in chosen for form in (name, f"{account.name}/{name}")}
    with_folder = tuple(fold(f"{account.name}/{name} (") for name in chosen)

    def is_replaced(entry: str) -> bool:
        return fold(entry) in plain or fold(entry).startswith(with_folder)

    values = own.model_dump(exclude_none=True)
    for key in BUSY_KEYS:
        values[key] = (*filterfalse(is_replaced, getattr(theirs, key)), *getattr(own, key))
    return Preferences.model_construct(**theirs.model_dump() | values)


def _access(operator: Settings, own: Access, account: Account) -> Access:
    theirs, domains = operator.access, operator.access.attendee_domains
    if own.attendee_domains is not None:
        domains = tuple(domain for domain in own.attendee_domains if domains is None or domain in domains)
    optional = operator.hosting.optional_calendars
    if operator.accounts[0].username not in ("", account.username):
        # They are the configured account's calendars, and a misspelt one stops that account's calls.
        optional = theirs.read_only + theirs.busy_only + theirs.hidden
    return _CombinedAccess(
        read_only=theirs.read_only + own.read_only,
        busy_only=theirs.busy_only + own.busy_only,
        hidden=theirs.hidden + own.hidden,
        attendee_domains=domains,
        operators=theirs,
        own=own,
        optional=frozenset(map(fold, optional)),
    )


def _own_grants(operator: Settings, choices: UserSettings) -> list[Grant]:
    """The operator's limit is applied at each use, so that tightening it holds for saved grants too."""
    permitted = operator.hosting.grant_actions
    own = (
        grant.model_copy(update={"actions": tuple(action for action in grant.actions if action in permitted)})
        for grant in choices.grants
    )
    return [grant for grant in own if grant.actions]
