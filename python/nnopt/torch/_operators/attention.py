"""Scaled dot-product attention."""

import math

import sympy
import torch

from .._graph import Operand, Value, broadcast_shapes
from .._library import attention
from .._sizes import floor_divide
from .._specs import Unsupported
from .._text import format_f32
from .table import Context, Results, aten, converts


def _get_additive_mask(
    query: Value, key: Value, mask: Value | None, is_causal: bool
) -> Value | None:
    if mask and mask.dtype == torch.bool:
        mask = mask.select(query.like(0), -math.inf)
    if is_causal:
        rows = query.graph.iota(query.shape[-2]).along(0, 2)
        is_seen = query.graph.iota(key.shape[-2]).compare("le", rows)
        mask = is_seen.select(query.like(mask or 0), -math.inf)
    return mask and mask.to(query.dtype)


def _split_heads(x: Value, groups: int) -> Value:
    """Gives the heads that share their keys a dimension of their own."""
    if x.rank < 3:
        return x
    *batch, heads, rows, columns = x.shape
    parts = (1, 1) if heads == 1 else (groups, floor_divide(heads, groups))
    return x.reshape([*batch, *parts, rows, columns])


@converts(attention, aten.scaled_dot_product_attention)
def _attention(
    context: Context,
    query: Value,
    key: Value,
    value: Value,
    mask: Value | None,
    dropout: float,
    is_causal: bool,
    scale: Operand,
    has_groups: bool,
) -> Value:
    if dropout != 0:
        raise Unsupported("it has dropout")
    may_hide_rows = mask is not None
    mask = _get_additive_mask(query, key, mask, is_causal)
    if has_groups and key.shape[-3] not in (1, query.shape[-3]):
        groups = key.shape[-3]
        if value.shape[-3] != groups:
            raise Unsupported("its keys and values have different numbers of heads")
        query, key, value = (_split_heads(each, groups) for each in (query, key, value))
        mask = mask and _split_heads(mask, groups)

    depth = query.shape[-1]
    if scale is None:
        scale = max(depth, 1) ** -0.5 if isinstance(depth, int) else sympy.Pow(depth, -0.5)
    if query.dtype == torch.float64 or not isinstance(scale, int | float):
        query, scale = query * scale, 1
    batch = broadcast_shapes(each.shape[:-2] for each in (query, key, value))
    rows = query.shape[-2]
    mask = mask and mask.align((*batch, rows, key.shape[-2]))
    clause = f" mask({mask})" if mask else ""
    result = query.derive(
        f"attention {query}, {key}, {value}{clause} scale = {format_f32(scale)}",
        (*batch, rows, value.shape[-1]),
    )
    if mask and may_hide_rows:
        # A query that sees no key gives zeros, and not NaN.
        largest = mask.reduce("max", range(mask.rank)[-1:])
        result = largest.compare("ne", -math.inf).select(result, 0)
    return result.reshape(context.shape)


@converts(aten._scaled_dot_product_flash_attention_for_cpu)
def _flash_attention(
    context: Context,
    query: Value,
    key: Value,
    value: Value,
    dropout: float,
    is_causal: bool,
    mask: Value | None,
    scale: Operand,
) -> Results:
    return [_attention(context, query, key, value, mask, dropout, is_causal, scale, True)]
