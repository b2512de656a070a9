"""A model, and its compiled code for each input shape."""

import dataclasses
import operator
import os
import statistics
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, SupportsIndex, TypeVar

import numpy as np

from . import _compiling, _native, _tensors
from ._source import Serializable, Source, StrPath, read_library, read_model
from ._tensors import Array, Shape, TensorSpec

Shapes = tuple[Shape, ...]
InputShapes = Mapping[str, Sequence[int]]
T = TypeVar("T")

_PROFILE_RUNS = 10


@dataclasses.dataclass(frozen=True)
class LayerTime:
    """One step of a run: a kernel, or a generated loop, which has no `implementation`."""

    seconds: float
    nodes: tuple[str, ...]
    op: str
    implementation: str
    format: str
    shapes: str
    flops: int
    bytes: int


@dataclasses.dataclass(frozen=True)
class _Settings:
    threads: int | None = None
    cache_size: int = 1
    strict_math: bool = False
    tuning: bytes | None = None
    is_library: bool = False
    kernels: str = "auto"

    def __post_init__(self) -> None:
        if self.kernels not in ("auto", "onednn"):
            raise ValueError(f"kernels must be 'auto' or 'onednn', not {self.kernels!r}")
        _check_count("cache_size", self.cache_size)
        if self.threads is not None:
            _check_count("threads", self.threads)


def _check_count(name: str, count: object) -> None:
    if not isinstance(count, SupportsIndex):
        raise TypeError(f"{name} must be an integer, not {type(count).__name__}")
    if operator.index(count) < 1:
        raise ValueError(f"{name} must be at least 1, not {count}")


class _Specialization:
    def __init__(self, runner: _native.Runner) -> None:
        self.runner = runner
        self.outputs = _tensors.get_specs(runner.get_outputs())
        self._shapes = [_tensors.get_static_shape(spec) or () for spec in self.outputs]

    def run(self, inputs: list[Array], profiled: bool = False) -> tuple[list[Array], list[float]]:
        results = [
            np.empty(shape, spec.dtype)
            for shape, spec in zip(self._shapes, self.outputs, strict=True)
        ]
        buffers = [list(map(_tensors.get_bytes, arrays)) for arrays in (inputs, results)]
        return results, self.runner.run(buffers[0], buffers[1], profiled)


class Model:
    """What `compile` and `load` return. Any number of threads may call it at once."""

    def __init__(self, source: Source, inputs: Sequence[TensorSpec], settings: _Settings) -> None:
        self._source, self._inputs, self._settings = source, tuple(inputs), settings
        self._cache: OrderedDict[Shapes, _Specialization] = OrderedDict()
        self._latest_shapes: Shapes | None = None

    @property
    def inputs(self) -> tuple[TensorSpec, ...]:
        return self._inputs

    def __call__(self, /, *inputs: Any, **named: Any) -> Any:
        """Returns the model's one output as an array, or its several as a tuple."""
        arrays = self._convert(inputs, named)
        results, _ = self._specialize(tuple(array.shape for array in arrays)).run(arrays)
        return results[0] if len(results) == 1 else tuple(results)

    def run(self, inputs: Mapping[str, Any]) -> dict[str, Array]:
        """Takes the inputs by name, and returns the outputs by name."""
        arrays = self._convert((), inputs)
        code = self._specialize(tuple(array.shape for array in arrays))
        return dict(zip((spec.name for spec in code.outputs), code.run(arrays)[0], strict=True))

    def profile(self, /, *inputs: Any, **named: Any) -> list[LayerTime]:
        """Returns each layer's median time, in the order that they run.

        With no inputs, it runs on zeros of the shapes that `explain` would take.
        """
        if not inputs and not named:
            pairs = zip(self._choose_shapes(None), self._inputs, strict=True)
            inputs = tuple(np.zeros(shape, spec.dtype) for shape, spec in pairs)
        arrays = self._convert(inputs, named)
        code = self._specialize(tuple(array.shape for array in arrays))
        runs = [code.run(arrays, profiled=True)[1] for _ in range(_PROFILE_RUNS)]
        layers = zip(zip(*runs, strict=True), code.runner.get_layers(), strict=True)
        return [
            LayerTime(statistics.median(times), tuple(map(_tensors.decode, layer[0])), *layer[1:])
            for times, layer in layers
        ]

    def explain(self, input_shapes: InputShapes | None = None) -> str:
        """Says what was rewritten, what was not, and why.

        Open dimensions have the sizes of `input_shapes`, or else those of the latest call.
        """
        source, shapes = self._get_source(), self._choose_shapes(input_shapes)

        def explain(options: _native.Options) -> str:
            options.explain = True
            return _native.compile(source.path, source.label, shapes, options).remarks

        return self._run_compiler(explain)

    def save(
        self, path: StrPath, input_shapes: InputShapes | None = None, *, target_cpu: str = "native"
    ) -> None:
        """Writes NAME.so, NAME.weights and NAME.h, for the shapes that `explain` would take."""
        source, shapes = self._get_source(), self._choose_shapes(input_shapes)
        output = os.fsencode(path)
        self._run_compiler(
            lambda options: _native.save(
                source.path, source.label, shapes, options, output, target_cpu
            )
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # Machine code is for one CPU, so the copy compiles again.
        return Model, (self._source, self._inputs, self._settings)

    def __repr__(self) -> str:
        inputs = ", ".join(
            f"{spec.name}: {spec.dtype}{'[...]' if spec.shape is None else list(spec.shape)}"
            for spec in self._inputs
        )
        return f"<nnopt.Model {os.fsdecode(self._source.label)}({inputs})>"

    def _convert(self, ordered: Sequence[Any], named: Mapping[str, Any]) -> list[Array]:
        values = _tensors.bind(self._inputs, ordered, named)
        return list(map(_tensors.convert, values, self._inputs))

    def _choose_shapes(self, given: InputShapes | None) -> Shapes:
        if given is None and self._latest_shapes is not None:
            return self._latest_shapes
        shapes = []
        for spec in _tensors.narrow(self._inputs, given or {}):
            if (shape := _tensors.get_static_shape(spec)) is None:
                known = "no shape" if spec.shape is None else f"the open shape {spec.shape}"
                raise ValueError(
                    f"input {spec.name!r} has {known}; give input_shapes, or call the model first"
                )
            shapes.append(shape)
        return tuple(shapes)

    def _specialize(self, shapes: Shapes) -> _Specialization:
        # A hit takes no lock, so that it never waits for a compilation.
        try:
            self._cache.move_to_end(shapes)
            code = self._cache[shapes]
        except KeyError:
            code = self._add_to_cache(shapes)
        self._latest_shapes = shapes
        return code

    def _add_to_cache(self, shapes: Shapes) -> _Specialization:
        named = dict(zip((spec.name for spec in self._inputs), shapes, strict=True))
        _tensors.narrow(self._inputs, named)

        def add(options: _native.Options) -> _Specialization:
            code = self._cache.get(shapes) or _Specialization(self._create_runner(shapes, options))
            self._cache[shapes] = code
            if len(self._cache) > self._settings.cache_size:
                self._cache.popitem(last=False)
            return code

        try:
            return self._run_compiler(add)
        except _native.Error as error:
            # Dimensions that share a name may differ, but that is the likeliest cause.
            if conflict := _tensors.describe_conflict(self._inputs, named):
                raise ValueError(f"{conflict}: {error}") from None
            raise

    def _create_runner(self, shapes: Shapes, options: _native.Options) -> _native.Runner:
        if self._settings.is_library:
            library, weights = self._source.files.values()
            return _native.load_from_memory(library, weights, options.threads)
        return _native.compile(self._source.path, self._source.label, shapes, options)

    def _get_source(self) -> Source:
        if self._settings.is_library:
            raise ValueError(f"{os.fsdecode(self._source.label)!r} is compiled already")
        return self._source

    def _run_compiler(self, work: Callable[[_native.Options], T]) -> T:
        options = _native.Options()
        options.files = self._source.contents
        options.threads = self._settings.threads or 0
        options.strict_math = self._settings.strict_math
        options.kernels = self._settings.kernels
        if self._settings.tuning is not None:
            options.set_kernel_times(self._settings.tuning)
        return _compiling.run(lambda: work(options), options.cancel)


def compile(
    model: StrPath | bytes | Serializable,
    *,
    input_shapes: InputShapes | None = None,
    threads: int | None = None,
    strict_math: bool = False,
    tuning: StrPath | None = None,
    cache_size: int = 8,
    kernels: str = "auto",
) -> Model:
    """Reads an ONNX or MLIR model. It is compiled now if its shapes are fixed, else when called.

    Args:
        model: A path, or an ONNX model as bytes or as an `onnx.ModelProto`.
        input_shapes: Fixes open dimensions, by the inputs' names.
        threads: For each call. By default OMP_NUM_THREADS, or the cores that the process may use.
        strict_math: Keep NaN and denormals, and use no Winograd convolution, which rounds more.
        tuning: A file of kernel times from `nnopt-run --tune`.
        cache_size: For how many input shapes compiled code is kept.
        kernels: "auto" uses nnopt's own kernels where they are faster, and "onednn" never.
    """
    times = None if tuning is None else Path(tuning).read_bytes()
    settings = _Settings(threads, cache_size, bool(strict_math), times, kernels=kernels)
    source = read_model(model)
    declared = _tensors.get_specs(
        _compiling.run(lambda: _native.read_inputs(source.path, source.label, source.contents))
    )
    result = Model(source, _tensors.narrow(declared, input_shapes or {}), settings)
    if all(_tensors.get_static_shape(spec) is not None for spec in result.inputs):
        result._specialize(result._choose_shapes(None))
    return result


def load(path: StrPath, *, threads: int | None = None) -> Model:
    """Loads a library that `Model.save` or nnopt-compile wrote. It is machine code: trust it."""
    settings, source = _Settings(threads, is_library=True), read_library(path)
    try:
        runner = _compiling.run(lambda: _native.load(os.fsencode(path), threads or 0))
    except _native.Error as error:
        raise _native.Error(f"{os.fspath(path)}: error: {error}") from None
    result = Model(source, _tensors.get_specs(runner.get_inputs()), settings)
    result._cache[result._choose_shapes(None)] = _Specialization(runner)
    return result
