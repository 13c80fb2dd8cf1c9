"""A server's reply, and the error that it stands for when it is not what was asked for."""

from collections.abc import Mapping
from dataclasses import dataclass

from adapters.account.errors import AccountError, Garbled, HttpError, Unauthorized, WebPage

GONE = (404, 410)
# Answers that say nothing about the request itself, so that asking in another way cannot help.
OUTAGES = (401, 429, 502, 503, 504)


@dataclass(frozen=True, slots=True)
class Reply:
    """One HTTP response, read to its end."""

    url: str
    status: int
    headers: Mapping[str, str]  # names in lower case
    body: bytes

    @property
    def is_page(self) -> bool:
        """Whether the body is HTML: a sign-in form, a captive portal or a web server's own page."""
        return self.body[:200].lstrip().lower().startswith((b"<!doctype html", b"<html"))


def is_fault(status: int) -> bool:
    """Return whether `status` reports a fault that may pass, and not a refusal."""
    return status == 429 or (status >= 500 and status != 501)


def error_for(reply: Reply) -> AccountError:
    """Return the error that says why `reply` is of no use."""
    if reply.status == 401:
        return Unauthorized()
    if reply.status >= 300:
        return HttpError(reply.status)
    return WebPage() if reply.is_page else Garbled()
