"""Rewrites a model, mostly with ONNX Runtime's converters, optimisers and quantisers."""

import argparse
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
from peer import import_runtime

CALIBRATION_IMAGES = 8


def to_f16(source: Path, output: Path) -> None:
    converter = import_runtime("onnxruntime.transformers.float16")
    onnx.save(converter.convert_float_to_float16(onnx.load(source), keep_io_types=True), output)


def fuse_bert(source: Path, output: Path) -> None:
    optimiser = import_runtime("onnxruntime.transformers.optimizer")
    optimiser.optimize_model(str(source), model_type="bert").save_model_to_file(str(output))


def save_extended(source: Path, output: Path) -> None:
    ort = import_runtime("onnxruntime")
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(output)
    ort.InferenceSession(source, options, providers=["CPUExecutionProvider"])


def to_4_bits(source: Path, output: Path) -> None:
    module = import_runtime("onnxruntime.quantization.matmul_nbits_quantizer")
    quantiser = module.MatMulNBitsQuantizer(onnx.load(source), block_size=32, is_symmetric=True)
    quantiser.process()
    quantiser.model.save_model_to_file(str(output))


def to_static_int8(source: Path, output: Path) -> None:
    """Calibrates on the kind of image that the job passes."""
    tools = import_runtime("onnxruntime.quantization")
    images = np.random.default_rng(0).standard_normal((CALIBRATION_IMAGES, 1, 3, 224, 224), "f")
    feeds = ({"input": image} for image in images)
    reader = SimpleNamespace(get_next=lambda: next(feeds, None))
    tools.quantize_static(
        source, output, reader, quant_format=tools.QuantFormat.QDQ, per_channel=True
    )


def drop_phases(source: Path, output: Path) -> None:
    """Gives Kokoro's vocoder the imaginary parts of a spectrum in place of its phases.

    The phase of an empty bin is that of its rounding error, so no two engines agree on it.
    """
    model, scope = onnx.load(source), "/decoder/decoder/generator"
    (concat,) = (node for node in model.graph.node if node.name == f"{scope}/Concat_3")
    concat.input[1] = f"{scope}/Gather_5_output_0"
    onnx.save(model, output)


CONVERSIONS: dict[str, Callable[[Path, Path], None]] = {
    "f16": to_f16,
    "bert": fuse_bert,
    "extended": save_extended,
    "4-bits": to_4_bits,
    "static-int8": to_static_int8,
    "no-phases": drop_phases,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversion", choices=CONVERSIONS)
    parser.add_argument("source", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    CONVERSIONS[args.conversion](args.source, args.output)


if __name__ == "__main__":
    main()
