"""The tests that ship in the onnx package, optimised and with ONNX's own tolerances."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
import onnx.compose
import pytest
from harness import Array, Runner
from onnx import TensorProto, helper, numpy_helper

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
PAGE = Path(__file__).parents[2] / "docs" / "reference" / "operators.md"

# Those with a row on the page, and the common ones that ONNX defines by a function body.
OPERATORS = {
    *re.findall(r"^\| (\w+) \| \d", PAGE.read_text(), re.MULTILINE),
    *("RotaryEmbedding", "Softsign", "ThresholdedRelu"),
}

# An .npy file cannot hold bfloat16.
TYPES = {
    getattr(TensorProto, name)
    for name in (
        *("BOOL", "FLOAT16", "FLOAT", "DOUBLE"),
        *(f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)),
    )
}

# For each operator, the first of its inputs that give a shape, and the one after the last.
SHAPE_GIVING = {
    **dict.fromkeys(("ConstantOfShape", "HammingWindow", "Range"), (0, 3)),
    **dict.fromkeys(
        ("Expand", "Reshape", "Split", "Squeeze", "Tile", "TopK", "Unsqueeze", "Upsample"), (1, 2)
    ),
    **dict.fromkeys((name for name in OPERATORS if name.startswith("Reduce")), (1, 2)),
    **dict.fromkeys(("AffineGrid", "Pad", "Resize", "Slice"), (1, 5)),
}

# Starting nnopt-run takes longer than most cases, so this many run side by side in one model.
BATCH_SIZE = 40

# ONNX 1.24 has corrected the results of these, and other tests hold the new ones.
OUTDATED = (
    "test_maxunpool_export_with_output_shape",
    "test_resize_downsample_scales_cubic_align_corners",
    "test_resize_downsample_scales_linear_align_corners",
)

# These expect NumPy's random numbers, or its rounding errors where the exact result is 0.
UNREPEATABLE = re.compile("training|bernoulli|dft_inverse")


def select(*suites: str) -> dict[Path, int]:
    """Returns the cases that nnopt should handle, each with its opset."""
    cases = {}
    for case in sorted(case for suite in suites for case in (DATA / suite).iterdir()):
        model = onnx.load(case / "model.onnx")
        edges = (*model.graph.input, *model.graph.output)
        if (
            not UNREPEATABLE.search(case.name)
            and all(node.op_type in OPERATORS and not node.domain for node in model.graph.node)
            and all(info.type.tensor_type.elem_type in TYPES for info in edges)
        ):
            cases[case] = next(entry.version for entry in model.opset_import if not entry.domain)
    return cases


NODE_CASES = select("node")
# PyTorch's are of opset 6, which the node tests hardly use.
CASES = NODE_CASES | select("pytorch-converted", "pytorch-operator")


def list_batches() -> list[list[Path]]:
    by_opset = defaultdict(list)
    for case, opset in CASES.items():
        if case.name not in OUTDATED:
            by_opset[opset].append(case)
    return [
        cases[start : start + BATCH_SIZE]
        for cases in by_opset.values()
        for start in range(0, len(cases), BATCH_SIZE)
    ]


def load_arrays(case: Path, role: str) -> list[Array]:
    folder = case / "test_data_set_0"
    count = len(list(folder.glob(f"{role}_*.pb")))
    return [
        numpy_helper.to_array(onnx.load_tensor(folder / f"{role}_{i}.pb")) for i in range(count)
    ]


def find_shape_giving(graph: onnx.GraphProto) -> set[str]:
    """Returns the names of the values on whose elements a shape depends."""
    names: set[str] = set()
    for node in reversed(graph.node):
        if node.op_type in ("Shape", "Size"):
            continue
        if names.intersection(node.output):
            names.update(node.input)
        names.update(node.input[slice(*SHAPE_GIVING.get(node.op_type, (0, 0)))])
    return names


def load_graph(case: Path) -> tuple[onnx.GraphProto, list[Array]]:
    """Returns a graph whose names start with the case's, and the inputs that it still needs."""
    graph = onnx.load(case / "model.onnx").graph
    graph = onnx.compose.add_prefix_graph(graph, f"{case.name}/")
    constants = {tensor.name for tensor in graph.initializer}
    names = [info.name for info in graph.input if info.name not in constants]
    shape_giving = find_shape_giving(graph)
    inputs = []
    for name, array in zip(names, load_arrays(case, "input"), strict=True):
        if name in shape_giving:
            graph.initializer.append(numpy_helper.from_array(array, name))
        else:
            inputs.append(array)
    return graph, inputs


def run(cases: list[Path], folder: Path) -> list[Array]:
    merged, inputs = onnx.GraphProto(), []
    for graph, arrays in map(load_graph, cases):
        merged.MergeFrom(graph)
        inputs += arrays
    opset = helper.make_opsetid("", CASES[cases[0]])
    onnx.save(helper.make_model(merged, opset_imports=[opset]), folder / "model.onnx")
    return Runner(folder, []).run(folder / "model.onnx", inputs, threads=1)


def test_selection() -> None:
    assert len(NODE_CASES) >= 1366


def assert_conforms(cases: list[Path], results: list[Array]) -> None:
    expected = [(case, array) for case in cases for array in load_arrays(case, "output")]
    problems = []
    for actual, (case, wanted) in zip(results, expected, strict=True):
        try:
            if wanted.dtype.kind == "f":
                np.testing.assert_allclose(actual, wanted, rtol=1e-3, atol=1e-7, strict=True)
            else:
                np.testing.assert_array_equal(actual, wanted, strict=True)
        except AssertionError as error:
            problems.append(f"{case.name}{error}")
    assert not problems, "\n\n".join(problems)


@pytest.mark.parametrize("cases", list_batches(), ids=lambda cases: f"from_{cases[0].name}")
def test_batch(cases: list[Path], tmp_path: Path) -> None:
    assert_conforms(cases, run(cases, tmp_path))
