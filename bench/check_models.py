"""Checks nnopt's results on real models against ONNX Runtime without graph optimisations.

A PyTorch model is checked as both exporters write it, each from one file at several batch sizes.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import models
import options
from measure import Contest, Workload
from process import BenchError, progress, run
from results import NNOPT

BATCHES = [Workload(batch=1), Workload(batch=3, padded=True)]
OTHER_LENGTHS = [Workload(1, tokens=1), Workload(3, 7, padded=True), Workload(2, 333, padded=True)]
CHECKED_AT_OTHER_LENGTHS = ["minilm-l6"]
# The number of layers, and a value for --input-shape.
TRANSFORMERS = {
    "minilm-l6": (6, "input_ids=1x128"),
    "bert-base": (12, "input_ids=1x128"),
    "vit-b16": (12, "input=1x3x224x224"),
}


def check_results(name: str, model: Path, workload: Workload, threads: int) -> bool:
    with Contest(name, threads, workload) as contest:
        contest.enter(model, {NNOPT: ["nnopt-run"]})
    entry = contest.entries[NNOPT]
    error = "-" if entry.error is None else f"{entry.error:.1e}"
    tokens = "" if workload in BATCHES else f", {workload.tokens} tokens"
    return announce(not entry.failure, name, f"batch {workload.batch}{tokens}: error {error}")


def check_raising(name: str, model: Path, layers: int, shape: str) -> bool:
    """Counts ops and not rewrites, since some exporters leave a layer norm whole."""
    with tempfile.TemporaryDirectory(prefix="nnopt-models-") as folder:
        imported = Path(folder) / "model.mlirbc"
        run(["nnopt-translate", "--import-onnx", model, "--input-shape", shape, "-o", imported])
        elide = "--mlir-elide-resource-strings-if-larger=0"
        raised = run(["nnopt-opt", imported, "--nn-optimize", elide]).stdout
    found = Counter(re.findall(r"\b(attention|gelu|layer_norm)\b(?= %|\])", raised))
    # Each layer has two norms, and one more lies outside them.
    expected = {"attention": layers, "gelu": layers, "layer_norm": 2 * layers + 1}
    counts = ", ".join(f"{op} {found[op]} of {count}" for op, count in expected.items())
    return announce(found == expected, name, f"raised: {counts}")


def announce(passed: bool, name: str, finding: str) -> bool:
    print(f"{'ok' if passed else 'FAILED':6}  {name:28}  {finding}", flush=True)
    return passed


def check(name: str, threads: int) -> bool:
    try:
        model = models.locate(name)
        workloads = BATCHES + OTHER_LENGTHS if name in CHECKED_AT_OTHER_LENGTHS else BATCHES
        if name in models.FIXED_BATCH or name not in models.RECIPES:
            workloads = workloads[:1]
        passed = [check_results(name, model, workload, threads) for workload in workloads]
        if transformer := TRANSFORMERS.get(name.removesuffix("-dynamo")):
            passed.append(check_raising(name, model, *transformer))
    except BenchError as error:
        return announce(False, name, str(error))
    return all(passed)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev models", description=__doc__)
    options.add_models(
        parser,
        default=["cnns", "transformers", "grouped", "held-out", "more-cnns", "others", "small"],
    )
    options.add_threads(parser)
    args = parser.parse_intermixed_args()

    names = [
        each
        for name in models.expand(args.models)
        for each in (name, models.DYNAMO_EXPORTS.get(name))
        if each
    ]
    try:
        failed = [name for name in dict.fromkeys(names) if not check(name, args.threads)]
    except OSError as error:
        progress(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    if failed:
        progress(f"failed on {', '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
