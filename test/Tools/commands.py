"""Saves models and runs the tools, which are found on PATH, in the current folder."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

OUTPUTS = "out/é 1"


def parse(text, opset=18):
    """Parses a graph in ONNX's text syntax, which functions of the domain `my` may follow."""
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "my" : 1]>'
    return onnx.parser.parse_model(f"{header} g {text}")


def save(model, path="m.onnx"):
    """Takes a model or its text, and does not check it."""
    Path(path).write_bytes((parse(model) if isinstance(model, str) else model).SerializeToString())
    return path


def feed(*arrays):
    """Saves the arrays, and returns the flags that pass them."""
    for i, array in enumerate(arrays):
        np.save(f"input_{i}.npy", array)
    return [f"--input=input_{i}.npy" for i in range(len(arrays))]


def call(*command):
    # Decoding is strict: whatever the names in a model, the tools print valid UTF-8.
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)


def run_all(*arguments):
    result = call("nnopt-run", *arguments, "--threads=1", "--output-dir", OUTPUTS)
    assert result.returncode == 0, result.stderr
    count = len(list(Path(OUTPUTS).iterdir()))
    return [np.load(f"{OUTPUTS}/output_{i}.npy") for i in range(count)]


def run(*arguments):
    return run_all(*arguments)[0]


def assert_refused(arguments, *causes):
    """Returns the message."""
    result = call("nnopt-run", *arguments, "--output-dir", "refused")
    assert result.returncode == 1, result.stderr
    assert all(cause in result.stderr for cause in causes), result.stderr
    assert result.stderr.count(": error: ") == 1, result.stderr
    assert not result.stdout and not Path("refused").exists()
    return result.stderr


def assert_equal(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
