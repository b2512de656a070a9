"""Times a job's median call on nnopt, on the open and the specialised model, and prints JSON."""

import argparse
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median

import engines
import numpy as np
from compare import relative_l2
from engines import Array, Feed, Model
from job_table import JOBS, Job
from peer import timed


def median_call(job: Job, models: Sequence[Model]) -> Feed:
    """Makes a pass, and returns the last model's inputs that are of median size."""
    *others, model = models
    feeds = []

    def record(feed: Feed) -> Sequence[Array]:
        feeds.append(feed)
        return model.run(feed)

    for _ in job.play(0, [*others, Model(model.inputs, record)]):
        pass
    feeds.sort(key=lambda feed: sum(array.size for array in feed.values()))
    return feeds[len(feeds) // 2]


def take_turn(model: Model, feed: Feed, runs: int) -> float:
    # The other model has just had the caches.
    model.run(feed)
    return median(timed(partial(model.run, feed))[1] for _ in range(runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("folder", type=Path)
    for flag in "--threads", "--rounds", "--runs":
        parser.add_argument(flag, type=int, required=True)
    args = parser.parse_args()

    job, load = JOBS[args.job], engines.loader("nnopt", args.threads)
    loaded = [load(args.folder / file) for file in job.files]
    feed = median_call(job, loaded)
    shapes = {name: array.shape for name, array in feed.items()}
    fixed = load(args.folder / job.files[-1], input_shapes=shapes)
    pairs = zip(loaded[-1].run(feed), fixed.run(feed), strict=True)
    error = np.max([relative_l2(a.astype(np.float64), b.astype(np.float64)) for a, b in pairs])

    turns = [("open_ms", loaded[-1]), ("fixed_ms", fixed)]
    times: dict[str, list[float]] = {kind: [] for kind, _ in turns}
    for _ in range(args.rounds):
        for kind, model in turns:
            times[kind].append(take_turn(model, feed, args.runs))
        turns.reverse()
    print(json.dumps({"shape": shapes[fixed.inputs[0]], "error": float(error), **times}))


if __name__ == "__main__":
    main()
