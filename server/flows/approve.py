"""Where authorization comes from: a standing grant, or a person. Every channel ends in `decide`."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

import anyio

from adapters.ledger.store import Ledger, Quota
from guards.checks import consent, grants
from guards.checks.audit import AuditEntry
from guards.model.events import instant
from guards.model.i18n import say
from guards.model.policy import Grant
from guards.model.results import Failed
from guards.plans.lifecycle import PlanRecord
from guards.plans.plan import Plan
from guards.query.calendar_list import CalendarList
from server.flows.call import Call
from server.runtime.context import now

Channel = consent.Channel

_TOO_QUICK = timedelta(seconds=1)  # some clients decline a form without showing it to anyone
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Authority:
    basis: str  # the plan's `authorized_by`
    quota: Quota | None = None


async def authority(call: Call, directory: CalendarList, record: PlanRecord, plan: Plan) -> Authority | None:
    """What lets the plan be written now, if anything does."""
    if record.is_approved and record.authorized_by:
        return Authority(record.authorized_by)
    grant = await grant_for(call, plan, directory)
    if grant is None:
        return None
    if grant.max_per_day is None:
        return Authority(grants.basis(grant))
    return Authority(
        grants.basis(grant), Quota(await call.service.users(), _midnight(call), grant.max_per_day)
    )


def check_standing(call: Call, directory: CalendarList, begun: PlanRecord, plan: Plan) -> None:
    """A person's approval lasts for the whole plan. A grant does only while it is in the configuration."""
    named = (grant for grant in call.settings.grants if grants.basis(grant) == begun.authorized_by)
    if not begun.is_approved and not any(grants.covers(grant, plan, directory) for grant in named):
        raise Failed("refused", say("The grant under which this plan began no longer covers it."))


def _midnight(call: Call) -> datetime:
    zone = call.settings.zone
    return instant(call.now.astimezone(zone).date(), zone)


async def grant_for(call: Call, plan: Plan, directory: CalendarList) -> Grant | None:
    if not call.settings.grants:
        return None
    today = await call.service.ledger.today(await call.service.users(), _midnight(call))
    return grants.covering(plan, call.settings, directory, today)


async def _amend(
    ledger: Ledger, shown: PlanRecord, change: Callable[[PlanRecord], PlanRecord | None]
) -> PlanRecord | None:
    """Apply `change` to the plan's latest record, again if another process got in between."""
    while (record := await ledger.plan(shown.id, [shown.user])) and (changed := change(record)):
        if stored := await ledger.swap(changed):
            return stored
    return None


async def decide(
    ledger: Ledger, shown: PlanRecord, channel: Channel, *, approve: bool, policy_version: str | None
) -> bool:
    """Record a person's word on the very plan that they were shown. False if it is too late for that."""
    decided = await _amend(
        ledger, shown, lambda record: consent.decide(record, channel, approve, shown.digest, now())
    )
    if decided is None:
        return False
    entry = AuditEntry(
        at=now(),
        tool="approve" if approve else "reject",
        status=decided.state,
        user=decided.user,
        plan_id=decided.id,
        policy_version=policy_version,
        authorized_by=decided.authorized_by,
        arguments={"channel": channel},
    )
    await ledger.note(entry)
    return True


async def ask_once(ledger: Ledger, shown: PlanRecord, whom: str) -> str | None:
    """A one-time token for the answer, or None if `whom` has been asked about this plan before."""
    token = secrets.token_urlsafe(24)
    asked = await _amend(ledger, shown, lambda record: consent.ask(record, whom, token, now()))
    return token if asked else None


async def close_form(
    call: Call, shown: PlanRecord, token: str, answer: bool | None, *, declined: bool
) -> bool:
    """Whether a person seems to have had the form before them. `answer` is the form's `approve`.

    An answer to no open form counts for nothing.
    """
    ledger = call.service.ledger
    while (record := await ledger.plan(shown.id, [shown.user])) and (
        taken := consent.take_answer(record, token, call.now)
    ):
        if await ledger.swap(taken[0]):
            was_read = taken[1] >= _TOO_QUICK
            if declined and was_read:
                answer = False
            if answer is not None:
                await decide(
                    ledger, shown, "elicitation", approve=answer, policy_version=call.settings.version
                )
            return was_read or answer is not None
    return False


async def issue_card_secret(ledger: Ledger, shown: PlanRecord) -> str | None:
    secret = secrets.token_urlsafe(24)
    issued = await _amend(ledger, shown, lambda record: consent.issue_card_secret(record, secret, now()))
    return secret if issued else None


async def take_card_secret(ledger: Ledger, shown: PlanRecord, secret: str) -> bool:
    return bool(await _amend(ledger, shown, lambda record: consent.take_card_secret(record, secret, now())))


async def until(ledger: Ledger, shown: PlanRecord, holds: Callable[[PlanRecord], object]) -> PlanRecord:
    """Wait for a plan's record to change. Any process may change it, so the ledger is asked."""
    while not holds(record := await ledger.plan(shown.id, [shown.user]) or shown):  # noqa: ASYNC110
        await anyio.sleep(_POLL_SECONDS)
    return record


def is_decided(record: PlanRecord) -> bool:
    return record.state_at(now()) != "needs_approval"


def is_at_rest(record: PlanRecord) -> bool:
    """Decided, and not being written at this moment."""
    claim = record.progress.claim
    return is_decided(record) and not (claim and claim.answer is None and claim.until > now())
