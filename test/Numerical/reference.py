"""Layers in NumPy and f64, with the channels first, written from their definitions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from harness import Array


@dataclass
class Window:
    kernel: list[int]
    strides: list[int]
    dilations: list[int]
    pads: list[int]

    @staticmethod
    def dense(kernel: list[int], stride: int = 1, pad: int = 0) -> "Window":
        rank = len(kernel)
        return Window(kernel, [stride] * rank, [1] * rank, [pad] * 2 * rank)

    @property
    def clauses(self) -> str:
        """All but the kernel, as nn ops write it."""
        return f"strides = {self.strides} dilations = {self.dilations} pads = {self.pads}"

    def gather(self, x: Array, fill: float = 0) -> Array:
        """Returns what each element of the kernel reads, stacked on a new last axis."""
        rank = len(self.kernel)
        pads = zip(self.pads[:rank], self.pads[rank:], strict=True)
        padded = np.pad(x.astype(np.float64), [(0, 0), (0, 0), *pads], constant_values=fill)

        def slices(element: tuple[int, ...]) -> Iterator[slice]:
            for i, k in enumerate(element):
                after = (self.kernel[i] - 1 - k) * self.dilations[i]
                yield slice(k * self.dilations[i], padded.shape[2 + i] - after, self.strides[i])

        return np.stack([padded[:, :, *slices(e)] for e in np.ndindex(*self.kernel)], axis=-1)


def per_channel(vector: Array, x: Array) -> Array:
    return vector.astype(np.float64).reshape(-1, *[1] * (x.ndim - 2))


def other_axes(x: Array) -> tuple[int, ...]:
    return (0, *range(2, x.ndim))


def conv(x: Array, w: Array, window: Window) -> Array:
    read = window.gather(x)
    batch, channels, *size, elements = read.shape
    groups = channels // w.shape[1]
    read = read.reshape(batch, groups, w.shape[1], -1, elements)
    filters = w.reshape(groups, -1, w.shape[1], elements)
    result: Array = np.einsum("ngipk,goik->ngop", read, filters)
    return result.reshape(batch, -1, *size)


def max_pool(x: Array, window: Window) -> Array:
    return np.asarray(window.gather(x, -np.inf).max(-1))


def avg_pool(x: Array, window: Window, count_pads: bool = False) -> Array:
    counted = window.gather(np.ones_like(x), fill=count_pads).sum(-1)
    return np.asarray(window.gather(x).sum(-1) / counted)


def batch_norm(x: Array, gamma: Array, beta: Array, mean: Array, var: Array, eps: float) -> Array:
    normal = (x - per_channel(mean, x)) / np.sqrt(per_channel(var, x) + eps)
    return np.asarray(normal * per_channel(gamma, x) + per_channel(beta, x))


def batch_statistics(x: Array) -> tuple[Array, Array]:
    x = x.astype(np.float64)
    return x.mean(other_axes(x)), x.var(other_axes(x))


@dataclass
class Lrn:
    size: int
    alpha: float = 2.0
    beta: float = 0.75
    bias: float = 1.5
    within_channel: bool = False

    @property
    def clauses(self) -> str:
        scope = " within_channel" if self.within_channel else ""
        return (
            f"size = {self.size} alpha = {self.alpha} beta = {self.beta} bias = {self.bias}{scope}"
        )

    def __call__(self, x: Array) -> Array:
        x = x.astype(np.float64)
        mean = x * x
        for axis in range(2, x.ndim) if self.within_channel else [1]:
            positions = np.arange(x.shape[axis])
            distance = positions[:, None] - positions
            band = (distance >= -((self.size - 1) // 2)) & (distance <= self.size // 2)
            mean = np.moveaxis(np.moveaxis(mean, axis, -1) @ band, -1, axis) / self.size
        return np.asarray(x * (self.bias + self.alpha * mean) ** -self.beta)


def gradient(function: Callable[[Array], Array], x: Array, weights: Array | float = 1.0) -> Array:
    """Returns the gradient of `sum(function(x) * weights)` by central finite differences."""
    step = 1e-6
    x = x.astype(np.float64)
    result = np.empty_like(x)
    for index in np.ndindex(*x.shape):
        nudge = np.zeros_like(x)
        nudge[index] = step
        result[index] = np.sum((function(x + nudge) - function(x - nudge)) * weights) / (2 * step)
    return result
