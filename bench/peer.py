"""Runs a model on ONNX Runtime or OpenVINO, with the command line of nnopt-run.

nnopt compiles for the shapes of the inputs, so the peers are told those shapes too.
"""

import argparse
import importlib
import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

WARM_UP_RUNS = 3
# Beside the inputs: the size of each symbolic dimension, by name.
DIMENSIONS_FILE = "dimensions.json"

T = TypeVar("T")
Run = Callable[[], Sequence[NDArray[Any]]]


@dataclass(frozen=True)
class Inputs:
    arrays: dict[str, NDArray[Any]]
    dimensions: dict[str, int] = field(default_factory=dict)


def read_inputs(flags: Sequence[str]) -> Inputs:
    files = {name: Path(file) for name, file in (each.rsplit("=", 1) for each in flags)}
    inputs = Inputs({name: np.load(file) for name, file in files.items()})
    for folder in {file.parent for file in files.values()}:
        if (folder / DIMENSIONS_FILE).exists():
            inputs.dimensions.update(json.loads((folder / DIMENSIONS_FILE).read_text()))
    return inputs


def import_runtime(name: str) -> ModuleType:
    """Imports a peer with its telemetry off."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    # OpenVINO's model converter reports its own import. None here makes that import fail,
    # and the runtime carries on without it.
    modules: dict[str, Any] = sys.modules
    modules["openvino.tools.ovc"] = None
    return importlib.import_module(name)


def load_onnxruntime(
    ort: ModuleType, model: Path, inputs: Inputs, threads: int, optimise: bool = True
) -> Run:
    levels = ort.GraphOptimizationLevel
    options = ort.SessionOptions()
    options.graph_optimization_level = levels.ORT_ENABLE_ALL if optimise else levels.ORT_DISABLE_ALL
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    for name, size in inputs.dimensions.items():
        options.add_free_dimension_override_by_name(name, size)
    session = ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return partial(session.run, None, inputs.arrays)


def load_openvino(ov: ModuleType, model: Path, inputs: Inputs, threads: int) -> Run:
    config = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",  # The default is bf16 or f16 where the CPU has it.
        "INFERENCE_NUM_THREADS": threads,
        "NUM_STREAMS": "1",
        # The latency hint would otherwise cap the threads at one per physical core.
        "ENABLE_HYPER_THREADING": threads > physical_cores(),
        "CACHE_DIR": "",
    }
    core = ov.Core()
    network = core.read_model(model)
    if network.is_dynamic():
        network.reshape({name: list(array.shape) for name, array in inputs.arrays.items()})
    request = core.compile_model(network, "CPU", config).create_infer_request()
    for name, array in inputs.arrays.items():
        request.set_tensor(name, ov.Tensor(array))

    def run() -> Sequence[NDArray[Any]]:
        outputs: Sequence[NDArray[Any]] = request.infer(share_outputs=True).to_tuple()
        return outputs

    return run


def physical_cores() -> int:
    """How many cores this process may use, counting hyper-threads as one."""
    cores = set()
    for cpu in os.sched_getaffinity(0):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.add(siblings.read_text() if siblings.exists() else str(cpu))
    return len(cores)


# The module to import, and how to load a model with it.
ENGINES: dict[str, tuple[str, Callable[[ModuleType, Path, Inputs, int], Run]]] = {
    "onnxruntime": ("onnxruntime", load_onnxruntime),
    "openvino": ("openvino", load_openvino),
    "reference": ("onnxruntime", partial(load_onnxruntime, optimise=False)),
}


def timed(action: Callable[[], T]) -> tuple[T, float]:
    """The action's result, and the milliseconds that it took."""
    start = time.perf_counter()
    result = action()
    return result, (time.perf_counter() - start) * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=ENGINES)
    parser.add_argument("model", type=Path)
    parser.add_argument("--input", action="append", default=[], metavar="NAME=FILE")
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--json", action="store_true", help="timings are always JSON")
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--output-dir", type=Path)
    mode.add_argument("--bench", type=int, metavar="RUNS")
    args = parser.parse_args()

    module, load = ENGINES[args.engine]
    runtime = import_runtime(module)
    inputs = read_inputs(args.input)
    run, load_ms = timed(lambda: load(runtime, args.model, inputs, args.threads))

    if args.output_dir:
        for index, output in enumerate(run()):
            np.save(args.output_dir / f"output_{index}.npy", output)
    else:
        for _ in range(WARM_UP_RUNS):
            run()
        run_ms = [timed(run)[1] for _ in range(args.bench)]
        print(json.dumps({"load_ms": load_ms, "run_ms": run_ms}))


if __name__ == "__main__":
    main()
