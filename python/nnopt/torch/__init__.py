"""The PyTorch back end: `torch.compile(model, backend="nnopt")`."""

from ._backend import backend

__all__ = ["backend"]
