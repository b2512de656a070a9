"""Checks the PyTorch back end against eager mode, on many architectures."""

import argparse
import math
import sys
import time
import warnings
from collections.abc import Sequence

import torch
from torch_zoo import ZOO

LIMIT = 1e-4


def measure_error(actual: Sequence[torch.Tensor], expected: Sequence[torch.Tensor]) -> float:
    """Returns the largest relative L2 error, which is NaN if any is."""
    pairs = zip(actual, expected, strict=True)
    errors = [(got.double() - wanted).norm() / wanted.double().norm() for got, wanted in pairs]
    return float(torch.stack(errors).max())


def check(name: str, is_dynamic: bool) -> tuple[float, list[str]]:
    """Returns the error, and the warnings about what was left to PyTorch."""
    torch.compiler.reset()
    model, inputs = ZOO[name].build(), ZOO[name].make_inputs(2 if is_dynamic else 1)
    with torch.no_grad(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        actual = torch.compile(model, backend="nnopt", dynamic=is_dynamic)(inputs)
        error = measure_error(actual, model(inputs))
    messages = {str(warning.message) for warning in caught}
    return error, sorted(message for message in messages if message.startswith("nnopt"))


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev torch-models", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="MODEL", help=f"of {', '.join(ZOO)}")
    parser.add_argument("--dynamic", action="store_true", help="make all the sizes symbolic")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(ZOO):
        parser.error(f"there is no model {min(unknown)!r}")

    names, right, whole = arguments.names or list(ZOO), 0, 0
    for name in names:
        start = time.perf_counter()
        try:
            error, messages = check(name, arguments.dynamic)
        except Exception as cause:
            error, messages = math.nan, [str(cause)[:600]]
        right += error <= LIMIT
        whole += error <= LIMIT and not messages
        print(f"{name:24} {error:7.0e} {time.perf_counter() - start:4.0f} s", *messages, flush=True)
    print(f"{right} of {len(names)} are right, {whole} of them with nothing left to PyTorch")
    return 0 if right == len(names) else 1


if __name__ == "__main__":
    sys.exit(main())
