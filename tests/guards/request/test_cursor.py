import base64
from datetime import UTC, datetime, timedelta

import pytest

from guards.model.results import NeedsClarification
from guards.request.arguments import ListEvents
from guards.request.cursor import Cursor, resume

START = datetime(2031, 3, 3, tzinfo=UTC)


def cursor(**changes):
    fields = {"search": {}, "start": START, "end": START + timedelta(days=7), "after": (START, "abcdefghij")}
    return Cursor(**fields | changes)


def test_a_cursor_with_one_wrong_digit_is_refused_rather_than_skipping_events():
    data = base64.urlsafe_b64decode(cursor().encode() + "==")
    miscopied = data.replace(b'["2031-03-03', b'["2031-03-08')
    with pytest.raises(NeedsClarification):
        resume(ListEvents(cursor=base64.urlsafe_b64encode(miscopied).decode()))


@pytest.mark.parametrize("changes", [{"search": {"query": "\x00"}}, {"end": START - timedelta(days=1)}])
def test_a_cursor_carries_no_search_that_arguments_could_not(changes):
    with pytest.raises(NeedsClarification):
        resume(ListEvents(cursor=cursor(**changes).encode()))


def test_a_list_goes_on_after_an_event_that_began_centuries_ago():
    ancient = cursor(after=(datetime(1601, 1, 1, tzinfo=UTC), "abcdefghij"))
    assert resume(ListEvents(cursor=ancient.encode()))[1] == ancient
