"""How long a call waits for a request that has hung before."""

import anyio
import pytest

from server.runtime.stalls import Stalls

pytestmark = pytest.mark.anyio


async def test_a_full_wait_follows_progress_or_success_and_a_short_one_follows_neither(monkeypatch):
    monkeypatch.setattr("server.runtime.stalls.PATIENCE_WITH_STALLED", 0)
    stalls = Stalls()

    async def is_waited_for(copied, *, hangs=True):
        with stalls.waiting("me", "address_books", 0.05, lambda: copied):
            is_full = anyio.current_effective_deadline() > anyio.current_time()
            if hangs:
                await anyio.sleep_forever()
        return is_full

    assert [await is_waited_for(n) for n in (100, 100, 100, 200, 200)] == [True, True, False, False, True]
    assert [await is_waited_for(0, hangs=False) for _ in range(2)] == [False, True]
