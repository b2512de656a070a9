"""Judges the results that an engine saved, against those of a reference."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from compare import relative_l2
from engines import Array
from job_results import DisqualifiedError


def _pairs(actual: Path, expected: Path) -> Iterator[tuple[Array, Array]]:
    for file in sorted(expected.iterdir()):
        if not (actual / file.name).exists():
            raise DisqualifiedError("differs", f"{file.stem} is missing")
        ours, theirs = (np.load(each / file.name).astype(np.float64) for each in (actual, expected))
        if ours.shape != theirs.shape:
            reason = f"{file.stem} has the shape {ours.shape}, not {theirs.shape}"
            raise DisqualifiedError("differs", reason)
        if not np.isfinite(ours).all():
            raise DisqualifiedError("not finite", f"{file.stem} holds a NaN or an infinity")
        yield ours, theirs


def worst_error(actual: Path, expected: Path) -> float:
    """The largest relative L2 error of any one result. It is NaN if the reference holds one."""
    return float(np.max([relative_l2(*pair) for pair in _pairs(actual, expected)]))


def closest_error(actual: Path, references: Sequence[Path]) -> float:
    """The above, against whichever reference is closer."""
    return float(np.min([worst_error(actual, expected) for expected in references]))


def typical_error(actual: Path, expected: Path) -> float:
    """The root mean square of those errors. At low precision, the largest is too erratic."""
    squares = [relative_l2(*pair) ** 2 for pair in _pairs(actual, expected)]
    return math.sqrt(np.mean(squares))
