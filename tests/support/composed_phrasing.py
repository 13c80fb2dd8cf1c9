"""Writes a known day by way of other days, as people do. It shares no code with the parser."""

import calendar
from datetime import date, timedelta

from tests.support.phrasing import English, han, ordinal

DAY = timedelta(days=1)
COUNTS = ["", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
ORDINALS = ["", "first", "second", "third", "fourth", "fifth"]
# From almanacs, with the lunar date where there is one.
NAMED = [
    (date(2031, 4, 13), "Easter", "复活节", None),
    (date(2031, 6, 24), "Dragon Boat Festival", "端午节", "五月初五"),
    (date(2031, 10, 1), "Mid-Autumn Festival", "中秋节", "农历八月十五"),
    (date(2031, 11, 27), "Thanksgiving", "感恩节", None),
    (date(2031, 12, 25), "Christmas", "圣诞节", None),
    (date(2032, 2, 11), "Chinese New Year", "春节", "正月初一"),
    (date(2032, 2, 25), "Lantern Festival", "元宵节", "正月十五"),
    (date(2032, 5, 31), "Memorial Day", None, None),
]


def month_of(day):
    first = day.replace(day=1)
    return [first + DAY * n for n in range(calendar.monthrange(day.year, day.month)[1])]


def workdays_between(first, last):
    return sum((first + DAY * n).weekday() < 5 for n in range(1, (last - first).days + 1))


def composed_day(writer, day):
    """`day`, counted from another day or picked from a period."""
    return (_english_day if isinstance(writer, English) else _chinese_day)(writer, day)


def _places(day):
    """Its place among the month's same weekdays and its working days, and whether it is the last of them."""
    alike = [each for each in month_of(day) if each.weekday() == day.weekday()]
    worked = [each for each in month_of(day) if each.weekday() < 5]
    return (
        alike.index(day) + 1,
        day == alike[-1],
        worked.index(day) + 1 if day in worked else 0,
        day == worked[-1],
    )


def _english_day(writer, day):
    days, weeks = writer.dice.randint(1, 9), writer.dice.randint(1, 4)
    before, after = writer.day(day - DAY * days), writer.day(day + DAY * days)
    earlier, count = writer.day(day - DAY * 7 * weeks), writer.any(days, COUNTS[days])
    weekday, month = calendar.day_name[day.weekday()], f"{writer.month(day)} {day.year}"
    nth, last, nth_worked, last_worked = _places(day)
    year, week, _ = day.isocalendar()
    worked = day.weekday() < 5 and workdays_between(day - DAY * days, day)
    forms = [
        (True, f"{count} days {writer.any('after', 'from')} {before.text}", before.plain),
        (True, f"{count} days before {after.text}", after.plain),
        (True, f"{COUNTS[weeks]} weeks from {earlier.text}", earlier.plain),
        (days <= 7, f"the {weekday} after {before.text}", before.plain),
        (days <= 7, f"the {weekday} before {after.text}", after.plain),
        (worked, f"{worked} {writer.any('business', 'working')} days after {before.text}", before.plain),
        (True, f"the {writer.any(ORDINALS[nth], ordinal(nth))} {weekday} {writer.any('of', 'in')} {month}"),
        (last, f"the last {weekday} of {month}"),
        (nth_worked, f"the {ordinal(nth_worked)} working day of {month}"),
        (last_worked, f"last business day of {month}"),
        (day == month_of(day)[-1], f"the last day of {month}"),
        (True, writer.any(f"{weekday} of week {week} of {year}", f"{year}-W{week:02}-{day.isoweekday()}")),
        (True, f"{weekday} of the week of {day - DAY * day.weekday() + DAY * writer.dice.randrange(6)}"),
    ]
    for named, name, _, _ in NAMED:
        gap, name = (day - named).days, f"{name} {named.year}"
        forms += [
            (not gap, name),
            (0 < abs(gap) < 30, f"{abs(gap)} days {'after' if gap > 0 else 'before'} {name}"),
        ]
    return writer.pick(forms)


def _chinese_day(writer, day):
    days = writer.dice.randint(1, 7)
    before, after = (f"{each.year}年{writer.date(each)}" for each in (day - DAY * days, day + DAY * days))
    weekday, month = (
        writer.weekday(day),
        f"{day.year}年{writer.number(day.month)}月{writer.any('', '的', '份')}",
    )
    nth, last, nth_worked, last_worked = _places(day)
    year, week, _ = day.isocalendar()
    worked = day.weekday() < 5 and workdays_between(day - DAY * days, day)
    forms = [
        (days == 1, before + writer.any("的第二天", "次日", "后一天")),
        (days == 1, f"{after}{writer.any('', '的')}前一天"),
        (True, f"{before}{writer.any('后', '之后')}的{writer.any('', '第一个')}{weekday}"),
        (True, f"{after}前的{weekday}"),
        (worked, f"{before}后第{writer.number(worked or 1)}个工作日"),
        (True, f"{month}第{writer.number(nth)}个{weekday}"),
        (last, f"{month}最后一个{weekday}"),
        (nth_worked, f"{month}第{han(nth_worked)}个工作日"),
        (last_worked, f"{month}最后一个工作日"),
        (day == month_of(day)[-1], f"{month}最后一天"),
        (True, f"{year}年第{week}周的{weekday}"),
    ]
    for named, _, name, lunar in NAMED:
        forms += [
            (name and day == named, f"{named.year}年{name}{writer.any('', '那天', '当天')}"),
            (name and day == named - DAY, f"{named.year}年{name}前一天"),
            (lunar and day == named, f"{named.year}年{lunar}"),
        ]
    return writer.pick(forms)


def composed_period(writer, day):
    """Words for a period that holds `day`, with its first and last day."""
    english, month, monday = isinstance(writer, English), month_of(day), day - DAY * day.weekday()
    name = f"{calendar.month_name[day.month]} {day.year}" if english else f"{day.year}年{day.month}月"
    third, half, quarter = min((day.day - 1) // 10, 2), day.day > 15, (day.month + 2) // 3
    thirds = (month[:10], month[10:20], month[20:])[third]
    year, week, _ = day.isocalendar()
    in_quarter = [date(day.year, 3 * quarter - 2, 1), month_of(date(day.year, 3 * quarter, 1))[-1]]
    run = [day + DAY * n for n in range(writer.dice.randint(2, 9))]
    count, eve, morrow = len(run), day - DAY, run[-1] + DAY
    forms = [
        (f"the {COUNTS[count]} days after {eve}", f"{eve}之后的{han(count)}天内", run),
        (f"in the {count} days before {morrow}", f"{morrow}前的{han(count)}天内", run),
        (f"{('early ', 'mid-', 'late ')[third]}{name}", f"{name}{'上中下'[third]}旬", thirds),
        (f"the {('start', 'middle', 'end')[third]} of {name}", f"{name}{'初中底'[third]}", thirds),
        (
            f"{ORDINALS[1 + half]} half of {name}",
            f"{name}{'上下'[half]}半月",
            month[15:] if half else month[:15],
        ),
        (f"Q{quarter} {day.year}", f"{day.year}年第{han(quarter)}季度", in_quarter),
        (f"week {week} of {year}", f"{year}年第{week}周", [monday, monday + 6 * DAY]),
        (f"the week of {monday + DAY}", f"{monday + DAY}那一周", [monday, monday + 6 * DAY]),
    ]
    in_english, in_chinese, days = writer.dice.choice(forms)
    return in_english if english else in_chinese, days[0], days[-1]
