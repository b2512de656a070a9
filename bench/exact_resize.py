"""Rewrites a model's bilinear resizes so that ONNX Runtime computes their positions in f64.

Its own Resize rounds them to f32, which moves a pixel of noise by 1e-5.
"""

import argparse
from pathlib import Path

import onnx
import onnx.parser

OPERATOR = "ExactResize"
# Interpolates between the two elements around each position, along one axis of an image.
ALONG_AXIS = """
  at{axis} = Constant<value_int = {axis}>()
  from{axis} = Gather(shape, at{axis})
  to{axis} = Gather(wanted, at{axis})
  step{axis} = Div(from{axis}, to{axis})
  centres{axis} = Range(half, to{axis}, one)
  scaled{axis} = Mul(centres{axis}, step{axis})
  shifted{axis} = Sub(scaled{axis}, half)
  last{axis} = Sub(from{axis}, one)
  position{axis} = Clip(shifted{axis}, zero, last{axis})
  floor{axis} = Floor(position{axis})
  next{axis} = Add(floor{axis}, one)
  ceiling{axis} = Min(next{axis}, last{axis})
  low{axis} = Cast<to = 7>(floor{axis})
  high{axis} = Cast<to = 7>(ceiling{axis})
  part{axis} = Sub(position{axis}, floor{axis})
  layout{axis} = Constant<value_ints = {layout}>()
  weight{axis} = Reshape(part{axis}, layout{axis})
  before{axis} = Gather<axis = {axis}>({source}, low{axis})
  after{axis} = Gather<axis = {axis}>({source}, high{axis})
  gap{axis} = Sub(after{axis}, before{axis})
  move{axis} = Mul(gap{axis}, weight{axis})
  resized{axis} = Add(before{axis}, move{axis})
"""
FUNCTION = f"""
<domain: "local", opset_import: ["" : 17]>
{OPERATOR} (x, sizes) => (y) {{
  zero = Constant<value = double {{0}}>()
  half = Constant<value = double {{0.5}}>()
  one = Constant<value = double {{1}}>()
  given = Shape(x)
  shape = Cast<to = 11>(given)
  wanted = Cast<to = 11>(sizes)
  wide = Cast<to = 11>(x)
  {ALONG_AXIS.format(axis=2, layout=[-1, 1], source="wide")}
  {ALONG_AXIS.format(axis=3, layout=[-1], source="resized2")}
  y = Cast<to = 1>(resized3)
}}
"""


def is_bilinear(node: onnx.NodeProto) -> bool:
    options = {attribute.name: attribute.s for attribute in node.attribute}
    method = options.get("mode"), options.get("coordinate_transformation_mode")
    return (
        node.op_type == "Resize" and len(node.input) == 4 and method == (b"linear", b"half_pixel")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    model = onnx.load(args.source)
    for node in filter(is_bilinear, model.graph.node):
        inputs = [node.input[0], node.input[3]]
        node.CopyFrom(onnx.helper.make_node(OPERATOR, inputs, list(node.output), domain="local"))
    model.functions.append(onnx.parser.parse_function(FUNCTION))
    model.opset_import.add(domain="local", version=1)
    onnx.save(model, args.output)


if __name__ == "__main__":
    main()
