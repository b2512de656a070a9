"""Holds a model's files in memory.

Each new shape is compiled from them. By then the originals may have been overwritten or deleted,
or the model may have been unpickled on another machine.
"""

import contextlib
import dataclasses
import os
import tempfile
from collections.abc import Iterator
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

    @contextlib.contextmanager
    def write(self) -> Iterator[bytes]:
        """Yields the path of the model in a temporary folder."""
        with tempfile.TemporaryDirectory(prefix="nnopt-") as folder:
            for name, contents in self.files.items():
                path = Path(folder, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(contents)
            yield os.fsencode(Path(folder, next(iter(self.files))))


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
