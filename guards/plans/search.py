"""Finds the steps of stored plans by the words that name their events, guests and calendars."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from guards.model.calendars import CalendarRef
from guards.model.text import fold
from guards.plans.plan import Plan, Step, versions_in
from guards.query.agenda import participants
from guards.query.index_terms import heading
from guards.query.search import found_in


@dataclass(frozen=True, slots=True)
class PlanTerms:
    """What a search needs of a plan. Its warnings are left out, since they may quote a concealed event."""

    places: frozenset[CalendarRef]
    steps: tuple[str, ...]  # the folded words of each, or empty until a search needs them

    @classmethod
    def of(cls, plan: Plan, *, with_words: bool) -> "PlanTerms":
        words = (" ".join(dict.fromkeys(_words(step))) for step in plan.steps if with_words)
        return cls(frozenset(plan.places()), tuple(words))


def matching_steps(plans: Mapping[str, PlanTerms], query: str) -> dict[str, list[int]]:
    """Return the positions of the steps that `query` finds, by the id of their plan."""
    texts = {(key, number): text for key, terms in plans.items() for number, text in enumerate(terms.steps)}
    matches: dict[str, list[int]] = {}
    for plan_id, number in sorted(found_in(texts, query)):
        matches.setdefault(plan_id, []).append(number)
    return matches


def _words(step: Step) -> Iterator[str]:
    yield from (fold(place.server_name) for place in step.places)
    for details in (*versions_in(step.before), *versions_in(step.after)):
        yield heading(details)
        yield from (fold(f"{person.name} {person.email}") for person in participants(details))
