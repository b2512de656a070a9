"""Looks into the branches and bodies of a graph's nodes."""

from collections.abc import Iterator

import onnx


def get_subgraphs(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def walk_graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for inner in get_subgraphs(node):
            yield from walk_graphs(inner)


def get_reads(node: onnx.NodeProto) -> list[str]:
    """Returns the inputs of `node`, and all the names that its subgraphs read."""
    inner = (each for graph in get_subgraphs(node) for each in graph.node)
    return [*node.input, *(name for each in inner for name in get_reads(each))]


def get_nested(model: onnx.ModelProto, operator: str) -> set[str]:
    """Returns the names of the nodes within the subgraphs of each `operator`."""
    nodes = (node for graph in walk_graphs(model.graph) for node in graph.node)
    bodies = (body for node in nodes if node.op_type == operator for body in get_subgraphs(node))
    return {node.name for body in bodies for graph in walk_graphs(body) for node in graph.node}
