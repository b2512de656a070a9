"""How nnopt-run and nnopt-translate treat their arguments and files."""

import json

import numpy as np
import onnx
import pytest
from commands import assert_refused, call, run

GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
g (float[n,3] a, float[n,3] b) => (float[n,3] difference) { difference = Sub(a, b) }
"""
IR = """
func.func private @negate(%x: tensor<?x?xi64>) -> tensor<?x?xi64> {
  %0 = nn.neg %x : (tensor<?x?xi64>) -> tensor<?x?xi64>
  return %0 : tensor<?x?xi64>
}
func.func @memcpy(%x: tensor<?x?xi64>) -> tensor<?x?xi64> {
  %0 = call @negate(%x) : (tensor<?x?xi64>) -> tensor<?x?xi64>
  return %0 : tensor<?x?xi64>
}
"""
A = np.arange(6, dtype=np.float32).reshape(2, 3)
B = A * A


@pytest.fixture(autouse=True)
def files(folder):
    onnx.save(onnx.parser.parse_model(GRAPH), "m.onnx")
    (folder / "m.mlir").write_text(IR)
    np.save("a.npy", A)
    np.save("b.npy", B)


@pytest.mark.parametrize(
    "inputs", [["a.npy", "b.npy"], ["b=b.npy", "a=a.npy"], ["b.npy", "a=a.npy"]]
)
def test_inputs_by_position_or_name(inputs):
    np.testing.assert_array_equal(run("m.onnx", *(f"--input={i}" for i in inputs)), A - B)


def test_path_with_an_equals_sign():
    np.save("lr=0.1 é.npy", A)
    np.testing.assert_array_equal(run("m.onnx", "--input=lr=0.1 é.npy", "--input=b.npy"), A - B)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_ir_with_calls_dynamic_shapes_and_windows_line_ends(folder, encoding):
    (folder / "m.mlir").write_text(f"// {'(' * 300}{IR}", encoding, newline="\r\n")
    np.save("i.npy", A.astype(np.int32))
    result = run("m.mlir", "--input=i.npy")
    assert result.dtype == np.int64
    np.testing.assert_array_equal(result, -A)


@pytest.mark.parametrize("name", ["t.mlir", "t.mlirbc"])
def test_translated_model_runs(name):
    assert call("nnopt-translate", "--import-onnx", "m.onnx", "-o", name).returncode == 0
    np.testing.assert_array_equal(run(name, "--input=b=b.npy", "--input=a=a.npy"), A - B)


def test_random_inputs_are_seeded_and_share_symbols():
    first = run("m.onnx", "--input-shape=b=5x3")
    assert first.shape == (5, 3) and np.unique(first).size == first.size
    np.testing.assert_array_equal(run("m.onnx", "--input-shape=a=5x3", "--reference"), first)


def test_unset_batch_size_is_one_with_a_warning():
    result = call("nnopt-run", "m.onnx")
    assert result.stdout.startswith("difference: float32[1, 3] = [")
    assert "batch size of input 'a' to be 1" in result.stderr


def test_json_is_alone_on_standard_output():
    times = json.loads(call("nnopt-run", "m.onnx", "--bench=4", "--json", "--explain").stdout)
    assert set(times) == {"load_ms", "run_ms"} and len(times["run_ms"]) == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.onnx"], "absent.onnx: error"),
        (["absent.mlir"], "No such file"),
        (["m.onnx", "--input=absent.npy"], "'absent.npy': No such file"),
        (["m.onnx", "--input=m.mlir"], "not a .npy file"),
        (["m.onnx", "--input=a.npy"], "no file is given for input 'b'"),
        (["m.onnx", *["--input=a.npy"] * 3], "got 3 input files, but the model takes 2"),
        (["m.onnx", *["--input=a=a.npy"] * 2], "input 'a' is given twice"),
        (["m.onnx", "--input=c=a.npy"], "no input 'c'; its inputs are: 'a' 'b'"),
        (["m.onnx", "--input-shape=a=2,3"], "expected --input-shape NAME=1x3x224x224"),
        (["m.onnx", "--input-shape=a=2x4"], "input 'a' must have the shape ?x3, not 2x4"),
        (["m.onnx", "--input-shape=a=9999999999999x3"], "limit of 2^40 elements"),
        (["m.onnx", "--threads=0"], "--threads must be at least 1"),
        (["m.onnx", "--threads=100000"], "number of threads must be from 1 to 1024"),
        (["m.onnx", "-O0", "--graphviz=g.dot"], "take no layout flags"),
        (["m.onnx", "-O0", "--reference"], "exclude each other"),
        (["m.onnx", "--json"], "--json needs --bench"),
        (["m.mlir"], "fix its symbolic dimensions"),
        (["m.mlir", "--input=a.npy"], "expected int64 elements, but got float32"),
    ],
)
def test_bad_arguments(arguments, cause):
    assert_refused(arguments, cause)


def test_invalid_ir(folder):
    (folder / "m.mlir").write_text(IR.replace("nn.neg", "nn.sqrt"))
    assert_refused(["m.mlir"], "m.mlir:3:8: error: 'nn.sqrt' op operand #0")


def test_weight_too_large_for_memory(folder):
    huge = "tensor<1000000x1000000xf32>"
    (folder / "m.mlir").write_text(f"""
        func.func @main(%x: tensor<1x1000000xf32>) -> tensor<1x1000000xf32> {{
          %w = nn.constant dense<1.0> : {huge}
          %0 = nn.matmul %x, %w : (tensor<1x1000000xf32>, {huge}) -> tensor<1x1000000xf32>
          return %0 : tensor<1x1000000xf32>
        }}""")
    assert_refused(["m.mlir"], "out of memory", "3725.3 GiB for weights")


def test_failed_translation_keeps_the_earlier_output(folder):
    (folder / "m.onnx").write_bytes((folder / "m.onnx").read_bytes()[:40])
    assert call("nnopt-translate", "--import-onnx", "m.onnx", "-o", "m.mlir").returncode == 1
    assert (folder / "m.mlir").read_text() == IR


def test_output_folder_is_a_file():
    result = call("nnopt-run", "m.onnx", "--output-dir=a.npy")
    assert result.returncode == 1 and "'a.npy'" in result.stderr
