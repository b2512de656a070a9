"""Checks that the time and memory of nn-optimize grow in step with the graph.

It optimises graphs of several shapes at two sizes, and compares the whole command and the passes
alone. Only the smaller graph fits in the CPU's cache; to show what that costs, it also times a
pass of MLIR's that merely walks the graph. Run it as `./dev exec python bench/growth.py`.
"""

import argparse
import json
import operator
import os
import statistics
import struct
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from process import BenchError, run

GROWTH = 10
MAX_RATIO = 15
CONTROL = "--symbol-dce"
TARGETS = ["generic", "dnnl"]

NHWC = "tensor<1x12x12x16xf32>"
NCHW = "tensor<1x16x12x12xf32>"
TOKENS = "tensor<12x16xf32>"
COLUMNS = "tensor<16x12xf32>"
ROWS = "tensor<12x1xf32>"
SCORES = "tensor<12x12xf32>"
VECTOR = "tensor<16xf32>"
SCALAR = "tensor<f32>"
# Weights that are all equal would not be merged.
MATRIX = '"0x' + struct.pack("<256f", *(i / 256 for i in range(256))).hex() + '"'


@dataclass(frozen=True)
class Value:
    name: str
    type: str


class Graph:
    """The text of a function of one argument."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def __len__(self) -> int:
        return len(self.lines)

    def define(self, text: str, type: str) -> Value:
        value = Value(f"%{len(self)}", type)
        self.lines.append(f"  {value.name} = {text}")
        return value

    def constant(self, elements: float | str, type: str = SCALAR) -> Value:
        return self.define(f"nn.constant dense<{elements}> : {type}", type)

    def op(self, name: str, *operands: Value, attributes: str = "", type: str = "") -> Value:
        """Adds an op. By default its result has the type of its first operand."""
        type = type or operands[0].type
        names = ", ".join(operand.name for operand in operands)
        types = ", ".join(operand.type for operand in operands)
        return self.define(f"nn.{name} {names} {attributes} : ({types}) -> {type}", type)

    def finish(self, result: Value) -> str:
        header = f"func.func @main(%x: {result.type}) -> {result.type} {{"
        return "\n".join([header, *self.lines, f"  return {result.name} : {result.type}", "}\n"])


def convolve(graph: Graph, x: Value) -> Value:
    """A convolution and a batch norm, as converted from TensorFlow."""
    y = graph.op("transpose", x, attributes="by [0, 3, 1, 2]", type=NCHW)
    weights = graph.constant(0.01, "tensor<16x16x3x3xf32>")
    y = graph.op("conv<NCHW>", y, weights, attributes="pads = [1, 1, 1, 1]")
    y = graph.op("transpose", y, attributes="by [0, 2, 3, 1]", type=NHWC)
    parameters = [graph.constant(number, VECTOR) for number in (1.5, 0.25, 0.5, 2.0)]
    return graph.op("batch_norm<NHWC>", y, *parameters, attributes="epsilon = 1.0e-3")


def residual(graph: Graph, size: int) -> Value:
    x = Value("%x", NHWC)
    while len(graph) < size:
        y = convolve(graph, graph.op("relu", convolve(graph, x)))
        x = graph.op("relu", graph.op("add", x, y))
    return x


def chain(graph: Graph, size: int) -> Value:
    """Elementwise ops between two convolutions."""
    x = convolve(graph, Value("%x", NHWC))
    while len(graph) < size:
        x = graph.op("tanh", graph.op("mul", graph.op("relu", x), graph.constant(1.5)))
    return convolve(graph, x)


def affine(graph: Graph, size: int) -> Value:
    """One chain of scales and shifts, which all fold into the convolution."""
    x = convolve(graph, Value("%x", NHWC))
    while len(graph) < size:
        x = graph.op("neg", graph.op("add", x, graph.constant(0.5, VECTOR)))
    return x


def constants(graph: Graph, size: int) -> Value:
    """One chain of arithmetic and reshapes on a constant."""
    c = graph.constant(0.5, VECTOR)
    while len(graph) < size:
        c = graph.op("reshape", graph.op("tanh", c), attributes="to [4, 4]", type="tensor<4x4xf32>")
        c = graph.op("reshape", c, attributes="to [16]", type=VECTOR)
    return graph.op("add", Value("%x", NHWC), c)


def fan_out(graph: Graph, size: int) -> Value:
    """One value that thousands of branches read, and one concatenation of them all."""
    x = convolve(graph, Value("%x", NHWC))
    branches = []
    while len(graph) < size:
        branches.append(convolve(graph, x))
        branches.append(graph.op("mul", x, graph.op("sigmoid", x)))
        branches.append(graph.op("add", x, graph.constant(0.5, VECTOR)))
    wide = f"tensor<{len(branches)}x12x12x16xf32>"
    joined = graph.op("concat", *branches, attributes="axis = 0", type=wide)
    return graph.op("reduce<sum>", joined, attributes="axes = [0]", type=NHWC)


def shared(graph: Graph, size: int) -> Value:
    """Thousands of separate layout problems, which all read one computed vector."""
    x = Value("%x", TOKENS)
    vector = graph.op("reduce<mean>", x, attributes="axes = [0]", type="tensor<1x16xf32>")
    vector = graph.op("reshape", vector, attributes="to [16]", type=VECTOR)
    while len(graph) < size:
        x = graph.op("transpose", graph.op("add", x, vector), attributes="by [1, 0]", type=COLUMNS)
        x = graph.op("reshape", graph.op("relu", x), attributes="to [12, 16]", type=TOKENS)
    return x


def normalize(graph: Graph, x: Value) -> Value:
    def mean(value: Value) -> Value:
        return graph.op("reduce<mean>", value, attributes="axes = [1]", type=ROWS)

    centered = graph.op("sub", x, mean(x))
    variance = graph.op("add", mean(graph.op("mul", centered, centered)), graph.constant(0.25))
    y = graph.op("div", centered, graph.op("sqrt", variance))
    y = graph.op("mul", y, graph.constant(1.5, VECTOR))
    return graph.op("add", y, graph.constant(0.5, VECTOR))


def project(graph: Graph, x: Value) -> Value:
    y = graph.op("matmul", x, graph.constant(MATRIX, "tensor<16x16xf32>"))
    return graph.op("add", y, graph.constant(0.5, VECTOR))


def transformer(graph: Graph, size: int) -> Value:
    """Blocks whose layer norms, attention and GELU are in pieces."""
    x = Value("%x", TOKENS)
    while len(graph) < size:
        y = normalize(graph, x)
        query, key, value = (project(graph, y) for _ in range(3))
        key = graph.op("transpose", key, attributes="by [1, 0]", type=COLUMNS)
        y = graph.op("div", graph.op("matmul", query, key, type=SCORES), graph.constant(4.0))
        y = graph.op("matmul", graph.op("softmax", y, attributes="axis = 1"), value, type=TOKENS)
        x = graph.op("add", x, project(graph, y))
        y = project(graph, normalize(graph, x))
        gate = graph.op("erf", graph.op("div", y, graph.constant(2**0.5)))
        y = graph.op("mul", y, graph.op("add", gate, graph.constant(1.0)))
        x = graph.op("add", x, project(graph, graph.op("mul", y, graph.constant(0.5))))
    return x


SHAPES: dict[str, Callable[[Graph, int], Value]] = {
    shape.__name__: shape
    for shape in (residual, chain, affine, constants, fan_out, shared, transformer)
}


def generate(shape: str, size: int) -> str:
    """Returns the IR of a graph of about `size` ops."""
    graph = Graph()
    return graph.finish(SHAPES[shape](graph, size))


class Sample(NamedTuple):
    command_seconds: float
    pass_seconds: float
    peak_bytes: float


def measure(path: Path, passes: str) -> Sample:
    timing = ["--mlir-timing", "--mlir-timing-display=list", "--mlir-output-format=json"]
    start = time.perf_counter()
    finished = run(
        ["nnopt-opt", path, passes, "--mlir-disable-threading", *timing, "-o", os.devnull]
    )
    command_seconds = time.perf_counter() - start
    pass_seconds = sum(
        timer["wall"]["duration"]
        for timer in json.loads(finished.stderr)
        if timer["name"] not in ("root", "Parser", "Output", "Rest", "Total")
    )
    return Sample(command_seconds, pass_seconds, finished.peak_bytes)


def get_growth(pairs: Sequence[list[Sample]]) -> Sample:
    """The median of the larger graph's figures over the smaller one's."""
    ratios = [map(operator.truediv, large, small) for small, large in pairs]
    return Sample(*map(statistics.median, zip(*ratios, strict=True)))


def compare(shape: str, target: str, paths: list[Path], rounds: int) -> bool:
    """Prints a row of the table, and returns whether it is within the limit."""
    pipelines = [f"--nn-optimize=target={target}", CONTROL]
    # All take turns, so that a busy spell of the machine slows them alike.
    samples = [[[measure(path, p) for path in paths] for p in pipelines] for _ in range(rounds)]
    optimised, controls = zip(*samples, strict=True)
    growth, control = get_growth(optimised), get_growth(controls).pass_seconds
    passed = max(growth) <= MAX_RATIO
    seconds = statistics.median(large.command_seconds for _, large in optimised)
    figures = [seconds, growth.command_seconds, growth.pass_seconds, control, growth.peak_bytes]
    row = "".join(f"{figure:9.1f}" for figure in figures)
    print(f"{shape:12}{target:8}{row}{'' if passed else '  FAIL'}", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    parser.add_argument("--ops", type=int, default=4000, help="the size of the smaller graph")
    parser.add_argument("--rounds", type=int, default=5, help="their median counts")
    parser.add_argument("--emit", choices=SHAPES, help="print the smaller graph, and time nothing")
    options = parser.parse_args()
    if options.ops < 1 or options.rounds < 1:
        parser.error("--ops and --rounds must be positive")
    if options.emit:
        print(generate(options.emit, options.ops), end="")
        return 0

    sizes = [options.ops, options.ops * GROWTH]
    print(f"Seconds for {sizes[1]} ops, and then ratios to {sizes[0]} ops")
    titles = ["seconds", "command", "passes", "control", "memory"]
    print(" " * 20 + "".join(f"{title:>9}" for title in titles))
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{size}.mlir") for size in sizes]
        for shape in options.shapes:
            for path, size in zip(paths, sizes, strict=True):
                path.write_text(generate(shape, size))
            for target in options.targets:
                passed &= compare(shape, target, paths, options.rounds)
    return 0 if passed else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchError as error:
        sys.exit(f"growth: {error}")
