"""Times single ops beside ONNX Runtime, after checking that their results agree."""

import argparse
import contextlib
import json
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
import onnx
import options
import report
from compare import relative_l2
from measure import TOLERANCE
from op_cases import CASES, Case
from process import BenchError, Command, nnopt_script, progress, script

SLOW = 1.5
LEGEND = """\
ms: the median of the turns, each of which is the median of its calls from Python.
ratio: nnopt's time over ONNX Runtime's, as the median over pairs of turns."""


@dataclass(frozen=True)
class Timing:
    name: str
    nnopt_ms: list[float]
    peer_ms: list[float]

    @property
    def ratio(self) -> float:
        return median(a / b for a, b in zip(self.nnopt_ms, self.peer_ms, strict=True))


class Worker:
    """An engine's process. It is suspended between requests, since idle threads would spin."""

    def __init__(self, engine: str, process: "subprocess.Popen[str]") -> None:
        self.engine, self._process = engine, process

    def ask(self, request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        self._process.send_signal(signal.SIGCONT)
        print(request, file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        if not line:
            raise OSError(f"the process of {self.engine} has ended")
        self._process.send_signal(signal.SIGSTOP)
        answer = json.loads(line)
        if "error" in answer:
            raise BenchError(f"{self.engine}: {answer['error']}")
        return answer


@contextlib.contextmanager
def start(engine: str, threads: int, folder: Path) -> Iterator[Worker]:
    launch = nnopt_script if engine == "nnopt" else script
    command: Command = launch("time_op.py", engine, str(threads), folder)
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        try:
            yield Worker(engine, process)
        finally:
            process.kill()


def check(folder: Path) -> None:
    ours, theirs = (np.load(folder / f"{engine}.npz") for engine in ("nnopt", "onnxruntime"))
    for actual, expected in zip(ours.values(), theirs.values(), strict=True):
        if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
            raise BenchError("the results differ in shape or type")
        error = relative_l2(actual.astype(np.float64), expected.astype(np.float64))
        if not error <= (TOLERANCE if expected.dtype.kind == "f" else 0):
            raise BenchError(f"the results differ by {error:.1e}")


def measure(
    case: Case, workers: Sequence[Worker], folder: Path, args: argparse.Namespace
) -> Timing:
    model, feed = case.build()
    onnx.save(model, folder / "model.onnx")
    np.savez(folder / "inputs.npz", allow_pickle=False, **feed)
    for worker in workers:
        worker.ask("load")
    check(folder)
    timing = Timing(case.name, [], [])
    turns = list(zip(workers, (timing.nnopt_ms, timing.peer_ms), strict=True))
    for _ in range(args.rounds):
        for worker, times in turns:
            times.append(worker.ask(args.turn)["ms"])
        turns.reverse()
    return timing


def summarise(timings: Sequence[Timing]) -> str:
    rows = [["op", "nnopt ms", "ONNX Runtime ms", "ratio"]]
    for each in sorted(timings, key=lambda each: -each.ratio):
        times = [f"{median(times):.3f}" for times in (each.nnopt_ms, each.peer_ms)]
        rows.append([each.name, *times, f"{each.ratio:.2f}"])
    ratios = [each.ratio for each in timings]
    total = (
        f"{len(ratios)} ops: geometric mean {geometric_mean(ratios):.2f}, "
        f"worst {max(ratios):.2f}, {sum(ratio > SLOW for ratio in ratios)} over {SLOW}"
    )
    return "\n\n".join([report.table(rows, names=1), LEGEND, total])


def benchmark(arguments: Sequence[str], cases: Sequence[Case] = CASES) -> bool:
    """Returns whether nnopt ran every op and got it right."""
    parser = argparse.ArgumentParser(prog="./dev bench ops", description=__doc__)
    parser.add_argument(
        "patterns",
        nargs="*",
        metavar="PATTERN",
        help="a regular expression that is found in the names to run, such as pool (default: all)",
    )
    options.add_count(parser, "--threads", 1, "threads for each contestant")
    options.add_count(parser, "--rounds", 5, "turns for each contestant and op")
    options.add_count(parser, "--turn", 10, "milliseconds of timed calls in each turn")
    options.add_json(parser)
    args = parser.parse_intermixed_args(arguments)
    try:
        chosen = [case for case in cases if re.search("|".join(args.patterns), case.name)]
    except re.error as error:
        parser.error(f"a pattern is malformed: {error}")
    if not chosen:
        parser.error("no op has such a name; bench/op_cases.py lists them")

    timings = []
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        workers = [
            stack.enter_context(start(engine, args.threads, folder))
            for engine in ("nnopt", "onnxruntime")
        ]
        for case in chosen:
            try:
                timings.append(measure(case, workers, folder, args))
            except BenchError as error:
                progress(f"{case.name}: FAILED: {error}")
    if timings:
        print(summarise(timings))
    if args.json:
        args.json.write_text(json.dumps([asdict(each) for each in timings], indent=1) + "\n")
    return len(timings) == len(chosen)
