"""An event as a plan's bytes have it. Unlike an agenda's event, it says nothing of rights or of busy time."""

from dataclasses import dataclass

from guards import ical
from guards.model.calendars import CalendarRef
from guards.model.events import Occurrence


@dataclass(frozen=True, slots=True)
class PlannedEntry:
    """One version of an object, and where it is stored."""

    calendar: CalendarRef
    url: str
    item: ical.CalendarObject


@dataclass(frozen=True, slots=True)
class PlannedEvent:
    """One occurrence. It is never concealed: a plan holds only objects whose text its user may see."""

    id: str
    entry: PlannedEntry
    occurrence: Occurrence
