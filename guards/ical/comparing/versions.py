"""Finds the component that speaks for a series or for one of its dates, to compare it with another."""

from dataclasses import dataclass
from datetime import datetime, tzinfo

from guards.ical.reading.document import Document
from guards.ical.reading.moments import EventTime
from guards.ical.reading.series import between, key_of
from guards.ical.syntax.lines import Component
from guards.model.events import Details, When


@dataclass(frozen=True)
class Version:
    """A VEVENT's lines beside their meaning, on one date."""

    event: Component
    details: Details
    timing: EventTime
    when: When


def master_version(document: Document, zone: tzinfo) -> Version | None:
    """Return the single event, or the series' master; None if the object has only overrides."""
    series = document.item.series
    if not series or not document.master:
        return None
    return Version(document.master, series.details, series.timing, series.timing.when(zone))


def version_at(document: Document, slot: datetime, zone: tzinfo) -> Version | None:
    """Return the occurrence with the recurrence id `slot`; None if there is none, or it is cancelled."""
    item = document.item
    occurrence, event = item.occurrence(key_of(slot), zone), document.event_at(slot)
    if not occurrence or not event:
        return None
    model = next(iter(between(item.overrides, slot, slot)), None) or document.range_over(slot) or item.series
    return Version(event, occurrence.details, model.timing, occurrence.when) if model else None
