"""Operators of our own, for what AOTAutograd would otherwise take apart or save too much for.

Each can also run in PyTorch, in case its conversion declines.
"""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F

_LIBRARY = torch.library.Library("nnopt", "DEF")
_MODES = ("nearest", "nearest-exact", "linear", "bilinear", "trilinear")


def _define(schema: str, function: Callable[..., Any]) -> Any:
    name = _LIBRARY.define(schema)
    _LIBRARY.impl(name, function, "CompositeExplicitAutograd")
    torch.library.register_fake(f"nnopt::{name}", function, lib=_LIBRARY)
    return getattr(torch.ops.nnopt, name).default


def _attend(*arguments: Any) -> torch.Tensor:
    *positional, scale, has_groups = arguments
    return F.scaled_dot_product_attention(*positional, scale=scale, enable_gqa=has_groups)


def _spread_maxima(grad: torch.Tensor, x: torch.Tensor, rank: int, *window: Any) -> torch.Tensor:
    name = f"max_pool{rank}d_with_indices"
    _, indices = getattr(torch.ops.aten, name)(x, *window)
    return getattr(torch.ops.aten, f"{name}_backward")(grad, x, *window, indices)


attention = _define(
    "attention(Tensor query, Tensor key, Tensor value, Tensor? mask, float dropout, "
    "bool is_causal, float? scale, bool has_groups) -> Tensor",
    _attend,
)
interpolate = _define(
    "interpolate(Tensor x, SymInt[]? size, float[]? scales, str mode, bool? aligns) -> Tensor",
    F.interpolate,
)
max_pool_backward = _define(
    "max_pool_backward(Tensor grad, Tensor x, int rank, int[] kernel, int[] strides, int[] pads, "
    "int[] dilations, bool ceil_mode) -> Tensor",
    _spread_maxima,
)


def _may_keep_whole(*tensors: torch.Tensor | None) -> bool:
    """Our operators have no gradient, and autocast does not know them."""
    given = [tensor for tensor in tensors if tensor is not None]
    return torch.autograd.forward_ad._current_level < 0 and not any(
        (tensor.requires_grad and torch.is_grad_enabled())
        or torch.is_autocast_enabled(tensor.device.type)
        or tensor.is_nested
        or type(tensor).__name__ not in ("FunctionalTensor", "FakeTensor", "Parameter")
        for tensor in given
    )


def _trace_attention(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attn_mask: torch.Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> torch.Tensor:
    tensors = query, key, value, attn_mask
    is_plain = isinstance(scale, int | float | None) and isinstance(dropout_p, int | float)
    keeps = is_plain and dropout_p == 0 and _may_keep_whole(*tensors)
    return (attention if keeps else _attend)(*tensors, dropout_p, is_causal, scale, enable_gqa)


def _trace_interpolation(
    input: torch.Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> torch.Tensor:
    def listed(given: Any) -> Any:
        return given if isinstance(given, list | tuple | None) else [given] * (input.dim() - 2)

    if (
        mode in _MODES
        and not (antialias or recompute_scale_factor)
        and all(isinstance(scale, int | float) for scale in listed(scale_factor) or ())
        and all(isinstance(each, int | torch.SymInt) for each in listed(size) or ())
        and _may_keep_whole(input)
    ):
        return interpolate(input, listed(size), listed(scale_factor), mode, align_corners)
    return F.interpolate(
        input, size, scale_factor, mode, align_corners, recompute_scale_factor, antialias
    )


def keep_layers_whole(module: torch.fx.GraphModule) -> None:
    """Changes a graph that Dynamo has captured, before AOTAutograd traces it."""
    tracers = {
        F.scaled_dot_product_attention: _trace_attention,
        F.interpolate: _trace_interpolation,
    }
    for function, tracer in tracers.items():
        for node in module.graph.find_nodes(op="call_function", target=function):
            node.target = tracer
    module.recompile()
