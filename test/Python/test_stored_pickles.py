"""Pickles as each release wrote them, of the model that test/Tools/test_stored.py describes."""

import pickle
import platform
from pathlib import Path

import numpy as np
import pytest

import nnopt

FOLDERS = sorted((Path(__file__).parents[1] / "Tools/Inputs/stored").iterdir())
IMAGE = np.random.default_rng(0).standard_normal((1, 4, 8, 8), np.float32)


@pytest.mark.parametrize("stored", FOLDERS, ids=lambda folder: folder.name)
@pytest.mark.parametrize("name", ["compiled.pickle", "loaded.pickle"])
def test_pickle_runs(stored, name):
    if name == "loaded.pickle" and platform.machine() != "x86_64":
        pytest.skip("the library is for x86-64")
    model = pickle.loads((stored / name).read_bytes())
    expected = nnopt.compile(stored / "model.mlir")
    assert model.inputs == expected.inputs
    np.testing.assert_allclose(model(IMAGE), expected(IMAGE), 1e-4, 1e-5, strict=True)
