"""Signing in to an account: its password, its connection and who the user is there."""

from dataclasses import dataclass

import anyio
from anyio import to_thread

from adapters.dav import discovery
from adapters.dav.connection import Connection
from guards.model.calendars import Identity, is_mail
from guards.model.i18n import say
from guards.model.results import Failed
from server.config.mcpb import with_likely_cause
from server.config.passwords import stored_password
from server.config.settings import Account, AccountWithPassword, environment


@dataclass(frozen=True)
class Session:
    """A signed-in account."""

    connection: Connection
    principal: discovery.Principal
    me: Identity


async def sign_in(account: Account, timeout_seconds: float) -> Session:
    password = await to_thread.run_sync(password_of, account)
    connection = Connection(
        account.url,
        account.username,
        password,
        ca_file=account.ca_file,
        allow_http=account.allow_http,
        timeout=timeout_seconds,
        via=account.via if isinstance(account, AccountWithPassword) else None,
    )
    try:
        principal = await discovery.discover(connection)
    except BaseException as error:
        with anyio.CancelScope(shield=True):
            await connection.aclose()
        if isinstance(error, Failed):
            raise with_likely_cause(error, password) from None
        raise
    known = [account.email, *account.other_emails, *principal.addresses]
    if "@" in account.username and not any(map(is_mail, filter(None, known))):
        known.insert(0, account.username.lower())
    # With no mail address, the principal stands for the user as an organizer (RFC 6638, 2.4.1).
    addresses = [principal.url if a.startswith("/") else a for a in filter(None, known)] or [principal.url]
    me = Identity(
        account.name, principal.user, principal.name, tuple(dict.fromkeys(addresses)), principal.schedules
    )
    return Session(connection, principal, me)


def password_of(account: Account) -> str:
    if isinstance(account, AccountWithPassword):
        return account.password
    if account.password_env:
        if password := environment().get(account.password_env):
            return password
        raise Failed(
            "not_configured", say("The variable {name} holds no password.", name=account.password_env)
        )
    return stored_password(account)
