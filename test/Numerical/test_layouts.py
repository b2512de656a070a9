"""Results do not depend on the devices, the strategy, the format or the width of floats."""

import platform

import numpy as np
import pytest
from harness import Runner
from nn_function import FORMATS, Function, lay_out
from onnx_graph import Graph
from test_networks import build_keras_network, build_resnet


def build_awkward_channels(g):
    """Channels that fill no block, and functions that do not keep its padding zero."""
    x = g.conv(g.input(2, 5, 12, 10), (19, 5, 3, 3), "pads=[1,1,1,1]").op("Sigmoid")
    y = g.conv(x, (19, 1, 3, 3), "group=19, pads=[1,1,1,1]") / g.positive(19, 1, 1)
    x = g.conv(y.op("LRN<size=3>"), (19, 19, 1, 1)) + x
    x = g.batch_norm(x.op("MaxPool<kernel_shape=[2,2]>"), 19).op("HardSigmoid")
    x = g.output(x.op("AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>"))
    parts = [g.conv(x, (channels, 19, 1, 1)) for channels in (16, 32, 3, 29)]
    x = g.conv(g.op("Concat<axis=1>", *parts[:2]).op("Tanh"), (32, 24, 1, 1), "group=2")
    y = g.conv(g.op("Concat<axis=1>", *parts[2:]), (32, 8, 1, 1), "group=4")
    gate = g.conv(x.op("GlobalAveragePool"), (32, 32, 1, 1)).op("Sigmoid")
    g.conv((x * gate - y) * x.op("Sigmoid"), (7, 32, 3, 3)).op("GlobalAveragePool")


def build_other_ranks(g):
    for size in [(20,), (5, 6, 7)]:
        window = (3,) * len(size)
        x = g.conv(g.input(1, 17, *size), (24, 17, *window)).op("Relu")
        x = x.op(f"MaxPool<kernel_shape={[2] * len(size)}>")
        g.conv(x, (24, 1, *window), f"group=24, pads={[1] * 2 * len(size)}") + x


def build_crossed_axes(g):
    """Transposes beside blocked ops that are no change of format."""
    x = g.conv(g.input(1, 16, 16, 16), (16, 16, 3, 3), "pads=[1,1,1,1]")
    for permutation in ([0, 1, 3, 2], [0, 2, 1, 3], [0, 3, 1, 2]):
        x = g.conv(g.output(x.op(f"Transpose<perm={permutation}>")), (16, 16, 1, 1)) + x


CHOICES = [
    *(f"--force-data-format={name}" for name in ("NCHW", "NHWC", "nChw8c", "nChw16c")),
    *(f"--devices=cpu:{isa}" for isa in ("generic", "avx2", "avx512")),
    "--devices=cpu --strategy=per-op",
    *(
        f"--devices={devices} --strategy={strategy}"
        for devices in ("gpu:sm_60", "cpu,gpu:sm_70,gpu:sm_90")
        for strategy in ("per-op", "global")
    ),
]


@pytest.mark.parametrize("flags", CHOICES)
def test_every_choice_of_layout(tmp_path, flags):
    g = Graph(Runner(tmp_path, flags.split()))
    for build in (
        build_resnet,
        build_keras_network,
        build_awkward_channels,
        build_other_ranks,
        build_crossed_axes,
    ):
        build(g)
    g.check()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 has these kernels")
def test_blocks_stay_between_layers(tmp_path):
    g = Graph(Runner(tmp_path, ["--force-data-format=nChw8c"]))
    build_resnet(g)
    g.check()
    trace = g.runner.trace(g.path, list(g.inputs.values()))
    assert not [primitive for primitive in trace if "ref" in primitive.implementation]
    # The last run: from the first convolution, which reads planes, to the global pooling.
    start = max(i for i, primitive in enumerate(trace) if "ic3oc16" in primitive.problem)
    layers = trace[start:-1]
    assert all("aBcd8b" in primitive.tensors for primitive in layers)
    assert {primitive.kind for primitive in layers} == {"convolution", "pooling"}


@pytest.mark.parametrize("element", ["f16", "bf16"])
@pytest.mark.parametrize("data_format", FORMATS)
@pytest.mark.parametrize("devices", ["cpu", "gpu:sm_60", "gpu:sm_90"])
def test_narrow_floats_run_on_onednn(tmp_path, element, data_format, devices):
    """Small integers are exact in both types, so the results must be too."""
    f = Function(Runner(tmp_path, [f"--devices={devices}"]))

    def integers(*shape):
        return f.random.generator.integers(-1, 2, shape).astype(np.float32)

    def narrow(array):
        return f.cast(f.feed(array), element)

    x, w, v, bias = integers(2, 4, 6, 5), integers(3, 4, 2, 2), integers(3, 4, 2, 2), integers(3)
    windows = np.lib.stride_tricks.sliding_window_view
    patches = windows(x, (2, 2), axis=(2, 3))
    total = np.maximum(np.einsum("nchwij,ocij->nohw", patches, w + v) + bias[:, None, None], 0)
    pooled = lay_out(windows(total, (2, 2), axis=(2, 3)).max(axis=(4, 5)), data_format)
    matrix = integers(pooled.shape[-1], 2)

    image = narrow(lay_out(x, data_format))
    shape = lay_out(total, data_format).shape
    first, second = (f.op(f"conv<{data_format}>", [image, narrow(k)], "", shape) for k in (w, v))
    y = f.op("add", [f.op(f"bias_add<{data_format}>", [second, narrow(bias)]), first])
    y = f.op(f"max_pool<{data_format}>", [f.op("relu", [y])], "kernel = [2, 2]", pooled.shape)
    y = f.op("matmul", [y, narrow(matrix)], "", (pooled @ matrix).shape)
    f.expect(f.cast(y, "f32"), pooled @ matrix, rtol=0)
    f.check()
    kinds = {primitive.kind for primitive in f.runner.trace(f.save(), f.inputs)}
    assert kinds >= {"convolution", "pooling", "matmul"}
