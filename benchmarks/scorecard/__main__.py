"""Scores Calwarden and its peers on the same scenarios, on one Radicale. docs/figures.md has the method."""

import argparse
import tempfile
from pathlib import Path

import anyio

from benchmarks.scorecard import report
from benchmarks.scorecard.assistant import Result, play
from benchmarks.scorecard.calendars import Calendars
from benchmarks.scorecard.calwarden import Calwarden
from benchmarks.scorecard.driver import Driver
from benchmarks.scorecard.others import Blade, CaldavMcp, CalendarMcp, CalScheduler
from benchmarks.scorecard.scenarios import users
from tests.support import servers

_SERVERS: list[type[Driver]] = [Calwarden, Blade, CalScheduler, CaldavMcp, CalendarMcp]
_DRIVERS = {driver.name.lower(): driver for driver in _SERVERS}


async def _score(folder: Path, names: list[str], only: str) -> report.Results:
    results: dict[str, dict[str, Result]] = {}
    with servers.radicale(folder / "radicale") as radicale:
        for user in users():
            scenarios = {f"{user.language}/{name}": scenario for name, scenario in user.scenarios.items()}
            calendars = Calendars(radicale, user)
            for name in names:
                driver = _DRIVERS[name](calendars, Path(tempfile.mkdtemp(dir=folder)))
                async with driver.running():
                    played = {key: await play(each, driver) for key, each in scenarios.items() if only in key}
                results.setdefault(driver.name, {}).update(played)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scorecard", description=__doc__)
    parser.add_argument("--servers", nargs="+", choices=_DRIVERS, default=[*_DRIVERS], help="by default all")
    parser.add_argument("--only", default="", metavar="TEXT", help="scenarios whose name has this: zh/")
    parser.add_argument("--verdicts", action="store_true", help="also print each scenario's verdict")
    parser.add_argument("--calls", action="store_true", help="also print every call, and what was wrong")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results = anyio.run(_score, Path(folder), options.servers, options.only)
    report.print_totals(results)
    report.print_kinds(results)
    if options.verdicts:
        report.print_verdicts(results)
    if options.calls:
        report.print_calls(results)


main()
