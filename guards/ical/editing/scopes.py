"""Which occurrences an edit is about."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import islice

from guards.ical.limits import DAWN, SECOND, InvalidObject
from guards.ical.reading.item import CalendarObject
from guards.ical.reading.series import slot_of
from guards.model.events import Occurrence, Scope, When
from guards.model.i18n import say
from guards.model.results import NeedsClarification, Option, Question

_SHOWN = 3
_MAX_ONE_BY_ONE = 60


@dataclass(frozen=True)
class Reach:
    count: int | None  # None where there is no end, or none within tens of thousands
    first: list[When]


def reach(item: CalendarObject, key: str, scope: Scope, zone: tzinfo) -> Reach:
    """The live occurrences that `scope` touches from `key`."""
    slot = slot_of(key)
    if not item.recurring or scope == "this" or (scope == "following" and not slot):
        only = item.occurrence(key, zone)
        return Reach(1, [only.when]) if only else Reach(0, [])
    touched = item.by_slot(slot if slot and scope == "following" else DAWN, None, zone)
    whens, whole = [], not item.endless
    try:
        for _, each in touched if whole else islice(touched, 10 * _SHOWN):
            whens.append(each.when)
    except InvalidObject:
        whole = False
    return Reach(len(whens) if whole else None, sorted(whens, key=lambda w: w.span(zone).start)[:_SHOWN])


def chosen_occurrence(item: CalendarObject, key: str, zone: tzinfo) -> Occurrence:
    occurrence = item.occurrence(key, zone)
    if not occurrence:
        question = say("That occurrence is no longer in the calendar. Which event is meant?")
        raise NeedsClarification(Question("event_id", "not_found", question))
    return occurrence


def real_scope(item: CalendarObject, slot: datetime, scope: Scope | None, zone: tzinfo) -> Scope:
    """`following` with nothing live before it is `all`."""
    if scope is None:
        raise NeedsClarification(which_scope())
    if scope == "following" and not any(item.by_slot(DAWN, slot - SECOND, zone)):
        return "all"
    return scope


def is_only_one(item: CalendarObject, slot: datetime, zone: tzinfo) -> bool:
    return not any(each != slot for each, _ in item.by_slot(DAWN, None, zone))


def one_by_one(item: CalendarObject, slot: datetime, zone: tzinfo) -> list[datetime]:
    """The live slots from `slot` on, for a guest, who may not split a series (RFC 6638, 3.2.2.1)."""
    slots = [each for each, _ in islice(item.by_slot(slot, None, zone), _MAX_ONE_BY_ONE + 1)]
    if len(slots) > _MAX_ONE_BY_ONE or item.endless:
        question = say("A guest cannot split a series as long as this one. Is this occurrence meant, or all?")
        raise NeedsClarification(Question("scope", "invalid", question, scope_options("this", "all")))
    return slots


def which_scope(rule: str = "", time: str = "") -> Question:
    """`rule` and the occurrence's `time` are in words, where they are known."""
    question = say("This event repeats. Which occurrences do you mean?")
    if rule:
        question = say("This event repeats ({rule}). Which occurrences do you mean?", rule=rule)
    return Question("scope", "missing", question, scope_options("this", "following", "all", time=time))


def scope_options(*scopes: Scope, time: str = "") -> list[Option]:
    labels = {
        "this": say("Only {time}", time=time) if time else say("Only this occurrence"),
        "following": (
            say("{time} and all later ones", time=time) if time else say("This and all later occurrences")
        ),
        "all": say("The whole series"),
    }
    return [Option(labels[scope], scope) for scope in scopes]
