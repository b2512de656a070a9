"""Checks nnopt's GPU layout rules against cuDNN, through PyTorch.

Times convolution and batch norm, forward and backward, in NCHW and NHWC, and says
for each rule whether it picks the faster format. The script needs only PyTorch.
The rules are those of lib/Dialect/NN/GpuPreference.cpp.
"""

import argparse
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum

import torch

FORMATS = {"NCHW": torch.contiguous_format, "NHWC": torch.channels_last}
# Formats whose times are within this factor count as equally fast.
TIE = 1.03

Kernel = Callable[[], object]


class Op(Enum):
    CONV = "conv"
    PLAIN_1X1 = "plain 1x1 conv"
    INPUT_GRAD = "conv input gradient"
    FILTER_GRAD = "conv filter gradient"
    TRAINING_NORM = "training batch norm"
    INFERENCE_NORM = "inference batch norm"
    NORM_GRAD = "batch norm gradient"


@dataclass(frozen=True)
class Precision:
    name: str
    dtype: torch.dtype
    # The first compute capability whose tensor cores take it.
    tensor_cores_from: int | None


PRECISIONS = [
    Precision("f16", torch.float16, 70),
    Precision("bf16", torch.bfloat16, 80),
    Precision("f32", torch.float32, None),
    Precision("tf32", torch.float32, 80),
    Precision("f64", torch.float64, None),
]


@dataclass(frozen=True)
class Layer:
    inputs: int
    outputs: int
    size: int
    kernel: int
    stride: int = 1
    groups: int = 1

    def __str__(self) -> str:
        groups = f" g{self.groups}" if self.groups > 1 else ""
        window = f"{self.kernel}x{self.kernel}/{self.stride}"
        return f"{self.inputs}->{self.outputs} @{self.size} {window}{groups}"


LAYERS = [
    Layer(3, 64, 224, 7, stride=2),
    Layer(64, 64, 56, 3),
    Layer(256, 256, 14, 3),
    Layer(512, 512, 7, 3),
    Layer(144, 144, 56, 3, groups=144),
    Layer(64, 256, 56, 1),
    Layer(1024, 256, 14, 1),
    Layer(256, 512, 56, 1, stride=2),
]
QUICK_LAYERS = [Layer(8, 8, 6, 3), Layer(8, 16, 6, 1), Layer(8, 16, 6, 1, stride=2)]


@dataclass(frozen=True)
class Setup:
    device: str
    capability: int
    batch: int
    rounds: int
    calls: int


def preferred_format(op: Op, precision: Precision, capability: int) -> str | None:
    if op is Op.INFERENCE_NORM:
        return None
    if precision.tensor_cores_from is not None and capability >= precision.tensor_cores_from:
        return "NHWC"
    if op in (Op.CONV, Op.PLAIN_1X1) and precision.dtype not in (torch.float16, torch.float32):
        return None
    return "NHWC" if op is Op.PLAIN_1X1 else "NCHW"


def make_kernels(layer: Layer, dtype: torch.dtype, layout: str, setup: Setup) -> dict[Op, Kernel]:
    """Returns the layer's convolution ops, and those of a batch norm of its result."""

    def random(*shape: int) -> torch.Tensor:
        tensor = torch.empty(shape, dtype=dtype, device=setup.device, memory_format=FORMATS[layout])
        return tensor.normal_()

    x = random(setup.batch, layer.inputs, layer.size, layer.size)
    w = random(layer.outputs, layer.inputs // layer.groups, layer.kernel, layer.kernel)
    strides, pads, dilations = [layer.stride] * 2, [layer.kernel // 2] * 2, [1, 1]

    def conv() -> torch.Tensor:
        return torch.nn.functional.conv2d(x, w, None, strides, pads, dilations, layer.groups)

    shape = conv().shape
    y, dy = random(*shape).requires_grad_(), random(*shape)

    def conv_grad(of_input: bool) -> Kernel:
        wanted = [of_input, not of_input, False]
        return lambda: torch.ops.aten.convolution_backward(
            dy, x, w, None, strides, pads, dilations, False, [0, 0], layer.groups, wanted
        )

    # cuDNN wants f32 parameters beside 16-bit data.
    wide = torch.promote_types(dtype, torch.float32)
    mean, variance, scale, bias = (
        torch.ones(layer.outputs, dtype=wide, device=setup.device) for _ in range(4)
    )
    variables = (y, scale.requires_grad_(), bias.requires_grad_())

    def norm(training: bool) -> torch.Tensor:
        return torch.nn.functional.batch_norm(y, mean, variance, scale, bias, training)

    with torch.enable_grad():
        normalised = norm(training=True)
    return {
        Op.PLAIN_1X1 if layer.kernel == layer.stride == 1 else Op.CONV: conv,
        Op.INPUT_GRAD: conv_grad(of_input=True),
        Op.FILTER_GRAD: conv_grad(of_input=False),
        Op.NORM_GRAD: lambda: torch.autograd.grad(normalised, variables, dy, retain_graph=True),
        Op.TRAINING_NORM: lambda: norm(training=True),
        Op.INFERENCE_NORM: lambda: norm(training=False),
    }


def time_round(kernel: Kernel, setup: Setup) -> float:
    """Returns the milliseconds per call."""
    if setup.device == "cpu":
        began = time.perf_counter()
        for _ in range(setup.calls):
            kernel()
        return (time.perf_counter() - began) * 1000 / setup.calls
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(setup.calls):
        kernel()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / setup.calls


def time_formats(kernels: dict[str, Kernel], setup: Setup) -> dict[str, float]:
    """Returns each format's median time. They take turns, so that drift affects both."""
    # This round also lets cuDNN search for its best algorithm.
    for kernel in kernels.values():
        time_round(kernel, setup)
    times: dict[str, list[float]] = defaultdict(list)
    for number in range(setup.rounds):
        for layout in sorted(kernels, reverse=number % 2 == 1):
            times[layout].append(time_round(kernels[layout], setup))
    return {layout: statistics.median(rounds) for layout, rounds in times.items()}


def measure(
    precision: Precision, layers: list[Layer], setup: Setup
) -> Iterator[tuple[Op, Layer, dict[str, float]]]:
    torch.backends.cudnn.allow_tf32 = precision.name == "tf32"
    torch.backends.cuda.matmul.allow_tf32 = precision.name == "tf32"
    for layer in layers:
        kernels = {
            layout: make_kernels(layer, precision.dtype, layout, setup) for layout in FORMATS
        }
        for op in kernels["NCHW"]:
            yield op, layer, time_formats({name: kernels[name][op] for name in FORMATS}, setup)


def judge(preferred: str | None, nhwc_speedups: list[float]) -> str:
    if preferred is None:
        return f"no preference | NHWC is {statistics.geometric_mean(nhwc_speedups):.2f}x as fast"
    speedups = [speedup if preferred == "NHWC" else 1 / speedup for speedup in nhwc_speedups]
    mean = statistics.geometric_mean(speedups)
    verdict = "right" if mean > TIE else "wrong" if mean < 1 / TIE else "a tie"
    losses = sum(speedup < 1 / TIE for speedup in speedups)
    return f"{preferred} | {verdict}: {mean:.2f}x as fast, slower on {losses} of {len(speedups)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--quick", action="store_true", help="only try the script, on tiny layers")
    arguments = parser.parse_args()
    if arguments.batch < 1 or arguments.rounds < 1:
        parser.error("--batch and --rounds must be positive")

    setup = Setup(arguments.device, 0, arguments.batch, arguments.rounds, calls=10)
    if arguments.quick:
        setup = replace(setup, batch=2, rounds=2, calls=1)
    if setup.device == "cpu":
        print("These are CPU times, and say nothing about the rules.")
    elif torch.version.cuda is None or not torch.cuda.is_available():
        sys.exit(
            "error: this needs an NVIDIA GPU and a CUDA build of PyTorch; "
            "--device cpu --quick tries the script without them"
        )
    else:
        major, minor = torch.cuda.get_device_capability()
        setup = replace(setup, capability=10 * major + minor)
        print(
            f"{torch.cuda.get_device_name()}, sm_{setup.capability}, PyTorch {torch.__version__}, "
            f"cuDNN {torch.backends.cudnn.version()}, batch {setup.batch}"
        )
    torch.backends.cudnn.benchmark = True
    torch.set_grad_enabled(False)

    print("\n| Type | Op | Layer | NCHW, ms | NHWC, ms |\n|---|---|---|---|---|")
    speedups: dict[tuple[Precision, Op], list[float]] = defaultdict(list)
    layers = QUICK_LAYERS if arguments.quick else LAYERS
    for precision in PRECISIONS:
        try:
            for op, layer, times in measure(precision, layers, setup):
                nchw, nhwc = times["NCHW"], times["NHWC"]
                print(f"| {precision.name} | {op.value} | {layer} | {nchw:.4f} | {nhwc:.4f} |")
                speedups[precision, op].append(nchw / nhwc)
        except RuntimeError as error:
            # Older GPUs have no kernels for some types.
            print(f"warning: {precision.name} is incomplete: {error}", file=sys.stderr)
    if not speedups:
        sys.exit("error: nothing could be measured")

    print("\n| Type | Op | Rule | Geometric mean over the layers |\n|---|---|---|---|")
    for (precision, op), ratios in speedups.items():
        verdict = judge(preferred_format(op, precision, setup.capability), ratios)
        print(f"| {precision.name} | {op.value} | {verdict} |")


if __name__ == "__main__":
    main()
