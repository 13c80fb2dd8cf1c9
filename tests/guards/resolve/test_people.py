import pytest

from guards.model.events import Contact
from guards.model.results import Questions
from guards.resolve.people import resolve

BOOK = [Contact("Alex Chen", "alex@example.org", "address_book")]


def invited(text):
    questions = Questions()
    guests = resolve([text], BOOK, "attendees", questions, complete=True)
    assert bool(guests) != questions.about("attendees")
    return [guest.email for guest in guests]


@pytest.mark.parametrize(
    "text", ["Lin@Example.org", "林晚舟 <lin@example.org>", "MAILTO:lin@example.org", "ｌｉｎ＠example.org；"]
)
def test_an_address_is_read_however_it_is_typed(text):
    assert invited(text) == ["lin@example.org"]


@pytest.mark.parametrize(
    "text",
    [
        "lin@example.org 老师",
        "lin@example.org too",
        "林晚舟lin@example.org",
        "l(i)n@example.org",
        "小mailto:a@b.c",
    ],
)
def test_words_beside_an_address_never_become_part_of_it(text):
    assert invited(text) == []


@pytest.mark.parametrize("text", ["小 总", "(" * 497 + "a@b"], ids=["a title with no name", "brackets"])
def test_what_names_nobody_is_a_question(text):
    assert invited(text) == []
