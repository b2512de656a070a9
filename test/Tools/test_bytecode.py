"""The nn dialect's version in bytecode."""

from pathlib import Path

import numpy as np
from commands import assert_equal, assert_refused, call, feed, run, save

# MLIR's section of a dialect's version, its length of 1, and the version, as varints.
SECTION = b"\x07\x03"
VERSION_1, VERSION_2 = b"\x03", b"\x05"


def translate(path):
    model = save("(float[3] x) => (float[3] y) { y = LeakyRelu<alpha=0.5>(x) }")
    assert call("nnopt-translate", "--import-onnx", model, "-o", path).returncode == 0
    return path


def test_round_trip():
    text = call("nnopt-opt", translate("m.mlir")).stdout
    assert "nn." in text
    assert call("nnopt-opt", translate("m.mlirbc")).stdout == text
    x = np.array([-2, 0, 3], np.float32)
    assert_equal(run("m.mlirbc", *feed(x)), np.array([-1, 0, 3], np.float32))


def test_newer_version_is_refused():
    path = Path(translate("m.mlirbc"))
    assert SECTION + VERSION_1 in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(SECTION + VERSION_1, SECTION + VERSION_2, 1))
    assert_refused([path], "version 2 of the nn dialect", "up to version 1")
