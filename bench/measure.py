"""Checks and times every contestant on one model."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from process import BenchError, Command, progress, run, script
from results import NNOPT, PEERS, UNOPTIMISED, Entry, ModelResult, Round, Setup

TOLERANCE = 1e-4


def measure(name: str, model: Path, setup: Setup) -> ModelResult:
    with tempfile.TemporaryDirectory(prefix="nnopt-bench-") as temporary:
        folder = Path(temporary)
        progress(f"{name}: checking results")
        arguments = _common_arguments(model, setup.threads, folder)
        commands: dict[str, Command] = {
            NNOPT: ["nnopt-run", *arguments],
            UNOPTIMISED: ["nnopt-run", *arguments, "-O0"],
            **{peer: script("peer.py", package, *arguments) for peer, package in PEERS.items()},
        }
        entries = {contestant: Entry() for contestant in commands}

        expected = _write_outputs(script("peer.py", "reference", *arguments), folder)
        for contestant, entry in entries.items():
            with _recording_failure(entry, f"{name}: {contestant}"):
                actual = _write_outputs(commands[contestant], folder)
                entry.error = float(run(script("compare.py", actual, expected)).stdout)
                if entry.error >= TOLERANCE:
                    raise BenchError(f"error {entry.error:.1e} is not under {TOLERANCE:.0e}")

        order = list(entries)
        for index in range(setup.rounds):
            progress(f"{name}: round {index + 1} of {setup.rounds}")
            for contestant in order:
                entry = entries[contestant]
                if not entry.failure:
                    with _recording_failure(entry, f"{name}: {contestant}"):
                        entry.rounds.append(_time_round(commands[contestant], setup.runs))
            order.append(order.pop(0))
    return ModelResult(name, model.stat().st_size, entries)


@contextmanager
def _recording_failure(entry: Entry, label: str) -> Iterator[None]:
    """Takes a failing contestant out of the contest, and lets the others go on."""
    try:
        yield
    except BenchError as error:
        entry.failure = str(error)
        progress(f"{label} failed: {error}")


def _common_arguments(model: Path, threads: int, folder: Path) -> Command:
    inputs: dict[str, str] = json.loads(run(script("make_inputs.py", model, folder)).stdout)
    arguments: list[str | Path] = [model, "--threads", str(threads)]
    for name, file in inputs.items():
        arguments += ["--input", f"{name}={file}"]
    return arguments


def _write_outputs(command: Command, parent: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=parent))
    run([*command, "--output-dir", folder])
    return folder


def _time_round(command: Command, runs: int) -> Round:
    finished = run([*command, "--bench", str(runs), "--json"])
    try:
        timings = json.loads(finished.stdout)
        load_ms, run_ms = float(timings["load_ms"]), [float(each) for each in timings["run_ms"]]
    except (ValueError, KeyError, TypeError) as error:
        raise BenchError(f"expected timings as JSON, got {finished.stdout[:200]!r}") from error
    if len(run_ms) != runs or min(run_ms) <= 0:
        raise BenchError(f"expected {runs} positive timings, got {run_ms}")
    return Round(load_ms, run_ms, finished.peak_bytes)
