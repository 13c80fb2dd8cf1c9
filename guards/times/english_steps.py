"""The English words that count from a day or pick from a period: "a week from", "the last Friday of"."""

import re
from dataclasses import replace
from datetime import timedelta

from guards.times.amounts import LENGTH, WORKDAY, amount_of, counted, stretching
from guards.times.english import WEEKDAY, weekday_of
from guards.times.numerals import IN_WORDS, ORDINAL, english_number
from guards.times.phrase import ITS_DAY, THE, TODAY, InvalidPhrase, Operator, Part, Phrase, Piece, Rule
from guards.times.steps import Amount, Around, Beside, Either, Nth, Offset, Portion, Slice, Stretch, Unit

_UNITS: dict[str, Unit] = {
    "day": "day",
    "weekend": "weekend",
    "week": "week",
    "month": "month",
    "quarter": "quarter",
}
_PARTS: dict[str, Part] = {"morning": "morning", "afternoon": "afternoon", "evening": "evening"}
_PORTIONS: dict[str, Portion] = {
    "beginning|start|early|first thing": "start",
    "middle|mid": "middle",
    "end|late": "end",
    "first half|1st half": "first half",
    "second half|2nd half|latter half": "second half",
    "rest|remainder": "rest",
    "earlier": "earlier",
    "later": "later",
}
_EARLIER = ("ago", "before", "preceding", "prior to", "ahead of", "leading up to", "earlier", "sooner")

_AMOUNT = rf"(?P<amount>{LENGTH})"
_UNIT = rf"(?P<unit>{WORKDAY}|{WEEKDAY}|weekend|day|week|month|quarter(?! (?:to|past)))"
_COUNT = rf"(?P<count>\d\d?|{IN_WORDS})"
_OF = r"(?= (?:of|in) (?!the (?:morning|afternoon|evening)))"
_NOTHING_FOLLOWS = r"(?=$|,| (?:at|@|in the|from|same) )"
_PORTION = (
    r"(?P<portion>(?:beginning|start|middle|end|(?:first|1st|second|2nd|latter) half|rest|remainder)(?= of)"
    r"|earlier|early|later|late|mid|first thing)(?: (?:of|on|in))?"
)
_AFTER_A_PART = "(?:{})".format(
    "|".join(f"(?<=the {part} )(?<!in the {part} )" for part in (*_PARTS, "night"))
)
# "Before lunch" and "after work" are parts of the day.
_NO_PART_FOLLOWS = r"(?! (?:dawn|breakfast|lunch|work|hours|(?<=after )(?:dinner|supper)))"
_THE = r"[ -]?(?:(?:the|my) )?"


def _unit(text: str) -> Unit:
    if re.fullmatch(WORKDAY, text):
        return "workday"
    return _UNITS[text] if text in _UNITS else weekday_of(text)


def _signed(found: re.Match[str]) -> Amount:
    earlier = found.groupdict().get("way") in _EARLIER
    return amount_of(found["amount"]) * (-1 if earlier else 1)


def _offset(found: re.Match[str]) -> Piece:
    amount = _signed(found)
    if not amount.exact:  # in "in 3 days after 5pm" nothing is counted from the time
        bound = {"after": (Operator("after"),), "before": (Operator("before"),)}.get(found["way"], ())
        today = (counted(amount_of(found["amount"])), *bound) if found[0].startswith("in ") else ()
        return Operator(Offset(amount), otherwise=today)
    if amount.rough or found["way"] in ("on", None):
        raise InvalidPhrase
    return Phrase(later_by=amount.roughly)


def _stretch(found: re.Match[str]) -> Phrase:
    way, text = found["way"], found["amount"]
    amount = amount_of(text if re.fullmatch(LENGTH, text) else f"a {text}")
    back = way in ("last", "past", "previous")
    return stretching(amount * (-1 if back else 1), with_today=way != "previous")


def _run_of_days(found: re.Match[str]) -> Operator:
    """Read "the two days after", which is both days, where a bare "two days after" is the second."""
    amount = _signed(found)
    with_base = found["way"] == "from"
    if amount.exact or (amount.workdays and with_base):  # working days may or may not begin with the base
        raise InvalidPhrase
    return Operator(Stretch(amount, with_base, or_offset=found["lead"] == "for"))


def _beside(found: re.Match[str]) -> Beside:
    parts = found.groupdict()
    written = parts.get("nth") or parts.get("count")
    nth = english_number(written) if written and written != "last" else 1
    earlier = found["way"] in ("before", "previous", "prior", "last", "ago", "earlier")
    return Beside(_unit(found["unit"]), -nth if earlier else nth)


def _beside_what_follows(found: re.Match[str]) -> Operator:
    """Read "the Friday after" as a step, unless a time follows it."""
    step, bound = _beside(found), Operator("after" if found["way"] != "before" else "before")
    day = Phrase(weekend=True, weeks=0) if step.unit == "weekend" else None
    day = Phrase(weekday=step.unit) if isinstance(step.unit, int) else day
    return Operator(step, otherwise=(day, bound) if day and not found["nth"] else ())


def _nth(found: re.Match[str]) -> Operator:
    parts = found.groupdict()
    unit, count = _unit(found["unit"]), english_number(parts.get("count") or "1")
    if found["nth"] in ("last", "final"):
        nth = -count
    else:
        nth = -2 if "last" in found["nth"] or found["nth"] == "penultimate" else english_number(found["nth"])
    in_a_month = isinstance(unit, int) or unit in ("workday", "weekend")
    return Operator(Nth(unit, nth, count), default=THE["month"] if in_a_month else None)


def _portion(found: re.Match[str]) -> Portion:
    return next(portion for words, portion in _PORTIONS.items() if found["portion"] in words.split("|"))


def _end_of(found: re.Match[str]) -> Phrase:
    unit = next(name for name in THE if name[0] == (found[1] or found[2])[0])
    return THE[unit].then(Slice("end"))


RULES: list[Rule] = [
    (r"day after (?:tomorrow|tmrw?)", Phrase(days=2)),
    (r"day before yesterday", Phrase(days=-2)),
    # Lengths that begin or end at the words that follow. "For two weeks from" is a length and its start.
    (
        rf"(?P<lead>(?:(?:for|over|within) )?(?:the|those)|over|during|(?P<plain>for|within)) {_AMOUNT}"
        r" (?P<way>after|following|(?(plain)(?!)|from(?! now))"
        rf"|before|preceding|prior to|ahead of|leading up to)(?!{_NOTHING_FOLLOWS})",
        _run_of_days,
    ),
    # Lengths that begin or end now.
    (
        r"(?:within |over )?(?:the )?(?P<way>next|(?:up)?coming|last|past|previous)"
        rf" {_AMOUNT}(?! (?:of|in) )",
        _stretch,
    ),
    (
        r"(?:in|over|for|during|within) the (?P<way>next|(?:up)?coming|last|past)"
        r" (?P<amount>week|month|year)(?! (?:of|in) )",
        _stretch,
    ),
    (
        r"(?:within )?(?:the )?(?P<way>next|last|past) (?P<amount>hour|(?<=the next )fortnight)",
        _stretch,
    ),
    (
        r"(?:(?:in|over) )?(?:the )?(?:next|(?:up)?coming) (days|weeks|months)$",
        lambda found: stretching(amount_of(f"few {found[1]}")),
    ),
    (r"(?:this )?(?P<way>past) (?P<amount>week|fortnight|month|year)", _stretch),
    (rf"(?P<way>within) {_AMOUNT}(?: (?:from|of) (?:now|today))?", _stretch),
    # Amounts that are counted from now, from the event, or from the words that follow.
    (rf"(?:in (?!.* ago))?{_AMOUNT} (?P<way>from now|ago)", lambda found: counted(_signed(found))),
    (
        rf"(?:in (?!.* on ))?{_AMOUNT} (?:(?P<way>from|after|before|prior to|ahead of"
        rf"|(?:(?<=week )|(?<=weeks )|(?<=fortnight ))on(?= {WEEKDAY}))(?!{_NOTHING_FOLLOWS})"
        r"|(?<=week )(?=today|tomorrow))",
        _offset,
    ),
    (
        rf"in (?:about|around|roughly) {_AMOUNT}",
        lambda found: replace(counted(_signed(found)), margin="around"),
    ),
    (rf"(?:in|after) {_AMOUNT}(?:'s?)?(?: time)?", lambda found: counted(_signed(found))),
    (
        rf"{_AMOUNT} (?P<way>later|earlier|sooner|after|before)",
        lambda found: counted(_signed(found), ITS_DAY),
    ),
    (
        rf"({WEEKDAY}) week(?! (?:of|after|before|commencing|beginning|starting|\d\d?(?![:\d]| ?[ap]m)))",
        lambda found: Phrase(weekday=weekday_of(found[1])).then(Offset(Amount(days=7))),
    ),
    (
        rf"{_COUNT} (?P<unit>{WEEKDAY}|weekend)s? (?P<way>from now|ago|later|earlier)",
        lambda found: (TODAY if found["way"] in ("from now", "ago") else ITS_DAY).then(_beside(found)),
    ),
    # The unit beside a day.
    (
        rf"(?:the )?(?P<way>next|previous|last) (?P<unit>{WORKDAY})(?!{_OF}| (?:after|before))",
        lambda found: Phrase(anchored="maybe").then(_beside(found)),
    ),
    (r"(?P<way>next|previous) (?P<unit>day)", lambda found: ITS_DAY.then(_beside(found))),
    (r"(?:next|following)(?= (?:morning|afternoon|evening|night))", ITS_DAY.then(Beside("day", 1))),
    (
        r"(morning|afternoon|evening) (after|before)$",
        lambda found: (
            ITS_DAY.then(Beside("day", 1 if found[2] == "after" else -1)) + Phrase(part=_PARTS[found[1]])
        ),
    ),
    (r"following week", ITS_DAY.then(Around("week")).then(Beside("week", 1))),
    (rf"(?P<way>following) {_UNIT}", lambda found: ITS_DAY.then(_beside(found))),
    (
        rf"(?P<unit>week) (?P<way>after|before){_NOTHING_FOLLOWS}",
        lambda found: ITS_DAY.then(Around("week")).then(_beside(found)),
    ),
    (rf"{_UNIT} (?P<way>after|before){_NOTHING_FOLLOWS}", lambda found: ITS_DAY.then(_beside(found))),
    (
        rf"(?:(?P<nth>{ORDINAL}|last(?= \S+ (?:day )?before (?!\d))) |next (?={WORKDAY}))?"
        rf"{_UNIT} (?P<way>after|following|before)"
        rf"{_NO_PART_FOLLOWS}"
        r"(?! (?:the )?(?:next|last)(?: one)?(?! (?:mon|tue|wed|thu|fri|sat|sun|week|year)))",
        _beside_what_follows,
    ),
    (
        rf"{_AFTER_A_PART}before{_NO_PART_FOLLOWS}",
        Operator(Beside("day", -1), otherwise=(Operator("before"),)),
    ),
    (rf"{_AFTER_A_PART}after{_NO_PART_FOLLOWS}", Operator(Beside("day", 1), otherwise=(Operator("after"),))),
    (
        r"(?:weekdays|(?:work|working|business) ?days)(?= (?:this|next|last) week)",
        Operator(Around("workweek")),
    ),
    # The unit inside a period, or around a day.
    (rf"(?P<nth>first|last|final) {_COUNT} {_UNIT}s", _nth),
    (rf"(?P<nth>last|final|(?:second|2nd|next)[ -](?:to[ -])?last|penultimate) {_UNIT}{_OF}", _nth),
    (rf"(?!\S+ quarter)(?P<nth>{ORDINAL}) {_UNIT}", _nth),
    (
        rf"(?:(?:calendar )?week |wk ?|cw ?|w)(?:number |no\. ?|#)?{_COUNT}(?![:.]\d)",
        lambda found: Operator(Nth("week", english_number(found["count"])), default=THE["year"]),
    ),
    (
        r"(?P<unit>weekend|week|month) of|w/o",
        lambda found: Operator(Around(_unit(found["unit"] or "week"))),
    ),
    (
        r"week (?:beginning|starting|commencing)|w/[cb]",
        Operator(Either((Stretch(Amount(days=7)), Around("week")))),
    ),
    # A portion of a part of the day, of a day, or of a period.
    (
        rf"{_PORTION}{_THE}(?P<part>morning|afternoon|evening)",
        lambda found: Phrase(part=_PARTS[found["part"]], portion=_portion(found)),
    ),
    (r"eod|cob|eob|close of (?:business|play)", Operator(Slice("end"), default=Phrase(anchored="maybe"))),
    (
        r"h([12])",
        lambda found: Operator(
            Slice("first half" if found[1] == "1" else "second half", "year"), default=THE["year"]
        ),
    ),
    (r"eo([wmy])|(month|year)[ -]end", _end_of),
    (r"mid[ -]?(week|month|year)", lambda found: Operator(Slice("middle", found[1]), default=THE[found[1]])),
    (
        rf"(?!mid){_PORTION}{_THE}(?:this |current )?(?:(?:work|working|business) ?)?day",
        lambda found: Operator(Slice(_portion(found)), default=Phrase(anchored="maybe")),
    ),
    (
        rf"(?!late[ -](?:at )?night|early[ -]night|mid[ -]?(?:day|night|autumn)){_PORTION}-?",
        lambda found: Operator(Slice(_portion(found))),
    ),
    # Open ranges.
    (r"(?:no|not) later than|by|up (?:to|until)|^(?:until|till?|through|thru)", Operator("by")),
    (r"(?:no|not) earlier than|(?:on|at) or after", Operator("onwards")),
    (r"(?:on|at) or before", Operator("by")),
    (rf"(?:before|prior to){_NO_PART_FOLLOWS}", Operator("before")),
    (rf"after{_NO_PART_FOLLOWS}", Operator("after")),
    (r"since|^so far", Operator("since")),
    (r"so far$", Operator("since", "left")),
    (r"(week|month|year)[ -]to[ -]date", lambda found: THE[found[1]] + Phrase(bound="since")),
    (r"onwards?|on$|(?:or|and) (?:later|after)$", Operator("onwards", "left")),
    (r"at the latest|or (?:earlier|before)$", Operator("by", "left")),
    (r"upcoming$|(?:in )?(?:the )?future$|going forward$", Phrase(from_now=timedelta(), bound="onwards")),
    (r"(?:some|any) ?time|at some point", Phrase(loose=True)),
]
