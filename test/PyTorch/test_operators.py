"""Each family of operators, at fixed and at symbolic sizes. Eager mode gives the right answers."""

import math

import pytest
import torch
import torch.nn.functional as F
from judge import check, check_gradients
from torch import nn, randn

SPECIAL = torch.tensor([-math.inf, -7.5, -2.0, -0.5, -0.0, 0.0, 0.5, 1.5, 2.0, math.inf, math.nan])


def integers(*shape, low=-9, high=10):
    return torch.randint(low, high, shape)


def unary(x):
    names = "abs neg exp expm1 erf sigmoid tanh atan asinh floor ceil round trunc sign relu"
    of_positive = "log log1p log2 log10 sqrt rsqrt reciprocal exp2"
    return (
        [getattr(torch, name)(x) for name in names.split()],
        [getattr(torch, name)(x.abs()) for name in of_positive.split()],
        (x.fmax(x.flip(1)), x.fmin(x.flip(1)), x.round(decimals=1), x.round(decimals=-1)),
        [torch.bucketize(x, torch.arange(-2.0, 3), right=right) for right in (False, True)],
        (x.isnan(), x.isinf(), x.logical_not(), x.clamp(-1, 1), x.clamp(min=0.3), x.nan_to_num()),
    )


def activations(x):
    plain = F.gelu, F.silu, F.mish, F.hardswish, F.hardsigmoid, F.relu6, F.selu, F.softplus, F.glu
    tuned = F.gelu(x, approximate="tanh"), F.leaky_relu(x, 0.3), F.elu(x, 0.7), F.softplus(x, 2, 3)
    return [function(x) for function in plain], tuned, F.logsigmoid(x), F.prelu(x, x[0, :1, 0])


def binary(x, y):
    arithmetic = x + y, torch.sub(x, y, alpha=3), 2 - x, x * y, x / y, x // y, x % y, x.fmod(y)
    others = x.div(y, rounding_mode="trunc"), x.maximum(y), x.minimum(y), x.atan2(y), x**2, 2.0**y
    return arithmetic, others, (x < y, x >= 0.5, x == y, x != 2), torch.where(x > y, x, 0.25)


def logic(x, y):
    a, b = x > 0, y > 0
    bits = x & y, x | 3, x ^ y, ~x, x << 2, x >> y.abs()
    return bits, (a & b, a | b, a ^ b, ~a, a + b, a * b, a.logical_xor(y), a.sum(), a.float() * y)


def casts(x):
    types = torch.float16, torch.bfloat16, torch.float64, torch.int32, torch.uint8, torch.bool
    return [x.to(dtype) for dtype in types], x.half() * 1e-8 * 1e8 + 0, x.view(torch.int32)


def reductions(x):
    return (
        (x.sum(), x.sum((0, -1)), x.mean(1, True), x.prod(2), x.amax((0, 1)), x.min(), x.max(1)),
        (x.argmax(), x.argmin(-1, True), (x > 1).any(0), (x > -2).all(), x.logsumexp(1)),
        (
            x.var(1),
            torch.var_mean(x, (0, 2), correction=0),
            x.std(),
            x.norm(dim=-1),
            F.normalize(x),
        ),
        (x.cumsum(1), x.cumprod(0), x.logcumsumexp(2), x.softmax(0), x.log_softmax(-1)),
        (
            x.topk(2, 1),
            x.topk(1, largest=False),
            x.sort(0, descending=True),
            x.argsort(stable=True),
        ),
    )


def movements(x):
    parts = (
        (x.flatten(1), x.permute(2, 0, 1), x.mT, x[:, None].expand(-1, 2, -1, -1), x.squeeze()),
        (
            x[1:, -3:-1, ::2],
            x[-1],
            x[..., 1],
            x[:, :99],
            x.flip(0, 2),
            x.roll(2, 1),
            x.repeat(2, 1, 2),
        ),
        (
            x.split([1, x.shape[2] - 1], 2),
            x.unfold(2, 3, 2),
            x.diagonal(1, 1, 2),
            x.tril(),
            x.triu(1),
        ),
        (torch.cat([x, x[:, :1]], 1), torch.stack([x, x], -1), x.repeat_interleave(2, 1)),
        (
            F.pad(x, (1, 2, -1, 3), value=1.5),
            F.pad(x, (2, 1), "reflect"),
            F.pad(x, (1, 3), "replicate"),
        ),
    )
    # A product makes nnopt compute each view, which PyTorch would otherwise take.
    return torch.utils._pytree.tree_map(lambda part: part * 2, parts)


def assignments(x, y):
    z = x.clone()
    z[1] = y
    z[:, 1:3] += 1
    z[..., ::2] = -1
    z[z > 1.5] = 0
    z.diagonal(0, 1, 2).mul_(3)
    return z


def factories(x):
    n = x.shape[1]
    ranges = torch.arange(n), torch.arange(2, n * 3, 2) * 0.5, torch.linspace(0, 1, n)
    return ranges, torch.full((n, 2), 1.5), torch.ones_like(x), x.new_zeros(n), x / n**0.5, x + n


def indexing(x, index):
    rows, spread = index[:, 0], index[:, None].expand(-1, 2, -1)
    read = x[rows], x[:, index], x[rows, :, rows], x[:, rows[:, None], rows], x[-1 - rows]
    taken = (
        x.index_select(1, rows),
        x.gather(2, spread),
        F.embedding(index, x[0]),
        F.one_hot(rows, 4),
    )
    source = x[:, :2, :3]
    put = (
        x.index_put((rows,), x, accumulate=True),
        x.index_add(0, rows, x),
        x.index_fill(1, rows, 7),
    )
    scattered = [x.scatter(2, spread, 2.0), x.scatter_add(2, spread, source)]
    for kind in "amax", "mean", "prod":
        scattered.append(x.scatter_reduce(2, spread, source, kind, include_self=kind == "prod"))
    return read, taken, put, scattered, x.masked_scatter(x > 0, x * 2), x.masked_fill(x < 0, 9)


def products(x, y):
    return (
        (
            x @ y,
            x[0] @ y[0],
            x @ y[0],
            x[0, 0] @ y[0],
            x[0, 0] @ x[1, 1],
            torch.einsum("bij,bjk->ik", x, y),
        ),
        (F.linear(x, y[0].T, y[1, 0]), torch.baddbmm(y[:, :1], x, y, beta=0.5, alpha=2)),
    )


def poolings(x):
    return (
        (
            F.max_pool2d(x, 3, 2, 1, ceil_mode=True),
            F.max_pool2d(x[0], 2),
            F.max_pool1d(x[0], 2, 1, 0, 2),
        ),
        (
            F.avg_pool2d(x, 3, 2, 1),
            F.avg_pool2d(x, 2, ceil_mode=True),
            F.avg_pool2d(x, 3, 1, 1, False, False),
        ),
        (F.avg_pool2d(x, 2, divisor_override=3), F.avg_pool3d(x[None], 2), F.max_pool3d(x, 2)),
        [F.adaptive_avg_pool2d(x, size) for size in (1, (3, 5), (4, 13))],
    )


def resizes(x):
    choices = {"scale_factor": 2}, {"scale_factor": 1.5}, {"size": (5, 17)}, {"size": (41, 1)}
    return (
        [
            F.interpolate(x, **each, mode=mode)
            for each in choices
            for mode in ("nearest", "bilinear")
        ],
        F.interpolate(x, (7, 7), mode="bilinear", align_corners=True),
        F.interpolate(x[0], 13, mode="nearest-exact"),
        F.interpolate(x, (12, 7), mode="bicubic"),
        F.pixel_shuffle(x, 2),
    )


def attentions(q, k, mask):
    attend = F.scaled_dot_product_attention
    return (
        attend(q, q, q, is_causal=True),
        attend(q, k, k * 2, enable_gqa=True, scale=0.3),
        attend(q, k, k, mask > 0, enable_gqa=True),
        attend(q[0], q[1], q[1, ..., :3], mask[0, 0, :, :1]),
    )


def hide_a_row():
    mask = randn(2, 1, 5, 7)
    mask[:, :, 2] = -1
    return mask


FAMILIES = {
    "unary": (unary, lambda: [SPECIAL.repeat(3, 2)]),
    "unary-f64": (unary, lambda: [randn(3, 5).double()]),
    "activations": (activations, lambda: [randn(2, 3, 8) * 3]),
    "activations-f64": (activations, lambda: [randn(2, 3, 8).double() * 3]),
    "binary": (binary, lambda: [randn(3, 1, 5) * 4, randn(4, 5)]),
    "binary-integers": (binary, lambda: [integers(3, 1, 5), integers(4, 5) * 2 + 1]),
    "binary-mixed": (binary, lambda: [integers(3, 5).int(), randn(5).double()]),
    "logic": (logic, lambda: [integers(3, 5), integers(5)]),
    "casts": (casts, lambda: [randn(3, 5) * 9]),
    "reductions": (reductions, lambda: [randn(3, 4, 5)]),
    "movements": (movements, lambda: [randn(3, 5, 7)]),
    "assignments": (assignments, lambda: [randn(3, 5, 7), randn(7)]),
    "factories": (factories, lambda: [randn(3, 5)]),
    "indexing": (indexing, lambda: [randn(4, 5, 6), integers(4, 3, low=0, high=4)]),
    "products": (products, lambda: [randn(2, 3, 4), randn(2, 4, 5)]),
    "poolings": (poolings, lambda: [randn(2, 4, 9, 10)]),
    "resizes": (resizes, lambda: [randn(2, 4, 6, 10)]),
    "attentions": (attentions, lambda: [randn(2, 4, 5, 8), randn(2, 2, 7, 8), hide_a_row()]),
}


@pytest.mark.parametrize("dynamic", [False, True], ids=["fixed", "symbolic"])
@pytest.mark.parametrize("family", FAMILIES)
def test_family(family, dynamic):
    function, make_inputs = FAMILIES[family]
    check(function, *make_inputs(), dynamic=dynamic)


def with_statistics(norm):
    for tensor in norm.weight, norm.bias, norm.running_mean, norm.running_var:
        tensor.data.uniform_(0.5, 1.5)
    return norm


class SelfAttention(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.MultiheadAttention(8, 2, batch_first=True)

    def forward(self, x):
        padding = (x[..., 0] > 0) & (torch.arange(x.shape[1]) > 0)
        return self.layer(x, x, x, padding), self.layer(x, x, x, need_weights=False)[0]


IMAGE = (2, 4, 9, 10)
LAYERS = {
    "conv": (lambda: nn.Conv2d(4, 6, 3, 2, 1), IMAGE),
    "conv-grouped": (lambda: nn.Conv2d(4, 6, (3, 2), 1, (2, 0), 2, 2, bias=False), IMAGE),
    "conv-same": (lambda: nn.Conv2d(4, 4, 3, padding="same", padding_mode="circular"), IMAGE),
    "conv-1d": (lambda: nn.Conv1d(4, 3, 4, 3), (2, 4, 15)),
    "conv-3d": (lambda: nn.Conv3d(2, 3, 2, 2), (2, 2, 4, 5, 6)),
    "conv-transposed": (lambda: nn.ConvTranspose2d(4, 6, 3, 2, 1, 1, 2), IMAGE),
    "batch-norm": (lambda: with_statistics(nn.BatchNorm2d(4, momentum=0.3)), IMAGE),
    "batch-norm-1d": (lambda: nn.BatchNorm1d(4, affine=False), (6, 4)),
    "instance-norm": (lambda: nn.InstanceNorm2d(4, affine=True), IMAGE),
    "group-norm": (lambda: nn.GroupNorm(2, 4), IMAGE),
    "layer-norm": (lambda: nn.LayerNorm([9, 10]), IMAGE),
    "rms-norm": (lambda: nn.RMSNorm(10), IMAGE),
    "attention": (SelfAttention, (2, 5, 8)),
    "encoder": (lambda: nn.TransformerEncoderLayer(8, 2, 16, 0, batch_first=True), (2, 5, 8)),
    "encoder-norm-first": (
        lambda: nn.TransformerEncoderLayer(8, 2, 16, 0, "gelu", batch_first=True, norm_first=True),
        (2, 5, 8),
    ),
}


@pytest.mark.parametrize("layer", LAYERS)
def test_layer(layer):
    create, shape = LAYERS[layer]
    check(create().eval(), randn(shape), dynamic=True)


@pytest.mark.parametrize("layer", LAYERS)
def test_gradients_of_layer(layer):
    create, shape = LAYERS[layer]
    check_gradients(create(), randn(shape))


@pytest.mark.parametrize("layer", ["conv", "conv-transposed", "batch-norm", "encoder"])
def test_gradients_at_symbolic_sizes(layer):
    create, shape = LAYERS[layer]
    check_gradients(create(), randn(shape), dynamic=True)


def test_gradients_of_a_frozen_batch_norm():
    check_gradients(with_statistics(nn.BatchNorm2d(4)).eval(), randn(IMAGE))


@pytest.mark.parametrize(
    "family", ["activations", "movements", "products", "poolings", "resizes", "attentions"]
)
def test_gradients_of_family(family):
    function, make_inputs = FAMILIES[family]
    inputs = make_inputs()
    if family == "attentions":
        mask = inputs.pop()
        check_gradients(lambda q, k: function(q, k, mask), *inputs)
    else:
        check_gradients(function, *inputs)


def test_indices_of_a_max_pooling():
    check(lambda x: F.max_pool2d(x, 3, 2, 1, return_indices=True), randn(IMAGE))


def test_relu_keeps_nan_after_a_convolution():
    x = randn(1, 4, 9, 10)
    x[0, 0, 4, 4] = math.nan
    check(nn.Sequential(nn.Conv2d(4, 8, 1), nn.ReLU(), nn.MaxPool2d(2)), x)


def test_a_filter_that_is_an_input():
    check(lambda x, w: F.conv2d(x, w, padding=1), randn(IMAGE), randn(6, 4, 3, 3), dynamic=True)
