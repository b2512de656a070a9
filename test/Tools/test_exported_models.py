"""The habits of exporters: open shapes, external data, odd signatures and odd names."""

import json
import os

import numpy as np
import onnx
import pytest
from commands import assert_equal, assert_refused, call, feed, parse, run, run_all, save

X = np.arange(-3, 3, dtype=np.float32).reshape(2, 3)
MODES = pytest.mark.parametrize("mode", [[], ["-O0"]], ids=["optimised", "O0"])


@MODES
def test_outputs_that_are_inputs_initializers_or_repeated(mode):
    model = """(float[2] w, float[2,3] x, int32[1] unused, float s) => (x, y, w, y, s, x)
        <float[2] w = {1, 2}> { y = Mul(x, s) }"""
    scalar = np.float32(2)
    outputs = run_all(save(model), *feed(X, np.int32([7]), scalar), *mode)
    for y, wanted in zip(outputs, [X, 2 * X, np.float32([1, 2]), 2 * X, scalar, X], strict=True):
        assert_equal(y, wanted)


@MODES
def test_symbolic_dimension_that_is_empty(mode):
    model = """(float[past,3] cache, float[2,3] x) => (joined, negated, cache) {
        joined = Concat<axis=0>(cache, x)
        negated = Neg(cache)
    }"""
    outputs = run_all(save(model), *feed(X[:0], X), *mode)
    for y, wanted in zip(outputs, [X, X[:0], X[:0]], strict=True):
        assert_equal(y, wanted)


def test_nodes_out_of_order():
    model = "(float[2,3] x) => (y) { y = Sub(a, b) b = Relu(a) a = Neg(x) }"
    assert_equal(run(save(model), *feed(X)), np.minimum(-X, 0))


def test_long_graph_in_reverse_order():
    model = parse("(float[2,3] v0) => (v50000) {}")
    for i in reversed(range(50000)):
        model.graph.node.add(op_type="Neg", input=[f"v{i}"], output=[f"v{i + 1}"])
    assert call("nnopt-translate", "--import-onnx", save(model)).stdout.count("nn.neg") == 50000


@pytest.mark.parametrize("symbol", ["", "?", "None", "-1"])
def test_anonymous_dimensions_may_differ(symbol):
    model = parse("(float[n,3] a, float[n,3] b) => (y) { y = Concat<axis=0>(a, b) }")
    for value in model.graph.input:
        value.type.tensor_type.shape.dim[0].dim_param = symbol
    assert_equal(run(save(model), *feed(X, X[:1])), np.concatenate([X, X[:1]]))


def test_dimensions_that_share_a_name_may_differ():
    path = save("(float[n,3] a, float[m,n] b, float[k,k] c) => (a, b, c) {}")
    for result in run_all(path, *feed(X, X, X)):
        assert_equal(result, X)
    assert_refused([path, *feed(X, X, X), "--input-shape=a=5x3"], "5x3, not 2x3")


def test_a_name_suggests_a_size_unless_it_has_two():
    path = save("(float[n,2] a, float[n,2] b, float[2,n] c) => (a, b, c) {}")
    assert [y.shape for y in run_all(path, "--input-shape=a=5x2")] == [(5, 2), (5, 2), (2, 5)]
    assert_refused([path, "--input-shape=a=5x2", "--input-shape=b=6x2"], "input 'c'", "symbolic")


def test_an_input_without_a_rank():
    path = save("(float[] x) => (y) { y = Neg(x) }")
    assert_equal(run(path, *feed(X)), -X)
    assert run(path, "--input-shape=x=4").shape == (4,)
    assert_refused([path], "input 'x' has no shape", "--input-shape")


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.uint32, np.uint64])
def test_unsigned_tensors(dtype):
    values = np.array([1, np.iinfo(dtype).max], dtype)
    code = onnx.helper.np_dtype_to_tensor_dtype(values.dtype)
    model = parse(f"({values.dtype.name}[2] x) => (x, raw, listed) {{}}")
    model.graph.initializer.append(onnx.numpy_helper.from_array(values, "raw"))
    model.graph.initializer.append(onnx.helper.make_tensor("listed", code, [2], values.tolist()))
    for y in run_all(save(model), *feed(values)):
        assert_equal(y, values)
    summary = f"x: {values.dtype.name}[2] = [1, {values[1]}]\n"
    assert call("nnopt-run", "m.onnx", *feed(values)).stdout.startswith(summary)


WEIGHTS = np.random.default_rng(0).integers(-9, 9, (3, 4096)).astype(np.float32)


def save_with_external_data(path, data_path, location, offset=0):
    model = parse("(float[2,3] x) => (y) { y = MatMul(x, w) }")
    tensor = model.graph.initializer.add(name="w", data_type=1, dims=WEIGHTS.shape)
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=location)
    tensor.external_data.add(key="offset", value=str(offset))
    os.makedirs(os.path.dirname(data_path))
    with open(data_path, "wb") as data:
        data.seek(offset)
        data.write(WEIGHTS.tobytes())
    return save(model, path)


@pytest.mark.parametrize("offset", [0, 3, 2**32 + 8], ids=["first", "misaligned", "past 4 GiB"])
def test_external_data(offset):
    path = save_with_external_data("modèle 1/m.onnx", "modèle 1/é/w 1", "é/w 1", offset)
    assert_equal(run(path, *feed(X)), X @ WEIGHTS)


def test_model_and_external_data_linked_into_a_cache(folder):
    save_with_external_data("blobs/1", "blobs/2", "m.data")
    (folder / "snapshot").mkdir()
    (folder / "snapshot/m.onnx").symlink_to("../blobs/1")
    (folder / "snapshot/m.data").symlink_to("../blobs/2")
    assert_equal(run("snapshot/m.onnx", *feed(X)), X @ WEIGHTS)


ODD_NAME = b'a=b "\xc3\xa9\\\n\x1b[2J\xff'
PRINTED_NAME = 'a=b "é\\\\x0A\\x1B[2J\\xFF'


def save_with_odd_names(text):
    """Replaces NAME in the file, since protobuf takes only valid UTF-8 from Python."""
    stand_in = "N" * len(ODD_NAME)
    data = parse(text.replace("NAME", stand_in)).SerializeToString()
    with open("m.onnx", "wb") as file:
        file.write(data.replace(stand_in.encode(), ODD_NAME))
    return "m.onnx"


def test_odd_names_select_inputs_and_survive_translation():
    path = save_with_odd_names("(float[n,3] a, float[m,3] NAME) => (y) { y = Sub(NAME, a) }")
    np.save("c=d.npy", X)
    named = os.fsdecode(ODD_NAME)
    assert call("nnopt-translate", "--import-onnx", path, "-o", "m.mlir").returncode == 0
    for model in (path, "m.mlir"):
        flags = [f"--input={named}=c=d.npy", f"--input-shape={named}=2x3", *feed(3 * X)]
        assert_equal(run(model, *flags), -2 * X)


def test_odd_names_are_printed_on_one_line(folder):
    path = save_with_odd_names("(float[1,1,2,2] x) => (NAME) { NAME = Conv(x, x) }")
    result = call("nnopt-run", path, "--explain", "--graphviz=g.dot")
    assert result.stdout.startswith(PRINTED_NAME + ": float32[1, 1, 1, 1]")
    assert 'a=b \\"é\\\\  [2J\ufffd' in (folder / "g.dot").read_text("utf-8")
    assert PRINTED_NAME in call("nnopt-run", path, "--profile", "--trace=t.json").stdout
    events = json.loads((folder / "t.json").read_text("utf-8"))["traceEvents"]
    assert any(ODD_NAME.decode(errors="replace") in event["name"] for event in events)

    save_with_odd_names("(float[2] x) => (NAME) { NAME = Neg(z) }")
    assert_refused([path], f"m.onnx: error: node '{PRINTED_NAME}': input 'z' is not defined\n")


def test_random_token_ids_and_masks_are_valid():
    model = parse("""(int64[50,2] ids, int32[50,2] kinds, int64[50,2] mask) => (y, ids, kinds, mask)
        <int64[2] same = {50, 2}, float[1] single = {0.5}> {
        reshaped = Reshape(ids, same)
        words = Gather(table, reshaped)
        others = Gather(single, kinds)
        y = Add(words, others)
    }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.arange(9.0, dtype="f"), "table"))
    y, ids, kinds, mask = run_all(save(model))
    assert set(ids.flat) == set(range(9)) and not kinds.any()
    assert set(mask.flat) == {0, 1} and mask.any(axis=1).all()
    np.testing.assert_array_equal(y, ids + 0.5)
