"""Holds a model's files in memory.

Each new shape is compiled from them. By then the originals may have been overwritten or deleted,
or the model may have been unpickled on another machine.
"""

import dataclasses
import os
from pathlib import Path
from typing import Protocol

from . import _native

StrPath = str | os.PathLike[str]


class Serializable(Protocol):
    """Such as an onnx.ModelProto."""

    def SerializeToString(self) -> bytes: ...


@dataclasses.dataclass(frozen=True)
class Source:
    label: bytes
    """How messages speak of the model."""
    files: dict[str, bytes]
    """Contents by relative path. The model's own file is the first."""

    @property
    def path(self) -> bytes:
        return os.fsencode(next(iter(self.files)))

    @property
    def contents(self) -> dict[bytes, bytes]:
        """The files, as the extension module takes them."""
        return {os.fsencode(name): contents for name, contents in self.files.items()}


def read_model(model: StrPath | bytes | Serializable) -> Source:
    if isinstance(model, str | os.PathLike):
        path = Path(model)
        if path.suffix == ".so":
            raise ValueError(f"{str(path)!r} is compiled already; use nnopt.load")
        label = os.fsencode(path)
        files = {path.name: path.read_bytes()}
        if path.suffix.lower() not in (".mlir", ".mlirbc"):
            for location, file in _native.list_external_files(label, label).items():
                files[os.fsdecode(location)] = Path(os.fsdecode(file)).read_bytes()
        return Source(label, files)
    if hasattr(model, "SerializeToString"):
        model = model.SerializeToString()
    if not isinstance(model, bytes):
        raise TypeError(f"expected a path, bytes or an onnx.ModelProto, not {type(model).__name__}")
    return Source(b"model", {"model.onnx": model})


def read_library(library: StrPath) -> Source:
    path = Path(library)
    files = {path.name: path.read_bytes()}
    weights = path.with_suffix(".weights")
    # If only the library is a link, its weights are beside what it points to.
    found = weights if weights.exists() else path.resolve().with_suffix(".weights")
    return Source(os.fsencode(path), {**files, weights.name: found.read_bytes()})
