"""The cookie by which a browser stays signed in."""

from datetime import timedelta

from starlette.requests import Request
from starlette.responses import Response

from server.hosted.core import paths


def of(request: Request) -> str:
    """Return the request's session cookie, or an empty string."""
    return request.cookies.get(_name(request), "")


def put(request: Request, reply: Response, value: str, lasts: timedelta) -> None:
    """Set the session cookie on `reply`.

    Cookies ignore ports, so on loopback its path keeps it from being sent to a client's own callback.
    """
    secure, seconds = _is_secure(request), int(lasts.total_seconds())
    path = "/" if secure else paths.PAGES
    reply.set_cookie(_name(request), value, seconds, path=path, secure=secure, httponly=True, samesite="lax")


def _name(request: Request) -> str:
    return "__Host-calwarden" if _is_secure(request) else "calwarden"  # no sibling domain can plant the first


def _is_secure(request: Request) -> bool:
    return str(request.state.origin).startswith("https://")
