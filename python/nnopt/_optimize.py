"""Simplifies an ONNX model for use in any runtime."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from . import _compiling, _native
from ._source import Serializable, StrPath, read_model

_CONTRIB = {
    "auto": _native.Contrib.AUTO,
    "keep": _native.Contrib.KEEP,
    "expand": _native.Contrib.EXPAND,
}


def optimize(
    model: StrPath | bytes | Serializable,
    output: StrPath | None = None,
    *,
    opset: int | None = None,
    input_shapes: Mapping[str, Sequence[int | None]] | None = None,
    contrib: Literal["auto", "keep", "expand"] = "auto",
    external_data: bool = False,
) -> Any:
    """Returns a simpler ONNX model that computes the same.

    An onnx.ModelProto gives another one, and a path or bytes give bytes. With `output`, the model
    is written there instead, and the result is None. Only then can it have external data.

    `opset` defaults to the model's own. `input_shapes` fixes open dimensions, except where it has
    None. `contrib` says what becomes of ONNX Runtime's own operators.
    """
    if contrib not in _CONTRIB:
        raise ValueError(f"contrib must be one of {', '.join(_CONTRIB)}, not {contrib!r}")
    options = _native.ConversionOptions()
    options.optimizes = True
    options.opset = opset or 0
    options.contrib = _CONTRIB[contrib]
    options.forces_external_data = external_data
    source = read_model(model)
    path, label, files = source.path, source.label, source.contents
    shapes = {
        os.fsencode(name): [-1 if size is None else size for size in shape]
        for name, shape in (input_shapes or {}).items()
    }
    target = b"" if output is None else os.fsencode(output)
    if output is not None and not target:
        raise ValueError("the output's path is empty")
    result = _compiling.run(
        lambda: _native.convert_to_onnx(path, label, files, shapes, options, target)
    )
    if output is not None:
        return None
    parse = getattr(type(model), "FromString", None)
    return parse(result) if parse else result
