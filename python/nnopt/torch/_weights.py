"""Tells whether weights have changed, at far less than the cost of reading them.

A tensor's version counter is not enough: it misses writes through `.data`, fused optimisers, and
the running statistics of a batch norm.
"""

import weakref
from collections.abc import Callable, Hashable, Sequence

import numpy as np
import torch

from .. import _native
from .._tensors import Array

# Storages of up to this size are hashed whole in every call.
_SMALL_BYTES = 16 << 10
# Of a large storage that cannot be watched, one cache line of every so many bytes is hashed.
_SAMPLING_STEP = 2048 + 64
# Even a watched storage has so many lines hashed, since a raw pointer to it may be about.
_PROBES = 16

_UNWATCHED = object()
# A summary is valid while its storage is copy-on-write.
_summaries: weakref.WeakKeyDictionary[torch.UntypedStorage, Hashable] = weakref.WeakKeyDictionary()


def _hash(tensor: torch.Tensor, step: int) -> int:
    return _native.hash_memory(_list_spans([tensor], lambda _: step))


def _list_spans(tensors: Sequence[torch.Tensor], get_step: Callable[[int], int]) -> Array:
    sizes = (tensor.untyped_storage().nbytes() for tensor in tensors)
    spans = [
        (torch._C._data_address(tensor), size, get_step(size))
        for tensor, size in zip(tensors, sizes, strict=True)
    ]
    return np.array(spans, np.uint64).reshape(-1, 3)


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


def _get_version(tensor: torch.Tensor) -> int:
    return 0 if tensor.is_inference() else int(tensor._version)


def _summarize(tensor: torch.Tensor) -> Hashable:
    storage = tensor.untyped_storage()
    known = _summaries.get(storage)
    if known is not _UNWATCHED and (known is None or not torch._C._is_cow_tensor(tensor)):
        # PyTorch also undoes the mark for some reads, after which the hash is the same.
        known = _hash(tensor, 0) if tensor.is_cpu else object()
        known = _summaries[storage] = known if _watch(tensor) else _UNWATCHED
    if known is not _UNWATCHED:
        return known
    return _get_version(tensor), tensor.is_cpu and _hash(tensor, _SAMPLING_STEP)


class Fingerprinter:
    """Takes fingerprints of one list of tensors."""

    def __init__(self) -> None:
        self._addresses: list[int] | None = None
        self._spans = _list_spans([], int)
        self._large: list[int] = []
        self._versions: list[int] = []

    def take(self, tensors: Sequence[torch.Tensor]) -> tuple[object, ...]:
        addresses = list(map(torch._C._data_address, tensors))
        if addresses != self._addresses:
            self._large = [
                index
                for index, tensor in enumerate(tensors)
                if not tensor.is_cpu or tensor.untyped_storage().nbytes() > _SMALL_BYTES
            ]
            self._spans = _list_spans(
                [tensor for tensor in tensors if tensor.is_cpu],
                lambda size: size // _PROBES if size > _SMALL_BYTES else 0,
            )
            self._addresses = addresses
        large = [tensors[index] for index in self._large]
        if (versions := list(map(_get_version, large))) != self._versions:
            for tensor in large if self._versions else ():
                _summaries.pop(tensor.untyped_storage(), None)
            self._versions = versions
        return addresses, list(map(_summarize, large)), _native.hash_memory(self._spans)
