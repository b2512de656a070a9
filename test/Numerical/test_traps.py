"""Valid models on which a plausible shortcut gives a wrong answer.

The traps of one rewrite are tested beside the cases where it fires:

    A fused result that is needed elsewhere     test_fusion: intermediates_that_are_needed
    A residual that is an input or read later   test_fusion: residuals_that_must_survive
    An addend larger than the convolution       test_fusion: operands_that_broadcast
    A vector along the width, not the channels  test_batch_norm: what_must_not_fold
    Weights that two convolutions share         test_batch_norm: shared_weights_stay_intact
    Grouped and transposed convolutions         test_batch_norm: folding_into_the_producer
    A batch norm before a padded convolution    test_batch_norm: folding_into_the_consumer
    A batch norm with its operands swapped      test_batch_norm: nearly_a_batch_norm
    A Pad before a pooling, or not of zeros     test_batch_norm: pads_before_windows
    Uneven and SAME padding, ceil_mode, LRN     test_windows
    Vectors and batches in a MatMul             test_operators: matmul
    Dropout's mask; one value returned twice    test_identities
    Transposes around axes and broadcasts       test_transposes
"""

import numpy as np
import onnx
import pytest
from harness import Expected, Random, Runner, compare
from onnx_graph import Graph

TO_NCHW = "Transpose<perm=[0,3,1,2]>"
TO_NHWC = "Transpose<perm=[0,2,3,1]>"


def test_only_zeros_merge_into_a_convolutions_padding(g: Graph) -> None:
    x = g.input(1, 2, 5, 5)
    for mode in ("reflect", "edge", "wrap"):
        g.conv(x.op(f'Pad<mode="{mode}">', [0, 0, 2, 1, 0, 0, 1, 2]), (3, 2, 3, 3))
    g.check()


def test_gemm_keeps_its_factors_when_more_is_folded_in(g: Graph) -> None:
    x = g.input(6, 6)
    for options in ("alpha=3.0, beta=0.5", "beta=-1.0, transA=1", "alpha=-0.25, transB=1"):
        for addend in (g.normal(6), g.normal(6, 1)):
            g.batch_norm(x.op(f"Gemm<{options}>", g.filter(6, 6), addend), 6)
    g.check()


def test_resize_between_transposes_scales_the_same_axes(g: Graph) -> None:
    x = g.input(1, 3, 3, 3).op(TO_NCHW)
    for mode in ("nearest", "linear"):
        x.op(f'Resize<mode="{mode}">', None, [1.0, 1.0, 3.0, 2.0]).op(TO_NHWC)
    g.check()


def test_bounds_shared_by_a_transposed_and_a_plain_slice(g: Graph) -> None:
    x = g.input(5, 5, 5, 5)
    bounds = [g.constant(values) for values in ([4, 0], [1, 2], [-3, 2], [-1, 1])]
    x.op(TO_NCHW).op("Slice", *bounds).op(TO_NHWC)
    x.op("Slice", *bounds)
    g.check()


def test_transposed_heads_are_not_transposed_matrices(g: Graph) -> None:
    a, b = g.input(3, 3, 3, 3), g.input(3, 3, 3, 3)
    for left, right in (([0, 2, 1, 3], [0, 2, 3, 1]), ([1, 0, 3, 2], [0, 1, 3, 2])):
        a.op(f"Transpose<perm={left}>").op("MatMul", b.op(f"Transpose<perm={right}>"))
    g.check()


def test_clip_after_relu_with_a_bound_absent_or_negative(g: Graph) -> None:
    x = g.input(2, 4, 3, 3)
    for low, high in ((None, -0.25), (0.5, None), (-2.0, None), (-2.0, -1.0), (None, None)):
        x.op("Relu").op("Clip", low, high)
        g.conv(x, (4, 4, 1, 1)).op("Relu").op("Clip", low, high)
    g.check()


def test_gelu_with_one_constant_changed(g: Graph) -> None:
    x, root_two = g.input(4, 9), 2**0.5
    for divisor, offset, factor in ((1.4, 1.0, 0.5), (root_two, 1.01, 0.5), (root_two, 1.0, 0.49)):
        g.output(x * ((x / divisor).op("Erf") + offset) * factor)
    g.check()


def test_layer_norm_whose_statistics_run_over_other_axes(g: Graph) -> None:
    x = g.input(5, 5, 5)
    for mean_axes, variance_axes in (([1], [1]), ([0, 2], [0, 2]), ([2], [1]), ([1, 2], [2])):
        centred = x - x.op("ReduceMean", mean_axes)
        variance = centred.op("Pow", 2.0).op("ReduceMean", variance_axes)
        g.output(centred / (variance + 1e-3).op("Sqrt") * g.normal(5) + g.normal(5))
    g.check()


def test_softmax_before_opset_13_spans_all_later_axes(g: Graph) -> None:
    g.opset = 12
    x = g.input(3, 3, 3, 3)
    for options in ("", "axis=0", "axis=-2"):
        x.op(f"Softmax<{options}>")
    g.check()


def test_zero_in_a_reshape_copies_from_its_own_input(g: Graph) -> None:
    y = g.conv(g.input(3, 2, 4, 4), (8, 2, 1, 1))
    y.op("Reshape", [6, -1, 0]).op("Reshape", [0, 0, 2, -1])
    y.op("Reshape", [-1, 0]).op("Reshape", [0, -1, 4])
    g.check()


def check_text(runner: Runner, text: str, x: np.ndarray, expected: np.ndarray) -> None:
    path = runner.folder / "model.onnx"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 15]> g {text}'), path)
    compare(runner.run(path, [x]), [Expected("y", expected)])


def test_model_that_only_copies_its_input(runner: Runner) -> None:
    x = Random().normal(3, 7)
    check_text(runner, "(float[3,7] x) => (float[3,7] y) { y = Identity(x) }", x, x)


def test_input_with_an_initializer_takes_no_file(runner: Runner) -> None:
    x = Random().normal(2)
    text = "(float[2] w = {3, 4}, float[2] x) => (float[2] y) { y = Sub(w, x) }"
    check_text(runner, text, x, np.float32([3, 4]) - x)


@pytest.mark.parametrize("batch", [1, 5])
def test_symbolic_batch_through_a_flatten(runner: Runner, batch: int) -> None:
    x = Random().normal(batch, 1, 2, 2)
    text = """(float[n,1,2,2] x) => (float[n] y)
        <float[1,1,1,1] w = {-2}, float[4] v = {1, 2, 3, 4}> {
        scaled = Conv(x, w)
        rows = Flatten(scaled)
        y = MatMul(rows, v)
    }"""
    check_text(runner, text, x, -2 * x.reshape(batch, 4) @ np.float32([1, 2, 3, 4]))
