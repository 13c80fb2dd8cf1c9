"""How much one plan may hold."""

from collections import Counter
from collections.abc import Mapping, Sequence

from guards.model.calendars import Resource
from guards.model.i18n import say
from guards.model.results import Blocked
from guards.plans.plan import MAX_DATES

MAX_STEPS = 500
MAX_CHANGES = 1_000  # several dates of a series are several changes in one step
MAX_VERSION_BYTES = 64_000_000  # of all the further versions that single dates make of their series


def check_size(urls: Sequence[str]) -> None:
    """Raise Blocked if changes to the objects at `urls`, one for each, are too many for one plan."""
    counts = Counter(urls)
    if len(counts) > MAX_STEPS:
        raise too_many_steps()
    if len(urls) > MAX_CHANGES:
        message = say("A plan changes at most {limit} events. Take a shorter range.", limit=MAX_CHANGES)
        raise Blocked("too_large", message)
    # Each date is edited into the object that the dates before it have grown, so the work is quadratic.
    if sum(count * count for count in counts.values() if count > 1) > MAX_DATES * MAX_DATES:
        message = say(
            "A plan changes at most {limit} single dates of one series, and fewer of several. "
            "Take a shorter range, or scope “following”.",
            limit=MAX_DATES,
        )
        raise Blocked("too_large", message)


def check_versions(urls: Sequence[str], stored: Mapping[str, Resource | None]) -> None:
    """Raise Blocked if the changes at `urls`, as for `check_size`, would copy large objects too often."""
    sizes = {url: len(each.data) for url, each in stored.items() if each}
    if sum((count - 1) * sizes.get(url, 0) for url, count in Counter(urls).items()) > MAX_VERSION_BYTES:
        message = say(
            "That series is too large, with its attachments or guests, to change so many single dates in one "
            "plan. Take a shorter range, or scope “following”."
        )
        raise Blocked("too_large", message)


def too_many_steps() -> Blocked:
    message = say("A plan holds at most {limit} writes. Split the job into several plans.", limit=MAX_STEPS)
    return Blocked("too_large", message)
