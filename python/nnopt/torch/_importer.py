"""Converts the nodes of an FX graph to nn, through the table of operators."""

import operator
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch.fx import Node

from ._graph import Graph, Value
from ._operators import CONVERSIONS, Context
from ._operators.factories import UNINITIALISED
from ._specs import Spec, Unsupported, flatten, get_attribute, get_symbols

Specs = Mapping[Node, Any]


def is_tensor_node(spec: Any) -> bool:
    return any(isinstance(part, Spec) for part in flatten(spec))


def is_view(node: Node) -> bool:
    if node.target is operator.getitem:
        return is_view(node.args[0])
    # Memory that nothing has written is no more worth passing on than a view.
    cheap = (torch.ops.aten._unsafe_view.default, *UNINITIALISED)
    return node.op == "get_attr" or node.target in cheap or getattr(node.target, "is_view", False)


def _get_selections(node: Node) -> list[Node]:
    """Returns the nodes that each take one of `node`'s several results."""
    return [user for user in node.users if user.target is operator.getitem]


def get_operator_name(node: Node) -> str:
    if isinstance(node.target, torch._ops.OpOverload):
        return str(node.target.overloadpacket)
    return str(getattr(node.target, "__name__", node.target))


def _bind_arguments(node: Node) -> list[Any]:
    """Returns a value for each parameter of the operator, in the order of its schema."""
    rest = node.target._schema.arguments[len(node.args) :]
    return [*node.args, *(node.kwargs.get(each.name, each.default_value) for each in rest)]


def _conform(value: Value | None, spec: Spec | None) -> Value | None:
    """Spares each conversion the last cast, and dropping dimensions of size 1."""
    if value is None or spec is None:
        return None
    return value.to(spec.dtype).known_as(spec.shape)


def convert_node(graph: Graph, node: Node, specs: Specs, values: Mapping[Node, Any]) -> Any:
    """Returns the node's Value, or a list of them. `values` has those of its tensors."""
    graph.function.location = node.name
    if node.op == "get_attr":
        return graph.constant(get_attribute(node))
    if node.target is operator.getitem:
        return values[node.args[0]][node.args[1]]
    if node.target not in CONVERSIONS:
        raise Unsupported("nnopt has no conversion for it")

    arguments = torch.fx.map_arg(_bind_arguments(node), lambda each: values.get(each, specs[each]))
    spec = specs[node]
    result = CONVERSIONS[node.target](Context(graph, node, specs), *arguments)
    if isinstance(spec, Spec):
        return _conform(result, spec)
    results: list[Value | None] = [None] * len(spec)
    for index in (selection.args[1] for selection in _get_selections(node) if selection.users):
        results[index] = _conform(result[index] if index < len(result) else None, spec[index])
        if results[index] is None and spec[index] is not None:
            raise Unsupported(f"nnopt does not compute its result {index}")
    return results


def get_needed_symbols(nodes: Iterable[Node], specs: Specs) -> set[Any]:
    related = (each for node in nodes for each in [node, *node.all_input_nodes])
    return get_symbols(tuple(specs[each] for each in related))


def can_convert(node: Node, specs: Specs) -> bool:
    """Tries the conversion in a graph of its own."""
    # A sparse tensor, say, has no Spec.
    described = [*flatten(specs[node]), *(specs[each] for each in node.all_input_nodes)]
    is_unknown = any(specs[each] is None for each in node.all_input_nodes)
    if is_unknown or any(isinstance(each, torch.Tensor | tuple) for each in described):
        return False
    graph = Graph()
    try:
        for symbol in get_needed_symbols([node], specs):
            graph.add_symbol(symbol)
        values = {
            each: graph.add_argument(specs[each].shape, specs[each].dtype, {})
            for each in node.all_input_nodes
            if isinstance(specs[each], Spec)
        }
        convert_node(graph, node, specs, values)
    except (Unsupported, TypeError):
        # SymPy raises the latter if a conversion must decide on a parameter that is symbolic.
        return False
    return True
