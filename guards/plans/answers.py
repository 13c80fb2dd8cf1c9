"""What a change does to the guests' answers, read from its bytes."""

from collections.abc import Iterable, Iterator
from datetime import tzinfo

from guards import ical
from guards.model.events import Person
from guards.model.i18n import say
from guards.plans.effects import Effect
from guards.plans.plan import ObjectChange, Step, item_in
from guards.plans.quirks import spared_by_undo
from guards.query.labels import cited_people

Guests = dict[str, Person]  # by address


def about_answers(step: Step, revision: ObjectChange, effect: Effect, zone: tzinfo) -> Iterator[str]:
    if "undo" in revision.actions:
        return _of_an_undo(step, revision, zone)
    return _reset(_lost_in(step, revision, effect, zone))


def _lost_in(step: Step, revision: ObjectChange, effect: Effect, zone: tzinfo) -> Guests:
    before, after = effect.before, effect.after
    if not (before and after) or revision.remainder or revision.actions.isdisjoint({"reschedule", "create"}):
        return {}
    old, new = before.entry.item, after.entry.item
    if revision.scope == "this" or not new.recurring:
        return _lost(before.occurrence.details.attendees, after.occurrence.details.attendees, step)
    from_key = revision.key_before if revision.scope == "following" else ""
    return _lost(ical.answers_apart(old, new, zone, from_key), ical.answers_apart(new, old, zone), step)


def _of_an_undo(step: Step, revision: ObjectChange, zone: tzinfo) -> Iterator[str]:
    """Answers are settled once for the whole object, so the last of its changes tells of them."""
    undoing = [each for each in step.revisions if "undo" in each.actions]
    old, new = map(item_in, (undoing[0].before, revision.after)) if revision is undoing[-1] else (None, None)
    if not (old and new):
        return
    were, are = ical.answers_apart(old, new, zone), ical.answers_apart(new, old, zone)
    leaving, returning = (_moved_by_split(item, revision, zone) for item in (old, new))
    lost = _lost(were, are, step) | _guests(leaving, step, answered=True)
    yield from _reset(lost)
    if back := _lost(are, were, step) | _guests(returning, step, answered=True):
        yield say("The earlier answers of {guests} come back.", guests=_names(back))
    passed_over = spared_by_undo(new, old, step.calendar) | lost.keys()
    told = (guest for guest in (*are, *returning) if guest.email not in passed_over)
    if asked := _guests(told, step, answered=False):
        yield say("This asks {guests} again. Earlier answers do not come back.", guests=_names(asked))


def _moved_by_split(item: ical.CalendarObject, revision: ObjectChange, zone: tzinfo) -> tuple[Person, ...]:
    """The guests of the later dates, if `item` has them and the other half of a split has other times."""
    if not (revision.remainder and "reschedule" in revision.actions):
        return ()
    occurrence = item.occurrence(revision.key_after, zone)
    return occurrence.details.attendees if occurrence else ()


def _reset(lost: Guests) -> Iterator[str]:
    if lost:
        yield say("This resets the answers of {guests}. They will have to answer again.", guests=_names(lost))


def _lost(were: Iterable[Person], are: Iterable[Person], step: Step) -> Guests:
    """Those who had answered, and now have not."""
    unanswered = _guests(are, step, answered=False)
    return _guests((guest for guest in were if guest.email in unanswered), step, answered=True)


def _guests(people: Iterable[Person], step: Step, *, answered: bool) -> Guests:
    others = (person for person in people if person.email not in step.calendar.me.addresses)
    return {person.email: person for person in others if (person.response != "needs_action") == answered}


def _names(guests: Guests) -> str:
    return cited_people(list(guests.values()))
