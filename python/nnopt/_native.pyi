import enum
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_Shapes = Sequence[Sequence[int]]
_Buffers = Sequence[NDArray[np.uint8]]
_Description = tuple[bytes, str, list[int | bytes] | None]
_Files = dict[bytes, bytes]

class Error(RuntimeError): ...

class Level(enum.Enum):
    REFERENCE = 0
    UNOPTIMIZED = 1
    OPTIMIZED = 2

class Options:
    level: Level
    threads: int
    devices: list[str]
    force_data_format: str
    strategy: str
    strict_math: bool
    tuning: str
    kernels: str
    disabled: list[str]
    explain: bool
    verify_each: bool
    files: _Files
    def set_kernel_times(self, contents: bytes, /) -> None: ...
    def cancel(self) -> None: ...

class Runner:
    @property
    def remarks(self) -> str: ...
    def run(self, inputs: _Buffers, outputs: _Buffers, profiled: bool, /) -> list[float]: ...
    def get_inputs(self) -> list[_Description]: ...
    def get_outputs(self) -> list[_Description]: ...
    def get_layers(self) -> list[tuple[list[bytes], str, str, str, str, int, int]]: ...

def list_external_files(path: bytes, label: bytes, /) -> dict[bytes, bytes]: ...
def read_inputs(path: bytes, label: bytes, files: _Files, /) -> list[_Description]: ...
def compile(path: bytes, label: bytes, shapes: _Shapes, options: Options, /) -> Runner: ...
def save(
    path: bytes, label: bytes, shapes: _Shapes, options: Options, output: bytes, cpu: str, /
) -> None: ...
def load(path: bytes, threads: int, /) -> Runner: ...
def load_from_memory(library: bytes, weights: bytes, threads: int, /) -> Runner: ...
def view_bfloat16(array: object, owner: object, /) -> NDArray[np.uint16] | None: ...
