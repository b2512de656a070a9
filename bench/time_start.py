"""Prints the seconds that importing an engine takes, making a session, and its first run."""

import argparse
import importlib
import json
import time
from itertools import pairwise

import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", choices=["onnxruntime", "nnopt"])
    parser.add_argument("model")
    parser.add_argument("--cache-dir", default="")
    args = parser.parse_args()

    moments = [time.perf_counter()]
    package = importlib.import_module(args.package)
    moments.append(time.perf_counter())
    session = package.InferenceSession(args.model, cache_dir=args.cache_dir)
    moments.append(time.perf_counter())
    feed = {}
    for each in session.get_inputs():
        # The batch is 1, and any other open size is that of a short sentence.
        sizes = [1, *[32] * len(each.shape)]
        pairs = zip(each.shape, sizes, strict=False)
        shape = [dim if isinstance(dim, int) else size for dim, size in pairs]
        element = each.type.removeprefix("tensor(").removesuffix(")")
        feed[each.name] = np.ones(shape, "float32" if element == "float" else element)
    session.run(None, feed)
    moments.append(time.perf_counter())
    print(json.dumps([end - start for start, end in pairwise(moments)]))


if __name__ == "__main__":
    main()
