"""ONNX's operators with sizes, scales and axes that arrive as data."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest
from open_graph import OpenModel, build, draw

import nnopt

END = 2**63 - 1


class DataCase(NamedTuple):
    """`x` is 2x3x4, and each call gives the values of `s`."""

    inputs: str
    nodes: str
    valid: list[Any]
    invalid: list[Any]


DATA = {
    "reshape": DataCase(
        "int64[2] s",
        "y = Reshape(x, s)",
        [[6, 4], [-1, 2], [0, -1], [8, 0], [1, 24]],
        [[5, 5], [-1, -1], [-2, 12], [-1, 5], [2**32 + 6, 2**32], [END, 2]],
    ),
    "reshape_in_part": DataCase(
        "int32[1] s",
        "w = Cast<to=7>(s); t = Concat<axis=0>(w, {-1, 2}); y = Reshape(x, t)",
        [[0], [3], [12]],
        [[5], [-1]],
    ),
    "expand": DataCase(
        "int64[4] s",
        "y = Expand(x, s)",
        [[2, 1, 3, 1], [0, 2, 3, 4]],
        [[1, 3, 3, 4], [-1, 2, 3, 4]],
    ),
    "tile": DataCase(
        "int64[3] s", "y = Tile(x, s)", [[1, 1, 1], [2, 0, 3], [3, 1, 2]], [[1, -1, 1], [2**39] * 3]
    ),
    "fill": DataCase(
        "int64[2] s", "y = ConstantOfShape(s)", [[2, 3], [0, 1]], [[-1, 1], [2**32, 2**32]]
    ),
    "slice": DataCase(
        "int64[4, 2] s",
        "b = Gather(s, #0); e = Gather(s, #1); a = Gather(s, #2); p = Gather(s, #3);"
        "y = Slice(x, b, e, a, p)",
        [
            [[1, 0], [END, -1], [1, 2], [1, 2]],
            [[-1, END], [-END, 0], [-1, 0], [-2, -1]],
            [[5, 1], [9, 3], [0, 1], [1, END]],
        ],
        [
            [[0, 0], [1, 1], *rest]
            for rest in ([[0, 1], [1, 0]], [[0, 3], [1, 1]], [[2, -1], [1, 1]])
        ],
    ),
    "pad": DataCase(
        "int64[2, 2] s",
        "p = Gather(s, #0); r = Gather(s, #1); a = Slice(r, {0}, {1}); y = Pad(x, p, #2.0, a);"
        'y1 = Pad<mode="edge">(x, p, "", a)',
        [[[1, 2], [0, 0]], [[-1, 2], [-1, 0]], [[0, 0], [1, 0]]],
        [[[-3, -3], [1, 0]], [[1, 1], [3, 0]], [[END, END], [0, 0]]],
    ),
    "split": DataCase(
        "int64[2] s", "y, y1 = Split<axis=2>(x, s)", [[1, 3], [4, 0]], [[2, 3], [-1, 5]]
    ),
    "top_k": DataCase("int64[1] s", "y, y1 = TopK(x, s)", [[0], [1], [4]], [[5], [-1]]),
    "range": DataCase(
        "int64[3] s",
        "a = Gather(s, #0); b = Gather(s, #1); d = Gather(s, #2); y = Range(a, b, d)",
        [[0, 5, 1], [7, -3, -3], [3, 1, 1], [2**50, 2**50 + 3, 2]],
        [[0, 5, 0], [0, END, 1]],
    ),
    "range_of_floats": DataCase(
        "float[3] s",
        "a = Gather(s, #0); b = Gather(s, #1); d = Gather(s, #2); y = Range(a, b, d)",
        [[0, 2, 0.3], [1, -1, -0.5], [3, 1, 1]],
        [[0, 5, 0], [0, 0, 0], [0, np.inf, 1]],
    ),
    "unsqueeze": DataCase(
        "int64[2] s",
        "y = Unsqueeze(x, s); y1 = Squeeze(y, s)",
        [[0, 1], [4, 1], [-1, 2]],
        [[1, 1], [0, 5]],
    ),
    "squeeze": DataCase(
        "int64[1] s", "u = Unsqueeze(x, {1, 3}); y = Squeeze(u, s)", [[1], [-2]], [[0], [7]]
    ),
    "reduce": DataCase(
        "int64[2] s",
        "y = ReduceSum(x, s); y1 = ReduceMean<keepdims=0>(x, s); y2 = ReduceLogSumExp(x, s)",
        [[0, 1], [2, 0], [-1, 1]],
        [[0, 3], [1, -2]],
    ),
    "cum_sum": DataCase("int64 s", "y = CumSum(x, s)", [0, 2, -2], [3, -4]),
    "trilu": DataCase("int64 s", "y = Trilu(x, s)", [0, 2, -1, 9], []),
    "resize_by": DataCase(
        "float[1] s",
        't = Concat<axis=0>({1.0, 1.0}, s); y = Resize<mode="linear">(x, "", t);'
        'y1 = Resize<nearest_mode="floor", coordinate_transformation_mode="asymmetric">(x, "", t)',
        [[1], [2], [0.6], [1.7], [3.14159]],
        [[0], [-1], [np.nan], [np.inf]],
    ),
    "resize_to": DataCase(
        "int64[3] s",
        'y = Resize<mode="linear">(x, "", "", s)',
        [[2, 3, 4], [2, 3, 9], [2, 3, 1]],
        [[2, 3, -1], [2, 3, 2**30]],
    ),
}


@pytest.mark.parametrize("name", DATA)
def test_sizes_as_data(name: str, tmp_path: Path) -> None:
    case = DATA[name]
    model = OpenModel(build(f"float[2, 3, 4] x, {case.inputs}", case.nodes), tmp_path)
    for values in case.invalid:
        with pytest.raises(nnopt.Error, match=r"'y1?': |memory"):
            model.run(draw(model.model, {}, {"s": values}))
    for values in case.valid:
        assert model.check(draw(model.model, {}, {"s": values}), values)


@pytest.mark.parametrize("shape", ["3, 0, 3, 3", "A, B, 3, 3"])
def test_an_empty_dimension_that_a_reshape_keeps_cancels_out(shape):
    model = build(f"float[{shape}] x", "y = Reshape(x, {0, 0, 1, -1})")
    assert nnopt.compile(model)(np.zeros((3, 0, 3, 3), np.float32)).shape == (3, 0, 1, 9)
