"""Writes the models that ONNX's text syntax cannot express into a folder."""

import struct
import sys
from pathlib import Path

from onnx import ModelProto, TensorProto, helper

folder = Path(sys.argv[1])
folder.mkdir(parents=True)


def returning(*tensors: TensorProto) -> ModelProto:
    outputs = [helper.make_empty_tensor_value_info(tensor.name) for tensor in tensors]
    graph = helper.make_graph([], "g", [], outputs, tensors)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


def write(name: str, data: bytes) -> None:
    (folder / name).write_bytes(data)


def write_tensors(name: str, *tensors: TensorProto) -> None:
    write(f"{name}.onnx", returning(*tensors).SerializeToString())


def raw(name: str, data_type: int, dims: list[int], data: bytes) -> TensorProto:
    return TensorProto(name=name, data_type=data_type, dims=dims, raw_data=data)


def external(**entries: str) -> TensorProto:
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[2])
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=value)
    return tensor


write_tensors(
    "raw",
    raw("half", TensorProto.FLOAT16, [2], struct.pack("<2e", 1.5, -2)),
    raw("flags", TensorProto.BOOL, [3], bytes([0, 1, 255])),
    raw('a "b"\n\0', TensorProto.INT16, [], struct.pack("<h", -7)),
    raw("large", TensorProto.INT32, [256], struct.pack("<256i", *range(256))),
)
write_tensors("short-raw", raw("w", TensorProto.FLOAT, [1 << 38], bytes(4)))
write_tensors("negative", raw("w", TensorProto.FLOAT, [-1, -1], bytes(4)))
write_tensors("overflow", raw("w", TensorProto.FLOAT, [1 << 32, 1 << 32], b""))

floats = struct.pack("<4f", 1, 2, 3, 4)
write("data.bin", floats)
write("../outside.bin", floats)
(folder / "link.bin").symlink_to("../outside.bin")
write_tensors("external", external(location="data.bin", offset="4", length="8"))
write_tensors("external-short", external(location="data.bin", offset="12"))
write_tensors("external-length", external(location="data.bin", length="4"))
write_tensors("external-missing", external(location="absent.bin"))
write_tensors("external-parent", external(location="../outside.bin"))
write_tensors("external-absolute", external(location=str(folder.parent / "outside.bin")))
write_tensors("external-link", external(location="link.bin"))

model = returning(raw("w", TensorProto.FLOAT, [4], floats))
write("cut.onnx", model.SerializeToString()[:20])
model.ClearField("opset_import")
write("no-opset.onnx", model.SerializeToString())
model.ClearField("graph")
write("no-graph.onnx", model.SerializeToString())
write("empty.onnx", b"")
write("text.onnx", b"<html>Not found</html>\n")
write("lfs.onnx", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")
