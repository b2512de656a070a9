"""Divides a training step into its forward and its backward graph."""

from collections.abc import Sequence
from typing import Any

import torch
from torch._functorch.partitioners import default_partition
from torch.fx import GraphModule, Node

aten = torch.ops.aten


def _skip_aliases(graph: torch.fx.Graph) -> None:
    """Autograd detaches what it saves, which would hide that two readers want one tensor."""
    for target in aten.detach.default, aten.alias.default:
        for node in graph.find_nodes(op="call_function", target=target):
            node.replace_all_uses_with(node.args[0], lambda user: user.op != "output")


def _save_clamped_values(graph: torch.fx.Graph) -> None:
    """The gradient of ReLU6 can read its result, which the next layer saves anyway."""
    for node in graph.find_nodes(op="call_function", target=aten.hardtanh_backward.default):
        _, source, *bounds = node.args
        # The function that works in place has saved a copy.
        source = source.args[0] if source.target is aten.clone.default else source
        for user in list(source.users):
            if (
                user.target is aten.hardtanh.default
                and list(user.args[1:]) == bounds
                and user < node
            ):
                node.update_arg(1, user)


def divide(
    joint: GraphModule, inputs: Sequence[Any], **options: Any
) -> tuple[GraphModule, GraphModule]:
    _skip_aliases(joint.graph)
    _save_clamped_values(joint.graph)
    joint.graph.eliminate_dead_code()
    forward, backward = default_partition(joint, inputs, **options)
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
