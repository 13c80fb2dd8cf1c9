"""What a server answered, and what to tell a person when it is not what was asked for."""

from collections.abc import Mapping
from dataclasses import dataclass

from guards.model.i18n import say
from guards.model.results import Failed

GONE = (404, 410)
# Answers that say nothing about the request itself, so that asking in another way cannot help.
OUTAGES = (401, 429, 502, 503, 504)


@dataclass(frozen=True, slots=True)
class Reply:
    url: str
    status: int
    headers: Mapping[str, str]  # names in lower case
    body: bytes

    @property
    def is_page(self) -> bool:
        """A sign-in form, a captive portal or a web server's own page."""
        return self.body[:200].lstrip().lower().startswith((b"<!doctype html", b"<html"))


class InvalidReply(Failed):
    """A reply that a single odd object may have spoiled."""


class Undelivered(Failed):
    """The request certainly never left this machine."""


def is_fault(status: int) -> bool:
    """Unlike a refusal, it may pass."""
    return status == 429 or (status >= 500 and status != 501)


def refusal(reply: Reply) -> Failed:
    """Why `reply` is of no use. Nothing of its body is quoted: that may hold anything."""
    status = reply.status
    if status == 401:
        return Failed(
            "auth_failed",
            say(
                "The calendar server did not accept the user name or password. Check both; "
                "many providers need an app password."
            ),
        )
    if status in (429, 502, 503, 504):
        return Failed(
            "unreachable",
            say("The calendar server is down or busy (HTTP {status}). Try again shortly.", status=status),
        )
    if status < 300:
        return page() if reply.is_page else garbled()
    return Failed("refused", _refused_because(status))


def _refused_because(status: int) -> str:
    if status < 400:
        return say("The calendar server redirected the request elsewhere. Check the account's address.")
    if status == 403:
        return say("The calendar server does not allow this account to do that. Check its rights there.")
    if status in GONE:
        return say(
            "The calendar server has nothing at that address. The calendar may have been deleted; "
            "otherwise check the account's address."
        )
    if status == 507:
        return say("The calendar server has reached a limit on space or results. Check the account's quota.")
    if status >= 500:
        return say(
            "The calendar server had an error (HTTP {status}). Try again, or tell its administrator.",
            status=status,
        )
    return say(
        "The calendar server refused the request (HTTP {status}). Its log or its administrator can say why.",
        status=status,
    )


def page() -> Failed:
    return Failed(
        "unreachable",
        say(
            "An HTML page came back in place of calendar data. Check that the address is the CalDAV "
            "address, and that this network does not need a sign-in."
        ),
    )


def garbled() -> InvalidReply:
    return InvalidReply(
        "unreachable",
        say("The calendar server's reply could not be read. Try again, and check the account's address."),
    )


def too_large(limit: int) -> InvalidReply:
    return InvalidReply(
        "refused",
        say(
            "The calendar server's reply is too large (over {megabytes} MB). "
            "Remove large attachments, or split the calendar.",
            megabytes=limit // 1_000_000,
        ),
    )
