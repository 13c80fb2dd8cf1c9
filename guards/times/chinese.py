"""The grammar of days and times in Chinese."""

import re
from datetime import timedelta

from guards.times.phrase import Clock, InvalidPhrase, Phrase, counted, rule

SIMPLIFIED = str.maketrans(
    "後點週時間號兩個禮這現鐘鍾從過來裡裏區東約國臺灣紐倫爾舊磯圖遲長縮續開變樣順黃兒頭於換調為協標準廣門韓蘭亞歐頓溫華淩農曆歷陰陽臘",
    "后点周时间号两个礼这现钟钟从过来里里区东约国台湾纽伦尔旧矶图迟长缩续开变样顺黄儿头于换调为协标准广门韩兰亚欧顿温华凌农历历阴阳腊",
)

_DIGITS = str.maketrans("零〇一二两三四五六七八九", "001223456789")
_DAYS = {"大前": -3, "前": -2, "昨": -1, "今": 0, "明": 1, "后": 2, "大后": 3}
_YEARS = {"前": -2, "去": -1, "今": 0, "明": 1, "后": 2}
_UNITS = {"分": "minute", "分钟": "minute", "天": "day", "个月": "month", "年": "year"}

_N = r"(?:\d{1,2}|[一二三四五]?十[一二三四五六七八九]?|[零〇]?[一二两三四五六七八九]|[零〇]\d?)"
_AMOUNT = rf"(?:\d{{1,9}}|{_N})"
_WEEK = r"(?:周|星期|礼拜)"
_STEP = r"(?P<step>下{1,3}|上{1,3}|这|本)一?个?"
_WEEKDAY = r"(?P<weekday>[一二三四五六日天]|[1-7](?![\d:点时月日号/.]|-\d))"
_WAY = r"[以之]?(?P<way>[后前])"
_LUNAR_MONTHS = {"正月": 1, "大年": 1, "冬月": 11, "腊月": 12}
_DAY_IN_WORDS = r"(?:二?十[一二三四五六七八九]?|三十|[一二三四五六七八九])"
_LUNAR_DAY = r"(?:初(?:10|[1-9一二三四五六七八九十])|廿[一二三四五六七八九]?|卅)"
_DAY_ENDS = r"(?![:点时十一二三四五六七八九])"
_MINUTES = rf"(?:(?P<quarters>[一三13])刻钟?|(?P<minute>{_N})(?P<unit>分钟?)?)"


def _number(text: str) -> int:
    tens, ten, ones = text.translate(_DIGITS).partition("十")
    return int(tens or 1) * 10 + int(ones or 0) if ten else int(tens)


def _step(text: str) -> int:
    return text.count("下") - text.count("上")


def _weekday(found: re.Match[str]) -> Phrase:
    name = found["weekday"]
    weeks = _step(found["step"]) if found["step"] else None
    return Phrase(weekday=6 if name in "日天" else _number(name) - 1, weeks=weeks)


def _lunar_date(found: re.Match[str]) -> Phrase:
    """Read a date that is worded like a lunar one.

    正月 and 初八 are surely lunar. 八月十五 and 八月廿三 only sound so, and may be Gregorian.
    """
    month, day = found.groupdict().get("month"), found["day"]
    return Phrase(
        month=_LUNAR_MONTHS.get(month) or _number(month[:-1]) if month else None,
        day=_number(day.removeprefix("初").replace("廿", "二十").replace("卅", "三十")),
        sounds_lunar="surely" if month in _LUNAR_MONTHS or "初" in day else "maybe",
    )


def _signed(found: re.Match[str], amount: float, unit: str) -> Phrase:
    return counted(-amount if found["way"] == "前" else amount, unit)


def _hours(found: re.Match[str]) -> Phrase:
    hours = _number(found["hours"] or "0") + (0.5 if found["half"] else 0)
    return _signed(found, hours * 60 + _number(found["minutes"] or "0"), "minute")


def _stretch(found: re.Match[str]) -> Phrase:
    days = _number(found[2]) * (1 if found[3] == "天" else 7)
    return Phrase(stretch=-days if found[1] == "过去" else days)


def _clock(found: re.Match[str]) -> Phrase:
    if found["quarters"]:
        minute = 15 * _number(found["quarters"])
    else:
        minute = 30 if "半" in found[0] else _number(found["minute"] or "0")
    if found["minute"] and len(found["minute"]) == 1 and minute < 10 and not found["unit"]:
        raise InvalidPhrase  # 三点五 is 3:05 to some and 3:50 to others
    if found["unit"] == "分钟" and not re.search("[过差]", found[0]):
        raise InvalidPhrase  # "3点 30分钟" gives a length
    clock = Clock(
        _number(found["hour"]),
        -minute if "差" in found[0] else minute,
        style="24h" if found["hour"][0] == "0" else "open",
    )
    return Phrase(clock=clock)


RULES = [
    rule(r"^(?:[改挪移换调]|推迟|延后|提前)[到至成]", Phrase()),
    rule(r"现在", Phrase(from_now=timedelta())),
    rule(r"(大前|大后|[前昨今明后])[天日儿]", lambda found: Phrase(days=_DAYS[found[1]])),
    rule(r"[昨今明](?=[早晨晚夜])", lambda found: Phrase(days=_DAYS[found[0]])),
    rule(r"([前去今明后])年", lambda found: Phrase(years=_YEARS[found[1]])),
    rule(rf"(?:{_STEP})?周末", lambda found: Phrase(weekend=True, weeks=_step(found[0]))),
    rule(rf"(?:{_STEP})?{_WEEK}{_WEEKDAY}", _weekday),
    rule(r"(?<=[周期拜][一二三四五六][到至-])(?P<step>)(?P<weekday>[二三四五六日])$", _weekday),  # 周一至五
    rule(rf"{_STEP}{_WEEK}", lambda found: Phrase(weeks=_step(found[0]))),
    rule(rf"{_STEP}月", lambda found: Phrase(months=_step(found[0]))),
    rule(rf"(未来|接下来|今后|过去)的?({_AMOUNT})个?(天|{_WEEK})", _stretch),
    rule(
        rf"(?=[^个小钟])(?P<hours>{_AMOUNT})?个?(?P<half>半)?个?(?:小时|钟头)(?:(?P<minutes>{_N})分钟?)?{_WAY}",
        _hours,
    ),
    rule(
        rf"({_AMOUNT})(分钟?|天|个月|年|个?{_WEEK}){_WAY}",
        lambda found: _signed(found, _number(found[1]), _UNITS.get(found[2], "week")),
    ),
    # 15日后 and 五日之前 are as likely to be after or before a date.
    rule(r"([两三四五六七八九十])日后", lambda found: Phrase(days=_number(found[1]))),
    rule(r"([\d零〇一二三四五六七八九]{4})年", lambda found: Phrase(year=_number(found[1]))),
    rule(r"[农阴旧]历", Phrase(lunar=True)),
    rule(r"[公阳新]历", Phrase(lunar=False)),
    rule(
        rf"(?P<month>(?:{_N}|[正冬腊])月|大年(?=初))?(?P<day>{_LUNAR_DAY})(?:[日号]|(?![:点时]))", _lunar_date
    ),
    rule(rf"(?P<month>[正冬腊]月)(?P<day>{_N})(?:[日号]|{_DAY_ENDS})", _lunar_date),
    # In 三月四到六号 the 号 serves both days.
    rule(
        rf"(?P<month>{_N}月)(?P<day>{_DAY_IN_WORDS}){_DAY_ENDS}(?!(?:[到至-]+(?:{_N}月)?{_N})?[日号])",
        _lunar_date,
    ),
    rule(
        rf"({_N})月({_N})(?:[日号]|{_DAY_ENDS})",
        lambda found: Phrase(month=_number(found[1]), day=_number(found[2])),
    ),
    rule(rf"({_N})月份?", lambda found: Phrase(month=_number(found[1]))),
    rule(rf"({_N})[日号]", lambda found: Phrase(day=_number(found[1]))),
    rule(r"凌晨", Phrase(part="before dawn")),
    # 早一点 and 晚一点 mean "a bit earlier" and "a bit later", not one o'clock.
    rule(r"上午|早上|早晨|清晨|一大?早|晨|早(?![一1]点)", Phrase(part="morning")),
    rule(r"正午(?:(?:12|十二)点)?", Phrase(clock=Clock(12, style="pm"))),
    rule(r"中午", Phrase(part="lunchtime")),
    rule(r"下午|午后", Phrase(part="afternoon")),
    rule(r"傍晚|黄昏", Phrase(part="dusk")),
    rule(
        r"(?:晚上|晚间|夜里|夜间|夜晚|(?<=[昨今明])[晚夜]|晚(?![一1]点))(?:凌晨|半夜)?",
        Phrase(part="evening"),
    ),
    rule(rf"半夜|深夜|午夜(?={_N})", Phrase(part="late night")),
    rule(r"午夜", Phrase(clock=Clock(0, style="midnight"))),
    rule(rf"差{_MINUTES}(?P<hour>{_N})点钟?", _clock),
    rule(rf"(?P<hour>{_N})[点时](?:半钟?|[过差]?(?!\d\d?[月日号/]){_MINUTES}|钟)?整?", _clock),
    rule(rf"(?<=[午上晨早晚])({_N})(?=[到至-]{_N}点)", lambda found: Phrase(clock=Clock(_number(found[1])))),
    rule(r"左右|前后|大约|大概|约", Phrase(doubt="rough")),
    rule(r"[的在于从整]|开始", Phrase()),
]
