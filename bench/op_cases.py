"""Single ops at the shapes that audio, vision and text models give them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from engines import Array
from onnx import helper, numpy_helper

OPSET = 20
Shape = Sequence[int]


@dataclass(frozen=True)
class Input:
    """A random input of the model. Integers lie below `limit`."""

    shape: Shape
    dtype: str = "float32"
    limit: int = 0
    positive: bool = False

    def make(self, random: np.random.Generator) -> Array:
        if self.limit:
            return random.integers(0, self.limit, self.shape).astype(self.dtype)
        values = random.standard_normal(self.shape)
        return np.asarray(abs(values) + 0.1 if self.positive else values, self.dtype)


@dataclass(frozen=True)
class Weights(Input):
    """The same as a constant, scaled to keep sums near 1."""

    def make(self, random: np.random.Generator) -> Array:
        values = super().make(random)
        return values if self.limit else values / math.sqrt(math.prod(self.shape[1:]))


# A tuple is the shape of an f32 input, a list holds constants, and None omits an operand.
Operand = Input | tuple[int, ...] | list[Any] | np.generic | None


@dataclass(frozen=True)
class Case:
    name: str
    op: str
    operands: Sequence[Operand]
    attributes: dict[str, Any] = field(default_factory=dict)
    outputs: int = 1

    def build(self) -> tuple[onnx.ModelProto, dict[str, Array]]:
        """Returns the model, and inputs for it."""
        random = np.random.default_rng(0)
        names, feed, constants = [], {}, []
        for position, operand in enumerate(self.operands):
            names.append("" if operand is None else f"x{position}")
            source = Input(operand) if isinstance(operand, tuple) else operand
            if isinstance(source, Input):
                value = source.make(random)
            else:
                value = np.asarray(source)
                value = value.astype(np.float32) if value.dtype == np.float64 else value
            if type(source) is Input:
                feed[names[-1]] = value
            elif source is not None:
                constants.append(numpy_helper.from_array(value, names[-1]))
        results = [f"y{position}" for position in range(self.outputs)]
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feed.items()
        ]
        outputs = [helper.make_empty_tensor_value_info(name) for name in results]
        node = helper.make_node(self.op, names, results, **self.attributes)
        graph = helper.make_graph([node], self.name, inputs, outputs, constants)
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        return onnx.shape_inference.infer_shapes(model), feed


def case(name: str, op: str, *operands: Operand, outputs: int = 1, **attributes: Any) -> Case:
    return Case(name, op, operands, attributes, outputs)


def conv(
    name: str,
    image: tuple[int, ...],
    filters: int,
    kernel: Shape,
    stride: int = 1,
    dilation: int = 1,
    groups: int = 1,
) -> Case:
    """A convolution with a bias, padded by half its window."""
    weights = Weights((filters, image[1] // groups, *kernel))
    window = {
        "strides": [stride] * len(kernel),
        "dilations": [dilation] * len(kernel),
        "pads": [(taps - 1) * dilation // 2 for taps in kernel] * 2,
    }
    operands = image, weights, Weights((filters,))
    return Case(f"conv-{name}", "Conv", operands, {"group": groups, **window})


def deconv(
    name: str, image: tuple[int, ...], filters: int, kernel: Shape, stride: int, groups: int = 1
) -> Case:
    """A transposed convolution that multiplies each size by the stride."""
    window = {
        "strides": [stride] * len(kernel),
        "pads": [(taps - stride + 1) // 2 for taps in kernel] * 2,
        "output_padding": [(taps - stride) % 2 for taps in kernel],
    }
    operands = image, Weights((image[1], filters // groups, *kernel)), Weights((filters,))
    return Case(f"deconv-{name}", "ConvTranspose", operands, {"group": groups, **window})


def pool(
    kind: str, name: str, image: tuple[int, ...], kernel: Shape, stride: int, pad: int, **more: Any
) -> Case:
    rank = len(kernel)
    window = {"kernel_shape": kernel, "strides": [stride] * rank, "pads": [pad] * 2 * rank}
    op = {"max": "MaxPool", "avg": "AveragePool"}[kind]
    return Case(f"{kind}pool-{name}", op, [image], {**window, **more})


def resize(name: str, image: Input | tuple[int, ...], sizes: Shape, mode: str, **more: Any) -> Case:
    shape = image.shape if isinstance(image, Input) else image
    full = [*shape[: len(shape) - len(sizes)], *sizes]
    return case(f"resize-{name}", "Resize", image, None, None, full, mode=mode, **more)


def pad(name: str, image: tuple[int, ...], amounts: Shape, mode: str) -> Case:
    """`amounts` are for both ends of the last axes."""
    pads = [0] * (len(image) - len(amounts)) + list(amounts)
    return case(f"pad-{name}", "Pad", image, pads * 2, mode=mode)


def norm(name: str, *shape: int) -> Case:
    vector = Weights(shape[-1:])
    return case(f"layernorm-{name}", "LayerNormalization", shape, vector, vector)


def vectors(size: int, count: int) -> list[Operand]:
    return [Weights((size,), positive=True)] * count


def indices(limit: int, *shape: int) -> Input:
    return Input(shape, "int64", limit)


FLOOR = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
CORNERS = {"coordinate_transformation_mode": "align_corners"}

CASES = [
    conv("stem-7x7", (1, 3, 224, 224), 64, (7, 7), stride=2),
    conv("3x3", (1, 64, 56, 56), 64, (3, 3)),
    conv("1x1", (1, 256, 28, 28), 128, (1, 1)),
    conv("patches", (1, 3, 224, 224), 192, (16, 16), stride=16),
    conv("grey-5x5", (1, 1, 256, 256), 8, (5, 5)),
    conv("sobel", (1, 1, 480, 640), 1, (3, 3)),
    conv("colour-1x1", (1, 3, 512, 512), 3, (1, 1)),
    conv("to-rgb-3x3", (1, 32, 128, 128), 3, (3, 3)),
    conv("to-rgb-9x9", (1, 32, 96, 96), 3, (9, 9)),
    conv("to-mask-1x1", (1, 32, 256, 256), 1, (1, 1)),
    conv("attention-7x7", (1, 2, 112, 112), 1, (7, 7)),
    conv("dilation-36", (1, 256, 33, 33), 256, (3, 3), dilation=36),
    conv("dilation-12", (1, 128, 33, 33), 128, (3, 3), dilation=12),
    conv("groups-of-4", (1, 128, 56, 56), 128, (3, 3), groups=32),
    conv("groups-of-2", (1, 64, 56, 56), 64, (3, 3), groups=32),
    conv("shuffle-1x1", (1, 240, 28, 28), 240, (1, 1), groups=3),
    conv("depthwise-3x3", (1, 96, 56, 56), 96, (3, 3), groups=96),
    conv("depthwise-7x7", (1, 192, 28, 28), 192, (7, 7), groups=192),
    conv("depthwise-31x31", (1, 64, 28, 28), 64, (31, 31), groups=64),
    conv("depthwise-twice", (1, 32, 64, 64), 64, (3, 3), groups=32),
    conv("blur-11x11", (1, 3, 512, 512), 3, (11, 11), groups=3),
    conv("blur-down", (1, 3, 512, 512), 3, (5, 5), stride=2, groups=3),
    conv("1d-waveform", (1, 1, 16000), 512, (10,), stride=5),
    conv("1d-stft", (1, 1, 16000), 258, (256,), stride=128),
    conv("1d-fir", (1, 1, 48000), 1, (63,)),
    conv("1d-to-one", (1, 32, 16000), 1, (7,)),
    conv("1d-dilated", (1, 64, 4000), 64, (3,), dilation=512),
    conv("1d-mel", (1, 80, 1000), 256, (3,)),
    conv("1d-depthwise", (1, 256, 500), 256, (31,), groups=256),
    conv("1d-positions", (1, 256, 100), 256, (127,), groups=16),
    conv("3d", (1, 16, 16, 32, 32), 16, (3, 3, 3)),
    conv("3d-stem", (1, 1, 32, 64, 64), 8, (3, 3, 3)),
    conv("3d-depthwise", (1, 48, 8, 28, 28), 48, (3, 3, 3), groups=48),
    deconv("to-rgb", (1, 64, 64, 64), 3, (4, 4), 2),
    deconv("2x2", (1, 128, 32, 32), 64, (2, 2), 2),
    deconv("3x3", (1, 64, 32, 32), 32, (3, 3), 2),
    deconv("depthwise", (1, 64, 32, 32), 64, (4, 4), 2, groups=64),
    deconv("1d-vocoder", (1, 128, 400), 64, (16,), 8),
    deconv("1d-to-one", (1, 256, 1000), 1, (16,), 8),
    deconv("3d", (1, 32, 8, 16, 16), 16, (2, 2, 2), 2),
    pool("max", "stem", (1, 64, 112, 112), (3, 3), 2, 1),
    pool("max", "2x2", (1, 32, 128, 128), (2, 2), 2, 0),
    pool("max", "keypoints-9x9", (1, 1, 480, 640), (9, 9), 1, 4),
    pool("max", "heatmaps", (1, 17, 128, 128), (3, 3), 1, 1),
    pool("max", "pyramid-13x13", (1, 256, 20, 20), (13, 13), 1, 6),
    pool("max", "ceil", (1, 3, 255, 255), (3, 3), 2, 0, ceil_mode=1),
    pool("max", "dilated", (1, 32, 64, 64), (3, 3), 1, 0, dilations=[2, 2]),
    pool("max", "1d", (1, 64, 8000), (4,), 4, 0),
    pool("max", "3d", (1, 16, 16, 56, 56), (2, 2, 2), 2, 0),
    pool("avg", "3x3", (1, 192, 35, 35), (3, 3), 1, 1),
    pool("avg", "rgb-2x2", (1, 3, 512, 512), (2, 2), 2, 0),
    pool("avg", "box-15x15", (1, 1, 256, 256), (15, 15), 1, 7, count_include_pad=1),
    pool("avg", "8x8", (1, 128, 64, 64), (8, 8), 8, 0),
    pool("avg", "1d-trend", (8, 7, 720), (25,), 1, 12),
    case("globalpool-avg", "GlobalAveragePool", (1, 2048, 7, 7)),
    case("globalpool-max", "GlobalMaxPool", (1, 64, 112, 112)),
    resize("nearest-2x", (1, 128, 40, 40), (80, 80), "nearest", **FLOOR),
    resize("nearest-odd", (1, 3, 300, 400), (416, 416), "nearest"),
    resize("linear-2x", (1, 64, 64, 64), (128, 128), "linear"),
    resize("linear-logits", (1, 21, 33, 33), (257, 257), "linear", **CORNERS),
    resize("linear-down", (1, 3, 720, 1280), (224, 224), "linear"),
    resize("nearest-bytes", Input((1, 3, 240, 320), "uint8", 256), (480, 640), "nearest"),
    resize("cubic", (1, 192, 14, 14), (24, 24), "cubic"),
    resize("antialias", (1, 3, 480, 640), (224, 224), "linear", antialias=1),
    resize("1d", (1, 80, 400), (1600,), "linear"),
    resize("3d", (1, 8, 16, 16, 16), (32, 32, 32), "linear"),
    case("gridsample", "GridSample", (1, 16, 64, 64), (1, 64, 64, 2)),
    pad("zeros", (1, 64, 56, 56), (1, 1), "constant"),
    pad("reflect", (1, 64, 64, 64), (1, 1), "reflect"),
    pad("reflect-rgb", (1, 3, 256, 256), (4, 4), "reflect"),
    pad("edge", (1, 32, 128, 128), (2, 2), "edge"),
    pad("wrap", (1, 16, 64, 128), (3, 3), "wrap"),
    pad("reflect-1d", (1, 1, 160000), (200,), "reflect"),
    pad("channels-last", (1, 128, 128, 3), (2, 2, 0), "constant"),
    case("concat-columns", "Concat", *[(100000, 1)] * 4, axis=1),
    case("concat-boxes", "Concat", (25200, 2), (25200, 2), (25200, 1), axis=1),
    case("concat-scores", "Concat", (8400, 4), (8400, 80), axis=1),
    case("concat-channels", "Concat", *[(1, 64, 56, 56)] * 3, axis=1),
    case("concat-halves", "Concat", *[(1, 12, 256, 32)] * 2, axis=3),
    case("split-columns", "Split", (100000, 4), axis=1, num_outputs=4, outputs=4),
    case("split-qkv", "Split", (1, 197, 2304), axis=2, num_outputs=3, outputs=3),
    case("slice-strided", "Slice", (1, 3, 640, 640), [1, 0], [640, 640], [2, 3], [2, 2]),
    case("slice-reverse", "Slice", (64, 4000), [-1], [-4001], [1], [-1]),
    case("slice-bgr", "Slice", (480, 640, 3), [-1], [-4], [2], [-1]),
    case("transpose-to-planes", "Transpose", (1, 480, 640, 3), perm=[0, 3, 1, 2]),
    case("transpose-to-pixels", "Transpose", (1, 3, 480, 640), perm=[0, 2, 3, 1]),
    case("transpose-bytes", "Transpose", Input((480, 640, 3), "uint8", 256), perm=[2, 0, 1]),
    case("transpose-heads", "Transpose", (1, 197, 12, 64), perm=[0, 2, 1, 3]),
    case("transpose-matrix", "Transpose", (84, 8400), perm=[1, 0]),
    case("depth-to-space", "DepthToSpace", (1, 48, 96, 96), blocksize=4, mode="CRD"),
    case("space-to-depth", "SpaceToDepth", (1, 3, 320, 320), blocksize=2),
    case("tile", "Tile", (1, 100, 4), [64, 1, 8]),
    case("expand", "Expand", (1, 4, 1, 256, 64), [1, 4, 4, 256, 64]),
    case("trilu", "Trilu", (512, 512), upper=0),
    case("gather-embeddings", "Gather", Weights((30000, 384)), indices(30000, 1, 512)),
    case("gather-columns", "Gather", (2000, 256), indices(256, 64), axis=1),
    case("gather-one", "Gather", (100000, 4), np.int64(2), axis=1),
    case("gather-elements", "GatherElements", (256, 1000), indices(1000, 256, 300), axis=1),
    case("gather-nd", "GatherND", (128, 128, 8), indices(128, 20000, 2)),
    case(
        "scatter-nd", "ScatterND", (5000, 64), indices(5000, 2000, 1), (2000, 64), reduction="add"
    ),
    case(
        "scatter-elements",
        "ScatterElements",
        (2000, 32),
        indices(2000, 4000, 32),
        (4000, 32),
        reduction="add",
    ),
    case("onehot", "OneHot", indices(100, 4000), np.int64(100), [0.0, 1.0]),
    norm("tokens", 1, 197, 768),
    norm("pixels", 1, 56, 56, 96),
    norm("rows-of-4", 100000, 4),
    norm("rows-of-24", 16000, 24),
    case("instancenorm", "InstanceNormalization", (1, 32, 128, 128), *vectors(32, 2)),
    case("instancenorm-1d", "InstanceNormalization", (1, 512, 400), *vectors(512, 2)),
    case("batchnorm", "BatchNormalization", (1, 64, 56, 56), *vectors(64, 4)),
    case("batchnorm-rows", "BatchNormalization", (50000, 6), *vectors(6, 4)),
    case("lrn", "LRN", (1, 96, 27, 27), size=5),
    case("l2norm", "LpNormalization", (1, 256, 30, 40), axis=1),
    case("l2norm-points", "LpNormalization", (100000, 3), axis=1),
    case("softmax-scores", "Softmax", (1, 12, 197, 197)),
    case("softmax-vocabulary", "Softmax", (1, 128000)),
    case("softmax-pairs", "Softmax", (200000, 2)),
    case("softmax-rows-of-21", "Softmax", (8732, 21)),
    case("softmax-channels", "Softmax", (1, 19, 128, 128), axis=1),
    case("softmax-bins", "Softmax", (1, 16, 4, 8400), axis=1),
    case("logsoftmax", "LogSoftmax", (200, 1000)),
    case("logsoftmax-letters", "LogSoftmax", (5000, 32)),
    case("sum-rows-of-3", "ReduceSum", (100000, 3), [1]),
    case("sum-columns", "ReduceSum", (2000, 256), [0]),
    case("sum-all", "ReduceSum", Input((1000, 1000), positive=True)),
    case("mean-tokens", "ReduceMean", (8, 128, 384), [1]),
    case("mean-channels", "ReduceMean", (1, 3, 480, 640), [1]),
    case("mean-by-channel", "ReduceMean", (8, 32, 32, 32), [0, 2, 3]),
    case("max-classes", "ReduceMax", (8400, 80), [1]),
    case("max-points", "ReduceMax", (1, 1024, 512), [1]),
    case("norm-rows", "ReduceL2", (1000, 384), [1]),
    case("logsumexp", "ReduceLogSumExp", (500, 500), [1]),
    case("argmax-vocabulary", "ArgMax", (4, 50257), axis=1),
    case("argmax-channels", "ArgMax", (1, 21, 128, 128), axis=1),
    case("argmax-rows-of-5", "ArgMax", (50000, 5), axis=1),
    case("cumsum-rows", "CumSum", (64, 4000), np.int64(1)),
    case("cumsum-columns", "CumSum", (1, 2000, 128), np.int64(1)),
    case("topk-vocabulary", "TopK", (1, 50257), [50], outputs=2),
    case("topk-boxes", "TopK", (1, 24000), [1000], outputs=2),
    case("topk-neighbours", "TopK", (512, 512), [20], outputs=2),
    case("topk-experts", "TopK", (4096, 8), [2], outputs=2),
    case("topk-sort", "TopK", (1, 20000), [20000], outputs=2),
    case("nonzero", "NonZero", Input((480, 640), "bool", 2)),
    case("matmul-tokens", "MatMul", (128, 384), Weights((384, 1536))),
    case("matmul-one-row", "MatMul", (1, 768), Weights((768, 3072))),
    case("matmul-one-column", "MatMul", (4000, 256), Weights((256, 1))),
    case("matmul-points", "MatMul", (100000, 3), Weights((3, 3))),
    case("matmul-heads", "MatMul", (12, 128, 64), (12, 64, 128)),
    case("matmul-4x4", "MatMul", (10000, 4, 4), (10000, 4, 4)),
    case("matmul-vectors", "MatMul", (256, 1, 64), (256, 64, 50)),
    case("matmul-f64", "MatMul", *[Input((256, 256), "float64")] * 2),
    case("matmul-int32", "MatMul", *[Input((128, 128), "int32", 100)] * 2),
    case("einsum-outer", "Einsum", (512,), (512,), equation="i,j->ij"),
    case("einsum-dots", "Einsum", (4000, 64), (4000, 64), equation="ij,ij->i"),
    case("add", "Add", (1, 64, 56, 56), (1, 64, 56, 56)),
    case("add-mask", "Add", (4, 12, 64, 64), (4, 1, 1, 64)),
    case("add-int64", "Add", indices(1000, 256, 512), indices(1000, 1, 512)),
    case("sub-pixels", "Sub", (480, 640, 3), Weights((3,))),
    case("sub-pairs", "Sub", (300, 1, 2), (1, 300, 2)),
    case("mul-gate", "Mul", (1, 96, 56, 56), (1, 96, 1, 1)),
    case("div-rows-of-4", "Div", (100000, 4), Input((100000, 1), positive=True)),
    case("pow", "Pow", Input((257, 1000), positive=True), np.float32(0.3)),
    case("mod-int64", "Mod", indices(100000, 100000), np.int64(80)),
    case("where", "Where", Input((1, 1, 256, 256), "bool", 2), (1, 8, 256, 256), np.float32(-1e4)),
    case("greater", "Greater", (1000, 500), np.float32(0.5)),
    case("cast-bytes", "Cast", Input((480, 640, 3), "uint8", 256), to=onnx.TensorProto.FLOAT),
    case("cast-to-f16", "Cast", (1000, 500), to=onnx.TensorProto.FLOAT16),
    case("cast-to-int", "Cast", (1000, 500), to=onnx.TensorProto.INT32),
    case("prelu", "PRelu", (1, 64, 56, 56), Weights((64, 1, 1))),
    case("clip", "Clip", (1000, 500), np.float32(0), np.float32(6)),
    *[
        case(op.lower(), op, (500, 500))
        for op in ("Sigmoid", "Tanh", "Gelu", "Erf", "Exp", "Softplus", "Sin", "Round")
    ],
    *[case(op.lower(), op, Input((500, 500), positive=True)) for op in ("Log", "Sqrt")],
    case("dft", "DFT", (100, 512, 1), None, np.int64(1), onesided=1),
    case("quantize", "QuantizeLinear", (1000, 500), np.float32(0.02), np.uint8(128)),
]
