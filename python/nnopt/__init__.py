"""Compiles ONNX and MLIR models for this CPU, and runs them on NumPy and DLPack arrays."""

import importlib
from types import ModuleType

from . import _interpreter  # noqa: F401
from ._model import LayerTime, Model, compile, load
from ._native import Error
from ._optimize import optimize
from ._session import InferenceSession
from ._tensors import TensorSpec

# Pickles and tracebacks then hold the names that will last.
for _public in Error, InferenceSession, LayerTime, Model, TensorSpec:
    _public.__module__ = __name__

__all__ = [
    "Error",
    "InferenceSession",
    "LayerTime",
    "Model",
    "TensorSpec",
    "compile",
    "load",
    "optimize",
]


def __getattr__(name: str) -> ModuleType:
    """`nnopt.torch` imports PyTorch, so it waits until it is asked for."""
    if name != "torch":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(".torch", __name__)
