"""Writes an approved plan: claims each step, sends it and reads it back. Only this module may write.

A step is claimed in the ledger before its request leaves. Only the call that holds the claim sends.
Any other call only reads: the planned state settles the step at once, and anything else does once the
request can no longer be on its way.
"""

import logging
from collections.abc import Awaitable, Callable
from enum import Enum, auto
from zoneinfo import ZoneInfo

import anyio

from adapters import writer
from adapters.account.errors import Unauthorized
from adapters.account.protocol import Sent
from guards.checks import recheck, verify
from guards.model.i18n import say
from guards.model.results import Failed, ToolStop
from guards.plans import lifecycle
from guards.plans.lifecycle import Answer, Claim, Outcome, PlanRecord
from guards.plans.plan import Plan, Step
from server.flows import read_back
from server.flows.outcomes import Unreachable
from server.runtime.context import Service, now
from server.runtime.failures import explain

log = logging.getLogger(__name__)

_WATCH_SECONDS = 10  # how long a call waits for the one that holds the claim
_POLL_SECONDS = 0.25
_FRESH = 0.6  # the share of a lease (two time-outs) that has to be left for a request to be sent

in_flight: set["Commit"] = set()  # what this process has to finish before it stops


class _Update(Enum):
    """What became of an attempt to store the plan's record."""

    STORED = auto()
    OVERTAKEN = auto()  # another call moved the plan on first, and its record is now the one in hand


class _Watched(Enum):
    """How the wait for another call's step ended."""

    MOVED_ON = auto()  # the record has changed, by this call or another
    WAITING = auto()  # the step cannot be settled yet


class Commit:
    """Carries a begun plan as far as it can go. `permitted` raises where a later step may not be written."""

    def __init__(
        self, service: Service, record: PlanRecord, permitted: Callable[[PlanRecord, Plan], Awaitable[None]]
    ) -> None:
        self._service, self.record, self._permitted = service, record, permitted
        self._undelivered: Failed | None = None
        self._sent_step: int | None = None

    async def run(self, *, holding: bool) -> PlanRecord:
        """Write or settle the remaining steps, and return the plan's record.

        `holding` says that this call has claimed the first of them. The record stays `unknown` unless the
        server has shown what happened.
        """
        in_flight.add(self)
        try:
            # A client that hangs up must not come between a write and its bookkeeping.
            if holding:
                with anyio.CancelScope(shield=True):
                    await self._write(self._step.etag or "")
            while self.record.state == "unknown" and self.record.plan:
                if self.record.progress.claim is None:
                    await self._next_step()
                elif self._has_sent or await self._watch() is _Watched.WAITING:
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

    @property
    def _has_sent(self) -> bool:
        """Whether this call has sent the step in hand."""
        return self._sent_step == len(self.record.progress.outcomes)

    async def _store(self, record: PlanRecord) -> _Update:
        ledger = self._service.ledger
        stored = await ledger.swap(record)
        self.record = stored or await ledger.plan(record.id, [record.user]) or self.record
        return _Update.STORED if stored else _Update.OVERTAKEN

    async def _settle(self, outcome: Outcome) -> None:
        await self._store(lifecycle.settle(self.record, outcome, now()))

    async def _claim(self, claim: Claim) -> _Update:
        return await self._store(lifecycle.claim(self.record, claim, now()))

    async def _hold(self) -> _Update:
        """Claim the step in hand, unless this call's stored claim still outlasts a request.

        It may not, if the computer has slept or the ledger was slow. Others may then already have settled
        the step as failed.
        """
        claim, lease = self.record.progress.claim, self._service.lease
        if claim and claim.until - now() > lease * _FRESH:
            return _Update.STORED
        return await self._claim(Claim(until=now() + lease))

    async def _next_step(self) -> None:
        """Check and write the next step. Its object is read again first: some servers ignore a condition."""
        step = self._step
        try:
            # A plan may finish a moment late, but is not taken up again long after its time.
            if now() > self.record.expires_at + self._service.lease:
                raise Failed("not_stored", say("The plan expired before this step was written."))
            await self._permitted(self.record, self._plan)
            found = await self._service.fetch_one(step.calendar, step.url) if step.before else None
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
        """Send the step in hand, read it back, and settle it if the server has shown what happened."""
        if await self._hold() is _Update.OVERTAKEN:
            return
        self._sent_step = len(self.record.progress.outcomes)
        sent = await self._send(etag)
        if sent.outcome == "not_sent" or isinstance(sent.error, Unauthorized):
            await self._never_applied(sent)
            return
        answer: Answer = sent.outcome
        repeated = False
        finding = await self._find()
        profile = self._service.account_of(self._step.calendar).profile
        is_unchanged = isinstance(finding, verify.Finding) and finding.held == "old"
        if answer == "lost" and is_unchanged and profile.honours_conditions:
            # The condition lets at most one of the two requests through.
            claim = Claim(until=now() + self._service.lease, repeated=True)
            if await self._claim(claim) is _Update.OVERTAKEN:
                return
            sent = await self._send(etag)
            finding = await self._find()
            # A refusal of the second says nothing of the first, which may still arrive.
            answer = "accepted" if sent.outcome == "accepted" else "lost"
            repeated = sent.outcome in ("accepted", "lost")
        if isinstance(finding, verify.Finding) and (answer != "lost" or finding.held == "planned"):
            etag_given = sent.etag if answer == "accepted" else None
            failure = explain(sent.error) if sent.error else None
            zone = ZoneInfo(self._plan.zone)
            await self._settle(
                verify.judge(self._step, answer, finding, failure, zone, etag_given, repeated=repeated)
            )
        elif answer != "lost":
            await self._claim(Claim(until=now(), answer=answer, repeated=repeated))

    async def _never_applied(self, sent: Sent) -> None:
        """Fail a later step that was certainly not applied. A first step leaves the plan confirmable."""
        assert sent.error
        failure = explain(sent.error)
        if self.record.progress.outcomes:
            await self._settle(Outcome(state="failed", reason=failure.reason, message=failure.result.message))
        elif await self._store(lifecycle.release(self.record, now())) is _Update.STORED:
            self._undelivered = failure

    async def _watch(self) -> _Watched:
        """Follow a step that another call has claimed, and settle it if the server shows its outcome."""
        claimed, ledger = self.record, self._service.ledger
        claim = claimed.progress.claim
        assert claim
        deadline = anyio.current_time() + _WATCH_SECONDS  # no read is cut short: a slow one must count too
        while self.record.revision == claimed.revision and anyio.current_time() < deadline:
            over = now() >= claim.until  # before the read, which is then the last word
            finding = await self._find()
            if isinstance(finding, Unreachable):
                break
            if over or finding.held == "planned":
                await self._settle(verify.judge_claim(self._step, claim, finding, ZoneInfo(self._plan.zone)))
                break
            await anyio.sleep(_POLL_SECONDS)
            self.record = await ledger.plan(claimed.id, [claimed.user]) or claimed
        return _Watched.WAITING if self.record.revision == claimed.revision else _Watched.MOVED_ON

    async def _send(self, etag: str) -> Sent:
        return await writer.write(self._service.account_of(self._step.calendar), self._step, etag)

    async def _find(self) -> verify.Finding | Unreachable:
        return await read_back.find(self._service, self._step, ZoneInfo(self._plan.zone))
