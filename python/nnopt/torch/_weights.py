"""Tells whether weights have changed, at far less than the cost of reading them.

A tensor's version counter is not enough: it misses writes through `.data`, fused optimisers, and
the running statistics of a batch norm.
"""

import weakref
from collections.abc import Hashable, Sequence

import numpy as np
import torch

from .. import _native
from .._tensors import Array

# Storages of up to this size are hashed whole in every call.
_SMALL_BYTES = 16 << 10
# Of a large storage that cannot be watched, one cache line of every so many bytes is hashed.
_SAMPLING_STEP = 2048 + 64

_UNWATCHED = object()
# A summary is valid while its storage is copy-on-write.
_summaries: weakref.WeakKeyDictionary[torch.UntypedStorage, Hashable] = weakref.WeakKeyDictionary()


def _list_spans(tensors: Sequence[torch.Tensor], step: int = 0) -> Array:
    spans = [(torch._C._data_address(x), x.untyped_storage().nbytes(), step) for x in tensors]
    return np.array(spans, np.uint64).reshape(-1, 3)


def _hash(tensor: torch.Tensor, step: int) -> int:
    return _native.hash_memory(_list_spans([tensor], step))


def _watch(tensor: torch.Tensor) -> bool:
    """Makes the storage copy-on-write, which PyTorch undoes before any write.

    No other tensor shares the memory then, so nothing is ever copied. It is not possible if
    PyTorch did not allocate the memory, and of no use if NumPy can write to it.
    """
    storage = tensor.untyped_storage()
    if not storage.resizable() or (storage.is_shared() and tensor.is_cpu):
        return False
    try:
        torch._lazy_clone(tensor.detach())
    except RuntimeError:
        return False
    return True


def _summarize(tensor: torch.Tensor) -> Hashable:
    storage = tensor.untyped_storage()
    known = _summaries.get(storage)
    if known is not _UNWATCHED and (known is None or not torch._C._is_cow_tensor(tensor)):
        # PyTorch also undoes the mark for some reads, after which the hash is the same.
        known = _hash(tensor, 0) if tensor.is_cpu else object()
        known = _summaries[storage] = known if _watch(tensor) else _UNWATCHED
    if known is not _UNWATCHED:
        return known
    version = 0 if tensor.is_inference() else tensor._version
    return version, tensor.is_cpu and _hash(tensor, _SAMPLING_STEP)


class Fingerprinter:
    """Takes fingerprints of one list of tensors."""

    def __init__(self) -> None:
        self._places: tuple[list[int], list[int]] | None = None
        self._small = _list_spans([])
        self._large: list[int] = []

    def take(self, tensors: Sequence[torch.Tensor]) -> tuple[object, ...]:
        places = (
            list(map(torch._C._data_address, tensors)),
            list(map(torch.Tensor.storage_offset, tensors)),
        )
        if places != self._places:
            is_large = [
                not x.is_cpu or x.untyped_storage().nbytes() > _SMALL_BYTES for x in tensors
            ]
            self._large = [index for index, flag in enumerate(is_large) if flag]
            self._small = _list_spans(
                [x for x, flag in zip(tensors, is_large, strict=True) if not flag]
            )
            self._places = places
        large = [_summarize(tensors[index]) for index in self._large]
        return places, large, _native.hash_memory(self._small)
