"""People by their names, as others type them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache
from itertools import islice, pairwise, product

from guards.events import Contact
from guards.text import fold

Words = tuple[str, ...]

_HAN = "\u3400-\u9fff\U00020000-\U0003134f"
_IS_HAN = re.compile(f"[{_HAN}]")
_WORD = re.compile(rf"[{_HAN}]+|[^{_HAN}\s!-/:-@\[-`{{-~·・、。「」【】“”]+")
_ADDRESS = re.compile(r"(?:^|[\s<:])([^\s<>:@]+@[^\s<>@]+)>?$")
_NOT_PINYIN = re.compile(r"[^a-z]|[bpmfdtkhjqxyw](?![aeiouv])|l(?![aeiouvy])|[zcs](?!h?[aeiou])")
_HONORIFICS = {"mr", "mrs", "ms", "miss", "dr", "prof", "professor"}
_TITLED = re.compile(
    r"(?P<before>[小老大阿]|xiao ?|lao ?)?(?P<name>.+?) ?"
    r"(?P<after>总|老师|先生|女士|小姐|经理|主任|教授|医生|博士|律师|老板|总监|同学|师傅|阿姨"
    r"|[校院部处科局]长|[哥姐叔工董]| zong| laoshi)?"
)
_SIMPLIFIED = str.maketrans(
    "陳張劉黃楊趙吳孫馬羅鄭謝韓許鄧馮蕭蔣葉蘇呂盧鍾譚陸賈韋鄒閆龍賀顧龔萬錢嚴湯賴莊歐陽單區總師經醫長",
    "陈张刘黄杨赵吴孙马罗郑谢韩许邓冯萧蒋叶苏吕卢钟谭陆贾韦邹闫龙贺顾龚万钱严汤赖庄欧阳单区总师经医长",
)
_SURNAMES = frozenset(
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许邓韩冯曹彭曾肖萧田董潘袁蔡蒋余于杜叶程魏苏"
    "吕丁任卢姚沈钟姜崔谭陆范汪廖石金韦贾夏付傅方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃"
    "武钱戴严莫孔向常汤赖庄单区仇解查朴"
)
_COMPOUNDS = re.compile(
    "欧阳|司马|上官|诸葛|司徒|夏侯|皇甫|令狐|东方|慕容|尉迟|长孙|宇文|公孙|端木|南宫|万俟|澹台|申屠|小林"
)
# Where a name does not take the character's commonest reading, or may take another.
_AS_SURNAME = dict(
    re.findall(
        r"(\w+):(\S+)",
        "曾:zeng 单:shan 区:ou 仇:qiu 解:xie 查:zha 朴:piao 盖:ge,gai 缪:miao 翟:zhai 乐:yue,le 沈:shen"
        " 覃:qin,tan 种:chong 秘:bi 繁:po 召:shao 折:she 员:yun 柏:bai,bo"
        " 尉迟:yuchi 万俟:moqi 长孙:zhangsun 澹台:tantai",
    )
)
_ALSO_READ = {"乐": "yue", "朝": "zhao", "长": "chang", "重": "chong", "行": "hang", "茜": "xi", "柏": "bo"}
_TRUST = {"address_book": 0, "meeting": 1, "invitation": 2}


@dataclass(frozen=True)
class Matches:
    close: list[Contact]  # real readings of the name
    loose: list[Contact]  # typos, substrings, homophones: only ever offered


class _Fit(IntEnum):
    WHOLE = 0  # a name of several parts, all of it
    KNOWN_AS = 1  # a nickname, a form of address, or an address
    PART = 2
    ALIKE = 3
    INSIDE = 4
    TYPO = 5


@dataclass(frozen=True)
class _Name:
    forms: tuple[Words, ...]  # each way to write all of it; a Chinese one is (family, given)
    families: frozenset[str]
    nicknames: frozenset[str]
    words: frozenset[str]
    chinese: bool


def match(query: str, contacts: Iterable[Contact]) -> Matches:
    """Each list is best first and has one entry for an address."""
    people = list(contacts)
    text = fold(query)
    address = _ADDRESS.search(text)
    fits = _by_address(address[1], people) if address else _by_name(text, people)
    entries: dict[str, Contact] = {}
    for person in sorted(people, key=lambda person: _TRUST[person.source]):
        entries.setdefault(_identity(person), person)
    best: dict[Contact, _Fit] = {}
    for person, fit in fits.items():
        entry = entries[_identity(person)]
        # Anyone can send an invitation that puts any name beside a trusted address.
        if person.source == "invitation" and entry.source != "invitation":
            fit = max(fit, _Fit.ALIKE)
        best[entry] = min(fit, best.get(entry, fit))
    # Nor may a stranger's name push the user's own people aside.
    exact = any(fit == _Fit.WHOLE and person.source != "invitation" for person, fit in best.items())
    limit = _Fit.KNOWN_AS if exact else _Fit.PART
    ranked = sorted(best, key=lambda person: (best[person], _TRUST[person.source], person.name, person.email))
    return Matches([p for p in ranked if best[p] <= limit], [p for p in ranked if best[p] > limit])


def _identity(person: Contact) -> str:
    return person.email.lower() or fold(person.name)


def _by_address(address: str, people: list[Contact]) -> dict[Contact, _Fit]:
    exact = {person: _Fit.KNOWN_AS for person in people if fold(person.email) == address}
    return exact or {p: _Fit.TYPO for p in people if address in p.email or _is_typo(address, [p.email])}


def _by_name(text: str, people: list[Contact]) -> dict[Contact, _Fit]:
    words = _words(text)
    if not words:
        return {}
    fits = {}
    for person in people:
        fit = _Fit.KNOWN_AS if text == person.email.partition("@")[0] else None
        readings = [_fit(words, name) for name in _as_written(words, _name(person))]
        if found := [f for f in (fit, *readings) if f is not None]:
            fits[person] = min(found)
    if _IS_HAN.match(words[0]) and _Fit.WHOLE not in fits.values():
        fits = _in_latin_letters(words, people) | fits
    if all(fit > _Fit.PART or person.source == "invitation" for person, fit in fits.items()):
        fits = {p: fit for p in people if (fit := _resemblance(words, _name(p)))} | fits
    return {p: _Fit.INSIDE for p in people if len(text) > 2 and text in p.email.partition("@")[0]} | fits


def _words(text: str) -> Words:
    words = _WORD.findall(fold(text).replace("'", "").translate(_SIMPLIFIED))
    return tuple(word for word in words if word not in _HONORIFICS) or tuple(words)


@lru_cache(maxsize=20_000)
def _name(person: Contact) -> _Name:
    shown = person.name.partition("@")[0] or person.email.partition("@")[0]
    written, family, given = _words(shown), _words(person.family), _words(person.given)
    plain = _words(re.split(r"[(（]", shown)[0]) or written
    latin = tuple(word for word in plain if not _IS_HAN.match(word))
    nicknames = [_words(nickname) for nickname in person.nicknames]
    chinese: list[Words]
    if family and given and _IS_HAN.match(family[0]):
        chinese = [("".join(family), "".join(given))]
    else:
        chinese = _split([word for word in dict.fromkeys(plain + family + given) if _IS_HAN.match(word)])
    forms = [written, plain, latin, family + given, *chinese, *(n + family for n in nicknames if family)]
    families = {form[0] for form in chinese} | set(family or latin[:1] + latin[-1:])
    # Someone saved as 老王 is surnamed 王.
    families |= {form[1] for form in chinese if form[0] in "小老" and form[1:] and form[1] in _SURNAMES}
    return _named(forms, families, {"".join(nickname) for nickname in nicknames})


def _named(forms: Iterable[Words], families: set[str], nicknames: set[str]) -> _Name:
    kept = tuple(form for form in dict.fromkeys(forms) if form)
    words = frozenset(word for form in kept for word in form) | nicknames
    return _Name(kept, frozenset(families), frozenset(nicknames), words, any(map(_IS_HAN.match, words)))


def _split(runs: list[str]) -> list[Words]:
    """Family and given name, from Chinese that does not say which is which."""
    if len(runs) == 2:
        for family, given in (runs, runs[::-1]):
            if (family in _SURNAMES or _COMPOUNDS.fullmatch(family)) and len(given) <= 2:
                return [(family, given)]
    cuts = [(run, 2 if len(run) > 2 and _COMPOUNDS.match(run) else 1) for run in runs if len(run) <= 4]
    return [(run[:cut], run[cut:]) if run[cut:] else (run,) for run, cut in cuts]


def _as_written(words: Words, name: _Name) -> Iterator[_Name]:
    """The name, and its pinyin where the query could be that."""
    yield name
    unknown = [word for word in words if word not in name.words]
    if name.chinese and unknown and not any(map(_NOT_PINYIN.search, unknown)):
        yield _in_pinyin(name)


def _fit(words: Words, name: _Name) -> _Fit | None:
    joined = "".join(words)
    before, stem, after = _title(words)
    if any(len(form) > 1 and _is_whole(words, joined, form) for form in name.forms):
        # "lina" is Li Na, but no more so than Lina Berg. 晚舟 and 林总 only look like whole names.
        surnamed = joined[0] in _SURNAMES or _COMPOUNDS.match(joined)
        return _Fit.WHOLE if len(words) > 1 or (surnamed and stem == joined) else _Fit.KNOWN_AS
    if joined in name.nicknames:
        return _Fit.KNOWN_AS
    if stem != joined and (fit := _addressed(before, stem, after, name)):
        return _Fit.PART if joined in name.words and fit > _Fit.PART else fit
    if _is_part(words, joined, name):
        return _Fit.PART
    return _Fit.INSIDE if _is_inside(words, joined, name) else None


def _is_whole(words: Words, joined: str, form: Words) -> bool:
    if len(joined) != sum(map(len, form)):
        return False
    turns = range(1 if len(joined) == 2 else len(form))  # 杨林 is not 林杨
    return sorted(words) == sorted(form) or any(joined == "".join(form[n:] + form[:n]) for n in turns)


def _is_part(words: Words, joined: str, name: _Name) -> bool:
    if len(joined) == 1 and joined.isascii():
        return False
    if joined in name.words or any(joined == a + b for form in name.forms for a, b in pairwise(form)):
        return True
    if len(set(words)) < len(words):  # Li Li is not every Li
        return False
    rest = [word for word in words if word not in name.words]
    initials = {word[0] for word in name.words - set(words) if word.isascii()}
    return len(rest) < len(words) and initials.issuperset(rest)


def _is_inside(words: Words, joined: str, name: _Name) -> bool:
    if (len(joined) > 2 or not joined.isascii()) and any(joined in "".join(form) for form in name.forms):
        return True
    if any(len(form) > 1 and "".join(form) in joined for form in name.forms):
        return True
    return len(joined) > 1 and all(any(own.startswith(word) for own in name.words) for word in words)


@lru_cache(maxsize=16)
def _title(words: Words) -> tuple[str, str, str]:
    """小林 and 王老师 as (小, 林, "") and ("", 王, 老师)."""
    found = _TITLED.fullmatch(" ".join(words))
    assert found
    return (found["before"] or "").strip(), found["name"].replace(" ", ""), found["after"] or ""


def _addressed(before: str, stem: str, after: str, name: _Name) -> _Fit | None:
    if stem in name.families:
        return _Fit.KNOWN_AS if not after.isascii() or not before.isascii() or before == "lao" else _Fit.PART
    if stem in name.words and len(stem) > 1 and not (before + after).isascii():  # 晚舟姐, Alex总
        return _Fit.PART
    if len(stem) == 1 and not stem.isascii() and any(word.endswith(stem) for word in name.words):
        # 阿明 and 明哥 are made from the given name. 小林 could be, but hardly ever is.
        familiar = before == "阿" or after in ("哥", "姐") or (before == "小" and stem not in _SURNAMES)
        return _Fit.PART if familiar else _Fit.ALIKE
    return None


def _in_latin_letters(words: Words, people: list[Contact]) -> dict[Contact, _Fit]:
    """Those who are saved as "Wanzhou Lin" and asked for as 林晚舟 or 小林."""
    latin = [person for person in people if not _name(person).chinese]
    if not latin:
        return {}
    _, stem, _ = _title(words)
    if stem in _SURNAMES or _COMPOUNDS.fullmatch(stem):
        families = _spellings(stem, surname=True)
        return {person: _Fit.PART for person in latin if not _name(person).families.isdisjoint(families)}
    sounds = _sounds(stem) if len(stem) > 1 else set()
    # 李娜 has a surname, so she is Na Li and only sounds like Lina Holm.
    enough = _Fit.KNOWN_AS if stem[0] in _SURNAMES else _Fit.PART
    fits = {}
    for person in latin:
        found = [fit for sound in sounds if (fit := _fit((sound,), _name(person))) is not None]
        if found and min(found) <= _Fit.PART:
            fits[person] = _Fit.PART if min(found) <= enough else _Fit.ALIKE
    return fits


def _resemblance(words: Words, name: _Name) -> _Fit | None:
    joined = "".join(words)
    if name.chinese and _IS_HAN.match(joined):
        spelled = _in_pinyin(name)
        if not _sounds(_title(words)[1]).isdisjoint({*spelled.words, *map("".join, spelled.forms)}):
            return _Fit.ALIKE
    for written in _as_written(words, name):
        turned = ["".join(form[n:] + form[:n]) for form in written.forms for n in (0, -1)]
        if _is_typo(joined, [*written.words, *turned]):
            return _Fit.TYPO
    return None


def _is_typo(text: str, spellings: list[str]) -> bool:
    from rapidfuzz.distance import OSA

    allowed = (len(text) > 2) + (len(text) > 7)
    return any(OSA.distance(text, spelling, score_cutoff=allowed) <= allowed for spelling in spellings)


@lru_cache(maxsize=16)
def _sounds(text: str) -> set[str]:
    """The pinyin of a given name or a whole one."""
    forms = [(text,), *_split([text])] if _IS_HAN.match(text) else []
    return {"".join(form) for form in _in_pinyin(_named(forms, {f[0] for f in forms[1:]}, set())).forms}


@lru_cache(maxsize=20_000)
def _in_pinyin(name: _Name) -> _Name:
    spelled = {word: _spellings(word, surname=word in name.families) for word in name.words | name.families}
    return _named(
        (form for words in name.forms for form in islice(product(*map(spelled.__getitem__, words)), 16)),
        {spelling for word in name.families for spelling in spelled[word]},
        {spelling for word in name.nicknames for spelling in spelled[word]},
    )


def _spellings(word: str, *, surname: bool) -> list[str]:
    if surname and word in _AS_SURNAME:
        return list(_AS_SURNAME[word].split(","))
    return ["".join(syllables) for syllables in islice(product(*map(_syllables, word)), 16)]


@cache
def _syllables(character: str) -> Words:
    if not _IS_HAN.match(character):
        return (character,)
    from pypinyin import lazy_pinyin

    usual = lazy_pinyin(character)[0]
    # Keyboards write ü as v, passports as yu, and many people as u.
    spellings = [usual, usual.replace("v", "yu"), usual.replace("v", "u"), _ALSO_READ.get(character, usual)]
    return tuple(dict.fromkeys(spellings))
