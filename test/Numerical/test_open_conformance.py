"""ONNX's node tests with their dimensions open, and their sizes and axes left as inputs."""

from pathlib import Path

import onnx
import onnx.compose
import pytest
from harness import Array, Runner
from onnx import helper
from test_conformance import (
    CASES,
    NODE_CASES,
    SHAPE_GIVING,
    assert_conforms,
    list_batches,
    load_arrays,
)

# These inputs decide a rank, a window or what a scale applies to, and so keep their shapes.
FIXED = {
    **SHAPE_GIVING,
    **dict.fromkeys(("Conv", "ConvTranspose", "GatherND", "ScatterND"), (1, 2)),
    **dict.fromkeys(("Col2Im", "ConvInteger", "QLinearConv", "QLinearMatMul"), (1, 9)),
    "CausalConvWithState": (1, 2),
    "MatMulInteger": (2, 4),
}


def needs_fixed_shapes(node: onnx.NodeProto) -> bool:
    attributes = {attribute.name for attribute in node.attribute}
    return (node.op_type == "ConvTranspose" and "output_shape" in attributes) or (
        node.op_type == "Squeeze" and len(node.input) == 1
    )


def open_graph(case: Path) -> onnx.GraphProto:
    graph = onnx.compose.add_prefix_graph(onnx.load(case / "model.onnx").graph, f"{case.name}/")
    if any(map(needs_fixed_shapes, graph.node)):
        return graph
    fixed = {
        name for node in graph.node for name in node.input[slice(*FIXED.get(node.op_type, (0, 0)))]
    }
    for info in graph.input:
        if info.name not in fixed:
            for dim in info.type.tensor_type.shape.dim:
                dim.Clear()
    return graph


def run(cases: list[Path], folder: Path) -> list[Array]:
    merged = onnx.GraphProto()
    for case in cases:
        merged.MergeFrom(open_graph(case))
    opset = helper.make_opsetid("", CASES[cases[0]])
    onnx.save(helper.make_model(merged, opset_imports=[opset]), folder / "model.onnx")
    inputs = [array for case in cases for array in load_arrays(case, "input")]
    return Runner(folder, ["--dynamic"]).run(folder / "model.onnx", inputs, threads=1)


def list_open_batches() -> list[list[Path]]:
    """Leaves out the expanded functions, which repeat the operators at great length."""
    batches = (
        [case for case in batch if case in NODE_CASES and "_expanded" not in case.name]
        for batch in list_batches()
    )
    return [batch for batch in batches if batch]


@pytest.mark.parametrize("cases", list_open_batches(), ids=lambda cases: f"from_{cases[0].name}")
def test_batch(cases: list[Path], tmp_path: Path) -> None:
    assert_conforms(cases, run(cases, tmp_path))
