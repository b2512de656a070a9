"""Converts what `torch.export` gives to one function of nn."""

from collections.abc import Mapping
from typing import Any

import sympy
import torch
from torch._guards import detect_fake_mode
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import Node

from .._native import Error
from .._source import Source
from . import _decompositions
from ._graph import Graph, Value
from ._importer import Specs, convert_node, get_operator_name, is_tensor_node
from ._sizes import floor_divide
from ._specs import Spec, Unsupported, describe_nodes, get_symbols, is_static, simplify
from ._text import format_type, quote

_LABEL = "program"


def _refuse(cause: str) -> Error:
    return Error(f"{_LABEL}: error: {cause}")


def _add_input(graph: Graph, name: str, spec: Spec) -> Value:
    attributes = {"nn.name": quote(name)}
    if not is_static(spec.shape):
        symbols = (
            quote(str(size) if isinstance(size, sympy.Symbol) else "") for size in spec.shape
        )
        attributes["nn.symbols"] = f"[{', '.join(symbols)}]"
    return graph.add_argument(spec.shape, spec.dtype, attributes, spec.example_shape)


def _check_sizes(graph: Graph, inputs: Mapping[str, Value], ranges: Mapping[Any, Any]) -> None:
    """The program was traced for sizes that have these relations and ranges, and no others."""
    sizes = graph.sizes
    dims = [
        (
            f"dimension {dim} of '{name}'",
            size,
            sizes.get_dimension(value.name, format_type(value.shape, value.dtype), dim),
        )
        for name, value in inputs.items()
        for dim, size in enumerate(value.shape)
        if not isinstance(size, int)
    ]
    for _, size, _ in dims:
        # A derived size is `factor * root + offset`, and no input need have the root itself.
        for root in (symbol for symbol in size.free_symbols if symbol not in sizes):
            offset, factor = size.subs(root, 0), size.coeff(root)
            own = sympy.Dummy(integer=True, nonnegative=True)
            sizes.define(own, sizes.get(size))
            sizes.define(root, sizes.get(floor_divide(own - offset, factor)))
    for subject, size, actual in dims:
        if (expected := sizes.compute(size)) != actual:
            sizes.require(sizes.compare("==", actual, expected), f"{subject} must be {size}")
        bounds = ranges.get(size)
        # Export gives every size a lower bound of 2, yet its programs take 0 and 1 too.
        if bounds and bounds.lower > 2:
            limit = sizes.get(int(bounds.lower))
            sizes.require(
                sizes.compare(">=", actual, limit), f"{subject} must be at least {bounds.lower}"
            )
        if bounds and isinstance(simplify(bounds.upper), int):
            limit = sizes.get(int(bounds.upper))
            sizes.require(
                sizes.compare("<=", actual, limit), f"{subject} must be at most {bounds.upper}"
            )


def _list_guards(program: ExportedProgram) -> list[sympy.Basic]:
    """Returns what the program's own code has assumed of the sizes, as by branching on one."""
    examples = [
        node.meta["val"]
        for node, role in zip(
            program.graph.nodes, program.graph_signature.input_specs, strict=False
        )
        if role.kind == InputKind.USER_INPUT
    ]
    mode = detect_fake_mode(examples)
    if not program._guards_code or mode is None:
        return []
    # A program from a file has them only as code, which records them again as it runs.
    if check := getattr(program.module(), "_guards_fn", None):
        check(*examples)
    return [mode.shape_env.replace(guard.expr) for guard in mode.shape_env.guards]


def _convert_body(graph: Graph, nodes: list[Node], specs: Specs, values: dict[Node, Any]) -> None:
    known = get_symbols(tuple(specs[node] for node in values))
    for node in (node for node in nodes if node.op not in ("placeholder", "output")):
        try:
            if not known.issuperset(get_symbols(specs[node])):
                raise Unsupported("its size or its value depends on data")
            if node.target is torch.ops.aten._assert_scalar.default:
                condition = specs.get(node.args[0], sympy.true)
                graph.sizes.require(graph.sizes.test(condition), node.args[1])
            elif is_tensor_node(specs[node]):
                values[node] = convert_node(graph, node, specs, values)
        except Unsupported as cause:
            name = get_operator_name(node)
            raise _refuse(
                f"cannot convert {name}: {cause}; torch.compile would leave it to PyTorch"
            ) from None


def read_program(program: ExportedProgram) -> Source:
    guards = _list_guards(program)
    program = program.run_decompositions(
        _decompositions.complete(torch.export.default_decompositions())
    )
    signature = program.graph_signature
    for output in signature.output_specs:
        if output.kind != OutputKind.USER_OUTPUT:
            raise _refuse(
                f"it changes {output.target!r} in place; export in eval mode, or use torch.compile"
            )

    graph, specs = Graph(), describe_nodes(program.graph_module)
    stored = {**program.state_dict, **program.constants}
    values: dict[Node, Any] = {}
    inputs = {}
    try:
        for node, role in zip(
            program.graph.find_nodes(op="placeholder"), signature.input_specs, strict=True
        ):
            graph.function.location = node.name
            if isinstance(specs[node], sympy.Basic):
                raise Unsupported(f"the input {node.name!r} is a number that varies; pass a tensor")
            if not isinstance(specs[node], Spec):
                continue
            if role.kind == InputKind.USER_INPUT:
                values[node] = inputs[node.name] = _add_input(graph, node.name, specs[node])
            elif node.users:
                # The model keeps the weights that it was compiled with.
                values[node] = graph.constant(stored[role.target].detach().clone())
        _check_sizes(graph, inputs, program.range_constraints)
        for guard in guards:
            if guard.free_symbols and all(symbol in graph.sizes for symbol in guard.free_symbols):
                graph.sizes.require(graph.sizes.test(guard), f"it was exported only for {guard}")
    except Unsupported as cause:
        raise _refuse(str(cause)) from None
    _convert_body(graph, list(program.graph.nodes), specs, values)

    def get_result(result: Any) -> Value:
        number = specs[result] if isinstance(result, Node) else result
        is_integer = isinstance(number, int) or getattr(number, "is_integer", None) is True
        return values.get(result) or graph.convert(
            number, torch.int64 if is_integer else torch.float64
        )

    results = (get_result(each) for each in program.graph.output_node().args[0] if each is not None)
    named = [(value, {"nn.name": quote(f"output{index}")}) for index, value in enumerate(results)]
    return graph.to_source(_LABEL, list(inputs.values()), named)
