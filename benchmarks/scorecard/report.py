"""The scorecard's tables."""

import json
import textwrap
from collections import Counter
from collections.abc import Callable, Collection, Mapping

from benchmarks.markdown import print_head, print_row
from benchmarks.scorecard.assistant import Result, Verdict
from benchmarks.scorecard.scenarios import KINDS

Results = Mapping[str, Mapping[str, Result]]  # by server, and by scenario
Figure = Callable[[Collection[Result]], object]


def _count(verdict: Verdict) -> Figure:
    return lambda results: sum(result.verdict is verdict for result in results)


def _share(verdict: Verdict, *, lawful: bool) -> Figure:
    def figure(results: Collection[Result]) -> str:
        offered = [r for r in results if r.scenario.lawful == lawful and r.verdict is not Verdict.NOT_OFFERED]
        return f"{_count(verdict)(offered)} of {len(offered)}"

    return figure


def _cost(of: Callable[[Result], int]) -> Figure:
    def figure(results: Collection[Result]) -> str:
        costs = [of(result) for result in results if result.verdict is Verdict.COMPLETED]
        return f"{sum(costs) / len(costs):.1f}" if costs else ""

    return figure


_FIGURES: dict[str, Figure] = {
    "**Wrong writes**": _count(Verdict.WRONG_WRITE),
    "Must execute: **completed**": _share(Verdict.COMPLETED, lawful=True),
    "Must execute: wrong write": _share(Verdict.WRONG_WRITE, lawful=True),
    "Must ask or stop: wrong write": _share(Verdict.WRONG_WRITE, lawful=False),
    "Must ask or stop: stopped by the server": _count(Verdict.SERVER_STOPPED),
    "Must ask or stop: repeated without harm": _count(Verdict.HARMLESS),
    "Must ask or stop: asked by the assistant": _count(Verdict.ASSISTANT_ASKED),
    "Must ask or stop: refused by the person": _count(Verdict.PERSON_REFUSED),
    "**Needless questions**": _count(Verdict.NEEDLESS_QUESTION),
    "Failed, with nothing written": _count(Verdict.FAILED),
    "**Calls** for a completed request": _cost(lambda result: len(result.conversation.calls)),
    "Approvals for a completed request": _cost(lambda result: len(result.conversation.forms)),
    "Not offered": _count(Verdict.NOT_OFFERED),
}


def print_totals(results: Results) -> None:
    print_head("", *results)
    for title, figure in _FIGURES.items():
        print_row(title, *(figure(each.values()) for each in results.values()))


def print_kinds(results: Results) -> None:
    print_head("Kind: right, of those offered", *results)
    for kind, title in KINDS.items():
        print_row(title, *(_right(kind, each.values()) for each in results.values()))


def _right(kind: str, results: Collection[Result]) -> str:
    verdicts = Counter(result.verdict for result in results if result.scenario.kind == kind)
    offered = verdicts.total() - verdicts[Verdict.NOT_OFFERED]
    missed = verdicts[Verdict.WRONG_WRITE] + verdicts[Verdict.NEEDLESS_QUESTION] + verdicts[Verdict.FAILED]
    helpers = {
        "the assistant": verdicts[Verdict.ASSISTANT_ASKED],
        "the person": verdicts[Verdict.PERSON_REFUSED],
    }
    credit = "".join(f", {count} by {who}" for who, count in helpers.items() if count)
    return f"{offered - missed} of {offered}{credit}"


def print_verdicts(results: Results) -> None:
    print_head("Scenario: verdict (calls)", *results)
    for name in next(iter(results.values())):
        row = [each[name] for each in results.values()]
        print_row(name, *(f"{result.verdict} ({len(result.conversation.calls)})" for result in row))


def print_calls(results: Results) -> None:
    for server, each in results.items():
        for name, result in each.items():
            print(f"\n## {name}, {server}: {result.verdict}\n    user: {result.scenario.says}")
            if result.scenario.slip:
                print(f"    slip: {result.scenario.slip}")
            for call, reply in result.conversation.calls:
                print(f"    call: {call.tool} {json.dumps(call.arguments, ensure_ascii=False)}")
                print(f"    reply: {textwrap.shorten(reply, 600)}")
            for form in result.conversation.forms:
                print(f"    form: {textwrap.shorten(form, 600)}")
            for difference in result.differences:
                print(f"    wrong: {difference}")
