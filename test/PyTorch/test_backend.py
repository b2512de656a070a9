"""What a compiled function keeps of eager mode's behaviour, apart from its numbers."""

import concurrent.futures
import re
import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F
from judge import assert_same, check, nothing_left_to_pytorch
from torch import nn, randn

import nnopt


def create_network():
    layers = nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.Conv2d(16, 8, 1)
    return nn.Sequential(*layers, nn.MaxPool2d(2)).eval()


def test_importing_nnopt_does_not_import_pytorch():
    program = "import sys, nnopt; assert 'torch' not in sys.modules; nnopt.torch.backend"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_name_needs_no_import():
    program = "import torch; print(torch.compile(lambda x: x * 2, backend='nnopt')(torch.ones(1)))"
    assert "[2.]" in subprocess.check_output([sys.executable, "-c", program], text=True)


def test_the_back_end_as_a_function(compilations):
    x = randn(4)
    assert_same(torch.compile(lambda x: x.sin() + 1, backend=nnopt.torch.backend)(x), x.sin() + 1)
    assert len(compilations) == 1


def test_layers_stay_whole(compilations):
    def layers(x, w):
        x = F.interpolate(F.conv2d(x, w), scale_factor=2, mode="bilinear")
        return F.layer_norm(F.scaled_dot_product_attention(x, x, x), x.shape[-1:])

    check(layers, randn(1, 2, 5, 5), randn(3, 2, 2, 2))
    ops = re.findall(r"= nn\.(\w+)", compilations[0]["model.mlir"].decode())
    assert ops == ["conv", "resize", "attention", "layer_norm"]


def test_options():
    check(create_network(), randn(1, 3, 8, 8), options={"kernels": "onednn", "strict_math": True})
    with pytest.raises(Exception, match="nnopt has no option 'speed'"):
        check(torch.cos, randn(3), options={"speed": 9})


def test_symbolic_sizes_compile_once(compilations):
    model = create_network()
    compiled = torch.compile(model, backend="nnopt", dynamic=True)
    with torch.no_grad(), nothing_left_to_pytorch():
        for shape in (2, 3, 10, 12), (5, 3, 31, 9), (3, 3, 16, 40):
            x = randn(shape)
            assert_same(compiled(x), model(x))
    assert len(compilations) == 1


def test_a_number_that_changes():
    def function(x, count, factor):
        return (x[: abs(count)] * factor + count).repeat(1, abs(count))

    compiled, x = torch.compile(function, backend="nnopt"), randn(9, 2)
    with nothing_left_to_pytorch():
        for count, factor in (2, 0.5), (3, 1.5), (7, -2.0), (-4, 0.1):
            assert_same(compiled(x, count, factor), function(x, count, factor))


def test_a_missing_operator_runs_in_pytorch_with_one_warning(compilations):
    def function(x):
        y = torch.lgamma((x * x + 1).t())
        return torch.lgamma(y.exp() + 1) * x.t(), y

    compiled, x = torch.compile(function, backend="nnopt"), randn(3, 4)
    with pytest.warns(UserWarning, match=r"PyTorch: aten\.lgamma$") as caught:
        results = compiled(x), compiled(x)
    assert_same(results, (function(x), function(x)))
    assert sum("nnopt" in str(warning.message) for warning in caught) == 1
    assert len(compilations) == 3


@pytest.mark.filterwarnings("ignore:nnopt leaves these")
@pytest.mark.parametrize(
    "function",
    [
        lambda x: torch.view_as_real(torch.fft.rfft(x + 1) * 2) - 1,
        lambda x: x[x > 0].exp() * x.sum(),
        lambda x: torch.cond(x.sum() > 0, torch.sin, torch.cos, (x * 2,)) + 1,
        lambda x: x * (x + 1).max().item(),
        lambda x: (x + 1).as_strided((2, 2), (1, 3), 2) * x[1:].as_strided((2, 2), (2, 1), 1),
    ],
    ids=["complex", "mask", "branch", "item", "strides"],
)
def test_graphs_that_pytorch_helps_with(function):
    x = randn(3, 4)
    with torch._dynamo.config.patch(
        capture_dynamic_output_shape_ops=True, capture_scalar_outputs=True
    ):
        assert_same(torch.compile(function, backend="nnopt", fullgraph=True)(x), function(x))


@pytest.mark.parametrize("index", [10, -1])
def test_an_index_out_of_range_raises_as_in_eager_mode(index):
    compiled = torch.compile(nn.Embedding(10, 4), backend="nnopt")
    with torch.no_grad():
        compiled(torch.tensor([1]))
        with pytest.raises(IndexError):
            compiled(torch.tensor([index]))


def test_inputs_are_changed_in_place():
    def function(x, y):
        x[1:].mul_(y)
        y.t()[0].zero_()
        return x.add_(1) * 2

    check(function, randn(4, 3), randn(3, 3))


@pytest.mark.filterwarnings("ignore:nnopt leaves these")
def test_inputs_that_overlap():
    def function(x, y):
        x.add_(1)
        return x * y

    ours = randn(6)
    theirs = ours.clone()
    result = torch.compile(function, backend="nnopt")(ours[:4], ours[2:])
    assert_same((result, ours), (function(theirs[:4], theirs[2:]), theirs))


def test_buffers_are_changed_in_place():
    class Counter(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("total", torch.zeros(3))

        def forward(self, x):
            return self.total.add_(x) * 2

    model, x = Counter(), randn(3)
    compiled = torch.compile(model, backend="nnopt")
    for count in 1, 2, 3:
        assert_same((compiled(x), model.total), (2 * count * x, count * x))


def test_results_alias_what_they_do_in_eager_mode():
    def function(x):
        y = x + 1
        return x[1], y, y.t()[1:], y.clone(), x.clone(), x + 1

    def list_aliases(tensors):
        return [[a.untyped_storage() is b.untyped_storage() for a in tensors] for b in tensors]

    x = randn(3, 4)
    actual, expected = torch.compile(function, backend="nnopt")(x), function(x)
    assert list_aliases([x, *actual]) == list_aliases([x, *expected])
    assert len({each.data_ptr() for each in (x, *actual[3:], actual[1])}) == 5


def test_a_later_call_leaves_earlier_results_alone():
    compiled = torch.compile(lambda x: x + 1, backend="nnopt")
    results = [compiled(torch.full([1000], float(number))) for number in range(4)]
    assert [result[0].item() for result in results] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "make_input",
    [
        lambda: randn(2, 3, 8, 9),
        lambda: randn(2, 3, 8, 9).contiguous(memory_format=torch.channels_last),
        lambda: randn(9, 8, 3, 2).permute(3, 2, 1, 0),
        lambda: randn(2, 4, 17, 9)[:, 1:, ::2],
        lambda: randn(2, 1, 1, 9).expand(2, 3, 8, 9),
        lambda: randn(0, 3, 8, 9),
    ],
    ids=["contiguous", "channels-last", "reversed", "gaps", "repeated", "empty"],
)
def test_results_have_the_strides_of_eager_mode(make_input):
    model = create_network()
    actual, expected = check(lambda x: (model(x), x.relu(), (x * 2).mT[..., 1:]), make_input())
    if expected[0].numel():
        assert [x.stride() for x in actual] == [x.stride() for x in expected]


def test_channels_last_crosses_without_a_copy(monkeypatch):
    seen, run = [], nnopt._code.Code.run

    def record(code, method, arrays):
        seen.extend([*arrays, *(results := run(code, method, arrays))])
        return results

    monkeypatch.setattr(nnopt._code.Code, "run", record)
    x = randn(2, 3, 8, 9).contiguous(memory_format=torch.channels_last)
    with torch.no_grad():
        result = torch.compile(create_network(), backend="nnopt")(x)
    assert [array.ctypes.data for array in seen] == [x.data_ptr(), result.data_ptr()]
    assert x.untyped_storage().resizable()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_other_floats(dtype):
    check(create_network().to(dtype), randn(2, 3, 8, 9).to(dtype))


def test_autocast():
    model = nn.Sequential(create_network(), nn.Flatten(2), nn.Linear(9, 4))
    with torch.autocast("cpu"):
        check(model, randn(2, 3, 8, 9))


def test_inference_mode():
    with torch.inference_mode():
        check(nn.Linear(300, 200), randn(2, 300))


def test_random_numbers_are_those_of_eager_mode():
    def function(x):
        return F.dropout(x.exp(), 0.3) + torch.rand_like(x) * F.dropout(x + torch.randn(5), 0.6)

    compiled, x = torch.compile(function, backend="nnopt"), randn(4, 5)
    results = []
    for each in compiled, function:
        torch.manual_seed(3)
        with nothing_left_to_pytorch():
            results.append([each(x), each(x)])
    assert_same(*results)


def test_several_threads_call_one_model():
    model, inputs = create_network().requires_grad_(False), randn(16, 1, 3, 12, 12)
    compiled = torch.compile(model, backend="nnopt")
    compiled(inputs[0])
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert_same(list(pool.map(compiled, inputs)), list(map(model, inputs)))


def test_what_the_compiler_refuses_runs_in_pytorch(monkeypatch):
    def refuse(*_):
        raise nnopt.Error("no memory")

    monkeypatch.setattr(nnopt._native, "compile", refuse)
    model, x = create_network(), randn(2, 3, 8, 9)
    with (
        torch.no_grad(),
        pytest.warns(UserWarning, match="leaves a (call|graph) to PyTorch: no memory"),
    ):
        assert_same(
            torch.compile(lambda x: model(x).view(2, -1) / len(x), backend="nnopt", dynamic=True)(
                x
            ),
            model(x).view(2, -1) / 2,
        )
