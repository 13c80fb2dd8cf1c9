"""Where a cut list goes on. A cursor carries its whole search, and no calendar data."""

import base64
import zlib
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, Field

from guards.model.events import Span
from guards.model.i18n import say
from guards.model.results import NeedsClarification, Question
from guards.request.arguments import ListEvents
from guards.request.validation import validate

Moment = Annotated[
    AwareDatetime, Field(gt=datetime(1800, 1, 1, tzinfo=UTC), lt=datetime(2300, 1, 1, tzinfo=UTC))
]
_SEARCH = {"start", "end", "query", "person", "calendar", "timezone"}


class Cursor(BaseModel, defer_build=True):
    search: dict[str, str]
    start: Moment  # the range as it was first read, since "today" moves
    end: Moment
    after: tuple[AwareDatetime, str]

    @property
    def window(self) -> Span:
        return Span(self.start, self.end)

    def encode(self) -> str:
        return base64.urlsafe_b64encode(_checked(self.model_dump_json().encode())).decode().rstrip("=")


def search_of(request: ListEvents) -> dict[str, str]:
    return request.model_dump(include=_SEARCH, exclude_none=True)


def resume(request: ListEvents) -> tuple[ListEvents, Cursor | None]:
    """The request with its cursor's search filled in."""
    if request.cursor is None:
        return request, None
    cursor = _decode(request.cursor)
    if cursor and search_of(request).items() <= cursor.search.items():
        resumed, _ = validate(ListEvents, cursor.search | {"limit": request.limit})
        if search_of(resumed) == cursor.search:
            return resumed, cursor
    question = say("That cursor does not belong to this search. Leave it out to start from the beginning.")
    raise NeedsClarification(Question("cursor", "invalid", question))


def _decode(text: str) -> Cursor | None:
    try:
        data = base64.urlsafe_b64decode(text + "==")
        cursor = Cursor.model_validate_json(data[:-4])
    except ValueError:
        return None
    return cursor if data == _checked(data[:-4]) and cursor.start < cursor.end else None


def _checked(data: bytes) -> bytes:
    """A model copies a cursor by hand, and one wrong letter would skip events without a word."""
    return data + zlib.crc32(data).to_bytes(4)
