"""The preview tools: resolve the request, check the right, and freeze a plan."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from adapters.allocator import trim_heap
from guards.checks import grants, permission, plan_warnings
from guards.model.calendars import CalendarRef, Resource
from guards.model.i18n import say
from guards.model.results import Blocked, NeedsClarification, Question, Questions, Result
from guards.planner import moves, undo
from guards.planner.builder import PlanBuilder, previewed
from guards.planner.draft import Draft, draft
from guards.planner.limits import check_size, check_versions
from guards.plans import lifecycle
from guards.plans.effects import newcomers
from guards.plans.lifecycle import PlanRecord
from guards.plans.placement import under_same_name
from guards.plans.plan import ChangeTask, Intent, OnEvent, OnObject, Plan, Skipped, Step, Undo, Update
from guards.query.calendar_list import CalendarList
from guards.render.tool_results import nothing_left, proposal, why_failed
from guards.request import arguments
from guards.request.task_arguments import PreviewTask
from guards.resolve import people
from guards.resolve.guesses import Guesses
from server.flows import approve, history
from server.flows.call import Call
from server.flows.likely_target import LikelyTarget
from server.flows.objects import read_objects
from server.flows.permit import permit
from server.flows.read import zone_of
from server.flows.resolve import Resolved, resolve
from server.flows.threads import on_steps
from server.runtime.discovery import list_calendars
from server.runtime.snapshot import Snapshot, sync


async def preview(call: Call, request: arguments.Preview) -> Result:
    """Run a preview tool: store a plan for `request` in the ledger, and return what it would change."""
    service = call.service
    likely = LikelyTarget.of(service, request)
    calendars = await list_calendars(service)
    needs_events = request.extend_plan or not isinstance(request, PreviewTask)
    snapshot = await sync(service, calendars) if needs_events else Snapshot(service, calendars, {}, [])
    zone = zone_of(call, request.timezone if isinstance(request, arguments.Time) else None)
    extended = (
        await _to_extend(call, snapshot.directory, request.extend_plan) if request.extend_plan else None
    )
    earlier = await _as_seen(call, snapshot.directory, extended) if extended else None
    planned = await service.run_in_thread(lambda: snapshot.after(earlier.steps)) if earlier else snapshot
    resolved = await _resolved(call, planned, request, zone)
    if not resolved.intents:
        raise nothing_left(resolved.skipped)
    confidences = [request.confidence, earlier.confidence if earlier else None]
    confidence = min((value for value in confidences if value is not None), default=None)
    # The earlier steps keep the versions that they were previewed on, which confirm checks in any case.
    known = previewed(earlier.steps) if earlier else await likely.among(resolved.intents, snapshot)
    drafted = await draft_on(
        call, snapshot.directory, resolved.intents, known, call.now, resolved.skipped, earlier
    )
    plan = await checked(
        call, snapshot, drafted, confidence, follows_change=bool(earlier and earlier.follows_change)
    )
    if len(plan.steps) > lifecycle.SHORT_PLAN:
        trim_heap()  # storing a plan takes three times its size, which cannot use the holes in the heap
    record = await on_steps(service, plan.steps, lambda: new_record(call, plan))
    await _store(call, record, extended)
    grant = await approve.grant_for(call, plan, snapshot.directory)
    basis, home = grants.basis(grant) if grant else None, call.settings.zone
    return await service.run_in_thread(
        lambda: proposal(record, plan, basis, home, drafted.earlier_steps, on_card=call.has_card)
    )


async def _store(call: Call, record: PlanRecord, extended: PlanRecord | None) -> None:
    """Store a new plan in place of the one that it extends, whose card may have changed its record since."""
    ledger = call.service.ledger
    while not await ledger.add(record, extended and lifecycle.supersede(extended, record.id, call.now)):
        extended = extended and await ledger.plan(extended.id, [extended.user])
        if extended is None or extended.state != "needs_approval":
            raise NeedsClarification(_already_decided())


async def _resolved(call: Call, snapshot: Snapshot, request: arguments.Preview, zone: ZoneInfo) -> Resolved:
    """Resolve the request from the user's words or, where those cannot be read, the assistant's guesses."""
    run_in_thread = call.service.run_in_thread
    if not isinstance(request, arguments.PreviewCreate | arguments.PreviewReschedule):
        return await resolve(call, snapshot, run_in_thread, request, zone)
    guesses = Guesses(request, zone)
    open_already = [*call.questions, *guesses.mistakes()]
    while True:
        call.questions = Questions(*open_already)
        with guesses.standing_in():
            resolved = await resolve(call, snapshot, run_in_thread, guesses.request, zone)
            intents = [guesses.in_intent(intent, call.settings.zone) for intent in resolved.intents]
            return replace(resolved, intents=intents)


async def _to_extend(call: Call, directory: CalendarList, plan_id: str) -> PlanRecord | None:
    """Return the plan that `extend_plan` names. If it has been decided, add a question and return None."""
    record = await history.load(call, directory, plan_id)
    lifecycle.check_not_abandoned(record, call.now)
    if record.state == "needs_approval":
        return record
    call.questions.add(_already_decided())
    return None


async def _as_seen(call: Call, directory: CalendarList, record: PlanRecord) -> Plan | None:
    """Return the plan without what it says of calendars that this process conceals."""
    return record.plan and (await history.visibility(call.service, directory)).redact(record.plan)


def _already_decided() -> Question:
    question = say(
        "That plan has been decided, so it cannot be extended. Leave extend_plan out for a new plan."
    )
    return Question("extend_plan", "invalid", question)


async def build_plan(
    call: Call,
    snapshot: Snapshot,
    intents: Sequence[Intent],
    *,
    confidence: float | None,
    follows_change: bool,
    skipped: Sequence[Skipped] = (),
) -> Plan:
    """Return the plan for `intents`, on the objects as the server holds them now.

    `skipped` are the events that have been left out already. Raises ToolStop if the plan would change nothing
    or may not be written.
    """
    drafted = await draft_on(call, snapshot.directory, intents, {}, call.now, skipped)
    return await checked(call, snapshot, drafted, confidence, follows_change=follows_change)


async def checked(
    call: Call, snapshot: Snapshot, drafted: Draft, confidence: float | None, *, follows_change: bool
) -> Plan:
    """Check the right to write the drafted steps, and return them as a plan with its warnings."""
    run_in_thread, zone, steps = call.service.run_in_thread, call.settings.zone, drafted.steps
    await on_steps(
        call.service, steps, lambda: permit(call.settings, snapshot.directory, drafted.intents, steps)
    )
    around = await surroundings(call, snapshot, steps, zone, call.now)
    noted, warnings = await run_in_thread(
        lambda: (plan_warnings.with_notes(steps, around), plan_warnings.warnings_for(steps, around))
    )
    return Plan(
        zone=zone.key,
        intents=drafted.intents,
        steps=noted,
        cautions=(*plan_warnings.about_guesses(drafted.intents), *drafted.warnings, *warnings),
        confidence=confidence,
        follows_change=follows_change,
        skipped=drafted.skipped,
    )


async def _to_undo(call: Call, directory: CalendarList, intent: Undo) -> PlanRecord:
    """Return the plan that `intent` takes back. Raises Blocked if it was replaced or may still write."""
    after = await history.aftermath(call, await history.load(call, directory, intent.plan_id))
    if after.successor and after.successor.can_be_undone:
        message = say(
            "Another plan took this one's place, and was written. To take that back, undo plan {plan_id}.",
            plan_id=after.successor.record.id,
        )
        raise Blocked("nothing_to_undo", message)
    undo.check_not_restored(after)
    record = after.record
    if record.state == "failed" and record.may_yet_write:
        raise Blocked("nothing_to_undo", why_failed(record))
    return record


async def draft_on(
    call: Call,
    directory: CalendarList,
    added: Sequence[Intent],
    known: Mapping[str, Resource | None],
    at: datetime,
    skipped: Sequence[Skipped] = (),
    extends: Plan | None = None,
) -> Draft:
    """Return the writes that carry the intents out at the time `at`. Raises ToolStop if they change nothing.

    Objects are fetched unless they are `known`. `skipped` are the events that have been left out already.
    """
    service, earlier = call.service, extends.intents if extends else ()
    intents = [*earlier, *added]
    changed = [intent.url for intent in intents if isinstance(intent, OnEvent)]
    check_size(changed)
    undone = {i.plan_id: await _to_undo(call, directory, i) for i in intents if isinstance(i, Undo)}
    added = [undo.with_objects(i, undone[i.plan_id]) if isinstance(i, Undo) else i for i in added]
    stored = dict(known)
    unknown = [(ref, url) for ref, url in _objects(intents, directory, undone) if url not in stored]
    held = set(changed)
    held |= {step.final_url for record in undone.values() for step, left in undo.written(record) if left}
    stored |= await read_objects(service, unknown, absent={url for _, url in unknown} - held)
    check_versions(changed, stored)
    by_uid = list(moves.names_by_uid(intents, directory, stored))
    stored |= await read_objects(service, by_uid, absent={url for _, url in by_uid})
    builder = PlanBuilder(directory, stored, at)
    drafted = await service.run_in_thread(lambda: draft(builder, extends, added, undone, skipped))
    for step in drafted.steps:
        if step.method == "delete" and step.moves_to:
            profile = service.account_of(step.calendar).profile
            permission.check_removable(honours_conditions=profile.honours_conditions)
    return drafted


def _objects(
    intents: Sequence[Intent], directory: CalendarList, undone: Mapping[str, PlanRecord]
) -> Iterator[tuple[CalendarRef, str]]:
    """Yield the calendar and URL of each existing object that the intents may change."""
    for intent in intents:
        if isinstance(intent, ChangeTask) and intent.action == "create":
            continue
        if isinstance(intent, OnEvent | OnObject) and (calendar := directory.at(intent.calendar_url)):
            yield calendar, intent.url
        if isinstance(intent, Update) and intent.move_to and (destination := directory.at(intent.move_to)):
            yield destination, under_same_name(intent.url, destination.url)
        if isinstance(intent, Undo):
            left_out = set(intent.left_out)
            for step, _ in undo.written(undone[intent.plan_id]):
                if step.url not in left_out:
                    yield from ((step.calendar, step.url), (step.final_place, step.final_url))


async def surroundings(
    call: Call,
    snapshot: Snapshot,
    steps: Sequence[Step],
    zone: ZoneInfo,
    now: datetime,
    ahead: Sequence[Step] = (),
) -> plan_warnings.Surroundings:
    """Return the calendar as `steps` would leave it, and all else that their warnings depend on.

    `ahead` are the steps of another plan, which is written first.
    """
    invites, afterwards = await on_steps(
        call.service, [*ahead, *steps], lambda: (any(map(newcomers, steps)), snapshot.after([*ahead, *steps]))
    )
    contacts = (await snapshot.people()).contacts if invites else []
    return plan_warnings.Surroundings(
        agenda=afterwards.agenda,
        calendars=snapshot.directory,
        known_addresses={contact.email for contact in contacts if people.is_known(contact)},
        work=call.settings.preferences.work,
        zone=zone,
        now=now,
    )


def new_record(call: Call, plan: Plan) -> PlanRecord:
    """Return a ledger record for `plan`, with a new id and expiry. The caller stores it."""
    return PlanRecord(
        id=f"p{secrets.token_hex(12)}",
        user=plan.steps[0].calendar.me.user,
        body=plan.model_dump_json(ensure_ascii=True),  # one Chinese title would double its size in memory
        created_at=call.now,
        expires_at=call.now + timedelta(minutes=call.settings.plan_minutes),
        step_count=len(plan.steps),
        marks=grants.fingerprints(plan),
    )
