"""Whether the user may make a change at all. No argument, confidence or approval enters into it."""

from collections.abc import Sequence
from dataclasses import replace

from guards import ical
from guards.model.calendars import Calendar, CalendarRef
from guards.model.events import Occurrence, Person
from guards.model.i18n import commas, say, sentences
from guards.model.policy import Access
from guards.model.results import Blocked, Result, ToolStop
from guards.plans.plan import Modify, Step
from guards.query.agenda import is_concealed, is_guest_copy, my_response, others
from guards.query.calendar_list import CalendarList
from guards.query.labels import cited_people


def check_visible(item: ical.CalendarObject, calendar: Calendar) -> None:
    """An event whose text is concealed cannot be previewed, let alone changed."""
    if any(is_concealed(details, calendar) for details in item.versions):
        message = say("Only the time of that event is visible to you, and it cannot be changed.")
        raise ToolStop(Result("preview_only", message, {"changes": [], "reason": "read_only"}))


def check_role(intent: Modify, item: ical.CalendarObject, occurrence: Occurrence, calendar: Calendar) -> None:
    check_visible(item, calendar)
    # A guest's own reminders, and the calendar that holds their copy, are theirs (RFC 6638, 3.2.2.1).
    personal = intent.kind == "update" and replace(intent.edit, reminders=None) == ical.Edit()
    if intent.kind == "respond":
        check_invited(occurrence, calendar)
    elif not personal:
        check_organizer(item, calendar)


def check_organizer(item: ical.CalendarObject, calendar: Calendar) -> None:
    """Some servers let a guest rewrite a meeting. Where nothing can be written, that is the reason given."""
    for details in item.versions:
        if calendar.access == "write" and details.organizer and is_guest_copy(details, calendar):
            message = say(
                "{organizer} organizes this meeting, so only they can move, edit or cancel it. "
                "You can accept or decline it.",
                organizer=cited_people([details.organizer]),
            )
            if not calendar.me.has_mail_address:
                message = say(
                    "This meeting is organized by {organizer}. The server does not say what your mail "
                    "address is, so if that is you, give it in Calwarden's settings (CALWARDEN_EMAIL).",
                    organizer=cited_people([details.organizer]),
                )
            raise Blocked("not_organizer", message)


def check_invited(occurrence: Occurrence, calendar: Calendar) -> None:
    details = occurrence.details
    if not is_guest_copy(details, calendar) or my_response(details, calendar) is None:
        message = say("That event holds no invitation to you, so there is nothing to answer.")
        if is_guest_copy(details, calendar) and not calendar.me.has_mail_address:
            message = say(
                "The server does not say what your mail address is, so it is not known which guest you are. "
                "Give it in Calwarden's settings (CALWARDEN_EMAIL)."
            )
        elif is_guest_copy(details, calendar):
            message = sentences(
                message, say("If it went to another address of yours, add that to other_emails.")
            )
        raise Blocked("not_invited", message)


def check_guests(guests: Sequence[Person], access: Access) -> None:
    if access.attendee_domains is None:
        return
    for guest in guests:
        if guest.email.rpartition("@")[2] not in access.attendee_domains:
            message = say(
                "{address} cannot be invited: the configuration allows guests only from {domains}.",
                address=cited_people([Person(guest.email)]),
                domains=commas(access.attendee_domains) or say("no domain"),
            )
            raise Blocked("attendee_not_allowed", message)


def check_movable(item: ical.CalendarObject, source: Calendar, destination: Calendar) -> None:
    if not destination.owned and any(details.private for details in item.versions):
        message = say(
            "This event is private. In someone else's calendar they could read it and you could not."
        )
        raise Blocked("unsupported", message)
    stays_with_user = source.me.user == destination.me.user and source.owned and destination.owned
    meeting = any(details.attendees and others(details, source) for details in item.versions)
    # A server schedules for the calendar's owner: to it, a meeting that leaves them has been deleted.
    if meeting and not stays_with_user and (source.me.schedules or destination.me.schedules):
        message = say(
            "Moving a meeting to another account or another person's calendar could tell its guests "
            "that it is cancelled, or invite them again."
        )
        raise Blocked("unsupported", message)


def check_removable(*, honours_conditions: bool) -> None:
    """Where a condition is ignored, removing a moved event's original could destroy a later edit."""
    if not honours_conditions:
        message = say(
            "This server cannot delete on condition, so a move to another account could lose an edit."
        )
        raise Blocked("unsupported", message)


def unwritable(steps: Sequence[Step], directory: CalendarList) -> CalendarRef | None:
    """The first calendar in which a step lacks its right (RFC 3744, appendix B)."""
    for step in steps:
        right = {"create": "create", "replace": "edit", "delete": "delete", "move": "delete"}[step.method]
        needs = [(step.calendar, right)] + [(step.final_place, "create")] * (step.method == "move")
        for place, needed in needs:
            calendar = directory.at(place.url)
            if calendar is None or not getattr(calendar.rights, needed):
                return place
    return None
