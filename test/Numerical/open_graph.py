"""Compiles a small graph once, with open sizes, and compares many calls with ONNX Runtime."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser
from harness import Array, Expected, compare
from onnx import helper, numpy_helper
from onnx_graph import run_onnxruntime

import nnopt

Feed = dict[str, Array]


def build(inputs: str, nodes: str, opset: int = 22) -> onnx.ModelProto:
    """In `nodes`, `{1, 2}` is a constant list and `#1` a scalar, and `;` ends a node.

    `W{4, 2}` is a random weight. The outputs are the results whose names start with y.
    """
    constants: list[onnx.TensorProto] = []
    generator = np.random.default_rng(0)

    def add(match: re.Match[str]) -> str:
        is_weight, items, scalar = match.groups()
        words = (scalar or items).replace(",", " ").split()
        array = np.array(words, np.float32 if "." in match[0] else np.int64)
        if is_weight:
            array = generator.standard_normal(array, np.float32) / 2
        name = f"constant{len(constants)}"
        constants.append(numpy_helper.from_array(array.reshape(()) if scalar else array, name))
        return name

    body = re.sub(r"(W?)\{([^}]*)\}|#([-\d.]+)", add, nodes).replace(";", "\n")
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "com.microsoft" : 1]>'
    model = onnx.parser.parse_model(f"{header} g ({inputs}) => () {{ {body} }}")
    model.graph.initializer.extend(constants)
    for node in model.graph.node:
        for name in node.output:
            if name.startswith("y"):
                model.graph.output.add(name=name)
    return model


def draw(model: onnx.ModelProto, sizes: dict[str, int], data: dict[str, Any]) -> Feed:
    generator = np.random.default_rng(1)
    feed = {}
    for info in model.graph.input:
        tensor = info.type.tensor_type
        dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        shape = [sizes.get(dim.dim_param, dim.dim_value) for dim in tensor.shape.dim]
        if info.name in data:
            values = data[info.name]
        elif dtype.kind == "f":
            values = generator.standard_normal(shape)
        else:
            values = generator.integers(0, 2, shape)
        feed[info.name] = np.asarray(values).astype(dtype)
    return feed


def list_sizes(model: onnx.ModelProto, choices: Sequence[int]) -> Iterator[dict[str, int]]:
    """Gives each symbol each of `choices`, in at most 125 combinations."""
    dims = (dim for info in model.graph.input for dim in info.type.tensor_type.shape.dim)
    symbols = sorted({dim.dim_param for dim in dims} - {""})
    combinations = list(itertools.product(choices, repeat=len(symbols)))
    for index in np.random.default_rng(2).permutation(len(combinations))[:125]:
        yield dict(zip(symbols, combinations[index], strict=True))


class OpenModel:
    def __init__(self, model: onnx.ModelProto, folder: Path) -> None:
        self.model = model
        onnx.save(model, folder / "model.onnx")
        self.compiled = nnopt.compile(folder / "model.onnx", threads=1)
        assert self.compiled._code.usual, self.compiled._code.refusals

    def run(self, feed: Feed) -> list[Array]:
        results = list(self.compiled.run(feed).values())
        assert not self.compiled._code.refusals
        return results

    def check(self, feed: Feed, label: object) -> bool:
        """Returns False if ONNX Runtime refuses the call.

        nnopt must then refuse it too, unless an input is empty: ONNX Runtime takes few of those.
        """
        try:
            expected = run_onnxruntime(self.model, feed)
        except Exception:
            try:
                self.run(feed)
            except nnopt.Error:
                return False
            assert any(array.size == 0 for array in feed.values()), f"{label} is not refused"
            return False
        try:
            actual = self.run(feed)
        except nnopt.Error as error:
            raise AssertionError(f"{label} is refused: {error}") from None
        compare(actual, [Expected(f"{label}", array) for array in expected])
        return True
