"""Lists and searches a person's plans of the last seven days, for the review page."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from typing import Generic, TypeVar

from adapters.ledger.plan_list import PlanLister
from guards.plans.aftermath import Aftermath
from guards.plans.lifecycle import PlanRecord
from guards.plans.search import PlanTerms, matching_steps
from guards.plans.visibility import Visibility
from server.flows import saved_grants
from server.flows.call import Call
from server.flows.hindsight import Hindsight
from server.flows.history import AT_ONCE, fills_a_load
from server.flows.review import PlanReview
from server.runtime import memory
from server.runtime.context import Service, now

T = TypeVar("T")

PAGE = 40  # plans

_BATCH = PAGE + 1  # one more tells whether there is another page
_LOOK_SECONDS = 4  # for reading the calendar, where a request went unanswered

SearchIndex = dict[str, PlanTerms | None]  # by plan id. A plan is frozen, so no entry goes out of date
_Matches = Mapping[str, Sequence[int]]  # by plan id, the positions of the steps that a search found


@dataclass(frozen=True)
class ListedPlan:
    after: Aftermath
    matches: Sequence[int]  # the positions of the steps that the search found


@dataclass(frozen=True)
class Listing(Generic[T]):
    """The waiting plans, whatever was searched for, and one page of the others."""

    waiting: Sequence[T]
    earlier: Sequence[T]
    has_older: bool


@dataclass(frozen=True)
class PlanList:
    """One reader's plans. `index` may outlast this, and holds nothing that depends on their policy."""

    review: PlanReview
    index: SearchIndex = field(default_factory=dict)

    async def version(self) -> str:
        """Return a text that changes when the list does. It loads no plan."""
        plans = await self._lister(await self.review.visibility()).version()
        return f"{plans}-{len(await self.grants())}"

    async def grants(self) -> list[saved_grants.Listed]:
        """Return the grants that the reader has saved."""
        service, visible = self.review.service, await self.review.visibility()
        return await saved_grants.listed(service.ledger, service.settings, visible.users)

    async def revoke(self, name: str) -> None:
        """Remove a saved grant, if the reader still has it."""
        service, visible = self.review.service, await self.review.visibility()
        await saved_grants.revoke(service.ledger, service.settings, visible.users, name, self.review.channel)

    async def page(self, show: Callable[[ListedPlan], T], query: str = "", number: int = 0) -> Listing[T]:
        """Return the listing for a search, or without one for all plans. Pages count from 0.

        It has what `show` makes of each plan, so that only a few plans are held at a time.
        """
        service, visible = self.review.service, await self.review.visibility()
        lister = self._lister(visible)
        waits = await lister.ids()
        for gone in self.index.keys() - waits.keys():
            del self.index[gone]
        reader = _Reader(service, lister, visible, self.index, show, is_front=not (query or number))
        waiting = await reader.allowed([key for key in waits if waits[key]], PAGE)
        others, end = [key for key in waits if key not in waiting], (number + 1) * PAGE
        allowed = await reader.allowed(others, len(others) if query else end + 1, with_words=bool(query))
        matches = await service.run_in_thread(partial(matching_steps, allowed, query)) if query else {}
        found = [key for key in allowed if not query or key in matches]
        return Listing(
            waiting=await reader.shown(list(waiting), matches),
            earlier=await reader.shown(found[end - PAGE : end], matches),
            has_older=len(found) > end,
        )

    def _lister(self, visible: Visibility) -> PlanLister:
        return PlanLister(self.review.service.ledger.database, visible.users, now())


class _Reader(Generic[T]):
    """Loads the plans of one listing, a few at a time.

    For the first page of all plans, which `is_front`, a plan is shown as it is indexed, and so loaded once.
    """

    def __init__(
        self,
        service: Service,
        lister: PlanLister,
        visible: Visibility,
        index: SearchIndex,
        show: Callable[[ListedPlan], T],
        *,
        is_front: bool,
    ) -> None:
        self._service, self._lister, self._index = service, lister, index
        self._allows, self._show, self._is_front = cache(visible.allows_places), show, is_front
        self._hindsight = Hindsight.for_call(Call(service), visible.users, _LOOK_SECONDS)
        self._shown: dict[str, T] = {}

    async def allowed(
        self, ids: Sequence[str], most: int, *, with_words: bool = False
    ) -> dict[str, PlanTerms]:
        """Return the first `most` of these plans that the reader may see. Only those are loaded."""
        allowed: dict[str, PlanTerms] = {}
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            unread = [key for key in batch if not self._is_indexed(key, with_words)]
            await self._load(unread, partial(self._add_to_index, with_words))
            allowed |= {key: terms for key in batch if (terms := self._terms_if_allowed(key))}
            if len(allowed) >= most:
                break
        return dict(islice(allowed.items(), most))

    async def shown(self, ids: Sequence[str], matches: _Matches) -> list[T]:
        """Return what is shown of these plans, which have to be allowed ones."""
        await self._load([key for key in ids if key not in self._shown], partial(self._add_to_shown, matches))
        return [self._shown[key] for key in ids if key in self._shown]

    def _is_indexed(self, key: str, with_words: bool) -> bool:
        terms = self._index.get(key)
        return key in self._index and not (with_words and terms and not terms.steps)

    def _terms_if_allowed(self, key: str) -> PlanTerms | None:
        terms = self._index.get(key)
        return terms if terms and self._allows(terms.places) else None

    async def _load(self, ids: Sequence[str], use: Callable[[Sequence[PlanRecord]], Awaitable[None]]) -> None:
        while ids and (records := await self._lister.records(ids, AT_ONCE)):
            await use(records)
            ids, is_large = ids[ids.index(records[-1].id) + 1 :], fills_a_load(records)
            records.clear()  # before the next are loaded
            if is_large:
                memory.next_part()

    async def _add_to_index(self, with_words: bool, records: Sequence[PlanRecord]) -> None:
        found = await self._service.run_in_thread(partial(_indexed, records, with_words))
        # A search may have stored fuller terms meanwhile.
        self._index.update({key: each for key, each in found.items() if with_words or key not in self._index})
        if self._is_front:
            await self._add_to_shown({}, [each for each in records if self._terms_if_allowed(each.id)])

    async def _add_to_shown(self, matches: _Matches, records: Sequence[PlanRecord]) -> None:
        run_in_thread, hindsight = self._service.run_in_thread, self._hindsight
        readable = await run_in_thread(lambda: [record for record in records if record.plan])
        hindsight.know(readable)
        listed = {
            each.id: ListedPlan(await hindsight.of(each), matches.get(each.id, ())) for each in readable
        }
        hindsight.forget_settled()
        self._shown |= await run_in_thread(lambda: {key: self._show(each) for key, each in listed.items()})


def _indexed(records: Sequence[PlanRecord], with_words: bool) -> SearchIndex:
    return {r.id: PlanTerms.of(r.plan, with_words=with_words) if r.plan else None for r in records}
