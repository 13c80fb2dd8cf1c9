"""Sends the requests of one claimed step, reads it back, and settles it if the server shows what happened.

That is one request as a rule. Another follows only under a renewed claim, and only if the first was lost and
a condition lets at most one through, or if it was refused and a read shows that it did nothing.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from adapters.account.errors import AccountError, HttpError, PreconditionFailed, Throttled, Unauthorized
from adapters.account.protocol import Sent
from guards import ical
from guards.checks import verify
from guards.model.results import Failed
from guards.plans import placement
from guards.plans.effects import is_meeting
from guards.plans.plan import Step
from guards.plans.progress import Answer
from server.flows import read_back
from server.flows.claims import Claims
from server.flows.outcomes import Unreachable
from server.flows.threads import on_steps
from server.runtime.context import Service
from server.runtime.discovery import list_calendars
from server.runtime.failures import explain, explained
from server.runtime.snapshot import Snapshot
from server.runtime.task_lists import sync_lists

_NO_SUCH_METHOD = (405, 501)
_UID_USED_UP = (400, 403, 409)  # by an object that was deleted, and may be in the server's trash


class NotApplied(Exception):
    """A request never left, or was turned away at the door: for its password, or to be sent later."""

    def __init__(self, error: AccountError) -> None:
        self.error = error


@dataclass(frozen=True)
class _Attempt:
    """What came of a request."""

    sent: Sent
    answer: Answer
    finding: verify.Finding | Unreachable
    repeated: bool = False  # one more copy of the request went unanswered

    @property
    def did_nothing(self) -> bool:
        return isinstance(self.finding, verify.Finding) and self.finding.is_unchanged

    def was_refused(self, *statuses: int) -> bool:
        """Whether it was refused and did nothing, with one of the `statuses` if any are given."""
        error = self.sent.error
        is_meant = not statuses or (isinstance(error, HttpError) and error.status in statuses)
        return self.answer in ("refused", "stale") and self.did_nothing and is_meant


class Sender:
    """Writes the steps that `claims` has in hand, through `send`."""

    def __init__(
        self, service: Service, claims: Claims, send: Callable[[Step, str], Awaitable[Sent]]
    ) -> None:
        self._service, self._claims, self._send = service, claims, send
        self._mirrored: dict[str, Snapshot] = {}  # by user, once a UID has been looked for

    async def write(self, etag: str) -> None:
        """Write the step in hand. Raises NotApplied, which leaves the step claimed, and Overtaken."""
        claims = self._claims
        if claims.claim.by_copy:
            attempt = await self._move_by_copy(etag)
        elif claims.step.method == "create":
            attempt = await self._create(lambda: claims.step)
        else:
            attempt = await self._request(claims.step, etag, is_repeat=claims.claim.repeated)
            if claims.step.method == "move" and self._lacks_move(attempt):
                if not placement.may_go_by_copy(claims.step):
                    return await self._conclude(attempt, _why_no_copy(claims.step))
                await claims.renew(by_copy=True)
                attempt = await self._move_by_copy(etag)
        return await self._conclude(attempt)

    async def _request(self, step: Step, etag: str, *, is_repeat: bool = False) -> _Attempt:
        """Send a request and read its step back. One that was lost is repeated, where that is safe."""
        sent = await self._send(step, etag)
        if sent.outcome == "not_sent" or isinstance(sent.error, Unauthorized | Throttled):
            assert sent.error
            if not is_repeat:
                raise NotApplied(sent.error)
        # A repeat that finds its condition false may have been overtaken by the first request.
        is_due = sent.outcome == "accepted" or (is_repeat and sent.outcome == "stale")
        read = read_back.find_written if is_due else read_back.find
        finding = await read(self._service, step, self._claims.zone, sent.location)
        if is_repeat:  # a refusal of the second says nothing of the first, which may still arrive
            answer: Answer = "accepted" if sent.outcome == "accepted" else "lost"
            return _Attempt(sent, answer, finding, repeated=sent.outcome in ("accepted", "lost"))
        assert sent.outcome != "not_sent"
        attempt = _Attempt(sent, sent.outcome, finding)
        if attempt.answer == "lost" and attempt.did_nothing and verify.may_repeat(step):
            await self._claims.renew(repeated=True)
            return await self._request(step, etag, is_repeat=True)
        return attempt

    async def _create(self, in_hand: Callable[[], Step]) -> _Attempt:
        """Create the object of the step `in_hand`, under a new UID if the server refuses its old one."""
        claims, step = self._claims, in_hand()
        attempt = await self._request(step, "")
        if attempt.answer == "accepted":
            return await self._follow_uid(attempt, in_hand)
        is_renamed = claims.claim.placement and claims.claim.placement.uid
        if is_renamed or not attempt.was_refused() or not (spare := placement.under_new_uid(step)):
            return attempt
        if not await self._needs_new_uid(step, attempt):
            return attempt
        there = await read_back.find(self._service, placement.placed(step, spare), claims.zone)
        if isinstance(there, Unreachable) or there.held not in ("old", "planned"):
            return attempt
        await claims.renew(placement=spare)
        if there.held == "planned":  # an earlier undo has restored it
            return replace(attempt, finding=there)
        return await self._request(in_hand(), "")

    async def _follow_uid(self, created: _Attempt, in_hand: Callable[[], Step]) -> _Attempt:
        """Take a new object for the planned one if the server has changed nothing but its UID."""
        claims, finding = self._claims, created.finding
        if isinstance(finding, Unreachable) or [each.field for each in finding.differences] != ["UID"]:
            return created
        if not (finding.stored and (given := placement.under_servers_uid(in_hand(), finding.stored))):
            return created
        await claims.renew(placement=given)
        return replace(created, finding=verify.find(in_hand(), finding.stored, None, claims.zone))

    async def _needs_new_uid(self, step: Step, refused: _Attempt) -> bool:
        """Whether a creation may have been refused for its UID, though it would make no second event."""
        error, user = refused.sent.error, step.calendar.me.user
        is_conflict = isinstance(error, PreconditionFailed) and error.precondition == "uid_conflict"
        # iCloud says it with a bare 412.
        if not (is_conflict or refused.answer == "stale" or refused.was_refused(*_UID_USED_UP)):
            return False
        if step.moves_from and step.moves_from.me.user == user and step.calendar.profile.uids_are_unique:
            return True  # the original still has it
        try:
            holders = await self._holders(user, ical.uid_of(step.after or b""))
        except Failed:
            return False
        if holders is None:
            return False
        # The server may go on listing what was deleted at the step's own URL.
        return all(step.moves_from and url.startswith(step.moves_from.url) for url in holders - {step.url})

    async def _holders(self, user: str, uid: str) -> set[str] | None:
        """Return the URLs that hold `uid` in one account. None if one of its calendars cannot be read."""
        if user not in self._mirrored:
            found = await list_calendars(self._service)
            every = (*found.calendars, *found.task_lists)
            own = [each for each in every if each.me.user == user and (each.owned or each.rights.create)]
            snapshot = await sync_lists(self._service, replace(found, outages={}), own)
            if snapshot.outages or not own:
                return None
            self._mirrored[user] = snapshot

        @explained()
        def look() -> set[str]:
            by_calendar = (index.holding(each, [uid]) for each, index in self._mirrored[user].copies.items())
            return {held[uid].url for held in by_calendar if held}

        return await self._service.run_in_thread(look)

    def _lacks_move(self, attempt: _Attempt) -> bool:
        step = self._claims.step
        statuses = () if step.calendar.profile.moves == "unreliably" else _NO_SUCH_METHOD
        return attempt.was_refused(*statuses)

    async def _move_by_copy(self, etag: str) -> _Attempt:
        """Copy the object unless its copy is there already, and delete the original once that is verified."""
        claims = self._claims
        attempt = _Attempt(Sent("accepted"), "accepted", await self._find())
        if attempt.did_nothing:
            await claims.hold()
            copied = await self._create(lambda: placement.copy_for(claims.step))
            attempt = replace(copied, finding=await self._find(copied.sent.location))
        elif isinstance(attempt.finding, Unreachable) or not attempt.finding.stored:
            return replace(attempt, answer="stale")
        if not (isinstance(attempt.finding, verify.Finding) and attempt.finding.is_half_moved):
            return attempt
        await claims.renew(placement=attempt.finding.placement(claims.step, claims.claim.placement))
        try:
            removed = await self._request(placement.removal_for(claims.step), etag)
        except NotApplied as unapplied:
            if isinstance(unapplied.error, Throttled):
                raise
            return replace(attempt, answer="accepted")
        answer: Answer = "lost" if removed.answer == "lost" else "accepted"  # for the copy stands
        return _Attempt(attempt.sent, answer, await self._find(), attempt.repeated or removed.repeated)

    async def _find(self, location: str = "") -> verify.Finding | Unreachable:
        return await read_back.find(self._service, self._claims.step, self._claims.zone, location)

    async def _conclude(self, attempt: _Attempt, refusal: Failed | None = None) -> None:
        """Settle the step, or keep the server's answer for the call that can read its object."""
        claims, sent, answer = self._claims, attempt.sent, attempt.answer
        step, claim, finding = claims.step, claims.claim, attempt.finding
        if isinstance(finding, verify.Finding) and (answer != "lost" or finding.held == "planned"):
            etag = sent.etag if answer == "accepted" else None
            refusal = refusal or (explain(sent.error) if sent.error else None)
            judge = partial(
                verify.judge,
                step,
                answer,
                finding,
                refusal,
                claims.zone,
                etag,
                repeated=attempt.repeated,
                placement=claim.placement,
            )
            await claims.settle(await on_steps(self._service, [step], judge))
        elif answer != "lost":
            await claims.answered(answer, placement.at(sent.location, step, claim.placement))


def _why_no_copy(move: Step) -> Failed | None:
    return Failed("refused", placement.no_move_for_meetings()) if is_meeting(move) else None
