"""Presents the results as text and as JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from statistics import geometric_mean
from typing import Any

from models import GROUPS, RECIPES
from results import NNOPT, PEERS, Entry, ModelResult, Setup

LEGEND = """\
error: relative L2, against ONNX Runtime without graph optimisations.
of peak: GFLOP over latency, as a share of the FMA peak. Winograd does fewer, so it can pass 100%.
peak MiB: resident memory of the whole process; for the peers that includes Python and NumPy.
vs peer: above 1, nnopt is faster.
budget MiB: 1.25 times the larger peer's peak, plus 200 MB for the compiler."""
UNOPTIMISED_LEGEND = """
vs -O0: the speed-up from the graph rewrites.
TensorFlow: the speed-up that it reported for its own batch-norm fusion; not measured here."""


def _header(setup: Setup) -> str:
    peers = ", ".join(f"{name} {version}" for name, version in setup.peer_versions.items())
    for name in setup.uncapped_peers:
        peers += f"; {name} cannot be capped to AVX2, so it sets no ratio"
    return (
        f"CPU: {setup.cpu}\n"
        f"Threads: {setup.threads}; batch: {setup.batch}; "
        f"rounds: {setup.rounds}; runs per round: {setup.runs}\n"
        f"FMA peak on these threads: {setup.peak_gflops:.0f} GFLOP/s\n"
        f"Peers: {peers}\n"
        f"Idle nnopt-run: {mebibytes(setup.idle_bytes)} MiB"
    )


def as_text(setup: Setup, results: Sequence[ModelResult]) -> str:
    legend = LEGEND + UNOPTIMISED_LEGEND if setup.unoptimised else LEGEND
    tables = [_details(setup, results), _summary(setup, results)]
    return "\n\n".join([_header(setup), *tables, legend])


def as_json(setup: Setup, results: Sequence[ModelResult]) -> str:
    models = [
        {
            "name": result.name,
            "file_bytes": result.file_bytes,
            "gflop": result.gflop,
            "share_of_peak": result.share_of_peak(result.entries[NNOPT], setup),
            "faster_peer": result.faster_peer,
            "ratio_to_faster_peer": result.ratio_to_faster_peer,
            "rewrite_speedup": result.rewrite_speedup,
            "contestants": {name: _entry_json(entry) for name, entry in result.entries.items()},
        }
        for result in results
    ]
    means = {
        "geometric_mean": _means(results),
        "groups": {group: _means(members) for group, members in _by_group(results).items()},
    }
    return json.dumps({**asdict(setup), **means, "models": models}, indent=2)


def _entry_json(entry: Entry) -> dict[str, Any]:
    if entry.failure:
        return asdict(entry)
    return {
        "latency_ms": entry.latency_ms,
        "load_ms": entry.load_ms,
        "peak_bytes": entry.peak_bytes,
        **asdict(entry),
    }


def _details(setup: Setup, results: Sequence[ModelResult]) -> str:
    rows = [["model", "contestant", "latency ms", "load ms", "peak MiB", "error"]]
    rows[0] += ["GFLOP", "of peak"]
    for result in results:
        for index, (contestant, entry) in enumerate(result.entries.items()):
            share = result.share_of_peak(entry, setup)
            work = ["-", "-"] if share is None else [f"{result.gflop:.2f}", f"{share:.0%}"]
            rows.append([result.name if index == 0 else "", contestant, *_figures(entry), *work])
    return table(rows)


def _figures(entry: Entry) -> list[str]:
    error = "-" if entry.error is None else f"{entry.error:.1e}"
    if entry.failure:
        return ["FAILED", "-", "-", error]
    return [f"{entry.latency_ms:.2f}", f"{entry.load_ms:.0f}", mebibytes(entry.peak_bytes), error]


def _summary(setup: Setup, results: Sequence[ModelResult]) -> str:
    rows = [["model", "faster peer", "vs peer", "vs -O0", "TensorFlow", "file MiB", "budget MiB"]]
    for group, members in _by_group(results).items():
        for result in members:
            reported = RECIPES[result.name].tensorflow_speedup if result.name in RECIPES else None
            rows.append(
                [
                    result.name,
                    result.faster_peer or "-",
                    show_ratio(result.ratio_to_faster_peer),
                    show_ratio(result.rewrite_speedup),
                    f"{reported}x" if reported else "",
                    mebibytes(result.file_bytes),
                    _budget(result),
                ]
            )
        means = map(show_ratio, _means(members).values())
        rows.append([f"geometric mean: {group}", "", *means, "", "", ""])
    # Both columns are about what the rewrites gain.
    return table(rows if setup.unoptimised else [row[:3] + row[5:] for row in rows])


def _budget(result: ModelResult) -> str:
    peaks = [result.entries[peer].peak_bytes for peer in PEERS if not result.entries[peer].failure]
    return mebibytes(round(1.25 * max(peaks) + 200e6)) if peaks else "-"


def _by_group(results: Sequence[ModelResult]) -> dict[str, list[ModelResult]]:
    groups: dict[str, list[ModelResult]] = {}
    for result in results:
        group = next((name for name, each in GROUPS.items() if result.name in each), "ungrouped")
        groups.setdefault(group, []).append(result)
    return groups


def _means(results: Sequence[ModelResult]) -> dict[str, float | None]:
    return {
        "ratio_to_faster_peer": mean_ratio([result.ratio_to_faster_peer for result in results]),
        "rewrite_speedup": mean_ratio([result.rewrite_speedup for result in results]),
    }


def mean_ratio(ratios: Sequence[float | None]) -> float | None:
    """None if any ratio is missing, since a mean of the rest would hide the failure."""
    known = [ratio for ratio in ratios if ratio is not None]
    return geometric_mean(known) if known and len(known) == len(ratios) else None


def show_ratio(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x"


def mebibytes(size: int) -> str:
    return f"{size / 2**20:.1f}"


def table(rows: Sequence[Sequence[str]], names: int = 2) -> str:
    """Aligns the first `names` columns to the left, and the figures after them to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[index]) if index < names else cell.rjust(widths[index])
            for index, cell in enumerate(row)
        ).rstrip()
        for row in rows
    )
