"""Presents the jobs' results as text and as JSON."""

import json
import textwrap
from collections.abc import Sequence
from dataclasses import asdict

from job_measure import Setup
from job_results import Entry, JobResult, first_pass, later_pass
from job_table import GROUPS
from report import mean_ratio, mebibytes, show_ratio, table
from results import NNOPT

FIGURES = {"later_pass": later_pass, "first_pass": first_pass}
REASON_LENGTH = 400
LEGEND = """\
first s: loading, compiling and one pass. later s: a pass with new data and new sizes.
peak MiB: resident memory of the whole process, with Python and NumPy.
error: relative L2, against ONNX Runtime without graph optimisations, on the f32 model.
later, first: the time of the peer that is faster at it, over nnopt's. Above 1, nnopt is faster.
budget MiB: 1.25 times ONNX Runtime's peak, plus 150 MiB."""


def as_text(setup: Setup, results: Sequence[JobResult]) -> str:
    peers = ", ".join(f"{name} {version}" for name, version in setup.peer_versions.items())
    header = (
        f"CPU: {setup.cpu}\n"
        f"Threads: {setup.threads or 'the default of each engine'}; rounds: {setup.rounds}; "
        f"later passes per round: {setup.passes}\n"
        f"Peers: {peers}"
    )
    summary = _summary(results) if NNOPT in setup.engines else ""
    parts = [header, _details(results), _reasons(results), summary, LEGEND]
    return "\n\n".join(filter(None, parts))


def as_json(setup: Setup, results: Sequence[JobResult]) -> str:
    jobs = [
        {**asdict(result), "budget_bytes": result.budget_bytes, "ratios": _means([result])}
        for result in results
    ]
    groups = {group: _means(members) for group, members in _by_group(results).items()}
    return json.dumps({**asdict(setup), "geometric_means": groups, "jobs": jobs}, indent=2)


def _details(results: Sequence[JobResult]) -> str:
    rows = [["job", "engine", "later s", "first s", "peak MiB", "error"]]
    for result in results:
        for index, (engine, entry) in enumerate(result.entries.items()):
            rows.append([result.name if index == 0 else "", engine, *_figures(entry)])
    return table(rows)


def _figures(entry: Entry) -> list[str]:
    error = "-" if entry.error is None else f"{entry.error:.1e}"
    if entry.verdict:
        return [entry.verdict, "-", "-", error]
    seconds = [f"{entry.seconds(figure):.3f}" for figure in FIGURES.values()]
    return [*seconds, mebibytes(entry.peak_bytes), error]


def _reasons(results: Sequence[JobResult]) -> str:
    return "\n".join(
        f"{result.name}, {engine}, {entry.verdict}: {textwrap.shorten(entry.reason, REASON_LENGTH)}"
        for result in results
        for engine, entry in result.entries.items()
        if entry.reason
    )


def _summary(results: Sequence[JobResult]) -> str:
    rows = [["job", "faster peer", "later", "first", "peak MiB", "budget MiB"]]
    for group, members in _by_group(results).items():
        for result in members:
            ours = result.entries[NNOPT]
            row = [result.name, result.faster_peer(later_pass) or "-"]
            if ours.verdict:
                row += [ours.verdict, "-", "-"]
            else:
                row += [*map(show_ratio, _means([result]).values()), mebibytes(ours.peak_bytes)]
            rows.append([*row, mebibytes(result.budget_bytes) if result.budget_bytes else "-"])
        if len(members) > 1:
            share = f"{len(members)} of {len(GROUPS[group])} jobs"
            means = map(show_ratio, _means(members).values())
            rows.append([f"geometric mean: {group}", share, *means, "", ""])
    return table(rows)


def _by_group(results: Sequence[JobResult]) -> dict[str, list[JobResult]]:
    members = {
        group: [each for each in results if each.name in jobs] for group, jobs in GROUPS.items()
    }
    return {group: each for group, each in members.items() if each}


def _means(results: Sequence[JobResult]) -> dict[str, float | None]:
    return {
        name: mean_ratio([result.ratio(figure) for result in results])
        for name, figure in FIGURES.items()
    }
