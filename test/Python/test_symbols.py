"""How the shapes of some inputs narrow those of the others."""

import pytest
from small_models import parse

import nnopt

MODEL = parse("""(float[N,2] a, float[N,M] b, float[N,M,?] c) =>
    (float[N,2] x, float[N,M] y, float[N,M,?] z) { x = Neg(a) y = Neg(b) z = Neg(c) }""")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"a": (3, 2)}, [(3, 2), (3, "M"), (3, "M", None)]),
        ({"a": (3, 2), "b": (3, 0)}, [(3, 2), (3, 0), (3, 0, None)]),
        ({"a": (3, 2), "b": (4, 5)}, [(3, 2), (4, 5), ("N", 5, None)]),
    ],
)
def test_symbols_take_the_sizes_that_agree(given, expected):
    assert [spec.shape for spec in nnopt.compile(MODEL, input_shapes=given).inputs] == expected


@pytest.mark.parametrize("shape", [(3,), (3, 3), (-1, 2), (2**63, 2)])
def test_shape_must_fit(shape):
    with pytest.raises(ValueError, match=r"'a' must have the shape \('N', 2\), not"):
        nnopt.compile(MODEL, input_shapes={"a": shape})
