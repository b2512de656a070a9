"""Runs passes of one published program on one engine. Saves its results, and prints its times."""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from program_calls import PROGRAMS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", choices=PROGRAMS)
    parser.add_argument("engine", choices=["onnxruntime", "nnopt"])
    parser.add_argument("passes", type=int)
    parser.add_argument("files", type=Path)
    parser.add_argument("results", type=Path)
    args = parser.parse_args()

    if args.engine == "nnopt":
        import onnxruntime

        import nnopt

        onnxruntime.InferenceSession = nnopt.InferenceSession

    make_inputs, call = PROGRAMS[args.program](args.files)
    seconds = []
    for seed in range(args.passes):
        inputs = make_inputs(np.random.default_rng(seed))
        start = time.perf_counter()
        results = [call(each) for each in inputs]
        seconds.append(time.perf_counter() - start)
        for number, result in enumerate(part for parts in results for part in parts):
            np.save(args.results / f"pass-{seed}-result-{number}.npy", result)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
