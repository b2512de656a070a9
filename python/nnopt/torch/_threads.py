"""Keeps two pools of OpenMP threads from competing for the cores.

An installed nnopt has an OpenMP runtime of its own. After a parallel region, each runtime's threads
spin for some milliseconds in the hope of more work, and would hold up the other's. In a build from
source there is only one runtime, and nothing to do.
"""

import ctypes

import torch

from .. import _native

_PAUSE = "omp_pause_resource_all"
_SOFTLY = 1

# A library's handle also finds the functions of the libraries that it needs.
_pause_ours = getattr(ctypes.CDLL(_native.__file__), f"nnopt_{_PAUSE}", None)
_pause_theirs = getattr(ctypes.CDLL(torch._C.__file__), _PAUSE, None)


class _OwnCores:
    """While this is entered PyTorch's threads rest, and afterwards ours do."""

    def __enter__(self) -> None:
        if _pause_ours and _pause_theirs:
            _pause_theirs(_SOFTLY)

    def __exit__(self, *_: object) -> None:
        if _pause_ours:
            _pause_ours(_SOFTLY)


own_cores = _OwnCores()
