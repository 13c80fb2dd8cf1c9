"""The one module that writes. Each call sends one conditional request, once, and never raises."""

from dataclasses import dataclass, field
from typing import Literal

from adapters.dav.connection import Connection
from adapters.dav.etags import strong
from adapters.dav.replies import GONE, Reply, Undelivered, refusal
from guards.model.i18n import say
from guards.model.results import Failed

_CALENDAR = {"Content-Type": "text/calendar; charset=utf-8"}


@dataclass(frozen=True)
class Sent:
    """`lost` may or may not have been applied. `failure` is None for `accepted` and `stale`."""

    outcome: Literal["accepted", "stale", "refused", "not_sent", "lost"]
    failure: Failed | None = None
    etag: str = field(default="", compare=False)  # of what was stored, where the server gave one


async def create(connection: Connection, url: str, data: bytes) -> Sent:
    return await _send(connection, "PUT", url, data, {**_CALENDAR, "If-None-Match": "*"})


async def replace(connection: Connection, url: str, etag: str, data: bytes) -> Sent:
    return await _send(connection, "PUT", url, data, {**_CALENDAR, "If-Match": etag})


async def delete(connection: Connection, url: str, etag: str) -> Sent:
    return await _send(connection, "DELETE", url, b"", {"If-Match": etag})


async def move(connection: Connection, url: str, etag: str, destination: str) -> Sent:
    """Radicale and Xandikos ignore `etag` here: they move whatever the object has become."""
    headers = {"If-Match": etag, "Destination": destination, "Overwrite": "F"}
    return await _send(connection, "MOVE", url, b"", headers)


async def _send(connection: Connection, method: str, url: str, data: bytes, headers: dict[str, str]) -> Sent:
    if headers.get("If-Match") == "":
        message = say(
            "The calendar server gives no usable ETag for this event, so a change could overwrite "
            "someone else's. Change it in your calendar app."
        )
        return Sent("not_sent", Failed("refused", message))
    try:
        connection.permit(headers.get("Destination", url))
        reply = await connection.send(method, url, data, headers)
    except Undelivered as failure:
        return Sent("not_sent", failure)
    except Failed as failure:
        return Sent("lost", failure)
    return _judge(reply, existing="If-Match" in headers)


def _judge(reply: Reply, *, existing: bool) -> Sent:
    status = reply.status
    if status in (201, 204) or (status == 200 and not reply.is_page):
        return Sent("accepted", etag=strong(reply.headers.get("etag", "")))
    if 400 <= status < 500 and (objection := _objection(reply)):
        return Sent("refused", Failed("refused", objection))
    if status == 412 or (existing and status in GONE):
        return Sent("stale")
    # A bare 503 may come from a gateway that lost the server after handing the request over.
    if 300 <= status < 500 or status in (500, 501, 507) or (status == 503 and "retry-after" in reply.headers):
        return Sent("refused", refusal(reply))
    return Sent("lost", refusal(reply))


def _objection(reply: Reply) -> str | None:
    """A failed CalDAV precondition (RFC 4791, 5.3.2.1). Xandikos sends these as 412, like a stale ETag."""
    if b"no-uid-conflict" in reply.body or b"unique-scheduling-object-resource" in reply.body:
        return say("The calendar server already holds this event elsewhere. Look for that copy.")
    if b"valid-calendar-" in reply.body or b"supported-calendar-" in reply.body:
        return say(
            "The calendar server does not accept this event's data. Make the change in your calendar app."
        )
    if b"scheduling-object-change" in reply.body or b"attendee-allowed" in reply.body:  # the latter: Xandikos
        return say("The calendar server does not allow this change to a meeting. Ask its organizer.")
    if b"max-resource-size" in reply.body or reply.status == 413:
        return say("The event is larger than the calendar server allows. Shorten its description.")
    return None
