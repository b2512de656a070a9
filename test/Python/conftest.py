"""Runs each test in an empty folder of its own, and records compilations."""

import pytest

import nnopt


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def compiled_shapes(monkeypatch):
    """The shape of the first input in each compilation, with -1 for an open dimension."""
    shapes, compile_natively = [], nnopt._native.compile

    def record(path, label, given, options):
        shapes.append(given[0])
        return compile_natively(path, label, given, options)

    monkeypatch.setattr(nnopt._native, "compile", record)
    return shapes
