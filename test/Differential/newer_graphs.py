"""Graphs in nn IR, for the ops that ONNX Runtime cannot judge in the others' opset."""

from builder import Builder
from case import Case
from training_graphs import Function, get_type


def scan(g: Builder, f: Function, x: str, shape: list[int]) -> str:
    flags = " exclusive" * g.chance(0.3) + " reverse" * g.chance(0.5)
    clauses = f"axis = {g.randrange(len(shape))}{flags}"
    (y,) = f.ops(g.choice(["cumprod", "log_cumsum_exp"]), [x], clauses, get_type(shape))
    return y


def grow(g: Builder, f: Function, x: str, shape: list[int]) -> str:
    (size,) = f.ops("abs", [x], "", get_type(shape))
    return f.ops(g.choice(["expm1", "log1p"]), [size], "", get_type(shape))[0]


def add_noise(g: Builder, f: Function, x: str, shape: list[int]) -> str:
    """What is hashed is an input, and so has not been rounded."""
    words, data = get_type(shape, "i64"), f.feed(g.data.standard_normal(shape))
    (bits,) = f.ops("bitcast", [data], "to i32", get_type(shape, "i32"))
    (bits,) = f.ops("cast", [bits], "to i64", words)
    (bits,) = f.ops("split_mix", [f.feed(g.data.integers(100, size=())), bits], "", words)
    (bits,) = f.ops("shift_right", [bits, f.feed(g.data.integers(61, 66, shape[-1]))], "", words)
    return f.ops(
        "add", [x, *f.ops("cast", [bits], "to f32", get_type(shape))], "", get_type(shape)
    )[0]


def attend(g: Builder, f: Function, x: str, shape: list[int]) -> str:
    batch, tokens, heads, columns = shape
    keys = [batch, tokens, heads, g.randint(1, 5)]
    state, grouped = [batch, heads, keys[-1], columns], [batch, tokens, heads, 1]

    def draw(sizes: list[int]) -> str:
        return f.feed(g.data.uniform(0, 0.7, sizes))

    operands = [draw([*grouped, keys[-1]]), draw(keys), x, draw(state), draw(keys)]
    operands += [draw(keys[:3])] if g.chance(0.5) else []
    y, _ = f.ops("linear_attention", operands, "", get_type([*grouped, columns]), get_type(state))
    return f.ops("reshape", [y], f"to {shape}", get_type(shape))[0]


def pool_boxes(g: Builder, f: Function, x: str, shape: list[int]) -> str:
    boxes = f.feed(g.data.uniform(0, max(shape[1:3]), (shape[0], 4)))
    images = f.feed(g.data.integers(shape[0], size=shape[0]))
    name = f"roi_pool<{g.choice(['max', 'align_mean', 'align_max'])}>"
    clauses = f"bins = {shape[1:3]} samples = {g.choice([0, 2])}"
    return f.ops(name, [x, boxes, images], clauses, get_type(shape))[0]


def make_newer(g: Builder) -> Case:
    """Has a transpose before each op, which the layout passes try to move through it."""
    f, shape = Function(), [g.choice([1, 2, 3, 3, 17 if dim == 3 else 4]) for dim in range(4)]
    x = f.feed(g.data.standard_normal(shape))
    for add in g.sample([scan, grow, add_noise, attend, pool_boxes], g.randint(1, 2)):
        order = g.shuffled(range(4))
        shape = [shape[dim] for dim in order]
        (x,) = f.ops("transpose", [x], f"by {order}", get_type(shape))
        (x,) = f.ops("tanh", [add(g, f, x, shape)], "", get_type(shape))
    return Case(f.finish([x]), f.inputs)
