"""One compilation serves every size."""

import pickle
import resource
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from small_models import (
    DECODER,
    PAIR,
    SQUEEZE,
    WEIGHTS,
    check_layer,
    get_resident_bytes,
    get_rows,
    make_copy,
    make_layer,
    parse,
)

import nnopt

RNG = np.random.default_rng(0)
F32 = np.dtype("float32")
NETWORK = parse(
    """(float[N,3,H,W] x) => (float[N,8,?,?] y) {
      a = Conv<pads=[1,1,1,1], strides=[2,2]>(x, first)
      b = Relu(a)
      c = Conv<pads=[1,1,1,1]>(b, second)
      y = Add(b, c)
    }""",
    first=RNG.standard_normal((8, 3, 3, 3), np.float32),
    second=RNG.standard_normal((8, 8, 3, 3), np.float32),
)
# The sum can be fused into the product, unless that has one row and `z` has more.
RESIDUAL = parse(
    "(float[N,64] x, float[M,48] z) => (float[?,48] y) { a = MatMul(x, w) y = Add(a, z) }",
    w=WEIGHTS,
)


def check_residual(model, rows, other_rows):
    x, z = get_rows(rows), get_rows(other_rows, seed=2)[:, :48]
    assert_allclose(model(x, z), x @ WEIGHTS + z, 1e-4, 1e-5, strict=True)


def test_compiles_once(compiled_shapes):
    layer = nnopt.compile(make_layer())
    assert compiled_shapes == [(-1, 64)]
    for rows in 1, 300, 0, 2, 17, 1:
        check_layer(layer(get_rows(rows)), get_rows(rows))
    assert len(compiled_shapes) == 1


def test_threads_use_different_sizes_at_once(compiled_shapes):
    sizes = [(1 + i % 3, 3, 1 + 7 * i % 40, 1 + 11 * i % 50) for i in range(60)]
    images = [RNG.standard_normal(shape, np.float32) for shape in sizes]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(nnopt.compile(NETWORK, threads=1), images))
    assert len(compiled_shapes) == 1
    session = onnxruntime.InferenceSession(NETWORK.SerializeToString())
    for result, x in zip(results, images, strict=True):
        assert_allclose(result, session.run(None, {"x": x})[0], 1e-4, 1e-3, strict=True)


def test_input_shapes_may_fix_only_some_dimensions(compiled_shapes):
    model = nnopt.compile(NETWORK, input_shapes={"x": (1, 3, None, 8)})
    assert model.inputs[0].shape == (1, 3, "H", 8)
    for height in 4, 10:
        assert model(np.ones((1, 3, height, 8), F32)).shape == (1, 8, height // 2, 4)
    with pytest.raises(ValueError, match="must have the shape"):
        model(np.ones((2, 3, 4, 8), F32))
    assert compiled_shapes == [(1, 3, -1, 8)]


def test_an_input_without_a_rank_compiles_once_for_each(compiled_shapes):
    model = nnopt.compile(parse("(float[] x) => (y) { y = Neg(x) }"))
    for shape in (2,), (2, 3), (5,), (1, 4):
        assert_array_equal(model(np.ones(shape, F32)), -np.ones(shape, F32), strict=True)
    assert compiled_shapes == [(-1,), (-1, -1)]
    assert model.outputs == (nnopt.TensorSpec("y", F32, None),)


def test_describes_its_outputs():
    assert nnopt.compile(make_layer()).outputs == (nnopt.TensorSpec("y", F32, ("N", 48)),)
    fixed = nnopt.compile(PAIR, input_shapes={"a": (3, 2)})
    assert fixed.outputs == tuple(nnopt.TensorSpec(x, F32, (3, 2)) for x in ("sum", "difference"))


def test_what_cannot_be_open_says_why():
    squeeze = nnopt.compile(SQUEEZE)
    assert squeeze.outputs == (nnopt.TensorSpec("y", F32, None),)
    with pytest.raises(ValueError, match="give input_shapes"):
        squeeze.explain()
    squeeze(get_rows(2))
    assert "open sizes are refused: model: error: node 'y'" in squeeze.explain()
    with pytest.raises(nnopt.Error, match="node 'y'"):
        squeeze.save("m.so", dynamic=True)


def test_foreign_ir_compiles_for_each_shape():
    Path("m.mlir").write_text("""
      func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
        %y = math.absf %x : tensor<?xf32>
        return %y : tensor<?xf32>
      }""")
    model = nnopt.compile("m.mlir")
    assert model.outputs == (nnopt.TensorSpec("result0", F32, (None,)),)
    for x in [-1], [2, -3]:
        assert_array_equal(model.run({"arg0": x})["result0"], np.abs(x))


def test_the_general_variant_waits_until_it_is_needed(compiled_shapes):
    model = nnopt.compile(RESIDUAL)
    for rows in (3, 3), (1, 1), (4, 1):
        check_residual(model, *rows)
    assert len(compiled_shapes) == 1
    for rows in (1, 5), (2, 2), (1, 7), (1, 0):
        check_residual(model, *rows)
    assert compiled_shapes == [(-1, 64)] * 2


def test_sizes_that_do_not_fit():
    model = nnopt.compile(RESIDUAL)
    with pytest.raises(nnopt.Error, match=r"node 'y'.*input 'x' is 2x64; input 'z' is 3x48"):
        check_residual(model, 2, 3)
    check_residual(model, 2, 2)


@pytest.mark.parametrize("result", ["y = Neg(a)", "b = Softmax<axis=0>(a) y = ReduceMax(b)"])
def test_sizes_that_pass_the_memory_limit(result):
    graph = f"(float[N,1] u, float[1,M] v) => (y) {{ a = MatMul(u, v) {result} }}"
    model, column = nnopt.compile(parse(graph)), np.ones((1 << 20, 1), F32)
    with pytest.raises(nnopt.Error, match=r"node '[aby]'.*out of memory.*input 'u' is 1048576x1"):
        model(column, column.T)
    assert_array_equal(abs(model(column[:1], column[:1])), [[1]])


@pytest.mark.parametrize(
    ("source", "shapes"),
    [
        (NETWORK, [(2, 3, 30, 22)]),
        (DECODER, [(3, 2, 5, 16), (3, 2, 9, 16), (3, 2, 9, 16)]),
    ],
)
def test_profile_counts_the_work_of_its_call(source, shapes):
    model, inputs = nnopt.compile(source), [np.ones(shape, F32) for shape in shapes]
    names = (spec.name for spec in model.inputs)
    fixed = nnopt.compile(source, input_shapes=dict(zip(names, shapes, strict=True)))
    layers, expected = model.profile(*inputs), fixed.profile(*inputs)
    assert not any("~" in layer.shapes for layer in layers)
    assert max(layer.flops for layer in layers) == max(layer.flops for layer in expected)


def test_save_keeps_dimensions_open():
    model = nnopt.compile(RESIDUAL)
    check_residual(model, 2, 2)
    model.save("m.so", dynamic=True)
    loaded = nnopt.load("m.so")
    assert (loaded.inputs, loaded.outputs) == (model.inputs, model.outputs)
    for copy in loaded, pickle.loads(pickle.dumps(loaded)), pickle.loads(pickle.dumps(model)):
        for rows in (3, 3), (1, 5), (0, 0):
            check_residual(copy, *rows)

    model.save("m.so", {"z": (4, 48)}, dynamic=True)
    assert [spec.shape for spec in nnopt.load("m.so").inputs] == [("N", 64), (4, 48)]


def test_results_reuse_memory_only_once_they_are_freed():
    copy, x = nnopt.compile(make_copy(), threads=1), np.arange(200_000, dtype=F32)
    kept = copy(x)[5:]
    copy(-x)
    faults = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
    for size in range(100_000, 200_000, 1000):
        copy(x[size % 7 : size])
    # Fresh memory would take over a hundred for each call.
    assert resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - faults < 1000
    del copy
    assert_array_equal(kept, x[5:])


def test_freed_results_are_not_hoarded():
    copy, x = nnopt.compile(make_copy(), threads=1), np.ones(1 << 20, F32)
    results = [copy(x) for _ in range(30)]
    before = get_resident_bytes()
    results.clear()
    assert before - get_resident_bytes() > 20 * x.nbytes


def test_memory_is_flat_over_many_sizes():
    model = nnopt.compile(NETWORK, threads=1)
    for height in range(60, 0, -1):
        if height == 40:
            before = get_resident_bytes()
        for width in range(1, 61):
            model(np.zeros((1, 3, height, width), F32))
    assert get_resident_bytes() - before < 16 << 20
