"""The route of CUDA tensors, through --export-torch. The exported code runs on a CPU as well."""

import pytest
import torch
from judge import check, check_gradients
from test_operators import FAMILIES, IMAGE, LAYERS
from test_training import create_network
from torch import randn

from nnopt.torch import _executors


@pytest.fixture(autouse=True)
def as_if_on_a_gpu(monkeypatch, compilations):
    executor = _executors.GpuExecutor(torch.device("cpu"), "gpu:sm_90", allows_tf32=True)
    monkeypatch.setattr(_executors, "choose_executor", lambda *_: executor)
    yield
    assert not compilations


@pytest.mark.parametrize("family", FAMILIES)
def test_family(family):
    function, make_inputs = FAMILIES[family]
    check(function, *make_inputs(), dynamic=family in ("factories", "movements", "resizes"))


@pytest.mark.parametrize("layer", ["conv-grouped", "conv-transposed", "conv-3d", "encoder"])
def test_layer(layer):
    create, shape = LAYERS[layer]
    check(create().eval(), randn(shape))
    check_gradients(create(), randn(shape))


def test_a_network():
    check(create_network().eval(), randn(2, 3, 12, 12))
    check_gradients(create_network(), randn(2, 3, 12, 12))


def test_gradients_of_poolings():
    check_gradients(FAMILIES["poolings"][0], randn(IMAGE))


def test_results_share_no_memory():
    x = randn(3, 4)
    results = torch.compile(lambda x: (x.clone(), x + 1, x + 1, x.t().clone()), backend="nnopt")(x)
    assert len({each.data_ptr() for each in (x, *results)}) == 5


def test_the_device_gives_its_compute_capability(monkeypatch):
    monkeypatch.undo()
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (8, device.index))
    assert _executors.choose_executor(torch.device("cuda", 6), None).target == "gpu:sm_86"
