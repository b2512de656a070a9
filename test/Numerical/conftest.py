"""Fixtures that run each test optimised, with -O0 and with --reference."""

from pathlib import Path

import pytest
from harness import MODES, Runner
from nn_function import Function, Ops
from onnx_graph import Graph


@pytest.fixture(params=MODES)
def runner(request: pytest.FixtureRequest, tmp_path: Path) -> Runner:
    return Runner(tmp_path, MODES[request.param])


@pytest.fixture
def g(runner: Runner) -> Graph:
    return Graph(runner)


@pytest.fixture
def f(runner: Runner) -> Function:
    return Function(runner)


@pytest.fixture(params=["optimised", "reference", "folded"])
def ops(request: pytest.FixtureRequest, tmp_path: Path) -> Ops:
    return Ops(Runner(tmp_path, MODES.get(request.param, [])), request.param == "folded")


@pytest.fixture
def layers(runner: Runner) -> Ops:
    """For the ops that are never folded."""
    return Ops(runner, folds=False)
