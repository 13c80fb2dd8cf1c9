"""How often a stranger may guess a password or register a client. The counts are in the ledger."""

import ipaddress
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from starlette.requests import Request

from adapters.ledger.expiring import ExpiringStore
from server.config.environment import plain_username
from server.runtime.context import now

PERIOD = timedelta(minutes=15)
GUESSES_AT_ONE_USER_FROM_ONE_ADDRESS = 5
GUESSES_AT_ONE_USER = 30  # from addresses that are new to them, so that strangers cannot keep them out
GUESSES_FROM_ONE_ADDRESS = 100  # an office has one address
REGISTRATIONS_FROM_ONE_ADDRESS = 120
KNOWN_FOR = timedelta(days=90)


@dataclass(frozen=True)
class Attempt:
    """Counted before it is made, so that many at once do not all pass."""

    notes: ExpiringStore
    limits: Mapping[str, int]

    async def is_allowed(self) -> bool:
        for key, most in self.limits.items():
            if await self.notes.attempt(key, now(), PERIOD) > most:
                return False
        return True

    async def forgive(self) -> None:
        for key in self.limits:
            await self.notes.forgive(key)


async def guess(notes: ExpiringStore, request: Request, username: str) -> Attempt:
    address, user = _address(request), plain_username(username)
    limits = {
        f"guesses from {address} at {user}": GUESSES_AT_ONE_USER_FROM_ONE_ADDRESS,
        f"guesses from {address}": GUESSES_FROM_ONE_ADDRESS,
    }
    if await notes.get(_known(request, username), now()) is None:
        limits[f"guesses at {user}"] = GUESSES_AT_ONE_USER
    return Attempt(notes, limits)


async def remember(notes: ExpiringStore, request: Request, username: str) -> None:
    await notes.put(_known(request, username), "", now() + KNOWN_FOR)


def _known(request: Request, username: str) -> str:
    return f"signed in from {_address(request)} as {username}"


def registration(notes: ExpiringStore, request: Request) -> Attempt:
    return Attempt(notes, {f"registrations from {_address(request)}": REGISTRATIONS_FROM_ONE_ADDRESS})


def retry_after() -> dict[str, str]:
    return {"Retry-After": f"{PERIOD.total_seconds():.0f}"}


def _address(request: Request) -> str:
    """One IPv6 subscriber has a whole /64."""
    host = request.client.host if request.client else ""
    with suppress(ValueError):
        address = ipaddress.IPv6Address(host)
        return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
    return host
