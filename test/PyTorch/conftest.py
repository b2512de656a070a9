import pytest
import torch

from nnopt import _native


@pytest.fixture(autouse=True)
def fresh_state():
    torch.compiler.reset()
    torch.manual_seed(0)


@pytest.fixture
def compilations(monkeypatch):
    """Lists the files of each function that nnopt compiles, by name."""
    found, compile = [], _native.compile

    def record(path, label, shapes, options):
        found.append({name.decode(): bytes(file) for name, file in options.files.items()})
        return compile(path, label, shapes, options)

    monkeypatch.setattr(_native, "compile", record)
    return found
