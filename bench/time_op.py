"""Serves one engine to ops.py: it reads a request from each line, and answers it in JSON."""

import json
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import engines
import numpy as np
from engines import Array
from peer import timed

MIN_RUNS = 3


def take_turn(run: Callable[[], Sequence[Array]], budget_ms: float) -> float:
    # The other engine has just had the caches.
    run()
    times: list[float] = []
    while len(times) < MIN_RUNS or sum(times) < budget_ms:
        times.append(timed(run)[1])
    return median(times)


def main() -> None:
    engine, threads, folder = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
    load = engines.loader(engine, threads)
    run: Callable[[], Sequence[Array]] = list
    for line in sys.stdin:
        try:
            if line.strip() == "load":
                model = load(folder / "model.onnx")
                run = partial(model.run, dict(np.load(folder / "inputs.npz")))
                np.savez(folder / f"{engine}.npz", *run())
                answer = {}
            else:
                answer = {"ms": take_turn(run, float(line))}
            print(json.dumps(answer), flush=True)
        except Exception as error:
            print(json.dumps({"error": str(error)}), flush=True)


if __name__ == "__main__":
    main()
