"""Approving and rejecting at a terminal. This needs no password: the next `confirm` does the writing."""

import sys
from pathlib import Path

import typer

from adapters.folders import demo_folder
from adapters.ledger.store import Ledger
from guards import lifecycle, outcome, wording
from guards.language import say
from guards.lifecycle import Record
from guards.results import Blocked
from server.flows.approve import decide
from server.flows.service import now
from server.settings import Settings


async def approve(settings: Settings, folder: Path, plan_id: str | None) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Blocked("unsupported", say("Approving needs a person at a terminal. Run this command in one."))
    ledger = await _ledger_with(folder, plan_id)
    records = [await _open_plan(ledger, plan_id)] if plan_id else await ledger.waiting(None, now())
    if not records:
        typer.echo(say("No plan is waiting."))
    for record in records:
        if record.state == "approved":
            typer.echo(say("Approved. Tell your assistant to go ahead."))
        elif record.plan:
            typer.echo(
                wording.text(record.plan, outcome.readable(record.plan.cautions, settings.access.conceals))
            )
            agreed = typer.confirm(say("Approve?"), default=False)
            await _decide(ledger, record, settings, approve=agreed)


async def reject(settings: Settings, folder: Path, plan_id: str) -> None:
    ledger = await _ledger_with(folder, plan_id)
    await _decide(ledger, await _open_plan(ledger, plan_id), settings, approve=False)


async def _ledger_with(folder: Path, plan_id: str | None) -> Ledger:
    """The demo keeps its plans apart from the user's own."""
    ledger = Ledger(folder)
    if plan_id and demo_folder(folder).exists() and await ledger.plan(plan_id, None) is None:
        return Ledger(demo_folder(folder))
    return ledger


async def _open_plan(ledger: Ledger, plan_id: str) -> Record:
    record = await ledger.plan(plan_id, None)
    if record is None:
        raise lifecycle.unknown_plan()
    lifecycle.check_not_abandoned(record, now())
    if record.state not in ("needs_approval", "approved"):
        raise _too_late()
    return record


async def _decide(ledger: Ledger, record: Record, settings: Settings, *, approve: bool) -> None:
    if not await decide(ledger, record, "cli", approve=approve, policy_version=settings.version):
        raise _too_late()
    typer.echo(
        say("Approved. Tell your assistant to go ahead.")
        if approve
        else say("Rejected. Nothing was changed.")
    )


def _too_late() -> Blocked:
    return Blocked("expired", say("This plan is no longer waiting for a decision."))
