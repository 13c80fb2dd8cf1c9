"""The grammar of dates and times in digits: ISO 8601 and its everyday relatives."""

import re
from datetime import timedelta

from guards.times.phrase import Clock, InvalidPhrase, Phrase, Rule
from guards.times.steps import Nth

_SECONDS = r":(?P<second>\d\d)(?:[.,]\d{1,9})?"
# Zones had offsets with seconds into the twentieth century.
_OFFSET = r"(?P<offset>z|(?:\+(?:0\d|1[0-4])|-(?:0\d|1[0-2]))(?::?[0-5]\d(?::(?!00)[0-5]\d)?)?)(?![:\d])"
MERIDIEM = r"(?:[ .](?=[ap] ?\.? ?m(?![a-z]))|(?<=\d))(?P<half>[ap])(?: ?\.? ?m(?: ?\.)?)?"
NO_CLOCK_FOLLOWS = r"(?![:.]\d|[ .]?[ap] ?\.? ?m\b|[aph](?![a-z])| ?o'? ?clock)"
_BEFORE_A_TIME = re.compile(
    r"(?:[午晨早晚夜]|[早晚]上|夜里"
    r"|(?:morning|noon|evening|night|\b(?:at|after|before|by|since|around|about)) )$"
)
_AFTER_A_TIME = re.compile(
    r",? (?:(?:in the|at|this|tomorrow) (?:morning|afternoon|evening|night|[ap]\.?m)"
    r"|tonight|lunchtime|onwards?)|-?ish"
)


def _date(found: re.Match[str]) -> Phrase:
    return Phrase(year=int(found["year"]), month=int(found["month"]), day=int(found["day"]))


def _either_order(found: re.Match[str]) -> Phrase:
    """Read a date such as 03/04, which is `swappable` if either number could be the month."""
    month, day = sorted((int(found[1]), int(found["second"])))
    year = found.groupdict().get("year")
    swappable, separator = month != day and day <= 12, found.string[found.end(1) : found.start("second")]
    if swappable:
        month, day = int(found[1]), int(found["second"])
    return Phrase(
        year=int(year) + (2000 if len(year) == 2 else 0) if year else None,
        month=month,
        day=day,
        swappable=separator if swappable else None,
        notation=(separator, int(found[1]) > 12) if day > 12 else None,
        doubt="order" if year and len(year) == 2 and int(found[1]) > 12 else None,  # the year may come first
    )


def _iso_week(found: re.Match[str]) -> Phrase:
    week = Phrase(year=int(found[1])).then(Nth("week", int(found[2])))
    return week + Phrase(weekday=int(found[3]) - 1 if found[3] else None)


def _offset(text: str | None) -> timedelta | None:
    if text is None:
        return None
    digits = text[1:].replace(":", "").ljust(6, "0")
    size = timedelta(hours=int(digits[:2]), minutes=int(digits[2:4]), seconds=int(digits[4:]))
    return -size if text[0] == "-" else size


def _iso_time(found: re.Match[str]) -> Phrase:
    parts = found.groupdict()
    clock = Clock(int(found["hour"]), int(found["minute"] or 0), int(parts.get("second") or 0), "24h")
    return Phrase(clock=clock, offset=_offset(found["offset"]))


def _typed_time(found: re.Match[str]) -> Phrase:
    """Read a time such as 9:30. A two-digit hour is on the 24-hour clock; one digit may be am or pm."""
    parts = found.groupdict()
    numbers = int(found["hour"]), int(found["minute"] or 0), int(parts.get("second") or 0)
    if half := parts.get("half"):
        return Phrase(clock=Clock(*numbers, "am" if half == "a" else "pm"))
    return Phrase(clock=Clock(*numbers, "24h" if len(found["hour"]) == 2 else "open"))


def _bare_number(found: re.Match[str]) -> Phrase:
    """Read 15 or 3.14 as a time. It stays "bare", a possible date, unless nearby words settle that.

    They do in 下午3 and "8 tonight".
    """
    hour, minute = int(found["hour"]), int(found.groupdict().get("minute") or 0)
    before, after = found.string[: found.start()], found.string[found.end() :]
    no_date = "." in found[0] and not (1 <= min(hour, minute) <= 12 and minute <= 31)
    ends_range = before.rstrip().endswith(("-", "to"))  # "March 4-6 in the afternoon"
    is_time = no_date or _BEFORE_A_TIME.search(before) or (_AFTER_A_TIME.match(after) and not ends_range)
    return Phrase(clock=Clock(hour, minute, style="open" if is_time else "bare"))


def _date_without_year(found: re.Match[str]) -> Phrase:
    before_a_time = re.match(r" \d\d?:", found.string[found.end() :])
    if (int(found["second"]) <= 12 and not before_a_time) or int(found[1]) > 12:
        raise InvalidPhrase
    return _either_order(found)


def mark_offset(text: str) -> str:
    """Join a date and time with ISO 8601's T where the time ends in a negative offset, not a range.

    After a date, `15:00-05:00` ends in an offset, but `03:00-05:00` is a range.
    """
    found = re.fullmatch(r"(\d{4}-\d\d-\d\d) (\d\d:\d\d)-(\d\d:\d\d)", text)
    if found and "03:00" <= found[3] <= min(found[2], "10:00"):
        return text.replace(" ", "t")
    return text


RULES: list[Rule] = [
    (r"(?P<year>\d{4})([-/.]| (?=\d\d \d\d(?!:)))(?P<month>\d\d?)\2(?P<day>\d\d?)[日号]?", _date),
    (r"(\d{4})-?w(\d\d)(?:-?([1-7]))?", _iso_week),
    (r"(\d{4})[-/](?=q[1-4])", lambda found: Phrase(year=int(found[1]))),
    (r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)", _date),
    (
        r"(\d{4})(?:[-/]|(?<=^....) ?[-/] ?(?=\d\d$))(\d\d?)(?![:点]|\.\d| ?[ap]\.?m)",
        lambda found: Phrase(year=int(found[1]), month=int(found[2])),
    ),
    (r"(\d\d?)([-/.])(?P<second>\d\d?)\2(?P<year>\d{4})", _either_order),
    (r"(\d\d?)/(?P<second>\d\d?)/(?P<year>\d\d)(?![:/])", _either_order),
    (r"^(0?[1-9]|1[0-2]) ?[-/] ?(\d{4})$", lambda found: Phrase(year=int(found[2]), month=int(found[1]))),
    (
        r"(\d\d?)(?:/(?=\d+[日号])|\.(?=\d+(?:[日号周星早晚]|[上中下]午)))(\d\d?)[日号]?",
        lambda found: Phrase(month=int(found[1]), day=int(found[2])),
    ),
    (r"(\d\d?)/(?P<second>\d\d?)", _either_order),
    (r"^(0\d)-(?P<second>\d\d)", _date_without_year),
    (rf"(?<=\d)t(?P<hour>\d\d?):(?P<minute>\d\d)(?:{_SECONDS})?(?: ?{_OFFSET})?", _iso_time),
    (rf"(?<=\d)t(?P<hour>\d\d)(?:(?P<minute>\d\d)(?P<second>\d\d)?)?(?:{_OFFSET})?", _iso_time),
    (rf"(?P<hour>\d\d?):(?P<minute>\d\d){_SECONDS} ?{_OFFSET}", _iso_time),
    (rf"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)(?:{_SECONDS})?)?{MERIDIEM}", _typed_time),
    (rf"(?P<hour>1[0-2]|0?[1-9])(?P<minute>[0-5]\d){MERIDIEM}", _typed_time),
    (rf"(?P<hour>\d\d?):(?P<minute>\d\d)(?:{_SECONDS}|分)?", _typed_time),
    (r"(?P<hour>\d\d?)\.(?P<minute>\d\d)(?! ?(?:h|min|小时|个))", _bare_number),
    (rf"(?=[z+]|(?<= )-\d{{4}}(?![-/.年])){_OFFSET}", lambda found: Phrase(offset=_offset(found["offset"]))),
]

# Tried after the words of both languages, which may claim the number.
LEFTOVERS: list[Rule] = [
    # "At 2030" is half past eight.
    (r"(?<!\bat )(?<!@ )(?<!@)\d{4}", lambda found: Phrase(year=int(found[0]))),
    (r"(?P<hour>\d\d?)", _bare_number),
]
