"""Limits on password guesses and client registrations. The counts are in the ledger, for all replicas."""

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
    """One attempt, with the most that each of its counters allows."""

    expiring: ExpiringStore
    limits: Mapping[str, int]

    async def is_allowed(self) -> bool:
        """Count the attempt, and return whether it is within the limits.

        It is counted before it is made, so that many at once do not all pass.
        """
        for key, most in self.limits.items():
            if await self.expiring.attempt(key, now(), PERIOD) > most:
                return False
        return True

    async def forgive(self) -> None:
        """Take the attempt off its counters."""
        for key in self.limits:
            await self.expiring.forgive(key)


async def guess(expiring: ExpiringStore, request: Request, username: str) -> Attempt:
    """Return the attempt of one sign-in."""
    address, user = _address(request), plain_username(username)
    limits = {
        f"guesses from {address} at {user}": GUESSES_AT_ONE_USER_FROM_ONE_ADDRESS,
        f"guesses from {address}": GUESSES_FROM_ONE_ADDRESS,
    }
    if await expiring.get(_known(request, username), now()) is None:
        limits[f"guesses at {user}"] = GUESSES_AT_ONE_USER
    return Attempt(expiring, limits)


async def remember(expiring: ExpiringStore, request: Request, username: str) -> None:
    """Note a successful sign-in, which exempts its IP address from the limit on that user."""
    await expiring.put(_known(request, username), "", now() + KNOWN_FOR)


def _known(request: Request, username: str) -> str:
    return f"signed in from {_address(request)} as {username}"


def registration(expiring: ExpiringStore, request: Request) -> Attempt:
    """Return the attempt of one client registration."""
    return Attempt(expiring, {f"registrations from {_address(request)}": REGISTRATIONS_FROM_ONE_ADDRESS})


def retry_after() -> dict[str, str]:
    return {"Retry-After": f"{PERIOD.total_seconds():.0f}"}


def _address(request: Request) -> str:
    """Return the client's IP address, or its /64 for IPv6, where one subscriber has all of that."""
    host = request.client.host if request.client else ""
    with suppress(ValueError):
        address = ipaddress.IPv6Address(host)
        return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
    return host
