"""Days that are counted from other days, named days and open ranges.

It is Wednesday 5 March 2031, 10:00 in Shanghai.
"""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from guards.model.events import When
from guards.model.results import NeedsClarification
from guards.model.working_time import WorkingTime
from guards.times import UnreadQuestion, read_due, read_range, read_timing, yearly_dates

ZONE = ZoneInfo("Asia/Shanghai")
NOW = datetime(2031, 3, 5, 2, tzinfo=UTC)


def shown(span):
    edges = (f"{edge.astimezone(ZONE):%Y-%m-%d %H:%M}" for edge in (span.start, span.end))
    return " to ".join(edge.removeprefix("2031-").removesuffix(" 00:00") for edge in edges)


def covers(text, now=NOW, **how):
    """What a read covers or, for a question, what each of its options does."""
    try:
        return shown(read_range(text, None, zone=ZONE, now=now, **how))
    except NeedsClarification as unclear:
        return [covers(option.value, now) for option in unclear.questions[0].options]


def timing(start, end=None, now=NOW, **how):
    rest = {"duration_minutes": None, "all_day": None, "default_minutes": 30} | how
    return read_timing(start=start, end=end, zone=ZONE, now=now, **rest)


@pytest.mark.parametrize(
    ("expected", "phrases"),
    {
        "03-18 to 03-19": "a week from Tuesday|Tuesday week|a week on Tuesday|the day after St Patrick's Day"
        "|two days before March 20th|the third Tuesday of the month|March eighteenth|Tuesday in two weeks"
        "|the Tuesday of the week of the 20th|2031-W12-2|nine business days from today|两周后的周二"
        "|本月第三个周二|九个工作日后|三月倒數第二個星期二",
        "03-17 to 03-24": "the week of March 19|week 12|2031-W12|the week after next|w/c 17 March"
        "|the third week of March|第12周|3月19日那周|三月第三周|下下周",
        "03-31 to 04-01": "the last day of the month|last working day of Q1|the day before April|本月最后一天"
        "|一季度最后一个工作日|月底那天|4月1日前一天",
        "03-21 to 04-01": "end of month|late March|month-end|月底|3月下旬|本月末",
        "04-01 to 04-11": "early April|the beginning of next month|下月初|四月上旬",
        "04-11 to 04-21": "mid-April|4月中旬",
        "04-01 to 07-01": "Q2|next quarter|the second quarter of 2031|2031-Q2|二季度|下个季度",
        "07-01 to 2032-01-01": "the second half of the year|下半年",
        "03-05 to 03-10": "the rest of the week|later this week|这周剩下的时间",
        "03-05 10:00 to 03-06": "rest of today|later today|the rest of my day|今天剩下的时间",
        "03-06 15:00 to 03-06 18:00": "late tomorrow afternoon|tomorrow, late afternoon|明天下午晚些时候",
        "03-05 11:00 to 03-06": "after 11|11点以后",
        "03-07 to 03-07 15:00": "Friday before 3pm|Friday, by 3p",
        "03-05 10:00 to 03-08": "by Friday|until Friday|before Saturday|周五前|截至周五|两天内",
        "03-03 to 03-05 10:00": "since Monday|so far this week|周一以来",
        "03-05 10:00 to 03-05 12:00": "the next two hours|within 2h|未来两小时",
        "03-10 to 03-13": "3 days starting Monday|for three days from Monday|下周一起三天|下周前三天",
        "03-01 to 03-16": "3/1-3/15|1/3-15/3|1 to 15 this month|上半月",
        "04-13 to 04-14": "Easter|next Easter|复活节",
        "12-24 18:00 to 12-25": "the night before Christmas this year|今年平安夜晚上",
        "10-01 to 10-02": "中秋|Mid-Autumn Festival|國慶節|农历八月十五",
        "2032-02-10 to 2032-02-11": "明年除夕|2032年大年三十|Chinese New Year's Eve 2032",
        "03-06 to 03-08": "Thursday and Friday|tomorrow & Friday|March 6 and 7|周四周五|明天和后天",
        "03-07 to 03-09": "the two days after tomorrow|for two days after tomorrow"
        "|for the 2 days after tomorrow"
        "|the two days following tomorrow|during the two days before Sunday|the two days from Friday"
        "|明天之后的两天|明天以后的两天|明天后的两天|明天之后两天内|周日前的两天",
        "03-08 to 03-09": "two days after tomorrow|in two days from tomorrow|for a day after Friday",
        "03-29 to 04-01": "the 3 days before April|the three days leading up to April 1"
        "|4月之前的三天|4月前的三天",
        "03-21 to 04-04": "the two weeks after March 20|within 2 weeks after March 20|3月20日之后的两周",
        "03-21 to 03-26": "the three working days after March 20|3月20日之后的三个工作日",
        "03-17 to 03-19": "the two days after next week|下周之后的两天",
        "03-05 to 03-07": "the next two days|之后的两天|在之后的两天"
        "|the next two days from today|从今天开始接下来两天",
        "03-03 to 03-17": "this week and next week|这周和下周",
        "03-18 to 04-01": "the last two weeks of March|本月最后两周",
        "03-01 to 06-01": "March to May|三到五月|3-5月",
        "2030-03-05 to 2030-03-06": "a year ago today|this day last year|去年今天|一年前的今天",
        "03-08 to 03-19": "around next week|大概下周",
        "03-06 15:00 to 03-06 16:00": "明天下午3点多",
        "03-06 15:00 to 03-06 17:00": "明天下午三四点",
        "03-06 19:00 to 03-07": "tomorrow after dinner|明天晚饭后",
        "03-05 18:00 to 03-06": "later tonight|今晚晚些时候",
        "03-06 07:00 to 03-07": "tomorrow at 7|明天7点",
        "03-06 11:00 to 03-06 16:00": "tomorrow 11-4",
        "03-13 to 03-14": "next Thursday",
        "05-24 to 05-27": "Memorial Day weekend",
    }.items(),
)
def test_a_read_covers_what_the_words_compose(expected, phrases):
    assert {text: covers(text) for text in phrases.split("|")} == dict.fromkeys(phrases.split("|"), expected)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("四月第二周", ["04-07 to 04-14", "04-14 to 04-21"]),
        ("the week before April 10", ["03-31 to 04-07", "04-03 to 04-10"]),
        ("最近三天", ["03-02 to 03-06", "03-05 to 03-08"]),
        ("周五下午3点前", ["03-05 10:00 to 03-07 15:00", "03-07 to 03-07 15:00"]),
        ("明年小年", ["2032-02-04 to 2032-02-05", "2032-02-05 to 2032-02-06"]),
        ("tomorrow around 3pm", ["03-06 14:00 to 03-06 16:00", "03-06 15:00 to 03-07"]),
        ("15号左右", ["03-13 to 03-18", "03-15 to 03-16"]),
        ("tomorrow pm", ["03-06 12:00 to 03-06 18:00", "03-06 12:00 to 03-07"]),
        ("tomorrow late evening", ["03-06 21:00 to 03-07", "03-06 19:00 to 03-06 21:00"]),
        ("Friday and Monday", []),
        ("明天后两天", ["03-08 to 03-09", "03-07 to 03-09"]),
        ("明天之后两天", ["03-08 to 03-09", "03-07 to 03-09"]),
        ("下周之前三天", ["03-07 to 03-08", "03-07 to 03-10"]),
        ("the two hours after 3pm tomorrow", []),
        ("the next two weeks from tomorrow", []),
        ("明天接下来的两天", []),
        ("the next day", ["03-06 to 03-07"]),
        ("from 9 for 2 hours", ["03-05 09:00 to 03-05 11:00", "03-05 21:00 to 03-05 23:00"]),
    ],
)
def test_what_people_count_in_different_ways_is_asked(text, options):
    assert covers(text) == options


@pytest.mark.parametrize("text", ["for two days before Sunday", "周日之前的两天"])
def test_a_run_of_days_that_may_be_one_day_is_asked_where_it_sets_a_time(text):
    (question,) = timing(text, all_day=True).questions
    assert [option.value for option in question.options] == ["2031-03-07/2031-03-08", "2031-03-07"]
    assert timing(f"{text} 15:00").when is None
    with pytest.raises(NeedsClarification):
        read_due(text, zone=ZONE, now=NOW)


def test_the_days_after_a_chinese_holiday_follow_its_break():
    now, work = datetime(2025, 9, 1, tzinfo=UTC), WorkingTime(None, "CN")
    assert covers("国庆节后的三天", now, work=work) == "2025-10-09 to 2025-10-12"


def test_only_weeks_give_way_to_another_weekday():
    assert timing("Thursday in 2 weeks at 5pm").when
    assert timing("Thursday in 14 days at 5pm").questions and timing("十四天后周四下午5点").questions


def test_an_amount_that_is_both_ahead_and_ago_is_asked_about():
    assert timing("12 days ago at 5pm").when and timing("in 12 days from now at 5pm").when
    assert timing("in 12 days ago at 5pm").questions


@pytest.mark.parametrize(
    ("text", "window"),
    [
        ("end of month", "03-21 to 04-01"),
        ("tomorrow after 3pm", "03-06 15:00 to 03-07"),
        ("mid-afternoon on Friday", "03-07 14:00 to 03-07 16:00"),
        ("sometime between 2 and 4pm tomorrow", "03-06 14:00 to 03-06 16:00"),
        ("明天下午3点左右", "03-06 14:30 to 03-06 17:00"),
        ("tomorrow am", "03-06 05:00 to 03-06 12:00"),
        ("明天下班后", "03-06 18:00 to 03-07"),
    ],
)
def test_a_rough_start_is_a_question_with_a_window_for_free_slots(text, window):
    found = timing(text)
    assert (found.when, [question.field for question in found.questions]) == (None, ["start"])
    assert shown(found.window) == window


@pytest.mark.parametrize(
    ("expected", "phrases"),
    {
        "03-13 10:00": "Thursdays from now on|Thursday going forward|以后都改到周四|推迟到周四同一时间",
        "03-14 15:00": "postpone to Friday 3pm|Friday of that week, 3pm|同一周周五下午3点|延到周五下午3点吧",
        "03-11 09:00": "提前到9点|bring forward to 9:00|-1h|start an hour earlier|以后都提前一小时",
        "03-25 same time|03-19 same time": "same time in two weeks|两周后同一时间",
        "03-18 same time": "same time next week|下周二同一时间",
    }.items(),
)
def test_a_move_is_counted_from_the_event(expected, phrases):
    start = datetime(2031, 3, 11, 2, tzinfo=UTC)
    for text in phrases.split("|"):
        assert timing(text, moving=True).questions == [], text  # none before the event is known
        found = timing(text, moving=True, current=When(start, start.replace(hour=3)))
        options = [option.value[5:] for question in found.questions for option in question.options]
        assert ("|".join(options) or shown(found.when)[:11]) == expected, text


@pytest.mark.parametrize(
    "text",
    [
        "tomorrow 2:30pm (2h)",
        "tomorrow half two pm for 2 hours",
        "明天下午两点半，两个小时",
        "tomorrow pm at 230, for 2h",
    ],
)
def test_a_time_and_its_length_are_read_as_typed(text):
    assert shown(timing(text).when) == "03-06 14:30 to 03-06 16:30"


def test_a_week_is_an_all_day_event_only_if_it_is_named_as_a_whole():
    week = When(date(2031, 3, 10), date(2031, 3, 17))
    for text in ("all next week", "the whole of next week", "下周一整周"):
        assert timing(text).when == week, text
    assert timing("the week of March 12", all_day=True).when == week
    assert timing("the week of March 12").when is None
    assert timing("next week", all_day=True).when is None


@pytest.mark.parametrize(
    "end", ["an extra half hour", "another 30 minutes", "half an hour more", "再加半小时"]
)
def test_an_end_may_add_to_the_length(end):
    found = timing(None, end, moving=True, current=When(NOW, NOW.replace(hour=3)))
    assert shown(found.when) == "03-05 10:00 to 03-05 11:30"


def test_a_rough_option_stays_rough():
    (question,) = timing("late afternoon next Friday").questions
    windows = [shown(timing(option.value).window) for option in question.options]
    assert windows == ["03-07 15:00 to 03-07 18:00", "03-14 15:00 to 03-14 18:00"]


def test_a_day_that_has_passed_in_the_month_is_the_next_months_for_a_new_event():
    assert covers("the first Monday of the month") == "03-03 to 03-04"
    assert timing("the first Monday of the month at 9am").when.start.date() == date(2031, 4, 7)


def test_a_week_under_way_is_not_next_years():
    assert shown(timing("the week of March 3").window) == "03-03 to 03-10"


@pytest.mark.parametrize(
    ("text", "how", "expected"),
    [
        *(
            (text, {"open_ended": True}, "03-10 to 2032-03-10")
            for text in ("from Monday", "从下周一起", "周日以后")
        ),
        ("now", {"open_ended": True}, "03-05 10:00 to 2032-03-05 10:00"),
        ("Monday", {"open_ended": True}, "03-10 to 03-11"),
        ("tomorrow after 3pm", {"open_ended": True}, "03-06 15:00 to 03-07"),
        ("Monday onwards", {}, "03-10 to 03-17"),
    ],
)
def test_only_a_start_without_an_end_of_its_own_is_open_ended(text, how, expected):
    assert covers(text, **how) == expected


@pytest.mark.parametrize(
    ("region", "text", "expected"),
    [
        ("DE-BY", "Corpus Christi", "06-12 to 06-13"),
        ("DE-BY", "the day after Ascension Day", "05-23 to 05-24"),
        ("DE", "Labor Day", "05-01 to 05-02"),
        (None, "Labor Day", "09-01 to 09-02"),
        ("GB", "Mother's Day", ["05-11 to 05-12"]),
        (None, "Corpus Christi", []),
    ],
)
def test_the_users_region_decides_a_named_day(region, text, expected):
    assert covers(text, work=WorkingTime(None, region)) == expected


@pytest.mark.parametrize(
    ("texts", "unread"),
    [
        ("the ides of March|when the cows come home|惊蛰|tomorrow 3pm Sarah", True),
        (
            "soon|3-4|later|3pm or 4pm|3pm and 4pm|Friday 20 to 4"
            "|TBD|another day|看情况吧|随便|到时候再说|改天|晚一点|三点五|15日后|Feb 30|next Friday 3pm",
            False,
        ),
    ],
)
def test_words_that_cannot_be_read_are_told_apart_from_vague_ones(texts, unread):
    for text in texts.split("|"):
        (question,) = timing(text).questions
        assert isinstance(question, UnreadQuestion) == unread, text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("中秋节晚上7点", "2031-10-01 2032-09-19 2033-09-08"),
        ("农历闰三月初八", "2031-04-29 2032-04-17 2033-04-07"),
        ("the day after Thanksgiving", "2031-11-28 2032-11-26 2033-11-25"),
    ],
)
def test_a_movable_day_has_a_date_in_each_year(text, expected):
    dates = list(map(date.fromisoformat, expected.split()))
    assert yearly_dates(text, dates[0], 3) == dates


@pytest.mark.parametrize("text", ["Christmas", "12月25日", "tomorrow", "no such day"])
def test_other_days_have_no_yearly_dates(text):
    assert yearly_dates(text, date(2031, 12, 25), 3) is None


@pytest.mark.parametrize(
    ("text", "day"), [("within 3 working days from today", 10), ("for two weeks from today at 3pm", 19)]
)
def test_a_length_from_today_is_due_at_its_end(text, day):
    assert f"2031-03-{day}" in str(read_due(text, zone=ZONE, now=NOW))


def test_a_date_settles_the_order_of_the_other_only_if_both_are_written_alike():
    assert str(timing("31/12/2031 to 1/4", all_day=True).when.end) == "2032-04-02"
    (question,) = timing("31.12.2031 到1/4", all_day=True).questions
    assert [option.value for option in question.options] == ["2031-12-31/2032-01-04", "2031-12-31/2032-04-01"]
