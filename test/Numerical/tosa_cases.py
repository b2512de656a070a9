"""Cases of every TOSA operator, by family. A family draws `count` cases of each type and mode."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import tosa_reference as ref
from harness import Array
from tosa_model import Case, Tensor, scalar

Cases = Iterator[Case]

INTEGERS = ["i8", "i16", "i32"]
FLOATS = ["f16", "bf16", "f32"]
NAN_MODES = ["PROPAGATE", "IGNORE"]
# Input, weight, accumulator and result.
CONV_TYPES = [
    ("i8", "i8", "i32", "i32"),
    ("i8", "i4", "i32", "i32"),
    ("i16", "i8", "i48", "i48"),
    ("f16", "f16", "f16", "f16"),
    ("f16", "f16", "f32", "f16"),
    ("bf16", "bf16", "f32", "bf16"),
    ("f32", "f32", "f32", "f32"),
]


def limits(element: str) -> tuple[int, int]:
    if element.startswith("ui"):
        return 0, (1 << int(element[2:])) - 1
    half = 1 << int(element[1:]) - 1
    return (0, 1) if element == "i1" else (-half, half - 1)


class Draw:
    def __init__(self, count: int, seed: int = 0) -> None:
        self.count, self.generator = count, np.random.default_rng(seed)

    def each(self, *choices: Any) -> Iterator[Any]:
        return itertools.chain(*(itertools.product(*choices) for _ in range(self.count)))

    def int(self, low: int, high: int) -> Any:
        return self.generator.integers(low, high, endpoint=True).item()

    def pick(self, *choices: Any) -> Any:
        return choices[self.int(0, len(choices) - 1)]

    def ints(self, low: Any, high: Any, *shape: Any) -> Array:
        return self.generator.integers(low, high, shape, endpoint=True)

    def tensor(self, element: str, *shape: Any) -> Tensor:
        """Floats are small multiples of 1/4, so that short sums are exact in any order."""
        if "f" in element:
            return Tensor(self.ints(-6, 6, *shape) / 4, element)
        return Tensor(self.ints(*limits(element), *shape), element)

    def extremes(self, element: str, *shape: Any) -> Tensor:
        if "f" in element:
            values = [np.nan, np.nan, -np.inf, -np.inf, np.inf, -1.5, 2]
        else:
            values = [*limits(element), limits(element)[0] + 1, 0, 1, -1]
        # The first slice is uniform, so that whole windows and rows are extreme.
        x = self.generator.choice(values, shape)
        x[..., :3] = values[1:4]
        return Tensor(x, element)

    def parameter(self, x: Tensor) -> Tensor:
        """TOSA's dynamic extension lets zero points, scales and tables be inputs."""
        return self.pick(x, x.constant(), x.constant())

    def zero_point(self, element: str) -> Tensor:
        if element != "i8":
            return scalar(0, element)
        return self.parameter(Tensor(np.array([self.pick(0, -128, 127, -7, 3)]), element))


def fit(draw: Draw, span: int, before: int, after: int, stride: int) -> int:
    """Returns an input size that the windows cover exactly."""
    size = span - before - after + stride * draw.int(0, 2)
    return size if size > 0 else size % stride or stride


def convolutions(draw: Draw) -> Cases:
    for op, (element, weight, acc, out) in draw.each(
        ["conv2d", "conv3d", "depthwise_conv2d"], CONV_TYPES
    ):
        rank, largest = 3 if op == "conv3d" else 2, draw.pick(1, 3)
        kernel, stride, dilation = (tuple(draw.ints(1, largest, rank)) for _ in range(3))
        pad = tuple(draw.ints(0, draw.pick(0, 2, 2), 2 * rank))
        sizes = [
            fit(draw, (kernel[i] - 1) * dilation[i] + 1, pad[2 * i], pad[2 * i + 1], stride[i])
            for i in range(rank)
        ]
        channels, outputs = draw.ints(1, 3, 2)
        x = draw.tensor(element, draw.int(1, 2), *sizes, channels)
        is_dense = op != "depthwise_conv2d"
        shape = (outputs, *kernel, channels) if is_dense else (*kernel, channels, outputs)
        w = draw.parameter(draw.tensor(weight, *shape))
        zeros = draw.zero_point(element), draw.zero_point(weight)
        y = (ref.conv if is_dense else ref.depthwise_conv)(
            x.wide - zeros[0].wide, w.wide - zeros[1].wide, pad, stride, dilation
        )
        bias = draw.parameter(Tensor(draw.ints(-9, 9, draw.pick(1, y.shape[-1])), out))
        result = Tensor(Tensor(y, out).wide + bias.wide, out)
        window = {"pad": pad, "stride": stride, "dilation": dilation}
        yield Case(op, [x, w, bias, *zeros], result, acc_type=acc, **window)


def transposed_convolutions(draw: Draw) -> Cases:
    for (element, weight, acc, out), largest in draw.each(CONV_TYPES, [1, 3]):
        kernel, stride = draw.ints(1, 4, 2), tuple(draw.ints(1, largest, 2))
        sizes = draw.ints(1, 4, 2)
        pad = []
        for size, k, s in zip(sizes, kernel, stride, strict=True):
            before = draw.int(1 - k, 2)
            pad += [before, draw.int(max(1 - k, 1 - (size - 1) * s - before - k), 2)]
        channels, outputs = draw.ints(1, 3, 2)
        x = draw.tensor(element, draw.int(1, 2), *sizes, channels)
        w = draw.parameter(draw.tensor(weight, outputs, *kernel, channels))
        zeros = draw.zero_point(element), draw.zero_point(weight)
        y = ref.transpose_conv(x.wide - zeros[0].wide, w.wide - zeros[1].wide, (*pad,), stride)
        bias = draw.parameter(Tensor(draw.ints(-9, 9, draw.pick(1, outputs)), out))
        result = Tensor(Tensor(y, out).wide + bias.wide, out)
        window = {"out_pad": tuple(pad), "stride": stride}
        yield Case("transpose_conv2d", [x, w, bias, *zeros], result, acc_type=acc, **window)
    # An infinity reaches only the outputs under its own kernel.
    x, zero = Tensor(np.array([np.inf, 1, 2, 3]).reshape(1, 2, 2, 1), "f16"), scalar(0, "f16")
    w, window = Tensor(np.ones((1, 3, 3, 1)), "f16"), {"out_pad": (0,) * 4, "stride": (2, 2)}
    result = Tensor(ref.transpose_conv(x.wide, w.wide, *window.values()), "f16")
    yield Case("transpose_conv2d", [x, w, zero, zero, zero], result, acc_type="f16", **window)


def matmuls(draw: Draw) -> Cases:
    types = [("i8", "i32"), ("i16", "i48"), ("f16", "f16"), *((f, "f32") for f in FLOATS)]
    for ((element, out),) in draw.each(types):
        n, h, c, w = draw.ints(1, 5, 4)
        a, b = draw.tensor(element, n, h, c), draw.parameter(draw.tensor(element, n, c, w))
        zeros = draw.zero_point(element), draw.zero_point(element)
        y = (a.wide - zeros[0].wide) @ (b.wide - zeros[1].wide)
        yield Case("matmul", [a, b, *zeros], Tensor(y, out))


def long_sums(draw: Draw) -> Cases:
    """A sum of ones stops growing at 256 in bf16, and at 2048 in f16."""
    window = {"pad": (0,) * 4, "stride": (1, 1), "acc_type": "f32"}
    for element in ["f16", "bf16"]:
        zero, total = scalar(0, element), Tensor(np.full((1, 1, 1, 1), 4096), element)
        x, w = (Tensor(np.ones((1, 64, 64, 1)), element) for _ in range(2))
        yield Case("conv2d", [x, w, zero, zero, zero], total, dilation=(1, 1), **window)
        w = Tensor(np.ones((64, 64, 1, 1)), element)
        yield Case("depthwise_conv2d", [x, w, zero, zero, zero], total, dilation=(1, 1), **window)
        mean = Tensor(np.ones((1, 1, 1, 1)), element)
        yield Case("avg_pool2d", [x, zero, zero], mean, kernel=(64, 64), **window)
        x, w = (Tensor(np.ones((1, 1, 1, 4096)), element) for _ in range(2))
        operands = [x, w, zero, zero, zero]
        yield Case(
            "transpose_conv2d", operands, total, out_pad=(0,) * 4, stride=(1, 1), acc_type="f32"
        )
        x = Tensor(np.ones((4096, 3)), element)
        yield Case("reduce_sum", [x], Tensor(np.full((1, 3), 4096), element), axis=0)
    # The bias joins the sum once that has been rounded.
    x, w = Tensor(np.ones((1, 1, 1, 64)), "f16"), Tensor(np.ones((1, 1, 1, 64)), "f16")
    zero, y = scalar(0, "f16"), Tensor(np.full((1, 1, 1, 1), 4160), "f16")
    window["acc_type"] = "f16"
    yield Case("conv2d", [x, w, scalar(4096, "f16"), zero, zero], y, dilation=(1, 1), **window)


def wide_integers(draw: Draw) -> Cases:
    """An i48 has six bytes in an attribute, and eight in memory."""
    x, w = draw.tensor("i16", 1, 2, 2, 3), draw.tensor("i8", 600, 1, 1, 3).constant()
    bias = Tensor(draw.ints(-(2**46), 2**46, 600), "i48").constant()
    window = {"pad": (0,) * 4, "stride": (1, 1), "dilation": (1, 1)}
    y = Tensor(ref.conv(x.wide, w.wide, **window) + bias.wide, "i48")
    operands = [x, w, bias, scalar(0, "i16"), scalar(0, "i8")]
    yield Case("conv2d", operands, y, acc_type="i48", **window)
    rows = Case("reshape", [bias, [20, 30]], Tensor(bias.wide.reshape(20, 30), "i48"))
    yield Case("transpose", [rows], Tensor(rows.results[0].wide.T, "i48"), perms="array<i32: 1, 0>")


def draw_pool(draw: Draw) -> tuple[list[int], dict[str, Any]]:
    kernel, stride = tuple(draw.ints(1, 5, 2)), tuple(draw.ints(1, 3, 2))
    pad = tuple(draw.int(0, kernel[i // 2] - 1) for i in range(4))
    sizes = [fit(draw, kernel[i], pad[2 * i], pad[2 * i + 1], stride[i]) for i in range(2)]
    return sizes, {"kernel": kernel, "pad": pad, "stride": stride}


def average_pools(draw: Draw) -> Cases:
    types = [("i8", "i32"), ("i16", "i32"), ("f16", "f16"), *((f, "f32") for f in FLOATS)]
    for ((element, acc),) in draw.each(types):
        sizes, window = draw_pool(draw)
        x = draw.tensor(element, 2, *sizes, 5)
        zeros = draw.zero_point(element), draw.zero_point(element)
        y = ref.avg_pool(x.wide - zeros[0].wide, **window) + zeros[1].wide
        y = y if "f" in element else np.clip(y, *limits(element))
        yield Case("avg_pool2d", [x, *zeros], Tensor(y, element), acc_type=acc, **window)


def max_pools(draw: Draw) -> Cases:
    for element, mode in draw.each(["i8", "i16", *FLOATS], NAN_MODES):
        sizes, window = draw_pool(draw)
        x = draw.extremes(element, 2, *sizes, 6)
        y = ref.max_pool(x.wide, **window, ignores_nan=mode == "IGNORE")
        yield Case("max_pool2d", [x], Tensor(y, element), nan_mode=mode, **window)


def resizes(draw: Draw) -> Cases:
    for element, mode in draw.each(["i8", "i16", *FLOATS], ["NEAREST_NEIGHBOR", "BILINEAR"]):
        x = draw.tensor(element, 2, draw.pick(1, 2, 5), draw.pick(1, 3, 4), 2)
        y, scale, offsets, borders = x.wide, [], [], []
        for axis in [1, 2]:
            n, d = draw.pick((1, 1), (2, 2), (4, 2), (8, 2), (3, 2), (2, 5), (7, 3), (2048, 1023))
            last = (x.array.shape[axis] - 1) * n
            offset = draw.pick(0, -n, draw.int(-n, n - 1), draw.int(-n, 0))
            steps = (last + n - 1 - offset) // d
            border = offset + draw.pick(steps, steps, draw.int(0, steps)) * d - last
            y = ref.resize_axis(y, axis, (n, d), offset, border, mode)
            scale, offsets, borders = [*scale, n, d], [*offsets, offset], [*borders, border]
        out = {"i8": "i32", "i16": "i48"}.get(element, element) if mode == "BILINEAR" else element
        yield Case("resize", [x, scale, offsets, borders], Tensor(y, out), mode=mode)
    for element, out, n in [("i8", "i32", 1), ("i8", "i32", 2), ("i16", "i48", 2)]:
        x = draw.tensor(element, 1, 3, 3, 2)
        y = Tensor(x.wide * n * n, out)
        yield Case("resize", [x, [n] * 4, [0, 0], [0, 0]], y, mode="BILINEAR")


def rescales(draw: Draw) -> Cases:
    types = [*itertools.product([*INTEGERS, "i48"], INTEGERS)]
    types += [
        ("u8", "i8"),
        ("u8", "i16"),
        ("u16", "i16"),
        ("i8", "u8"),
        ("i16", "u8"),
        ("i16", "u16"),
    ]

    def describe(name: str) -> tuple[str, int, int, int]:
        element = "i" + name[1:]
        low, high = (limit - limits(element)[0] * (name[0] == "u") for limit in limits(element))
        zeros = {"i8": [0, -128, 127, 5], "u8": [0, 128, 255, 5], "u16": [0, 32768]}
        return element, low, high, draw.pick(*zeros.get(name, [0]))

    for ((source, target),) in draw.each(types):
        element, low, high, input_zero = describe(source)
        x = draw.ints(low, high, 8, 3)
        x[0], x[1] = low, high
        is_32, per_channel = (
            source != "i48" and draw.pick(True, True, False),
            draw.pick(True, False),
        )
        bits, count = 31 if is_32 else 15, 3 if per_channel else 1
        out, low, high, output_zero = describe(target)
        multiplier = draw.ints(1 << bits - 1, (1 << bits) - 1, count)
        shift = int(element[1:]) + bits - min(int(out[1:]), 29) + draw.ints(-1, 3, count)
        shift = np.clip(shift, int(element[1:]) + 1 if is_32 else 2, 62)
        mode = draw.pick("SINGLE_ROUND", "INEXACT_ROUND", *["DOUBLE_ROUND"] * 2 * is_32)
        y = ref.scale(x - input_zero, multiplier, shift, mode == "DOUBLE_ROUND") + output_zero
        parameters = [
            Tensor(multiplier, f"i{bits + 1}"),
            Tensor(shift, "i8"),
            Tensor(np.array([input_zero]), element),
            Tensor(np.array([output_zero]), out),
        ]
        if draw.pick(True, True, False):
            parameters = [parameter.constant() for parameter in parameters]
        yield Case(
            "rescale",
            [Tensor(x, element), *parameters],
            Tensor(np.clip(y, low, high), out),
            scale32=is_32,
            per_channel=per_channel,
            rounding_mode=mode,
            input_unsigned=source[0] == "u",
            output_unsigned=target[0] == "u",
        )
    # Some exporters say that a type is unsigned twice over.
    unsigned, signed = (
        Tensor(np.array([0, 9, 255]), "ui8"),
        Tensor(np.array([-128, -119, 127]), "i8"),
    )
    for x, y in [(unsigned, signed), (signed, unsigned)]:
        zeros = [scalar(128 * (z is unsigned), z.element) for z in (x, y)]
        yield Case(
            "rescale",
            [x, scalar(1 << 30, "i32"), scalar(30, "i8"), *zeros],
            y,
            scale32=True,
            per_channel=False,
            rounding_mode="SINGLE_ROUND",
            input_unsigned=x is unsigned,
            output_unsigned=y is unsigned,
        )


def integer_arithmetic(draw: Draw) -> Cases:
    for (element,) in draw.each(INTEGERS):
        a, b = draw.extremes(element, 4, 9), draw.tensor(element, 1, 9)
        zeros = draw.zero_point(element), draw.zero_point(element)
        x = Tensor(np.maximum(a.wide, -(2**31) + 1), element)
        y = np.clip(zeros[0].wide - x.wide + zeros[1].wide, *limits(element))
        yield Case("negate", [x, *zeros], Tensor(y, element))
        yield Case("mul", [a, b, scalar(0, "i8")], Tensor(a.wide * b.wide, "i32"))
        yield Case("bitwise_not", [a], Tensor(~a.wide, element))
        for op in ["bitwise_and", "bitwise_or", "bitwise_xor"]:
            yield Case(op, [a, b], Tensor(getattr(np, op)(a.wide, b.wide), element))
        bounds = {"min_val": f"-100 : {element}", "max_val": f"5 : {element}"}
        yield Case("clamp", [a], Tensor(np.clip(a.wide, -100, 5), element), **bounds)
        bits = int(element[1:])
        n = Tensor(np.arange(bits).reshape(-1, 1), element)
        yield Case("logical_left_shift", [b, n], Tensor(b.wide << n.wide, element))
        yield Case("logical_right_shift", [b, n], Tensor(b.wide % 2**bits >> n.wide, element))
        for rounds in [False, True]:
            y = (b.wide + rounds * (1 << n.wide >> 1)) >> n.wide
            yield Case("arithmetic_right_shift", [b, n], Tensor(y, element), round=rounds)
    for (shift,) in draw.each([0, 1, 15, 31, 32, 63]):
        high = min(2 ** ((shift + 30) // 2), 2**31 - 1)
        a, b = (Tensor(draw.ints(-high, high, 20), "i32") for _ in range(2))
        y = (a.wide.astype(object) * b.wide + (1 << shift >> 1)) >> shift
        yield Case("mul", [a, b, draw.parameter(Tensor(np.array([shift]), "i8"))], Tensor(y, "i32"))
    a, b = draw.extremes("i32", 4, 9), Tensor(np.array([[-7], [1], [2], [2**31 - 1]]), "i32")
    yield Case("intdiv", [a, b], Tensor(np.trunc(a.wide / b.wide), "i32"))
    y = np.vectorize(lambda v: 32 - int(v % 2**32).bit_length())(a.wide)
    image = draw.tensor("ui8", 20)
    bounds = {"min_val": "30 : ui8", "max_val": "200 : ui8"}
    yield Case("clamp", [image], Tensor(np.clip(image.wide, 30, 200), "ui8"), **bounds)
    yield Case("clz", [a], Tensor(y, "i32"))
    for element, out, size in [("i8", "i8", 256), ("i16", "i32", 513)]:
        entries = draw.parameter(Tensor(draw.tensor(element, size).wide // 2, element))
        x = Tensor(np.append(draw.tensor(element, 50).wide, limits(element)), element)
        yield Case("table", [x, entries], Tensor(ref.table(x.wide, entries.wide), out))


def float_arithmetic(draw: Draw) -> Cases:
    unary = {
        **{
            op: getattr(np, op)
            for op in ["abs", "ceil", "floor", "exp", "log", "sin", "cos", "tanh"]
        },
        "erf": np.vectorize(math.erf),
        "reciprocal": lambda x: 1 / x,
        "rsqrt": lambda x: 1 / np.sqrt(x),
        "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    }
    for (element,) in draw.each(FLOATS):
        x = Tensor(np.array([np.nan, np.inf, -np.inf, 0, -0.0, 0.3, -2.5, 7, -12, 100]), element)
        for op, function in unary.items():
            yield Case(op, [x], Tensor(function(x.wide), element))
        a, b = (
            Tensor(draw.ints(0, 9, 9, 1) / 4, element),
            Tensor(draw.ints(1, 9, 1, 5) / 2, element),
        )
        yield Case("pow", [a, b], Tensor(a.wide**b.wide, element))


def comparisons(draw: Draw) -> Cases:
    for (element,) in draw.each(["i32", *FLOATS]):
        a, b = draw.extremes(element, 5, 9), draw.extremes(element, 1, 9)
        b = draw.parameter(Tensor(b.array[:, ::-1], element))
        for op in ["equal", "greater", "greater_equal"]:
            yield Case(op, [a, b], Tensor(getattr(np, op)(a.wide, b.wide), "i1"))
        for mode, high, low in [
            ("PROPAGATE", np.maximum, np.minimum),
            ("IGNORE", np.fmax, np.fmin),
        ]:
            yield Case("maximum", [a, b], Tensor(high(a.wide, b.wide), element), nan_mode=mode)
            yield Case("minimum", [a, b], Tensor(low(a.wide, b.wide), element), nan_mode=mode)
            if "f" in element:
                bounds = {"min_val": f"-1.0 : {element}", "max_val": f"1.5 : {element}"}
                y = Tensor(low(high(a.wide, -1), 1.5), element)
                yield Case("clamp", [a], y, nan_mode=mode, **bounds)
        test = draw.tensor("i1", 5, 1)
        yield Case("select", [test, a, b], Tensor(np.where(test.array, a.wide, b.wide), element))
    a, b = draw.tensor("i1", 5, 1), draw.tensor("i1", 1, 9)
    yield Case("logical_not", [a], Tensor(~a.array, "i1"))
    for op in ["logical_and", "logical_or", "logical_xor"]:
        yield Case(op, [a, b], Tensor(getattr(np, op)(a.array, b.array), "i1"))


def cast(x: Tensor, target: str) -> Case:
    rounds = "f" in x.element and "f" not in target
    y = np.clip(np.rint(x.wide), *limits(target)) if rounds else x.wide
    return Case("cast", [x], Tensor(y, target))


def casts(draw: Draw) -> Cases:
    floats = [0.5, 1.5, 2.5, -0.5, -1.5, -2.7, 127.5, -128.5, 255, 32767.5, 32768, -32769, 65504]
    floats += [2**31, -(2**31), 2**31 - 128, 1e20, -1e20, np.inf, -np.inf]
    for source, target in itertools.permutations(["i1", "ui8", *INTEGERS, *FLOATS], 2):
        if "f" in source + target and "i1" in (source, target):
            continue
        values = floats if "f" in source else [*limits(source), 256, *draw.tensor(source, 9).wide]
        yield cast(Tensor(np.array(values), source), target)


def reductions(draw: Draw) -> Cases:
    for element, mode in draw.each([*INTEGERS, *FLOATS], NAN_MODES):
        x, axis = draw.extremes(element, draw.pick(1, 3), 4, 9), draw.int(0, 2)
        functions = [np.fmax, np.fmin] if mode == "IGNORE" else [np.maximum, np.minimum]
        for op, function in zip(["reduce_max", "reduce_min"], functions, strict=True):
            y = Tensor(function.reduce(x.wide, axis, keepdims=True), element)
            yield Case(op, [x], y, axis=axis, nan_mode=mode)
        y = Tensor(ref.argmax(x.wide, axis, mode == "IGNORE"), "i32")
        yield Case("argmax", [x], y, axis=axis, nan_mode=mode)
    for op, function, elements in [
        ("reduce_sum", np.sum, ["i32", *FLOATS]),
        ("reduce_product", np.prod, FLOATS),
        ("reduce_all", np.all, ["i1"]),
        ("reduce_any", np.any, ["i1"]),
    ]:
        for (element,) in draw.each(elements):
            x, axis = draw.tensor(element, 3, 1, 2), draw.int(0, 2)
            yield Case(op, [x], Tensor(function(x.wide, axis, keepdims=True), element), axis=axis)


def movement(draw: Draw) -> Cases:
    for (element,) in draw.each(["i1", "i8", "ui8", "bf16", "f32"]):
        x = draw.parameter(draw.tensor(element, 2, draw.pick(1, 3), 4))
        a, axis = x.wide, draw.int(0, 2)
        pad, value = tuple(draw.ints(0, 2, 6).tolist()), draw.parameter(draw.tensor(element, 1))
        y = np.pad(a, ref.pair_up(pad)[1:-1], constant_values=value.wide[0])
        yield Case("pad", [x, list(pad), value], Tensor(y, element))
        multiples = draw.ints(1, 3, 3).tolist()
        yield Case("tile", [x, multiples], Tensor(np.tile(a, multiples), element))
        yield Case("reverse", [x], Tensor(np.flip(a, axis), element), axis=axis)
        yield Case("concat", [x, x], Tensor(np.concatenate([a, a], axis), element), axis=axis)
        yield Case("slice", [x, [1, 0, 1], [1, 1, 2]], Tensor(a[1:, :1, 1:3], element))
        yield Case("reshape", [x, [4, a.size // 4]], Tensor(a.reshape(4, -1), element))
        yield Case(
            "transpose", [x], Tensor(a.transpose(2, 0, 1), element), perms="array<i32: 2, 0, 1>"
        )
        if element == "i1":
            continue
        indices = draw.parameter(Tensor(draw.ints(0, a.shape[1] - 1, 2, 5), "i32"))
        y = np.take_along_axis(a, indices.wide[..., None], 1)
        yield Case("gather", [x, indices], Tensor(y, element))
        indices = draw.parameter(Tensor(np.array([[4, 0, 2], [1, 3, 0]])[:, : a.shape[1]], "i32"))
        whole = draw.parameter(draw.tensor(element, 2, 5, 4))
        y = whole.wide
        np.put_along_axis(y, indices.wide[..., None], a, 1)
        yield Case("scatter", [whole, indices, x], Tensor(y, element))


def fourier_transforms(draw: Draw) -> Cases:
    for (shape,) in draw.each([(2, 4, 8), (1, 1, 4), (1, 2, 1)]):
        a, b = draw.tensor("f32", *shape), draw.tensor("f32", *shape)
        y = np.fft.rfft2(a.wide)
        yield Case("rfft2d", [a], Tensor(y.real, "f32"), Tensor(y.imag, "f32"))
        for inverse in [False, True]:
            z = a.wide + 1j * b.wide
            y = np.fft.ifft2(z, norm="forward") if inverse else np.fft.fft2(z)
            yield Case(
                "fft2d", [a, b], Tensor(y.real, "f32"), Tensor(y.imag, "f32"), inverse=inverse
            )


def foldable(draw: Draw) -> Cases:
    """What TOSA's folders look for: uniform constants, equal operands and inverse ops."""

    def splat(value: float, element: str) -> Tensor:
        return Tensor(np.full(4, value), element, is_constant=True)

    for value, source, target in [
        *((v, "f32", t) for v in [2.5, -2.7, 3.5, 300, -1e20] for t in ["i8", "i32"]),
        *((v, "i32", t) for v in [-3, 256, 2**24 + 1] for t in ["i1", "i8", "f32", "f16"]),
        *((1, "i1", t) for t in INTEGERS),
        (-3, "i8", "i32"),
        (1e20, "f32", "f16"),
    ]:
        yield cast(splat(value, source), target)
    x, no_shift = Tensor(np.array([np.nan, np.inf, -2, 200]), "f32"), scalar(0, "i8")
    zero = scalar(0, "f32")
    yield Case("mul", [x, splat(0, "f32"), no_shift], Tensor(x.wide * 0, "f32"))
    yield Case("sub", [x, x], Tensor(x.wide - x.wide, "f32"))
    for op in ["equal", "greater", "greater_equal"]:
        yield Case(op, [x, x], Tensor(getattr(np, op)(x.wide, x.wide), "i1"))
        for element, a, b in [("f32", np.nan, np.nan), ("f32", 0.0, -0.0), ("i32", -1, 1)]:
            y = Tensor(np.full(4, getattr(np, op)(a, b)), "i1")
            yield Case(op, [splat(a, element), splat(b, element)], y)
    yield Case("exp", [Case("log", [x], x)], Tensor(np.exp(np.log(x.wide)), "f32"))
    yield Case("log", [Case("exp", [x], x)], Tensor(np.log(np.exp(x.array)), "f32"))
    yield Case("negate", [Case("negate", [x, zero, zero], x), zero, zero], x)
    yield Case("reciprocal", [splat(0, "f32")], splat(np.inf, "f32"))
    x = Tensor(np.array([-128, -127, 0, 127]), "i8")
    for inner, outer in [(0, 0), (100, 100), (5, -5)]:
        first = Case("negate", [x, no_shift, scalar(inner, "i8")], x)
        y = np.clip(outer - np.clip(inner - x.wide, -128, 127), -128, 127)
        yield Case("negate", [first, scalar(outer, "i8"), no_shift], Tensor(y, "i8"))
    for value in [0, 1, -3]:
        for a in [x, splat(-100, "i8")]:
            yield Case("mul", [a, splat(value, "i8"), no_shift], Tensor(a.wide * value, "i32"))
    x = Tensor(np.array([-7, 7, 2**20 + 1, -1]), "i32")
    for a in [x, splat(-7, "i32"), splat(7, "i32")]:
        for value, shift in [(1, 1), (4, 2), (3, 2), (2**30, 30), (-(2**31), 31), (1, 32)]:
            y = Tensor((a.wide * value + (1 << shift - 1)) >> shift, "i32")
            yield Case("mul", [a, splat(value, "i32"), scalar(shift, "i8")], y)
        for value in [1, -2]:
            yield Case("intdiv", [a, splat(value, "i32")], Tensor(np.trunc(a.wide / value), "i32"))
    row = Tensor(np.array([[1, 2, 3]]), "i32")
    for op, value in [("add", 0), ("sub", 0), ("intdiv", 1)]:
        other = Tensor(np.full((2, 3), value), "i32", is_constant=True)
        yield Case(op, [row, other], Tensor(np.tile(row.wide, (2, 1)), "i32"))
    zeros = Tensor(np.zeros((1, 1)), "i32", is_constant=True)
    yield Case("intdiv", [zeros, row], Tensor(np.zeros((1, 3)), "i32"))
    yield Case("mul", [zeros, row, no_shift], Tensor(np.zeros((1, 3)), "i32"))
    test, wide = Tensor(np.ones((2, 3)), "i1"), draw.tensor("i32", 2, 3)
    for operands in [[test, row, row], [test.constant(), row, wide]]:
        yield Case("select", operands, Tensor(np.tile(row.wide, (2, 1)), "i32"))
    ones = Tensor(np.ones((2, 3)), "i32", is_constant=True)
    yield Case("reduce_sum", [ones], Tensor(np.full((2, 1), 3), "i32"), axis=1)
    yield Case("argmax", [row], Tensor(np.zeros(3), "i32"), axis=0)


FAMILIES = [
    convolutions,
    transposed_convolutions,
    matmuls,
    long_sums,
    wide_integers,
    average_pools,
    max_pools,
    resizes,
    rescales,
    integer_arithmetic,
    float_arithmetic,
    comparisons,
    casts,
    reductions,
    movement,
    fourier_transforms,
    foldable,
]
