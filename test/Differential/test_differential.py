"""A short run of random graphs, and checks that such a run can fail."""

import dataclasses
import os
import re
import subprocess
import sys
from pathlib import Path

import comparison
import numpy as np
import onnx
import pytest
from builder import Builder
from case import Case, Settings
from comparison import check, find_difference
from export import check_export
from generator import generate
from opening import Resizing
from shrinker import shrink
from summary import OPEN_REWRITES, REWRITES
from worker import Worker

import nnopt
from nnopt import _native

FOLDER = Path(__file__).parent
GRAPHS = 80


@pytest.mark.parametrize("seed", [0, GRAPHS])
def test_random_graphs(seed: int, tmp_path: Path) -> None:
    flags = [f"--graphs={GRAPHS}", f"--seed={seed}", "--jobs=1", f"--failures={tmp_path}"]
    command = [sys.executable, FOLDER / "run.py", *flags]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"Failed: 0 of {GRAPHS} graphs" in result.stdout
    assert re.search(r"[1-9]\d*  biases merged", result.stdout)


def test_random_graphs_at_open_sizes(tmp_path: Path) -> None:
    flags = [f"--graphs={GRAPHS}", "--open", "--jobs=1", f"--failures={tmp_path}"]
    command = [sys.executable, FOLDER / "run.py", *flags]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    for kind in "computed", "empty", "refused":
        assert re.search(rf"Calls at other sizes:.* [1-9]\d* {kind}", result.stdout)


@pytest.mark.parametrize("mode", [["--graphs=60"], ["--graphs=30", "--open"]])
def test_exports_of_random_graphs(mode: list[str], tmp_path: Path) -> None:
    flags = ["--export", *mode, "--jobs=1", f"--failures={tmp_path}"]
    command = [sys.executable, FOLDER / "run.py", *flags]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"Exports:.* [1-9]\d+ from ONNX", result.stdout)


def test_wrong_export_is_caught(monkeypatch: pytest.MonkeyPatch) -> None:
    assert not check_export(make_network()).failure
    optimize = nnopt.optimize

    def change_slope(*args, **options) -> bytes:
        model = onnx.load_from_string(optimize(*args, **options))
        for node in model.graph.node:
            if node.op_type == "LeakyRelu":
                node.attribute[0].f *= 1.01
        return model.SerializeToString()

    monkeypatch.setattr(nnopt, "optimize", change_slope)
    assert check_export(make_network()).failure == "the export from ONNX differs"


def test_summary_expects_every_rewrite() -> None:
    counted = set()
    for path in (FOLDER.parents[1] / "lib/Transforms").rglob("*.cpp"):
        source = path.read_text()
        counted.update(re.findall(r'explainer\.count\(\s*"([^",]+)"', source))
        counted.update(re.findall(r'"([^"\n]+ raised)"', source))
    assert counted == {*REWRITES, *OPEN_REWRITES}


def test_a_seed_decides_its_case() -> None:
    for seed in range(50):
        first, second = generate(seed), generate(seed)
        assert (first.model, first.settings) == (second.model, second.settings)
        np.testing.assert_equal(first.inputs, second.inputs)


@pytest.mark.parametrize(
    ("actual", "expected", "differs"),
    [
        ([2.0, 1e-4], [2.0, 0.0], False),
        ([2.0, 3e-4], [2.0, 0.0], True),
        ([2e-5], [0.0], True),
        ([-1e9, 1.01], [-1e9, 1.0], True),
        ([-np.inf, 1.0], [-np.inf, 1.0], False),
        ([-np.inf, 1.001], [-np.inf, 1.0], True),
        ([-3e38], [-np.inf], True),
        ([np.nan], [np.nan], True),
        ([1_000_001], [1_000_000], True),
        ([1], [1.0], True),
        ([[1.0]], [1.0], True),
    ],
)
def test_tolerance(actual: list, expected: list, differs: bool) -> None:
    assert bool(find_difference([np.array(actual)], [np.array(expected)])) == differs


def make_network() -> Case:
    g = Builder(0)
    x = g.input([1, 3, 4, 4]).op("Conv", g.weights([8, 3, 1, 1], 3)).op("Relu")
    y = (x - g.input(x.shape)).op("LeakyRelu", alpha=0.5)
    (y + x).op("Transpose").op("Tanh")
    x.op("GlobalMaxPool")
    return Case(g.build(), g.inputs, Settings(threads=2, force_data_format="NHWC"))


def plant_fault(monkeypatch: pytest.MonkeyPatch, *levels: _native.Level) -> None:
    """Makes nnopt compile each leaky ReLU with a slope that is 1% off."""
    compile_case = comparison.compile_case

    def miscompile(case: Case, level: _native.Level) -> _native.Runner:
        model = onnx.load_from_string(case.model.SerializeToString())
        for node in model.graph.node:
            if node.op_type == "LeakyRelu" and level in levels:
                node.attribute[0].f *= 1.01
        return compile_case(dataclasses.replace(case, model=model), level)

    monkeypatch.setattr(comparison, "compile_case", miscompile)


def test_wrong_result_is_caught_and_shrunk(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    case = make_network()
    assert not check(case).failure
    plant_fault(monkeypatch, _native.Level.OPTIMIZED)
    failure = check(case).failure
    assert "differs from the reference level's" in failure

    small = shrink(case, lambda smaller: check(smaller).failure == failure)
    assert [node.op_type for node in small.model.graph.node] == ["LeakyRelu"]
    assert small.settings == Settings()

    dataclasses.replace(small, settings=case.settings).save(tmp_path)
    subprocess.run(["sh", "-e", tmp_path / "reproduce.sh"], check=True)
    (x,) = small.inputs.values()
    for level in "optimised", "reference":
        np.testing.assert_array_equal(np.load(tmp_path / level / "output_0.npy"), np.fmax(x, x / 2))


def test_fault_at_another_size_is_caught(monkeypatch: pytest.MonkeyPatch) -> None:
    resizings = Resizing({4: 6}), Resizing({4: 1})
    case = dataclasses.replace(make_network(), opened=frozenset([4]), resizings=resizings)
    assert not check(case).failure
    run = comparison.run_nnopt

    def run_wrongly(runner: _native.Runner, inputs: dict) -> list[np.ndarray]:
        is_open = b"size" in runner.get_inputs()[0][2]
        return [y + (is_open and inputs["x0"].shape[-1] == 1) for y in run(runner, inputs)]

    monkeypatch.setattr(comparison, "run_nnopt", run_wrongly)
    failure = check(case).failure
    assert "differs from the specialised one" in failure
    assert (
        shrink(case, lambda smaller: check(smaller).failure == failure).resizings == resizings[1:]
    )


def test_fault_of_both_levels_is_caught(monkeypatch: pytest.MonkeyPatch) -> None:
    plant_fault(monkeypatch, _native.Level.OPTIMIZED, _native.Level.REFERENCE)
    assert "differs from ONNX Runtime's" in check(make_network()).failure


def test_onnxruntime_can_be_overruled(monkeypatch: pytest.MonkeyPatch) -> None:
    run = comparison.run_onnxruntime
    monkeypatch.setattr(comparison, "run_onnxruntime", lambda *args: [y + 1 for y in run(*args)])
    outcome = check(make_network())
    assert outcome.overruled and not outcome.failure


class Fatal:
    """Ends the process that unpickles it."""

    def __reduce__(self) -> tuple:
        return os._exit, (3,)


def test_worker_survives_a_crash_and_reports_a_refusal() -> None:
    worker = Worker()
    try:
        assert worker.check(Fatal()).failure == "it crashes"
        assert "refuses" in worker.check(Case("not a model", {})).failure
    finally:
        worker.stop()
