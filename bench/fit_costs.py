"""Fits the CPU's cost model to this machine, and rewrites lib/Target/CPU/Rates.inc.

It times every kernel on the layers of random_layers.py. For each kind of layer and kernel, it then
finds the non-negative rates that give the least relative error. Run it on an idle machine.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import TypedDict

import numpy as np
import onnx
from numpy.typing import NDArray
from random_layers import make_convolutions, make_matmuls
from scipy.optimize import nnls

RATES = Path(__file__).resolve().parents[1] / "lib/Target/CPU/Rates.inc"
HEADER = """\
// Written by bench/fit_costs.py. Each row has the cost of a unit of each Work, in
// the order of Workload.h.
"""
# oneDNN's name for each instruction set. Its variable caps nnopt's kernels too.
CAPS = {"avx2": "AVX2", "avx512": "ALL"}
PRIOR_WEIGHT = 0.4
# The position of Work::Multiply.
MULTIPLY = 1

Floats = NDArray[np.float64]


class Sample(TypedDict):
    layer: str
    kernel: str
    row: str
    work: list[float]
    cost: float


def measure(isa: str, networks: int) -> list[Sample]:
    makers = [partial(make_convolutions, seed) for seed in range(networks)]
    makers += [partial(make_convolutions, seed, is_tiny=True) for seed in range(3)]
    makers += [partial(make_matmuls, seed) for seed in range(8)]
    samples: list[Sample] = []
    with tempfile.TemporaryDirectory() as folder:
        for number, make in enumerate(makers, 1):
            print(f"{isa}: network {number} of {len(makers)}", flush=True)
            onnx.save(make(), path := Path(folder, "model.onnx"))
            printed = subprocess.check_output(
                ["nnopt-time-kernels", path, f"cpu:{isa}"],
                env=os.environ | {"ONEDNN_MAX_CPU_ISA": CAPS[isa]},
            )
            samples += map(json.loads, printed.splitlines())
    return samples


def solve(relative: Floats, weights: Floats, prior: Floats | None = None) -> Floats:
    """Returns the rates that bring each row of `relative` nearest to 1, and stay near `prior`."""
    scales = np.maximum(np.linalg.norm(relative, axis=0), 1e-30)
    matrix, wanted = relative / scales * weights[:, None], weights
    if prior is not None:
        matrix = np.vstack([matrix, PRIOR_WEIGHT * np.eye(len(scales))])
        wanted = np.concatenate([wanted, PRIOR_WEIGHT * prior * scales])
    rates: Floats = nnls(matrix, wanted)[0] / scales
    return rates


def fit(samples: list[Sample]) -> dict[str, Floats]:
    work = np.array([sample["work"] for sample in samples])
    costs = np.array([sample["cost"] for sample in samples])
    rows = np.array([sample["row"] for sample in samples])
    layers = np.unique([sample["layer"] for sample in samples], return_inverse=True)[1]
    # Plain NCHW is far behind, and would say little about the other kernels.
    is_planar = np.char.endswith(rows, "NCHW")
    kinds = np.array([re.split("[-/]", row)[0] for row in rows])

    rates: dict[str, Floats] = {}
    trust, luck = np.ones(len(samples)), np.ones(len(samples))
    for _ in range(10):
        relative = work / (costs / luck)[:, None]
        for row in map(str, np.unique(rows)):
            own = rows == row
            alike = (kinds == kinds[own][0]) & (is_planar == is_planar[own][0])
            # A rate that few samples bear on stays near that of the layer's other kernels.
            prior = solve(relative[alike], trust[alike])
            rates[row] = solve(relative[own], trust[own] * (costs[own] / 1e6) ** 0.3, prior)
        estimates = np.array(
            [rates[row] @ amounts for row, amounts in zip(rows, work, strict=True)]
        )
        errors = np.log(costs / np.maximum(estimates, 1))
        # What slows all of a layer's kernels alike does not affect the choice between them.
        votes = trust * ~is_planar
        luck = np.exp(0.9 * np.bincount(layers, errors * votes) / np.bincount(layers, votes))[
            layers
        ]
        # A few disturbed measurements must not bend the fit.
        trust = 1 / np.hypot(1, (errors - np.log(luck)) / 0.3)
    return rates


def report(samples: list[Sample]) -> None:
    """Judges fits to four fifths of the layers by the kernels that they choose for the rest."""
    layers = defaultdict(list)
    for sample in samples:
        if sample["kernel"] in ("NHWC", "direct") or sample["kernel"].startswith("winograd"):
            layers[sample["layer"]].append(sample)
    totals: dict[str, Floats] = defaultdict(lambda: np.zeros(4))
    for fold in range(5):
        held_out = set(sorted(layers)[fold::5])
        rates = fit([sample for sample in samples if sample["layer"] not in held_out])
        for kernels in map(layers.__getitem__, held_out):
            chosen = min(kernels, key=lambda kernel: float(rates[kernel["row"]] @ kernel["work"]))
            onednn = next(kernel for kernel in kernels if kernel["kernel"] == "NHWC")
            best = min(kernel["cost"] for kernel in kernels)
            totals[onednn["row"].partition("/")[0]] += [1, onednn["cost"], chosen["cost"], best]
    print("layers       count  oneDNN / chosen  chosen / fastest")
    for kind, (count, theirs, ours, fastest) in sorted(totals.items()):
        print(f"{kind:12} {count:5.0f} {theirs / ours:16.2f} {ours / fastest:17.3f}")


def blend(isa: str, samples: list[Sample], share: float) -> dict[str, Floats]:
    """Fits rates that keep `share` of the present ones, and so also suit the CPUs behind those."""
    rows = re.findall(rf'::{isa.upper()}, "(.*)", \{{(.*?)\}}', RATES.read_text())
    present = {row: np.array(costs.split(","), float) for row, costs in rows}
    rates = fit(samples)
    # The compiler's other costs are set against a multiplication, so that keeps its rate.
    speed = present["pointwise/native"][MULTIPLY] / rates["pointwise/native"][MULTIPLY]
    return {row: share * present[row] + (1 - share) * speed * rates[row] for row in rates}


def write_rates(isa: str, rates: dict[str, Floats]) -> None:
    """Replaces the rows of `isa`, and keeps the others."""
    prefix = f"{{Isa::{isa.upper()},"
    lines = re.findall(r"^\{.*\n", RATES.read_text(), re.MULTILINE)
    lines = [line for line in lines if not line.startswith(prefix)]
    for row, costs in rates.items():
        lines.append(f'{prefix} "{row}", {{{", ".join(f"{cost:.3g}" for cost in costs)}}}}},\n')
    RATES.write_text(HEADER + "".join(sorted(lines)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev fit-costs", description=__doc__)
    parser.add_argument("isas", nargs="+", choices=CAPS, help="which this CPU must have")
    parser.add_argument("--networks", type=int, default=12, help="each of 51 convolutions")
    parser.add_argument("--samples", type=Path, help="a folder to keep and reuse measurements in")
    parser.add_argument(
        "--keep", type=float, metavar="SHARE", help="of the present rates, to suit several CPUs"
    )
    options = parser.parse_args()
    for isa in options.isas:
        saved = options.samples and options.samples / f"{isa}.json"
        if saved and saved.exists():
            samples = json.loads(saved.read_text())
        else:
            samples = measure(isa, options.networks)
        if saved:
            saved.parent.mkdir(parents=True, exist_ok=True)
            saved.write_text(json.dumps(samples))
        report(samples)
        write_rates(isa, blend(isa, samples, options.keep) if options.keep else fit(samples))


if __name__ == "__main__":
    main()
