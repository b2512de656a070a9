"""Nearest and linear interpolation."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import torch

from .._graph import Value
from .._library import interpolate
from .._sizes import maximum
from .._specs import Size, Unsupported, is_static, simplify
from .table import Context, aten, converts

Scales = Sequence[float] | None
# Beyond this length, an open dimension may round differently than in PyTorch.
_CHECKED_LENGTH = 1 << 14


def _resize(x: Value, kind: str, samplings: dict[int, tuple[Size, Size, Size, Size]]) -> Value:
    """A sampling is a size, a step, an offset and a divisor, as `nn.resize` has them."""
    if not samplings:
        return x
    columns = zip(*(samplings.get(dim, (-1, 1, 0, 1)) for dim in range(x.rank)), strict=True)
    names = "sizes", "steps", "offsets", "divisors"
    lists = (
        f"{name} = {x.graph.sizes.format(column)}"
        for name, column in zip(names, columns, strict=True)
    )
    shape = tuple(samplings[dim][0] if dim in samplings else x.shape[dim] for dim in range(x.rank))
    return x.derive(f"resize<{kind}> {x} {' '.join(lists)}", shape)


def _get_step(old: Size, new: Size, scale: float | None) -> tuple[Size, Size]:
    """Returns the distance between two samples, as a ratio of integers."""
    if scale is not None:
        ratio = 1 / Fraction(scale).limit_denominator(1 << 20)
        return ratio.numerator, ratio.denominator
    factor = simplify(new / old) if not is_static([old, new]) else None
    return (1, factor) if isinstance(factor, int) else (old, new)


def _sample_nearest(x: Value, sizes: Sequence[Size], scales: Scales, is_centred: bool) -> Value:
    samplings = {}
    for dim, new in enumerate(sizes, 2):
        old, scale = x.shape[dim], scales[dim - 2] if scales else None
        step, divisor = _get_step(old, new, scale)
        # PyTorch finds the positions in f32, which may fall just short of a whole number.
        if is_static([step, divisor]):
            doubled = 2 * np.arange(new if isinstance(new, int) else _CHECKED_LENGTH) + is_centred
            stride = np.float32(1 / scale) if scale else np.float32(step) / np.float32(divisor)
            rounded = np.floor(doubled.astype(np.float32) / 2 * stride)
            if np.array_equal(rounded, doubled * step // (2 * divisor)):
                samplings[dim] = new, 2 * step, step * is_centred, 2 * divisor
                continue
        numbers = x.graph.iota(new).to(torch.float32) + is_centred / 2
        positions = numbers * (1 / scale if scale else numbers.like(old) / new)
        x = x.gather(dim, positions.to(torch.int64).apply("min", old - 1))
    return _resize(x, "floor", samplings)


def _sample_linearly(
    x: Value, sizes: Sequence[Size], scales: Scales, aligns_corners: bool
) -> Value:
    samplings = {}
    for dim, new in enumerate(sizes, 2):
        old = x.shape[dim]
        if new == old:
            continue
        step, divisor = _get_step(old, new, scales[dim - 2] if scales else None)
        if aligns_corners:
            samplings[dim] = new, old - 1, 0, maximum(new - 1, 1)
        else:
            samplings[dim] = new, 2 * step, step - divisor, 2 * divisor
    return _resize(x, "linear", samplings)


@converts(interpolate)
def _interpolate(
    context: Context, x: Value, _: Any, scales: Scales, mode: str, aligns_corners: bool | None
) -> Value:
    if scales and not all(isinstance(scale, int | float) for scale in scales):
        raise Unsupported("a scale is symbolic")
    if mode.startswith("nearest"):
        return _sample_nearest(x, context.shape[2:], scales, mode == "nearest-exact")
    if not x.dtype.is_floating_point:
        raise Unsupported("nn interpolates only floats")
    return _sample_linearly(x, context.shape[2:], scales, bool(aligns_corners))


@converts(aten.upsample_nearest1d.vec, aten.upsample_nearest2d.vec, aten.upsample_nearest3d.vec)
def _upsample_nearest(context: Context, x: Value, size: Any, scales: Scales) -> Value:
    return _interpolate(context, x, size, scales, "nearest", None)


@converts(aten.upsample_linear1d.vec, aten.upsample_bilinear2d.vec, aten.upsample_trilinear3d.vec)
def _upsample_linearly(
    context: Context, x: Value, size: Any, aligns: bool, scales: Scales
) -> Value:
    return _interpolate(context, x, size, scales, "linear", aligns)
