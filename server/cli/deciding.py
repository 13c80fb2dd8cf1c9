"""Approving and rejecting at a terminal. This needs no password: the next `confirm` does the writing."""

import sys
from pathlib import Path

import typer

from adapters.folders import demo_folder
from adapters.ledger.store import Ledger
from guards import lifecycle
from guards.language import say
from guards.lifecycle import Record
from guards.results import Blocked
from guards.showing import outcome, wording
from guards.text import clean
from server.cli.interrupts import interruptible
from server.flows.approve import decide
from server.flows.service import now
from server.settings import DATABASE_VARIABLE, Settings, database_url


async def approve(settings: Settings, folder: Path, plan_id: str | None) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Blocked("unsupported", say("Approving needs a person at a terminal. Run this command in one."))
    if plan_id:
        plans = [await _open_plan(folder, plan_id)]
    else:
        plans = [(ledger, r) for ledger in _ledgers(folder) for r in await ledger.waiting(None, now())]
    if not plans:
        typer.echo(say("No plan is waiting."))
    for ledger, record in plans:
        if record.state == "approved":
            typer.echo(say("Approved. Tell your assistant to go ahead."))
        elif record.plan:
            cautions = outcome.readable(record.plan.cautions, settings.access.conceals, settings.access.hides)
            typer.echo(wording.text(record.plan, cautions))
            with interruptible():
                agreed = typer.confirm(say("Approve?"), default=False)
            await _decide(ledger, record, settings, approve=agreed)


async def reject(settings: Settings, folder: Path, plan_id: str) -> None:
    await _decide(*await _open_plan(folder, plan_id), settings, approve=False)


def _ledgers(folder: Path) -> list[Ledger]:
    """The demo keeps its plans apart from the user's own. A mistyped folder is not created."""
    ledgers = Ledger(folder, database_url()), Ledger(demo_folder(folder))
    return [ledger for ledger in ledgers if ledger.database.exists]


async def _open_plan(folder: Path, plan_id: str) -> tuple[Ledger, Record]:
    for ledger in _ledgers(folder):
        if record := await ledger.plan(clean(plan_id).strip(), None):
            lifecycle.check_not_abandoned(record, now())
            if record.state not in ("needs_approval", "approved"):
                raise _too_late()
            return ledger, record
    message = say(
        "There is no such plan in {folder}. Run the command exactly as your assistant gave it.",
        folder=DATABASE_VARIABLE if database_url() else folder,
    )
    raise Blocked("unknown_plan", message)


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
