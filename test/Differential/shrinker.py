"""Makes a failing case smaller, for as long as it fails in the same way."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence

import onnx
from builder import describe
from case import Array, Case, Settings
from comparison import run_onnx_reference, run_onnxruntime
from subgraphs import get_reads


def compute_values(case: Case) -> dict[str, Array]:
    """Returns every input and result, or nothing if only nnopt can run the model."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    names = [name for node in model.graph.node for name in node.output]
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    for run in run_onnxruntime, run_onnx_reference:
        try:
            return case.inputs | dict(zip(names, run(model, case.inputs), strict=True))
        except Exception:  # Neither has a base class for its errors.
            continue
    return {}


def extract(
    case: Case, values: dict[str, Array], nodes: Sequence[onnx.NodeProto], outputs: list[str]
) -> Case:
    """Keeps the `nodes` that `outputs` need. What none of them computes becomes an input."""
    needed, kept = set(outputs), []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(get_reads(node))
            kept.insert(0, node)
    computed = {name for node in kept for name in node.output}
    inputs = {name: array for name, array in values.items() if name in needed - computed}
    graph = onnx.helper.make_graph(
        kept,
        "shrunk",
        [describe(name, array) for name, array in inputs.items()],
        [describe(name, values[name]) for name in outputs],
        [tensor for tensor in case.model.graph.initializer if tensor.name in needed],
    )
    model = onnx.helper.make_model(
        graph, ir_version=case.model.ir_version, opset_imports=case.model.opset_import
    )
    return dataclasses.replace(case, model=model, inputs=inputs)


def propose_graphs(case: Case) -> Iterator[Case]:
    """Yields graphs with fewer nodes or outputs. Every value stays as it was, and so in range."""
    if isinstance(case.model, str) or not (values := compute_values(case)):
        return
    nodes, outputs = list(case.model.graph.node), [x.name for x in case.model.graph.output]
    for node in nodes:
        if outputs != [node.output[0]]:
            yield extract(case, values, nodes, [node.output[0]])
    if len(outputs) > 1:
        for name in outputs:
            yield extract(case, values, nodes, [other for other in outputs if other != name])
    for node in reversed(nodes):
        if not set(node.output).intersection(outputs):
            yield extract(case, values, [other for other in nodes if other is not node], outputs)


def propose_settings(case: Case) -> Iterator[Case]:
    for name, default in dataclasses.asdict(Settings()).items():
        if getattr(case.settings, name) != default:
            settings = dataclasses.replace(case.settings, **{name: default})
            yield dataclasses.replace(case, settings=settings)


def propose_sizes(case: Case) -> Iterator[Case]:
    if case.resizings:
        yield dataclasses.replace(case, resizings=())
    if len(case.resizings) > 1:
        for resizing in case.resizings:
            yield dataclasses.replace(case, resizings=(resizing,))
    if len(case.opened) > 1:
        for extent in sorted(case.opened):
            yield dataclasses.replace(case, opened=case.opened - {extent})


def shrink(case: Case, fails: Callable[[Case], bool]) -> Case:
    """A graph in nn IR has a handful of ops already, so only its settings are simplified."""
    for propose in propose_sizes, propose_graphs, propose_settings:
        while smaller := next(filter(fails, propose(case)), None):
            case = smaller
    return case
