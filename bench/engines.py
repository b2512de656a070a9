"""Loads a file on each engine as its users do: with open dimensions and default options.

An engine is imported only when it is asked for, so a process holds just the one it measures.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from numpy.typing import NDArray
from peer import import_runtime

Array = NDArray[Any]
Feed = Mapping[str, Array]


@dataclass(frozen=True)
class Model:
    """Inputs are given by name. Their names and the outputs are in the file's order."""

    inputs: Sequence[str]
    run: Callable[[Feed], Sequence[Array]]


def load_nnopt(nnopt: ModuleType, file: Path, threads: int | None, **options: Any) -> Model:
    model = nnopt.compile(file, threads=threads, **options)
    return Model([each.name for each in model.inputs], lambda feed: [*model.run(feed).values()])


def load_onnxruntime(
    ort: ModuleType, file: Path, threads: int | None, optimise: bool = True
) -> Model:
    options = ort.SessionOptions()
    if threads:
        options.intra_op_num_threads = threads
    if not optimise:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = ort.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    return Model([each.name for each in session.get_inputs()], partial(session.run, None))


def load_openvino(ov: ModuleType, file: Path, threads: int | None) -> Model:
    # The default precision is bf16 or f16 where the CPU has it.
    config: dict[str, object] = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32"}
    if threads:
        config["INFERENCE_NUM_THREADS"] = threads
    model = ov.Core().compile_model(file, "CPU", config)
    return Model([each.any_name for each in model.inputs], lambda feed: model(feed).to_tuple())


# The module to import, and how to load a model with it.
ENGINES: dict[str, tuple[str, Callable[..., Model]]] = {
    "nnopt": ("nnopt", load_nnopt),
    "onnxruntime": ("onnxruntime", load_onnxruntime),
    "openvino": ("openvino", load_openvino),
    "reference": ("onnxruntime", partial(load_onnxruntime, optimise=False)),
}


def loader(engine: str, threads: int | None) -> Callable[..., Model]:
    """Imports an engine. The result takes a file, and any options of that engine's."""
    module, load = ENGINES[engine]
    return partial(load, import_runtime(module), threads=threads)
