"""One test case: a model, its inputs, and the settings that it is compiled with."""

from __future__ import annotations

import random
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from opening import Resizing, open_model

Array = npt.NDArray[Any]

DEVICES = ["cpu:avx2", "cpu:avx512", "cpu:generic", "gpu", "gpu:sm_70", "cpu,gpu:sm_80"]
FORMATS = ["NCHW", "NHWC", "nChw8c", "nChw16c"]
OPTIMISATIONS = [
    "native-kernels",
    "prologues",
    "depthwise-blocks",
    "concat-in-place",
    "onednn-first",
]
SWITCH_TO_INFERENCE = ["nnopt-opt", "--nn-set-inference-mode=explain"]


@dataclass(frozen=True)
class Settings:
    """The fields are those of nnopt._native.Options."""

    threads: int = 1
    devices: tuple[str, ...] = ()
    force_data_format: str = ""
    strategy: str = ""
    strict_math: bool = False
    disabled: tuple[str, ...] = ()

    @staticmethod
    def draw(rng: random.Random) -> Settings:
        return Settings(
            threads=rng.choice([1, 1, 2, 3, 4, 7]),
            devices=tuple(rng.choice(DEVICES).split(",")) if rng.random() < 0.4 else (),
            force_data_format=rng.choice(FORMATS) if rng.random() < 0.4 else "",
            strategy=rng.choice(["", "", "global", "per-op"]),
            strict_math=rng.random() < 0.15,
            disabled=tuple(name for name in OPTIMISATIONS if rng.random() < 0.1),
        )

    def get_flags(self) -> list[str]:
        values = {
            "threads": self.threads,
            "devices": ",".join(self.devices),
            "force-data-format": self.force_data_format,
            "strategy": self.strategy,
            "disable": ",".join(self.disabled),
        }
        flags = [f"--{name}={value}" for name, value in values.items() if value]
        return flags + ["--strict-math"] * self.strict_math


@dataclass(frozen=True)
class Case:
    model: onnx.ModelProto | str
    """A string is nn IR."""
    inputs: dict[str, Array]
    settings: Settings = field(default_factory=Settings)
    training_model: str = ""
    """If given, this is what is optimised, after it is switched to inference to equal `model`."""
    opened: frozenset[int] = frozenset()
    """The extents that the model is compiled without."""
    resizings: tuple[Resizing, ...] = ()

    def get_calls(self) -> list[dict[str, Array]]:
        return [self.inputs, *(each.apply(self.inputs, self.opened) for each in self.resizings)]

    def write_model(self, folder: Path) -> Path:
        if isinstance(self.model, str):
            (path := folder / "model.mlir").write_text(self.model)
        else:
            model = open_model(self.model, self.inputs, self.opened) if self.opened else self.model
            (path := folder / "model.onnx").write_bytes(model.SerializeToString())
        return path

    def save(self, folder: Path) -> str:
        """Writes the model and its inputs, and returns the commands that run them both ways."""
        folder.mkdir(parents=True, exist_ok=True)
        model = tested = self.write_model(folder).name
        commands = [["cd", str(folder.resolve())]]
        if self.training_model:
            (folder / "training.mlir").write_text(self.training_model)
            tested = "switched.mlir"
            commands.append([*SWITCH_TO_INFERENCE, "training.mlir", "-o", tested])
        flags = ["--verify-each"] + ["--dynamic"] * bool(self.opened)
        # Shrinking leaves only the resizing that fails, if any does.
        for name, array in self.get_calls()[-1].items():
            np.save(folder / f"{name}.npy", array)
            flags.append(f"--input={name}.npy")
        commands += [
            ["nnopt-run", tested, *flags, *self.settings.get_flags(), "--output-dir=optimised"],
            ["nnopt-run", model, *flags, "--reference", "--output-dir=reference"],
        ]
        script = "".join(f"{shlex.join(command)}\n" for command in commands)
        (folder / "reproduce.sh").write_text(script)
        return script
