"""Turns the arguments of `preview_task` into an intent, or into every question that can be known now."""

import uuid
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from guards import ical, times
from guards.model.calendars import Calendar
from guards.model.events import When
from guards.model.i18n import say
from guards.model.results import NeedsClarification, Question
from guards.planner.tasks import instance_of
from guards.plans.plan import ChangeTask, Parent, TaskAction
from guards.query.tasks import TaskEntry, list_for_new_task, list_named, lists_in
from guards.request.task_arguments import PreviewTask
from guards.resolve import tasks
from guards.resolve.repeat_words import needs_the_rule
from guards.resolve.repeating import Repetition
from server.flows.resolving import Resolving
from server.runtime.discovery import check_none_overdue
from server.runtime.task_lists import Tasks, read_tasks


async def change_task(resolving: Resolving, request: PreviewTask) -> ChangeTask:
    """Return the intent that `request` means. Raises NeedsClarification with all questions."""
    call, calendars, zone = resolving.call, resolving.snapshot.directory, resolving.zone
    questions = call.questions
    action = None if questions.about("action") else questions.attempt(tasks.action_of, request)
    found = await read_tasks(call.service, calendars, lists_in(calendars), resolving.snapshot.steps)
    entries = found.entries
    entry = await _target(resolving, request, action, found) if action and action != "create" else None
    due, repeat = None, request.repeat
    repeating = resolving.repeating(repeat, request.due, "due")
    if repeating and (request.due or action == "create") and (words := questions.attempt(repeating.start)):
        request = request.model_copy(update={"due": words, "repeat": repeating.text})
    if request.due and not (questions.about("due", "repeat") and needs_the_rule(request.due)):
        work, earlier = call.settings.preferences.work, entry.due(zone) if entry and not repeat else None
        due = _as_when(
            questions.attempt(
                times.read_due, request.due, zone=zone, now=call.now, work=work, earlier=earlier
            )
        )
        if repeating and due is None:
            questions.add(*repeating.beside_an_open_start(repeat))
    if action is None:  # every other question depends on it
        raise NeedsClarification(*questions)
    questions.add(*tasks.about_arguments(request, action, entry.task if entry else None))
    parent = _parent(resolving, request, entry, entries)
    calendar = (
        _destination(resolving, request, parent) if action == "create" else entry.calendar if entry else None
    )
    first = due if request.due else _as_when(entry.due(zone) if entry else None)
    repetition = (repeating and questions.attempt(repeating.of_task, first)) or Repetition()
    neighbours = [each for each in entries if action == "create" and each.calendar == calendar]
    warnings = tuple(tasks.cautions(request.title, due, neighbours, zone, call.now))
    questions.add(*(tasks.whether_to_go_ahead(w) for w in warnings if w.code not in request.acknowledge))
    calendar = questions.settled(calendar)
    resolving.as_requested(request, *tasks.VALUES)
    uid = entry.task.uid if entry else str(uuid.uuid4())
    return ChangeTask(
        zone=zone.key,
        sources=resolving.sources | dict.fromkeys(request.clear, "request"),
        calendar_url=calendar.url,
        url=entry.url if entry else f"{calendar.url}{uid}.ics",
        notes=(*(tasks.about_subtasks(entry, action, entries) if entry else ()), *repetition.notes),
        action=action,
        uid=uid,
        edit=_edit(request, due, repetition.rule, parent),
        parent=parent and Parent(id=parent.id, title=parent.task.details.title),
        instance=instance_of(entry.task) if entry else "",
        warnings=warnings,
    )


async def _target(
    resolving: Resolving, request: PreviewTask, action: TaskAction, found: Tasks
) -> TaskEntry | None:
    """Return the task to change, if that is clear. `calendar` says in which list to look."""
    call, questions = resolving.call, resolving.call.questions
    named = request.calendar and questions.attempt(list_named, resolving.snapshot.directory, request.calendar)
    if request.task_id is None:
        among = [each for each in found.entries if not named or each.calendar == named]
        lists_down = [gap for gap in found.gaps if not gap.ref and (not named or gap.source == named.name)]
        return await resolving.run_in_thread(
            lambda: questions.attempt(
                tasks.chosen, among, request.match_text, action, resolving.zone, complete=not lists_down
            )
        )
    if all(each.id != request.task_id for each in found.entries):
        check_none_overdue(resolving.snapshot.directory)
    if entry := questions.attempt(tasks.by_id, found.entries, request.task_id, "task_id"):
        call.real_ids.add(entry.id)
        if named and entry.calendar != named:
            question = say("That task is in another list, and is not moved. Leave calendar out.")
            questions.add(Question("calendar", "invalid", question))
    return entry


def _parent(
    resolving: Resolving, request: PreviewTask, entry: TaskEntry | None, entries: Sequence[TaskEntry]
) -> TaskEntry | None:
    questions = resolving.call.questions
    if request.parent_id is None:
        return None
    if parent := questions.attempt(tasks.by_id, entries, request.parent_id, "parent_id"):
        resolving.call.real_ids.add(parent.id)
        questions.attempt(tasks.check_parent, parent, entry, entries)
    return parent


def _destination(resolving: Resolving, request: PreviewTask, parent: TaskEntry | None) -> Calendar | None:
    """Return a new task's list, if that is clear. A subtask goes where its parent is."""
    call = resolving.call
    if request.parent_id and not request.calendar:
        resolving.sources["calendar"] = "context"
        return parent.calendar if parent else None
    preferred = call.settings.preferences.task_list
    chosen = call.questions.attempt(
        list_for_new_task, resolving.snapshot.directory, request.calendar, preferred
    )
    if chosen is None:
        return None
    calendar, resolving.sources["calendar"] = chosen
    if parent and parent.calendar != calendar:
        call.questions.add(tasks.in_another_list())
    return calendar


def _as_when(due: datetime | date | None) -> When | None:
    return When(due, due if isinstance(due, datetime) else due + timedelta(days=1)) if due else None


def _edit(
    request: PreviewTask, due: When | None, rule: str | None, parent: TaskEntry | None
) -> ical.TaskEdit:
    cleared = request.clear
    reminders = tuple(dict.fromkeys(request.reminder_minutes)) or None
    return ical.TaskEdit(
        title=request.title,
        description="" if "description" in cleared else request.description,
        due=due,
        undated="due" in cleared,
        priority=0 if "priority" in cleared else tasks.PRIORITIES.get(request.priority or ""),
        reminders=() if "reminder_minutes" in cleared else reminders,
        rule="" if "repeat" in cleared else rule,
        parent="" if "parent_id" in cleared else parent.task.uid if parent else None,
    )
