"""What programs and transports do to a calendar object. Each damage takes its lines and gives new ones."""

import re
from codecs import BOM_UTF8

WINDOWS = {
    "Europe/Berlin": "W. Europe Standard Time",
    "America/New_York": "Eastern Standard Time",
    "Asia/Shanghai": "China Standard Time",
    "Australia/Lord_Howe": "Lord Howe Standard Time",
    "America/Santiago": "Pacific SA Standard Time",
}
# Standard and summer offsets, and the start and rule of each, as Outlook defines a zone.
DEFINED = {
    "Europe/Berlin": ("+0100", "+0200", ("03", "-1SU;BYMONTH=10"), ("02", "-1SU;BYMONTH=3")),
    "America/New_York": ("-0500", "-0400", ("02", "1SU;BYMONTH=11"), ("02", "2SU;BYMONTH=3")),
}
TIME = r"^(DTSTART|DTEND|EXDATE|RDATE|RECURRENCE-ID)\b"


def damaged(data, random, kinds, most=3):
    """Those that concern the bytes come last."""
    lines = data.decode().splitlines()
    chosen = random.sample(kinds, random.randint(0, most))
    for damage in (each for each in chosen if each not in OF_BYTES):
        lines = damage(lines, random)
    data = "".join(f"{line}\r\n" for line in lines).encode()
    for damage in (each for each in OF_BYTES if each in chosen):
        data = damage(data, random)
    return data


def everywhere(pattern, *replacements):
    def damage(lines, random):
        replacement = random.choice(replacements)
        return [re.sub(pattern, replacement, line) for line in lines]

    return damage


def once(pattern, *replacements):
    """A replacement may be several lines, or none."""

    def damage(lines, random):
        places = [index for index, line in enumerate(lines) if re.search(pattern, line)]
        if not places:
            return lines
        place = random.choice(places)
        new = re.sub(pattern, random.choice(replacements), lines[place], count=1)
        return [*lines[:place], *filter(None, new.split("\n")), *lines[place + 1 :]]

    return damage


def zone_of_its_own(lines, random):
    for name, (winter, summer, *onsets) in DEFINED.items():
        if any(f"TZID={name}:" in line for line in lines):
            zone = ["BEGIN:VTIMEZONE", "TZID:Customized"]
            kinds = ("STANDARD", summer, winter), ("DAYLIGHT", winter, summer)
            for (kind, before, after), (hour, day) in zip(kinds, onsets, strict=True):
                zone += [f"BEGIN:{kind}", f"DTSTART:16010101T{hour}0000", f"TZOFFSETFROM:{before}"]
                zone += [f"TZOFFSETTO:{after}", f"RRULE:FREQ=YEARLY;BYDAY={day}", f"END:{kind}"]
            lines = [line.replace(f"TZID={name}:", "TZID=Customized:") for line in lines]
            place = random.choice([3, len(lines) - 1])
            return [*lines[:place], *zone, "END:VTIMEZONE", *lines[place:]]
    return lines


def alarm_first(lines, random):
    if "BEGIN:VALARM" not in lines or "BEGIN:VEVENT" not in lines:
        return lines
    event, alarm = lines.index("BEGIN:VEVENT") + 1, lines.index("BEGIN:VALARM")
    return [*lines[:event], *lines[alarm : alarm + 4], *lines[event:alarm], *lines[alarm + 4 :]]


def master_last(lines, random):
    if lines.count("END:VEVENT") < 2:
        return lines
    begin, end = lines.index("BEGIN:VEVENT"), lines.index("END:VEVENT") + 1
    return [*lines[:begin], *lines[end:-1], *lines[begin:end], lines[-1]]


def folded(data, random):
    """Anywhere, even inside a name."""
    places = [place for place in range(1, len(data)) if not {*data[place - 1 : place + 1]} & {*b"\r\n"}]
    for place in sorted(random.sample(places, 12), reverse=True):
        data = data[:place] + random.choice([b"\r\n ", b"\r\n\t"]) + data[place:]
    return data


def line_ends(data, random):
    ends = random.choice([[b"\n"], [b"\r\r\n"], [b"\r\n", b"\n"], [b"\r\n", b"\r\n\r\n"]])
    return re.sub(rb"\r\n", lambda _: random.choice(ends), data)


def marked(data, random):
    return BOM_UTF8 + data


def unfinished(data, random):
    return data.rstrip()


def bare_return(data, random):
    place = random.choice([each.start() for each in re.finditer(b"\n", data)])
    return data[:place] + data[place + 1 :]


def cut_short(data, random):
    ends = [each.end() for each in re.finditer(rb"END:V\w+\r\n", data)]
    return data[: random.choice([*ends, random.randrange(len(data))])]


OF_BYTES = [folded, bare_return, cut_short, line_ends, marked, unfinished]
# These leave the intent evident, so the object has to be read.
HARMLESS = [
    *(zone_of_its_own, alarm_first, master_last, folded, line_ends, marked, unfinished),
    everywhere(r"^[A-Z-]+|;(TZID|VALUE)=", lambda found: found[0].lower()),
    everywhere(r"^(RRULE|BEGIN|END|DURATION):.*", lambda found: found[0].lower()),
    everywhere(r"^(RRULE|DT|BEGIN|END|DURATION|EXDATE).*", r"\g<0> "),
    everywhere(r"TZID=(\w+/\w+)", r'TZID="\1"', r"TZID=/mozilla.org/20050126_1/\1", lambda z: z[0].lower()),
    everywhere(r"(?<=TZID=)\w+/\w+", lambda zone: WINDOWS.get(zone[0], zone[0])),
    everywhere("TZID=Asia/Shanghai", "TZID=GMT+08:00", "TZID=UTC+8", 'TZID="(UTC+08:00) 北京，重庆"'),
    everywhere(r";VALUE=DATE(:\d{8})$", r"\1", r";TZID=Asia/Tokyo\g<0>", r"\g<0>T000000"),
    everywhere(TIME + r"(?=.*\dT\d)(?!.*VALUE)", r"\1;VALUE=DATE-TIME", r'\1;X-NOTE="a:b;c"'),
    everywhere(r"(?<=:)(2031)(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)", r"\1-\2-\3T\4:\5:\6", r"\1\2\3T\4\5"),
    everywhere(r"^(DTEND:\d{8}T\d{6})Z", r"\1+00:00"),
    once(r"^RRULE:.*(COUNT|UNTIL).*", r"\g<0>;", r"\g<0>;X-NOTE=1", r"\g<0>;WKST=MO", r"\g<0>\n\g<0>"),
    once(r"^EXDATE.*", r"\g<0>,", r"\g<0>\n\g<0>"),
    once(r"^SUMMARY.*", r"\g<0>\nno property", r"\g<0>\nEXDATE:", r"\g<0>\nRRULE:"),
]
# After these the object may be unreadable instead.
HARMFUL = [
    *(bare_return, cut_short),
    once(r"^(BEGIN|END):.*", ""),
    once(r"^(BEGIN|END):.*", r"\g<0>\n\g<0>", r"\g<0>X"),
    everywhere(r"(?<=TZID=)[^:]+", "Nowhere", "CST"),
    once(r"(?<=TZID=)[^:]+", "Nowhere", r'"\g<0>'),
    once(r"^((?:DT[SE]|EXD|RDA|REC|RRU|DUR|TZO)[^:]*):", r"\1;", r"\1：", r"\1="),
    once(r"^(DTSTART|DTEND|RECURRENCE-ID)(.*:)2031(.*)", r"\1\g<2>2032\3\n\g<0>"),
    once(r"^(DTEND|DURATION|EXDATE|RDATE|RECURRENCE-ID|DTSTART)([^:]*):.*", r"\1\2:soon"),
    once(r"^DURATION:.*", r"DURATION:PT1M\n\g<0>"),
    once(r"^RRULE:.*(COUNT|UNTIL).*", r"\g<0>;BYEASTER=1", r"\g<0>;BYDAY=XX", r"\g<0>;COUNT=1;COUNT=2"),
    once(r"INTERVAL=1", "INTERVAL=0", "INTERVAL=one"),
    once(r"^RRULE(?=.*(COUNT|UNTIL))", "X-MICROSOFT-RRULE"),
    once(r"^UID:.*", "UID:another"),
]
