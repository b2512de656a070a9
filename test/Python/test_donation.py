"""Caches that grow, with and without `donate`."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from small_models import DECODER, PAIR, parse

import nnopt

CACHES = {"keys": "all_keys", "values": "all_values"}
RNG = np.random.default_rng(0)


def get_tokens(count, batch=2):
    return RNG.standard_normal((batch, 2, count, 16), np.float32)


def step(model, x, keys, values):
    """Checks the results against NumPy's, and returns the caches."""
    all_keys, all_values = np.float32(
        [np.concatenate(pair, 2) for pair in ((keys, x), (values, -x))]
    )
    weights = np.exp(np.float64(x) @ all_keys.swapaxes(2, 3))
    y, *caches = model(x, keys, values)
    assert_allclose(y, weights / weights.sum(3, keepdims=True) @ all_values, 1e-4, 1e-5)
    assert_array_equal(caches, [all_keys, all_values], strict=True)
    return caches


@pytest.fixture(scope="module")
def donating():
    return nnopt.compile(DECODER, donate=CACHES)


def start(model, count=5):
    return step(model, get_tokens(count), get_tokens(0), get_tokens(0))


def test_without_donation_nothing_is_shared():
    model = nnopt.compile(DECODER, threads=2)
    # The copy of so long a past is threaded.
    caches = get_tokens(700), get_tokens(700)
    for count in 1, 0, 3:
        past, caches = caches, step(model, get_tokens(count), *caches)
        assert caches[0].flags.c_contiguous and not np.shares_memory(past[0], caches[0])


def test_a_donated_cache_seldom_moves(donating):
    caches, moves = start(donating), 0
    for _ in range(300):
        past, caches = caches, step(donating, get_tokens(1), *caches)
        moves += not all(map(np.shares_memory, past, caches))
    assert 1 <= moves <= 6


def test_a_past_may_be_extended_twice(donating):
    past = start(donating)
    first = step(donating, get_tokens(2), *past)
    expected = np.copy(first)
    second = step(donating, get_tokens(1), *past)
    step(donating, get_tokens(1), *(cache[:, :, :3] for cache in first))
    step(donating, get_tokens(1), *second)
    assert_array_equal(first, expected)


@pytest.mark.parametrize(
    "disguise",
    [
        lambda cache: cache[::-1],
        lambda cache: cache.swapaxes(0, 1),
        lambda cache: cache[[1, 0]],
        np.ndarray.view,
        np.ndarray.copy,
        np.float64,
    ],
)
def test_caches_as_users_rearrange_them(donating, disguise):
    step(donating, get_tokens(1), *map(disguise, start(donating)))


def test_one_array_for_two_caches(donating):
    keys, _ = start(donating)
    step(donating, get_tokens(1), keys, keys)


def test_a_step_of_no_tokens(donating):
    own = get_tokens(3)
    assert not np.shares_memory(step(donating, get_tokens(0), own, own)[0], own)
    step(donating, get_tokens(1), *step(donating, get_tokens(0), *start(donating)))


def test_a_failed_step_leaves_the_cache(donating):
    past = start(donating)
    with pytest.raises(nnopt.Error, match="node 'all_"):
        donating(get_tokens(1, batch=3), *past)
    assert np.shares_memory(step(donating, get_tokens(1), *past)[0], past[0])


def test_only_the_named_inputs_are_donated():
    model = nnopt.compile(DECODER, donate={"values": "all_values"})
    past = start(model)
    assert list(map(np.shares_memory, past, step(model, get_tokens(1), *past))) == [False, True]


def test_libraries_and_pickles(donating):
    donating.save("m.so", dynamic=True)
    for model in nnopt.load("m.so", donate=True), pickle.loads(pickle.dumps(donating)):
        past = start(model)
        assert all(map(np.shares_memory, past, step(model, get_tokens(1), *past)))


def test_an_input_that_nothing_extends_stays_as_it_is():
    a = np.float32([[5, 7]])
    assert_array_equal(nnopt.compile(PAIR, donate={"a": "sum"})(a, a)[0], [[10, 14]])
    assert_array_equal(a, [[5, 7]])


@pytest.mark.parametrize(
    ("donate", "message"),
    [({"c": "sum"}, "no input 'c'"), ({"a": "c"}, "no output 'c'"), (["a"], "bool or a mapping")],
)
def test_wrong_donations(donate, message):
    with pytest.raises(TypeError, match=message):
        nnopt.compile(PAIR, donate=donate)


@pytest.mark.parametrize("donate", [False, True])
@pytest.mark.parametrize("rows", ["2", "N"])
def test_a_reader_may_fix_the_length_of_a_cache(rows, donate):
    weights = RNG.standard_normal((4, 3), np.float32)
    text = f"""(float[{rows},P] past, float[{rows},1] x) => (float[?,?] all, float[?,?] y) {{
      all = Concat<axis=1>(past, x)
      y = MatMul(all, w)
    }}"""
    model = nnopt.compile(parse(text, w=weights), donate=donate)
    for _ in range(3):
        expected = RNG.standard_normal((2, 4), np.float32)
        joined, y = model(expected[:, :3], expected[:, 3:])
        assert_array_equal(joined, expected)
        assert_allclose(y, expected @ weights, 1e-5, 1e-6)
