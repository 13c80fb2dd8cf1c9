"""Reads the object that a preview probably changes while the calendars are being listed.

That spares a round trip to a distant server. The guess comes from the mirror as it was before the call, and
decides nothing: the object is used only if the request turns out to mean it.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import anyio

from guards.model.calendars import Resource
from guards.model.results import Failed
from guards.plans.plan import Intent, OnEvent
from guards.query.agenda import AgendaEntry
from guards.request.arguments import Preview, Target
from server.flows import target
from server.flows.call import Call
from server.flows.selection import is_of_several
from server.runtime.context import Service
from server.runtime.snapshot import Snapshot, unsynced

log = logging.getLogger(__name__)

FRESH_SECONDS = 1.0  # a plan that is built on an older read would be outdated more often


@dataclass
class LikelyTarget:
    """One early read, in the background. Nothing waits for it unless the guess was right."""

    _entry: AgendaEntry | None = None
    _outcome: Resource | Failed | None = None
    _ended_at: float = 0
    _ended: anyio.Event = field(default_factory=anyio.Event)

    @classmethod
    def of(cls, service: Service, request: Preview) -> "LikelyTarget":
        """Begin the read, if `request` names one event that can be found without the address books."""
        likely = cls()
        if (
            isinstance(request, Target)
            and not (is_of_several(request) or request.match_person or request.extend_plan)
            and not service.is_patient
            and any(account.is_distant for account in service.sessions.values())
        ):
            service.background.start_soon(likely._read, service, request)
        return likely

    async def among(self, intents: Sequence[Intent], synced: Snapshot) -> dict[str, Resource | None]:
        """Return the object by its URL, if one of `intents` changes it and it is the version in `synced`.

        Raises if it could not be read.
        """
        entry = self._entry
        if not (entry and any(isinstance(each, OnEvent) and each.url == entry.url for each in intents)):
            return {}
        await self._ended.wait()
        if self._outcome is None or anyio.current_time() - self._ended_at > FRESH_SECONDS:
            return {}
        if isinstance(self._outcome, Failed):
            raise self._outcome
        return {entry.url: self._outcome} if self._outcome.etag == synced.etag_of(entry) else {}

    async def _read(self, service: Service, request: Target) -> None:
        try:
            if entry := await _guess(service, request):
                self._entry = entry
                self._outcome = await service.fetch_one(entry.calendar, entry.url)
        except Failed as failure:
            if failure.reason != "auth_failed":  # the listing may have renewed the password
                self._outcome = failure
        except Exception as error:  # the preview meets it again, if it matters
            log.debug("no event was read ahead: %s", type(error).__name__)
        self._ended_at = anyio.current_time()
        self._ended.set()


async def _guess(service: Service, request: Target) -> AgendaEntry | None:
    if not (snapshot := unsynced(service)):
        return None
    call = Call(service)  # whose questions nobody is asked
    choice = await target.choose(call, snapshot, service.run_in_thread, request, service.settings.zone)
    return choice.event.entry if choice.event else None
