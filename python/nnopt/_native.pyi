import enum
from collections.abc import Callable, Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

_Shapes = Sequence[Sequence[int]]
_Convert = Callable[[int, Any], NDArray[Any]]
_Layer = tuple[list[bytes], str, str, str, str, int, int, int]
_Dims = list[int | bytes] | None
_Description = tuple[bytes, str, _Dims]

class _Outline(TypedDict):
    inputs: dict[bytes, _Dims]
    outputs: dict[bytes, _Dims]
    initializers: list[bytes]
    weights: list[bytes]
    texts: dict[str, bytes]
    properties: dict[bytes, bytes]
    version: int | None

class Error(RuntimeError): ...
class NeedsGeneralVariant(Error): ...

class Snapshot:
    def __init__(self, descriptor: int, folder: bytes, /) -> None: ...
    def __bytes__(self) -> bytes: ...
    def finish(self) -> None: ...

_File = bytes | memoryview | Snapshot
_Files = dict[bytes, _File]

class Variants(enum.Enum):
    BOTH = 0
    USUAL = 1
    GENERAL = 2

class Level(enum.Enum):
    REFERENCE = 0
    UNOPTIMIZED = 1
    OPTIMIZED = 2

class Options:
    level: Level
    variants: Variants
    threads: int
    devices: list[str]
    force_data_format: str
    strategy: str
    strict_math: bool
    tuning: str
    kernels: str
    precision: str
    disabled: list[str]
    explain: bool
    verify_each: bool
    files: _Files
    def set_kernel_times(self, contents: bytes, /) -> None: ...
    def use_cache(self, folder: bytes, request: str, /) -> None: ...
    def cancel(self) -> None: ...

class Contrib(enum.Enum):
    AUTO = 0
    KEEP = 1
    EXPAND = 2

class ConversionOptions:
    optimizes: bool
    opset: int
    contrib: Contrib
    forces_external_data: bool

class Runner:
    poisons_outputs: bool
    @property
    def remarks(self) -> str: ...
    @property
    def latest_shapes(self) -> list[list[int]]: ...
    def donate(self, input: int, output: int, /) -> bool: ...
    def call(self, inputs: Sequence[Any], convert: _Convert, /) -> list[NDArray[Any]]: ...
    def profile(
        self, inputs: Sequence[Any], convert: _Convert, /
    ) -> tuple[list[_Layer], list[float]]: ...
    def get_inputs(self) -> list[_Description]: ...
    def get_outputs(self) -> list[_Description]: ...
    def get_layers(self) -> list[_Layer]: ...

def list_external_files(path: bytes, label: bytes, /) -> dict[bytes, bytes]: ...
def get_element_types() -> dict[str, str]: ...
def accepts_shape(declared: _Dims, given: _Dims, /) -> bool: ...
def narrow_shapes(declared: list[_Dims], given: list[_Dims], /) -> _Shapes: ...
def read_inputs(path: bytes, label: bytes, files: _Files, /) -> list[_Description]: ...
def read_outputs(path: bytes, label: bytes, files: _Files, /) -> list[_Description]: ...
def read_outline(path: bytes, label: bytes, files: _Files, /) -> _Outline: ...
def compile(path: bytes, label: bytes, shapes: _Shapes, options: Options, /) -> Runner: ...
def save(
    path: bytes, label: bytes, shapes: _Shapes, options: Options, output: bytes, cpu: str, /
) -> str: ...
def convert_to_onnx(
    path: bytes,
    label: bytes,
    files: _Files,
    shapes: dict[bytes, list[int]],
    options: ConversionOptions,
    output: bytes,
    /,
) -> bytes: ...
def choose_layouts(
    path: bytes, label: bytes, options: Options, allows_tf32: bool, /
) -> list[list[int]]: ...
def export_torch(
    path: bytes, label: bytes, options: Options, allows_tf32: bool, output: bytes, /
) -> None: ...
def hash_memory(spans: NDArray[np.uint64], /) -> int: ...
def load(path: bytes, threads: int, /) -> Runner: ...
def load_from_memory(library: _File, weights: _File, threads: int, /) -> Runner: ...
def find_limits(works: Sequence[Sequence[int]], threads: int, /) -> list[float]: ...
def view_bfloat16(array: object, owner: object, /) -> NDArray[np.uint16] | None: ...
