"""Finds the people whom a request invites, removes or asks about."""

from collections.abc import Sequence

from guards.model.events import Person
from guards.model.i18n import say
from guards.model.results import Question, Questions
from guards.query.agenda import Event, others
from guards.query.labels import cited_people
from guards.request.arguments import PreviewUpdate
from guards.resolve import people
from server.runtime.snapshot import Snapshot


async def named_guests(
    snapshot: Snapshot, wanted: Sequence[str], field: str, questions: Questions
) -> list[Person]:
    """Return the people whom the names and addresses in `wanted` mean, and ask about the unclear ones."""
    if not wanted:
        return []
    known = await snapshot.people()
    return people.resolve(wanted, known.contacts, field, questions, complete=not known.gaps)


async def removed_guests(
    snapshot: Snapshot, request: PreviewUpdate, event: Event, added: Sequence[Person], questions: Questions
) -> list[str]:
    """Return the addresses that an update takes off the guest list. Clearing the list spares the `added`."""
    versions = [event.occurrence.details] if request.scope == "this" else event.entry.item.versions
    guests = list(
        {g.email: g for details in versions for g in others(details, event.entry.calendar)}.values()
    )
    adding = {guest.email for guest in added}
    if "attendees" in request.clear:
        return [guest.email for guest in guests if guest.email not in adding]
    contacts = (await snapshot.people()).contacts
    removed = people.among_guests(request.remove_attendees, guests, contacts, questions)
    for address in adding.intersection(removed):
        question = say(
            "{name} is both added and removed. Which is meant?", name=cited_people([Person(address)])
        )
        questions.add(Question("remove_attendees", "invalid", question))
    return removed
