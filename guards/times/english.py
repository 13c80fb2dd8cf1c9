"""The grammar of days and times in English."""

import re
from dataclasses import replace
from datetime import timedelta

from guards.times.phrase import Clock, InvalidPhrase, Phrase, counted, rule

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_COUNTING = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_NUMBERS = {word: number for number, word in enumerate(_COUNTING.split("|"), 1)} | {
    "a": 1,
    "an": 1,
    "quarter": 15,
    "fifteen": 15,
    "twenty": 20,
    "twenty five": 25,
    "twenty-five": 25,
    "half": 30,
    "thirty": 30,
    "forty five": 45,
    "forty-five": 45,
}
_STEPS = {"last": -1, "this": 0, "next": 1}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?P<weekday>(?:mon|tues?|wed(?:nes|s)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?)\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_HOUR = rf"(?P<hour>\d\d?|{_COUNTING})"
_HALF = r"(?: ?(?P<half>[ap])\.? ?m\.?)"
_OCLOCK = r"(?: ?o'? ?clock)"
_MINUTES = r"(?:\d\d?|five|ten|twenty(?:[ -]five)?)"
_NO_CLOCK_FOLLOWS = r"(?![:.]\d| ?[ap]\.? ?m\b| ?o'? ?clock)"
_AMOUNT = rf"(?P<amount>\d{{1,9}}(?:\.\d\d?)?|{_COUNTING}|fifteen|twenty|thirty|(?:half )?an?)"
_UNITS = {"min": "minute", "hr": "hour", "h": "hour"}
_LENGTH = (
    rf"{_AMOUNT} ?(?P<unit>minute|min|hour|hr|h|day|week|month|year)s?"
    r"(?: (?:and )?(?:(?P<and_half>a half)|(?P<minutes>\d\d?) ?min(?:ute)?s?))?"
)


def _number(text: str) -> int:
    return int(text) if text.isdigit() else _NUMBERS[text]


def _date(found: re.Match[str]) -> Phrase:
    day = found.groupdict().get("day")
    return Phrase(month=_MONTHS.index(found["month"][:3]) + 1, day=int(day) if day else None)


def _weekday(found: re.Match[str]) -> Phrase:
    which = found["which"] and found["which"].split()[-1]
    return Phrase(weekday=_WEEKDAYS.index(found["weekday"][:3]), which=which)


def _period(found: re.Match[str]) -> Phrase:
    step = _STEPS[found[1]]
    return {
        "week": Phrase(weeks=step),
        "weekend": Phrase(weekend=True, which="next") if step == 1 else Phrase(weekend=True, weeks=step),
        "month": Phrase(months=step),
        "year": Phrase(years=step),
    }[found[2]]


def _length(found: re.Match[str], sign: int = 1) -> Phrase:
    written = found["amount"]
    amount = 0.5 if written.startswith("half") else _NUMBERS.get(written) or float(written)
    unit = _UNITS.get(found["unit"], found["unit"])
    if found["minutes"] and unit != "hour":
        raise InvalidPhrase
    extra = 0.5 if found["and_half"] else int(found["minutes"] or 0) / 60
    return counted(sign * (amount + extra), unit)


def _stretch(found: re.Match[str]) -> Phrase:
    days = _number(found[2]) * (7 if found[3] == "week" else 1)
    return Phrase(stretch=days if found[1] in ("next", "coming") else -days)


def _clock(found: re.Match[str]) -> Phrase:
    parts = found.groupdict()
    minute = _number(parts.get("minute") or "0") * (-1 if parts.get("way") == "to" else 1)
    clock = Clock(_number(found["hour"]), minute)
    if half := parts.get("half"):
        clock = replace(clock, style="am" if half == "a" else "pm")
    return Phrase(clock=clock)


def _clock_or_range(found: re.Match[str]) -> Phrase:
    return replace(_clock(found), doubt="range")


RULES = [
    rule(r"(?:right )?now", Phrase(from_now=timedelta())),
    rule(r"today", Phrase(days=0)),
    rule(r"tonight", Phrase(days=0, part="evening")),
    rule(r"last night", Phrase(days=-1, part="evening")),
    rule(r"this(?= (?:morning|afternoon|evening))", Phrase(days=0)),
    rule(r"day after tomorrow", Phrase(days=2)),
    rule(r"day before yesterday", Phrase(days=-2)),
    rule(r"tomorrow|tmrw?", Phrase(days=1)),
    rule(r"yesterday", Phrase(days=-1)),
    rule(r"week after next", Phrase(weeks=2)),
    rule(r"(last|this|next) (weekend|week|month|year)", _period),
    rule(r"weekend", Phrase(weekend=True, weeks=0)),
    rule(rf"(next|coming|last|past) (\d{{1,4}}|{_COUNTING}) (day|week)s?", _stretch),
    rule(rf"(?:(?P<which>(?:this )?coming|last|this|next) )?{_WEEKDAY}", _weekday),
    rule(rf"{_DAY} ?(?:of )?{_MONTH}", _date),
    rule(rf"{_MONTH} ?(?:the )?{_DAY}{_NO_CLOCK_FOLLOWS}", _date),
    rule(_MONTH, _date),
    # "The 2nd Friday" is not Friday the 2nd.
    rule(
        rf"(?![1-5].. {_WEEKDAY})(?P<day>\d\d?)(?:st|nd|rd|th)", lambda found: Phrase(day=int(found["day"]))
    ),
    rule(rf"in {_LENGTH}(?: from now|'? time)?", _length),
    rule(rf"{_LENGTH} from now", _length),
    rule(rf"{_LENGTH} ago", lambda found: _length(found, -1)),
    rule(r"before dawn", Phrase(part="before dawn")),
    rule(r"morning", Phrase(part="morning")),
    rule(r"lunch ?time", Phrase(part="lunchtime")),
    rule(r"afternoon", Phrase(part="afternoon")),
    rule(r"dusk", Phrase(part="dusk")),
    rule(r"late (?:at )?night", Phrase(part="late night")),
    rule(r"evening|night", Phrase(part="evening")),
    rule(r"(?:12(?::00)? ?)?(?:noon|midday)", Phrase(clock=Clock(12, style="pm"))),
    rule(r"(?:12(?::00)? ?)?midnight", Phrase(clock=Clock(0, style="midnight"))),
    rule(rf"(?P<minute>{_MINUTES}) ?min(?:ute)?s? (?P<way>to|past) {_HOUR}{_HALF}?", _clock),
    rule(rf"(?:a )?(?P<minute>quarter|twenty(?:[ -]five)?) (?P<way>to) {_HOUR}{_HALF}?", _clock),
    rule(rf"(?:a )?(?P<minute>half|quarter|{_MINUTES}) past {_HOUR}{_HALF}?", _clock),
    # "From ten to four" and "10 to 4" are ranges, but "ten to four" may be 3:50.
    rule(rf"(?<!from )(?P<minute>five|ten) (?P<way>to) {_HOUR}{_HALF}?", _clock_or_range),
    rule(r"(?<!from )(?P<hour>five|ten)(?= to (?:noon|mid))", _clock_or_range),
    rule(rf"{_HOUR} (?P<minute>fifteen|thirty|forty[ -]five){_HALF}?", _clock),
    rule(rf"{_HOUR}{_OCLOCK}{_HALF}?", _clock),
    rule(rf"(?P<hour>{_COUNTING}){_HALF}?", _clock),
    rule(rf"(?:at |@ ?)(?P<hour>\d\d?){_NO_CLOCK_FOLLOWS}(?! ?(?:past|noon|mid|[点时]))", _clock),
    rule(r"around|about|approximately|-?ish", Phrase(doubt="rough")),
    rule(r"(?:at|@|on|in|the|of|from)(?!$)|sharp", Phrase()),  # "from Friday on" is more than Friday
]
