"""Calwarden alone, on far more objects and on many calendars far away. Each has a smaller run beside it."""

from contextlib import closing

from benchmarks.bench import CALENDAR, Bench, Samples, ask_calwarden, new_bench
from benchmarks.markdown import print_head, print_row
from benchmarks.truth import week
from tests.support.proxy import Proxy

_DELAY_SECONDS = 0.05
_ROUNDS = 3


def large() -> None:
    for count in (10_000, 100_000):
        with new_bench() as bench:
            bench.fill(CALENDAR, count, indexed=False)
            _measure(f"{count:,} objects", bench, bench.account.url)


def distant() -> None:
    for count in (2, 20):
        with new_bench() as bench, closing(Proxy(bench.account.url, bench.folder)) as proxy:
            for seed in range(count):
                bench.fill(f"Calendar {seed}" if seed else CALENDAR, 500, seed=seed, indexed=False)
            proxy.keep_alive = True
            proxy.delay(_DELAY_SECONDS)
            _measure(f"{count} calendars of 500 behind 50 ms", bench, proxy.url)


def _measure(title: str, bench: Bench, url: str) -> None:
    first, warm, edited = Samples(), Samples(), Samples()
    bench.rest()
    with bench.calwarden(url=url) as calwarden:
        for number, samples in enumerate([first, *[warm] * _ROUNDS, *[edited] * _ROUNDS]):
            query = week(number)
            if samples is edited:
                bench.edit(query)
            with bench.timed(samples):
                listed = ask_calwarden(calwarden, query)
            bench.check(listed, query)
        peak = calwarden.peak_megabytes()
    disk = sum(file.stat().st_size for file in (bench.folder / "state" / "mirror").rglob("*")) / 1e6
    print_row(title, f"{len(listed):,}", first, warm, edited, f"{peak:.0f} MB", f"{disk:.0f} MB")


PARTS = {"large": large, "distant": distant}


def run(names: list[str]) -> None:
    timings = ("First sync (requests)", "A warm week (requests)", "After an edit (requests)")
    print_head("Account", "Events in a week", *timings, "Peak memory", "Mirror")
    for name in names:
        PARTS[name]()
