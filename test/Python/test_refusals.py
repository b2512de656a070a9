"""What nnopt does not run is refused with its cause and a remedy."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import numpy_helper

import nnopt

DOMAINS = '"" : 21, "ai.onnx.ml" : 3, "com.microsoft.nchwc" : 1, "ai.onnx.contrib" : 1'
TEXT = "handle the text in your own code.*extract_model"


def parse(graph):
    return onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{DOMAINS}]> g {graph}")


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("(string[2] x) => (y) { y = Identity(x) }", f"input 'x' .* type string; .*{TEXT}"),
        ("(float[2] x) => (y) { y = Cast<to = 8>(x) }", f"Cast .* type string; .*{TEXT}"),
        (
            '(int64[2] x) => (y) <string[1] t = {"a"}> { y = Gather(t, x) }',
            f"'t' .* type string; .*{TEXT}",
        ),
        (
            '(int64[2] x) => (y) { t = Constant<value_strings = ["a"]>() y = Gather(t, x) }',
            TEXT,
        ),
        ("(string[2] x) => (y) { y = StringConcat(x, x) }", f"StringConcat .*{TEXT}"),
        ("(string[2] x) => (y) { y = ai.onnx.contrib.BertTokenizer(x) }", TEXT),
        (
            "(float[1, 2] x) => (y) { s = ai.onnx.ml.Scaler(x) y = ai.onnx.ml.Normalizer(s) }",
            r"ai.onnx.ml.Scaler \(1 node\); ai.onnx.ml is .* run the model with ONNX Runtime[^;]*$",
        ),
        (
            "(float[1, 8, 2, 2] x) => (y) { y = com.microsoft.nchwc.ReorderInput(x) }",
            "blocked layout of one CPU, so use the original model.*ORT_ENABLE_EXTENDED",
        ),
        ("(float[2] x) => (y) { y = ai.onnx.contrib.Other(x) }", r"Other \(1 node\)$"),
    ],
)
def test_model(graph, message):
    with pytest.raises(nnopt.Error, match=message):
        nnopt.compile(parse(graph))


def test_ort_file(tmp_path, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.optimized_model_filepath = str(tmp_path / "model.ort")
    model = parse("(float[2] x) => (float[2] y) { y = Relu(x) }")
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    with pytest.raises(nnopt.Error, match=r"own \.ort format; use the \.onnx file"):
        nnopt.compile(tmp_path / "model.ort")


@pytest.mark.parametrize("file", ["model.onnx", "weights"])
def test_git_lfs_pointer(file, tmp_path):
    """The weights are shorter than their pointer, which must not pass for them."""
    model = parse("(float[2] x) => (y) { y = Add(x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(np.ones(2, np.float32), "w"))
    path = tmp_path / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, location="weights", size_threshold=0)
    (tmp_path / file).write_text("version https://git-lfs.github.com/spec/v1\nsize 8\n")
    with pytest.raises(nnopt.Error, match=f"{file}.* is a Git LFS pointer; .*git lfs pull"):
        nnopt.compile(path)


@pytest.mark.parametrize(
    ("module", "message"),
    [
        ("_native.cpython-39-x86_64-linux-gnu.so", "built for cpython-39-x86_64-linux-gnu, but"),
        ("_native.pyi", "no build of it; install nnopt"),
    ],
)
def test_wrong_python(module, message, tmp_path):
    package = tmp_path / "nnopt"
    shutil.copytree(Path(nnopt.__file__).parent, package, ignore=shutil.ignore_patterns("*.so"))
    (package / module).touch()
    # Without its site packages, this Python lacks NumPy too.
    command = [sys.executable, "-S", "-c", "import nnopt"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.stderr.splitlines()[-1].startswith("ImportError: ")
    assert message in result.stderr.splitlines()[-1]
