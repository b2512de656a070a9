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
from peer import DIMENSIONS_FILE

# Token ids below this are valid in every model of models.py.
VOCABULARY = 1000


def choose_shape(value: onnx.ValueInfoProto, batch: int, tokens: int) -> list[int]:
    """A symbolic first dimension is the batch. Any other is taken for a count of tokens."""
    if not value.type.HasField("tensor_type"):
        sys.exit(f"input '{value.name}' is not a tensor")
    return [
        dim.dim_value if dim.dim_value > 0 else tokens if axis else batch
        for axis, dim in enumerate(value.type.tensor_type.shape.dim)
    ]


def random_input(
    value: onnx.ValueInfoProto, shape: list[int], padded: bool, rng: np.random.Generator
) -> NDArray[Any]:
    dtype = onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
    if value.name == "attention_mask" and len(shape) == 2:
        rows, tokens = shape
        # Each row has another length, and none is empty.
        lengths = np.linspace(tokens // 2 + 1 if padded else tokens, tokens, rows)
        return (np.arange(tokens) < lengths[:, None]).astype(dtype)
    if np.issubdtype(dtype, np.floating):
        return rng.standard_normal(shape).astype(dtype)
    # Zeros and ones are valid as any other index or mask.
    return rng.integers(0, VOCABULARY if value.name == "input_ids" else 2, shape).astype(dtype)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--tokens", type=int, default=128)
    parser.add_argument("--padded", action="store_true", help="mask the ends of the sequences")
    args = parser.parse_args()

    try:
        graph = onnx.load_model(args.model, format="protobuf", load_external_data=False).graph
    except DecodeError:
        sys.exit(f"{args.model} is not an ONNX model")
    weights = {initializer.name for initializer in graph.initializer}
    rng = np.random.default_rng(1)
    files: dict[str, str] = {}
    dimensions: dict[str, int] = {}
    for index, value in enumerate(each for each in graph.input if each.name not in weights):
        shape = choose_shape(value, args.batch, args.tokens)
        if index == 0 and args.batch != 1 and shape[:1] != [args.batch]:
            sys.exit(f"input '{value.name}' has no symbolic batch")
        symbols = [dim.dim_param for dim in value.type.tensor_type.shape.dim]
        dimensions |= {name: size for name, size in zip(symbols, shape, strict=True) if name}
        files[value.name] = str(args.folder / f"input_{index}.npy")
        np.save(files[value.name], random_input(value, shape, args.padded, rng))
    (args.folder / DIMENSIONS_FILE).write_text(json.dumps(dimensions))
    print(json.dumps(files))


if __name__ == "__main__":
    main()
