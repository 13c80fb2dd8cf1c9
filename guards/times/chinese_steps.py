"""The Chinese words that count from a day or pick from a period: 三天后, 最后一个周五, 月底, 之前."""

import re
from dataclasses import replace
from datetime import timedelta

from guards.times.amounts import HAN_LENGTH, HAN_WEEK, amount_of, counted, stretching
from guards.times.chinese import WEEKDAY, weekday_of
from guards.times.numerals import HAN, HAN_COUNT, chinese_number
from guards.times.phrase import ITS_DAY, THE, TODAY, Operator, Phrase, Rule, vague
from guards.times.steps import (
    Amount,
    Around,
    Beside,
    Either,
    Flank,
    Nth,
    Offset,
    Portion,
    Slice,
    Stretch,
    Unit,
)

_UNITS: dict[str, Unit] = {"工作日": "workday", "天": "day", "日": "day", "周末": "weekend", "月": "month"}
_PERIODS = {"年": "year", "月": "month", "周": "week", "季": "quarter", "季度": "quarter", "旬": "month"}
_PORTIONS: dict[str, Portion] = {
    **dict.fromkeys(("初", "上旬"), "start"),
    **dict.fromkeys(("中", "中旬"), "middle"),
    **dict.fromkeys(("底", "末", "尾", "下旬"), "end"),
    **dict.fromkeys(("上半", "前半"), "first half"),
    **dict.fromkeys(("下半", "后半"), "second half"),
}

_AMOUNT = rf"(?P<amount>{HAN_LENGTH})"
_UNIT = rf"(?P<unit>工作日|天|周末|{HAN_WEEK}{WEEKDAY}|{HAN_WEEK}|(?<=个)月)"
_THEN = r"[以之]?"
_WITHIN = r"(?:[以之]?内|里)?"


def _unit(found: re.Match[str]) -> Unit:
    return weekday_of(found["weekday"]) if found["weekday"] else _UNITS.get(found["unit"], "week")


def _amount(found: re.Match[str], *, earlier: bool = False) -> Amount:
    return amount_of(re.sub("(?<!工作)日$", "天", found["amount"])) * (-1 if earlier else 1)


def _within(found: re.Match[str]) -> Phrase:
    """Read 三天内, which runs from now to the end of the third day after today."""
    return counted(_amount(found)) + Phrase(bound="by")


def _recent(found: re.Match[str]) -> Phrase:
    """Read 最近三天, which people say of the days just past and of those to come. 近30天 is the past ones."""
    amount = _amount(found)
    if amount.exact or (found[0].startswith("近") and amount.roughly.days > 7):
        return stretching(amount * -1)
    return TODAY.then(Either((Stretch(amount * -1), Stretch(amount))))


def _flank_alone(amount: Amount) -> Phrase:
    """Return what 前三天 or 后一天 means with no days before it."""
    if amount in (Amount(days=1), Amount(days=-1)):
        return ITS_DAY.then(Beside("day", amount.days))
    return stretching(amount, with_today=False)


def _run_of_days(found: re.Match[str]) -> Operator | Phrase:
    """Read 之后的两天, the days that follow others. Without 的 or 内 it may be only the second one."""
    earlier = found["way"] == "前"
    amount = _amount(found, earlier=earlier)
    alone = stretching(amount) if found["then"] and not earlier else _flank_alone(amount)
    if amount.exact:
        return alone
    run = Stretch(amount, with_base=False, or_offset=not found["within"])
    is_run = found["of"] or found["within"]
    return Operator(run if is_run else Either((Offset(amount), run)), "left", otherwise=(alone,))


def _flank(found: re.Match[str]) -> Operator | Phrase:
    """Read 前三天 or 后两周. With no days before it, it is counted from today, or 前一天 from the event."""
    earlier = found["way"] == "前"
    amount = _amount(found, earlier=earlier)
    alone = _flank_alone(amount)
    if amount.workdays and abs(amount.workdays) == 1:
        return Operator(Beside("workday", amount.workdays), "left", default=Phrase(anchored="maybe"))
    if amount.workdays or amount.months:
        count, unit = abs(amount.workdays or amount.months), _UNITS["工作日" if amount.workdays else "月"]
        return Operator(Nth(unit, 1 if earlier else -count, count), "left", otherwise=(alone,))
    return alone if amount.exact else Operator(Flank(amount.days), "left", otherwise=(alone,))


def _nth(found: re.Match[str]) -> Operator:
    unit, number = _unit(found), chinese_number(found["number"] or "1")
    step = {
        "第": Nth(unit, number),
        "倒数第": Nth(unit, -number),
        "最后": Nth(unit, -number, number),
    }.get(found["how"], Nth(unit, 1, number))
    if unit == "week":
        # Many count a month's weeks from its first Monday.
        both = Either((step, replace(step, from_monday=True))) if step.nth > 0 else step
        return Operator(both, "left", default=THE["year"] if found["how"] == "第" and number > 5 else None)
    return Operator(step, "left", default=None if unit in ("day", "month") else THE["month"])


def _beside(found: re.Match[str]) -> Operator:
    nth = chinese_number(found["number"] or "1")
    return Operator(Beside(_unit(found), -nth if found["way"] == "前" else nth), "left")


def _slice(found: re.Match[str]) -> Operator:
    period = _PERIODS.get(found["period"] or ("旬" if "旬" in found[0] else ""))
    default = TODAY.then(Around("quarter")) if period == "quarter" else THE.get(period or "")
    return Operator(Slice(_PORTIONS[found["portion"]], period), "left", default=default)


RULES: list[Rule] = [
    # Lengths that begin or end at the words before them.
    (
        rf"(?<=.)(?:结束)?(?:(?P<then>[之以]|往(?=后))|(?=.的))(?P<way>[前后])(?P<of>的)?{_AMOUNT}"
        rf"(?P<within>{_WITHIN})",
        _run_of_days,
    ),
    # Lengths that begin or end now.
    (rf"(?:未来|接下来|今后|往后|之后|以后)的?{_AMOUNT}{_WITHIN}", lambda found: stretching(_amount(found))),
    (rf"过去的?{_AMOUNT}{_WITHIN}", lambda found: stretching(_amount(found, earlier=True))),
    (rf"^之前的?{_AMOUNT}", lambda found: stretching(_amount(found, earlier=True), with_today=False)),
    (rf"最?近的?{_AMOUNT}{_WITHIN}", _recent),
    (r"这[两几]天", stretching(Amount(days=3, rough=True))),
    (rf"这(?=[两三几]个?(?:{HAN_WEEK}|月)|[三四五]天){_AMOUNT}", _recent),
    (r"今明两[天日]", stretching(Amount(days=2))),
    (r"明后两?天", stretching(Amount(days=2), with_today=False)),
    (r"^前[两几]天", stretching(Amount(days=-7), with_today=False)),
    (r"^前[两几]个?(?:小时|钟头)", vague),
    (
        rf"^上(?=[\d两三四五六]){_AMOUNT}",
        lambda found: stretching(_amount(found, earlier=True), with_today=False),
    ),
    (
        r"([上下])一?个小时",
        lambda found: stretching(Amount(exact=timedelta(hours=1 if found[1] == "下" else -1))),
    ),
    (rf"(?P<amount>{HAN_LENGTH}|{HAN_COUNT}日(?<!月.日)(?<!月..日))[以之]?内", _within),
    # Amounts that are counted from now, or from the event.
    (
        rf"{_AMOUNT}(?:{_THEN}|过)(?P<way>[后前])",
        lambda found: counted(_amount(found, earlier=found["way"] == "前")),
    ),
    (r"(?P<amount>[两三四五六七八九十]日)后", lambda found: counted(_amount(found))),
    (rf"^再?过{_AMOUNT}", lambda found: counted(_amount(found))),
    (
        rf"(?:推迟|推后|延后|延期|顺延|往后[推挪]|(?P<way>提前|往前[提挪])){_AMOUNT}",
        lambda found: counted(_amount(found, earlier=bool(found["way"])), ITS_DAY),
    ),
    # The unit beside a day.
    (
        r"([上下])一?个?工作日",
        lambda found: Phrase(anchored="maybe").then(Beside("workday", 1 if found[1] == "下" else -1)),
    ),
    (r"次日|翌日|隔天|转天|次(?=[晨早晚])", Operator(Offset(Amount(days=1)), "left", default=ITS_DAY)),
    (r"第[二2][天日]", Operator(Nth("day", 2), "left", default=ITS_DAY)),
    (
        rf"(?:结束)?{_THEN}(?P<way>[前后])(?!的?第一天(?:上班|开工))的?(?:第(?P<number>{HAN})个?|首个|那个?|(?<=前)最后一个?|(?<=前的)最后一个?|(?<=的)){_UNIT}",
        _beside,
    ),
    (
        r"(?:结束)?[之以]?后的?(?:上班|开工)第一天|(?:结束)?[之以]?后的?第一天(?:上班|开工)",
        Operator(Beside("workday", 1), "left"),
    ),
    (rf"(?:之?(?P<way>[前后]))(?!半周)的?{_AMOUNT}", _flank),
    # The unit inside a period, or around a day.
    (rf"(?P<how>第|倒数第|最后|头|首)的?(?P<number>{HAN})?个?{_UNIT}", _nth),
    (
        rf"(?:所在的?那?|那|当|同)一?个?{HAN_WEEK}(?![末一二三四五六日天])",
        Operator(Around("week"), "left", default=ITS_DAY),
    ),
    (
        r"(?:的?小?长假|假期|黄金周|放假)(?:期间)?|(?<=[节年庆一秋午明旦])期间",
        Operator(Around("break"), "left"),
    ),
    (r"工作日", Operator(Around("workweek"), "left")),
    # A portion of a day or of a period.
    (r"(?P<portion>[上下前后]半)个?(?P<period>[年月周])", _slice),
    (
        r"(?P<period>[年月周]|季度?)?(?P<portion>[上中下]旬|初(?![\d一二三四五六七八九十])|中(?![午国秋元欧])|[底尾]|(?<!周)末)",
        _slice,
    ),
    (r"(?:剩下|剩余|余下)的?(?:时间|日子|几天)?", Operator(Slice("rest"), "left")),
    (r"晚些时候|稍晚", Operator(Slice("later"), "left", default=TODAY)),
    (r"早些时候|稍早", Operator(Slice("earlier"), "left", default=TODAY)),
    # Open ranges.
    (
        r"^(?:今后|以后|往后|未来|接下来|将来|从今以后|从今往后)$",
        Phrase(from_now=timedelta(), bound="onwards"),
    ),
    (r"^(?:截[至止]到?|最[晚迟]|不晚于|直?到(?=.*为止$))", Operator("by")),
    (r"(?:以来|至今|到现在|到目前)(?:为止)?", Operator("since", "left")),
    (r"[以之]?前$", Operator("before", "left")),
    (r"(?:结束|过)?[以之]?后$", Operator("after", "left")),
    (r"(?<![点分半整\d])起$|往后$", Operator("onwards", "left")),
]
