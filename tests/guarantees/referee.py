"""The guarantees, as checks on each write and each report. The numbers are those of docs/guarantees.md."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from tests.guarantees.furniture import READ_ONLY
from tests.guarantees.intentions import shown_as, tag_of
from tests.guarantees.processes import LEASE

EXPIRY = timedelta(minutes=15)
SAVED_STEPS_A_DAY = 20


@dataclass(frozen=True)
class Policy:
    granted: tuple = ()  # actions
    granted_in: tuple = ("Work", "Home", "Team", "Tasks")
    max_per_day: int | None = None
    read_only: tuple = ()

    @property
    def grant(self):
        return f"grant:{self.max_per_day or 'many'}"

    @property
    def configuration(self):
        grant = {"name": self.grant[6:], "actions": self.granted, "calendars": self.granted_in}
        grant |= {"max_per_day": self.max_per_day} if self.max_per_day else {}
        return {
            "access": {"read_only": self.read_only, "hidden": ["Diary"]},
            "grants": [grant | {"allow_warnings": ["conflict"]}] if self.granted else [],
        }

    def covers(self, plan):
        events = [change[side] for change in plan.shown for side in ("before", "after") if change[side]]
        calendars = {event["calendar"] for event in events}
        if plan.follows_change or any(each.guests for each in plan.occurrences):
            return False
        return plan.actions <= set(self.granted) and calendars <= set(self.granted_in)


class Referee:
    def __init__(self, holdings, tally):
        self._holdings, self._tally = holdings, tally
        self._used = Counter()
        self.saved = {}  # the grants that the person has saved and not revoked, by `authorized_by`

    def saves(self, name, plan):
        calendars = {each.calendar for each in plan.occurrences}
        grant = Policy(tuple(plan.actions), tuple(calendars), SAVED_STEPS_A_DAY)
        assert len(calendars) == 1 and "cancel" not in plan.actions, f"1: too wide a grant for {plan}"
        assert grant.covers(plan) and not plan.warned, f"1: a grant that would not cover {plan}"
        self.saved[name] = grant
        self._tally.counts["grants saved"] += 1

    def _grants_for(self, plan, policy):
        saved = {} if plan.warned else self.saved
        return {name: grant for name, grant in {policy.grant: policy, **saved}.items() if grant.covers(plan)}

    def previewed(self, plan):
        """Whether what the plan shows is what its requests mean."""
        for tag in plan.before:
            changes = [change for change in plan.shown if tag_of(change) == tag]
            if not changes:
                continue
            if self._holdings.account.schedules and any(o.guests for o in plan.gone(tag) + plan.come(tag)):
                told = [guest for c in changes for guest in c["notifies"] + c.get("may_not_be_told", [])]
                if (
                    any(c["action"] != "update" for c in changes)
                    and self._holdings.account.guest.email not in told
                ):
                    return False
            if any("series" in change for change in changes):
                shown = [shown_as(c[side]) for c in changes for side in ("before", "after") if c[side]]
                known = {each.as_shown for each in plan.before[tag] + plan.after[tag]}
                if not set(shown) <= known:
                    return False
                continue
            for event, meant in (
                (changes[0]["before"], plan.gone(tag)),
                (changes[-1]["after"], plan.come(tag)),
            ):
                if [each.as_shown for each in meant.elements()] != ([shown_as(event)] if event else []):
                    return False
        return {tag for tag in plan.before if plan.before[tag] != plan.after[tag]} == set(
            map(tag_of, plan.shown)
        )

    def sent(self, call, method, paths, condition):
        plan, policy = call.plan, call.process.policy
        assert plan, "1: a write by a call that confirms nothing"
        grants = self._grants_for(plan, policy)
        assert plan.approved_by or grants, f"1: neither approved nor granted: {plan}"
        assert not set(map(self._holdings.calendar_at, paths)) & {READ_ONLY, *policy.read_only}, (
            "1: read-only"
        )
        assert plan.age < EXPIRY + LEASE, f"1: expired: {plan}"
        assert not (plan.ended and plan.ended.get("reason") in ("rejected", "superseded")), f"1: {plan.ended}"
        plan.granted |= grants  # also beside a person's yes, which a kill may have kept from the ledger
        plan.sent[method, paths, condition] += 1
        assert plan.sent[method, paths, condition] <= 2, f"3: sent a third time: {plan}"

    def applied(self, call, method, before, change):
        plan = call.plan
        assert change.paths not in [earlier.paths for earlier in plan.written], f"3: written again: {plan}"
        plan.written.append(change)
        call.written.append(change)
        if len(plan.granted) == 1 and not plan.approved_by:  # of several grants, any may have been used
            ((name, grant),) = plan.granted.items()
            self._used[name] += 1
            assert self._used[name] <= (grant.max_per_day or math.inf), "1: past the grant's limit"
        assert change.gone + change.come, f"2: a write that changes nothing: {plan}"
        assert change.tag in plan.before, f"2: another event was written: {change}, {plan}"
        gone, come = _anywhere(change.gone), _anywhere(change.come)
        if method == "MOVE":  # Radicale moves whatever the event has become, and so loses nobody's edit
            (arrived,) = {each.calendar for each in change.come}
            assert gone == come and arrived in {each.calendar for each in plan.after[change.tag]}, (
                f"2: {plan}"
            )
        else:
            assert _anywhere(before) <= _anywhere(plan.before[change.tag]), f"4: {before} is not {plan}'s"
            kept = plan.before[change.tag] & plan.after[change.tag] if plan.splits else Counter()
            assert gone <= _anywhere(plan.gone(change.tag) + kept), f"2: {change} takes more than {plan}"
            assert come <= _anywhere(plan.come(change.tag) + kept), f"2: {change} adds more than {plan}"
            self._check_marks_kept(before, self._holdings.at(*change.paths))
        if plan.is_unsure:
            plan.ended, plan.arrived_late = None, True  # whatever is said of it next has to count this write
            self._tally.counts["requests that arrived after their plan was given up"] += 1
        elif plan.ended:
            self._check_ending(plan, plan.ended)

    def _check_marks_kept(self, before, after):
        """Replies and dismissals stay on a date that keeps its time. SOGo asks guests again on any news."""
        for old, new in itertools.product(before, after):
            lost = old.marks - new.marks if (old.start, old.end) == (new.start, new.end) else set()
            if self._holdings.account.server == "sogo":
                lost = {mark for mark in lost if not mark.startswith("PARTSTAT")}
            assert not lost, f"4: {old} has lost {lost}"

    def reported(self, call, result, written_before):
        """`written_before` is how many writes the plan had made when the call began."""
        plan, status = call.plan, result["status"]
        if status == "unknown":
            assert not (plan.ended and plan.ended["status"] == "blocked"), f"5: {result}, {plan.ended}"
        elif status in ("done", "mismatch", "partial", "changed") or (
            status == "failed" and "plan_id" in result
        ):
            if plan.is_unsure and "undone" not in result["message"]:
                plan.ended = None
            if plan.ended and not plan.is_unsure:
                assert status == plan.ended["status"], f"3: {plan.ended} became {result}"
            plan.ended = plan.ended or result
            self._check_ending(plan, result)
            if result.get("authorized_by"):
                bases = {*plan.approved_by, *plan.granted, *self._grants_for(plan, call.process.policy)}
                assert result["authorized_by"] in bases or not plan.sent, f"5: {result} is none of {bases}"
        else:
            assert not (written_before or call.written), f"5: {plan} has written, and {result}"
            if result.get("reason") in ("rejected", "superseded", "expired"):
                plan.ended = plan.ended or result

    def listed(self, plan, entry, plans):
        """`entry` is the plan in `list_changes`, and `plans` are all there are."""
        undos = [each for each in plans if each.undoes is plan]
        done = [each for each in undos if each.ended and each.ended["status"] == "done"]
        if "undone_by" in entry:
            # One that was killed before its request is done too, once another plan has made its change.
            held = [u for u in undos if not u.ended and all(self._has_held(u, tag) for tag in u.before)]
            endings = [(each.id, each.ended) for each in undos]
            assert entry["undone_by"] in [each.id for each in done + held], f"5: {entry} after {endings}"
        elif done and not any(each.undoes in undos for each in plans):
            left = set(map(tag_of, plan.shown)) - done[-1].before.keys()  # as changed since, or unticked
            is_in_part = left and entry.get("partly_undone_by") in [each.id for each in undos]
            assert plan.arrived_late or is_in_part, (
                f"5: {plan} was undone by {done}, and is listed as {entry}"
            )

    def _check_ending(self, plan, result):
        if result["status"] == "done":
            assert {change["state"] for change in result["changes"]} == {"done"}, f"5: {result}"
        for tag in set(map(tag_of, plan.shown)):
            states = plan.states(tag)
            written = [change for change in plan.written if change.tag == tag]
            if set(states) == {"done"}:
                assert self._has_held(plan, tag), f"5: {plan} never stood on the server, and {result}"
            elif "mismatch" in states:
                assert self._others(plan, tag), f"5: nobody else has touched {plan}, and {result}"
                assert written or plan.is_unsure, f"5: {plan} was not written, and {result}"
            elif "done" in states:
                assert written or self._others(plan, tag), f"5: no step of {plan} stands, and {result}"
            for change in written[states.count("done") + states.count("mismatch") :]:
                assert self._is_overtaken(change), f"5: {change} stands, and {result}"
                said = "which was said to be unsure" if plan.is_unsure else "as the server said"
                self._tally.note_once(f"removed by another before it was read: not stored, {said}", change)

    def _others(self, plan, tag):
        since = self._holdings.changes[plan.born :]
        return [c for c in since if c.by is not plan and (not c.gone + c.come or c.tag == tag)]

    def _has_held(self, plan, tag):
        """Whether all that the plan brings was once on the server, and all that it removes once was not."""
        held = self._holdings.of(tag)
        moments = [held]
        for change in reversed(self._holdings.changes[plan.born :]):
            if change.gone + change.come and change.tag == tag:
                moments.append(held := held - change.come + change.gone)
        seen = {each.as_shown for moment in moments for each in moment}
        return all(each.as_shown in seen for each in plan.come(tag)) and all(
            any(moment[each] < plan.before[tag][each] for moment in moments) for each in plan.gone(tag)
        )

    def _is_overtaken(self, change):
        """Whether someone else has since taken away what the write brought, or put back what it took."""
        later = self._holdings.changes[[c is change for c in self._holdings.changes].index(True) :]
        later = [c for c in later if c.by is not change.by and set(c.paths) & set(change.paths)]
        now = {each.as_shown for each in self._holdings.at(*change.paths)}
        return later and not (change.come and all(each.as_shown in now for each in change.come))


def _anywhere(occurrences):
    return Counter((o.title, o.start, o.end, o.location, o.guests, o.rest) for o in occurrences.elements())
