"""Runs nnopt-run, which is found on PATH, and compares its results."""

import math
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]

MODES = {"optimised": [], "O0": ["-O0"], "reference": ["--reference"]}

# Relative and absolute. Integers and booleans must be equal.
TOLERANCES = {"float16": (1e-3, 1e-3), "float32": (1e-4, 1e-5), "float64": (1e-10, 1e-12)}


class Random:
    """Seeded f32 tensors."""

    def __init__(self) -> None:
        self.generator = np.random.default_rng(0)

    def normal(self, *shape: int) -> Array:
        return self.generator.standard_normal(shape, np.float32)

    def positive(self, *shape: int) -> Array:
        return self.generator.uniform(0.5, 1.5, shape).astype(np.float32)

    def filter(self, *shape: int) -> Array:
        """Returns weights that keep activations near 1, where tolerances mean most."""
        return self.normal(*shape) / math.sqrt(math.prod(shape[1:]))


class Primitive(NamedTuple):
    """One execution that oneDNN logged."""

    kind: str
    implementation: str
    direction: str
    tensors: str
    attributes: str
    options: str
    problem: str


@dataclass
class Runner:
    folder: Path
    flags: list[str]

    def run(self, model: Path, inputs: Sequence[Array], threads: int = 2) -> list[Array]:
        outputs = self.folder / "outputs"
        self.launch(model, inputs, ["--threads", str(threads), "--output-dir", str(outputs)])
        count = len(list(outputs.iterdir()))
        return [np.load(outputs / f"output_{i}.npy") for i in range(count)]

    def trace(self, model: Path, inputs: Sequence[Array]) -> list[Primitive]:
        """Returns what oneDNN executes while the model is loaded, warmed up and run."""
        log = self.launch(model, inputs, ["--threads", "2", "--bench", "1"], ONEDNN_VERBOSE="1")
        marker = ",primitive,exec,cpu,"
        lines = [line.partition(marker)[2] for line in log.splitlines() if marker in line]
        return [Primitive(*line.split(",")[:-1]) for line in lines]

    def launch(self, model: Path, inputs: Sequence[Array], flags: list[str], **env: str) -> str:
        command = ["nnopt-run", str(model), "--verify-each", *self.flags, *flags]
        for i, array in enumerate(inputs):
            path = self.folder / f"input_{i}.npy"
            np.save(path, np.asarray(array, order="C"))
            command += ["--input", str(path)]
        # Tests run side by side, so idle threads must not spin.
        env = {**os.environ, "OMP_WAIT_POLICY": "passive", **env}
        result = subprocess.run(command, capture_output=True, text=True, env=env, timeout=300)
        assert result.returncode == 0, (
            f"status {result.returncode} from {' '.join(command)}\n{result.stderr}"
        )
        return result.stdout


class Expected(NamedTuple):
    label: str
    array: Array
    rtol: float | None = None


def compare(actual: Sequence[Array], expected: Sequence[Expected]) -> None:
    """Fails with a list of all the outputs that differ."""
    assert expected, "the model has no outputs"
    problems = []
    for i, (got, (label, wanted, own_rtol)) in enumerate(zip(actual, expected, strict=True)):
        rtol, atol = TOLERANCES.get(wanted.dtype.name, (0, 0))
        try:
            if wanted.dtype.kind == "f":
                np.testing.assert_allclose(got, wanted, own_rtol or rtol, atol, strict=True)
            else:
                np.testing.assert_array_equal(got, wanted, strict=True)
        except AssertionError as error:
            problems.append(f"output {i}, {label}{error}")
    assert not problems, "\n\n".join(problems)
