"""nnopt.InferenceSession, beside the class that it stands in for."""

import os
import queue
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from small_models import PAIR, WEIGHTS, check_layer, get_rows, make_copy, make_layer, parse

import nnopt

A, B = np.float32([[1, 2], [3, 4]]), np.float32([[10, 20], [30, 40]])
FEED = {"a": A, "b.1": B}
PAIR_BYTES = PAIR.SerializeToString()
LAYER_BYTES = make_layer().SerializeToString()
# Old exporters list each weight among the inputs.
OVERRIDABLE = parse(
    "(float[N,2] x, float[2] w) => (float[N,2] y) { y = Mul(x, w) }", w=np.float32([2, 3])
).SerializeToString()


@pytest.fixture
def ort():
    return pytest.importorskip("onnxruntime")


def describe(session):
    return [
        [(each.name, each.type, each.shape) for each in tensors]
        for tensors in (session.get_inputs(), session.get_outputs())
    ]


def check_equal(actual, expected):
    assert type(actual) is list
    for one, other in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(one, other, strict=True)


@pytest.mark.parametrize("model", ["m.onnx", Path("m.onnx"), PAIR_BYTES], ids=type)
def test_run(model):
    onnx.save(PAIR, "m.onnx")
    session = nnopt.InferenceSession(model, providers=["CPUExecutionProvider"])
    assert session._model_path == (None if model is PAIR_BYTES else "m.onnx")
    for names in None, []:
        check_equal(session.run(names, FEED), [A + B, A - B])
    check_equal(session.run(("difference", "sum"), {"b.1": B, "a": A.tolist()}), [A - B, A + B])
    check_equal(session.run(output_names=["sum"], input_feed={**FEED, "c": None}), [A + B])


def test_needs_no_onnxruntime():
    onnx.save(PAIR, "m.onnx")
    script = """if True:
        import sys
        sys.modules["onnxruntime"] = sys.modules["onnx"] = None
        import nnopt
        session = nnopt.InferenceSession("m.onnx", threads=1)
        assert session.run(["sum"], {"a": [[1, 2]], "b.1": [[3, 4]]})[0].tolist() == [[4, 6]]
        assert session.get_modelmeta().graph_name == "g"
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_types_are_spelled_alike(ort):
    for element in "float", "double", "float16", "bfloat16", "bool", "int8", "uint16", "int64":
        model = make_copy(element).SerializeToString()
        assert describe(nnopt.InferenceSession(model)) == describe(ort.InferenceSession(model))


def test_shapes_are_spelled_alike(ort):
    model = parse("""(float[N,?,3] x, float[1,2] odd, int64 k) =>
        (float[M,Q,R] named, float[?,?,?] unnamed, float[] unranked, int64 scalar) {
      named = Neg(x)  unnamed = Relu(x)  unranked = Abs(x)  scalar = Neg(k)
    }""")
    first, second = model.graph.input[1].type.tensor_type.shape.dim
    first.dim_value, second.dim_param = -1, "?"
    ours = describe(nnopt.InferenceSession(model.SerializeToString()))
    theirs = describe(ort.InferenceSession(model.SerializeToString()))
    # Only ONNX Runtime passes symbols on to outputs for which the file has none.
    for _, _, shape in theirs[1][1:3]:
        shape[0] = None
    assert ours == theirs
    assert ours[0][1] == ("odd", "tensor(float)", [None, "?"])


@pytest.mark.parametrize("is_filled", [False, True])
def test_metadata(ort, is_filled):
    model = make_layer()
    if is_filled:
        model.producer_name, model.domain, model.model_version = "maker", "org.example", 7
        model.doc_string, model.graph.doc_string = "About the model", "About the graph"
        onnx.helper.set_model_props(model, {"character": "a\n中\n", "empty": ""})
    ours = nnopt.InferenceSession(model.SerializeToString()).get_modelmeta()
    theirs = ort.InferenceSession(model.SerializeToString()).get_modelmeta()
    assert vars(ours) == {name: getattr(theirs, name) for name in dir(theirs) if name[0] != "_"}


def test_a_scalar_may_have_dimensions():
    model = parse("(float[N,2] x, float k) => (float[N,2] y) { y = Mul(x, k) }")
    session = nnopt.InferenceSession(model.SerializeToString())
    for k in np.array(2, np.float32), np.float32([2]), [2.0]:
        check_equal(session.run(None, {"x": A, "k": k}), [2 * A])


def test_mistakes():
    session = nnopt.InferenceSession(PAIR_BYTES)
    for names, feed, message in [
        (None, {"a": A}, r"Required inputs \(\['b.1'\]\) are missing"),
        (None, {**FEED, "c": A}, "no input 'c'"),
        (["product"], FEED, "no output 'product'"),
        (None, {**FEED, "a": A[0]}, "must have the shape"),
    ]:
        with pytest.raises(ValueError, match=message):
            session.run(names, feed)
    with pytest.raises(FileNotFoundError):
        nnopt.InferenceSession("missing.onnx")
    with pytest.raises(nnopt.Error, match="not an ONNX model"):
        nnopt.InferenceSession(b"nonsense")
    with pytest.raises(TypeError, match="expected a path"):
        nnopt.InferenceSession(3)


def test_providers():
    cpu = "CPUExecutionProvider"
    nnopt.InferenceSession(PAIR_BYTES, None, [(cpu, {"arena_extend_strategy": "kSameAsRequested"})])
    with pytest.warns(UserWarning, match="does not use .*CUDA"):
        session = nnopt.InferenceSession(PAIR_BYTES, None, ["CUDAExecutionProvider", cpu], [{}, {}])
    session.set_providers([cpu])
    assert (session.get_providers(), session.get_provider_options()) == ([cpu], {cpu: {}})
    session.set_providers(cpu)
    session.set_providers([cpu], [])
    with pytest.raises(ValueError, match="sequence"):
        session.set_providers({cpu})


def test_a_negative_thread_count_is_the_default():
    session = nnopt.InferenceSession(PAIR_BYTES, SimpleNamespace(intra_op_num_threads=-1))
    check_equal(session.run(None, FEED), [A + B, A - B])


@pytest.mark.parametrize(
    "nodes",
    [
        "w = Constant<value = float[2] {1, 2}>() y = Add(x, w)",
        """y = If<then_branch = a () => (float[2] p) <float[2] w = {1, 2}> { p = Add(x, w) },
                  else_branch = b () => (float[2] q) { q = Neg(x) }>(c)""",
    ],
    ids=["constant", "subgraph"],
)
def test_inner_weights_cannot_be_replaced(ort, nodes):
    model = parse(f"(bool c, float[2] x) => (float[2] y) {{ {nodes} }}").SerializeToString()
    options, other = ort.SessionOptions(), ort.OrtValue.ortvalue_from_numpy(B[0])
    session = nnopt.InferenceSession(model, options)
    check_equal(session.run(None, {"c": np.array(True), "x": A[0]}), [2 * A[0]])
    options.add_initializer("w", other)
    with pytest.raises(ValueError, match="weight 'w'"):
        nnopt.InferenceSession(model, options)


def test_options_of_any_class_and_keywords():
    options = SimpleNamespace(intra_op_num_threads=3)
    session = nnopt.InferenceSession(LAYER_BYTES, options, strict_math=True, enable_fallback=0)
    settings = session._InferenceSession__model._code.settings
    assert (settings.threads, settings.strict_math) == (3, True)
    assert session.get_session_options() is options


def test_onnxruntime_options(ort, monkeypatch):
    monkeypatch.setattr(ort, "InferenceSession", nnopt.InferenceSession)
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.enable_profiling = 3, True
    options.optimized_model_filepath = "optimised.onnx"
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.add_free_dimension_override_by_name("N", 5)
    with pytest.warns(UserWarning, match="writes no file"):
        session = ort.InferenceSession(LAYER_BYTES, options)
    assert not os.listdir()
    assert (options.intra_op_num_threads, options.enable_profiling) == (3, True)
    assert session._InferenceSession__model._code.settings.threads == 3
    assert [each[0][2] for each in describe(session)] == [[5, 64], [5, 48]]
    check_layer(session.run(None, {"x": get_rows(5)})[0], get_rows(5))
    # Optimum does this with every session.
    with pytest.raises(TypeError, match=r"use session\.io_binding"):
        session.run_with_iobinding(ort.IOBinding(session))


def test_other_weights_are_refused(ort):
    other = ort.OrtValue.ortvalue_from_numpy(-WEIGHTS)
    for change, message in [
        (lambda options: options.add_initializer("w", other), "weight 'w'"),
        (lambda options: options.add_external_initializers(["w"], [other]), "may replace"),
        (
            lambda options: options.add_session_config_entry(
                "session.model_external_initializers_file_folder_path", "elsewhere"
            ),
            "does not take",
        ),
    ]:
        options = ort.SessionOptions()
        change(options)
        with pytest.raises(ValueError, match=message):
            nnopt.InferenceSession(LAYER_BYTES, options)


def test_an_initializer_cannot_be_fed(ort):
    session = nnopt.InferenceSession(OVERRIDABLE)
    assert describe(session) == describe(ort.InferenceSession(OVERRIDABLE))
    options, other = ort.RunOptions(), np.float32([5, 6])
    check_equal(session.run(None, {"x": A}, options), [A * np.float32([2, 3])])
    with pytest.raises(ValueError, match="'w' has an initializer"):
        session.run(None, {"x": A, "w": other})

    file, adapter = ort.AdapterFormat(), ort.LoraAdapter()
    file.set_parameters({"w": ort.OrtValue.ortvalue_from_numpy(other)})
    file.export_adapter("w.onnx_adapter")
    adapter.Load("w.onnx_adapter")
    options.add_active_adapter(adapter)
    with pytest.raises(ValueError, match="an active adapter"):
        session.run(None, {"x": A}, options)


def test_terminate():
    with pytest.raises(nnopt.Error, match="terminate"):
        nnopt.InferenceSession(PAIR_BYTES).run(None, FEED, SimpleNamespace(terminate=True))


def test_run_async():
    session, calls = nnopt.InferenceSession(PAIR_BYTES), queue.Queue()
    session.run_async(["sum"], FEED, lambda *arguments: calls.put(arguments), "mine")
    results, user_data, error = calls.get(timeout=60)
    check_equal(results, [A + B])
    assert (user_data, error) == ("mine", "")
    session.run_async(["sum"], {}, lambda *arguments: calls.put(arguments), None)
    assert "missing" in calls.get(timeout=60)[2]


def test_ort_values(ort):
    session = nnopt.InferenceSession(PAIR_BYTES)
    feed = {name: ort.OrtValue.ortvalue_from_numpy(array) for name, array in FEED.items()}
    check_equal([each.numpy() for each in session.run_with_ort_values(None, feed)], [A + B, A - B])

    binding, difference = session.io_binding(), np.zeros_like(A)
    for name, value in feed.items():
        binding.bind_ortvalue_input(name, value)
    binding.bind_ortvalue_output("difference", ort.OrtValue.ortvalue_from_numpy(difference))
    session.run_with_iobinding(binding)
    check_equal([difference, binding.get_outputs()[0].numpy()], [A - B, A - B])


def test_io_binding():
    session = nnopt.InferenceSession(PAIR_BYTES)
    binding, b, total = session.io_binding(), B.copy(), np.zeros_like(A)
    binding.bind_cpu_input("a", A)
    binding.bind_input("b.1", "cpu", 0, np.float32, b.shape, b.ctypes.data)
    binding.bind_output("difference")
    binding.bind_output("sum", "cpu", 0, np.float32, total.shape, total.ctypes.data)
    b *= 2
    session.run_with_iobinding(binding)
    check_equal([*binding.copy_outputs_to_cpu(), total], [A - b, A + b, A + b])

    binding.bind_output("sum", "cpu", 0, np.float32, (4,), total.ctypes.data)
    with pytest.raises(ValueError, match=r"its buffer is float32\[4\]"):
        session.run_with_iobinding(binding)
    with pytest.raises(ValueError, match="cannot bind memory on 'cuda'"):
        binding.bind_output("sum", "cuda")
