"""Exports a PyTorch network to one ONNX file, with a symbolic batch."""

import argparse
import warnings
from collections.abc import Sequence

import onnx
import torch
from architectures import ARCHITECTURES, Architecture

TORCHSCRIPT_OPSET = 17


def export_traced(architecture: Architecture, output: str, fold: bool) -> None:
    model, example = architecture.build(), architecture.example()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            tuple(example.values()),
            output,
            input_names=list(example),
            output_names=["output"],
            dynamic_axes=dict.fromkeys([*example, "output"], architecture.symbolic_axes()),
            opset_version=TORCHSCRIPT_OPSET,
            do_constant_folding=fold,
            dynamo=False,
        )


def export_with_dynamo(architecture: Architecture, output: str) -> None:
    model, example = architecture.build(), architecture.example()
    first, *others = [architecture.symbolic_axes()] * len(example)
    program = torch.onnx.export(
        model,
        tuple(example.values()),
        input_names=list(example),
        output_names=["output"],
        dynamic_shapes=(first, tuple(others)) if others else (first,),
        dynamo=True,
        verbose=False,
    )
    onnx.save_model(program.model_proto, output, format="protobuf")


def check_batch_norms(file: str) -> None:
    nodes = onnx.load_model(file, format="protobuf").graph.node
    norms = [node for node in nodes if node.op_type == "BatchNormalization"]
    assert norms, "the batch norms were folded"
    for norm in norms:
        training = any(each.name == "training_mode" and each.i for each in norm.attribute)
        assert not training and len(norm.output) == 1, f"{norm.name} is in training mode"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    variant = parser.add_mutually_exclusive_group()
    variant.add_argument("--dynamo", action="store_true", help="in place of TorchScript")
    variant.add_argument("--keep-batch-norms", action="store_true")
    parser.add_argument("architecture", choices=ARCHITECTURES)
    parser.add_argument("output")
    args = parser.parse_args(arguments)

    architecture = ARCHITECTURES[args.architecture]
    if args.dynamo:
        export_with_dynamo(architecture, args.output)
    else:
        export_traced(architecture, args.output, fold=not args.keep_batch_norms)
    if args.keep_batch_norms:
        check_batch_norms(args.output)


if __name__ == "__main__":
    main()
