"""Makes a job's or a model's calls on its files and on their exports. Prints what it finds as JSON.

Every engine gets the inputs of ONNX Runtime's calls of the original, so no error feeds back.
"""

import argparse
import contextlib
import json
import math
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import engines
import numpy as np
import onnx
from compare import relative_l2
from engines import Array, Feed, Model
from job_table import JOBS
from make_inputs import choose_shape, random_input
from published import MODELS

# The number of a file, and its inputs.
Call = tuple[int, Feed]
MIN_TIMED_SECONDS = 0.4


class EnoughCallsError(Exception):
    """Ends a job early."""


def record_job(name: str, models: Sequence[Model], count: int) -> list[Call]:
    calls: list[Call] = []

    def run(number: int, feed: Feed) -> Sequence[Array]:
        if len(calls) == count:
            raise EnoughCallsError
        calls.append((number, feed))
        return models[number].run(feed)

    recorders = [Model(each.inputs, partial(run, i)) for i, each in enumerate(models)]
    with contextlib.suppress(EnoughCallsError):
        for _ in (JOBS | MODELS)[name].play(0, recorders):
            pass
    return calls


def make_call(file: Path, model: Model) -> Call:
    rng = np.random.default_rng(1)
    graph = onnx.load(file, load_external_data=False).graph
    return 0, {
        each.name: random_input(each, choose_shape(each, 1, 128), True, rng)
        for each in graph.input
        if each.name in model.inputs
    }


def replay(models: Sequence[Model], calls: Sequence[Call]) -> list[Array]:
    def run(model: Model, feed: Feed) -> Sequence[Array]:
        if "position_ids" in model.inputs and "position_ids" not in feed:
            length = feed["attention_mask"].shape[1]
            positions = np.arange(length - feed["input_ids"].shape[1], length)
            feed = {**feed, "position_ids": positions[None]}
        return model.run(feed)

    return [np.array(each) for number, feed in calls for each in run(models[number], feed)]


def worst_error(actual: Sequence[Array], expected: Sequence[Array]) -> float:
    errors = [
        relative_l2(ours.astype(np.float64), theirs.astype(np.float64))
        if ours.shape == theirs.shape
        else math.inf
        for ours, theirs in zip(actual, expected, strict=True)
    ]
    return float(np.max(errors))


def time_calls(sides: Sequence[Sequence[Model]], calls: Sequence[Call]) -> Array:
    """The sides take turns at each call. Returns each one's least time for each."""
    least = np.full((len(sides), len(calls)), math.inf)
    done, begin = 0, time.perf_counter()
    while done < 2 or time.perf_counter() < begin + MIN_TIMED_SECONDS:
        for index, (number, feed) in enumerate(calls):
            for side in (0, 1) if done % 2 else (1, 0):
                start = time.perf_counter()
                sides[side][number].run(feed)
                least[side, index] = min(least[side, index], time.perf_counter() - start)
        done += 1
    return least


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", choices=JOBS | MODELS)
    parser.add_argument("--originals", type=Path, nargs="+", required=True)
    parser.add_argument("--exports", type=Path, nargs="+", required=True)
    parser.add_argument("--f32", type=Path, nargs="+", default=[], help="what they were made from")
    for name in "--calls", "--rounds", "--threads":
        parser.add_argument(name, type=int, required=True)
    parser.add_argument("--openvino", action="store_true")
    args = parser.parse_args()

    def load(engine: str, files: Sequence[Path]) -> list[Model]:
        return list(map(engines.loader(engine, args.threads), files))

    before, after = load("onnxruntime", args.originals), load("onnxruntime", args.exports)
    if args.job:
        calls = record_job(args.job, before, args.calls)
    else:
        calls = [make_call(args.originals[0], before[0])]
    expected = replay(before, calls)
    found: dict[str, float | None] = {"onnxruntime": worst_error(replay(after, calls), expected)}
    # Two sessions of one file differ by several percent, so each round has new ones.
    least = time_calls([before, after], calls)
    for _ in range(args.rounds - 1):
        after, before = load("onnxruntime", args.exports), load("onnxruntime", args.originals)
        least = np.minimum(least, time_calls([before, after], calls))
    found["time"] = float(least[1].sum() / least[0].sum())
    del before, after
    # This is how far rounding alone takes the model.
    other = load("reference", args.f32 or args.originals)
    found["noise"] = worst_error(replay(other, calls), expected)
    found["openvino"] = None
    if args.openvino:
        try:
            theirs = replay(load("openvino", args.originals), calls)
        except RuntimeError:
            pass
        else:
            ours = replay(load("openvino", args.exports), calls)
            found["openvino"] = min(worst_error(ours, theirs), worst_error(ours, expected))
            found["openvino_noise"] = worst_error(theirs, expected)
    print(json.dumps(found))


if __name__ == "__main__":
    main()
