"""Whole steps of training. test_operators.py has the gradients of each layer."""

import copy
import re
import subprocess
import warnings

import pytest
import torch
import torch.nn.functional as F
from judge import assert_same, check_gradients, nothing_left_to_pytorch
from torch import nn, randn
from torch.utils.checkpoint import checkpoint


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(16, 32, 1), nn.BatchNorm2d(32), nn.ReLU6(inplace=True)),
            *(nn.Conv2d(32, 32, 3, padding=1, groups=32), nn.Conv2d(32, 16, 1, bias=False)),
        )

    def forward(self, x):
        return F.relu(x + self.layers(x))


def create_network():
    stem = nn.Conv2d(3, 16, 3, bias=False), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(3, 2, 1)
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(0.2), nn.Linear(16, 4)
    return nn.Sequential(*stem, Block(), *head)


def train(model, run, images, labels):
    torch.manual_seed(1)
    optimiser, losses = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9), []
    for _ in range(25):
        optimiser.zero_grad()
        losses.append(F.cross_entropy(run(images), labels))
        losses[-1].backward()
        optimiser.step()
    return torch.stack(losses).detach()


def test_the_loss_falls_as_in_eager_mode(compilations):
    model, labels = create_network(), torch.arange(16) % 4
    images, twin = randn(16, 3, 18, 18) + labels.view(-1, 1, 1, 1), copy.deepcopy(model)
    compiled = torch.compile(twin, backend="nnopt")
    with nothing_left_to_pytorch():
        actual = train(twin, compiled, images, labels)
    expected = train(model, model, images, labels)
    assert expected[-1] < expected[0] / 3
    torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-4)
    assert len(compilations) == 2
    with torch.no_grad():
        assert_same(compiled.eval()(images), twin(images))


def optimise(files):
    command = ["nnopt-opt", "--nn-optimize=target=dnnl devices=cpu:avx2"]
    return subprocess.check_output(command, input=files["model.mlir"]).decode()


def test_saved_activations_keep_their_format(compilations):
    check_gradients(create_network(), randn(8, 3, 34, 34))
    forward, backward = map(optimise, compilations)
    for text in forward, backward:
        transposed = re.findall(r"nn\.transpose .*\(tensor<8x(\d+)x\d+x(\d+)xf32>\)", text)
        assert "<NHWC>" in text
        # Only the image and its gradient change format.
        assert all("3" in sizes for sizes in transposed), text
    assert backward.count("with_bias") == 2
    assert "nn.bias_grad" not in backward


def test_pytorch_reads_a_saved_activation_as_it_was_traced():
    def function(x, w):
        y = F.conv2d(F.conv2d(x, w).sin(), w)
        return y.tanh().lgamma() + y

    x, w = randn(4, 16, 12, 12), randn(16, 16, 3, 3) / 30
    results = []
    for each in torch.compile(function, backend="nnopt"), function:
        inputs = [tensor.double().requires_grad_() for tensor in (x, w)]
        with warnings.catch_warnings(action="ignore"):
            results.append(torch.autograd.grad(each(*inputs).sum(), inputs))
    torch.testing.assert_close(*results)


def test_an_embedding_and_a_loss():
    class Tagger(nn.Module):
        def __init__(self):
            super().__init__()
            self.table, self.head = nn.Embedding(9, 6, padding_idx=0), nn.Linear(6, 9)
            self.head.weight = self.table.weight

        def forward(self, tokens):
            logits = self.head(self.table(tokens)).flatten(0, 1)
            return F.cross_entropy(logits, tokens.flatten().roll(1), ignore_index=2)

    check_gradients(Tagger(), torch.randint(9, (3, 7)))


def test_a_result_may_be_changed_in_place():
    model, x = nn.Conv2d(3, 4, 1).to(memory_format=torch.channels_last), randn(2, 3, 5, 5)
    grads = [
        torch.autograd.grad(each(x).relu_().sum(), model.weight)
        for each in (torch.compile(model, backend="nnopt"), model)
    ]
    assert_same(*grads)


def test_gradients_accumulate_over_two_forward_calls():
    model = create_network().eval()
    first, second = randn(2, 2, 3, 10, 10)
    grads = [
        torch.autograd.grad((each(first) * each(second)).sum(), list(model.parameters()))
        for each in (torch.compile(model, backend="nnopt"), model)
    ]
    assert_same(*grads)


@pytest.mark.parametrize(
    ("function", "finish"),
    [
        (lambda x: x.relu().sqrt(), torch.sum),
        (lambda x: F.relu6(x * 4)[1:], lambda y: y.mul_(3).sum()),
        (lambda x: x.sin() * 2, lambda y: y.sgn().sum()),
        (lambda x: checkpoint(lambda a: F.dropout(a).sin(), x, use_reentrant=False), torch.sum),
    ],
    ids=["hidden-infinity", "overwritten-clamp", "gradient-without-memory", "checkpoint"],
)
def test_awkward_gradient(function, finish):
    x, grads = randn(40, 32, requires_grad=True), []
    for each in torch.compile(function, backend="nnopt"), function:
        torch.manual_seed(1)
        with nothing_left_to_pytorch():
            grads.append(torch.autograd.grad(finish(each(x)), x))
    assert_same(*grads)


def test_a_batch_norm_under_a_checkpoint():
    norm, x = nn.BatchNorm1d(4), randn(6, 4, requires_grad=True)

    def function(x):
        return checkpoint(norm, x, use_reentrant=False)

    compiled = torch.compile(function, backend="nnopt")
    assert_same(*(torch.autograd.grad(each(x).sin().sum(), x) for each in (compiled, function)))
