"""Keeps the contents of a model's files.

The model may be compiled from them again. By then the originals may have been overwritten or
deleted, or the model may have been unpickled on another machine.
"""

import dataclasses
import os
import sys
from pathlib import Path
from typing import Any, Protocol

from . import _native

StrPath = str | os.PathLike[str]
File = bytes | memoryview | _native.Snapshot

# A smaller file is simply held in memory.
_MIN_SNAPSHOT_BYTES = 1 << 20


class Serializable(Protocol):
    """Such as an onnx.ModelProto."""

    def SerializeToString(self) -> bytes: ...


@dataclasses.dataclass(frozen=True)
class Source:
    label: bytes
    """How messages speak of the model."""
    files: dict[str, File]
    """Contents by relative path. The model's own file is the first."""

    @property
    def path(self) -> bytes:
        return os.fsencode(next(iter(self.files)))

    @property
    def is_ir(self) -> bool:
        return _is_ir(os.fsdecode(self.path))

    @property
    def contents(self) -> dict[bytes, File]:
        """The files, as the extension module takes them."""
        return {os.fsencode(name): contents for name, contents in self.files.items()}

    def finish_reading(self) -> None:
        """From now on, the originals may change."""
        for file in self.files.values():
            if isinstance(file, _native.Snapshot):
                file.finish()

    def __reduce__(self) -> tuple[Any, ...]:
        return Source, (self.label, {name: bytes(file) for name, file in self.files.items()})


def _is_ir(name: str) -> bool:
    return name.lower().endswith((".mlir", ".mlirbc"))


def _read(path: Path) -> File:
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size < _MIN_SNAPSHOT_BYTES:
            return file.read()
        # Unlike /tmp, this folder is seldom kept in memory.
        folder = os.environb.get(b"TMPDIR") or b"/var/tmp"
        return _native.Snapshot(file.fileno(), folder)


def read_model(model: StrPath | bytes | Serializable | Source) -> Source:
    if isinstance(model, Source):
        return model
    # PyTorch is optional, and slow to import.
    if isinstance(model, getattr(sys.modules.get("torch.export"), "ExportedProgram", ())):
        from .torch._program import read_program

        return read_program(model)
    if isinstance(model, str | os.PathLike):
        path = Path(model)
        if path.suffix == ".so":
            raise ValueError(f"{str(path)!r} is compiled already; use nnopt.load")
        label = os.fsencode(path)
        files = {path.name: _read(path)}
        if not _is_ir(path.name):
            for location, file in _native.list_external_files(label, label).items():
                files[os.fsdecode(location)] = _read(Path(os.fsdecode(file)))
        return Source(label, files)
    if hasattr(model, "SerializeToString"):
        model = model.SerializeToString()
    if not isinstance(model, bytes):
        raise TypeError(
            "expected a path, bytes, an onnx.ModelProto or an ExportedProgram, "
            f"not {type(model).__name__}"
        )
    return Source(b"model", {"model.onnx": model})


def read_library(library: StrPath) -> Source:
    path = Path(library)
    files = {path.name: _read(path)}
    weights = path.with_suffix(".weights")
    # If only the library is a link, its weights are beside what it points to.
    found = weights if weights.exists() else path.resolve().with_suffix(".weights")
    return Source(os.fsencode(path), {**files, weights.name: _read(found)})
