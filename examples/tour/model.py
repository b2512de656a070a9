"""Writes the ONNX model that docs/tour.md follows: a convolution, a batch norm and a ReLU."""

import sys

import numpy as np
import onnx
import onnx.parser
from numpy.typing import NDArray

GRAPH = """
<ir_version: 10, opset_import: ["" : 21]>
tour (float[1,3,6,6] x) => (float[1,8,4,4] y) {
  [conv] a = Conv(x, filter)
  [norm] b = BatchNormalization<epsilon = 1.0>(a, scale, shift, mean, variance)
  [relu] y = Relu(b)
}"""


def main() -> None:
    # A small weight whose elements are all equal prints as one number.
    weights: dict[str, NDArray[np.float32]] = {"filter": np.full((8, 3, 3, 3), 0.5, np.float32)}
    for name, value in {"scale": 6, "shift": 5, "mean": 1, "variance": 3}.items():
        weights[name] = np.full(8, value, np.float32)
    model = onnx.parser.parse_model(GRAPH)
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, weights.values(), weights))
    onnx.save(model, sys.argv[1])


if __name__ == "__main__":
    main()
