"""The table from PyTorch's operators to nn. Importing a module adds its rows."""

from . import (  # noqa: F401
    attention,
    convolutions,
    elementwise,
    factories,
    indexing,
    movement,
    norms,
    pooling,
    recurrent,
    reductions,
    resizing,
)
from .table import CONVERSIONS, Context

__all__ = ["CONVERSIONS", "Context"]
