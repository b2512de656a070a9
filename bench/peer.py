"""Runs a model on ONNX Runtime or OpenVINO, with the command line of nnopt-run."""

import argparse
import importlib
import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

WARM_UP_RUNS = 3

T = TypeVar("T")
Inputs = dict[str, NDArray[Any]]
Run = Callable[[], Sequence[NDArray[Any]]]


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
    session = ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return partial(session.run, None, inputs)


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
    compiled = ov.Core().compile_model(model, "CPU", config)
    request = compiled.create_infer_request()
    for name, array in inputs.items():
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
    inputs = {name: np.load(file) for name, file in (each.rsplit("=", 1) for each in args.input)}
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
