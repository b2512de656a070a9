"""Spells the operators that have no conversion in terms of those that have one."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch._decomp import core_aten_decompositions, get_decompositions

from ._library import attention, max_pool_backward
from ._operators import CONVERSIONS

aten = torch.ops.aten
Table = dict[Any, Callable[..., Any]]

# PyTorch has decompositions of these too, though Core ATen does not use them.
_FURTHER_OPERATORS = """
    _addmm_activation _batch_norm_no_update _batch_norm_with_update_functional _euclidean_dist
    _upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d
    adaptive_max_pool2d addmv batch_norm_backward diag dist
    grid_sampler_2d linalg_vector_norm narrow_copy permute_copy tril_indices triu_indices
    unbind_copy upsample_bicubic2d upsample_bilinear2d upsample_nearest1d upsample_nearest2d
    upsample_nearest3d upsample_trilinear3d view_copy
"""


def _dropout(x: Tensor, probability: float, is_training: bool | None) -> Any:
    """PyTorch draws the mask, as it would have. That needs no activation, so it can come first."""
    if is_training is False or x.device.type != "cpu":
        return NotImplemented
    kept = torch.empty_like(x).bernoulli(1 - probability)
    return x * (kept * (0 if probability == 1 else 1 / (1 - probability))), kept.bool()


def _max_pool_backward(rank: int, grad: Tensor, x: Tensor, *rest: Any) -> Any:
    """oneDNN finds the maxima again sooner than a loop could record their indices."""
    *window, _ = rest
    return max_pool_backward(grad, x, rank, *window) if x.device.type == "cpu" else NotImplemented


def _diagonal_scatter(
    x: Tensor, part: Tensor, offset: int = 0, first: int = 0, second: int = 1
) -> Tensor:
    dims = first % x.dim(), second % x.dim()
    steps = torch.arange(part.size(-1), device=x.device)
    indices = steps + max(-offset, 0), steps + max(offset, 0)
    result = x.movedim(dims, (0, 1)).index_put(indices, part.movedim(-1, 0).to(x.dtype))
    return aten.copy(x, result.movedim((0, 1), dims))


def _replication_pad_backward(grad: Tensor, x: Tensor, pads: Sequence[int]) -> Tensor:
    for dim, before in zip(reversed(range(x.dim())), pads[::2], strict=False):
        sources = torch.arange(grad.size(dim), device=x.device) - before
        zeros = grad.new_zeros([*grad.shape[:dim], x.size(dim), *grad.shape[dim + 1 :]])
        grad = zeros.index_add(dim, sources.clamp(0, x.size(dim) - 1), grad)
    return grad


def _attention_backward(
    grad: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    result: Tensor,
    _: Tensor,
    dropout: float,
    is_causal: bool,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> Any:
    if dropout != 0:
        return NotImplemented
    scale = 1 / torch.sym_sqrt(query.size(-1)) if scale is None else scale
    repeats = query.size(1) // key.size(1)
    keys, values = (
        x.unsqueeze(2).expand(-1, -1, repeats, -1, -1).flatten(1, 2) for x in (key, value)
    )
    scores = query @ keys.mT * scale
    if attn_mask is not None:
        scores = scores + attn_mask
    if is_causal:
        is_seen = torch.ones(scores.shape[-2:], dtype=torch.bool, device=query.device).tril()
        scores = scores.masked_fill(~is_seen, -math.inf)
    weights = scores.softmax(-1) if attn_mask is None else aten._safe_softmax(scores, -1)
    scores_grad = weights * (grad @ values.mT - (grad * result).sum(-1, keepdim=True)) * scale
    shared = scores_grad.mT @ query, weights.mT @ grad
    grads = scores_grad @ keys, *(x.unflatten(1, (key.size(1), repeats)).sum(2) for x in shared)
    # The operator's results have the tokens outside the heads, and views of them may follow.
    return tuple(x.transpose(1, 2).contiguous().transpose(1, 2) for x in grads)


def _multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _: int,
    heads: int,
    weight: Tensor,
    bias: Tensor,
    output_weight: Tensor,
    output_bias: Tensor,
    mask: Tensor | None = None,
    needs_weights: bool = True,
    averages_weights: bool = True,
    mask_type: int | None = None,
) -> Any:
    projections = zip((query, key, value), weight.chunk(3), bias.chunk(3), strict=True)
    q, k, v = (F.linear(*each).unflatten(-1, (heads, -1)).transpose(1, 2) for each in projections)
    if mask is not None:
        # This type of mask hides keys, for all the queries of a sequence.
        mask = ~(mask[:, None, None] if mask_type == 1 else mask).bool()
    weights = None
    if needs_weights:
        scores = q @ k.mT / math.sqrt(q.size(-1))
        weights = (scores if mask is None else scores.masked_fill(~mask, -math.inf)).softmax(-1)
        result = weights @ v
        weights = weights.mean(1) if averages_weights else weights
    else:
        result = attention(q, k, v, mask, 0.0, False, None, False)
    return F.linear(result.transpose(1, 2).flatten(2), output_weight, output_bias), weights


def _encoder_layer(x: Tensor, width: int, heads: int, *rest: Any) -> Tensor:
    projections, (uses_gelu, is_norm_first, epsilon) = rest[:4], rest[4:7]
    norms, dense = (rest[7:9], rest[9:11]), (rest[11:13], rest[13:15])
    mask, mask_type = (*rest[15:], None, None)[:2]

    def attend(x: Tensor) -> Any:
        arguments = x, x, x, width, heads, *projections, mask, False, False, mask_type
        return _multi_head_attention(*arguments)[0]

    def feed_forward(x: Tensor) -> Any:
        return F.linear((F.gelu if uses_gelu else F.relu)(F.linear(x, *dense[0])), *dense[1])

    for block, norm in zip((attend, feed_forward), norms, strict=True):
        if is_norm_first:
            x = x + block(F.layer_norm(x, [width], *norm, epsilon))
        else:
            x = F.layer_norm(x + block(x), [width], *norm, epsilon)
    return x.contiguous()


_OWN: Table = {
    aten.replication_pad1d_backward.default: _replication_pad_backward,
    aten.replication_pad2d_backward.default: _replication_pad_backward,
    aten.replication_pad3d_backward.default: _replication_pad_backward,
    aten.diagonal_scatter.default: _diagonal_scatter,
    aten.native_dropout.default: _dropout,
    aten.max_pool2d_with_indices_backward.default: functools.partial(_max_pool_backward, 2),
    aten.max_pool3d_with_indices_backward.default: functools.partial(_max_pool_backward, 3),
    aten._scaled_dot_product_flash_attention_for_cpu_backward.default: _attention_backward,
    aten._native_multi_head_attention.default: _multi_head_attention,
    aten._transformer_encoder_layer_fwd.default: _encoder_layer,
}


def complete(table: Table) -> Table:
    """Adds ours to a table of decompositions, and removes those of what we convert whole."""
    table.update(get_decompositions([getattr(aten, name) for name in _FURTHER_OPERATORS.split()]))
    table.update(_OWN)
    # Decomposed, these would use the generator's numbers differently than eager mode does.
    for operator in [*CONVERSIONS, aten.bernoulli.p, aten.bernoulli.default]:
        if operator in table:
            del table[operator]
    return table


@functools.cache
def get_table() -> Table:
    return complete(dict(core_aten_decompositions()))
