"""Times each model beside its twins with f16 and with denormal weights."""

import argparse
import math
import tempfile
from collections.abc import Sequence
from pathlib import Path

import models
import options
import report
from measure import Contest, Workload
from process import BenchError, run, script

MAX_SLOWDOWN = 1.2
MAX_ERROR_OVER_PEER = 2
LEGEND = (
    "Times are over that of the f32 model: the median of the rounds' ratios. Errors are relative "
    "L2, against the f32 model."
)


def measure(name: str, args: argparse.Namespace) -> tuple[list[str], bool]:
    """Returns a row of the table, and whether it is within the limits."""
    model = models.locate(name)
    with (
        tempfile.TemporaryDirectory(prefix="nnopt-bench-") as folder,
        Contest(name, args.threads, Workload(args.batch)) as contest,
    ):
        half, denormal = Path(folder, "f16.onnx"), Path(folder, "denormal.onnx")
        run(script("make_twins.py", model, half, denormal))
        contest.enter(model, {"f32": ["nnopt-run"]})
        contest.enter(denormal, {"denormal": ["nnopt-run"]})
        halves = {"f16": ["nnopt-run"], "peer": script("peer.py", "onnxruntime")}
        contest.enter(half, halves, original=model, tolerance=math.inf)
        for index in range(args.rounds):
            contest.play_round(index, args.rounds, args.runs, ["f32", "f16", "denormal"])
    entries = contest.entries
    slowdowns = [entries["f32"].speedup_over(entries[twin]) or 0 for twin in ("f16", "denormal")]
    own, peer = entries["f16"].error, entries["peer"].error
    if own is None or peer is None or not all(slowdowns):
        raise BenchError(f"failed on {name}")
    row = [name, *(f"{each:.2f}x" for each in slowdowns), f"{own:.1e}", f"{peer:.1e}"]
    return row, max(slowdowns) <= MAX_SLOWDOWN and own <= MAX_ERROR_OVER_PEER * peer


def benchmark(arguments: Sequence[str]) -> bool:
    parser = argparse.ArgumentParser(prog="./dev bench small-numbers", description=__doc__)
    options.add_models(parser, default=["resnet50", "mobilenet-v2", "minilm-l6", "vit-b16"])
    options.add_counts(parser, rounds=6, runs=10)
    args = parser.parse_intermixed_args(arguments)
    rows, passed = zip(*(measure(name, args) for name in models.expand(args.models)), strict=True)
    titles = ["model", "f16 time", "denormal time", "f16 error", "ONNX Runtime's"]
    print(report.table([titles, *rows], names=1), LEGEND, sep="\n\n")
    return all(passed)
