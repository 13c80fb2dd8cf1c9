"""Moves a whole series, with its rule, its exceptions and its overrides."""

from calendar import monthrange
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice

from guards.ical.editing.datetimes import ending_with, put_dates, put_moment
from guards.ical.editing.editor import ObjectEditor
from guards.ical.editing.errors import AmbiguousShift
from guards.ical.editing.series_time import series_time
from guards.ical.editing.shift_rrule import shifted_rule
from guards.ical.limits import DAWN, Budget, moved
from guards.ical.reading.masters import read_repeat
from guards.ical.reading.moments import Moment, timing_of
from guards.ical.reading.recurrence import gives
from guards.ical.reading.series import Added, Series
from guards.ical.syntax.lines import Line
from guards.ical.syntax.rules import MONTHS, Rule, read_rule
from guards.model.events import When
from guards.model.retiming import Retiming

_CHECKED = 60  # instances on which the moved rule is compared with the moved instances


@dataclass(frozen=True)
class _Shift:
    """Takes one instance from `old` to `new` on the wall clock, and the others with it."""

    old: datetime
    new: Moment
    by_date: bool = False  # "the 15th" becomes "the 2nd of the next month", however many days that is

    def __call__(self, wall: datetime) -> datetime:
        old, new = self.old, self.new.wall
        if self.new.is_date:
            old = datetime.combine(old, wall.time())
        result = moved(wall, new - old)
        if self.by_date and wall.day == old.day and result.time() == new.time():
            year, month = divmod(
                wall.year * 12 + wall.month - 1 + (new.year - old.year) * 12 + new.month - old.month, 12
            )
            if 1 < year < 9999 and new.day <= monthrange(year, month + 1)[1]:
                return new.replace(year=year, month=month + 1)
        return result


def shift(
    draft: ObjectEditor, slot: datetime, now: When, wanted: When, said: Retiming | None, *, with_rule: bool
) -> tuple[datetime, When]:
    """Move the series with the occurrence at `slot`, from `now` to `wanted`. Gives its new slot and time."""
    master, old = draft.whole_series()
    target = series_time(draft, slot, now, wanted, said)
    if target is None:
        raise _ambiguous(old)
    carry = _Shift(old.wall(slot), target.start)
    rule = read_rule(old.repeats[0].rule) if old.repeats and with_rule else None
    if rule:
        carry, rule = _with_rule(old, slot, carry, rule, target.days)
    start = target.start.at(carry(old.timing.start))
    new = replace(old, timing=timing_of(start, target.length), repeats=())
    if rule:
        rule = _ending(old, new, carry, rule)
        new = replace(new, repeats=(read_repeat(new, rule, Budget()),))
        if rule.parts != read_rule(old.repeats[0].rule).parts:
            master.put(Line.of("RRULE", str(rule)))
    new = _with_dates(old, new, carry)
    if with_rule and not _alike(old, new, carry, list(draft.overrides)):
        raise _ambiguous(old)
    if new.timing != old.timing:
        draft.retime(master, start, target.length)
    if (new.timing.start, new.timing.all_day) != (old.timing.start, old.timing.all_day):
        put_dates(master, start, new)
    _carry_overrides(draft, new, carry, slot, target.chosen)
    stays = target.start.wall == old.wall(slot) and start.is_date == old.timing.all_day
    return slot if stays else new.slot(target.start.wall), target.chosen


def _with_rule(old: Series, slot: datetime, carry: _Shift, rule: Rule, days: int) -> tuple[_Shift, Rule]:
    # The chosen occurrence may be an extra date, and the start need not fit the rule.
    later = (wall for each, wall in old.ruled(max(slot, old.first), None, Budget()) if each != old.first)
    instance = next(later, None) or old.last_ruled(max(slot, old.first))
    if any(old.ruled(slot, slot, Budget())) and gives(rule, old.timing.start, carry.old):
        instance = carry.old
    target = carry.new.at(carry(instance))
    shifted = shifted_rule(rule, instance, target.wall, all_day=target.is_date, same_weekday=days % 7 == 0)
    if shifted is None:
        raise _ambiguous(old)
    by_date = rule.frequency in MONTHS and not rule.days and instance.date() != target.wall.date()
    return (_Shift(instance, target, by_date=True) if by_date else carry), shifted


def _ending(old: Series, new: Series, carry: _Shift, rule: Rule) -> Rule:
    """UNTIL stays while it still ends the series on the same occurrence."""
    end, same_kind = old.repeats[0].last, old.timing.all_day == new.timing.all_day
    if not rule.until or (end is None and same_kind):
        return rule
    if end is None:
        return rule.replace(UNTIL=None)
    last = carry(old.last_ruled(end))
    if same_kind:
        kept = read_repeat(new, rule, Budget())
        if (
            kept.last
            and kept.last >= new.first
            and replace(new, repeats=(kept,)).last_ruled(kept.last) == last
        ):
            return rule
    return ending_with(rule, carry.new, last)


def _slot_after(old: Series, new: Series, carry: _Shift, slot: datetime) -> datetime:
    wall = old.wall(slot)
    return slot if carry(wall) == wall and old.timing.zone == new.timing.zone else new.slot(carry(wall))


def _with_dates(old: Series, new: Series, carry: _Shift) -> Series:
    periods = not new.timing.all_day
    added = [Added(_slot_after(old, new, carry, a.slot), a.length if periods else None) for a in old.added]
    new = replace(new, added=tuple(sorted(added, key=lambda each: each.slot)))
    # An exception that cancelled nothing must not land on an occurrence.
    pairs = ((slot, _slot_after(old, new, carry, slot)) for slot in old.skipped)
    skipped = (after for slot, after in pairs if old.has(slot, Budget()) or not new.has(after, Budget()))
    return replace(new, skipped=frozenset(skipped))


def _alike(old: Series, new: Series, carry: _Shift, overridden: list[datetime]) -> bool:
    """Whether the new series really is the old one moved, with no occurrence gained, lost or merged."""
    before, after = (
        [wall for _, wall in islice(s.ruled(DAWN, None, Budget()), _CHECKED)] for s in (old, new)
    )
    special = {*overridden, *(each.slot for each in old.added)}
    slots = {slot: _slot_after(old, new, carry, slot) for slot in special}
    return (
        [carry(wall) for wall in before] == after
        and len(set(slots.values())) == len(slots)
        and all(any(old.ruled(a, a, Budget())) == any(new.ruled(b, b, Budget())) for a, b in slots.items())
    )


def _carry_overrides(draft: ObjectEditor, new: Series, carry: _Shift, chosen: datetime, wanted: When) -> None:
    """One that was moved keeps its own time. One that only says something else goes with the series."""
    _, old = draft.whole_series()
    zone = draft.author.zone
    for override in draft.item.overrides:
        event, slot = draft.overrides[override.slot], _slot_after(old, new, carry, override.slot)
        start = carry.new.at(new.wall(slot))
        if slot != override.slot or new.timing.all_day != old.timing.all_day:
            put_moment(event, "RECURRENCE-ID", start, draft.zones)
            draft.revise(event)
        now = override.timing.when(zone)
        usual = old.timing_at(override.slot).when(zone, old.wall(override.slot))
        if override.slot == chosen:
            if wanted != now:
                draft.move(event, wanted)
        elif now.start == usual.start:
            follows = now == usual or new.timing.all_day != old.timing.all_day
            length = new.timing_at(slot).length if follows else override.timing.length
            if timing_of(start, length).when(zone) != now:
                draft.retime(event, start, length)


def _ambiguous(series: Series) -> AmbiguousShift:
    return AmbiguousShift(series.repeats[0].rule if series.repeats else "")
