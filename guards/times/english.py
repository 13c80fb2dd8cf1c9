"""The grammar of days in English: dates, weekdays, periods and named days."""

import re
from dataclasses import replace
from datetime import timedelta

from guards.times.digits import NO_CLOCK_FOLLOWS
from guards.times.named_days import ANY_HOLIDAY, NAME
from guards.times.numerals import IN_WORDS, ORDINAL, english_number
from guards.times.phrase import ITS_DAY, PRESENT, THE, TODAY, Phrase, Rule, vague
from guards.times.steps import Amount, Around, Beside, Either, Offset, Stretch, Unit

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_STEPS = {"last": -1, "previous": -1, "past": -1, "this": 0, "current": 0, "next": 1, "coming": 1}
_LENGTHS = {"week": Amount(days=7, in_weeks=True), "month": Amount(months=1), "year": Amount(months=12)}
_AROUND_A_NAME: dict[str, Unit] = {"week": "week", "weekend": "weekend", "long weekend": "weekend"}

_MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_MONTH = rf"(?P<month>{_MONTH_NAME})\.?"
WEEKDAY = r"(?:mon|tues?|wed(?:nes|s)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
_DAY = rf"(?P<day>{ORDINAL}|\d\d?)"
_ANY_DAY = rf"(?P<day>{ORDINAL}|\d\d?|{IN_WORDS})(?![a-z]){NO_CLOCK_FOLLOWS}"
_WHICH = r"(?:this )?(?:up)?(?P<which>coming|past)|(?P<plain>last|previous|this|current|next)"
_YEARLY = rf"(?= (?:(?:{ORDINAL}|\d\d?) (?:of )?)?{_MONTH_NAME}| (?:{NAME}))"
_PERIOD = r"(?P<period>weekend|work(?:ing)?[ -]?week|week|wk|month|quarter|year)"


def weekday_of(text: str) -> int:
    return _WEEKDAYS.index(text[:3])


def _date(found: re.Match[str]) -> Phrase:
    day, year = found.groupdict().get("day"), found.groupdict().get("year")
    return Phrase(
        year=int(year) if year else None,
        month=_MONTHS.index(found["month"][:3]) + 1,
        day=english_number(day) if day else None,
    )


def _day(found: re.Match[str]) -> Phrase:
    return Phrase(day=english_number(found["day"]))


def _weekday(found: re.Match[str]) -> Phrase:
    which = found["which"] or found["plain"]
    return Phrase(
        weekday=weekday_of(found["weekday"]), which={"previous": "last", "current": "this"}.get(which, which)
    )


def _period(name: str, step: int) -> Phrase:
    """Return the week, month or other period that lies `step` of them from the present one."""
    if name == "weekend":
        return Phrase(weekend=True, weeks=step)
    if name == "quarter":
        return TODAY.then(Beside("quarter", step) if step else Around("quarter"))
    if name.startswith("work"):
        return Phrase(weeks=step).then(Around("workweek"))
    return {"month": Phrase(months=step), "year": Phrase(years=step)}.get(name, Phrase(weeks=step))


def _which_period(found: re.Match[str]) -> Phrase:
    which, name = found["which"] or found["plain"], found["period"]
    if name == "weekend" and which in ("next", "coming"):
        return Phrase(weekend=True, which="next") if which == "next" else TODAY.then(Beside("weekend", 1))
    if which == "coming" and name in ("week", "month"):  # the next one, or as long from today
        length = Amount(days=7) if name == "week" else Amount(months=1)
        return TODAY.then(Either((Stretch(length), Beside("week" if name == "week" else "month", 1))))
    return _period(name, _STEPS[which])


def _after_next(found: re.Match[str]) -> Phrase:
    if found["period"]:
        return _period(found["period"], 2 if found["way"] == "after" else -2)
    later = found["way"] == "after"
    base = Phrase(weekday=weekday_of(found["weekday"]), which="next" if later else "last")
    return base.then(Offset(Amount(days=7 if later else -7)))


def _this_time(found: re.Match[str]) -> Phrase:
    days = {"tomorrow": 1, "yesterday": -1, "next week": 7, "last week": -7}[found[1]]
    return Phrase(days=days, clock=PRESENT)


def _today_then(found: re.Match[str]) -> Phrase:
    """Read "this day last year"."""
    return TODAY.then(Offset(_LENGTHS[found[2]] * _STEPS[found[1]]))


def _named(found: re.Match[str]) -> Phrase:
    named = Phrase(named=found["name"], year=int(found["year"]) if found["year"] else None)
    return named.then(Around(_AROUND_A_NAME.get(found["around"], "break"))) if found["around"] else named


def _quarter(found: re.Match[str]) -> Phrase:
    return Phrase(month=3 * english_number(found[1] or found[2]) - 2).then(Around("quarter"))


RULES: list[Rule] = [
    (
        r"(?:right |just )?now|at (?:the (?:moment|minute|present time)|present|this time$)"
        r"|immediately|right away",
        Phrase(from_now=timedelta()),
    ),
    (r"this time (tomorrow|yesterday|next week|last week)", _this_time),
    (r"(?:today|this day) (last|next) (week|month|year)", _today_then),
    (r"(?<=ago )today", Phrase()),
    (r"today|this day", TODAY),
    (r"toni(?:ght|te)", replace(TODAY, part="evening")),
    (r"last night", Phrase(days=-1, part="evening")),
    (r"this(?= (?:morning|afternoon|evening|night|noon|lunch))", TODAY),
    (r"tomorrow|tom+or+ow|tmrw?|tmw", Phrase(days=1)),
    (r"yesterday", Phrase(days=-1)),
    (r"(?:that |the )?same day|that day|that(?= (?:morning|afternoon|evening|night))", ITS_DAY),
    (r"(?:that |the )?same week|that week", ITS_DAY.then(Around("week"))),
    (r"black friday", Phrase(named="us thanksgiving").then(Offset(Amount(days=1)))),
    (r"easter weekend", Phrase(named="good friday").then(Stretch(Amount(days=4)))),
    (
        rf"(?P<name>{NAME})(?: (?P<year>\d{{4}}))?(?: (?P<around>(?:long )?weekend|week|break|holidays?))?",
        _named,
    ),
    (r"(?:public |bank )?holiday(?!s)", Phrase(named=ANY_HOLIDAY)),
    (
        rf"(?:{_PERIOD}|(?P<weekday>{WEEKDAY})) (?P<way>after(?= (?:the )?next)|before(?= last))"
        r"(?: the)? (?:next|last)(?: one)?(?! (?:mon|tue|wed|thu|fri|sat|sun|week|year))",
        _after_next,
    ),
    (rf"(?:{_WHICH}) {_PERIOD}(?:'s)?", _which_period),
    (r"weekend", Phrase(weekend=True, weeks=0)),
    (r"(?:(?<=the )|(?<=my )|(?<=of ))(?:work(?:ing)? ?)?(week|month|year)", lambda found: THE[found[1]]),
    (r"(?:(?<=the )|(?<=of ))quarter(?! (?:to|past))", _period("quarter", 0)),
    (r"q([1-4])|(first|second|third|fourth|1st|2nd|3rd|4th) quarter(?! (?:to|past))", _quarter),
    (rf"(?:(?:{_WHICH}) )?(?P<weekday>{WEEKDAY})\.?", _weekday),
    (rf"this(?: coming)?{_YEARLY}", Phrase()),
    (rf"(?:next|following|(?:up)?coming){_YEARLY}", Phrase(turn="next")),
    (rf"(?:last|previous){_YEARLY}", Phrase(turn="last")),
    (rf"(?P<year>\d{{4}})[-/]{_MONTH}[-/]{_DAY}", _date),
    (rf"{_DAY}[-/]{_MONTH}(?:[-/](?P<year>\d{{4}})|$)", _date),
    (rf"{_DAY}\.? ?(?:of )?{_MONTH}", _date),
    (rf"{_MONTH}[-/](?P<year>\d{{4}})", _date),
    (rf"{_MONTH}(?:[-/]| ?(?:the )?){_ANY_DAY}(?! (?:week|quarter(?! (?:to|past))))", _date),
    (_MONTH, _date),
    (rf"(?P<day>{ORDINAL})", _day),
    (rf"two thousand(?: and)? ({IN_WORDS})", lambda found: Phrase(year=2000 + english_number(found[1]))),
    # A number is the day where it cannot be the hour: "Friday 23 at 4", "Sunday 31".
    (
        r"(?:^|(?<=day )|(?<=(?:mon|tue|wed|thu|fri|sat|sun) ))(?P<day>\d\d?)"
        r"(?=,? (?:at|from|@) ?\d|, \d\d?(?::\d\d| ?[ap]m))",
        _day,
    ),
    (r"(?<=day )(?P<day>2[5-9]|3[01])$", _day),
    (
        rf"(?:the|on) (?P<day>\d\d?)(?![\d/a-z]|[-. ]*{_MONTH_NAME}| of {_MONTH_NAME}){NO_CLOCK_FOLLOWS}",
        _day,
    ),
    (r"soon|asap|whenever|some ?day|one day|eventually|shortly|recently|lately|in a (?:bit|while)", vague),
    (r"tb[acd]|to be (?:announced|confirmed|decided|determined)|(?:some other|another) (?:day|time)", vague),
    (
        r"any ?day|no idea|(?:i )?don'?t (?:know|care|mind)|whatever|when (?:possible|convenient)",
        vague,
    ),
    (r"or(?! so)|maybe|not|except|every|each", vague),
]
