"""The Attention operator, against the text of ONNX 1.24 written out in NumPy."""

import numpy as np
import pytest

BATCH, HEADS, QUERIES, KEYS, DEPTH = 2, 2, 4, 6, 8


def attend(query, key, value, visible, cap=0):
    """Returns the result and the weights. A query that sees no key gives zeros."""
    scores = query.astype(float) @ key.swapaxes(-1, -2) / np.sqrt(DEPTH)
    powers = np.where(visible, np.exp(cap * np.tanh(scores / cap) if cap else scores), 0)
    weights = powers / np.maximum(powers.sum(-1, keepdims=True), 1e-300)
    return weights @ value, weights


def get_distances(offset):
    """Returns how far each key lies after each query, whose positions start at `offset`."""
    return np.arange(KEYS) - (np.arange(QUERIES)[:, None] + np.reshape(offset, (-1, 1, 1, 1)))


@pytest.fixture
def arrays(g):
    g.opset = 25
    return [g.random.normal(BATCH, HEADS, length, DEPTH) for length in (QUERIES, KEYS, KEYS)]


def test_rows_that_see_no_key_are_zero(g, arrays):
    visible = g.random.normal(BATCH, 1, QUERIES, KEYS) > 0
    visible[0, 0, 1] = visible[1, 0, 3] = False
    # With left padding, the first queries of a causal model see nothing.
    padded = np.arange(KEYS) >= np.reshape([2, 0], (BATCH, 1, 1, 1))
    operands = list(map(g.feed, arrays))
    g.op("Attention", *operands, g.feed(visible))
    g.op("Attention", *operands, visible)
    g.op("Attention", *operands, g.feed(np.where(visible, 0, -np.inf).astype(np.float32)))
    g.op("Attention<is_causal=1>", *operands, g.feed(padded))
    g.ops(4, "Attention<softcap=2.0, qk_matmul_output_mode=3>", *operands, g.feed(visible))
    capped, weights = attend(*arrays, visible, cap=2)
    causal = attend(*arrays, padded & (get_distances(0) <= 0))[0]
    g.check([*[attend(*arrays, visible)[0]] * 3, causal, capped, *arrays[1:], weights])


def test_queries_are_the_last_of_a_static_cache(g, arrays):
    # The second sequence has fewer keys than queries.
    lengths = np.array([5, 2])
    distances = get_distances(lengths - QUERIES)
    valid = np.arange(KEYS) < lengths.reshape(BATCH, 1, 1, 1)
    operands = [*map(g.feed, arrays), None, None, None, g.feed(lengths)]
    g.op("Attention", *operands)
    g.op("Attention<is_causal=1>", *operands)
    g.op("Attention<left_window_size=1>", *operands)
    masks = valid, valid & (distances <= 0), valid & (distances >= -1)
    g.check([attend(*arrays, visible)[0] for visible in masks])


@pytest.mark.parametrize("past", [0, 2])
def test_windows(g, arrays, past):
    query, key, value = arrays
    operands = [g.feed(query), g.feed(key[:, :, past:]), g.feed(value[:, :, past:])]
    if past:
        operands += [None, g.feed(key[:, :, :past]), g.feed(value[:, :, :past])]
    distances = get_distances(past)
    windows = {
        "left_window_size=0, right_window_size=0": distances == 0,
        "left_window_size=2, right_window_size=1": (distances >= -2) & (distances <= 1),
        "left_window_size=-1, right_window_size=1": distances <= 1,
        "left_window_size=1, right_window_size=3, is_causal=1": np.isin(distances, [-1, 0]),
        f"left_window_size={2**63 - 1}": True,
    }
    for attributes in windows:
        g.op(f"Attention<{attributes}>", *operands)
    g.check([attend(*arrays, visible)[0] for visible in windows.values()])


def test_a_window_may_pass_the_last_key(g, arrays):
    query, key, value = arrays[0], arrays[1][:, :, :2], arrays[2][:, :, :2]
    g.op("Attention<left_window_size=1>", *map(g.feed, (query, key, value)))
    g.check([attend(query, key, value, get_distances(0)[..., :2] >= -1)[0]])
