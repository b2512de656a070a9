"""Times the native kernels that are chosen by a rule, and not by a cost, beside oneDNN's.

Each must be at least 5% faster on the shapes for which the rule chooses it.
"""

import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import nnopt

ROUNDS = 15
IMAGES = [(1, 112, 112, 64), (1, 56, 56, 24), (1, 28, 28, 256), (1, 14, 14, 1024), (8, 7, 7, 96)]
ROWS = [(1, 768), (16, 384), (128, 768), (3136, 96), (512, 2048)]
HEADS = [(12, 16, 32), (12, 128, 64), (12, 197, 64), (8, 512, 64), (96, 49, 32)]


def get_type(*shape: int) -> str:
    return f"tensor<{'x'.join(map(str, shape))}xf32>"


def make_function(x: str, y: str, body: str) -> str:
    return f"func.func @main(%x: {x}) -> {y} {{\n{body}\nreturn %y : {y}\n}}"


def list_cases() -> Iterator[tuple[str, tuple[int, ...], str]]:
    """Yields a kind of kernel, the shape of its input, and a function that runs it."""
    for shape in IMAGES:
        batch, side, _, channels = shape
        x, vector = get_type(*shape), get_type(channels)
        y = get_type(batch, (side - 1) // 2, (side - 1) // 2, channels)
        for op in "max_pool", "avg_pool":
            body = f"%y = nn.{op}<NHWC> %x kernel = [3, 3] strides = [2, 2] : ({x}) -> {y}"
            yield "pooling", shape, make_function(x, y, body)
        y = get_type(batch, 1, 1, channels)
        body = f"%y = nn.reduce<mean> %x axes = [1, 2] : ({x}) -> {y}"
        yield "mean", shape, make_function(x, y, body)
        values = np.linspace(1, 2, channels).tolist()
        for op in "relu", "silu":
            body = f"""%c = nn.constant dense<{values}> : {vector}
                %0 = nn.mul %x, %c : ({x}, {vector}) -> {x}
                %y = nn.{op} %0 : {x}"""
            yield "map", shape, make_function(x, x, body)
    for rows in ROWS:
        x, vector = get_type(*rows), get_type(rows[1])
        for op in "layer_norm", "rms_norm":
            body = f"""%c = nn.constant dense<1.5> : {vector}
                %0 = nn.add %x, %x : {x}
                %y = nn.{op} %0 scale(%c) axis = 1 epsilon = 1.0e-5 : ({x}, {vector}) -> {x}"""
            yield "norm", rows, make_function(x, x, body)
    for heads in HEADS:
        x = get_type(*heads)
        body = f"%y = nn.attention %x, %x, %x scale = 0.125 : {x}"
        yield "attention", heads, make_function(x, x, body)


def get_speedup(shape: tuple[int, ...], source: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.mlir")
        path.write_text(source)
        models = [nnopt.compile(path, kernels=kernels) for kernels in ("auto", "onednn")]
    x = np.random.default_rng(0).standard_normal(shape, np.float32)
    ratios = []
    for _ in range(ROUNDS):
        ours, theirs = (sum(layer.seconds for layer in model.profile(x)) for model in models)
        ratios.append(theirs / ours)
    return statistics.median(ratios)


def main() -> None:
    print("The time with --kernels=onednn, over the default's")
    for kind, shape, source in list_cases():
        print(f"{kind:10} {'x'.join(map(str, shape)):14} {get_speedup(shape, source):5.2f}x")


if __name__ == "__main__":
    main()
