"""What Calwarden costs apart from a call's time: start-up, memory and the model's tokens."""

import json
import sys
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

from benchmarks.bench import CALENDAR, Samples, ask_calwarden, new_bench
from benchmarks.markdown import print_head, print_row
from benchmarks.stdio import Process
from benchmarks.truth import search, week
from tests.support.stored import timed

_LAUNCHES = 11


def launch() -> None:
    empty, ours = Samples(), Samples()
    command = [sys.executable, "-P", str(Path(__file__).with_name("empty_server.py"))]
    with new_bench() as bench:
        for _ in range(_LAUNCHES):
            with ExitStack() as running, bench.timed(empty):
                running.enter_context(Process(command, {}, bench.folder))
            with ExitStack() as running, bench.timed(ours):
                running.enter_context(bench.calwarden())
    ratio = ours.median / empty.median
    figure = f"{ours.median * 1000:,.0f} ms against {empty.median * 1000:,.0f} ms: {ratio:.2f}x"
    _report("Launch to `tools/list`, against an empty server", figure, "1.15x", ratio <= 1.15)


def memory() -> None:
    with new_bench() as bench:
        bench.fill(CALENDAR, 10_000, indexed=False)
        with bench.calwarden() as calwarden:
            for query in (week(0), search(0), week(1), search(1)):
                bench.check(ask_calwarden(calwarden, query), query)
            calwarden.call("find_contacts", query="Alice")
            calwarden.call("find_free_slots", start="2031-03-03", end="2031-03-09", duration_minutes=30)
            peak = calwarden.peak_megabytes()
    _report("Peak memory at 10,000 objects, first sync included", f"{peak:.0f} MB", "150 MB", peak < 150)


def size() -> None:
    start = week(0).start
    with new_bench() as bench:
        bench.account.add_calendar(CALENDAR)
        for number in range(20):
            bench.account.put(CALENDAR, timed(f"Meeting {number}", start + timedelta(hours=5 * number), 60))
        with bench.calwarden() as calwarden:
            text = calwarden.call("list_events", start="2031-03-03", end="2031-03-09")
    assert len(json.loads(text)["events"]) == 20
    length = len(text.encode())
    _report("The whole result for twenty plain events", f"{length:,} bytes", "3,300 bytes", length <= 3300)


def _report(title: str, figure: str, limit: str, met: bool) -> None:
    print_row(title, figure, f"{limit}, {'met' if met else 'missed'}")


PARTS = {"launch": launch, "memory": memory, "bytes": size}


def run(names: list[str]) -> None:
    print_head("Cost", "Measured", "Limit")
    for name in names:
        PARTS[name]()
