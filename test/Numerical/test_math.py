"""Vectorised math functions, over the whole range of floats, against float64."""

import math

import numpy as np
import pytest

FUNCTIONS = {
    "cos": np.cos,
    "erf": np.vectorize(math.erf),
    "exp": np.exp,
    "expm1": np.expm1,
    "log": np.log,
    "log1p": np.log1p,
    "sin": np.sin,
    "tanh": np.tanh,
}
MAX_ULP = 8

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def sample(dtype):
    """Returns special values, numbers of every magnitude, and many where the curves bend."""
    info = np.finfo(dtype)
    generator = np.random.default_rng(0)
    special = [0, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal, 1, 2, 3, 0.5]
    powers = generator.uniform(info.minexp - info.nmant, info.maxexp, 20000)
    spread = [np.exp2(powers), np.linspace(0, 10, 20001), np.linspace(10, 760, 5000)]
    positive = np.concatenate([special, *spread]).astype(dtype)
    return np.concatenate([positive, -positive])


def assert_within_ulp(label, x, got, exact):
    wanted = exact.astype(got.dtype)
    allowed = MAX_ULP * np.spacing(np.abs(wanted))
    same = (got == wanted) | (np.isnan(got) & np.isnan(wanted))
    wrong = ~same & ~(np.abs(got - exact) <= allowed)
    assert not wrong.any(), f"{label}({x[wrong][:5]}) is {got[wrong][:5]}, not {wanted[wrong][:5]}"


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_functions_in_generated_loops(f, dtype):
    x = sample(dtype)
    value = f.feed(x)
    for name in FUNCTIONS:
        f.output(f.loop(f"math.{name}", value))
    results = f.runner.run(f.save(), f.inputs)
    for (name, function), got in zip(FUNCTIONS.items(), results, strict=True):
        assert_within_ulp(name, x, got, function(x.astype(np.float64)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_powers(f, dtype):
    x = sample(dtype)
    value = f.feed(x)
    varying = np.resize(np.array([0, -1, 2.5, 3, np.inf, np.nan, -0.3], dtype), x.shape)
    exponents = [np.array(number, dtype) for number in (2, 3, 4, 0.5, -0.75)]
    f.output(f.op("pow", [value, f.feed(varying)]))
    for exponent in exponents:
        f.output(f.op("pow", [value, f.constant(exponent)]))
    results = f.runner.run(f.save(), f.inputs)
    for exponent, got in zip([varying, *exponents], results, strict=True):
        # NumPy takes a square root for a scalar exponent of 0.5, which differs at -inf.
        exact = np.power(x.astype(np.float64), np.full(x.shape, exponent, np.float64))
        assert_within_ulp(f"pow {exponent}", x, got, exact)


def test_composed_functions(f):
    x = sample(np.float64)
    value = f.feed(x)
    f.output(f.op("sigmoid", [value]))
    f.output(f.op("softplus", [value]))
    sigmoid, softplus = f.runner.run(f.save(), f.inputs)
    assert_within_ulp("sigmoid", x, sigmoid, 1 / (1 + np.exp(-x)))
    assert_within_ulp("softplus", x, softplus, np.logaddexp(0, x))
