"""Runs a function of nn on PyTorch's tensors: compiled on a CPU, and exported on a GPU."""

import dataclasses
import functools
import importlib.util
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

import torch

from .. import _compiling, _native
from .._code import Code, Settings
from .._source import Source
from .._tensors import TensorSpec
from . import _threads
from ._arrays import get_numpy_dtype, view_as_array, view_as_tensor
from ._specs import Order, Shape, invert

Function = Callable[[Sequence[Any]], list[torch.Tensor]]


@dataclasses.dataclass(frozen=True)
class Argument:
    """An argument of a function, and its position in a call of the partition."""

    position: int
    shape: Shape
    dtype: torch.dtype
    order: Order | None
    """None if the call has a number there, which a tensor must carry."""

    @functools.cached_property
    def _is_in_order(self) -> bool:
        return self.order == tuple(range(len(self.shape)))

    def take(self, call: Sequence[Any]) -> torch.Tensor:
        given = call[self.position]
        if self.order is not None:
            return given if self._is_in_order else given.permute(self.order)
        if self.shape:
            return torch.empty((given, 0), dtype=self.dtype, device="cpu")
        return torch.tensor(given, dtype=self.dtype, device="cpu")


class Executor(Protocol):
    def choose_layouts(self, source: Source) -> list[list[int]]:
        """Returns the `nn.permutation` that the layout passes give each result."""

    def create(
        self, source: Source, arguments: Sequence[Argument], orders: Sequence[Order]
    ) -> Function:
        """`orders` says how each of the function's results is permuted."""


@dataclasses.dataclass(frozen=True)
class CpuExecutor:
    settings: Settings

    def choose_layouts(self, source: Source) -> list[list[int]]:
        return Code(source, [], self.settings).run_compiler(
            lambda options: _native.choose_layouts(source.path, source.label, options, False)
        )

    def create(
        self, source: Source, arguments: Sequence[Argument], orders: Sequence[Order]
    ) -> Function:
        inputs = [
            TensorSpec(
                f"arg{number}",
                get_numpy_dtype(argument.dtype),
                tuple(size if isinstance(size, int) else None for size in argument.shape),
            )
            for number, argument in enumerate(arguments)
        ]
        code = Code(source, inputs, self.settings)
        with _threads.sleep_afterwards():
            code.prepare()
        inverses = list(map(invert, orders))

        def run(call: Sequence[Any]) -> list[torch.Tensor]:
            arrays = [view_as_array(argument.take(call)) for argument in arguments]
            with _threads.sleep_afterwards():
                results = code.run(_native.Runner.call, arrays)
            pairs = zip(results, inverses, strict=True)
            return [view_as_tensor(result.transpose(inverse)) for result, inverse in pairs]

        return run


@dataclasses.dataclass(frozen=True)
class GpuExecutor:
    device: torch.device
    target: str
    allows_tf32: bool

    def choose_layouts(self, source: Source) -> list[list[int]]:
        options = self._get_options(source)
        return _compiling.run(
            lambda: _native.choose_layouts(source.path, source.label, options, self.allows_tf32)
        )

    def create(
        self, source: Source, arguments: Sequence[Argument], orders: Sequence[Order]
    ) -> Function:
        model = self._export(source).to(self.device)
        inverses = list(map(invert, orders))

        def run(call: Sequence[Any]) -> list[torch.Tensor]:
            results = model(*(argument.take(call).to(self.device) for argument in arguments))
            pairs = zip(results if isinstance(results, tuple) else [results], inverses, strict=True)
            # Autograd would forbid changing a view in place.
            return [result.permute(inverse).detach() for result, inverse in pairs]

        return run

    def _get_options(self, source: Source) -> _native.Options:
        options = _native.Options()
        options.files, options.devices = source.contents, [self.target]
        return options

    def _export(self, source: Source) -> Any:
        with tempfile.TemporaryDirectory(prefix="nnopt-") as folder:
            path, options = Path(folder, "partition.py"), self._get_options(source)
            _compiling.run(
                lambda: _native.export_torch(
                    source.path, source.label, options, self.allows_tf32, os.fsencode(path)
                )
            )
            spec = importlib.util.spec_from_file_location(path.stem, path)
            assert spec and spec.loader
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            return module.Model()


def choose_executor(device: torch.device, settings: Settings) -> Executor:
    if device.type == "cpu":
        return CpuExecutor(settings)
    # AMD's GPUs are also called "cuda", and their numbers mean something else.
    major, minor = torch.cuda.get_device_capability(device)
    target = "gpu" if torch.version.hip else f"gpu:sm_{major}{minor}"
    return GpuExecutor(device, target, torch.backends.cudnn.allow_tf32)
