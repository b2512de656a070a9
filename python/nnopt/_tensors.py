"""Describes a model's tensors, and converts what callers give for them."""

import dataclasses
import operator
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from . import _native

Array = NDArray[Any]
Shape = tuple[int, ...]
Shapes = tuple[Shape, ...]
InputShapes = Mapping[str, Sequence[int | None]]
OpenShape = tuple[int | str | None, ...]
Description = tuple[bytes, str, list[int | bytes] | None]
T = TypeVar("T")

_BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
_DTYPES = {element: np.dtype(name) for element, name in _native.get_element_types().items()}
_SIZES = range(2**63)
# The size of an open dimension, for the compiler.
OPEN = -1


@dataclasses.dataclass(frozen=True)
class TensorSpec:
    """An input or output of a model. An open dimension is its symbol, or None if it has none.

    The shape is None if the model does not even give the rank.
    """

    name: str
    dtype: np.dtype[Any]
    shape: OpenShape | None


def decode(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def get_specs(descriptions: Iterable[Description]) -> list[TensorSpec]:
    specs = []
    for name, element, sizes in descriptions:
        if element not in _DTYPES:
            raise _native.Error(f"{decode(name)!r} has the unsupported element type {element}")
        shape = tuple(dim if isinstance(dim, int) else decode(dim) or None for dim in sizes or ())
        specs.append(TensorSpec(decode(name), _DTYPES[element], None if sizes is None else shape))
    return specs


def check_names(known: Collection[str], names: Iterable[str], kind: str = "input") -> None:
    for name in names:
        if name not in known:
            raise TypeError(f"the model has no {kind} {name!r}; its {kind}s are {list(known)}")


def bind(specs: Sequence[TensorSpec], ordered: Sequence[T], named: Mapping[str, T]) -> list[T]:
    """Returns a value for each input, by the rules of a Python call."""
    if len(ordered) > len(specs):
        raise TypeError(f"got {len(ordered)} inputs, but the model takes {len(specs)}")
    check_names([spec.name for spec in specs], named)
    for position, spec in enumerate(specs):
        if (position < len(ordered)) == (spec.name in named):
            problem = "given twice" if spec.name in named else "missing"
            raise TypeError(f"input {spec.name!r} is {problem}")
    return [*ordered, *(named[spec.name] for spec in specs[len(ordered) :])]


def describe_conflict(specs: Sequence[TensorSpec], shapes: Mapping[str, Shape]) -> str:
    """Says where `shapes` give one symbol two sizes, if they do."""
    sizes: dict[str, int] = {}
    for spec in specs:
        for symbol, size in zip(spec.shape or (), shapes.get(spec.name, ()), strict=False):
            if isinstance(symbol, str) and sizes.setdefault(symbol, size) != size:
                return (
                    f"input {spec.name!r} has the shape {shapes[spec.name]}, "
                    f"but the dimension {symbol!r} is already {sizes[symbol]}"
                )
    return ""


def _encode_shape(shape: OpenShape | None) -> list[int | bytes] | None:
    """Returns `shape` as the extension module takes it."""
    if shape is None:
        return None
    return [
        dim if isinstance(dim, int) else (dim or "").encode(errors="surrogateescape")
        for dim in shape
    ]


def check_shape(spec: TensorSpec, shape: Sequence[int | None]) -> None:
    if not (
        all(size is None or size in _SIZES for size in shape)
        and _native.accepts_shape(_encode_shape(spec.shape), _encode_shape(tuple(shape)))
    ):
        expected = (None,) * len(shape) if spec.shape is None else spec.shape
        raise ValueError(f"input {spec.name!r} must have the shape {expected}, not {shape}")


def narrow(specs: Sequence[TensorSpec], given: InputShapes) -> list[TensorSpec]:
    """Gives some inputs these sizes, and the others the sizes that their symbols then have."""
    check_names([spec.name for spec in specs], given)
    by_name = {
        name: tuple(None if size is None else operator.index(size) for size in shape)
        for name, shape in given.items()
    }
    shapes = [by_name.get(spec.name) for spec in specs]
    for spec, shape in zip(specs, shapes, strict=True):
        if shape is not None:
            check_shape(spec, shape)

    def update(spec: TensorSpec, shape: OpenShape | None, sizes: Sequence[int]) -> TensorSpec:
        if spec.shape is not None:
            pairs = zip(spec.shape, sizes, strict=True)
            shape = tuple(dim if size < 0 else size for dim, size in pairs)
        return dataclasses.replace(spec, shape=shape)

    declared = [_encode_shape(spec.shape) for spec in specs]
    narrowed = _native.narrow_shapes(declared, list(map(_encode_shape, shapes)))
    return list(map(update, specs, shapes, narrowed))


def get_open_sizes(spec: TensorSpec, rank: int = 0) -> Shape:
    """Returns the shape as the compiler takes it. `rank` is for an input that has none."""
    shape = (None,) * rank if spec.shape is None else spec.shape
    return tuple(size if isinstance(size, int) else OPEN for size in shape)


def is_static(spec: TensorSpec) -> bool:
    return spec.shape is not None and OPEN not in get_open_sizes(spec)


def _import_dlpack(value: Any) -> Array:
    try:
        return np.from_dlpack(value)
    except (RuntimeError, BufferError):
        if not str(getattr(value, "dtype", "")).endswith("bfloat16"):
            raise
    bits = _native.view_bfloat16(value, value)
    assert bits is not None
    return bits.view(_BFLOAT16)


def convert(value: Any, spec: TensorSpec) -> Array:
    """Returns `value` as the model takes it, and copies only if it must."""
    is_foreign = not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__")
    array = _import_dlpack(value) if is_foreign else np.asarray(value)
    if array.dtype != spec.dtype:
        array = _cast(array, spec, is_literal=not is_foreign and not hasattr(value, "dtype"))
    check_shape(spec, array.shape)
    flags = array.flags
    return array if flags.c_contiguous and flags.aligned else array.copy(order="C")


def get_shape(value: Any, spec: TensorSpec) -> Shape:
    """Returns the shape that `convert` gives, but copies no array."""
    if type(value) is not np.ndarray:
        return convert(value, spec).shape
    check_shape(spec, value.shape)
    return tuple(value.shape)


def _cast(array: Array, spec: TensorSpec, is_literal: bool) -> Array:
    def is_float(dtype: np.dtype[Any]) -> bool:
        return dtype.kind == "f" or dtype == _BFLOAT16

    # Integers for floats, such as an image that was never normalised, are more often a mistake
    # than not. In a list they are only how the numbers were written.
    if is_float(array.dtype):
        is_allowed = is_float(spec.dtype) or array.size == 0
    else:
        is_allowed = array.dtype.kind in "biu" and (is_literal or not is_float(spec.dtype))
    if not is_allowed:
        raise TypeError(f"input {spec.name!r} must have {spec.dtype} elements, not {array.dtype}")

    with np.errstate(over="ignore", invalid="ignore"):
        result = array.astype(spec.dtype, order="C")
    lost = np.isinf(result) & np.isfinite(array) if is_float(spec.dtype) else result != array
    if lost.any():
        raise ValueError(f"input {spec.name!r}: {array[lost][0]} does not fit in {spec.dtype}")
    return result
