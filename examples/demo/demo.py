"""Optimises and runs a model, and prints its ops, latency and results before and after."""

import argparse
import json
import math
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import resnet

ROUNDS = 3
RUNS_PER_ROUND = 10
MODES = {"before": ["-O0"], "after": []}


class ToolError(Exception):
    """Holds what a tool said when it failed."""


def run_tool(*command: str | Path) -> str:
    try:
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise ToolError(f"{command[0]} is not on PATH; use ./dev demo") from None
    if result.returncode != 0:
        raise ToolError(result.stderr.strip() or f"{command[0]} ended with {result.returncode}")
    return result.stdout


def count_ops(imported: Path, *passes: str) -> Counter[str]:
    text = run_tool(
        "nnopt-opt",
        imported,
        *passes,
        "--mlir-elide-resource-strings-if-larger=0",
        "--mlir-elide-elementsattrs-if-larger=8",
    )
    return Counter(re.findall(r"^\s*%[^=]*= (nn\.(?!constant\b)\w+)", text, re.MULTILINE))


def measure_latency(arguments: list[str]) -> dict[str, float]:
    """Returns each mode's median in ms. The modes take turns, so that noise reaches both."""
    times: dict[str, list[float]] = {mode: [] for mode in MODES}
    for _ in range(ROUNDS):
        for mode, flags in MODES.items():
            report = run_tool(
                "nnopt-run", *arguments, *flags, f"--bench={RUNS_PER_ROUND}", "--json"
            )
            times[mode] += json.loads(report)["run_ms"]
    return {mode: statistics.median(runs) for mode, runs in times.items()}


def measure_difference(arguments: list[str], folder: Path) -> float:
    """Returns the largest relative L2 difference between the modes in any output."""
    for mode, flags in MODES.items():
        run_tool("nnopt-run", *arguments, *flags, "--output-dir", folder / mode)
    differences = [0.0]
    for path in (folder / "before").iterdir():
        before, after = (np.load(folder / mode / path.name).astype(np.float64) for mode in MODES)
        if not np.array_equal(before, after, equal_nan=True):
            size = float(np.linalg.norm(before))
            differences.append(float(np.linalg.norm(after - before)) / size if size else math.inf)
    return float(np.max(differences))


def print_row(label: str, before: object, after: object) -> None:
    print(f"{label:<20}{before!s:>10}{after!s:>10}", flush=True)


def demonstrate(model: Path, shapes: list[str], folder: Path) -> None:
    arguments = [str(model), *(f"--input-shape={shape}" for shape in shapes)]
    imported = folder / "imported.mlirbc"
    run_tool("nnopt-translate", "--import-onnx", *arguments, "--emit-bytecode", "-o", imported)
    before, after = count_ops(imported), count_ops(imported, "--nn-optimize")
    print_row("", *MODES)
    for name in sorted(before | after):
        print_row(name, before[name], after[name])
    print_row("all ops", before.total(), after.total())

    latency = measure_latency(arguments)
    print_row("latency (ms)", *(f"{milliseconds:.2f}" for milliseconds in latency.values()))
    print(f"\nSpeed-up over -O0: {latency['before'] / latency['after']:.2f}x")
    print(f"Relative L2 difference of the results: {measure_difference(arguments, folder):.1e}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("model", nargs="?", type=Path, help="an ONNX file (default: a ResNet-18)")
    parser.add_argument(
        "--input-shape",
        action="append",
        default=[],
        metavar="NAME=1x3x224x224",
        help="fixes an input's symbolic dimensions; may be repeated",
    )
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="nnopt-demo-") as temporary:
        folder = Path(temporary)
        model = options.model or folder / "resnet18.onnx"
        if options.model is None:
            onnx.save(resnet.generate(), model)
        print(f"Model: {options.model or 'ResNet-18 with seeded random weights'}\n", flush=True)
        try:
            demonstrate(model, options.input_shape, folder)
        except ToolError as error:
            print(error, file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
