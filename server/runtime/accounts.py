"""Signs in to configured accounts. This is the only part of the runtime that knows what kind each is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256

import anyio
from anyio import to_thread

from adapters.account.protocol import Account
from adapters.dav.account import CalDavAccount
from adapters.dav.connection import Connection
from adapters.dav.credentials import Credentials, Password
from adapters.dav.discovery import Principal, discover
from adapters.ledger.store import Ledger
from guards.model.calendars import Identity, is_mail, principal_path
from guards.model.i18n import say
from guards.model.results import Failed
from server.config.mcpb import with_likely_cause
from server.config.passwords import stored_password
from server.config.settings import Account as AccountSettings
from server.config.settings import AccountWithPassword, environment
from server.runtime.failures import explained

_JOIN_SECONDS = 3.0  # a sign-in that has taken longer may hang, while a new one would be answered


@dataclass
class _SignIn:
    """One attempt to sign in, whose outcome serves every call that comes while it is young."""

    began: float = field(default_factory=anyio.current_time)
    ended: anyio.Event = field(default_factory=anyio.Event)
    failure: Failed | None = None

    def may_be_joined(self) -> bool:
        return not self.ended.is_set() and anyio.current_time() - self.began < _JOIN_SECONDS


class SignedInAccounts:
    """One user's accounts. Each is signed in to when it is first needed, and then kept."""

    def __init__(self, ledger: Ledger) -> None:
        self.by_name: dict[str, Account] = {}
        self.heard_at: dict[str, float] = {}  # by name, when the server last answered a request to sign in
        self._ledger = ledger
        self._latest: dict[str, _SignIn] = {}

    async def get(self, configured: AccountSettings, timeout_seconds: float) -> Account:
        """Return an account, signing in first if that has not been done."""
        name = configured.name
        while name not in self.by_name:
            if (attempt := self._latest.get(name)) and attempt.may_be_joined():
                await attempt.ended.wait()
            else:
                attempt = self._latest[name] = _SignIn()
                await self._sign_in(attempt, configured, timeout_seconds)
            if attempt.failure and name not in self.by_name:
                raise attempt.failure
        return self.by_name[name]

    async def _sign_in(self, attempt: _SignIn, configured: AccountSettings, timeout_seconds: float) -> None:
        def heard() -> None:
            self.heard_at[configured.name] = anyio.current_time()

        account = None
        try:
            account = await sign_in(configured, timeout_seconds, heard)
            await self._ledger.remember_login(_login_key(configured), account.me.user)
            self.by_name.setdefault(configured.name, account)
        except Failed as failure:
            attempt.failure = failure
        finally:
            attempt.ended.set()
            if account and account is not self.by_name.get(
                configured.name
            ):  # it failed, or another was first
                with anyio.CancelScope(shield=True):
                    await account.aclose()

    async def user_of(self, configured: AccountSettings) -> str | None:
        """Return an account's user without signing in: the present one, or else that of the last sign-in."""
        if account := self.by_name.get(configured.name):
            return account.me.user
        return await self._ledger.user_of(_login_key(configured))

    async def aclose(self) -> None:
        for account in self.by_name.values():
            await account.aclose()


async def sign_in(
    configured: AccountSettings, timeout_seconds: float, on_reply: Callable[[], None] | None = None
) -> CalDavAccount:
    """Connect to an account and find out who the user is there. The caller closes the account.

    `on_reply` is called for each reply until then.
    """
    password = await to_thread.run_sync(password_of, configured)
    connection = Connection(
        configured.url,
        _credentials(configured, password, timeout_seconds),
        ca_file=configured.ca_file,
        allow_http=configured.allow_http,
        timeout=timeout_seconds,
        via=configured.via if isinstance(configured, AccountWithPassword) else None,
    )
    connection.on_reply = on_reply
    try:
        with explained():
            principal = await discover(connection)
    except BaseException as error:
        with anyio.CancelScope(shield=True):
            await connection.aclose()
        if isinstance(error, Failed):
            raise with_likely_cause(error, password) from None
        raise
    connection.on_reply = None
    return CalDavAccount(connection, principal, _identity(configured, principal))


def _credentials(configured: AccountSettings, password: str, timeout_seconds: float) -> Credentials:
    read_again = partial(password_of, configured)
    if not configured.client_id:
        return Password(configured.username, password, read_again)
    from adapters.dav import oauth

    client = oauth.Client(configured.url, configured.client_id, configured.ca_file, timeout_seconds)
    return oauth.Bearer(client, password, read_again)


def _identity(configured: AccountSettings, principal: Principal) -> Identity:
    known = [configured.email, *configured.other_emails, *principal.addresses]
    if "@" in configured.username and not any(map(is_mail, filter(None, known))):
        known.insert(0, configured.username.lower())
    # With no mail address, the principal stands for the user as an organizer (RFC 6638, 2.4.1).
    addresses = [principal.url if a.startswith("/") else a for a in filter(None, known)] or [principal.url]
    addresses += map(principal_path, [principal.url, *(a for a in principal.addresses if a.startswith("/"))])
    return Identity(
        account=configured.name,
        user=principal.user,
        name=principal.name,
        addresses=tuple(dict.fromkeys(addresses)),
        schedules=principal.schedules,
        profile=principal.profile.name,
    )


def _login_key(configured: AccountSettings) -> str:
    return sha256(f"{configured.url} {configured.username}".encode()).hexdigest()


def password_of(account: AccountSettings) -> str:
    """Read an account's password from wherever its configuration says. This may block."""
    if isinstance(account, AccountWithPassword):
        return account.password
    if account.password_env:
        if password := environment().get(account.password_env):
            return password
        raise Failed(
            "not_configured", say("The variable {name} holds no password.", name=account.password_env)
        )
    return stored_password(account)
