"""Journal, write, read back. This is the only caller of the module that writes to calendars.

A step is claimed in the ledger before its request leaves. Only the call that holds the claim sends.
Any other call only reads: the planned state settles the step at once, and anything else does once the
request can no longer be on its way.
"""

import logging
from collections.abc import Awaitable, Callable
from zoneinfo import ZoneInfo

import anyio

from adapters.dav import writes
from guards.checks import recheck, verify
from guards.model.i18n import say
from guards.model.results import Failed, ToolStop
from guards.plans import lifecycle
from guards.plans.lifecycle import Answer, Claim, Outcome, PlanRecord
from guards.plans.plan import Plan, Step
from server.flows import read_back
from server.runtime.context import Service, now

log = logging.getLogger(__name__)

_WATCH_SECONDS = 10  # how long a call waits for the one that holds the claim
_POLL_SECONDS = 0.25
_FRESH = 0.6  # of a lease, which is two time-outs

in_flight: set["Commit"] = set()  # what this process has to finish before it stops


class Commit:
    """Carries a begun plan as far as it can go. `permitted` raises where a later step may not be written."""

    def __init__(
        self, service: Service, record: PlanRecord, permitted: Callable[[PlanRecord, Plan], Awaitable[None]]
    ) -> None:
        self._service, self.record, self._permitted = service, record, permitted
        self._undelivered: Failed | None = None
        self._sent_step: int | None = None

    async def run(self, *, holding: bool) -> PlanRecord:
        """The plan's record afterwards. It is `unknown` unless the server has shown what happened."""
        in_flight.add(self)
        try:
            # A client that hangs up must not come between a write and its bookkeeping.
            if holding:
                with anyio.CancelScope(shield=True):
                    await self._write(self._step.etag or "")
            while self.record.state == "unknown" and self.record.plan:
                if self.record.progress.claim is None:
                    await self._next_step()
                elif self._sent_step == len(self.record.progress.outcomes) or not await self._watch():
                    break
        except Exception as error:  # from here on, no fault may be reported as "nothing was changed"
            log.warning("A write's outcome is not known: %s", type(error).__name__)
        finally:
            in_flight.discard(self)
        if self._undelivered:
            raise self._undelivered
        return self.record

    @property
    def _plan(self) -> Plan:
        assert self.record.plan
        return self.record.plan

    @property
    def _step(self) -> Step:
        return self._plan.steps[len(self.record.progress.outcomes)]

    async def _store(self, record: PlanRecord) -> bool:
        """False if another call moved the plan on first; its record is then the one in hand."""
        ledger = self._service.ledger
        stored = await ledger.swap(record)
        self.record = stored or await ledger.plan(record.id, [record.user]) or self.record
        return stored is not None

    async def _settle(self, outcome: Outcome) -> None:
        await self._store(lifecycle.settle(self.record, outcome, now()))

    async def _claim(self, claim: Claim) -> bool:
        return await self._store(lifecycle.claim(self.record, claim, now()))

    async def _hold(self) -> bool:
        """Claim the step in hand, unless this call's claim still outlasts a request. It may not, once the
        computer has slept or the ledger was slow, and others may then already have called the step failed.
        """
        claim, lease = self.record.progress.claim, self._service.lease
        if claim and claim.until - now() > lease * _FRESH:
            return True
        return await self._claim(Claim(until=now() + lease))

    async def _next_step(self) -> None:
        """Some servers ignore a condition, so the object is looked at once more just before."""
        step = self._step
        try:
            # A plan may finish a moment late, but is not taken up again long after its time.
            if now() > self.record.expires_at + self._service.lease:
                raise Failed("not_stored", say("The plan expired before this step was written."))
            await self._permitted(self.record, self._plan)
            found = await read_back.fetch(self._service, step, step.url) if step.before else None
        except ToolStop as stop:
            reason = stop.reason if isinstance(stop, Failed) else "refused"
            await self._settle(Outcome(state="failed", reason=reason, message=stop.result.message))
            return
        if differences := recheck.staleness(step, found, ZoneInfo(self._plan.zone)):
            await self._settle(Outcome(state="changed", differences=tuple(differences)))
            return
        with anyio.CancelScope(shield=True):
            await self._write(found.etag if found else "")

    async def _write(self, etag: str) -> None:
        if not await self._hold():
            return
        self._sent_step = len(self.record.progress.outcomes)
        sent = await self._send(etag)
        if sent.outcome == "not_sent" or (sent.failure and sent.failure.reason == "auth_failed"):
            await self._never_applied(sent)
            return
        answer: Answer = sent.outcome
        repeated = False
        finding = await self._find()
        connection = self._service.connection_to(self._step.calendar)
        if answer == "lost" and finding and finding.held == "old" and connection.honours_conditions:
            # The condition lets at most one of the two requests through.
            if not await self._claim(Claim(until=now() + self._service.lease, repeated=True)):
                return
            sent = await self._send(etag)
            finding = await self._find()
            # A refusal of the second says nothing of the first, which may still arrive.
            answer = "accepted" if sent.outcome == "accepted" else "lost"
            repeated = sent.outcome in ("accepted", "lost")
        if finding and (answer != "lost" or finding.held == "planned"):
            etag_given = sent.etag if answer == "accepted" else None
            zone = ZoneInfo(self._plan.zone)
            await self._settle(
                verify.judge(self._step, answer, finding, sent.failure, zone, etag_given, repeated=repeated)
            )
        elif answer != "lost":
            await self._claim(Claim(until=now(), answer=answer, repeated=repeated))

    async def _never_applied(self, sent: writes.Sent) -> None:
        assert sent.failure
        if self.record.progress.outcomes:
            await self._settle(
                Outcome(state="failed", reason=sent.failure.reason, message=sent.failure.result.message)
            )
        elif await self._store(lifecycle.release(self.record, now())):
            self._undelivered = sent.failure

    async def _watch(self) -> bool:
        """Follow a step that another call claimed. False if it cannot be settled yet."""
        claimed, ledger = self.record, self._service.ledger
        claim = claimed.progress.claim
        assert claim
        deadline = anyio.current_time() + _WATCH_SECONDS  # no read is cut short: a slow one must count too
        while self.record.revision == claimed.revision and anyio.current_time() < deadline:
            over = now() >= claim.until  # before the read, which is then the last word
            finding = await self._find()
            if finding is None:
                break
            if over or finding.held == "planned":
                await self._settle(verify.judge_claim(self._step, claim, finding, ZoneInfo(self._plan.zone)))
                break
            await anyio.sleep(_POLL_SECONDS)
            self.record = await ledger.plan(claimed.id, [claimed.user]) or claimed
        return self.record.revision != claimed.revision

    async def _send(self, etag: str) -> writes.Sent:
        step = self._step
        connection = self._service.connection_to(step.calendar)
        if step.method == "delete":
            return await writes.delete(connection, step.url, etag)
        if step.destination:
            return await writes.move(connection, step.url, etag, step.destination)
        assert step.after
        if step.method == "create":
            return await writes.create(connection, step.url, step.after)
        return await writes.replace(connection, step.url, etag, step.after)

    async def _find(self) -> verify.Finding | None:
        return await read_back.find(self._service, self._step, ZoneInfo(self._plan.zone))
