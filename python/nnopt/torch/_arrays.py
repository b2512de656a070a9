"""Shows a tensor's memory as a NumPy array, and the reverse."""

import functools
from typing import Any

import ml_dtypes
import numpy as np
import torch

from .._tensors import Array

_BFLOAT16 = np.dtype(ml_dtypes.bfloat16)


@functools.cache
def get_numpy_dtype(dtype: torch.dtype) -> np.dtype[Any]:
    return np.dtype(str(dtype).removeprefix("torch."))


def get_address(tensor: torch.Tensor) -> int:
    """Unlike `data_ptr`, this does not count as a write."""
    return int(torch._C._data_address(tensor) + tensor.storage_offset() * tensor.itemsize)


class _Memory:
    """`Tensor.numpy` would count as a write too, and forbid resizing the tensor ever after."""

    def __init__(self, tensor: torch.Tensor, owner: torch.Tensor | None) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "shape": tuple(tensor.shape),
            "typestr": f"<u{tensor.itemsize}",
            "data": (get_address(tensor), True),
        }


def view_as_array(tensor: torch.Tensor, borrows: bool = False) -> Array:
    """Copies only if `tensor` is not contiguous. If it `borrows`, it does not keep it alive."""
    dtype = get_numpy_dtype(tensor.dtype)
    # Autograd has tensors of zeros that have no memory.
    if tensor.numel() == 0 or tensor._is_zerotensor():
        return np.zeros(tensor.shape, dtype)
    if tensor.is_neg() or not tensor.is_contiguous():
        tensor, borrows = tensor.resolve_neg().contiguous(), False
    return np.asarray(_Memory(tensor, None if borrows else tensor)).view(dtype)


def view_as_tensor(array: Array) -> torch.Tensor:
    if array.dtype == _BFLOAT16:
        return torch.from_numpy(array.view(np.uint16)).view(torch.bfloat16)
    return torch.from_numpy(array)
