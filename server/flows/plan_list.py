"""Lists and searches a person's plans of the last seven days, for the review page."""

from collections.abc import Awaitable, Callable, Sequence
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
from server.runtime.context import now

T = TypeVar("T")

PAGE = 40  # plans

_BATCH = PAGE + 1  # one more tells whether there is another page
_LOOK_SECONDS = 4  # for reading the calendar, where a request went unanswered

SearchIndex = dict[str, PlanTerms | None]  # by plan id. A plan is frozen, so no entry goes out of date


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
        waiting = await self._allowed(lister, visible, [key for key in waits if waits[key]], PAGE)
        others, end = [key for key in waits if key not in waiting], (number + 1) * PAGE
        allowed = await self._allowed(
            lister, visible, others, len(others) if query else end + 1, with_words=bool(query)
        )
        matches = await service.run_in_thread(partial(matching_steps, allowed, query)) if query else {}
        found = [key for key in allowed if not query or key in matches]
        hindsight = Hindsight.for_call(Call(service), visible.users, _LOOK_SECONDS)

        async def shown(records: Sequence[PlanRecord]) -> dict[str, T]:
            records = await service.run_in_thread(lambda: [record for record in records if record.plan])
            hindsight.know(records)
            plans = {r.id: ListedPlan(await hindsight.of(r), matches.get(r.id, ())) for r in records}
            hindsight.forget_settled()
            return await service.run_in_thread(lambda: {key: show(each) for key, each in plans.items()})

        listed = await _few_at_a_time(lister, [*waiting, *found[end - PAGE : end]], shown)
        return Listing(
            waiting=[each for key, each in listed.items() if key in waiting],
            earlier=[each for key, each in listed.items() if key not in waiting],
            has_older=len(found) > end,
        )

    def _lister(self, visible: Visibility) -> PlanLister:
        return PlanLister(self.review.service.ledger.database, visible.users, now())

    async def _allowed(
        self,
        lister: PlanLister,
        visible: Visibility,
        ids: Sequence[str],
        most: int,
        *,
        with_words: bool = False,
    ) -> dict[str, PlanTerms]:
        """Return the first `most` of these plans that the reader may see. Only those are loaded."""
        allowed: dict[str, PlanTerms] = {}
        allows = cache(visible.allows_places)

        def is_indexed(key: str) -> bool:
            terms = self.index.get(key)
            return key in self.index and not (with_words and terms and not terms.steps)

        async def indexed(records: Sequence[PlanRecord]) -> SearchIndex:
            return await self.review.service.run_in_thread(partial(_indexed, records, with_words))

        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            self.index.update(await _few_at_a_time(lister, [k for k in batch if not is_indexed(k)], indexed))
            allowed |= {
                key: terms for key in batch if (terms := self.index.get(key)) and allows(terms.places)
            }
            if len(allowed) >= most:
                break
        return dict(islice(allowed.items(), most))


def _indexed(records: Sequence[PlanRecord], with_words: bool) -> SearchIndex:
    return {r.id: PlanTerms.of(r.plan, with_words=with_words) if r.plan else None for r in records}


async def _few_at_a_time(
    lister: PlanLister, ids: Sequence[str], read: Callable[[Sequence[PlanRecord]], Awaitable[dict[str, T]]]
) -> dict[str, T]:
    """Load the plans with these ids in turn, and return all that `read` makes of them."""
    made: dict[str, T] = {}
    while ids and (records := await lister.records(ids, AT_ONCE)):
        made |= await read(records)
        ids, is_large = ids[ids.index(records[-1].id) + 1 :], fills_a_load(records)
        records.clear()  # before the next are loaded
        if is_large:
            memory.next_part()
    return made
