"""Writes to an account. Only the commit flow may import this module, which import-linter enforces."""

from adapters.account.errors import ReadOnlyAccount
from adapters.account.protocol import Account, Sent
from adapters.dav import writes
from adapters.dav.account import CalDavAccount
from guards.plans.plan import Step


async def write(account: Account, step: Step, etag: str) -> Sent:
    """Send `step` once, as one request that is conditional on `etag` or, for a new object, on its absence."""
    if not isinstance(account, CalDavAccount):
        return Sent("not_sent", ReadOnlyAccount())
    connection = account.connection
    if step.method == "delete":
        return await writes.delete(connection, step.url, etag)
    if step.destination:
        return await writes.move(connection, step.url, etag, step.destination)
    assert step.after
    if step.method == "create":
        return await writes.create(connection, step.url, step.after)
    return await writes.replace(connection, step.url, etag, step.after)
