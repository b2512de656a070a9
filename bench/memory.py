"""Checks that resident memory stays flat while a small CNN is run, loaded and compiled."""

import argparse
import ctypes
import gc
import math
import mmap
import statistics
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from options import positive

import nnopt

MIB = 1 << 20
SAMPLES = 10
# From the middle of a measurement to its end. At the default counts, that is about 10 bytes a
# run, or 1 KiB a load or compilation.
MAX_GROWTH = MIB // 2

NETWORK = """
<ir_version: 10, opset_import: ["" : 22]>
cnn (float[1,3,16,16] image) => (float[1,10] scores) {
    convolved = Conv<pads=[1,1,1,1]>(image, filters)
    rectified = Relu(convolved)
    pooled = MaxPool<kernel_shape=[2,2], strides=[2,2]>(rectified)
    enlarged = ConvTranspose<strides=[2,2]>(pooled, upsampling)
    waves = Sin(enlarged)
    means = GlobalAveragePool(waves)
    features = Flatten(means)
    logits = MatMul(features, classes)
    scores = Softmax(logits)
}
"""
WEIGHTS = {"filters": (16, 3, 3, 3), "upsampling": (16, 16, 2, 2), "classes": (16, 10)}
IMAGE = np.ones((1, 3, 16, 16), np.float32)


def build_network(text: str, weights: Mapping[str, tuple[int, ...]]) -> onnx.ModelProto:
    network = onnx.parser.parse_model(text)
    random = np.random.default_rng(0)
    for name, shape in weights.items():
        values = random.standard_normal(shape, np.float32) / math.sqrt(math.prod(shape[1:]))
        network.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    return network


def require_every_kind_of_layer(model: nnopt.Model) -> None:
    kinds = {
        "native" if "native" in layer.op else "oneDNN" if layer.implementation else "generated"
        for layer in model.profile(IMAGE)
    }
    if missing := {"native", "oneDNN", "generated"} - kinds:
        sys.exit(f"error: the network has no {' or '.join(sorted(missing))} layer")


def resident_bytes() -> int:
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def stays_flat(name: str, count: int, action: Callable[[], object]) -> bool:
    """Repeats `action` at least `count` times after a warm-up, and prints the memory on the way."""
    # A leak would otherwise hide in the resident pages that earlier work has freed.
    ctypes.CDLL(None).malloc_trim(0)
    step = math.ceil(count / SAMPLES)
    print(f"{name:>12}  resident MiB")
    samples = []
    for done in range(0, (SAMPLES + 1) * step, step):
        for _ in range(step):
            action()
        samples.append(resident_bytes())
        print(f"{done or 'warmed up':>12}  {samples[-1] / MIB:12.2f}", flush=True)
    # Medians, because the heap's size wavers.
    third = len(samples) // 3
    growth = statistics.median(samples[-third:]) - statistics.median(samples[third : 2 * third])
    is_flat = growth <= MAX_GROWTH
    print(f"{'flat' if is_flat else 'GROWING':>12}  {growth / MIB:+12.2f}\n")
    return is_flat


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    for flag, default, meaning in [
        ("--runs", 100_000, "runs of one model"),
        ("--loads", 1000, "times that its library is loaded, run and unloaded"),
        ("--compilations", 1000, "times that it is compiled by the JIT, run and unloaded"),
        ("--threads", 2, "threads of each run"),
    ]:
        parser.add_argument(flag, type=positive, default=default, metavar="N", help=meaning)
    args = parser.parse_args()

    network = build_network(NETWORK, WEIGHTS)
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "cnn.so")

        def compile_network() -> nnopt.Model:
            return nnopt.compile(network, threads=args.threads)

        def load_library() -> nnopt.Model:
            return nnopt.load(library, threads=args.threads)

        def measure_runs() -> bool:
            # This model ends here, or the later ones would only borrow its weights.
            model = compile_network()
            require_every_kind_of_layer(model)
            model.save(library)
            return stays_flat("runs", args.runs, lambda: model(IMAGE))

        results = [
            measure_runs(),
            stays_flat("loads", args.loads, lambda: load_library()(IMAGE)),
            stays_flat("compilations", args.compilations, lambda: compile_network()(IMAGE)),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
