import pytest

from benchmarks.bench import CALENDAR, Bench, Samples, ask_calwarden
from benchmarks.truth import search, week


def test_answers_on_the_sample_calendar_equal_another_expansion_and_a_wrong_one_is_noticed(account, tmp_path):
    bench, samples = Bench(tmp_path, account), Samples()
    bench.fill(CALENDAR, 300, indexed=False)
    with bench.calwarden() as calwarden:
        for query in (search(0), search(1), week(3)):  # the clocks change in that week
            with bench.timed(samples):
                listed = ask_calwarden(calwarden, query)
            bench.check(listed, query)
    assert samples.requests[0] > samples.requests[-1] > 0
    with pytest.raises(SystemExit, match="Wrong answer"):
        bench.check(listed[1:], query)
