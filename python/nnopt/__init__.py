"""Compiles ONNX and MLIR models for this CPU, and runs them on NumPy and DLPack arrays."""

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
