"""Runs one partition of a graph, and compiles it when it is first called."""

import dataclasses
import warnings
import weakref
from collections.abc import Collection, Sequence
from typing import Any

import sympy
import torch
from torch.fx import Node

from .. import _native
from .._source import Source
from ._executors import Argument, Executor, Function
from ._graph import Graph, Value
from ._importer import Specs, convert_node
from ._specs import Order, get_attribute, get_order, invert, is_dense, simplify
from ._splitting import Part
from ._text import format_array
from ._weights import Fingerprinter

# Weights that keep changing are not worth packing. These many calls show that they have stopped.
_CALLS_BEFORE_PACKING = 8


@dataclasses.dataclass
class _WeightSet:
    """One module's weights. Dynamo runs all the instances of a class through one graph."""

    references: list[Any]
    fingerprinter: Fingerprinter = dataclasses.field(default_factory=Fingerprinter)
    fingerprint: object = None
    unchanged_calls: int = 0
    function: Function | None = None


class Partition:
    def __init__(
        self,
        part: Part,
        specs: Specs,
        executor: Executor,
        weights: Collection[Node],
        saved: Collection[Node],
        keeps_nan: bool,
    ) -> None:
        """`weights` may be folded and packed. The outputs in `saved` may have any layout."""
        self.__name__ = "nnopt_partition"
        self._part, self._specs, self._executor = part, specs, executor
        self._saved, self._keeps_nan = saved, keeps_nan
        self._weights = [index for index, node in enumerate(part.inputs) if node in weights]
        self._weight_sets: dict[tuple[int, ...], _WeightSet] = {}
        self._has_packed = False
        self._general: Function | None = None
        """Takes the weights as arguments."""

    def __call__(self, *arguments: Any) -> list[torch.Tensor]:
        try:
            return self._choose_function(arguments)(arguments)
        except _native.Error as error:
            cause = str(error)
        # If the call is at fault, this raises the error that the user's program expects.
        results = self._run_in_pytorch(arguments)
        warnings.warn(f"nnopt leaves a call to PyTorch: {cause}", stacklevel=1)
        return results

    def _choose_function(self, arguments: Sequence[Any]) -> Function:
        if self._weights and (packed := self._find_packed(arguments)):
            return packed
        if self._general is None:
            self._general = self._compile(arguments, ())
        return self._general

    def _find_packed(self, arguments: Sequence[Any]) -> Function | None:
        weights = list(map(arguments.__getitem__, self._weights))
        # A weak reference to a tensor itself would keep PyTorch from swapping it.
        storages = list(map(torch.Tensor.untyped_storage, weights))
        key = (*map(id, storages), *map(torch.Tensor.storage_offset, weights))
        sets = self._weight_sets
        if (own := sets.get(key)) is None:
            references = [weakref.ref(each, lambda _: sets.pop(key, None)) for each in storages]
            own = sets[key] = _WeightSet(references)
        fingerprint = own.fingerprinter.take(weights)
        if fingerprint != own.fingerprint:
            own.function, own.fingerprint, own.unchanged_calls = None, fingerprint, 0
        own.unchanged_calls += 1
        if not own.function and (
            own.unchanged_calls > _CALLS_BEFORE_PACKING or not self._has_packed
        ):
            own.function, self._has_packed = self._compile(arguments, self._weights), True
        return own.function

    def _compile(self, arguments: Sequence[Any], frozen: Collection[int]) -> Function:
        try:
            with torch.no_grad():
                return self._compile_or_raise(arguments, frozen)
        except _native.Error as error:
            warnings.warn(f"nnopt leaves a graph to PyTorch: {error}", stacklevel=1)
            return self._run_in_pytorch

    def _compile_or_raise(self, call: Sequence[Any], frozen: Collection[int]) -> Function:
        graph = Graph()
        given, results = self._convert(graph, call, frozen)
        used = graph.function.find_used([result.name for result in results])
        arguments = {value: argument for value, argument in given.items() if value.name in used}

        def get_source(orders: Sequence[Order | None]) -> Source:
            """A result with no order is left to the layout passes."""
            laid_out = [
                (result, {"nn.permutation": format_array(range(result.rank))})
                if order is None
                else (result.permute(order), {})
                for result, order in zip(results, orders, strict=True)
            ]
            return graph.to_source("torch", list(arguments), laid_out, self._keeps_nan)

        orders = [
            None if node in self._saved else self._specs[node].order for node in self._part.outputs
        ]
        chosen = self._executor.choose_layouts(get_source(orders)) if None in orders else []
        final = [
            tuple(chosen[index]) if order is None else order for index, order in enumerate(orders)
        ]
        return self._executor.create(get_source(final), list(arguments.values()), final)

    def _convert(
        self, graph: Graph, call: Sequence[Any], frozen: Collection[int]
    ) -> tuple[dict[Value, Argument], list[Value]]:
        """Returns the function's arguments and results."""
        arguments, values = {}, {}
        for position, (node, tensor) in enumerate(zip(self._part.inputs, call, strict=False)):
            graph.function.location = node.name
            if position in frozen:
                values[node] = graph.constant(tensor, borrows=True)
                continue
            order = _choose_order(tensor)
            shape = tuple(self._specs[node].shape[dim] for dim in order)
            value = graph.add_argument(
                shape, tensor.dtype, {}, [tensor.shape[dim] for dim in order]
            )
            arguments[value] = Argument(position, shape, value.dtype, order)
            values[node] = value.permute(invert(order))
        for position, symbol in enumerate(self._part.symbols, len(self._part.inputs)):
            if symbol not in graph.sizes:
                value = graph.add_symbol(symbol)
                arguments[value] = Argument(position, value.shape, value.dtype, None)
        for node in self._part.nodes:
            values[node] = convert_node(graph, node, self._specs, values)
        return arguments, [values[node] for node in self._part.outputs]

    def _run_in_pytorch(self, arguments: Sequence[Any]) -> list[torch.Tensor]:
        count = len(self._part.inputs)
        numbers = dict(zip(self._part.symbols, map(sympy.sympify, arguments[count:]), strict=True))
        values = {
            node: restore_layout(tensor, spec.order)
            if (spec := self._specs[node]).is_dense
            else tensor
            for node, tensor in zip(self._part.inputs, arguments, strict=False)
        }

        def look_up(node: Node) -> Any:
            if node in values:
                return values[node]
            number = simplify(sympy.sympify(self._specs[node]).xreplace(numbers))
            return number if isinstance(number, int) else float(number)

        for node in self._part.nodes:
            positional, named = torch.fx.map_arg((node.args, node.kwargs), look_up)
            is_constant = node.op == "get_attr"
            values[node] = get_attribute(node) if is_constant else node.target(*positional, **named)
        return [values[node] for node in self._part.outputs]


def _choose_order(tensor: torch.Tensor) -> Order:
    shape, strides = tensor.shape, tensor.stride()
    return get_order(shape, strides) if is_dense(shape, strides) else tuple(range(len(shape)))


def restore_layout(tensor: torch.Tensor, order: Order) -> torch.Tensor:
    """Gives `tensor` the strides that were traced, on which views of it may rely."""
    return tensor.permute(order).contiguous().permute(invert(order))
