"""Questions are gathered while a call goes on, and asked together."""

import pytest

from guards.model.results import Blocked, NeedsClarification, Question, Questions

WHEN, WHO = Question("start", "missing", "When?"), Question("attendees", "ambiguous", "Who?")


def stop_with(stop):
    raise stop


def test_every_attempts_question_is_asked_before_any_value_is_used():
    questions = Questions()
    assert questions.attempt(stop_with, NeedsClarification(WHEN)) is None
    number = questions.attempt(int, "ff", base=16)
    questions.attempt(stop_with, NeedsClarification(WHO, WHEN))
    with pytest.raises(NeedsClarification) as unclear:
        questions.settled(number)
    assert (number, unclear.value.questions) == (255, (WHEN, WHO))


def test_a_refusal_is_not_gathered():
    with pytest.raises(Blocked):
        Questions().attempt(stop_with, Blocked("too_large", "Too large."))


def test_with_nothing_to_ask_even_an_empty_value_is_settled():
    assert Questions().settled("") == ""
