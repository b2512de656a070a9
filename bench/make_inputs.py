"""Writes seeded random inputs for a model, and prints their names and files as JSON."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray


def random_input(value: onnx.ValueInfoProto, rng: np.random.Generator) -> NDArray[Any]:
    if not value.type.HasField("tensor_type"):
        sys.exit(f"input '{value.name}' is not a tensor")
    tensor = value.type.tensor_type
    # A symbolic dimension is most often the batch.
    shape = [dim.dim_value if dim.dim_value > 0 else 1 for dim in tensor.shape.dim]
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    if np.issubdtype(dtype, np.floating):
        return rng.standard_normal(shape).astype(dtype)
    # Zeros and ones are valid as indices and as masks.
    return rng.integers(0, 2, shape).astype(dtype)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()

    try:
        graph = onnx.load_model(args.model, format="protobuf", load_external_data=False).graph
    except DecodeError:
        sys.exit(f"{args.model} is not an ONNX model")
    weights = {initializer.name for initializer in graph.initializer}
    rng = np.random.default_rng(1)
    files = {}
    for index, value in enumerate(graph.input):
        if value.name not in weights:
            files[value.name] = str(args.folder / f"input_{index}.npy")
            np.save(files[value.name], random_input(value, rng))
    print(json.dumps(files))


if __name__ == "__main__":
    main()
