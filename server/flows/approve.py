"""Where authorization comes from: a standing grant, or a person. Every channel ends in `decide`."""

import secrets
from datetime import datetime, timedelta

from adapters.ledger.store import Ledger
from guards import consent, grants
from guards.audit import AuditEntry
from guards.directory import Directory
from guards.events import instant
from guards.lifecycle import Record
from guards.plan import Plan
from guards.policy import Grant
from server.flows.service import Call, now

_TOO_QUICK = timedelta(seconds=1)  # some clients decline a form without showing it to anyone


def midnight(call: Call) -> datetime:
    zone = call.settings.zone
    return instant(call.now.astimezone(zone).date(), zone)


async def grant_for(call: Call, plan: Plan, directory: Directory) -> Grant | None:
    if not call.settings.grants:
        return None
    today = await call.service.ledger.today(await call.service.users(), midnight(call))
    return grants.covering(plan, call.settings, directory, today)


async def decide(
    ledger: Ledger, shown: Record, channel: consent.Channel, *, approve: bool, policy_version: str | None
) -> bool:
    """Record a person's word on the very plan that they were shown. False if it is too late for that."""
    while record := await ledger.plan(shown.id, [shown.user]):
        decided = consent.decide(record, channel, approve, shown.digest, now())
        if decided is None:
            break
        if await ledger.swap(decided):
            entry = AuditEntry(
                at=now(),
                tool="approve" if approve else "reject",
                status=decided.state,
                user=record.user,
                plan_id=record.id,
                policy_version=policy_version,
                authorized_by=decided.authorized_by,
                arguments={"channel": channel},
            )
            await ledger.note(entry)
            return True
    return False


async def open_form(ledger: Ledger, shown: Record, client: str) -> str | None:
    """The one-time token of a form for `client`, or None if it has been asked about this plan before."""
    token = secrets.token_urlsafe(24)
    while record := await ledger.plan(shown.id, [shown.user]):
        asked = consent.ask(record, client, token, now())
        if asked is None:
            break
        if await ledger.swap(asked):
            return token
    return None


async def close_form(call: Call, shown: Record, token: str, answer: bool | None, *, declined: bool) -> None:
    """`answer` is the form's `approve`. An answer to no open form counts for nothing."""
    ledger = call.service.ledger
    while record := await ledger.plan(shown.id, [shown.user]):
        taken = consent.take_answer(record, token, call.now)
        if taken is None:
            return
        if await ledger.swap(taken[0]):
            if declined and taken[1] >= _TOO_QUICK:
                answer = False
            if answer is not None:
                await decide(
                    ledger, shown, "elicitation", approve=answer, policy_version=call.settings.version
                )
            return
