"""What each person sets for themselves, and how it combines with the operator's policy."""

from collections.abc import Sequence
from typing import Any, get_args

from pydantic import Field

from adapters.ledger.sign_ins import digest
from guards.language import Language, say
from guards.policy import Access, Grant, Preferences, Section, ToolName
from guards.text import brief, fold
from server.settings import Account, Address, Settings, ZoneName

READING_TOOLS = tuple(name for name in get_args(ToolName) if not name.startswith(("preview_", "confirm")))


class Choices(Section):
    """What is left out is as the operator has it."""

    timezone: ZoneName = None
    language: Language | None = None
    email: Address | None = None
    preferences: Preferences = Field(default_factory=Preferences)
    access: Access = Field(default_factory=Access)
    grants: tuple[Grant, ...] = ()
    offers: dict[str, bool] = Field(default_factory=dict)  # whether they took each of the operator's grants

    @classmethod
    def stored(cls, text: str | None) -> "Choices":
        return cls.model_validate_json(text or "{}")


def offer(grant: Grant) -> str:
    """Stands for its terms, so that an operator who widens a grant has to ask again."""
    return digest(grant.model_dump_json())[:16]


def taken(operator: Settings, choices: Choices, account: Account) -> list[Grant]:
    """A grant is a person's own word. The file's are the configured account's, and offers to others."""
    is_configured = account.username == operator.accounts[0].username
    return [grant for grant in operator.grants if choices.offers.get(offer(grant), is_configured)]


class _CombinedAccess(Access):
    chosen: frozenset[str]
    optional: frozenset[str]  # folded

    def unmatched(self, key: str, entry: str) -> str | None:
        if entry in self.chosen:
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
            key=key,
            entry=brief(entry),
        )


def combined(operator: Settings, choices: Choices, account: Account, tools: Sequence[str] | None) -> Settings:
    """A person may add to the operator's limits, and never lifts one."""
    inherited = {name: getattr(operator, name) for name in Settings.model_fields}
    preferences = operator.preferences.model_dump() | choices.preferences.model_dump(exclude_none=True)
    own: dict[str, Any] = {
        "accounts": (account,),
        "tools": tuple(name for name in operator.tools if tools is None or name in tools),
        "timezone": choices.timezone or operator.timezone,
        "language": choices.language or operator.language,
        "preferences": Preferences.model_construct(**preferences),
        "access": _access(operator, choices.access, account),
        "grants": (*taken(operator, choices, account), *_own_grants(operator, choices)),
    }
    return Settings.model_construct(**inherited | own)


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
        chosen=frozenset(own.read_only + own.busy_only + own.hidden),
        optional=frozenset(map(fold, optional)),
    )


def _own_grants(operator: Settings, choices: Choices) -> list[Grant]:
    """The operator's limit is applied at each use, so that tightening it holds for saved grants too."""
    permitted = operator.hosting.grant_actions
    own = (
        grant.model_copy(update={"actions": tuple(action for action in grant.actions if action in permitted)})
        for grant in choices.grants
    )
    return [grant for grant in own if grant.actions]
