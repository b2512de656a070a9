"""Checks ONNX files in full, and prints their nodes with small constants in place."""

import sys

import onnx

MAX_SHOWN = 8


def show(graph, names, indent):
    def name(key):
        return names.setdefault(key, f"%{sum(x[0] == '%' for x in names.values())}") if key else "_"

    for tensor in graph.initializer:
        array = onnx.numpy_helper.to_array(tensor)
        shown = array.tolist() if array.size <= MAX_SHOWN else f"{array.dtype}{list(array.shape)}"
        names[tensor.name] = str(shown)
    print(f"{indent}in", *(name(info.name) for info in graph.input))
    for node in graph.node:
        plain = (each for each in node.attribute if each.type not in (each.GRAPH, each.TENSOR))
        settings = [f"{each.name}={onnx.helper.get_attribute_value(each)}" for each in plain]
        call = f"{node.op_type}({', '.join(map(name, node.input))})"
        print(f"{indent}{', '.join(map(name, node.output))} = {call}", *settings)
        for attribute in node.attribute:
            if attribute.HasField("g"):
                show(attribute.g, names, indent + "  ")
    print(f"{indent}out", *(name(info.name) for info in graph.output))


for path in sys.argv[1:]:
    onnx.checker.check_model(path, full_check=True)
    show(onnx.load(path).graph, {}, "")
