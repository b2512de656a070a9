"""Checks and times contestants."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from process import BenchError, Command, progress, run, script
from results import NNOPT, PEERS, UNOPTIMISED, Entry, ModelResult, Round, Setup

TOLERANCE = 1e-4


@dataclass(frozen=True)
class Workload:
    """The sizes for a model's symbolic dimensions."""

    batch: int = 1
    tokens: int = 128
    padded: bool = False

    def flags(self) -> Command:
        padding = ["--padded"] if self.padded else []
        return ["--batch", str(self.batch), "--tokens", str(self.tokens), *padding]


class Contest:
    """Commands that take the flags of nnopt-run, and their measurements."""

    def __init__(self, name: str, threads: int, workload: Workload) -> None:
        self.entries: dict[str, Entry] = {}
        self._name = name
        self._threads = threads
        self._workload = workload
        self._commands: dict[str, Command] = {}
        self._folder = tempfile.TemporaryDirectory(prefix="nnopt-bench-")

    def __enter__(self) -> "Contest":
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.cleanup()

    def enter(
        self,
        model: Path,
        programs: Mapping[str, Command],
        original: Path | None = None,
        tolerance: float = TOLERANCE,
    ) -> None:
        """Adds contestants that run `model`, and checks their results on it or its `original`."""
        progress(f"{self._name}: checking results on {model.name}")
        folder = Path(tempfile.mkdtemp(dir=self._folder.name))
        arguments = self.common_arguments(model)
        judge = script("peer.py", "reference", original or model, *arguments[1:])
        expected = _write_outputs(judge, folder)
        for contestant, program in programs.items():
            entry = self.entries[contestant] = Entry()
            command = self._commands[contestant] = [*program, *arguments]
            with self._recording_failure(contestant):
                actual = _write_outputs(command, folder)
                entry.error = float(run(script("compare.py", actual, expected)).stdout)
                if entry.error >= tolerance:
                    raise BenchError(f"error {entry.error:.1e} is not under {tolerance:.0e}")

    def play_round(self, index: int, rounds: int, runs: int, contestants: Iterable[str]) -> None:
        """Times each contestant once. A different one starts in each round."""
        progress(f"{self._name}: round {index + 1} of {rounds}")
        order = list(contestants)
        first = index % len(order)
        for contestant in order[first:] + order[:first]:
            entry = self.entries[contestant]
            if not entry.failure:
                with self._recording_failure(contestant):
                    entry.rounds.append(_time_round(self._commands[contestant], runs))

    def count_gflop(self, contestant: str) -> float | None:
        """Adds up the layers in the trace of a contestant that is nnopt-run."""
        if not self.entries[contestant].failure:
            with self._recording_failure(contestant):
                trace = Path(self._folder.name) / "trace.json"
                run([*self._commands[contestant], "--bench", "1", "--trace", trace])
                layers = json.loads(trace.read_text())["traceEvents"]
                return float(sum(layer["args"]["flops"] for layer in layers)) / 1e9
        return None

    def common_arguments(self, model: Path) -> Command:
        """Makes inputs, and returns the flags that run `model` on them."""
        folder = tempfile.mkdtemp(dir=self._folder.name)
        made = run(script("make_inputs.py", model, folder, *self._workload.flags()))
        arguments: list[str | Path] = [model, "--threads", str(self._threads)]
        for name, file in json.loads(made.stdout).items():
            arguments += ["--input", f"{name}={file}"]
        return arguments

    @contextmanager
    def _recording_failure(self, contestant: str) -> Iterator[None]:
        """Takes a failing contestant out of the contest, and lets the others go on."""
        try:
            yield
        except BenchError as error:
            self.entries[contestant].failure = str(error)
            progress(f"{self._name}: {contestant} failed: {error}")


def measure(name: str, model: Path, setup: Setup) -> ModelResult:
    """Sets nnopt against its peers."""
    programs: dict[str, Command] = {
        NNOPT: ["nnopt-run"],
        **({UNOPTIMISED: ["nnopt-run", "-O0"]} if setup.unoptimised else {}),
        **{peer: script("peer.py", package) for peer, package in PEERS.items()},
    }
    with Contest(name, setup.threads, Workload(setup.batch)) as contest:
        contest.enter(model, programs)
        gflop = contest.count_gflop(NNOPT)
        for index in range(setup.rounds):
            contest.play_round(index, setup.rounds, setup.runs, programs)
    return ModelResult(name, model.stat().st_size, contest.entries, gflop, setup.uncapped_peers)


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
