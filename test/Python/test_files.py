"""Reading, saving and pickling models."""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from small_models import WEIGHTS, check_layer, get_rows, make_layer, parse

import nnopt

X = get_rows(2)


@pytest.mark.parametrize("is_external", [False, True])
def test_needs_no_file_afterwards(is_external):
    path = Path("é 1/m.onnx")
    Path("é 1/data").mkdir(parents=True)
    onnx.save(make_layer(), path, save_as_external_data=is_external, location="data/w")
    layer = nnopt.compile(path)
    onnx.save(make_layer(-WEIGHTS), path)
    check_layer(layer(X), X)
    shutil.rmtree("é 1")
    check_layer(pickle.loads(pickle.dumps(layer))(X[:1]), X[:1])


@pytest.mark.parametrize("is_external", [False, True])
@pytest.mark.parametrize("temporary", [".", "/proc"])
def test_needs_no_large_file_afterwards(is_external, temporary, monkeypatch):
    # Even root can write nothing to /proc.
    monkeypatch.setenv("TMPDIR", temporary)
    weights = np.random.default_rng(0).standard_normal((64, 8192), np.float32)
    onnx.save(make_layer(weights), "m.onnx", save_as_external_data=is_external, location="w")
    layer = nnopt.compile("m.onnx")
    assert len(list(Path().iterdir())) == 1 + is_external
    for path in Path().iterdir():
        path.write_bytes(b"")
    layer.save("m.so", {"x": X.shape})
    loaded = nnopt.load("m.so")
    Path("m.weights").write_bytes(b"")
    for model in layer, loaded:
        actual = pickle.loads(pickle.dumps(model))(X)
        np.testing.assert_allclose(actual, np.maximum(X @ weights, 0), 1e-4, 1e-5)


@pytest.mark.parametrize("is_external", [False, True])
def test_weights_are_in_memory_only_once(is_external):
    rng = np.random.default_rng(0)
    weights = {f"w{i}": rng.random((1024, 1024), np.float32) for i in range(48)}
    nodes = " ".join(f"x{i + 1} = MatMul(x{i}, w{i})" for i in range(48))
    graph = f"(int64[N] i) => (x48) {{ x0 = Gather(table, i) {nodes} }}"
    # The table stays in the file, and does not count.
    model = parse(graph, table=rng.random((24 << 10, 1024), np.float32), **weights)
    onnx.save(model, "m.onnx", save_as_external_data=is_external)
    onnx.save(make_layer(), "small.onnx")
    script = """
import nnopt
for path in "small.onnx", "m.onnx":
    nnopt.compile(path)
    print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    before, after = map(int, subprocess.check_output([sys.executable, "-c", script]).split())
    assert 1024 * (after - before) < 1.4 * sum(weight.nbytes for weight in weights.values())


@pytest.mark.parametrize("name", ["t", "ta", "tab", "tabl"])
def test_a_table_is_read_in_place(name):
    # The name's length decides how the table is aligned in the file.
    table = np.random.default_rng(0).standard_normal((4096, 384), np.float32)
    graph = f"""(int64[N] i) => (float[N,4096] y) {{
      a = Gather({name}, i) b = Neg(a) c = Transpose({name}) y = MatMul(b, c)
    }}"""
    source = parse(graph, **{name: table})
    onnx.save(source, "m.onnx")
    models = nnopt.compile("m.onnx"), nnopt.compile(source)
    Path("m.onnx").write_bytes(b"")
    for model in models:
        expected = -table[[0, 4095, 7]] @ table.T
        np.testing.assert_allclose(model([0, 4095, 7]), expected, 1e-4, 1e-3)


def test_weights_may_share_their_external_data():
    table = np.random.default_rng(0).standard_normal((1024, 1024), np.float32)
    graph = """(int64[N] i) => (y) {
      a = Gather(first, i) b = Gather(second, i) c = Mul(a, b) y = MatMul(c, third)
    }"""
    source = parse(graph, first=table, second=table, third=table)
    table.tofile("w")
    for tensor in source.graph.initializer:
        onnx.external_data_helper.set_external_data(tensor, "w")
        tensor.ClearField("raw_data")
    Path("m.onnx").write_bytes(source.SerializeToString())
    actual = nnopt.compile("m.onnx")([3, 1023])
    np.testing.assert_allclose(actual, table[[3, 1023]] ** 2 @ table, 1e-4, 1e-3)


@pytest.mark.parametrize("suffix", ["mlir", "mlirbc"])
def test_ir(suffix):
    onnx.save(make_layer(), "m.onnx")
    subprocess.run(["nnopt-translate", "--import-onnx", "m.onnx", "-o", "m.mlir"], check=True)
    subprocess.run(["nnopt-opt", "--emit-bytecode", "m.mlir", "-o", "m.mlirbc"], check=True)
    check_layer(nnopt.compile(f"m.{suffix}")(x=X), X)


def test_save_and_load():
    layer = nnopt.compile(make_layer())
    expected = layer(X)
    layer.save("m.so")
    loaded = nnopt.load("m.so")
    for path in Path().glob("m.*"):
        path.unlink()
    assert loaded.inputs[0].shape == (2, 64)
    for model in loaded, pickle.loads(pickle.dumps(loaded)):
        np.testing.assert_array_equal(model(X), expected)
    with pytest.raises(ValueError, match="must have the shape"):
        loaded(X[:1])
    with pytest.raises(ValueError, match="compiled already"):
        loaded.explain()


def test_bad_files():
    with pytest.raises(FileNotFoundError):
        nnopt.compile("missing.onnx")
    Path("cut.onnx").write_bytes(make_layer().SerializeToString()[:100])
    with pytest.raises(nnopt.Error, match=r"cut\.onnx: error: .* cut off"):
        nnopt.compile("cut.onnx")
    with pytest.raises(nnopt.Error, match="ImageDecoder") as caught:
        nnopt.compile(parse("(float[N] x) => (float[N] y) { y = ImageDecoder(x) }"))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)

    nnopt.compile(make_layer()).save("m.so", {"x": X.shape})
    Path("m.weights").write_bytes(Path("m.weights").read_bytes()[::-1])
    with pytest.raises(nnopt.Error, match=r"m\.weights' are damaged"):
        nnopt.load("m.so")


def test_external_data_must_be_in_the_folder():
    Path("in").mkdir()
    onnx.save(make_layer(), "in/m.onnx", save_as_external_data=True, location="w")
    Path("in/w").rename("w")
    Path("in/w").symlink_to("../w")
    with pytest.raises(nnopt.Error, match="outside the model's folder"):
        nnopt.compile("in/m.onnx")


def test_tuning():
    Path("t.json").write_text('{"version": 99}')
    with pytest.raises(nnopt.Error, match="version"):
        nnopt.compile(make_layer(), tuning="t.json")(X)


def test_example():
    onnx.save(make_layer(), "m.onnx")
    np.save("x.npy", X)
    script = Path(__file__).parents[2] / "examples/python/classify.py"
    output = subprocess.check_output([sys.executable, script, "m.onnx", "x.npy"], text=True)
    best = np.argsort(-X[1] @ WEIGHTS)[:5]
    assert f"image 1: {' '.join(map(str, best))}\n" in output
    assert "slowest layer: " in output
