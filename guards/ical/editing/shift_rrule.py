"""Adjusts a rule's BY parts when its series moves."""

from datetime import datetime

from guards.ical.syntax.rules import CLOCK_PARTS, DAY_PARTS, MONTHS, WEEKDAYS, Rule

_IN_EVERY_MONTH = 28


def shifted_rule(
    rule: Rule, old: datetime, new: datetime, *, all_day: bool, same_weekday: bool
) -> Rule | None:
    """Return the rule after its instance at `old` moves to `new`, or None if that has no single meaning.

    `same_weekday` is in the user's zone. In the series' own zone, a new hour may fall on another day.
    """
    timed = _at_new_time(rule, old, new, all_day)
    if timed is None or old.date() == new.date():
        return timed
    if rule.rescaled or rule.has("BYYEARDAY", "BYWEEKNO", "BYSETPOS"):
        return None
    if rule.frequency not in MONTHS:
        return _on_new_weekday(timed, (new.date() - old.date()).days, same_weekday)
    return _in_new_week(timed, old, new) if rule.days else _on_new_date(timed, old, new)


def _at_new_time(rule: Rule, old: datetime, new: datetime, all_day: bool) -> Rule | None:
    if all_day:
        return None if rule.sub_daily or rule.clock_times > 1 else rule.replace(**dict.fromkeys(CLOCK_PARTS))
    if rule.sub_daily:
        return rule if old.time() == new.time() or not rule.has(*CLOCK_PARTS, *DAY_PARTS) else None
    for name, was, now in zip(CLOCK_PARTS, old.timetuple()[3:6], new.timetuple()[3:6], strict=True):
        if was != now and name in rule.numbers:
            if len(rule.numbers[name]) > 1:
                return None
            rule = rule.replace(**{name: now})
    return rule


def _on_new_weekday(rule: Rule, days: int, same_weekday: bool) -> Rule | None:
    if rule.has("BYMONTH", "BYMONTHDAY"):
        return None
    if not rule.days or days % 7 == 0 or (len(rule.days) == 7 and rule.interval == 1):
        return rule
    # Of "Monday and Thursday", either Monday alone moves or both do.
    return rotated(rule, days) if len(rule.days) == 1 or same_weekday else None


def rotated(rule: Rule, days: int) -> Rule:
    """Return a rule whose BYDAY has no ordinals with its weekdays moved `days` later."""
    rule = rule.replace(BYDAY=",".join(WEEKDAYS[(day + days) % 7] for _, day in rule.days))
    if rule.interval > 1 and len(rule.days) > 1:  # the days must stay together in their week
        return rule.replace(WKST=WEEKDAYS[(rule.week_start + days) % 7])
    return rule


def _in_new_week(rule: Rule, old: datetime, new: datetime) -> Rule | None:
    """Move a rule such as "the second Tuesday" by whole weeks, and return None for any other move.

    The day after the second Tuesday is not always the second Wednesday.
    """
    which, day = rule.days[0]
    weeks, rest = divmod((new.date() - old.date()).days, 7)
    moved = which + weeks
    if (
        len(rule.days) > 1
        or rule.has("BYMONTHDAY")
        or rest
        or which * moved <= 0
        or max(abs(which), abs(moved)) > 4
    ):
        return None
    return rule.replace(BYDAY=f"{moved}{WEEKDAYS[day]}")


def _on_new_date(rule: Rule, old: datetime, new: datetime) -> Rule | None:
    """Move a monthly or yearly rule to another date. None if some month or year lacks either date."""
    if rule.numbers.get("BYMONTHDAY", (old.day,)) != (old.day,):
        return None
    if rule.frequency == "YEARLY" and rule.numbers.get("BYMONTH", (old.month,)) == (old.month,):
        if (2, 29) in ((old.month, old.day), (new.month, new.day)):
            return None
    elif max(old.day, new.day) > _IN_EVERY_MONTH or (rule.has("BYMONTH") and old.month != new.month):
        return None
    if rule.has("BYMONTH") and old.month != new.month:
        rule = rule.replace(BYMONTH=new.month)
    return rule.replace(BYMONTHDAY=new.day) if rule.has("BYMONTHDAY") else rule
