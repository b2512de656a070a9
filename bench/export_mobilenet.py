"""Exports torchvision's MobileNetV2 to ONNX, on seeded random weights."""

import argparse

import onnx
import torch
import torchvision
from export_timm import check_batch_norms, export

IMAGE_SHAPE = (3, 224, 224)
CALIBRATION_BATCH = 4
# How much, at least, another image must change the output, in relative L2.
MIN_SENSITIVITY = 1e-3


def calibrate_batch_norms(model: torch.nn.Module) -> None:
    """With their initial statistics the signal dies out, and only the last bias is left."""
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.weight.uniform_(0.5, 1.5)
            # With shifts centred on zero, a deep random network amplifies rounding errors.
            module.bias.normal_(0.5, 0.25)
            module.momentum = 1.0  # One training step then stores the batch's own statistics.
    model.train()(torch.randn(CALIBRATION_BATCH, *IMAGE_SHAPE))
    model.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    args = parser.parse_args()

    torch.manual_seed(0)
    model = torchvision.models.mobilenet_v2(weights=None)
    with torch.no_grad():
        calibrate_batch_norms(model)
        first, second = model(torch.randn(2, *IMAGE_SHAPE))
    sensitivity = (first - second).norm() / first.norm()
    assert sensitivity > MIN_SENSITIVITY, f"another image changes the output by {sensitivity}"
    export(model, IMAGE_SHAPE, args.output, fold=True)

    exported = onnx.load_model(args.output, format="protobuf")
    onnx.checker.check_model(exported, full_check=True)
    check_batch_norms(exported, 0)


if __name__ == "__main__":
    main()
