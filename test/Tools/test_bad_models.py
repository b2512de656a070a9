"""Bad models end in status 1 and one message, with no output.

test/Import/ONNX has the errors of single operators, and of the file format.
"""

import numpy as np
import pytest
from commands import assert_equal, assert_refused, call, feed, parse, run, save

IMAGE = "(float[1,2,4,4] x, float[2,2,1,1] w) => (y)"


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        ("(float[2] a, float[3] b) => (y) { [n] y = Add(a, b) }", ["node 'n'", "broadcast"]),
        ("(float[2,3] a) => (y) { [n] y = MatMul(a, a) }", ["node 'n'", "3 columns by 2 rows"]),
        ("(float[2] a, int64[2] b) => (y) { [n] y = Add(a, b) }", ["node 'n'", "i64"]),
        (IMAGE + "{ [n] y = Conv<strides=[0,1]>(x, w) }", ["node 'n'", "strides"]),
        (IMAGE + "{ [n] y = ConvTranspose<strides=[1,0]>(x, w) }", ["node 'n'", "strides"]),
        (
            IMAGE
            + '{ [n] y = MaxPool<kernel_shape=[1,1], strides=[0,0], auto_pad="SAME_UPPER">(x) }',
            ["node 'n'", "strides"],
        ),
        ("(float[2] a) => (y) <int64[1] z = {0}> { [n] y = Slice(a, z, z, z, z) }", ["step"]),
        ("(float[2] a) => (y) { [n] y = Add(a, y) }", ["node 'n'", "cycle"]),
    ],
)
def test_invalid_graphs(text, causes):
    assert_refused([save(text)], "m.onnx: error: ", *causes)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (f"(float[{','.join(['1'] * 33)}] x) => (x) {{}}", "limit of 32 dimensions"),
        (
            f"(float x) => (y) <int64[33] s = {{{','.join(['1'] * 33)}}}> {{ y = Reshape(x, s) }}",
            "limit of 32 dimensions",
        ),
        ("(float[2000000,1] a, float[2000000] b) => (y) { y = Add(a, b) }", "2^40 elements"),
        (
            """(float[2] x) => (y) <int64[1] s = {2000000}> {
                y = Resize<mode="cubic">(x, , , s)
            }""",
            "limit of 4194304",
        ),
        ("(float[1000000,1000000] x) => (y) { y = ReduceSum(x) }", "3725.3 GiB for inputs"),
        (
            "(float[1000000,1] a, float[1000000] b) => (y) { y = Add(a, b) }",
            "3725.3 GiB for inputs",
        ),
        (
            """(float[1000000,1] a, float[1,1000000] b) => (y) {
                large = MatMul(a, b)
                y = MatMul(large, a)
            }""",
            "3725.3 GiB for intermediate results",
        ),
    ],
)
def test_limits(text, limit):
    assert_refused([save(text)], "m.onnx: error: ", limit, "limit")


def test_brackets_nested_too_deeply(folder):
    (folder / "m.mlir").write_text("module attributes {a.b = " + "[" * 100000)
    assert_refused(["m.mlir"], "nesting of brackets passes the limit of 256 levels")


@pytest.mark.parametrize(
    ("ending", "cause"), [("func.call @main() : () -> ()", "calls itself"), ("", "1000000 ops")]
)
def test_calls_in_ir_that_cannot_be_inlined(folder, ending, cause):
    functions = [f"func.func private @f0() {{ {ending} return }}"]
    for i in range(40):
        name = "@main" if i == 39 else f"private @f{i + 1}"
        functions.append(f"func.func {name}() {{ {f'call @f{i}() : () -> () ' * 2} return }}")
    (folder / "m.mlir").write_text("\n".join(functions))
    assert_refused(["m.mlir"], cause)


@pytest.mark.parametrize("mode", [[], ["-O0"], ["--reference"]])
def test_gather_index_out_of_range(mode):
    path = save("""(int64[2] i) => (y) <float[3] table = {1, 2, 3}> {
        [embedding] y = Gather(table, i)
    }""")
    assert_equal(run(path, *feed(np.array([-3, 2])), *mode), np.float32([1, 3]))
    for index in (3, -4, 2**32, -(2**63)):
        flags = [*feed(np.array([0, index])), *mode]
        assert_refused([path, *flags], "m.onnx: error: ", "embedding", "out of range")


def test_file_cut_off_anywhere(folder):
    model = parse("(float[2] x) => (y) <float[2] w = {1, 2}> { y = Add(x, w) }")
    del model.opset_import[1:]
    data = model.SerializeToString()
    # The last fields are the only ones whose loss leaves a graph.
    for size in [*range(1, len(data) - 8, 9), *range(len(data) - 8, len(data))]:
        (folder / "m.onnx").write_bytes(data[:size])
        assert_refused(["m.onnx"], "m.onnx: error: ", "cut off")


def test_model_is_a_folder(folder):
    (folder / "m.onnx").mkdir()
    assert_refused(["m.onnx"], "m.onnx: error: cannot read the file")


def test_failed_run_keeps_earlier_outputs(folder):
    path = save("(int64[1] i) => (i, y) <float[1] table = {1}> { y = Gather(table, i) }")
    assert call("nnopt-run", path, *feed(np.array([0])), "--output-dir=out").returncode == 0
    assert call("nnopt-run", path, *feed(np.array([1])), "--output-dir=out").returncode == 1
    assert sorted(file.name for file in (folder / "out").iterdir()) == [
        "output_0.npy",
        "output_1.npy",
    ]
    assert np.load("out/output_0.npy") == [0]


@pytest.mark.parametrize(
    "text",
    [
        '{"version": 1, "cpu": ' + '["]",' * 100_000,
        '{"version": 1, "cpu": ' + r'["\"]",' * 100_000,
        '{"version": 9223372036854775808.0}',
        '{"version": 1, "cpu": "", "threads": 9223372036854775808.0, "microseconds": {}}',
        '{"version": 1, "cpu": "", "threads": 1, "microseconds": {"a": {"b": 1e999}}}',
    ],
    ids=["brackets in strings", "escaped quotes", "version", "threads", "infinite time"],
)
def test_extreme_tuning_files(folder, text):
    (folder / "times.json").write_text(text)
    path = save("(float[2] x) => (y) { y = Relu(x) }")
    result = call("nnopt-run", path, "--tuning=times.json")
    assert result.returncode == 1 and "error" in result.stderr and "times.json" in result.stderr


def test_region_of_interest_whose_length_overflows():
    path = save("""(float[2] x) => (y) <double[2] roi = {-1e308, 1e308}, int64[1] s = {3}> {
        y = Resize<coordinate_transformation_mode="tf_crop_and_resize", extrapolation_value=7.0>(
            x, roi, , s)
    }""")
    assert_equal(run(path, *feed(np.float32([1, 2])))[::2], np.float32([7, 7]))
