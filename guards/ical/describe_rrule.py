"""Describes a recurrence rule in the user's language."""

from collections.abc import Collection, Iterable, Iterator
from datetime import tzinfo

from guards.ical.limits import InvalidObject
from guards.ical.reading.moments import Moment
from guards.ical.syntax.rules import MONTHS, Rule, read_rule
from guards.model.i18n import say
from guards.model.text import brief


def describe_rule(rule: str, zone: tzinfo) -> str:
    """Return an RRULE value in words, with its last day as it falls in `zone`.

    A rule that cannot be parsed is quoted as it is.
    """
    if not rule:
        return say("does not repeat")
    try:
        parsed = read_rule(rule)
    except InvalidObject:
        return say("by the rule “{rule}”", rule=brief(rule))
    words = _how_often(parsed)
    if parsed.lunar:
        words = say("{rule} by the Chinese lunar calendar", rule=words)
    for part, days in _which_days(parsed):
        words = _on_days(words, days, part, parsed)
    for clause in (*_week_start(parsed), *_which_times(parsed), *_how_long(parsed, zone)):
        words = say("{rule}, {clause}", rule=words, clause=clause)
    return words


def _how_often(rule: Rule) -> str:
    n = rule.interval
    once, several = {
        "SECONDLY": (say("every second"), say("every {n} seconds", n=n)),
        "MINUTELY": (say("every minute"), say("every {n} minutes", n=n)),
        "HOURLY": (say("every hour"), say("every {n} hours", n=n)),
        "DAILY": (say("every day"), say("every {n} days", n=n)),
        "WEEKLY": (say("every week"), say("every {n} weeks", n=n)),
        "MONTHLY": (say("every month"), say("every {n} months", n=n)),
        "YEARLY": (say("every year"), say("every {n} years", n=n)),
    }[rule.frequency]
    return once if n == 1 else several


def _on_days(words: str, days: str, part: str, rule: Rule) -> str:
    """Append the clause `days`, which describes `part`, to the description `words`.

    The templates are alike in English. They are separate because Chinese joins them differently: 每月15日,
    每周的周一, and 每天，仅限周一.
    """
    if not _picks(part, rule):
        if part == "BYMONTHDAY":
            return say("{rule}, {days_of_any_month}", rule=words, days_of_any_month=days)
        return say("{rule}, {limit}", rule=words, limit=days)
    several_months = len(rule.numbers.get("BYMONTH", ())) > 1
    is_date = part == "BYMONTH" or (part == "BYMONTHDAY" and not several_months)
    if is_date and rule.interval == 1:
        return say("{rule}, {date}", rule=words, date=days)
    return say("{rule}, {days}", rule=words, days=days)


def _picks(part: str, rule: Rule) -> bool:
    """Return whether `part` expands each period to days, and does not just filter (RFC 5545, 3.3.10)."""
    if part == "BYDAY":
        return rule.frequency in ("WEEKLY", *MONTHS) and not rule.numbers.keys() & {"BYMONTHDAY", "BYYEARDAY"}
    if part == "BYMONTHDAY":
        return rule.frequency == "MONTHLY" or "BYMONTH" in rule.numbers
    return rule.frequency == "YEARLY"


def _which_days(rule: Rule) -> Iterator[tuple[str, str]]:
    """Yield the name of each part that selects days, with its clause."""
    if months := rule.numbers.get("BYMONTH"):
        yield (
            "BYMONTH",
            say("in {months}", months=_listed(map(_lunar_month if rule.lunar else _month, months))),
        )
    if weeks := rule.numbers.get("BYWEEKNO"):
        yield "BYWEEKNO", say("in the {which} week of the year", which=_ordinals(weeks))
    if days := rule.numbers.get("BYYEARDAY"):
        yield "BYYEARDAY", say("on the {which} day of the year", which=_ordinals(days))
    if days := rule.numbers.get("BYMONTHDAY"):
        yield "BYMONTHDAY", _days_of_the_month(days)
    if rule.days:
        named = (_day(which if rule.frequency in MONTHS else 0, day) for which, day in rule.days)
        yield "BYDAY", say("on {days}", days=_listed(named))


def _days_of_the_month(days: Collection[int]) -> str:
    """Describe BYMONTHDAY. Chinese says dates (15日), unless some days count from the month's end."""
    if min(days) < 0:
        return say("on the {which} day of the month", which=_ordinals(days))
    return say("on the {dates} day of the month", dates=_listed(map(_date, sorted(days))))


def _week_start(rule: Rule) -> Iterator[str]:
    if rule.week_start:
        yield say("with weeks starting on {day}", day=_day(0, rule.week_start))


def _which_times(rule: Rule) -> Iterator[str]:
    if hours := rule.numbers.get("BYHOUR"):
        yield say("at hour {hours}", hours=_listed(map(str, hours)))
    if minutes := rule.numbers.get("BYMINUTE"):
        yield say("at minute {minutes}", minutes=_listed(map(str, minutes)))
    if seconds := rule.numbers.get("BYSECOND"):
        yield say("at second {seconds}", seconds=_listed(map(str, seconds)))
    if positions := rule.numbers.get("BYSETPOS"):
        yield say("only the {which} of these each time", which=_ordinals(positions))
    if rule.rescaled and rule.skip == "BACKWARD":
        yield say("earlier where there is no such day")
    elif rule.rescaled and rule.skip == "FORWARD":
        yield say("later where there is no such day")
    if others := [f"{name}={value}" for name, value in rule.parts.items() if name.startswith("X-")]:
        yield say("with “{parts}”", parts=brief(";".join(others)))


def _how_long(rule: Rule, zone: tzinfo) -> Iterator[str]:
    if rule.count:
        yield say("once") if rule.count == 1 else say("{count} times", count=rule.count)
    if rule.until:
        until = Moment.of(rule.until)
        yield say("until {day}", day=(until.utc.astimezone(zone) if until.zone else until.wall).date())


def _listed(words: Iterable[str]) -> str:
    *most, last = words
    if not most:
        return last
    joined = most[0]
    for word in most[1:]:
        joined = say("{items}, {item}", items=joined, item=word)
    return say("{items} and {item}", items=joined, item=last)


def _ordinals(numbers: Iterable[int]) -> str:
    return _listed(_ordinal(n) for n in sorted(numbers, key=lambda n: (n < 0, n)))


def _ordinal(n: int) -> str:
    """Return "2nd", or "2nd-to-last" for -2. Each suffix has its own template, so it can be translated."""
    if n == -1:
        return say("last")
    size, ending = abs(n), _ending(abs(n))
    if n < 0:
        return (
            say("{n}th-to-last", n=size),
            say("{n}st-to-last", n=size),
            say("{n}nd-to-last", n=size),
            say("{n}rd-to-last", n=size),
        )[ending]
    return (say("{n}th", n=n), say("{n}st", n=n), say("{n}nd", n=n), say("{n}rd", n=n))[ending]


def _date(n: int) -> str:
    forms = say("{date}th", date=n), say("{date}st", date=n), say("{date}nd", date=n), say("{date}rd", date=n)
    return forms[_ending(n)]


def _ending(n: int) -> int:
    """Return which English suffix `n` takes: 0 for "th", 1 for "st", 2 for "nd" and 3 for "rd"."""
    return 0 if n % 100 in (11, 12, 13) or n % 10 > 3 else n % 10


def _day(which: int, day: int) -> str:
    name = (
        say("Monday"),
        say("Tuesday"),
        say("Wednesday"),
        say("Thursday"),
        say("Friday"),
        say("Saturday"),
        say("Sunday"),
    )[day]
    return say("the {which} {day}", which=_ordinal(which), day=name) if which else name


def _lunar_month(number: int) -> str:
    return say("leap month {n}", n=-number) if number < 0 else say("month {n}", n=number)


def _month(number: int) -> str:
    return (
        say("January"),
        say("February"),
        say("March"),
        say("April"),
        say("May"),
        say("June"),
        say("July"),
        say("August"),
        say("September"),
        say("October"),
        say("November"),
        say("December"),
    )[number - 1]
