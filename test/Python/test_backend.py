"""ONNX's standard interface."""

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal
from small_models import PAIR, check_layer, get_rows, make_layer, parse

from nnopt import backend

A, B = np.float32([[5, 7]]), np.float32([[1, 2]])


def test_prepare():
    prepared = backend.prepare(PAIR, threads=1, rtol=0.1)
    for inputs in [A, B], {"b.1": B, "a": A}:
        results = prepared.run(inputs)
        assert_array_equal(results[0], A + B)
        assert_array_equal(results["difference"], A - B)


def test_run_model():
    (result,) = backend.run_model(make_layer(), get_rows(2))
    check_layer(result, get_rows(2))


def test_run_node():
    node = onnx.helper.make_node("Reshape", ["x", "shape"], ["y"])
    (result,) = backend.run_node(node, [A, np.int64([2, 1])])
    assert_array_equal(result, A.T, strict=True)


def test_says_what_it_cannot_run():
    assert backend.supports_device("CPU") and not backend.supports_device("CUDA:0")
    assert backend.is_compatible(PAIR)
    assert not backend.is_compatible(parse("(float[2] x) => (float[2] y) { y = ImageDecoder(x) }"))
    with pytest.raises(ValueError, match="not on 'CUDA'"):
        backend.prepare(PAIR, "CUDA")
