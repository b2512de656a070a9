"""Checks that the wait for a model's first result grows in step with the model.

It runs ONNX graphs of several shapes at two sizes, and compares the time and the peak memory of
the whole `nnopt-run` command: import, compilation, kernel creation and one inference. Run it as
`./dev exec python bench/growth.py`.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from large_graphs import SHAPES, generate
from process import BenchError, run

GROWTH = 10
MAX_RATIO = 15
LEVELS = {"default": [], "O0": ["-O0"], "reference": ["--reference"]}


class Sample(NamedTuple):
    seconds: float
    peak_bytes: int


def measure(path: Path, level: str) -> Sample:
    finished = run(["nnopt-run", path, *LEVELS[level]])
    return Sample(finished.seconds, finished.peak_bytes)


def compare(shape: str, level: str, paths: list[Path], rounds: int) -> bool:
    """Prints a row of the table, and returns whether it is within the limit."""
    # The sizes take turns, so that a busy spell of the machine slows them alike.
    pairs = [[measure(path, level) for path in paths] for _ in range(rounds)]
    seconds = [statistics.median(pair[size].seconds for pair in pairs) for size in range(2)]
    ratios = [
        statistics.median(large.seconds / small.seconds for small, large in pairs),
        statistics.median(large.peak_bytes / small.peak_bytes for small, large in pairs),
    ]
    passed = max(ratios) <= MAX_RATIO
    row = "".join(f"{figure:9.2f}" for figure in seconds + ratios)
    print(f"{shape:16}{level:10}{row}{'' if passed else '  FAIL'}", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--levels", nargs="+", choices=LEVELS, default=["default"])
    parser.add_argument("--ops", type=int, default=2000, help="the nodes of the smaller graph")
    parser.add_argument("--rounds", type=int, default=3, help="their median counts")
    parser.add_argument("--emit", choices=SHAPES, help="write the smaller model, and time nothing")
    options = parser.parse_args()
    if options.ops < 1 or options.rounds < 1:
        parser.error("--ops and --rounds must be positive")
    if options.emit:
        sys.stdout.buffer.write(generate(options.emit, options.ops))
        return 0

    sizes = [options.ops, options.ops * GROWTH]
    print(f"Seconds for {sizes[0]} and {sizes[1]} nodes, and the ratios of time and memory")
    print(" " * 26 + "".join(f"{title:>9}" for title in [*sizes, "time", "memory"]))
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{size}.onnx") for size in sizes]
        for shape in options.shapes:
            for path, size in zip(paths, sizes, strict=True):
                path.write_bytes(generate(shape, size))
            for level in options.levels:
                passed &= compare(shape, level, paths, options.rounds)
    return 0 if passed else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchError as error:
        sys.exit(f"growth: {error}")
