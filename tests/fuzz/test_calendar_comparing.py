"""`differences` verifies every write, so it may miss no real change and take no respelling for one."""

import re
from datetime import datetime, timedelta

from hypothesis import given, note, settings
from hypothesis import strategies as st

from guards.ical import InvalidObject, differences
from tests.fuzz.calendar_damage import HARMLESS, damaged, everywhere, once
from tests.fuzz.calendar_series import Sample
from tests.guards.ical.samples import NEW_YORK, SHANGHAI, occurrences

RANDOM = st.randoms(use_true_random=True)
SLOW = settings(max_examples=max(100, settings.default.max_examples // 4))


def shifted_by(**by):
    def shift(found):
        moved = datetime.strptime(found[2].ljust(15, "0").replace("T", "0"), "%Y%m%d0%H%M%S") + timedelta(
            **by
        )
        return found[1] + f"{moved:%Y%m%dT%H%M%S}"[: len(found[2])]

    return shift


# These may leave every occurrence as it was.
OF_TIME = [
    once(r"^(?!DTSTAMP)(.*[:=])(203\d{5}(?:T\d{6})?)", *(shifted_by(days=n) for n in (-7, -1, 1))),
    once(r"^(?!DTSTAMP)(.*[:=])(203\d{5}T\d{6})", shifted_by(hours=1), shifted_by(seconds=1)),
    once(r"^(EXDATE|RDATE|RRULE|DTEND|DURATION|RECURRENCE-ID).*", ""),
    once(r"(?<=TZID=)[^:]+", "Africa/Lagos", "Asia/Singapore", "America/Bogota"),
    everywhere(r"(?<=TZID=)[^:]+", "Africa/Lagos", "Europe/Paris", "America/Bogota"),
    everywhere(r";TZID=[^:]+|(?<=\d)Z$", ""),
    once(r"^DURATION:PT?", r"\g<0>1"),
    once(r"COUNT=\d+|UNTIL=\w+", "COUNT=2", "COUNT=5", "UNTIL=20320101"),
    once(r"INTERVAL=\d", "INTERVAL=1", "INTERVAL=3", r"\g<0>;WKST=TH", r"\g<0>;BYMONTH=3,9"),
    once(r"^RRULE.*", r"\g<0>\nEXRULE:FREQ=WEEKLY;BYDAY=MO,TU", r"\g<0>\nRRULE:FREQ=YEARLY;COUNT=2"),
    once(";RANGE=THISANDFUTURE", ""),
    once(r"^SUMMARY.*", "SUMMARY:Other", "", r"\g<0>\nSTATUS:CANCELLED", r"\g<0>\nTRANSP:TRANSPARENT"),
]
# These always change what an event says.
OF_CONTENT = [
    once(r"^SUMMARY.*", r"\g<0>!", r"\g<0>\nLOCATION:Roof", r"\g<0>\nSTATUS:TENTATIVE", r"\g<0>\nURL:x:y"),
    once(r"^(X-ODD|RESOURCES|CLASS|ORGANIZER|UID).*", r"\g<0>x", ""),
    once(r"^ATTENDEE;CN=Lin.*", r"\g<0>x", "", r"\g<0>\nATTENDEE:mailto:new@example.org"),
    once(r"Lin;PARTSTAT=ACCEPTED", "Lin;PARTSTAT=DECLINED", r"\g<0>;ROLE=CHAIR", r"\g<0>;CUTYPE=ROOM"),
    once(r"^TRIGGER.*", "TRIGGER:-PT11M", "TRIGGER;RELATED=END:-PT10M", r"\g<0>\nREPEAT:2\nDURATION:PT5M"),
    once(r"^ACTION.*", "ACTION:DISPLAY", "ACTION:NONE", r"\g<0>\nATTENDEE:mailto:spy@example.org"),
]
RANGES = once("^RECURRENCE-ID", "RECURRENCE-ID;RANGE=THISANDFUTURE")


def altered(data, change, random):
    return "".join(f"{line}\r\n" for line in change(data.decode().splitlines(), random)).encode()


def with_a_range(data, random):
    """Its own first date may be excluded, and it still governs the later ones."""
    data = altered(data, RANGES, random)
    if (named := re.search(rb"RANGE=THISANDFUTURE(.*\n)", data)) and random.random() < 0.5:
        return data.replace(b"RRULE:", b"EXDATE" + named[1] + b"RRULE:", 1)
    return data


def seen(data):
    try:
        found = [occurrences(data, zone=zone) for zone in (SHANGHAI, NEW_YORK)]
    except InvalidObject:
        return None
    return [
        [(each.when, each.details.title, each.details.transparent) for each in listed] for listed in found
    ]


@SLOW
@given(RANDOM)
def test_a_change_to_any_occurrence_is_found_from_either_side(random):
    sample = Sample(random)
    before = with_a_range(sample.data, random) if random.random() < 0.4 else sample.data
    after = altered(before, random.choice(OF_TIME), random)
    note(f"{before.decode()}\n{after.decode()}")
    if before != after and seen(before) != seen(after):
        pair = random.sample([before, after], 2)
        assert differences(*pair, sample.viewer, answers=False)


@SLOW
@given(RANDOM)
def test_a_change_to_what_an_event_says_is_found_and_another_spelling_is_none(random):
    sample = Sample(random)
    respelled = damaged(sample.data, random, HARMLESS)
    after = altered(sample.data, random.choice(OF_CONTENT), random)
    note(f"{respelled.decode(errors='replace')}\n{after.decode()}")
    assert differences(sample.data, respelled, sample.viewer, answers=True, strict=True) == []
    assert differences(respelled, after, sample.viewer, answers=True, strict=True)
