"""A model as its callers see it."""

import dataclasses
import functools
import os
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _compiling, _native, _tensors
from ._code import Code, Settings, pass_on_warnings
from ._source import Serializable, Source, StrPath, read_library, read_model
from ._tensors import Array, InputShapes, Shapes, TensorSpec

Donations = bool | Mapping[str, str]

# Pickles of the first release have this name.
_Settings = Settings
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
    weight_bytes: int = 0
    limit_seconds: float = 0.0
    """The least time that this machine's arithmetic and memory allow."""

    @property
    def share_of_limit(self) -> float:
        return self.limit_seconds / self.seconds if self.seconds else 0.0

    @property
    def spare_seconds(self) -> float:
        """What the layer would save if it ran at the limit."""
        return max(self.seconds - self.limit_seconds, 0.0)


class Model:
    """What `compile` and `load` return. Any number of threads may call it at once."""

    def __init__(self, source: Source, inputs: Sequence[TensorSpec], settings: Settings) -> None:
        self._code = Code(source, inputs, settings)
        self._input_names = dict.fromkeys(spec.name for spec in inputs).keys()
        self._output_names: list[str] = []

    @property
    def inputs(self) -> tuple[TensorSpec, ...]:
        return self._code.inputs

    @functools.cached_property
    def outputs(self) -> tuple[TensorSpec, ...]:
        if runner := self._code.prepare():
            return tuple(_tensors.get_specs(runner.get_outputs()))
        declared = self._read_outputs()
        if not all(element for _, element, _ in declared):
            # The file omits a type, which any compilation shows.
            runner = self._code.latest or self._code.compile(self._choose_shapes(None))
            pairs = zip(runner.get_outputs(), declared, strict=True)
            declared = [(name, element, shape) for (name, element, _), (_, _, shape) in pairs]
        return tuple(_tensors.get_specs(declared))

    def __call__(self, /, *inputs: Any, **named: Any) -> Any:
        """Returns the model's one output as an array, or its several as a tuple."""
        results = self._code.run(_native.Runner.call, self._bind(inputs, named))
        return results[0] if len(results) == 1 else tuple(results)

    def run(self, inputs: Mapping[str, Any]) -> dict[str, Array]:
        """Takes the inputs by name, and returns the outputs by name."""
        results = self._code.run(_native.Runner.call, self._bind((), inputs))
        if not self._output_names:
            self._output_names = [spec.name for spec in self.outputs]
        return dict(zip(self._output_names, results, strict=True))

    def profile(self, /, *inputs: Any, **named: Any) -> list[LayerTime]:
        """Returns each layer's median time, in the order that they run.

        With no inputs, it runs on zeros of the shapes that the latest call had.
        """
        if not inputs and not named:
            pairs = zip(self._choose_shapes(None), self.inputs, strict=True)
            inputs = tuple(np.zeros(shape, spec.dtype) for shape, spec in pairs)
        values = self._bind(inputs, named)
        runs = [self._code.run(_native.Runner.profile, values) for _ in range(_PROFILE_RUNS)]
        times = zip(*(seconds for _, seconds in runs), strict=True)
        layers = runs[0][0]
        works = [layer[-3:] for layer in layers]
        limits = _native.find_limits(works, self._code.settings.threads or 0)
        return [
            LayerTime(
                statistics.median(seconds), tuple(map(_tensors.decode, layer[0])), *layer[1:], limit
            )
            for seconds, layer, limit in zip(times, layers, limits, strict=True)
        ]

    def explain(self, input_shapes: InputShapes | None = None) -> str:
        """Says what was rewritten, what was not, and why.

        With `input_shapes`, it explains the model as compiled for those.
        """
        source = self._get_source()
        is_open = self._code.prepare() is not None
        shapes = self._choose_shapes(input_shapes, is_open)

        def explain(options: _native.Options) -> str:
            options.explain, options.variants = True, _native.Variants.USUAL
            return _native.compile(source.path, source.label, shapes, options).remarks

        preface = "".join(
            f"Each shape is compiled anew, because open sizes are refused: {refusal}\n"
            for refusal in dict.fromkeys(self._code.refusals.values())
        )
        return preface + self._code.run_compiler(explain)

    def save(
        self,
        path: StrPath,
        input_shapes: InputShapes | None = None,
        *,
        target_cpu: str = "native",
        dynamic: bool = False,
    ) -> None:
        """Writes NAME.so, NAME.weights and NAME.h.

        Open dimensions get the sizes of `input_shapes`, or else those of the latest call. With
        `dynamic`, those that `input_shapes` does not fix stay open.
        """
        source, shapes = self._get_source(), self._choose_shapes(input_shapes, dynamic)
        output = os.fsencode(path)
        messages = self._code.run_compiler(
            lambda options: _native.save(
                source.path, source.label, shapes, options, output, target_cpu
            )
        )
        pass_on_warnings(messages)

    def __reduce__(self) -> tuple[Any, ...]:
        # Machine code is for one CPU, so the copy compiles again.
        return Model, (self._code.source, self.inputs, self._code.settings)

    def __repr__(self) -> str:
        inputs = ", ".join(
            f"{spec.name}: {spec.dtype}{'[...]' if spec.shape is None else list(spec.shape)}"
            for spec in self.inputs
        )
        return f"<nnopt.Model {os.fsdecode(self._code.source.label)}({inputs})>"

    def _bind(self, ordered: Sequence[Any], named: Mapping[str, Any]) -> Sequence[Any]:
        # A decoder has scores of inputs, so the two usual ways to give them are kept short.
        count = len(self._code.inputs)
        if not named and len(ordered) == count:
            return ordered
        if not ordered and len(named) == count and named.keys() == self._input_names:
            return tuple(map(named.__getitem__, self._input_names))
        return _tensors.bind(self.inputs, ordered, named)

    def _choose_shapes(self, given: InputShapes | None, may_be_open: bool = False) -> Shapes:
        if given is None and not may_be_open and self._code.latest:
            return tuple(map(tuple, self._code.latest.latest_shapes))
        specs = _tensors.narrow(self.inputs, given or {})
        for spec in specs:
            if spec.shape is None or not (may_be_open or _tensors.is_static(spec)):
                known = "no shape" if spec.shape is None else f"the open shape {spec.shape}"
                advice = "" if may_be_open else ", or call the model first"
                raise ValueError(f"input {spec.name!r} has {known}; give input_shapes{advice}")
        return tuple(map(_tensors.get_open_sizes, specs))

    def _get_source(self) -> Source:
        if self._code.settings.is_library:
            raise ValueError(f"{os.fsdecode(self._code.source.label)!r} is compiled already")
        return self._code.source

    def _read_outputs(self) -> list[_tensors.Description]:
        source = self._code.source
        return _compiling.run(
            lambda: _native.read_outputs(source.path, source.label, source.contents)
        )

    def _check_donations(self) -> None:
        if isinstance(donate := self._code.settings.donate, bool):
            return
        runner = self._code.usual
        outputs = runner.get_outputs() if runner else self._read_outputs()
        _tensors.check_names(self._input_names, donate)
        names = [_tensors.decode(name) for name, _, _ in outputs]
        _tensors.check_names(names, donate.values(), "output")


def _copy_donations(donate: Donations) -> Donations:
    if not isinstance(donate, bool | Mapping):
        raise TypeError(f"donate must be a bool or a mapping, not {type(donate).__name__}")
    return donate if isinstance(donate, bool) else dict(donate)


def _find_cache(folder: StrPath | None) -> str:
    chosen = os.environ.get("NNOPT_CACHE_DIR", "") if folder is None else os.fsdecode(folder)
    # A later call may compile too, and the working folder may have changed by then.
    return chosen and os.path.abspath(os.path.expanduser(chosen))


def compile(
    model: StrPath | bytes | Serializable | Source,
    *,
    input_shapes: InputShapes | None = None,
    threads: int | None = None,
    strict_math: bool = False,
    tuning: StrPath | None = None,
    cache_size: int = 8,
    kernels: str = "auto",
    donate: Donations = False,
    precision: str = "f32",
    cache_dir: StrPath | None = None,
) -> Model:
    """Compiles an ONNX or MLIR model, once for all the sizes that its inputs allow.

    Args:
        model: A path, ONNX as bytes or as an `onnx.ModelProto`, or what `torch.export` returns.
        input_shapes: Fixes open dimensions, by the inputs' names. None leaves one open.
        threads: For each call. By default OMP_NUM_THREADS, or the cores that the process may use.
        strict_math: Keep NaN and denormals, and use neither Winograd's nor Strassen's algorithm.
        tuning: A file of kernel times from `nnopt-run --tune`.
        cache_size: For how many shapes code is kept, if the model compiles only for fixed ones.
        kernels: "auto" uses nnopt's own kernels where they are faster, and "onednn" never.
        donate: Maps inputs to the outputs that may extend them in place. True allows all.
        precision: "bf16" rounds the operands of large products, if the CPU is then faster.
        cache_dir: Keeps compilations for later processes. By default NNOPT_CACHE_DIR; "" is none.
    """
    times = None if tuning is None else Path(tuning).read_bytes()
    donate, folder = _copy_donations(donate), _find_cache(cache_dir)
    settings = Settings(
        threads, cache_size, bool(strict_math), times, False, kernels, donate, precision, folder
    )
    source = read_model(model)
    declared = _tensors.get_specs(
        _compiling.run(lambda: _native.read_inputs(source.path, source.label, source.contents))
    )
    result = Model(source, _tensors.narrow(declared, input_shapes or {}), settings)
    result._code.prepare()
    result._check_donations()
    source.finish_reading()
    return result


def load(path: StrPath, *, threads: int | None = None, donate: Donations = False) -> Model:
    """Loads a library that `Model.save` or nnopt-compile wrote. It is machine code: trust it."""
    settings = Settings(threads, is_library=True, donate=_copy_donations(donate))
    source = read_library(path)
    try:
        runner = _compiling.run(lambda: _native.load(os.fsencode(path), threads or 0))
    except _native.Error as error:
        raise _native.Error(f"{os.fspath(path)}: error: {error}") from None
    result = Model(source, _tensors.get_specs(runner.get_inputs()), settings)
    result._code.usual = result._code.donate_to(runner)
    result._check_donations()
    source.finish_reading()
    return result
