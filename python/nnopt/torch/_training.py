"""Divides a training step into its forward and its backward graph."""

from collections.abc import Sequence
from typing import Any

import torch
from torch._functorch.partitioners import default_partition
from torch._prims.rng_prims import run_and_save_rng_state, run_with_rng_state
from torch.fx import GraphModule, Node
from torch.utils._pytree import tree_leaves

from ._importer import is_view

aten = torch.ops.aten
REPLAYERS = (run_and_save_rng_state, run_with_rng_state)
"""Under checkpointing, these let the backward graph draw the forward graph's random numbers."""


def _skip_aliases(graph: torch.fx.Graph) -> None:
    """Autograd detaches what it saves, which would hide that two readers want one tensor."""
    for target in aten.detach.default, aten.alias.default:
        for node in graph.find_nodes(op="call_function", target=target):
            node.replace_all_uses_with(node.args[0], lambda user: user.op != "output")


def _save_clamped_values(graph: torch.fx.Graph, visible_count: int) -> None:
    """The gradient of ReLU6 can read its result, which the next layer saves anyway."""
    # The caller is free to overwrite a result, since eager mode has not saved it.
    visible = set()
    for result in tree_leaves(graph.output_node().args)[:visible_count]:
        while isinstance(result, Node) and result not in visible:
            visible.add(result)
            result = result.args[0] if is_view(result) and result.args else None
    for node in graph.find_nodes(op="call_function", target=aten.hardtanh_backward.default):
        _, source, *bounds = node.args
        # The function that works in place has saved a copy.
        source = source.args[0] if source.target is aten.clone.default else source
        for user in list(source.users):
            if (
                user.target is aten.hardtanh.default
                and list(user.args[1:]) == bounds
                and user < node
                and user not in visible
            ):
                node.update_arg(1, user)


def _describe_replays(graph: torch.fx.Graph) -> None:
    """The partitioner adds these nodes without saying what they give."""
    for node in (node for node in graph.nodes if node.target in REPLAYERS):
        arguments, named = torch.fx.map_arg((node.args, node.kwargs), lambda x: x.meta.get("val"))
        is_first = node.target is run_and_save_rng_state
        function, *operands = arguments if is_first else arguments[1:]
        value = function(*operands, **named)
        for result in [user for user in node.users if user.args[1] == 1] if is_first else [node]:
            result.meta["val"] = value


def divide(
    joint: GraphModule, inputs: Sequence[Any], **options: Any
) -> tuple[GraphModule, GraphModule]:
    _skip_aliases(joint.graph)
    _save_clamped_values(joint.graph, options["num_fwd_outputs"])
    joint.graph.eliminate_dead_code()
    forward, backward = default_partition(joint, inputs, **options)
    for module in forward, backward:
        _describe_replays(module.graph)
    forward.meta["visible_outputs"] = options["num_fwd_outputs"]
    return forward, backward


def find_saved_images(forward: GraphModule) -> set[Node]:
    """Returns the tensors whose layout only the backward graph can see."""
    results = forward.graph.output_node().args[0]
    count = forward.meta["visible_outputs"]
    return {
        node
        for node in set(results[count:]) - set(results[:count])
        if isinstance(node.meta.get("val"), torch.Tensor) and node.meta["val"].dim() > 2
    }
