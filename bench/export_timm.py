"""Exports a pretrained timm image classifier to ONNX."""

import argparse
import warnings
from collections.abc import Sequence

import onnx
import timm
import torch

OPSET = 17


def export(model: torch.nn.Module, image_shape: Sequence[int], output: str, fold: bool) -> None:
    # The TorchScript exporter is deprecated, but it has a switch for folding batch norms.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            model,
            (torch.zeros(1, *image_shape),),
            output,
            input_names=["input"],
            output_names=["logits"],
            opset_version=OPSET,
            do_constant_folding=fold,
            dynamo=False,
        )


def check_batch_norms(model: onnx.ModelProto, expected: int) -> None:
    norms = [node for node in model.graph.node if node.op_type == "BatchNormalization"]
    assert len(norms) == expected, f"{len(norms)} batch norms, expected {expected}"
    for norm in norms:
        training = any(each.name == "training_mode" and each.i for each in norm.attribute)
        assert not training and len(norm.output) == 1, f"{norm.name} is in training mode"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep-batch-norms", action="store_true")
    parser.add_argument("name", help="timm's name for the weights")
    parser.add_argument("output")
    args = parser.parse_args()

    model = timm.create_model(args.name, pretrained=True).eval()
    export(model, model.pretrained_cfg["input_size"], args.output, fold=not args.keep_batch_norms)

    exported = onnx.load_model(args.output, format="protobuf")
    onnx.checker.check_model(exported, full_check=True)
    batch_norms = sum(isinstance(module, torch.nn.BatchNorm2d) for module in model.modules())
    check_batch_norms(exported, batch_norms if args.keep_batch_norms else 0)


if __name__ == "__main__":
    main()
