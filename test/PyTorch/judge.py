"""Compares nnopt's back end with eager mode."""

import contextlib
import copy
import warnings

import torch
from torch.utils._pytree import tree_leaves, tree_map

TOLERANCES = {
    torch.float16: {"rtol": 4e-3, "atol": 4e-3},
    torch.bfloat16: {"rtol": 3e-2, "atol": 3e-2},
    torch.float32: {"rtol": 1e-4, "atol": 1e-5},
    torch.float64: {"rtol": 1e-10, "atol": 1e-11},
}


@contextlib.contextmanager
def nothing_left_to_pytorch():
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "nnopt leaves")
        yield


def assert_same(actual, expected):
    for got, wanted in zip(tree_leaves(actual), tree_leaves(expected), strict=True):
        tolerance = TOLERANCES.get(getattr(wanted, "dtype", None), {})
        torch.testing.assert_close(got, wanted, equal_nan=True, **tolerance)


def clone(values):
    return tree_map(lambda x: copy.deepcopy(x) if isinstance(x, torch.Tensor) else x, values)


def check(function, *inputs, **options):
    """Runs both on copies of the inputs, and compares the results and those copies."""
    ours, theirs = clone(inputs), clone(inputs)
    compiled = torch.compile(function, backend="nnopt", fullgraph=True, **options)
    with torch.no_grad(), nothing_left_to_pytorch():
        actual, expected = compiled(*ours), function(*theirs)
    assert_same((actual, ours), (expected, theirs))
    return actual, expected


def run_step(function, inputs):
    """Returns the results, and the gradients of the inputs and of a module's parameters."""
    inputs = [x.clone().requires_grad_(x.is_floating_point()) for x in inputs]
    torch.manual_seed(1)
    results = tree_leaves(function(*inputs))
    torch.manual_seed(2)
    sum((result * torch.randn(result.shape)).sum() for result in results).backward()
    parameters = function.parameters() if isinstance(function, torch.nn.Module) else ()
    return results, [x.grad for x in [*inputs, *parameters]]


def check_gradients(function, *inputs, **options):
    """Also compares the buffers of a module, which a step may change."""
    twin = copy.deepcopy(function)
    with nothing_left_to_pytorch():
        actual = run_step(torch.compile(twin, backend="nnopt", fullgraph=True, **options), inputs)
    expected = run_step(function, inputs)
    assert_same(actual[0], expected[0])
    # A gradient is a long sum, whose error goes with its terms.
    scale = max(grad.abs().max().item() for grad in expected[1] if grad is not None)
    torch.testing.assert_close(actual[1], expected[1], rtol=1e-4, atol=1e-5 * max(scale, 1))
    if isinstance(function, torch.nn.Module):
        assert_same(list(twin.buffers()), list(function.buffers()))
