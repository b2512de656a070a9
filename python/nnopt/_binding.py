"""ONNX Runtime's other ways to pass tensors: OrtValue and IOBinding."""

import ctypes
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ._tensors import Array


def to_array(value: Any) -> Any:
    """Views an OrtValue as an array, and leaves anything else as it is."""
    return value.numpy() if hasattr(value, "is_sparse_tensor") else value


def to_ort_value(array: Array) -> Any:
    import onnxruntime

    # A value from `ortvalue_from_numpy` would not keep its memory alive for its own arrays.
    value = onnxruntime.OrtValue.ortvalue_from_shape_and_type(array.shape, array.dtype.type)
    if array.size:
        value.update_inplace(array)
    return value


def _require_cpu(device: str) -> None:
    if device != "cpu":
        raise ValueError(f"nnopt runs on the CPU, so it cannot bind memory on {device!r}")


def _view(element_type: Any, shape: Sequence[int], address: int) -> Array:
    dtype = np.dtype(element_type)
    memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(address)
    return np.ndarray(shape, dtype, memoryview(memory))


class IOBinding:
    """As onnxruntime.IOBinding. Inputs are read in place, and a bound output gets a copy."""

    def __init__(self) -> None:
        self._inputs: dict[str, Any] = {}
        self._outputs: dict[str, Any] = {}
        self._results: list[Array] = []

    def bind_cpu_input(self, name: str, arr_on_cpu: Array) -> None:
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: Any) -> None:
        _require_cpu(ortvalue.device_name())
        self._inputs[name] = ortvalue

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: Any,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        _require_cpu(device_type)
        self._inputs[name] = _view(element_type, shape, buffer_ptr)

    def bind_ortvalue_output(self, name: str, ortvalue: Any) -> None:
        _require_cpu(ortvalue.device_name())
        self._outputs[name] = ortvalue

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: Any = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        _require_cpu(device_type)
        if buffer_ptr is None:
            self._outputs[name] = None
        elif element_type is None or shape is None:
            raise ValueError(f"the buffer of output {name!r} needs an element_type and a shape")
        else:
            self._outputs[name] = _view(element_type, shape, buffer_ptr)

    def get_outputs(self) -> list[Any]:
        return list(map(to_ort_value, self._results))

    def copy_outputs_to_cpu(self) -> list[Array]:
        return [result.copy() for result in self._results]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()
        self._results = []

    def synchronize_inputs(self) -> None:
        """Does nothing, since a run on the CPU is never ahead of its caller."""

    synchronize_outputs = synchronize_inputs

    def _run(self, run: Callable[[list[str], Mapping[str, Any]], list[Array]]) -> None:
        if not self._outputs:
            raise ValueError("no output is bound")
        results = run(list(self._outputs), self._inputs)
        for (name, bound), result in zip(self._outputs.items(), results, strict=True):
            if bound is None:
                continue
            if not isinstance(bound, np.ndarray):
                # Older versions of OrtValue.numpy return a copy.
                bound = _view(bound.numpy().dtype, bound.shape(), bound.data_ptr())
            if (bound.dtype, bound.shape) != (result.dtype, result.shape):
                raise ValueError(
                    f"output {name!r} is {result.dtype}{list(result.shape)}, "
                    f"but its buffer is {bound.dtype}{list(bound.shape)}"
                )
            bound[...] = result
        self._results = results
