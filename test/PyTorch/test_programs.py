"""nnopt.compile of what torch.export returns."""

import pickle
from unittest.mock import ANY

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from judge import assert_same
from test_operators import FAMILIES, LAYERS
from torch import nn, randn
from torch.export import Dim, export
from torch.utils._pytree import tree_leaves

import nnopt


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def compare(model, module, *inputs):
    results = tree_leaves(model(*(x.numpy() for x in inputs)))
    with torch.no_grad():
        assert_same([torch.tensor(np.asarray(x)) for x in results], module(*inputs))


@pytest.mark.parametrize("family", ["indexing", "poolings", "resizes", "attentions"])
def test_family(family):
    function, make_inputs = FAMILIES[family]
    inputs = make_inputs()
    compare(nnopt.compile(export(Function(function), tuple(inputs))), function, *inputs)


@pytest.mark.parametrize("layer", ["batch-norm", "group-norm", "encoder"])
def test_layer(layer):
    create, shape = LAYERS[layer]
    module = create().eval()
    model = nnopt.compile(export(module, (randn(shape),), dynamic_shapes=[{0: Dim.DYNAMIC}]))
    compare(model, module, randn(5, *shape[1:]))


@pytest.mark.parametrize(
    "create",
    [
        lambda: nn.LSTM(5, 6, 2, batch_first=True, bidirectional=True),
        lambda: nn.GRU(5, 6, 2),
        lambda: nn.GRU(5, 6, bias=False, bidirectional=True),
        lambda: nn.RNN(5, 6, nonlinearity="relu"),
    ],
    ids=["lstm", "gru", "gru-without-bias", "rnn"],
)
def test_recurrent_layer(create, compilations):
    module, x = create().eval(), randn(3, 7, 5)
    compare(nnopt.compile(export(module, (x,))), module, x)
    assert b"nn.recurrent" in compilations[0]["model.mlir"]


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm = nn.Conv2d(3, 32, 3, padding=1), nn.BatchNorm2d(32)

    def forward(self, image):
        features = F.interpolate(self.norm(self.conv(image)).relu(), scale_factor=2)
        return features.mean((2, 3)), features[:, 0, 1:]


def export_network(module):
    sizes = {0: Dim("batch", max=6), 2: 2 * Dim("half", min=3, max=50)}
    return export(module, (randn(2, 3, 8, 5),), dynamic_shapes=[sizes])


def test_open_sizes_save_and_pickle(tmp_path, compilations):
    module = Network().eval()
    model = nnopt.compile(export_network(module))
    assert model.inputs == (nnopt.TensorSpec("image", np.dtype("f"), (ANY, 3, None, 5)),)
    for shape in (1, 3, 6, 5), (6, 3, 20, 5):
        compare(model, module, randn(shape))
    assert len(compilations) == 1
    model.save(tmp_path / "network.so", dynamic=True)
    for copy in nnopt.load(tmp_path / "network.so"), pickle.loads(pickle.dumps(model)):
        compare(copy, module, randn(3, 3, 10, 5))


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((7, 3, 8, 5), "must be at most 6"),
        ((2, 3, 9, 5), r"must be 2\*s"),
        ((2, 3, 4, 5), "at least 6"),
    ],
)
def test_sizes_that_were_not_exported_are_refused(shape, message):
    with pytest.raises(nnopt.Error, match=message):
        nnopt.compile(export_network(Network().eval()))(np.zeros(shape, "f"))


def test_the_model_keeps_its_weights():
    module, x = nn.Linear(300, 300), randn(2, 300)
    model, expected = nnopt.compile(export(module, (x,))), module(x).detach()
    module.weight.data.zero_()
    compare(pickle.loads(pickle.dumps(model)), lambda _: expected, x)


@pytest.mark.parametrize(
    ("create", "message"),
    [
        (lambda: Function(torch.lgamma), r"cannot convert aten\.lgamma"),
        (lambda: Function(torch.nonzero), "depends on data"),
        (lambda: nn.BatchNorm1d(4), "changes 'running_mean' in place"),
    ],
)
def test_refusal(create, message):
    with pytest.raises(nnopt.Error, match=message):
        nnopt.compile(export(create(), (randn(3, 4),)))


@pytest.mark.parametrize("is_saved", [False, True])
def test_sizes_that_take_another_branch_are_refused(is_saved, tmp_path):
    class Branching(nn.Module):
        def forward(self, x, y):
            return x + y.sum() if x.shape[0] % 2 == 0 and x.shape[0] > y.shape[0] else x - 1

    program = export(Branching(), (randn(6), randn(3)), dynamic_shapes=[{0: Dim.AUTO}] * 2)
    if is_saved:
        torch.export.save(program, tmp_path / "program.pt2")
        program = torch.export.load(tmp_path / "program.pt2")
    model = nnopt.compile(program)
    compare(model, Branching(), randn(10), randn(2))
    for sizes in (7, 3), (4, 5):
        with pytest.raises(nnopt.Error, match="exported only for"):
            model(*(np.zeros(size, "f") for size in sizes))
