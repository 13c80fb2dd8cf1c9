"""Writes an approved plan: claims each step, has it sent and read back. Only this module may write.

A step is claimed in the ledger before its request leaves. Only the call that holds the claim sends.
Any other call only reads: the planned state settles the step at once, and anything else does once the
request can no longer be on its way. Then it may also claim a step anew, if `verify.may_resume` allows that.
"""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from enum import Enum, auto
from functools import partial

import anyio

from adapters import writer
from adapters.account.errors import AccountError, Throttled
from adapters.account.protocol import Sent
from guards.checks import recheck, verify
from guards.model.i18n import say, sentences
from guards.model.results import Failed, ToolStop
from guards.plans.lifecycle import PlanRecord
from guards.plans.plan import Plan, Step
from guards.plans.progress import Claim, Outcome
from server.flows import read_back
from server.flows.claims import CarryOver, Claims, Overtaken
from server.flows.outcomes import Unreachable
from server.flows.sending import NotApplied, Sender
from server.flows.threads import on_steps
from server.runtime.context import Service, now
from server.runtime.failures import explain

log = logging.getLogger(__name__)

_WATCH_SECONDS = 10  # how long a call waits for the one that holds the claim
_POLL_SECONDS = 0.25
_PATIENCE_SECONDS = 10  # of Retry-After, in all, that one step waits out
_LONG_PATIENCE_SECONDS = 120  # in a long plan, which no call has to wait for
_MAX_WAITS = 3

in_flight: set["Commit"] = set()  # what this process has to finish before it stops


class _Next(Enum):
    """What a call can do about the plan after one move."""

    GO_ON = auto()  # the record has changed, by this call or another
    STOP = auto()  # the step cannot be settled or sent yet


class Commit:
    """Carries a begun plan as far as it can go. `permitted` raises where a later step may not be written."""

    def __init__(
        self,
        service: Service,
        record: PlanRecord,
        permitted: Callable[[PlanRecord, Plan], Awaitable[None]],
        carry_over: CarryOver | None = None,
    ) -> None:
        self._service, self._permitted = service, permitted
        self._claims = Claims(service.ledger, service.lease, record, carry_over)
        self._sender = Sender(service, self._claims, self._send)
        self._undelivered: Failed | None = None
        self._sent_step: int | None = None
        self._waits: dict[int, list[float]] = {}  # the seconds that each throttled step has waited
        self.throttled: Throttled | None = None  # set where the server asks for more patience than there is

    @property
    def record(self) -> PlanRecord:
        return self._claims.record

    async def catch_up(self, record: PlanRecord | None = None) -> None:
        """Go on from a later record of the plan: the one given, or else the ledger's."""
        if record:
            self._claims.record = record
        else:
            await self._claims.reload()

    async def run(self, *, holding: bool) -> PlanRecord:
        """Write or settle the remaining steps, and return the plan's record.

        `holding` says that this call has claimed the first of them. The record stays `unknown` unless the
        server has shown what happened.
        """
        in_flight.add(self)
        try:
            if holding:
                with suppress(Overtaken):
                    await self._write(self._claims.step.etag or "")
            while self.record.state == "unknown" and self.record.plan:
                with suppress(Overtaken):
                    if await self._advance() is _Next.STOP:
                        break
        except Exception as error:  # from here on, no fault may be reported as "nothing was changed"
            log.warning("A write's outcome is not known: %s", type(error).__name__)
        finally:
            in_flight.discard(self)
            if self._service.written:
                self._service.written.set()
        if self._undelivered:
            raise self._undelivered
        return self.record

    @property
    def _has_sent(self) -> bool:
        """Whether this call has sent the step in hand."""
        return self._sent_step == self._claims.position

    async def _advance(self) -> _Next:
        claim = self.record.progress.claim
        if claim is None:
            return await self._next_step()
        if claim.answer == "throttled":
            return await self._wait_out(claim)
        return _Next.STOP if self._has_sent else await self._watch(claim)

    async def _next_step(self, *, is_repeat: bool = False) -> _Next:
        """Check and write the next step. Its object is read again first: some servers ignore a condition."""
        claims, step = self._claims, self._claims.step
        # A move that goes by copy looks at its destination itself, since its own copy may be there.
        urls = [step.url] if claims.claim.by_copy else recheck.urls_to_read(step)
        try:
            if not self.record.may_go_on(now(), claims.lease):
                raise Failed("not_stored", say("The plan expired before this step was written."))
            await self._permitted(self.record, claims.plan)
            found = {url: await self._service.account_of(step.calendar).fetch(url) for url in urls}
        except Throttled as throttled:
            await anyio.sleep(self._wait_for(throttled))
            return _Next.STOP if self.throttled else _Next.GO_ON
        except (ToolStop, AccountError) as error:
            stop = explain(error) if isinstance(error, AccountError) else error
            reason = stop.reason if isinstance(stop, Failed) else "refused"
            return await self._give_up(Outcome(state="failed", reason=reason, message=stop.result.message))
        compare = partial(recheck.obstacles, step, found, claims.zone)
        if differences := await on_steps(self._service, [step], compare, found.values()):
            return await self._give_up(Outcome(state="changed", differences=tuple(differences)))
        source = found.get(step.url)
        await self._write(source.etag if source else "", is_repeat=is_repeat)
        return _Next.GO_ON

    async def _give_up(self, outcome: Outcome) -> _Next:
        """Settle a step that will not be sent. If it was sent before, what the server holds decides."""
        claims, claim = self._claims, self.record.progress.claim
        if claim and (claim.answer is None or claim.by_copy):
            finding = await self._find()
            if isinstance(finding, Unreachable):
                return _Next.STOP
            outcome = verify.judge_claim(claims.step, claim, finding, claims.zone)
        await claims.settle(outcome)
        return _Next.GO_ON

    async def _write(self, etag: str, *, is_repeat: bool = False) -> None:
        """Claim and send the step in hand, and settle it if the server has shown what happened."""
        claims = self._claims
        # A client that hangs up must not come between a write and its bookkeeping.
        with anyio.CancelScope(shield=True):
            await (claims.renew(repeated=True) if is_repeat else claims.hold())
            self._sent_step = claims.position
            try:
                await self._sender.write(etag)
            except NotApplied as unapplied:
                if isinstance(unapplied.error, Throttled):
                    await claims.answered(
                        "throttled", claims.claim.placement, self._wait_for(unapplied.error)
                    )
                else:
                    await self._never_applied(explain(unapplied.error))

    async def _never_applied(self, failure: Failed) -> None:
        """Fail a later step that was certainly not applied. A first step leaves the plan confirmable."""
        if self._claims.position:
            await self._claims.settle(
                Outcome(state="failed", reason=failure.reason, message=failure.result.message)
            )
        else:
            await self._claims.release()
            self._undelivered = failure

    def _wait_for(self, throttled: Throttled) -> float:
        """Return the seconds to wait before asking again. Sets `self.throttled` if they are too many."""
        waits = self._waits.setdefault(self._claims.position, [])
        patience = _LONG_PATIENCE_SECONDS if self.record.is_long else _PATIENCE_SECONDS
        if throttled.wait is None or len(waits) == _MAX_WAITS or sum(waits) + throttled.wait > patience:
            self.throttled = throttled
            return 0
        waits.append(throttled.wait)
        return throttled.wait

    async def _wait_out(self, claim: Claim) -> _Next:
        """Take up a step that was throttled, once a read has shown that its request did nothing."""
        claims = self._claims
        await anyio.sleep(max((claim.until - now()).total_seconds(), 0))
        finding = await self._find()
        if isinstance(finding, Unreachable):
            return _Next.STOP
        has_written = claims.position or not finding.is_unchanged
        if not verify.may_resume(self.record, claims.step, finding):
            await claims.settle(verify.judge_claim(claims.step, claim, finding, claims.zone))
        elif self.throttled and not has_written:
            is_in_time = (self.throttled.wait or 0) < (self.record.expires_at - now()).total_seconds()
            advice = (
                say("Confirm this same plan again then: it needs no new approval.")
                if is_in_time
                else say("The pause that it asks for outlasts this plan. Preview the change again later.")
            )
            await self._never_applied(
                Failed("unreachable", sentences(explain(self.throttled).result.message, advice))
            )
        elif self.throttled:
            return _Next.STOP
        elif not (has_written or self._has_sent):  # time has passed, so the whole plan is checked again
            await claims.release()
        else:
            return await self._next_step()
        return _Next.GO_ON

    async def _watch(self, claim: Claim) -> _Next:
        """Follow a step that another call has claimed, and settle it if the server shows its outcome."""
        claims, revision = self._claims, self.record.revision
        # No read is cut short: a slow one must count too. A long plan waits until the step can be taken up.
        seconds = max(_WATCH_SECONDS, (claim.until - now()).total_seconds() + 1 if self.record.is_long else 0)
        deadline = anyio.current_time() + seconds
        while self.record.revision == revision and anyio.current_time() < deadline:
            over = now() >= claim.until  # before the read, which is then the last word
            finding = await self._find()
            if isinstance(finding, Unreachable):
                break
            if over and verify.may_resume(self.record, claims.step, finding):
                return await self._next_step(is_repeat=True)
            if over or finding.held == "planned":
                await claims.settle(verify.judge_claim(claims.step, claim, finding, claims.zone))
                break
            await anyio.sleep(_POLL_SECONDS)
            await claims.reload()
        return _Next.STOP if self.record.revision == revision else _Next.GO_ON

    async def _send(self, step: Step, etag: str) -> Sent:
        return await writer.write(self._service.account_of(step.calendar), step, etag, self._claims.hold)

    async def _find(self) -> verify.Finding | Unreachable:
        return await read_back.find(self._service, self._claims.step, self._claims.zone)
