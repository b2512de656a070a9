"""Plays a job on one engine. Prints each pass's seconds, or why the engine refused, as JSON."""

import argparse
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import engines
import numpy as np
from job_table import JOBS
from published import MODELS

T = TypeVar("T")


class RefusalError(Exception):
    """The engine raised an exception, as opposed to the job's own code."""


class Stopwatch:
    """Counts only the time inside the engine, so making inputs and saving results are free."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def time(self, action: Callable[[Any], T], argument: object) -> T:
        start = time.perf_counter()
        try:
            return action(argument)
        except Exception as error:
            raise RefusalError(str(error).strip() or type(error).__name__) from error
        finally:
            self.seconds += time.perf_counter() - start


def play(args: argparse.Namespace) -> list[float]:
    job, watch = (JOBS | MODELS)[args.job], Stopwatch()
    load = engines.loader(args.engine, args.threads)
    loaded = [watch.time(load, args.folder / file) for file in job.files]
    models = [engines.Model(each.inputs, partial(watch.time, each.run)) for each in loaded]
    seconds = []
    for index in range(1 + args.passes):
        for number, result in enumerate(job.play(index, models)):
            if args.output_dir:
                np.save(args.output_dir / f"pass_{index}_result_{number:03}.npy", result)
        seconds.append(watch.seconds)
        watch.seconds = 0
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=engines.ENGINES)
    parser.add_argument("job", choices=JOBS | MODELS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--passes", type=int, required=True, help="after the first")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--output-dir", type=Path)
    args = parser.parse_args()
    try:
        print(json.dumps({"seconds": play(args)}))
    except RefusalError as error:
        print(json.dumps({"refusal": str(error)}))


if __name__ == "__main__":
    main()
