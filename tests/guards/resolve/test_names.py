import subprocess
import sys
from pathlib import Path

import pytest

from guards.model.events import Contact
from guards.model.text import fold
from guards.resolve.names import match

NAMES = (
    "Alex Chen|Alex Wu|Alex|Alexandra Berg|José García|Søren O'Brien"
    "|Jean-Luc Marie Petit|林晚舟|林志远|张少林"
    "|王志明|李明|赵黎明|曾小雨|单田|欧阳娜|陳大文|吕乐|杨帆|周舟 Zoe|Xiaofeng Gao|Li Na|Lina Holm"
)
BOOK = [Contact(name, f"u{n}@example.org", "address_book") for n, name in enumerate(NAMES.split("|"))] + [
    Contact("Robert Hale", "r.hale@example.org", "address_book", "Hale", "Robert", ("Bob",)),
    Contact("孙悦", "sy@example.org", "address_book", "孙", "悦", ("小林",)),
]


def names(contacts):
    return {contact.name for contact in contacts}


def book(*people):
    return [Contact(name, f"u{n}@example.org", "address_book") for n, name in enumerate(people)]


@pytest.mark.parametrize(
    ("expected", "queries"),
    {
        "Alex Chen": "alex chen|CHEN ALEX|Chen, Alex|ａｌｅｘ　ｃｈｅｎ|alexchen|Alex C.|Dr. Alex Chen",
        "Alex Chen|Alex Wu|Alex": "Alex|Alex总",
        "Alex Chen|陳大文": "chen|Mr Chen|老陈|陳總",
        "José García": "jose|GARCIA|Jose\u0301 Garci\u0301a",
        "Søren O'Brien": "soren|obrien|O’Brien",
        "Jean-Luc Marie Petit": "jean luc|Jean-Luc Petit|jeanluc",
        "Robert Hale": "Bob|bob hale|r.hale|R.Hale@Example.org"
        "|mailto:r.hale@example.org|Rob <r.hale@example.org>",
        "林晚舟": "林晚舟|林 晚舟|晚舟 林|晚舟|晚舟姐|lin wanzhou"
        "|Wanzhou Lin|linwanzhou|lin wan zhou|wanzhou",
        "林晚舟|林志远|孙悦": "小林|xiao lin",
        "林晚舟|林志远": "林总|老林|林老师|林|lin",
        "王志明": "老王|王老师|王經理|lao wang",
        "王志明|李明|赵黎明": "阿明|小明|明哥",
        "李明": "李明|li ming",
        "曾小雨": "zeng xiaoyu|小雨",
        "单田": "shan tian",
        "欧阳娜": "欧阳|欧阳老师|ouyang na|na ouyang",
        "陳大文": "陈大文",
        "吕乐": "lv le|lü yue|Lyu Le",
        "周舟 Zoe": "zoe|周舟|zoe zhou",
        "Xiaofeng Gao": "高晓峰|小高|晓峰",
        "Li Na|Lina Holm": "lina",
        "Li Na": "李娜|na li",
    }.items(),
)
def test_close_holds_every_real_reading_and_no_other(expected, queries):
    found = {query: names(match(query, BOOK).close) for query in queries.split("|")}
    assert found == {query: set(expected.split("|")) for query in found}


@pytest.mark.parametrize(
    ("query", "offered"),
    [
        ("Alex Chne", "Alex Chen"),
        ("Alexa", "Alexandra Berg"),
        ("Robret", "Robert Hale"),
        ("r.hale@exmaple.org", "Robert Hale"),
        ("林婉舟", "林晚舟"),
        ("林晚", "林晚舟"),
        ("lin wanzou", "林晚舟"),
        ("扬帆", "杨帆"),
        ("Alex Chen from sales", "Alex Chen"),
    ],
)
def test_a_near_miss_is_only_offered(query, offered):
    found = match(query, BOOK)
    assert found.close == []
    assert offered in names(found.loose)


@pytest.mark.parametrize("query", ["", " ", ",", "@", "Quentin", "x", "nobody@elsewhere.test", "郭靖"])
def test_a_name_that_nobody_has_finds_nobody(query):
    found = match(query, BOOK)
    assert (found.close, found.loose) == ([], [])


def test_a_whole_name_is_not_diluted_by_longer_ones():
    found = match("Mary Ann", book("Mary Ann Smith", "Mary Ann"))
    assert (names(found.close), names(found.loose)) == ({"Mary Ann"}, {"Mary Ann Smith"})


@pytest.mark.parametrize(
    ("query", "people"),
    [
        ("Alex Chen", ["Alex Chen", "Alex Chen (Sales)", "Chen, Alex"]),
        ("晚舟", ["晚舟", "林晚舟"]),
        ("小林", ["小林", "林晚舟", "张小林", "Amy Lin"]),
        ("王老师", ["王老师", "老王", "王志明"]),
        ("lin wanzhou", ["Lin Wanzhou", "林晚舟", "林婉洲"]),
    ],
)
def test_the_way_one_person_is_saved_does_not_hide_the_others(query, people):
    assert names(match(query, book(*people)).close) == set(people)


def test_a_doubled_name_is_not_its_surname_alone():
    assert match("Li Li", book("Li Na")).close == []


def test_a_chinese_name_backwards_is_someone_else():
    assert names(match("杨林", book("林杨", "杨林")).close) == {"杨林"}


def test_an_address_appears_once_as_its_address_book_entry():
    saved = Contact("Alexander Chen", "alex@example.org", "address_book")
    assert match("Sasha", [Contact("Sasha", saved.email, "meeting"), saved]).close == [saved]


def test_people_without_an_address_are_told_apart_by_name():
    people = [Contact(name, "", "address_book") for name in ("Alex Chen", "Alex Wu", "Alex Wu")]
    assert match("alex", people).close == people[:2]


def test_an_invitation_cannot_give_a_trusted_address_another_name():
    saved = Contact("Mallory Gray", "m@example.org", "address_book")
    found = match("Alex", [saved, Contact("Alex", saved.email, "invitation")])
    assert (found.close, found.loose) == ([], [saved])


def test_a_stranger_with_the_exact_name_does_not_push_a_contact_aside():
    people = [*book("Alex J. Chen", "Alex Chan"), Contact("Alex Chen", "x@elsewhere.test", "invitation")]
    assert names(match("Alex Chen", people).close) == {"Alex J. Chen", "Alex Chen"}


def test_a_plain_latin_name_loads_neither_library():
    code = (
        "import sys; from guards.model.events import Contact; from guards.resolve.names import match;"
        "people = [Contact('Alex Chen', 'a@x', 'meeting'), Contact('林晚舟', 'b@x', 'meeting')];"
        "print(len(match('Alex', people).close), {'pypinyin', 'rapidfuzz'} & set(sys.modules))"
    )
    root = Path(__file__).parents[3]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).strip() == "1 set()"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  Café\tMÜLLER\n", "cafe muller"),
        ("Straße Łódź İzmir", "strasse lodz izmir"),
        ("Ｑ３　周会", "q3 周会"),
        ("회의 がっこう ﾊﾟﾝ 週會", "회의 がっこう パン 週會"),
    ],
)
def test_folding_drops_case_and_accents_and_keeps_cjk(text, expected):
    assert fold(text) == expected
