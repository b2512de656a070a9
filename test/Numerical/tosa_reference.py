"""TOSA 1.0.1's operators in NumPy, on int64 or float64. Results are not rounded to their type."""

import numpy as np
from harness import Array

Ints = tuple[int, ...]


def widen(x: Array) -> Array:
    return x.astype(np.float64 if x.dtype.kind == "f" else np.int64)


def pair_up(pad: Ints) -> list[tuple[int, int]]:
    return [(0, 0), *zip(pad[::2], pad[1::2], strict=True), (0, 0)]


def windows(x: Array, kernel: Ints, stride: Ints, dilation: Ints) -> dict[Ints, Array]:
    """Returns what each element of the kernel sees of a padded image."""
    views = {}
    for tap in np.ndindex(*kernel):
        axes = zip(x.shape[1:-1], kernel, stride, dilation, tap, strict=True)
        views[tap] = x[:, *(slice(t * d, n - (k - 1 - t) * d, s) for n, k, s, d, t in axes)]
    return views


def conv(x: Array, w: Array, pad: Ints, stride: Ints, dilation: Ints) -> Array:
    views = windows(np.pad(x, pair_up(pad)), w.shape[1:-1], stride, dilation)
    return np.sum([view @ w[:, *tap].T for tap, view in views.items()], 0)


def depthwise_conv(x: Array, w: Array, pad: Ints, stride: Ints, dilation: Ints) -> Array:
    views = windows(np.pad(x, pair_up(pad)), w.shape[:2], stride, dilation)
    y: Array = np.sum([view[..., None] * w[tap] for tap, view in views.items()], 0)
    return y.reshape(*y.shape[:3], -1)


def transpose_conv(x: Array, w: Array, pad: Ints, stride: Ints) -> Array:
    sizes = [
        (x.shape[1 + i] - 1) * stride[i] + pad[2 * i] + pad[2 * i + 1] + w.shape[1 + i]
        for i in range(2)
    ]
    y = np.zeros((len(x), *sizes, len(w)), x.dtype)
    for iy, ix, ky, kx in np.ndindex(*x.shape[1:3], *w.shape[1:3]):
        oy, ox = iy * stride[0] + pad[0] + ky, ix * stride[1] + pad[2] + kx
        if 0 <= oy < sizes[0] and 0 <= ox < sizes[1]:
            y[:, oy, ox] += x[:, iy, ix] @ w[:, ky, kx].T
    return y


def scale(x: Array, multiplier: Array, shift: Array, double_round: bool = False) -> Array:
    half = np.int64(1) << (shift - 1)
    if double_round:
        half = half + np.where(shift > 31, np.where(x >= 0, 1 << 30, -(1 << 30)), 0)
    return (x * multiplier + half) >> shift


def avg_pool(x: Array, kernel: Ints, pad: Ints, stride: Ints) -> Array:
    total, count = (
        np.sum([*windows(np.pad(terms, pair_up(pad)), kernel, stride, (1, 1)).values()], 0)
        for terms in (x, np.ones_like(x))
    )
    if x.dtype.kind == "f":
        return total / count
    bits = np.ceil(np.log2(count)).astype(np.int64)
    return scale(total, (((1 << 30) + 1) << bits) // count, 30 + bits)


def max_pool(x: Array, kernel: Ints, pad: Ints, stride: Ints, ignores_nan: bool) -> Array:
    padded = np.pad(
        x.astype(float), pair_up(pad), constant_values=np.nan if ignores_nan else -np.inf
    )
    views = [*windows(padded, kernel, stride, (1, 1)).values()]
    return (np.fmax if ignores_nan else np.maximum).reduce(views)


def argmax(x: Array, axis: int, ignores_nan: bool) -> Array:
    if ignores_nan:
        return np.argmax(x == np.fmax.reduce(x, axis, keepdims=True), axis)
    return np.argmax(x, axis)


def resize_axis(x: Array, axis: int, ratio: Ints, offset: int, border: int, mode: str) -> Array:
    (n, d), size = ratio, x.shape[axis]
    position = np.arange(offset, (size - 1) * n + border + 1, d)
    index, rest = np.divmod(position, n)
    low, high = (np.take(x, index + i, axis, mode="clip") for i in range(2))
    rest = rest.reshape(-1, *[1] * (3 - axis))
    if mode == "NEAREST_NEIGHBOR":
        return np.where(2 * rest >= n, high, low)
    y = low * (n - rest) + high * rest
    return y / n if x.dtype.kind == "f" else y


def table(x: Array, entries: Array) -> Array:
    if len(entries) == 256:
        return entries[x + 128]
    index, fraction = np.divmod(x + 32768, 128)
    return entries[index] * 128 + (entries[index + 1] - entries[index]) * fraction
