import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


def load_weights() -> dict[str, Tensor]:
    """Reads the safetensors file beside this one."""
    types = {"BOOL": "bool", "BF16": "bfloat16", "F": "float", "I": "int", "U": "uint"}
    weights = {}
    with Path(__file__).with_suffix(".safetensors").open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        for name, entry in json.loads(file.read(length)).items():
            code, (start, end) = entry["dtype"], entry["data_offsets"]
            dtype = getattr(torch, types.get(code) or types[code[0]] + code[1:])
            file.seek(8 + length + start)
            data = bytearray(file.read(end - start))
            flat = torch.frombuffer(data, dtype=dtype) if data else torch.empty(0, dtype=dtype)
            weights[name] = flat.reshape(entry["shape"])
    return weights


def can_fuse(x: Tensor) -> bool:
    """cuDNN's fused calls have no gradient."""
    return bool(
        torch.backends.cudnn.is_acceptable(x) and torch.version.cuda and not x.requires_grad
    )


def conv_relu(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sequence[int] = (1, 1),
    padding: Sequence[int] = (0, 0),
    dilation: Sequence[int] = (1, 1),
) -> Tensor:
    if can_fuse(x):
        return torch.cudnn_convolution_relu(x, weight, bias, stride, padding, dilation, 1)
    return F.conv2d(x, weight, bias, stride, padding, dilation).relu_()


def conv_add_relu(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    addend: Tensor,
    stride: Sequence[int] = (1, 1),
    padding: Sequence[int] = (0, 0),
    dilation: Sequence[int] = (1, 1),
) -> Tensor:
    if can_fuse(x):
        window = stride, padding, dilation
        return torch.cudnn_convolution_add_relu(x, weight, addend, 1.0, bias, *window, 1)
    return F.conv2d(x, weight, bias, stride, padding, dilation).add_(addend).relu_()


def gradient(function: Callable[[Tensor], Tensor], x: Tensor, grad: Tensor) -> Tensor:
    return torch.func.vjp(function, x)[1](grad)[0]


def lowest(dtype: torch.dtype) -> float:
    return -math.inf if dtype.is_floating_point else int(torch.iinfo(dtype).min)


def list_windows(
    x: Tensor,
    filling: float,
    overhang: float,
    kernel: Sequence[int],
    strides: Sequence[int],
    dilations: Sequence[int],
    pads: Sequence[int],
    ceil_mode: bool,
) -> Tensor:
    """Adds a last dimension, with the elements of each window of a pooling."""
    rank = len(kernel)
    for dim, (taps, stride, dilation) in enumerate(zip(kernel, strides, dilations, strict=True)):
        axis, extent = 2 + dim, (taps - 1) * dilation + 1
        before, size, after = pads[dim], x.shape[axis], pads[rank + dim]
        count = (before + size + after - extent + (stride - 1) * ceil_mode) // stride + 1
        count -= ceil_mode and (count - 1) * stride >= before + size
        later = (0, 0) * (x.dim() - 1 - axis)
        x = F.pad(x, (*later, before, after), value=filling)
        x = F.pad(x, (*later, 0, stride), value=overhang)
        x = x.unfold(axis, extent, stride).narrow(axis, 0, count)[..., ::dilation]
    return x.flatten(-rank)


def max_pool(x: Tensor, *window: Any) -> Tensor:
    windows = list_windows(x, lowest(x.dtype), lowest(x.dtype), *window)
    return windows.gather(-1, windows.argmax(-1, keepdim=True)).squeeze(-1)


def max_pool_indices(x: Tensor, column_major: bool, *window: Any) -> Tensor:
    order = (0, 1, *(reversed if column_major else list)(range(2, x.dim())))
    numbers = torch.arange(x.numel(), device=x.device).view(x.permute(order).shape).permute(order)
    numbers = list_windows(numbers, -1, -1, *window)
    windows = list_windows(x, lowest(x.dtype), lowest(x.dtype), *window)
    is_largest = (windows == windows.amax(-1, keepdim=True)) | windows.isnan()
    first = (is_largest & (numbers >= 0)).byte().argmax(-1, keepdim=True)
    return numbers.gather(-1, first).squeeze(-1)


def avg_pool(x: Tensor, counts_pads: bool, *window: Any) -> Tensor:
    # What reaches past the padding never counts.
    counted = list_windows(torch.ones_like(x[:1, :1]), counts_pads, 0, *window)
    return list_windows(x, 0, 0, *window).sum(-1) / counted.sum(-1)


def widen(x: Tensor) -> Tensor:
    return x if x.dtype == torch.float64 else x.float()


def train_batch_norm(
    x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor, eps: float, keep: float
) -> tuple[Tensor, ...]:
    """Also returns the batch's mean and variance, and the updated running ones."""
    result, own_mean, inverse = torch.native_batch_norm(
        x, widen(scale), widen(bias), None, None, True, 0, eps
    )
    own = own_mean.to(mean.dtype), (inverse**-2 - eps).relu().to(mean.dtype)
    return result, *own, own[0].lerp(mean, keep), own[1].lerp(variance, keep)


def batch_norm_grad(
    x: Tensor, grad: Tensor, scale: Tensor, mean: Tensor, variance: Tensor, eps: float
) -> tuple[Tensor, ...]:
    saved = widen(mean), (widen(variance) + eps).rsqrt()
    result, *vectors = torch.ops.aten.native_batch_norm_backward(
        grad, x, widen(scale), None, None, *saved, True, eps, [True] * 3
    )
    return result, *(vector.to(scale.dtype) for vector in vectors)


def lrn(
    x: Tensor, dims: Sequence[int], size: int, alpha: float, beta: float, bias: float
) -> Tensor:
    means = widen(x).square()
    for dim in dims:
        pads = (0, 0) * (x.dim() - 1 - dim) + ((size - 1) // 2, size // 2)
        means = F.pad(means, pads).unfold(dim, size, 1).mean(-1)
    return (x * (bias + alpha * means) ** -beta).to(x.dtype)


def divide(x: Tensor, y: Tensor) -> Tensor:
    """Divides integers towards zero, and gives 0 for a divisor of 0."""
    # The lowest integer over -1 would trap.
    is_special = (y == 0) | ((y == -1) & y.dtype.is_signed)
    return torch.where(
        is_special, x * y, x.div(y.masked_fill(is_special, 1), rounding_mode="trunc")
    )


def remainder(x: Tensor, y: Tensor) -> Tensor:
    return (x - divide(x, y) * y) * (y != 0)


def divide_sizes(x: int, y: int) -> int:
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


def saturate(x: Tensor, dtype: torch.dtype) -> Tensor:
    """Casts floats to integers, with 0 for NaN."""
    limits, x = torch.iinfo(dtype), x.double().nan_to_num(0.0)
    inside = x.clamp(limits.min, math.nextafter(limits.max + 1, 0)).to(dtype)
    return torch.where(x >= float(limits.max), limits.max, inside)


def reduce(x: Tensor, kind: str, dims: Sequence[int]) -> Tensor:
    """Does the reductions that PyTorch has no method for, or none for an empty tensor."""
    count = math.prod(x.shape[dim] for dim in dims)
    if kind == "mean":
        return divide(x.sum(dims, True), torch.tensor(count, device=x.device)).to(x.dtype)
    if kind == "prod":
        for dim in dims:
            x = x.prod(dim, True, dtype=x.dtype)
        return x
    shape = [1 if dim in dims else size for dim, size in enumerate(x.shape)]
    if x.dtype == torch.bool:
        return x.new_full(shape, kind == "min")
    highest = math.inf if x.is_floating_point() else torch.iinfo(x.dtype).max
    return x.new_full(shape, highest if kind == "min" else lowest(x.dtype))


def scan(x: Tensor, method: str, dim: int, start: float | None, reverse: bool) -> Tensor:
    """With a `start`, each result leaves out its own element."""
    x = x.flip(dim) if reverse else x
    if start is not None:
        x = F.pad(x, (0, 0) * (x.dim() - 1 - dim) + (1, 0), value=start).narrow(
            dim, 0, x.shape[dim]
        )
    x = getattr(x, method)(dim).to(x.dtype)
    return x.flip(dim) if reverse else x


def top_k(x: Tensor, dim: int, k: int, largest: bool) -> list[Tensor]:
    """Unlike `torch.topk`, this keeps equal elements in order."""
    return [each.narrow(dim, 0, k) for each in x.sort(dim=dim, descending=largest, stable=True)]


def take(x: Tensor, dim: int, start: int, size: int, step: int) -> Tensor:
    return x.index_select(dim, torch.arange(size, device=x.device) * step + start)


def pad(x: Tensor, mode: str, low: Sequence[int], high: Sequence[int]) -> Tensor:
    for dim, (size, before, after) in enumerate(zip(x.shape, low, high, strict=True)):
        if before or after:
            index = torch.arange(-before, size + after, device=x.device)
            if mode == "reflect":
                index = size - 1 - (index % max(2 * size - 2, 1) - (size - 1)).abs()
            x = x.index_select(dim, index % size if mode == "wrap" else index.clamp(0, size - 1))
    return x


def resize(
    x: Tensor, kind: str, dim: int, size: int, step: int, offset: int, divisor: int
) -> Tensor:
    """Element `i` samples at `(i * step + offset) / divisor`."""
    last = x.shape[dim] - 1
    scaled = (torch.arange(size, device=x.device) * step + offset).clamp(0, last * divisor)
    below, rest = scaled // divisor, scaled % divisor
    if kind == "linear":
        shares = (rest.double() / divisor).to(x.dtype).view(-1, *[1] * (x.dim() - 1 - dim))
        return x.index_select(dim, below).lerp(x.index_select(dim, below + (rest > 0)), shares)
    limit = {
        "floor": 2 * divisor,
        "ceil": 0,
        "round_half_down": divisor,
        "round_half_up": divisor - 1,
    }
    return x.index_select(dim, below + (2 * rest > limit[kind]))


def gather_elements(x: Tensor, dim: int, index: Tensor) -> Tensor:
    return x.gather(dim, index.long() + (index < 0) * x.shape[dim])


def gather_nd(x: Tensor, tuples: Tensor, batch_dims: int) -> Tensor:
    rank = tuples.dim() - 1
    batch = [
        torch.arange(size, device=x.device).view(-1, *[1] * (rank - 1 - dim))
        for dim, size in enumerate(x.shape[:batch_dims])
    ]
    # The first index gives the result its shape, even if the tuples are empty.
    return x[None][(tuples.new_zeros(tuples.shape[:-1]), *batch, *tuples.unbind(-1))]


def scatter_nd(x: Tensor, tuples: Tensor, updates: Tensor, reduction: str | None) -> Tensor:
    outer, inner = x.shape[: tuples.shape[-1]], x.shape[tuples.shape[-1] :]
    numbers = torch.arange(math.prod(outer), device=x.device).view(outer)
    rows = gather_nd(numbers, tuples, 0).flatten()
    table, updates = x.reshape(numbers.numel(), *inner), updates.reshape(len(rows), *inner)
    if reduction is None:
        return table.index_copy(0, rows, updates).view(x.shape)
    index = rows.view(-1, *[1] * len(inner)).expand_as(updates)
    return table.scatter_reduce(0, index, updates, reduction).view(x.shape)


def nonzero(mask: Tensor) -> tuple[Tensor, Tensor]:
    positions = mask.nonzero().flatten()
    return F.pad(positions, (0, len(mask) - len(positions))), mask.sum()


def sort_rows(x: Tensor) -> Tensor:
    order = torch.arange(len(x), device=x.device)
    for column in reversed(x.unbind(1)):
        order = order[column[order].argsort(stable=True)]
    return order


def dft(x: Tensor, inverse: bool) -> Tensor:
    transform = torch.fft.ifft if inverse else torch.fft.fft
    return torch.view_as_real(transform(torch.view_as_complex(widen(x).contiguous()))).to(x.dtype)


def spread(parameter: Tensor, x: Tensor, dim: int | None, block: int | None) -> Tensor:
    """Makes a scale or a zero point broadcast to `x`."""
    if dim is None or parameter.dim() == 0:
        return parameter
    if block is None:
        return parameter.view(-1, *[1] * (x.dim() - 1 - dim))
    return parameter.repeat_interleave(min(block, x.shape[dim]), dim).narrow(dim, 0, x.shape[dim])


def quantize(
    x: Tensor, scale: Tensor, zero: Tensor | None, dtype: torch.dtype, bits: int, *where: Any
) -> Tensor:
    low = -(2 ** (bits - 1)) if dtype.is_signed else 0
    rounded = (widen(x) / spread(scale, x, *where)).round().double()
    shifted = rounded if zero is None else rounded + spread(zero, x, *where).double()
    return shifted.nan_to_num(low).clamp(low, low + 2**bits - 1).to(dtype)


def dequantize(x: Tensor, scale: Tensor, zero: Tensor | None, *where: Any) -> Tensor:
    shifted = x.long() if zero is None else x.long() - spread(zero, x, *where).long()
    return (shifted * widen(spread(scale, x, *where))).to(scale.dtype)


def dynamic_quantize(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    low, high = F.pad(x.masked_fill(x.isnan(), 0).flatten(), (0, 1)).aminmax()
    scale = torch.where(low == high, 1, (high - low) / 255)
    zero = quantize(-low, scale, None, torch.uint8, 8, None, None)
    return quantize(x, scale, zero, torch.uint8, 8, None, None), scale, zero


def unpack(x: Tensor, bits: int, size: int) -> Tensor:
    shifts = torch.arange(8 - bits, -1, -bits, device=x.device).to(x.dtype)
    return ((x[..., None] << shifts) >> (8 - bits)).flatten(-2)[..., :size]


def recurrent(
    cell: str,
    x: Tensor,
    weights: Tensor,
    input_weights: Tensor,
    bias: Tensor | None,
    reset_bias: Tensor | None,
    initial: Sequence[Tensor | None],
    reverse: bool,
) -> tuple[Tensor, ...]:
    directions, rows, size = weights.shape
    order = {"lstm": [0, 2, 3, 1], "gru": [1, 0, 2], "rnn_tanh": [0]}[cell]
    zeros = x.new_zeros(directions, rows)
    hidden_bias = zeros if reset_bias is None else F.pad(reset_bias, (rows - size, 0))
    given = input_weights, weights, zeros if bias is None else bias, hidden_bias
    parameters = [
        each[direction].unflatten(0, (-1, size))[order].flatten(0, 1)
        for direction in range(directions)
        for each in given
    ]
    states = [
        x.new_zeros(directions, x.shape[1], size) if each is None else each for each in initial
    ]
    result, *finals = getattr(torch, cell)(
        x.flip(0) if reverse else x,
        states if cell == "lstm" else states[0],
        *(parameters, True, 1, 0.0, False, directions == 2, False),
    )
    return (result.flip(0) if reverse else result).unflatten(2, (directions, size)), *finals
