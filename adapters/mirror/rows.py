"""What the mirror keeps of one object. Text that the user may not see is dropped before it is stored."""

from dataclasses import dataclass, replace
from functools import cache

from pydantic import TypeAdapter

from guards import ical
from guards.agenda import conceal, object_ref
from guards.calendars import Calendar, Stored
from guards.events import Contact, Span
from guards.matching import searchable
from guards.people import met_in


@dataclass(frozen=True)
class Row:
    url: str
    etag: str
    ref: str = ""
    bounds: Span | None = None
    text: str = ""
    item: bytes | None = None
    problem: str | None = None
    people: frozenset[Contact] = frozenset()


@cache
def item_codec() -> TypeAdapter[ical.Item]:
    return TypeAdapter(ical.Item)


@cache
def contact_codec() -> TypeAdapter[Contact]:
    return TypeAdapter(Contact)


def event_row(calendar: Calendar, stored: Stored) -> Row:
    row = Row(stored.url, stored.etag, object_ref(calendar.me.user, stored.url))
    try:
        item = ical.read(stored.data)
    except ical.Unreadable as problem:
        return replace(row, problem=problem.reason, bounds=problem.span)
    if item is None:
        return row
    item = replace(conceal(item, calendar), uid="")  # some programs build a UID from the title
    return replace(
        row,
        bounds=item.bounds,
        text="\n".join(dict.fromkeys(map(searchable, item.versions))),
        item=item_codec().dump_json(item, exclude_defaults=True),
        people=frozenset(met_in(item, calendar)),
    )


def card_row(stored: Stored) -> Row:
    from adapters.dav.contacts import read_card

    return Row(stored.url, stored.etag, people=frozenset(read_card(stored.data)))
