"""nnopt-run --cache-dir. The Python tests cover the folder itself."""

import json
from pathlib import Path

import numpy as np
import onnx
from commands import assert_equal, assert_refused, call, feed, parse, run, save

X = np.float32([[1, -2, 3], [4, 5, -6]])
RELU = "(float[N,3] x) => (float[N,3] y) { y = Relu(x) }"


def list_entries():
    return {path.name: path.stat().st_ino for path in Path("cache").glob("*")}


def run_twice(*arguments):
    """The first run must add an entry, and the second must leave it alone."""
    before = list_entries()
    first = run(*arguments, "--cache-dir=cache")
    written = list_entries()
    assert len(written) == len(before) + 1
    assert_equal(run(*arguments, "--cache-dir=cache"), first)
    assert list_entries() == written
    return first


def test_flags_and_shapes_have_entries_of_their_own():
    save(RELU)
    for flags in [
        [],
        ["--dynamic"],
        ["-O0"],
        ["--reference"],
        ["--strict-math"],
        ["--disable=prologues"],
        ["--force-data-format=NCHW"],
    ]:
        assert_equal(run_twice("m.onnx", *feed(X), *flags), np.maximum(X, 0))
    assert_equal(run_twice("m.onnx", *feed(X[:1])), np.maximum(X[:1], 0))


def test_the_contents_of_a_tuning_file_count():
    save(RELU)
    for threads in 1, 2:
        times = {"version": 1, "cpu": "any", "threads": threads, "microseconds": {}}
        Path("t.json").write_text(json.dumps(times))
        run_twice("m.onnx", *feed(X), "--tuning=t.json")


def test_external_data_counts():
    for scale in 2, 3:
        model = parse("(float[2,3] x) => (float[2,3] y) { y = Mul(x, w) }")
        model.graph.initializer.append(onnx.numpy_helper.from_array(X * scale, "w"))
        Path("m.data").unlink(missing_ok=True)
        onnx.save(model, "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
        assert_equal(run_twice("m.onnx", *feed(X)), X * X * scale)
    Path("m.data").unlink()
    assert_refused(["m.onnx", "--cache-dir=cache"], "m.data")


def test_ir_and_the_environment(monkeypatch):
    assert call("nnopt-translate", "--import-onnx", save(RELU), "-o", "m.mlir").returncode == 0
    assert_equal(run_twice("m.mlir", *feed(X)), np.maximum(X, 0))
    monkeypatch.setenv("NNOPT_CACHE_DIR", "cache")
    run("m.mlir", *feed(X[:1]), "--cache-dir=")
    assert len(list_entries()) == 1
    run("m.mlir", *feed(X[:1]))
    assert len(list_entries()) == 2


def test_explaining_compiles_again():
    save("(float[2,3] x) => (float[2,3] y) { a = Identity(x) y = Sin(a) }")
    expected = call("nnopt-run", "m.onnx", "--explain").stderr
    run_twice("m.onnx")
    assert "remark" in expected
    assert call("nnopt-run", "m.onnx", "--explain", "--cache-dir=cache").stderr == expected


def test_a_bad_limit_gives_a_warning(monkeypatch):
    monkeypatch.setenv("NNOPT_CACHE_MIB", "lots")
    result = call("nnopt-run", save(RELU), *feed(X), "--cache-dir=cache")
    assert result.returncode == 0
    assert "warning: the compilation is not cached: NNOPT_CACHE_MIB is 'lots'" in result.stderr
