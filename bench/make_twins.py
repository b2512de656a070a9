"""Writes a model again in f16, and again with denormals among its weights."""

import argparse
from pathlib import Path

import numpy as np
import onnx
from peer import import_runtime

DENORMAL_SHARE = 0.25


def add_denormals(model: onnx.ModelProto) -> None:
    """Weight decay leaves such numbers in real models, where a channel has died."""
    rng = np.random.default_rng(0)
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) > 1:
            weights = onnx.numpy_helper.to_array(tensor).copy()
            weights[rng.random(weights.shape) < DENORMAL_SHARE] *= np.float32(1e-39)
            tensor.CopyFrom(onnx.numpy_helper.from_array(weights, tensor.name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "model", "half", "denormal":
        parser.add_argument(name, type=Path)
    args = parser.parse_args()

    converter = import_runtime("onnxruntime.transformers.float16")
    onnx.save(
        converter.convert_float_to_float16(onnx.load(args.model), keep_io_types=True), args.half
    )
    model = onnx.load(args.model)
    add_denormals(model)
    onnx.save(model, args.denormal)


if __name__ == "__main__":
    main()
