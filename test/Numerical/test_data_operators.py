"""Operators that select, sample or place elements by their data, against ONNX Runtime."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import pytest
from harness import Expected, Runner, compare
from onnx_graph import run_onnxruntime
from open_graph import OpenModel, build, draw, list_sizes

import nnopt

RANDOM = np.random.default_rng(3)


class Case(NamedTuple):
    inputs: str
    nodes: str
    data: Callable[..., dict[str, Any]] = lambda **sizes: {}
    """Gives the inputs that must not be drawn at random, from the sizes."""
    sizes: tuple[int, ...] = (0, 1, 5)
    opset: int = 22


def draw_boxes(*shape: int, scale: float = 1) -> np.ndarray:
    low = RANDOM.uniform(-0.2, 0.9, (*shape, 2))
    return np.concatenate([low, low + RANDOM.uniform(0, 0.7, (*shape, 2))], -1) * scale


def join(template: str, *choices: str) -> str:
    return "; ".join(f"y{i} = {template.replace('$', x)}" for i, x in enumerate(choices))


def sample_grid(mode: str) -> str:
    options = (
        f'padding_mode="{padding}", align_corners={corners}'
        for padding in ("zeros", "border", "reflection")
        for corners in (0, 1)
    )
    return join(f'GridSample<mode="{mode}", $>(x, grid)', *options)


CASES = {
    "nonzero": Case(
        "bool[A, B, 3] m, float[A] x, int32[A, B] k",
        "y0 = NonZero(m); r = Relu(x); y1 = NonZero(r); y2 = NonZero(k)",
    ),
    "masked_update": Case(
        "float[A, B] x",
        "m = Greater(x, #0.); n = NonZero(m); i = Transpose(n); g = GatherND(x, i);"
        "r = Sqrt(g); y0 = ScatterND(x, i, r); s = Size(g); y1 = Range(#0, s, #1)",
        sizes=(1, 2, 9),
    ),
    "compress": Case(
        "float[A, 4] x, bool[A] rows, bool[3] columns",
        "y0 = Compress<axis=0>(x, rows); y1 = Compress<axis=-1>(x, columns);y2 = Compress(x, rows)",
    ),
    "unique": Case(
        "int64[A, B] k, float[A] x",
        "y0, y1, y2, y3 = Unique(k); y4, y5, y6, y7 = Unique<axis=0>(k);"
        "y8, y9, ya, yb = Unique<axis=1, sorted=0>(k); r = Round(x); yc = Unique<sorted=0>(r)",
        sizes=(1, 3, 11),
    ),
    "suppression": Case(
        "float[A, B, 4] boxes, float[A, C, B] scores, int64 limit",
        "r = Round(scores); y0 = NonMaxSuppression(boxes, r, {1000}, {0.3});"
        "y1 = NonMaxSuppression(boxes, scores, limit, #0.1, #-0.5);"
        "y2 = NonMaxSuppression<center_point_box=1>(boxes, scores, #9, #0.2, #0.5);"
        "y3 = NonMaxSuppression(boxes, scores)",
        lambda A, B, C: {"boxes": draw_boxes(A, B), "limit": 3},
        sizes=(0, 1, 2, 40),
    ),
    **{
        f"grid_sample_{mode}": Case(
            "float[A, 3, B, 4] x, float[A, C, 5, 2] grid", sample_grid(mode), sizes=(2, 5)
        )
        for mode in ("nearest", "linear", "cubic")
    },
    "grid_sample_volume": Case(
        "float[A, B, 3, C, 4] x, float[A, 2, B, 3, 3] grid",
        "y = GridSample(x, grid)",
        sizes=(1, 3),
    ),
    "roi_align": Case(
        "float[2, A, 6, 7] x, float[B, 4] boxes, int64[B] images",
        join(
            "RoiAlign<output_height=3, output_width=2, $>(x, boxes, images)",
            "spatial_scale=0.5",
            'sampling_ratio=2, coordinate_transformation_mode="output_half_pixel"',
            'mode="max", sampling_ratio=1',
        ),
        lambda A, B: {"boxes": draw_boxes(B, scale=9)},
        sizes=(0, 1, 9),
        opset=21,
    ),
    "max_roi_pool": Case(
        "float[2, A, B, 7] x, float[C, 5] boxes",
        "y = MaxRoiPool<pooled_shape=[2, 3], spatial_scale=0.5>(x, boxes)",
        lambda A, B, C: {"boxes": np.c_[np.arange(C) % 2, draw_boxes(C, scale=15)]},
        sizes=(1, 9),
        opset=21,
    ),
    "scatter_elements": Case(
        "float[A, B] x, int32[A, C] i, float[A, C] u",
        join('ScatterElements<axis=1, reduction="$">(x, i, u)', "none", "add", "mul", "min"),
        lambda A, B, C: {"i": RANDOM.integers(-max(B, 1), max(B, 1), (A, C))},
    ),
    "reverse_sequence": Case(
        "float[A, A, B] x, int64[A] lengths",
        join("ReverseSequence<$>(x, lengths)", "time_axis=0", "time_axis=1, batch_axis=0"),
        lambda A, B: {"lengths": RANDOM.integers(1, A + 1, A)},
        sizes=(1, 5),
    ),
    "one_hot": Case(
        "int64[A, B] i, int64 depth, float[2] values",
        join("OneHot<axis=$>(i, depth, values)", "0", "1", "-1"),
        lambda A, B: {"i": RANDOM.integers(-6, 6, (A, B)), "depth": 4},
        # ONNX Runtime divides by the number of indices.
        sizes=(1, 5),
    ),
    "hardmax": Case("float[A, B, 2] x", "r = Round(x); y = Hardmax<axis=1>(r)"),
    "old_hardmax": Case("float[A, B, 2] x", "y = Hardmax(x)", opset=11),
    "eye": Case("int32[A, B] x", join("EyeLike<$>(x)", "k=0", "k=-1, dtype=1", "k=7")),
    "unpool": Case(
        "float[A, 2, B, 6] x",
        "p, i = MaxPool<kernel_shape=[2, 2], strides=[2, 2]>(x); s = Shape(x);"
        "y = MaxUnpool<kernel_shape=[2, 2], strides=[2, 2]>(p, i, s)",
        sizes=(2, 5),
    ),
    "col2im": Case(
        "float[A, 12, B] x, int64[2] image",
        "y = Col2Im<strides=[1, 2], dilations=[2, 1], pads=[1, 0, 0, 1]>(x, image, {2, 3})",
        lambda A, B: {"image": [B + 1, 3]},
        sizes=(1, 5),
    ),
    "lp_pool": Case(
        "float[A, 2, B, 7] x",
        join(
            "LpPool<kernel_shape=[2, 3], $>(x)",
            "p=1, pads=[1, 1, 0, 1]",
            "strides=[2, 3], ceil_mode=1",
            'p=3, strides=[2, 2], auto_pad="SAME_LOWER"',
        ),
        sizes=(2, 5, 6),
    ),
    "global_lp_pool": Case("float[A, 2, B] x", "y = GlobalLpPool<p=3>(x)", sizes=(1, 5), opset=21),
    "determinant": Case("float[A, B, B] x", "y = Det(x)", sizes=(1, 2, 5)),
    "ngrams": Case(
        "int32[A, B] x",
        join(
            "TfIdfVectorizer<min_gram_length=1, max_gram_length=3, max_skip_count=2, $,"
            "pool_int64s=[2, 0, 1, 2, 0, 0, 3, 1, 1, 2, 0], ngram_counts=[0, 2, 8],"
            "ngram_indexes=[5, 0, 1, 3, 2, 4]>(x)",
            'mode="TF"',
            'mode="IDF"',
            'mode="TFIDF", weights=[1., 2., 3., 4., 5., 6.]',
        ),
        lambda A, B: {"x": RANDOM.integers(0, 5, (A, B))},
        sizes=(1, 2, 30),
    ),
}


def draw_feed(case: Case, model: onnx.ModelProto, sizes: dict[str, int]) -> dict[str, np.ndarray]:
    return draw(model, sizes, case.data(**sizes))


@pytest.mark.parametrize("name", CASES)
def test_open_sizes(name: str, tmp_path: Path) -> None:
    case = CASES[name]
    model = OpenModel(build(case.inputs, case.nodes, case.opset), tmp_path)
    checked = [
        model.check(draw_feed(case, model.model, sizes), sizes)
        for sizes in list_sizes(model.model, case.sizes)
    ]
    assert any(checked)


@pytest.mark.parametrize("name", CASES)
def test_reference(name: str, tmp_path: Path) -> None:
    case = CASES[name]
    model = build(case.inputs, case.nodes, case.opset)
    feed = draw_feed(case, model, next(list_sizes(model, case.sizes[-1:])))
    onnx.save(model, tmp_path / "model.onnx")
    actual = Runner(tmp_path, ["--reference"]).run(tmp_path / "model.onnx", list(feed.values()))
    compare(actual, [Expected(name, array) for array in run_onnxruntime(model, feed)])


def test_many_selections_are_joined(tmp_path: Path) -> None:
    """As in a detector, whose function is long enough to be split, and has a branch."""
    classes = range(12)
    nodes = "".join(
        f"c{i} = Gather<axis=1>(x, #{i}); m{i} = Greater(c{i}, #0.5); n{i} = NonZero(m{i});"
        f"t{i} = Transpose(n{i}); r{i} = GatherND(x, t{i}); again{i} = NonZero(m{i});"
        f"s{i} = Shape(again{i}); b{i} = Expand({{{i}}}, s{i});"
        for i in classes
    )
    nodes += f"all = Concat<axis=0>({', '.join(f'r{i}' for i in classes)});"
    nodes += f"y0 = Concat<axis=1>({', '.join(f'b{i}' for i in classes)});"
    graph = build("float[40, 12] x", f"{nodes} size = Size(all); none = Equal(size, #0)")
    branches = {
        "then_branch": onnx.parser.parse_graph("a () => (float[?, ?] u) { u = Neg(x) }"),
        "else_branch": onnx.parser.parse_graph("b () => (float[?, ?] v) { v = Exp(all) }"),
    }
    graph.graph.node.append(onnx.helper.make_node("If", ["none"], ["y1"], **branches))
    graph.graph.output.add(name="y1")
    model = OpenModel(graph, tmp_path)
    for shift in (0, 9, -9):
        x = RANDOM.standard_normal((40, 12), np.float32) + shift
        assert model.check({"x": x}, shift)


def test_unique_takes_all_nans_for_one_value() -> None:
    model = nnopt.compile(build("float16[A] x", "y0, y1, y2, y3 = Unique(x)"))
    for x in ([np.nan, 1, np.nan, -np.inf, 1], []):
        values = np.array(x, np.float16)
        compare(model(values), [Expected(f"{x}", y) for y in np.unique(values, True, True, True)])


def test_samples_far_outside_an_image_are_zero() -> None:
    model = nnopt.compile(build("float[1, 1, 2, 2] x, float[1, 1, 3, 2] g", "y = GridSample(x, g)"))
    grid = np.float32([[[[np.inf, 0], [0, -1e30], [9, 9]]]])
    np.testing.assert_array_equal(model(np.full((1, 1, 2, 2), np.inf, np.float32), grid), 0)


def test_deformation_by_whole_pixels_moves_the_windows() -> None:
    options = "<strides=[2, 1], dilations=[1, 2], group=2, $>"
    signature = "float[A, 4, B, C] x, float[6, 2, 2, 3] w, float[6] b"
    plain = build(signature, f"y = Conv{options.replace('$', 'pads=[0, 2, 2, 0]')}(x, w, b)")
    moved = nnopt.compile(
        build(
            f"{signature}, float[A, 24, D, E] offsets",
            f"y = DeformConv{options.replace('$', 'pads=[1, 1, 1, 1], offset_group=2')}"
            "(x, w, offsets, b)",
        )
    )
    for sizes in list_sizes(plain, (3, 6)):
        feed = draw(plain, sizes, {})
        (expected,) = run_onnxruntime(plain, feed)
        shape = (sizes["A"], 24, *expected.shape[2:])
        offsets = np.broadcast_to(np.float32([1, -1] * 12)[:, None, None], shape)
        compare([moved(**feed, offsets=offsets)], [Expected(f"{sizes}", expected)])


ROI = "float[1, 1, 4, 4] x, float[1, 4] boxes, int64[1] i", "y = RoiAlign(x, boxes, i)"


@pytest.mark.parametrize(
    ("inputs", "nodes", "data", "message"),
    [
        (*ROI, {"i": [1]}, "an image that the batch does not have"),
        (*ROI, {"i": [0], "boxes": [[0, 0, 1e30, 1]]}, "more than 2.14 samples"),
        ("float[2] x, bool[3] m", "y = Compress(x, m)", {"m": [0, 0, 1]}, "out of range"),
        (
            "float[2, 3] x, int64[2, 1] i, float[2, 1] u",
            "y = ScatterElements<axis=1>(x, i, u)",
            {"i": [[3], [0]]},
            "has an index outside dimension 1",
        ),
        (
            "float[2, 2] x, int64[2] n",
            "y = ReverseSequence(x, n)",
            {"n": [3, 1]},
            "beyond the time axis",
        ),
        (
            "float[2, 3, 1] x, float[2, 2, 1] u, int64[2] i",
            "y = TensorScatter(x, u, i)",
            {"i": [2, 0]},
            "writes outside its cache",
        ),
        ("int64[2] i, int64 n", "y = OneHot(i, n, {0., 1.})", {"n": -1}, "from 0 to 2.40"),
    ],
)
def test_bad_data_is_an_error(inputs: str, nodes: str, data: dict, message: str) -> None:
    model = build(inputs, nodes, opset=24)
    with pytest.raises(nnopt.Error, match=message):
        nnopt.compile(model).run(draw(model, {}, data))
