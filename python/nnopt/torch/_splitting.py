"""Divides a graph between nnopt and PyTorch.

Nodes are sorted into stages, each as early as it can run. PyTorch runs the even stages, and each
odd one is a partition. A view belongs to no stage: it is repeated wherever it is read. So a result
aliases what it would in eager mode, and only whole tensors pass between the two.
"""

import dataclasses
import operator
from collections.abc import Callable, Collection, Iterable
from typing import Any

import sympy
import torch
from torch.fx import Node

from ._importer import (
    Specs,
    can_convert,
    get_needed_symbols,
    get_operator_name,
    is_tensor_node,
    is_view,
)
from ._specs import Spec, flatten
from ._training import REPLAYERS

aten = torch.ops.aten
_READERS_OF_STORAGE = (aten.as_strided, aten.as_strided_copy, aten.as_strided_scatter)


@dataclasses.dataclass(frozen=True)
class Part:
    """The nodes of a partition. A call passes the inputs, and then the symbols' values."""

    nodes: list[Node]
    inputs: list[Node]
    symbols: list[sympy.Symbol]
    outputs: list[Node]


def _is_random(node: Node) -> bool:
    tags = getattr(node.target, "tags", ())
    return torch.Tag.nondeterministic_seeded in tags or node.target in REPLAYERS


def _is_mutation(node: Node) -> bool:
    return isinstance(node.target, torch._ops.OpOverload) and node.target._schema.is_mutable


def _close_over_inputs(nodes: Iterable[Node], follows: Callable[[Node], bool]) -> set[Node]:
    """Returns `nodes` and what they read, going on through the nodes that `follows` accepts."""
    found = set(nodes)
    pending = list(found)
    while pending:
        for each in pending.pop().all_input_nodes:
            if each not in found:
                found.add(each)
                pending += [each] if follows(each) else []
    return found


class Splitter:
    def __init__(
        self, graph: torch.fx.Graph, specs: Specs, device: torch.device, weights: Collection[Node]
    ) -> None:
        self._nodes: list[Node] = list(graph.nodes)
        self._specs, self._device = specs, device
        self._sources = self._find_symbols()
        self._ours: set[Node] = set()
        self._repeated: set[Node] = set()
        """Views, and what depends only on weights, which each partition can fold for itself."""
        constants = set(weights)
        for node in self._nodes:
            if self._is_convertible(node):
                self._ours.add(node)
                if constants.issuperset(self._get_tensors(node)):
                    constants.add(node)
                if node in constants or is_view(node):
                    self._repeated.add(node)

        def is_wanted(node: Node) -> bool:
            return node.op != "placeholder" and bool(node.is_impure())

        theirs = [node for node in self._nodes if node not in self._ours]
        roots = [node for node in theirs if is_wanted(node) or is_tensor_node(specs[node])]
        self._outside = _close_over_inputs(roots, self._runs_outside)
        """What PyTorch runs or reads."""
        self._stages = self._assign_stages()

    def list_missing_operators(self) -> list[str]:
        """PyTorch draws the random numbers and updates the inputs on purpose."""
        missing = (
            node
            for node in self._nodes
            if node.op == "call_function"
            and node.target not in (operator.getitem, aten.copy_.default)
            and node not in self._ours
            and is_tensor_node(self._specs[node])
            and not (_is_random(node) and "attention" not in get_operator_name(node))
        )
        return sorted(set(map(get_operator_name, missing)))

    def find_operands_of_pytorch(self) -> set[Node]:
        """Returns what PyTorch's operators and views read, and so expect as it was traced."""
        readers = (
            node for node in self._outside if node.op != "output" and self._runs_outside(node)
        )
        return {operand for node in readers for operand in node.all_input_nodes}

    def split(
        self,
        create_partition: Callable[[Part], Callable[..., Any]],
        adapt_input: Callable[[torch.fx.Graph, Node, Node], Node],
    ) -> torch.fx.Graph:
        """Returns the graph that PyTorch runs. Its operators read inputs through `adapt_input`."""
        graph = torch.fx.Graph()
        given = {node: graph.node_copy(node) for node in self._nodes if node.op == "placeholder"}
        copies = dict(given)
        for node in filter(self.find_operands_of_pytorch().__contains__, given):
            copies[node] = adapt_input(graph, node, given[node])

        def get_symbol(symbol: sympy.Symbol) -> Node:
            node, dim = self._sources[symbol]
            return given[node] if dim is None else graph.call_method("size", (given[node], dim))

        parts = self._collect_parts()
        for stage in range(max(self._stages.values()) + 1):
            if part := parts.get(stage):
                inputs = (given.get(node) or copies[node] for node in part.inputs)
                arguments = (*inputs, *map(get_symbol, part.symbols))
                call = graph.call_function(create_partition(part), arguments)
                for index, node in enumerate(part.outputs):
                    copies[node] = graph.call_function(operator.getitem, (call, index))
            for node in self._nodes:
                is_due = self._stages[node] == stage and node in self._outside
                if is_due and node not in copies and self._runs_outside(node):
                    copies[node] = graph.node_copy(node, copies.__getitem__)
        return graph

    def _runs_outside(self, node: Node) -> bool:
        return node not in self._ours or is_view(node)

    def _get_tensors(self, node: Node) -> list[Node]:
        return [each for each in node.all_input_nodes if is_tensor_node(self._specs[each])]

    def _find_symbols(self) -> dict[sympy.Symbol, tuple[Node, int | None]]:
        """Returns the input that gives each symbol, and which dimension if it is a tensor."""
        sources: dict[sympy.Symbol, tuple[Node, int | None]] = {}
        for node in (node for node in self._nodes if node.op == "placeholder"):
            spec = self._specs[node]
            for dim, size in enumerate(spec.shape) if isinstance(spec, Spec) else [(None, spec)]:
                if isinstance(size, sympy.Symbol):
                    sources.setdefault(size, (node, dim))
        return sources

    def _is_convertible(self, node: Node) -> bool:
        if node.op not in ("call_function", "get_attr") or not is_tensor_node(self._specs[node]):
            return node.target is operator.getitem and node.args[0] in self._ours
        if node.target is operator.getitem:
            return node.args[0] in self._ours
        related = tuple(self._specs[each] for each in [node, *node.all_input_nodes])
        tensors = [spec for spec in flatten(related) if isinstance(spec, Spec)]
        return (
            all(spec.device == self._device for spec in tensors)
            and self._sources.keys() >= get_needed_symbols([node], self._specs)
            and not self._has_gaps_that_are_read(node)
            and can_convert(node, self._specs)
        )

    def _has_gaps_that_are_read(self, node: Node) -> bool:
        """Our results are dense, so the storage around their elements would be lost."""
        spec = self._specs[node]
        packets = (getattr(user.target, "overloadpacket", None) for user in node.users)
        is_read = any(packet in _READERS_OF_STORAGE for packet in packets)
        return is_read and isinstance(spec, Spec) and not spec.is_dense

    def _assign_stages(self) -> dict[Node, int]:
        stages: dict[Node, int] = {}
        latest_effect = latest_mutation = 0
        for node in self._nodes:
            is_ours = node in self._ours
            inputs = self._get_tensors(node) if is_ours else node.all_input_nodes
            if is_ours and is_view(node) and node in self._outside:
                inputs = node.all_input_nodes
            stage = max([latest_mutation, *map(stages.__getitem__, inputs)])
            if is_ours:
                stage |= not is_view(node)
            elif node.op != "placeholder":
                if node.op == "output" or _is_mutation(node):
                    stage = max(stages.values(), default=0)
                has_effect = _is_random(node) or node.is_impure()
                stage = max(stage, latest_effect * has_effect)
                stage += stage % 2
                latest_effect = stage if has_effect else latest_effect
                latest_mutation = stage if _is_mutation(node) else latest_mutation
            stages[node] = stage
        return stages

    def _collect_parts(self) -> dict[int, Part]:
        parts = {}
        wanted = {node for node in self._outside if not self._runs_outside(node)}
        # Going backwards, it is known by then what the later partitions read.
        for stage in sorted({self._stages[node] | 1 for node in self._ours}, reverse=True):

            def is_inside(node: Node, stage: int = stage) -> bool:
                return node in self._repeated or (
                    node in self._ours and self._stages[node] == stage
                )

            outputs = [
                node for node in self._nodes if node in wanted and self._stages[node] == stage
            ]
            if not outputs:
                continue
            read = _close_over_inputs(outputs, is_inside)
            nodes = [node for node in self._nodes if node in read and is_inside(node)]
            inputs = [
                node
                for node in self._nodes
                if node in read and not is_inside(node) and is_tensor_node(self._specs[node])
            ]
            wanted.update(node for node in inputs if node in self._ours)
            symbols = sorted(get_needed_symbols(nodes, self._specs), key=str)
            parts[stage] = Part(nodes, inputs, symbols, outputs)
        return parts
