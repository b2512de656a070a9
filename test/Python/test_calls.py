"""What a model takes, returns and refuses."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal
from small_models import PAIR, check_layer, get_rows, make_copy, make_layer, parse

import nnopt

A, B = np.float32([[5, 7]]), np.float32([[1, 2]])


class Foreign:
    """An array that offers nothing but DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.fixture(scope="module")
def pair():
    return nnopt.compile(PAIR)


@pytest.fixture(scope="module")
def layer():
    return nnopt.compile(make_layer())


def test_by_position_or_name(pair):
    for results in pair(A, B), pair(A, **{"b.1": B}), pair(**{"b.1": B, "a": A}):
        assert isinstance(results, tuple)
        assert_array_equal(results, [A + B, A - B], strict=True)
    named = pair.run({"b.1": B, "a": A})
    assert list(named) == ["sum", "difference"]
    assert_array_equal(named["difference"], A - B)


def test_describes_its_inputs(pair):
    assert pair.inputs[1] == nnopt.TensorSpec("b.1", np.dtype("float32"), ("N", 2))
    fixed = nnopt.compile(PAIR, input_shapes={"a": (3, 2)})
    assert [spec.shape for spec in fixed.inputs] == [(3, 2), (3, 2)]


@pytest.mark.parametrize(
    "disguise",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        Foreign,
        lambda x: Foreign(np.asfortranarray(x)),
        lambda x: x.astype(">f4"),
        lambda x: x.astype(np.float64),
        lambda x: x[::-1].copy()[::-1],
        lambda x: np.frombuffer(x.tobytes(), np.float32).reshape(x.shape),
        lambda x: np.frombuffer(b"." + x.tobytes(), np.float32, offset=1).reshape(x.shape),
    ],
)
def test_arrays_as_users_have_them(layer, disguise):
    check_layer(layer(disguise(get_rows(3))), get_rows(3))


def test_results_are_the_callers_own():
    copy = nnopt.compile(make_copy())
    x = np.float32([1, 2])
    first = copy(x)
    x += 1
    copy(x)[:] = 0
    assert_array_equal(first, [1, 2])


def test_scalars_and_empty_arrays(layer):
    assert layer(get_rows(0)).shape == (0, 48)
    negate = nnopt.compile(parse("(float x) => (float y) { y = Neg(x) }"))
    assert_array_equal(negate(3), np.float32(-3), strict=True)


@pytest.mark.parametrize("element", ["bool", "int8", "uint16", "int64", "float16", "double"])
def test_element_types(element):
    x = np.array([0, 1, 100]).astype(element)
    assert_array_equal(nnopt.compile(make_copy(element))(x), x, strict=True)


@pytest.mark.parametrize("source", ["float", "double"])
@pytest.mark.parametrize("target", [np.float16, ml_dtypes.bfloat16])
def test_rounds_to_half_precision(source, target):
    code = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(target))
    graph = f"({source}[N] x) => ({target.__name__}[N] y) {{ y = Cast<to={code}>(x) }}"
    ties = 1 + np.arange(40) / 2**8
    x = np.float32([*ties, *-ties, *get_rows(1)[0], 0, 1e-40, 3.4e38, np.inf, np.nan])
    with np.errstate(over="ignore"):
        expected = x.astype(target)
    actual = nnopt.compile(parse(graph))(x)
    assert actual.dtype == target
    assert_array_equal(actual.astype(np.float32), expected.astype(np.float32))


def test_a_double_is_rounded_once():
    cast = nnopt.compile(parse("(double[N] x) => (bfloat16[N] y) { y = Cast<to=16>(x) }"))
    tie = 1 + 2.0**-8
    actual = cast([tie + 2.0**-40, tie - 2.0**-40, -tie - 2.0**-40, 1e300])
    assert_array_equal(actual.astype(float), [1 + 2.0**-7, 1, -1 - 2.0**-7, np.inf])


@pytest.mark.parametrize(
    ("ordered", "named", "error", "message"),
    [
        ([A], {}, TypeError, "input 'b.1' is missing"),
        ([A, B, B], {}, TypeError, "got 3 inputs, but the model takes 2"),
        ([A, B], {"a": A}, TypeError, "input 'a' is given twice"),
        ([A], {"c": B}, TypeError, r"no input 'c'; its inputs are \['a', 'b.1'\]"),
        ([A, B.astype(np.uint8)], {}, TypeError, "must have float32 elements, not uint8"),
        ([A, None], {}, TypeError, "must have float32 elements, not object"),
        ([A, [[1e300, 0]]], {}, ValueError, r"1e\+300 does not fit in float32"),
        ([A, B[0]], {}, ValueError, r"must have the shape \('N', 2\), not \(2,\)"),
        ([A.repeat(3, 0), B.repeat(2, 0)], {}, ValueError, "'N' is already 3: .* node 'sum'"),
    ],
)
def test_wrong_inputs(pair, ordered, named, error, message):
    with pytest.raises(error, match=message):
        pair(*ordered, **named)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"threads": 0}, ValueError, "threads must be at least 1"),
        ({"threads": 2.5}, TypeError, "threads must be an integer"),
        ({"cache_size": None}, TypeError, "cache_size must be an integer"),
        ({"input_shapes": {"x": [1.5]}}, TypeError, "integer"),
    ],
)
def test_wrong_options(options, error, message):
    with pytest.raises(error, match=message):
        nnopt.compile(make_copy(), **options)


def test_integers_must_fit():
    copy = nnopt.compile(make_copy("uint8"))
    assert_array_equal(copy(np.int64([255])), np.uint8([255]), strict=True)
    with pytest.raises(ValueError, match="-1 does not fit in uint8"):
        copy([-1])
    with pytest.raises(TypeError, match="not float64"):
        copy([1.5])


def test_a_failed_run_leaves_the_model_usable():
    graph = "(int64[1] i) => (float[1] y) { y = Gather(table, i) }"
    gather = nnopt.compile(parse(graph, table=np.float32([4, 5])))
    with pytest.raises(nnopt.Error, match="out of range"):
        gather([2])
    assert_array_equal(gather([1]), [5])


def test_names_are_any_bytes():
    model = nnopt.compile(make_copy().SerializeToString().replace(b"\x01x", b"\x01\xff"))
    assert_array_equal(model.run({model.inputs[0].name: [1]})["y"], [1])


def test_explain_and_profile():
    layer = nnopt.compile(make_layer())
    with pytest.raises(ValueError, match="give input_shapes"):
        layer.profile()
    for shapes in None, {"x": (2, 64)}:
        assert "ops merged as post-ops: 1" in layer.explain(shapes)
    (step,) = layer.profile(get_rows(5))
    assert step.nodes == ("a", "y")
    assert step.flops >= 2 * 5 * 64 * 48 and step.seconds > 0
    assert step.weight_bytes >= 2 * 64 * 48 and step.limit_seconds > 0
    assert step.spare_seconds == pytest.approx(step.seconds * max(1 - step.share_of_limit, 0))
    assert [again.flops for again in layer.profile()] == [step.flops]
