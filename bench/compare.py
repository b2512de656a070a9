"""Prints the largest relative L2 error between two folders of outputs."""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def relative_l2(actual: NDArray[Any], expected: NDArray[Any]) -> float:
    # Against all zeros, the error is absolute.
    return float(np.linalg.norm(actual - expected) / (np.linalg.norm(expected) or 1.0))


def relative_error(actual_file: Path, expected_file: Path) -> float:
    if not actual_file.exists():
        sys.exit(f"{actual_file.name} was not written")
    actual = np.load(actual_file).astype(np.float64)
    expected = np.load(expected_file).astype(np.float64)
    if actual.shape != expected.shape:
        sys.exit(f"{actual_file.name} has shape {actual.shape}, expected {expected.shape}")
    if not np.isfinite(expected).all():
        sys.exit(f"the reference's {expected_file.name} is not finite on random inputs")
    if not np.isfinite(actual).all():
        sys.exit(f"{actual_file.name} is not finite")
    return relative_l2(actual, expected)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("actual", type=Path)
    parser.add_argument("expected", type=Path)
    args = parser.parse_args()

    files = sorted(args.expected.glob("output_*.npy"))
    print(max(relative_error(args.actual / file.name, file) for file in files))


if __name__ == "__main__":
    main()
