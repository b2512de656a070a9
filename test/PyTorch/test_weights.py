"""Weights are folded and packed, and yet never stale."""

import copy
import gc
import io
import weakref

import numpy as np
import pytest
import torch
from judge import assert_same, nothing_left_to_pytorch
from torch import nn, randn

from nnopt.torch._partition import _CALLS_BEFORE_PACKING


@pytest.fixture(autouse=True)
def strictly():
    with torch.no_grad(), nothing_left_to_pytorch():
        yield


def create_network():
    """The first weight is large enough to be watched, and the others are hashed."""
    return nn.Sequential(
        nn.Linear(256, 128), nn.BatchNorm1d(128), nn.ReLU(), nn.Linear(128, 3)
    ).eval()


def step(optimiser, **options):
    def change(model):
        for parameter in model.parameters():
            parameter.grad = torch.ones_like(parameter)
        optimiser(model.parameters(), lr=0.1, **options).step()

    return change


def update_statistics(model):
    model.train()(randn(8, 256) + 5)
    model.eval()


def replace_data(model):
    model[0].weight.data = randn(128, 256)


CHANGES = {
    "load-state-dict": lambda model: model.load_state_dict(create_network().state_dict()),
    "assign": lambda model: model.load_state_dict(create_network().state_dict(), assign=True),
    "sgd": step(torch.optim.SGD),
    "fused-adam": step(torch.optim.Adam, fused=True),
    "column-through-data": lambda model: model[0].weight.data[:, 77].add_(9),
    "small-through-data": lambda model: model[3].bias.data.add_(1),
    "numpy": lambda model: model[0].weight.detach().numpy().__imul__(2),
    "new-data": replace_data,
    "new-layer": lambda model: model.__setitem__(3, nn.Linear(128, 3)),
    "running-statistics": update_statistics,
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_result_follows(change):
    model, x = create_network(), randn(4, 256)
    compiled = torch.compile(model, backend="nnopt")
    before = compiled(x)
    for _ in range(2):
        CHANGES[change](model)
        assert_same(compiled(x), model(x))
    assert not torch.allclose(before, compiled(x))


def test_a_single_element_is_noticed():
    model, x = nn.Linear(512, 512), randn(1, 512)
    compiled = torch.compile(model, backend="nnopt")
    compiled(x)
    model.weight.data[301, 203] = 50
    assert_same(compiled(x), model(x))


def test_weights_in_memory_that_numpy_owns():
    model, x = nn.Linear(512, 512), randn(1, 512)
    array = randn(512, 512).numpy().copy()
    model.weight.data = torch.from_numpy(array)
    compiled = torch.compile(model, backend="nnopt")
    compiled(x)
    array *= 2
    assert_same(compiled(x) / 50, model(x) / 50)


def test_every_graph_of_a_model_notices():
    model, inputs = nn.Linear(256, 256), [randn(1, 256), randn(2, 3, 256)]
    compiled = torch.compile(model, backend="nnopt", dynamic=False)
    for _ in range(2):
        assert_same(list(map(compiled, inputs)), list(map(model, inputs)))
        model.weight.data.neg_()


def has_weights(files):
    return len(files) > 1


def test_reading_the_weights_compiles_nothing(compilations):
    model, x = create_network(), randn(4, 256)
    compiled = torch.compile(model, backend="nnopt")
    compiled(x)
    torch.save(model.state_dict(), io.BytesIO())
    model.load_state_dict(copy.deepcopy(model).state_dict())
    assert_same(compiled(x), model(x))
    assert list(map(has_weights, compilations)) == [True]


def test_weights_are_packed_again_only_once_they_rest(compilations):
    model, x = create_network(), randn(4, 256)
    compiled = torch.compile(model, backend="nnopt")
    for _ in range(2 * _CALLS_BEFORE_PACKING):
        model[0].weight.mul_(0.9)
        assert_same(compiled(x), model(x))
    assert list(map(has_weights, compilations)) == [True, False]
    for _ in range(2 * _CALLS_BEFORE_PACKING):
        assert_same(compiled(x), model(x))
    assert list(map(has_weights, compilations)) == [True, False, True]


def test_instances_that_share_a_graph(compilations):
    models, x = [create_network() for _ in range(3)], randn(4, 256)
    compiled = [torch.compile(model, backend="nnopt") for model in models]
    for _ in range(2 * _CALLS_BEFORE_PACKING):
        assert_same([each(x) for each in compiled], [model(x) for model in models])
    assert sum(map(has_weights, compilations)) == len(models)


def test_a_deleted_model_frees_its_weights():
    def run(model, x):
        return model(x)

    model = create_network()
    torch.compile(run, backend="nnopt")(model, randn(4, 256))
    storage = weakref.ref(model[0].weight.untyped_storage())
    del model
    gc.collect()
    assert storage() is None


def test_a_write_through_an_earlier_pointer():
    model, x = nn.Linear(200, 200), randn(1, 200)
    array = np.from_dlpack(model.weight.detach())
    compiled = torch.compile(model, backend="nnopt")
    compiled(x)
    array *= 2
    assert_same(compiled(x), model(x))
    array[101, 77] = 50
    torch.autograd.graph.increment_version(model.weight)
    assert_same(compiled(x), model(x))


def test_weights_can_be_swapped():
    model, x = create_network(), randn(4, 256)
    compiled = torch.compile(model, backend="nnopt")
    compiled(x)
    torch.utils.swap_tensors(model[0].weight, nn.Parameter(randn(128, 256) / 16))
    assert_same(compiled(x), model(x))
