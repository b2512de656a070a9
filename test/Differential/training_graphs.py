"""Graphs in nn IR, for the rewrites that no ONNX model reaches."""

import math
from collections.abc import Sequence

from builder import Builder
from case import Array, Case


def get_type(shape: Sequence[int], element: str = "f32") -> str:
    return f"tensor<{'x'.join([*map(str, shape), element])}>"


class Function:
    def __init__(self) -> None:
        self.inputs: dict[str, Array] = {}
        self._types: dict[str, str] = {}
        self._lines: list[str] = []

    def feed(self, array: Array) -> str:
        name = f"x{len(self.inputs)}"
        dtype, element = ("int64", "i64") if array.dtype.kind == "i" else ("float32", "f32")
        self.inputs[name] = array.astype(dtype)
        self._types[f"%{name}"] = get_type(array.shape, element)
        return f"%{name}"

    def ops(self, name: str, operands: list[str], clauses: str, *types: str) -> list[str]:
        results = [f"%v{len(self._lines)}_{i}" for i in range(len(types))]
        self._types.update(zip(results, types, strict=True))
        self._lines.append(
            f"  {', '.join(results)} = nn.{name} {', '.join(operands)} {clauses}"
            f" : ({self._list_types(operands)}) -> ({self._list_types(results)})\n"
        )
        return results

    def finish(self, results: list[str]) -> str:
        arguments = ", ".join(f"%{name}: {self._types[f'%{name}']}" for name in self.inputs)
        types = self._list_types(results)
        return (
            f"func.func @main({arguments}) -> ({types}) {{\n{''.join(self._lines)}"
            f"  return {', '.join(results)} : {types}\n}}\n"
        )

    def _list_types(self, values: list[str]) -> str:
        return ", ".join(self._types[value] for value in values)


def lay_out(data_format: str, batch: int, channels: int, sizes: list[int]) -> list[int]:
    return [batch, channels, *sizes] if data_format == "NCHW" else [batch, *sizes, channels]


def make_gradients(g: Builder) -> Case:
    """A filter's gradient, and a bias's that may or may not be of the same layer."""
    f, data_format, batch = Function(), g.choice(["NCHW", "NHWC"]), g.randint(1, 3)
    groups, depth, rank = g.choice([1, 1, 2]), g.choice([1, 3, 8]), g.choice([1, 2, 2, 3])
    width = groups * g.choice([1, 2, 3, 8, 17])
    kernel, strides, dilations = ([g.randint(1, most) for _ in range(rank)] for most in (3, 2, 2))
    sizes = [g.choice([min(width, 4), 2, 3]) for _ in range(rank)]
    spans = [
        (n - 1) * s + (k - 1) * d + 1
        for n, s, k, d in zip(sizes, strides, kernel, dilations, strict=True)
    ]
    pads = [g.randint(0, 1) if k > 1 and n > 2 else 0 for k, n in zip(kernel, spans, strict=True)]
    image = [span - 2 * low for span, low in zip(spans, pads, strict=True)]
    shape = lay_out(data_format, batch, width, sizes)

    def draw_gradient() -> str:
        return f.feed(g.data.standard_normal(shape) / math.sqrt(batch * math.prod(sizes)))

    x = f.feed(g.data.standard_normal(lay_out(data_format, batch, groups * depth, image)))
    dy = draw_gradient()
    if g.chance(0.3):
        (dy,) = f.ops("relu_grad", [draw_gradient(), dy], "", get_type(shape))
    results = []
    for part in g.shuffled(["filter", "bias", *g.sample(["filter", "bias"], g.chance(0.2))]):
        if part == "filter":
            clauses = f"kernel = {kernel} strides = {strides} dilations = {dilations}"
            clauses += f" pads = {pads * 2} groups = {groups}"
            name = f"conv_filter_grad<{data_format}>"
            results += f.ops(name, [x, dy], clauses, get_type([width, depth, *kernel]))
        else:
            own = g.choice(["NCHW", "NHWC"]) if g.chance(0.3) else data_format
            source = draw_gradient() if g.chance(0.1) else dy
            vector = get_type([shape[1 if own == "NCHW" else -1]])
            sums = f.ops(f"bias_grad<{own}>", [source], "", vector)
            results += f.ops("tanh", sums, "", vector) if g.chance(0.3) else sums
    return Case(f.finish(results), f.inputs)


def write_layers(g: Builder, training: bool) -> tuple[str, dict[str, Array]]:
    """Makes the same draws in either mode."""
    f, data_format, channels = Function(), g.choice(["NCHW", "NHWC"]), g.choice([2, 3, 8, 17])
    shape = lay_out(data_format, g.randint(1, 3), channels, [g.randint(2, 4), g.choice([2, 3])])
    x, results = f.feed(g.data.standard_normal(shape)), []
    image, mode = get_type(shape), " mode = <training>" * training
    for kind in g.sample(["batch_norm", "lrn", "dropout"], g.randint(1, 2)):
        if kind == "batch_norm":
            vectors = [f.feed(g.data.uniform(0.5, 1.5, channels)) for _ in range(4)]
            types = [image] + [get_type([channels])] * 4 * training
            name = f"batch_norm<{data_format}>"
            x, *statistics = f.ops(name, [x, *vectors], f"epsilon = 0.125{mode}", *types)
            # The batch's and the running statistics both become the given ones.
            results += g.sample(statistics or vectors[2:] * 2, g.randint(0, 2))
        elif kind == "lrn":
            clauses = f"size = {g.randint(1, 5)} alpha = 0.5 beta = 0.75 bias = 1.0{mode}"
            (x,) = f.ops(f"lrn<{data_format}>", [x], clauses, image)
        else:
            seed = f.feed(g.data.integers(100, size=()))
            own = " mode = <always>" if g.chance(0.25) else mode
            x, mask = f.ops(
                "dropout", [x, seed], f"ratio = 0.25{own}", image, get_type(shape, "i1")
            )
            results += [mask] * g.chance(0.3)
    return f.finish([x, *results]), f.inputs


def make_switched(g: Builder) -> Case:
    """Layers in training mode, and the same written for inference."""
    seed = g.getrandbits(32)
    model, inputs = write_layers(Builder(seed), training=False)
    return Case(model, inputs, training_model=write_layers(Builder(seed), training=True)[0])
