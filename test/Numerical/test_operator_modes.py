"""The modes and corners of operators that ONNX's own tests leave out."""

import numpy as np
import pytest
from onnx_graph import Graph

EQUATIONS = {
    "bhid,bhjd->bhij": [(2, 3, 4, 5), (2, 3, 6, 5)],
    "bhwc,hkc->bhwk": [(2, 3, 4, 5), (3, 6, 5)],
    "abc, cde -> abde": [(2, 3, 4), (4, 5, 2)],
    "...ij,...jk": [(2, 1, 3, 4), (5, 4, 2)],
    "i...j->j...": [(2, 3, 4, 5)],
    "bi,oij,bj->bo": [(2, 3), (5, 3, 4), (2, 4)],
    "ij,ij,ij->i": [(2, 3), (1, 3), (2, 1)],
    "iji,jkk->kj": [(3, 2, 3), (2, 4, 4)],
    "iii->i": [(3, 3, 3)],
    "ii": [(3, 3)],
    "bA": [(2, 3)],
    "i,j": [(2,), (3,)],
    ",i->": [(), (3,)],
    "ij,jk->ik": [(2, 0), (0, 3)],
}


def test_einsum(g: Graph) -> None:
    expected = []
    for equation, shapes in EQUATIONS.items():
        arrays = [g.random.normal(*shape) for shape in shapes]
        g.op(f'Einsum<equation="{equation}">', *map(g.feed, arrays))
        expected.append(np.asarray(np.einsum(equation, *arrays)))
    g.check(expected)


def test_attention(g: Graph) -> None:
    g.opset = 23
    query, key, value = g.input(2, 4, 3, 8), g.input(2, 2, 3, 8), g.input(2, 2, 3, 5)
    is_seen = g.feed(np.tile([True, False, True], (2, 1, 3, 1)))
    query.op("Attention<is_causal=1>", key, value, is_seen)
    query.op("Attention<softcap=1.5, scale=0.7>", key, value)
    query.op("Attention", key, value, g.input(2, 4, 3, 3))
    packed = [g.input(2, 3, size) for size in (32, 16, 10)]
    past = [g.input(2, 2, 4, size) for size in (8, 5)]
    g.ops(3, "Attention<is_causal=1, q_num_heads=4, kv_num_heads=2>", *packed, None, *past)
    g.check()


def test_pads(g: Graph) -> None:
    x = g.input(3, 5)
    for mode in ("constant", "edge", "reflect", "wrap"):
        x.op(f'Pad<mode="{mode}">', [2, 1], None, [-1])
        x.op(f'Pad<mode="{mode}">', [0, -1, 1, 2])
    x.op("Pad", [1, 0, 0, 2], g.input())
    g.check()


def test_pads_longer_than_the_input(g: Graph) -> None:
    array, modes = g.random.normal(3), ("edge", "reflect", "wrap")
    x = g.feed(array)
    for mode in modes:
        x.op(f'Pad<mode="{mode}">', [7, 8])
    g.check([np.pad(array, (7, 8), mode) for mode in modes])  # type: ignore[call-overload]


def test_max_pool_indices(g: Graph) -> None:
    x = g.feed(np.round(g.random.normal(2, 3, 5, 6)))
    for order in (0, 1):
        options = f"kernel_shape=[2,3], strides=[2,2], pads=[1,0,0,1], storage_order={order}"
        g.ops(2, f"MaxPool<{options}, ceil_mode=1>", x)
    g.check()


def test_integer_powers_are_exact(g: Graph) -> None:
    power = g.feed(np.array([3, -7, 2])).op("Pow", g.feed(np.array([39, 21, 0], np.int32)))
    power.op("Equal", [3**39, -(7**21), 1]).op("Cast<to=1>")
    g.check([np.ones(3)])


def test_logarithms_do_not_overflow(g: Graph) -> None:
    x = g.feed(np.array([[1000, 999], [-1000, -1e30], [-np.inf, -np.inf]], np.float32))
    x.op("ReduceLogSumExp<keepdims=0>", [1])
    y = g.feed(np.array([200, -200], np.float32))
    for operator in ("LogSoftmax", "Softplus", "Mish"):
        y.op(operator)
    first = [np.logaddexp(1000, 999), -1000, -np.inf]
    g.check([np.array(values) for values in (first, [0, -400], [200, 0], [200, 0])])


def test_norms_with_a_large_mean(g: Graph) -> None:
    array = np.round(g.random.normal(2, 4, 16) * 8) + 4096
    x, ones, zeros = g.feed(array), np.ones(4, np.float32), np.zeros(4, np.float32)
    x.op("InstanceNormalization", ones, zeros)
    x.op("GroupNormalization<num_groups=4>", ones, zeros)
    x.op("LayerNormalization", np.ones(16, np.float32))
    centred = array - array.mean(-1, np.float64, keepdims=True)
    g.check([centred / np.sqrt(centred.var(-1, keepdims=True) + 1e-5)] * 3)


def test_group_norm_of_opset_18_scales_groups(g: Graph) -> None:
    g.opset = 18
    array, scale, bias = g.random.normal(2, 6, 5), g.random.normal(3), g.random.normal(3)
    g.feed(array).op("GroupNormalization<num_groups=3>", scale, bias)
    groups = array.reshape(2, 3, 10)
    normal = (groups - groups.mean(-1, keepdims=True)) / np.sqrt(groups.var(-1)[..., None] + 1e-5)
    g.check([(normal * scale[:, None] + bias[:, None]).reshape(array.shape)])


def test_opset_6_aligns_channels(g: Graph) -> None:
    g.opset = 6
    array, vector = g.random.normal(3, 3, 3), g.random.normal(3)
    x, channels = g.feed(array), vector[:, None]
    x.op("PRelu", vector)
    x.op("Sub<broadcast=1, axis=1>", vector)
    x.op("Less<broadcast=1, axis=1>", vector).op("Cast<to=1>")
    g.check([np.where(array < 0, array * channels, array), array - channels, array < channels])


@pytest.mark.parametrize("length", [3, 300])
def test_shapes_that_exporters_compute(g: Graph, length: int) -> None:
    """As PyTorch writes `expand(batch, -1)`, `arange` and a causal mask."""
    x = g.input(2, length)
    shape = x.op("Shape")
    size = shape.op("Gather", -1)
    positions = g.op("Range", 0, size, 1)
    target = shape.op("Slice", [0], [1]).op("Concat<axis=0>", [-1])
    ones = target.op("Shape").op("ConstantOfShape<value=int64[1] {1}>")
    target = target.op("Equal", ones * -1).op("Where", ones, target)
    x + positions.op("Unsqueeze", [0]).op("Expand", target).op("Cast<to=1>")
    positions.op("Unsqueeze", [1]).op("GreaterOrEqual", positions).op("Where", 0.0, -9.0)
    # A shape may depend on a large tensor.
    count = (positions + 1).op("ReduceMax")
    x.op("Reshape", count.op("Concat<axis=0>", count.op("Mod", [3]) + 2))
    g.check()


def test_ranges(g: Graph) -> None:
    for bounds in ([0.0, 0.3, 0.1], [1.0, -1.0, -0.3], [5, 1, 1], [7, -3, -5], [0.1, 0.4, 0.1]):
        g.op("Range", *bounds)
    g.check()


def test_empty_indices_and_parts(g: Graph) -> None:
    x, none = g.input(3, 4), np.zeros((0, 1), np.int64)
    for indices in (none, g.feed(none)):
        x.op("Gather", indices)
        x.op("GatherElements", indices)
        x.op("GatherND", indices)
        x.op("ScatterND", indices, g.input(0, 4))
    x.op("Tile", [2, 0])
    g.ops(2, "TopK", x, [0])
    g.input(1, 4).op("Expand", [0, 1])
    g.check()


def test_group_norm_of_an_empty_batch(g: Graph) -> None:
    g.input(0, 4, 3).op("GroupNormalization<num_groups=2>", g.normal(4), g.normal(4))
    g.check([np.empty((0, 4, 3))])


def test_ranges_too_long_to_store(g: Graph) -> None:
    for start, delta in (np.int64([2**40 + 1, -3]), np.int32([-7, 5]), np.float32([0.5, 0.25])):
        limit = start + 300_000 * delta
        g.op("Range", *(np.array(bound, start.dtype) for bound in (start, limit, delta)))
    g.check()
