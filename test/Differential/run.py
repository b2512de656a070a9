"""Compares optimised random graphs with the reference level and with ONNX Runtime."""

import argparse
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from case import Case
from comparison import Outcome, check
from export import check_export
from generator import generate
from shrinker import shrink
from summary import Summary
from worker import Judge, Worker

PROGRESS_INTERVAL = 250


class Run:
    def __init__(
        self, first_seed: int, graphs: int, failures: Path | None, is_open: bool, judge: Judge
    ) -> None:
        self.summary = Summary()
        self.stopping = threading.Event()
        self._seeds = iter(range(first_seed, first_seed + graphs))
        self._failures = failures
        self._is_open = is_open
        self._judge = judge
        self._lock = threading.Lock()
        self._start = time.monotonic()

    def work(self) -> None:
        """Takes seeds until there are none. Each job calls this in a thread of its own."""
        worker = Worker(self._judge)
        try:
            while (seed := self._take_seed()) is not None:
                case = generate(seed, self._is_open)
                outcome = worker.check(case)
                if outcome.failure:
                    self._report(seed, case, outcome, worker)
                self._record(seed, outcome)
        except BaseException:
            self.stopping.set()
            raise
        finally:
            worker.stop()

    def _take_seed(self) -> int | None:
        with self._lock:
            return None if self.stopping.is_set() else next(self._seeds, None)

    def _record(self, seed: int, outcome: Outcome) -> None:
        with self._lock:
            self.summary.add(seed, outcome)
            graphs, failed = self.summary.graphs, len(self.summary.failed)
            if graphs % PROGRESS_INTERVAL == 0:
                seconds = time.monotonic() - self._start
                print(f"{graphs} graphs, {failed} failed, {seconds:.0f} s", flush=True)

    def _report(self, seed: int, case: Case, outcome: Outcome, worker: Worker) -> None:
        print(f"Seed {seed}: {outcome.failure}: {outcome.detail}", flush=True)
        if self._failures is None:
            return

        def fails(smaller: Case) -> bool:
            return not self.stopping.is_set() and worker.check(smaller).failure == outcome.failure

        commands = shrink(case, fails).save(self._failures / str(seed))
        print(f"Seed {seed}, shrunk:\n{commands}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=1000, help="how many graphs to run")
    parser.add_argument("--seed", type=int, default=0, help="of the first graph; the rest count up")
    parser.add_argument(
        "--jobs", type=int, default=len(os.sched_getaffinity(0)), help="how many run at once"
    )
    parser.add_argument(
        "--failures", type=Path, default=Path("build/random-failures"), help="where they are saved"
    )
    parser.add_argument("--open", action="store_true", help="run each graph at several sizes")
    parser.add_argument("--export", action="store_true", help="judge each graph's export to ONNX")
    parser.add_argument("--no-shrink", action="store_true", help="only report the failures")
    arguments = parser.parse_args()
    if arguments.graphs < 1 or arguments.jobs < 1 or arguments.seed < 0:
        parser.error("--graphs and --jobs must be positive, and --seed not negative")

    failures = None if arguments.no_shrink else arguments.failures
    judge = check_export if arguments.export else check
    run = Run(arguments.seed, arguments.graphs, failures, arguments.open, judge)
    signal.signal(signal.SIGINT, lambda *_: run.stopping.set())
    with ThreadPoolExecutor(arguments.jobs) as pool:
        jobs = [pool.submit(run.work) for _ in range(arguments.jobs)]
    print(run.summary)
    for job in jobs:
        job.result()
    print(f"Continue with --seed {arguments.seed + run.summary.graphs}")
    if run.summary.failed:
        return 1
    return 128 + signal.SIGINT if run.stopping.is_set() else 0


if __name__ == "__main__":
    sys.exit(main())
