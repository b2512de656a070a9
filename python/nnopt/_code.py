"""Chooses the compiled code for each call, and compiles what is missing."""

import contextlib
import dataclasses
import operator
import os
import warnings
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, SupportsIndex, TypeVar

from . import _compiling, _native, _tensors
from ._native import Runner, Variants
from ._source import Source
from ._tensors import OPEN, Array, Shapes, TensorSpec

T = TypeVar("T")
Convert = Callable[[int, Any], Array]


@dataclasses.dataclass(frozen=True)
class Settings:
    threads: int | None = None
    cache_size: int = 1
    strict_math: bool = False
    tuning: bytes | None = None
    is_library: bool = False
    kernels: str = "auto"
    donate: bool | Mapping[str, str] = False
    precision: str = "f32"
    cache_dir: str = ""

    def __post_init__(self) -> None:
        if self.kernels not in ("auto", "onednn"):
            raise ValueError(f"kernels must be 'auto' or 'onednn', not {self.kernels!r}")
        if self.precision not in ("f32", "bf16"):
            raise ValueError(f"precision must be 'f32' or 'bf16', not {self.precision!r}")
        if self.precision == "bf16" and self.strict_math:
            raise ValueError("precision='bf16' and strict_math exclude each other")
        _check_count("cache_size", self.cache_size)
        if self.threads is not None:
            _check_count("threads", self.threads)

    def describe_code(self) -> str:
        """Spells out all the settings but those that are known to leave the code alone."""
        return ascii(dataclasses.replace(self, threads=1, cache_size=1, donate=False, cache_dir=""))


def _check_count(name: str, count: object) -> None:
    if not isinstance(count, SupportsIndex):
        raise TypeError(f"{name} must be an integer, not {type(count).__name__}")
    if operator.index(count) < 1:
        raise ValueError(f"{name} must be at least 1, not {count}")


def pass_on_warnings(messages: str) -> None:
    for line in messages.splitlines():
        if ": warning: " in line:
            warnings.warn(line.replace(": warning: ", ": ", 1), RuntimeWarning, stacklevel=2)


class SizeConflict(_native.Error, ValueError):
    """A call has failed, and gave two sizes to one symbol."""


class Code:
    """The compilations of one model. Most models only ever need the first, which is open."""

    def __init__(self, source: Source, inputs: Sequence[TensorSpec], settings: Settings) -> None:
        self.source, self.inputs, self.settings = source, tuple(inputs), settings
        self.usual: Runner | None = None
        """Takes all the shapes that the inputs allow, if there is such code."""
        self.latest: Runner | None = None
        """Served the latest call."""
        self.refusals: dict[tuple[Shapes, Variants], str] = {}
        """Says why these open shapes cannot be compiled."""
        self._others: OrderedDict[tuple[Shapes, Variants], Runner] = OrderedDict()
        has_ranks = all(spec.shape is not None for spec in inputs)
        self.open_shapes = tuple(map(_tensors.get_open_sizes, inputs)) if has_ranks else None

    def prepare(self) -> Runner | None:
        """Returns `usual`, which is compiled now if it can be."""
        if self.usual is None and self.open_shapes is not None:
            self._find(self.open_shapes, Variants.USUAL)
        return self.usual

    def run(
        self, method: Callable[[Runner, Sequence[Any], Convert], T], values: Sequence[Any]
    ) -> T:
        """Calls a method of the runner that fits `values`."""
        try:
            runner = self.usual or self.choose(values, Variants.USUAL)
            try:
                try:
                    result = method(runner, values, self._convert)
                except _native.NeedsGeneralVariant:
                    runner = self.choose(values, Variants.GENERAL)
                    result = method(runner, values, self._convert)
            except _native.Error as error:
                runner = self._specialise(values, error)
                result = method(runner, values, self._convert)
        except _native.Error as error:
            # Dimensions that share a name may differ, but that is the likeliest cause.
            names = (spec.name for spec in self.inputs)
            shapes = dict(zip(names, self._get_shapes(values), strict=True))
            if conflict := _tensors.describe_conflict(self.inputs, shapes):
                prefix = f"{os.fsdecode(self.source.label)}: error: "
                cause = str(error).removeprefix(prefix)
                raise SizeConflict(f"{conflict}: {prefix}{cause}") from None
            raise
        self.latest = runner
        return result

    def choose(self, values: Sequence[Any], variants: Variants) -> Runner:
        shapes = self._get_shapes(values)
        open_shapes = tuple(map(_tensors.get_open_sizes, self.inputs, map(len, shapes)))
        return self._find(open_shapes, variants) or self.compile(shapes)

    def compile(self, shapes: Shapes, variants: Variants = Variants.USUAL) -> Runner:
        key = shapes, variants
        # A hit takes no lock, so that it never waits for a compilation.
        with contextlib.suppress(KeyError):
            self._others.move_to_end(key)
            return self._others[key]

        def add(options: _native.Options) -> Runner:
            is_usual = key == (self.open_shapes, Variants.USUAL)
            # Another thread may have been first.
            if found := self.usual if is_usual else self._others.get(key):
                return found
            options.variants = variants
            runner = self._create_runner(shapes, options)
            if is_usual:
                self.usual = runner
            else:
                self._others[key] = runner
                if len(self._others) > self.settings.cache_size:
                    self._others.popitem(last=False)
            return runner

        return self.run_compiler(add)

    def run_compiler(self, work: Callable[[_native.Options], T]) -> T:
        options = _native.Options()
        options.files = self.source.contents
        options.threads = self.settings.threads or 0
        options.strict_math = self.settings.strict_math
        options.kernels = self.settings.kernels
        options.precision = self.settings.precision
        if self.settings.tuning is not None:
            options.set_kernel_times(self.settings.tuning)
        return _compiling.run(lambda: work(options), options.cancel)

    def donate_to(self, runner: Runner) -> Runner:
        """A donation is only a permission, so it is no error if the code cannot use it."""
        if donate := self.settings.donate:
            for output, (name, _, _) in enumerate(runner.get_outputs()):
                for position, spec in enumerate(self.inputs):
                    if donate is True or donate.get(spec.name) == _tensors.decode(name):
                        runner.donate(position, output)
        return runner

    def _specialise(self, values: Sequence[Any], refusal: _native.Error) -> Runner:
        """Compiles for a call that open code has refused, if fixed shapes might let it run."""
        # In IR, an op repeats a dimension of 1 only if that is static.
        # A window takes an empty image only then, too.
        shapes = self._get_shapes(values)
        is_special = self.source.is_ir or any(0 in shape for shape in shapes)
        hints = ["pass --input-shape", *["the sizes do not fit"] * is_special]
        if not self.settings.is_library and any(hint in str(refusal) for hint in hints):
            with contextlib.suppress(_native.Error):
                return self.compile(shapes)
        raise refusal

    def _find(self, shapes: Shapes, variants: Variants) -> Runner | None:
        """Returns None if the model compiles only for fixed shapes, and these are open."""
        if (shapes, variants) in self.refusals:
            return None
        try:
            return self.compile(shapes, variants)
        except _native.Error as error:
            if self.settings.is_library or not any(OPEN in shape for shape in shapes):
                raise
            self.refusals[shapes, variants] = str(error)
            return None

    def _create_runner(self, shapes: Shapes, options: _native.Options) -> Runner:
        if self.settings.is_library:
            library, weights = self.source.files.values()
            return self.donate_to(_native.load_from_memory(library, weights, options.threads))
        if folder := self.settings.cache_dir:
            options.use_cache(os.fsencode(folder), f"{shapes} {self.settings.describe_code()}")
        runner = _native.compile(self.source.path, self.source.label, shapes, options)
        pass_on_warnings(runner.remarks)
        return self.donate_to(runner)

    def _convert(self, position: int, value: Any) -> Array:
        return _tensors.convert(value, self.inputs[position])

    def _get_shapes(self, values: Sequence[Any]) -> Shapes:
        return tuple(map(_tensors.get_shape, values, self.inputs))
