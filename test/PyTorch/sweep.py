"""Compares the back end with eager mode on the sample inputs of PyTorch's own operator tests."""

import argparse
import random
import re
import sys
import warnings

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves

# These give undefined elements, or are too far from what nnopt converts to be worth the time.
SKIPPED = re.compile(r".*empty|resize|linalg|fft|special|.*sparse|masked\.|signal|jiterator|_.*")


def compare(op, samples, is_dynamic):
    """Returns what differs, and what was left to PyTorch."""

    def run(calls):
        return [op.op(first, *others, **named) for first, others, named in calls]

    calls = [(sample.input, sample.args, sample.kwargs) for sample in samples]
    torch.compiler.reset()
    torch.manual_seed(0)
    expected = run(calls)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.manual_seed(0)
        actual = torch.compile(run, backend="nnopt", dynamic=is_dynamic)(calls)
    left = {str(each.message) for each in caught if str(each.message).startswith("nnopt")}
    for sample, got, wanted in zip(samples, actual, expected, strict=True):
        floats = [x for x in tree_leaves(wanted) if torch.is_tensor(x) and x.is_floating_point()]
        scale = max([1, *(x.nan_to_num(0, 0, 0).abs().max().item() for x in floats if x.numel())])
        tolerance = {"rtol": 1e-4, "atol": 1e-5 * min(scale, 1e3)} if floats else {}
        try:
            torch.testing.assert_close(got, wanted, equal_nan=True, **tolerance)
        except AssertionError as error:
            return f"{sample.summary()}: {' '.join(str(error).split())}", left
    return "", left


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="of the operators' names")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--samples", type=int, default=6, help="the most for each operator")
    parser.add_argument("--dynamic", action="store_true", help="make all the sizes symbolic")
    arguments = parser.parse_args()

    dtype, count, failures = getattr(torch, arguments.dtype), 0, 0
    for op in op_db:
        name = op.full_name
        if SKIPPED.match(name) or not re.search(arguments.pattern, name):
            continue
        if dtype not in op.supported_dtypes("cpu"):
            continue
        samples = list(op.sample_inputs("cpu", dtype))
        samples = random.Random(0).sample(samples, min(len(samples), arguments.samples))
        try:
            fault, left = compare(op, samples, arguments.dynamic)
        except Exception as error:
            fault, left = " ".join(str(error).split())[:400], set()
        count, failures = count + 1, failures + bool(fault)
        if fault or left:
            print(f"{name}: {'FAILED: ' * bool(fault)}{fault}", *left, flush=True)
    print(f"{failures} of {count} operators failed")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
