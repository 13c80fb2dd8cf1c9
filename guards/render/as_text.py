"""A plan in words, for the person who decides it. Each changed field is whole, and all of it is text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

from guards import ical, times
from guards.model.events import Details, Occurrence, When
from guards.model.fields import field_name, field_names
from guards.model.i18n import commas, say, say_count, semicolons
from guards.model.results import Difference
from guards.model.text import brief, one_line
from guards.plans.changes import Change, Series, changes_in
from guards.plans.plan import Plan, Step
from guards.query.agenda import Event, is_guest_copy, my_response
from guards.query.labels import person_label

_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-][\d:]{5}")


@dataclass(frozen=True)
class Row:
    """One field. `old` is None where it does not change."""

    name: str
    old: str | None
    new: str


def headline(change: Change) -> str:
    event = change.before or change.after
    title = (brief(event.occurrence.details.title) if event else "") or say("(untitled)")
    if change.action == "create" and change.undoes and not change.moves:
        return say("Restore “{title}”", title=title)
    if change.action != "reschedule" and change.moves:
        return say("Move “{title}” to another calendar", title=title)
    return {
        "create": say("Create “{title}”", title=title),
        "reschedule": say("Reschedule “{title}”", title=title),
        "cancel": say("Cancel “{title}”", title=title),
        "respond": say("Answer “{title}”", title=title),
    }.get(change.action, say("Change “{title}”", title=title))


def summary(plan: Plan) -> str:
    zone = ZoneInfo(plan.zone)
    changes = [change for step in plan.steps for change in changes_in(step, zone)]
    first = changes[0]
    whens = dict.fromkeys(event.occurrence.when for event in (first.before, first.after) if event)
    sentence = _labelled(headline(first), " → ".join(times.describe(when, zone) for when in whens))
    if first.series:
        sentence = say("{change} ({reach})", change=sentence, reach=_how_far(first.series))
    if len(changes) == 1:
        return sentence
    return say("{first}, and {count} more", first=sentence, count=len(changes) - 1)


def _how_far(series: Series) -> str:
    count = series.reach.count
    if series.scope == "this":
        return say("this occurrence only")
    dates = say("without end") if count is None else say_count("{count} date", "{count} dates", count)
    if series.scope == "all":
        return say("the whole series, {dates}", dates=dates)
    return say("this and all later occurrences, {dates}", dates=dates)


def rows(change: Change, zone: tzinfo) -> list[Row]:
    old, new = (_fields(event, zone) if event else None for event in (change.before, change.after))
    whole = change.before is None or bool(change.invited)  # a new guest is sent everything
    always = (say("When"), say("Calendar"), say("Repeats"), say("Guests"))
    found = []
    for name, value in (new or old or {}).items():
        if old and new and old[name] != value:
            found.append(Row(name, old[name], value))
        elif value and (whole or name in always):
            found.append(Row(name, None, value))
    if change.series:
        found.append(Row(say("Applies to"), None, _reach(change.series, zone)))
    return found + _other_dates(change, zone)


def _fields(event: Event, zone: tzinfo) -> dict[str, str]:
    details, calendar, rule = event.occurrence.details, event.entry.calendar, event.entry.item.rule
    answers = {
        "accepted": say("accepted"),
        "declined": say("declined"),
        "tentative": say("tentative"),
        "needs_action": say("not answered"),
    }
    answer = my_response(details, calendar) if is_guest_copy(details, calendar) else None
    reminders = [say("{minutes} min before", minutes=minutes) for minutes in details.reminders]
    reminders += (times.describe(When(moment, moment), zone) for moment in details.reminders_at)
    guests = (
        person_label(person) for person in details.attendees if person.email not in calendar.me.addresses
    )
    return {
        say("Title"): details.title,
        say("When"): times.describe(event.occurrence.when, zone),
        say("Repeats"): ical.describe_rule(rule, zone) if rule else "",
        say("Calendar"): calendar.name,
        say("Place"): details.location,
        say("Guests"): commas(guests),
        say("Your answer"): answers[answer] if answer else "",
        say("Reminders"): commas(reminders),
        say("Description"): details.description,
    }


def _reach(series: Series, zone: tzinfo) -> str:
    if series.scope == "this":
        return say("this occurrence only")
    count, dates = series.reach.count, semicolons(times.describe(when, zone) for when in series.reach.first)
    if count is None:
        return say("every occurrence, without end, beginning with {dates}", dates=dates)
    if count == 1:
        return say("one occurrence: {dates}", dates=dates)
    if count == len(series.reach.first):
        return say("{count} occurrences: {dates}", count=count, dates=dates)
    return say("{count} occurrences, beginning with {dates}", count=count, dates=dates)


def _other_dates(change: Change, zone: tzinfo) -> list[Row]:
    """What changes there and not on the chosen date. A new guest of a series is also sent all the rest."""
    after = change.after
    if not (after and change.series and change.series.scope != "this"):
        return []

    def texts(details: Details) -> dict[str, str]:
        return _fields(Event(after.entry, Occurrence("", after.occurrence.when, details)), zone)

    def changed(old: Details, new: Details) -> list[Row]:
        were = texts(old)
        return [Row(name, were[name], value) for name, value in texts(new).items() if were[name] != value]

    chosen = after.occurrence.details
    shown = changed(change.before.occurrence.details, chosen) if change.before else []
    found = [row for old, new in change.elsewhere for row in changed(old, new) if row not in shown]
    if change.invited:
        seen = {*texts(chosen).items(), *((row.name, row.new) for row in found)}
        sent = (text for details in after.entry.item.versions for text in texts(details).items())
        found += [Row(name, None, value) for name, value in sent if value and (name, value) not in seen]
    return [replace(row, name=say("{field}, on other dates", field=row.name)) for row in dict.fromkeys(found)]


def step_rows(step: Step, change: Change, zone: tzinfo) -> list[Row]:
    """The change's fields, and whatever else in the object goes out to a new guest."""
    extras = ical.extras(step.after) if step.after and change.invited else []
    told = (
        [Row(say("Will be told"), None, commas(map(person_label, change.notifies)))]
        if change.notifies
        else []
    )
    return [*rows(change, zone), *(Row(name, None, value) for name, value in extras), *told]


def overview(changes: Sequence[Change]) -> list[Row]:
    """What a plan of many changes comes to, for a person who will not read each."""
    names = {
        "create": say("To create"),
        "reschedule": say("To reschedule"),
        "cancel": say("To cancel"),
        "respond": say("To answer"),
    }
    counts = Counter(names.get(change.action, say("To change")) for change in changes)
    told = dict.fromkeys(person_label(person) for change in changes for person in change.notifies)
    totals = [Row(name, None, str(count)) for name, count in counts.items()]
    return [*totals, Row(say("Will be told"), None, commas(told))] if told else totals


def difference_row(difference: Difference, zone: tzinfo) -> Row:
    """Results give times in ISO 8601, for programs."""

    def in_words(found: re.Match[str]) -> str:
        moment = datetime.fromisoformat(found[0])
        return times.describe(When(moment, moment), zone)

    values = [difference.expected, difference.found]
    if difference.field in ("start", "end"):
        values = [_ISO_TIME.sub(in_words, value) for value in values]
    name = field_name(difference.field)
    return Row(name[:1].upper() + name[1:], *values)


def origins(change: Change) -> list[Row]:
    names = field_names()
    headings = {
        "request": say("From the assistant"),
        "preference": say("From your preferences"),
        "context": say("From your calendar, contacts or computer"),
    }
    grouped = {
        heading: [name for field, name in names.items() if change.sources.get(field) == source]
        for source, heading in headings.items()
    }
    return [Row(heading, None, commas(fields)) for heading, fields in grouped.items() if fields]


def text(plan: Plan) -> str:
    """The whole preview, for a form or a terminal."""
    zone = ZoneInfo(plan.zone)
    changes = [(step, change) for step in plan.steps for change in changes_in(step, zone)]
    lines = []
    for number, (step, change) in enumerate(changes, 1):
        lines.append(f"{number}. {headline(change)}" if len(changes) > 1 else headline(change))
        for row in (*step_rows(step, change, zone), *origins(change)):
            lines += _lines(row)
        lines += [*(f"  {one_line(note)}" for note in change.notes), ""]
    lines += [say("Warning: {message}", message=one_line(caution.message)) for caution in plan.cautions]
    return "\n".join([*lines, say("Times are in {zone}.", zone=plan.zone)])


def _labelled(name: str, value: str) -> str:
    return say("{name}: {value}", name=name, value=value)


def _lines(row: Row) -> Iterator[str]:
    name, values = one_line(row.name), [row.new] if row.old is None else [row.old, row.new]
    if all("\n" not in value and "→" not in value for value in values):
        yield "  " + _labelled(name, " → ".join(one_line(value) or say("(none)") for value in values))
        return
    # Each line of an event's text is marked, so that it cannot pass for a line of the preview.
    yield "  " + _labelled(name, "").rstrip()
    for mark, value in zip("|" if row.old is None else "-+", values, strict=True):
        yield from (f"    {mark} {one_line(line)}" for line in value.split("\n"))
