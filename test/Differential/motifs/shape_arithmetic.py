"""Motifs whose sizes are computed from shapes, as exporters write them, or given at run time."""

import numpy as np
import onnx
from builder import Builder, Value

from .in_pieces import attend
from .parts import IMAGES, draw_axis, project, swap_last
from .registry import motif
from .single_ops import maybe_post_op

FLOAT = onnx.TensorProto.FLOAT


def get_size(g: Builder, x: Value, axis: int) -> Value:
    """Returns a list of one size."""
    axis %= x.rank
    forms = [
        lambda: x.op("Shape", start=axis, end=axis + 1),
        lambda: x.op("Shape").op("Gather", [axis]),
        lambda: x.op("Shape").op("Gather", np.array(axis)).op("Unsqueeze", [0]),
        lambda: x.op("Shape").op("Slice", [axis], [axis + 1]),
    ]
    return g.choice(forms)()


def join(g: Builder, *sizes: Value | int) -> Value:
    return g.op("Concat", *([x] if isinstance(x, int) else x for x in sizes), axis=0)


def give(g: Builder, numbers: list[int]) -> Value:
    return g.feed(np.array(numbers, np.int64))


@motif(3)
def computed_reshape(g: Builder, x: Value) -> Value:
    sizes, at = [get_size(g, x, axis) for axis in range(x.rank)], g.randrange(x.rank - 1)
    if x.rank > 2 and g.chance(0.7):
        merged = sizes[at] * sizes[at + 1] if g.chance(0.6) else -1
        y = x.op("Reshape", join(g, *sizes[:at], merged, *sizes[at + 2 :]))
    else:
        y = x.op("Reshape", join(g, *g.shuffled(sizes)))
    y = maybe_post_op(g, y, -1)
    return y.op("Reshape", x.op("Shape")) if g.chance(0.5) else y


@motif(4)
def computed_movement(g: Builder, x: Value) -> Value:
    axis = draw_axis(g, x)
    size = get_size(g, x, axis)
    half = size.op("Add", [1]) / [2]
    forms = [
        lambda: x.op("Slice", [0], half, [axis]),
        lambda: x.op("Slice", half.op("Neg"), size, [axis], [g.choice([1, 2])]),
        lambda: x.op("Pad", join(g, g.randint(0, 1), size.op("Mod", [3])), None, [axis]),
        lambda: x.op("Pad", join(g, half, 1), None, [axis], mode=g.choice(["edge", "wrap"])),
        lambda: x + x.op("ReduceMean", [axis]).op("Expand", x.op("Shape")),
        lambda: x + g.op("ConstantOfShape", x.op("Shape")),
        lambda: x / size.op("Add", [1]).op("Cast", to=FLOAT).op("Sqrt"),
    ]
    return g.choice(forms)()


@motif(2)
def positions(g: Builder, x: Value) -> Value:
    def count(axis: int) -> Value:
        return g.op("Range", np.array(0), get_size(g, x, axis).op("Squeeze"), np.array(1))

    if g.chance(0.5):
        return x + count(-1).op("Cast", to=FLOAT).op("Sin")
    return g.op("Where", count(-1).op("LessOrEqual", count(-2).op("Unsqueeze", [1])), x, 0.5)


@motif(2, IMAGES)
def computed_resize(g: Builder, x: Value) -> Value:
    factor = g.choice([[1], [2], [3]])
    spatial = (x.op("Shape", start=2) * factor).op("Add", [1]) / [2]
    mode = g.choice(["linear", "nearest"]) if x.rank == 4 else "nearest"
    transformation = (
        "asymmetric" if mode == "nearest" else g.choice(["half_pixel", "align_corners"])
    )
    # A position that is a whole number, or halfway, would depend on rounding.
    sizes = join(
        g, x.op("Shape", end=2), spatial if mode == "linear" else x.op("Shape", start=2) * [2]
    )
    return x.op(
        "Resize",
        np.zeros(0, np.float32),
        np.zeros(0, np.float32),
        sizes,
        mode=mode,
        coordinate_transformation_mode=transformation,
        nearest_mode="floor",
    )


@motif(2)
def given_sizes(g: Builder, x: Value) -> Value:
    axis = draw_axis(g, x)
    size = x.shape[axis]
    start = g.randrange(size)
    forms = [
        lambda: x.op("Slice", give(g, [start]), give(g, [size + 1]), [axis]),
        lambda: x.op("Pad", give(g, [g.randint(0, 2), g.randint(0, 2)]), None, [axis]),
        lambda: x.op("Reshape", give(g, [0, *g.shuffled([-1, *x.shape[2:]])])),
        lambda: x.op("Expand", give(g, [2 if extent == 1 else 1 for extent in x.shape])),
        lambda: x.op("Tile", give(g, [1 + (i == axis % x.rank) for i in range(x.rank)])),
    ]
    return g.choice(forms)()


def rotate(g: Builder, x: Value, angles: Value) -> Value:
    half = x.shape[-1] // 2
    first, second = x.op("Slice", [0], [half], [-1]), x.op("Slice", [half], [2 * half], [-1])
    turned = g.op("Concat", second.op("Neg") if g.chance(0.9) else second, first, axis=-1)
    return x * angles.op("Cos") + turned * angles.op("Sin")


@motif(1, None)
def outer_product(g: Builder) -> Value:
    batch = g.choice([1, 2])
    return g.input([batch, g.randint(3, 9), 1]).op("MatMul", g.weights([1, 1, 16], 1))


@motif(1.5, range(3, 5))
def round_trip(g: Builder, x: Value) -> Value:
    """The second transpose mostly restores the order that the first one changed."""
    y = x.op("Transpose", perm=[0, x.rank - 1, *range(1, x.rank - 1)]).op("Reshape", [0, 0, 1, -1])
    return y.op("Transpose", perm=[0, 2, 3, 1] if g.chance(0.8) else g.shuffled(range(4)))


@motif(2, None)
def cache(g: Builder) -> Value:
    """What follows may read it in any way, and may fix its length."""
    shape = [g.choice([1, 2, 3, 8]) for _ in range(g.randint(2, 4))]
    axis = g.randrange(len(shape))
    past = g.input([*shape[:axis], g.choice([5, 9]), *shape[axis + 1 :]])
    present = g.op("Concat", past, g.input(shape), axis=axis)
    g.kept.append(present)
    return present


@motif(3, None)
def cached_attention(g: Builder) -> Value:
    """One step of a decoder, whose heads may share keys and values."""
    batch, length, known = g.choice([1, 1, 6]), g.choice([1, 5, 7]), g.choice([9, 11, 50])
    heads, group, depth = g.randint(1, 2), g.choice([1, 2, 3]), g.choice([4, 8, 16])
    x = g.input([batch, length, 12])

    def make_heads(count: int) -> Value:
        y = project(g, x, count * depth).op("Reshape", [0, 0, count, depth])
        return y.op("Transpose", perm=[0, 2, 1, 3])

    def extend(new: Value) -> Value:
        present = g.op("Concat", g.input([batch, heads, known, depth]), new, axis=2)
        g.kept.append(present)
        if group == 1:
            return present
        rows, total = get_size(g, present, 0), get_size(g, present, 2)
        y = present.op("Unsqueeze", [2]).op("Expand", join(g, rows, heads, group, total, depth))
        return y.op("Reshape", join(g, rows, heads * group, total, depth))

    query, key = make_heads(heads * group), make_heads(heads)
    if g.chance(0.4):
        angles = g.input([batch, 1, length, depth])
        query, key = rotate(g, query, angles), rotate(g, key, angles)
    return attend(g, query, swap_last(extend(key)), extend(make_heads(heads)))
