"""Where a cut list goes on. A cursor carries its whole search, and no calendar data."""

import base64
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, Field

from guards.events import Span
from guards.language import say
from guards.requests import ListEvents
from guards.results import Question, Unclear

MAX_RANGE = timedelta(days=3660)
Moment = Annotated[
    AwareDatetime, Field(gt=datetime(1800, 1, 1, tzinfo=UTC), lt=datetime(2300, 1, 1, tzinfo=UTC))
]
_SEARCH = {"start", "end", "query", "person", "calendar", "timezone"}


class Cursor(BaseModel, defer_build=True):
    search: dict[str, str]
    start: Moment  # the range as it was first read, since "today" moves
    end: Moment
    after: tuple[Moment, str]

    @property
    def window(self) -> Span:
        return Span(self.start, self.end)

    def encode(self) -> str:
        return base64.urlsafe_b64encode(self.model_dump_json().encode()).decode().rstrip("=")


def search_of(request: ListEvents) -> dict[str, str]:
    return request.model_dump(include=_SEARCH, exclude_none=True)


def resume(request: ListEvents) -> tuple[ListEvents, Cursor | None]:
    """The request with its cursor's search filled in."""
    if request.cursor is None:
        return request, None
    try:
        cursor = Cursor.model_validate_json(base64.urlsafe_b64decode(request.cursor + "=="))
        resumed = ListEvents.model_validate(cursor.search | {"limit": request.limit})
    except ValueError:
        cursor = None
    if cursor and search_of(request).items() <= cursor.search.items():
        return resumed, cursor
    question = say("That cursor does not belong to this search. Leave it out to start from the beginning.")
    raise Unclear(Question("cursor", "invalid", question))
