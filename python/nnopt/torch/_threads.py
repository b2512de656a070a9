"""Keeps our OpenMP threads off the cores while PyTorch works.

An installed nnopt has an OpenMP runtime of its own, whose threads spin for 200 ms after a parallel
region in the hope of more work. In a build from source there is only one runtime, and nothing to
do. PyTorch's threads are left alone: GNU's runtime can pause them only by ending them, and starting
them again costs more than their short spin.
"""

import contextlib
import ctypes
from collections.abc import Iterator

from .. import _native

_SOFTLY = 1

# A library's handle also finds the functions of the libraries that it needs.
_pause = getattr(ctypes.CDLL(_native.__file__), "nnopt_omp_pause_resource_all", None)


@contextlib.contextmanager
def sleep_afterwards() -> Iterator[None]:
    try:
        yield
    finally:
        if _pause:
            _pause(_SOFTLY)
