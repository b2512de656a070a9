"""What nnopt-translate --export-onnx prints, checks and leaves behind."""

import re
from pathlib import Path

import onnx
import pytest
from commands import call, parse, save

MODEL = """(float[N, L] x) => (float[N, L] y) {
    a = Transpose(x)
    b = Relu(a)
    y = Transpose(b)
}"""


def export(*arguments):
    return call("nnopt-translate", "--export-onnx", *arguments, "-o", "out.onnx")


def test_prints_counts_and_sizes():
    result = export("--optimize", save(MODEL))
    sizes = [str(Path(name).stat().st_size) for name in ("m.onnx", "out.onnx")]
    assert [line.split() for line in result.stdout.splitlines()] == [
        ["Operator", "Before", "After"],
        ["Relu", "1", "1"],
        ["Transpose", "2", "0"],
        ["Nodes", "3", "1"],
        ["Bytes", *sizes],
    ]


def test_check_leaves_the_shapes_open():
    result = export("--optimize", "--check-shape=x=2x3", save(MODEL))
    assert "The results agree; the relative error is 0.0e+00." in result.stdout, result.stderr
    dims = onnx.load("out.onnx").graph.input[0].type.tensor_type.shape.dim
    assert [dim.dim_param for dim in dims] == ["N", "L"]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("(float[9] x) => (float[9] y) { y = RandomNormalLike(x) }", ["--check"], "differs in"),
        (
            "(float[N, L] x) => (float[N, 2] y) <float[3, 2] w = {1, 2, 3, 4, 5, 6}> "
            "{ y = MatMul(x, w) }",
            ["--check"],
            "--check-shape gives it other sizes",
        ),
        ("(float[2] x) => (float[2] y) { y = Round(x) }", ["--opset=9"], "ask for opset 11"),
        ("(int8[2] x) => (int8[2] y) { y = Relu(x) }", ["--opset=13"], "not be valid in opset 13"),
        (
            """(float[2] x) => (float[2] y) {
                c = my.Test(x)
                y = If<then_branch = a () => (float[2] p) { p = Neg(x) },
                       else_branch = b () => (float[2] q) { q = HardSwish(x) }>(c)
            }""",
            ["--opset=12"],
            "does not support this HardSwish in opset 12",
        ),
        ("(float[2] x) => (float[2] y) { y = Add(x, missing) }", [], "'missing' is not defined"),
    ],
)
def test_failure_keeps_the_old_output(text, flags, message):
    Path("out.onnx").write_text("old")
    result = export(save(parse(text)), "--external-data", *flags)
    assert result.returncode == 1 and re.search(message, result.stderr), result.stderr
    assert not result.stdout and Path("out.onnx").read_text() == "old"
    assert sorted(each.name for each in Path().iterdir()) == ["m.onnx", "out.onnx"]


def test_its_flags_need_it():
    result = call("nnopt-translate", "--import-onnx", "--optimize", save(MODEL))
    assert result.returncode == 1 and "--optimize needs --export-onnx" in result.stderr


def test_spares_the_weights_of_the_original():
    model = parse("(float[2] x) => (float[2] y) { y = Add(x, w) }")
    model.graph.initializer.append(
        onnx.helper.make_tensor("w", onnx.TensorProto.FLOAT, [300, 2], b"1234" * 600, raw=True)
    )
    model.graph.output[0].type.tensor_type.ClearField("shape")
    onnx.save(model, "m.onnx", save_as_external_data=True, location="out.onnx.data")
    result = export("--external-data", "m.onnx")
    assert result.returncode == 1 and "holds the weights of 'm.onnx'" in result.stderr
    assert not Path("out.onnx").exists()
