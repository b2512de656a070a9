"""Exports PyTorch networks, with every size open that their users vary."""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
import torchvision
import transformers
from architectures import ARCHITECTURES, FirstOutput
from export_torch import TORCHSCRIPT_OPSET
from seeded_weights import calibrate
from torch import Tensor, nn

IMAGE_AXES = {0: "batch", 2: "height", 3: "width"}
VOCABULARY = 10_000
TAGS = 17


@dataclass(frozen=True)
class Export:
    network: Callable[[], nn.Module]
    example: Callable[[], Tensor]
    # The open axes of the input, and then of each output, by name.
    axes: dict[str, dict[int, str]]


def published(kind: str, name: str) -> nn.Module:
    return FirstOutput(getattr(transformers, kind).from_pretrained(name), ["input"], {})


class Tagger(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, 128)
        self.lstm = nn.LSTM(128, 128, num_layers=2, bidirectional=True, batch_first=True)
        self.tags = nn.Linear(256, TAGS)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.tags(self.lstm(self.embedding(tokens))[0])


class Scorer(nn.Module):  # type: ignore[misc]
    """The layers of a detector that have weights, which give a tensor that can be calibrated."""

    def __init__(self, detector: nn.Module) -> None:
        super().__init__()
        self.backbone, self.head = detector.backbone, detector.head

    def forward(self, images: Tensor) -> Tensor:
        return self.head(list(self.backbone(images).values()))["cls_logits"]


def ssdlite() -> nn.Module:
    detection = torchvision.models.detection
    detector = detection.ssdlite320_mobilenet_v3_large(weights_backbone=None).eval()
    images = detector.transform(list(torch.rand(4, 3, 384, 384)))[0].tensors
    calibrate(Scorer(detector), [images])
    # A trained detector takes most boxes for background, so that few of them reach the NMS.
    with torch.no_grad():
        for block in detector.head.classification_head.module_list:
            block[-1].bias[:: detector.head.classification_head.num_columns] += 10.5
    return detector


class Segmenter(nn.Module):  # type: ignore[misc]
    """Gives a tensor that depends on all the layers of an R-CNN, so that they can be calibrated."""

    def __init__(self, detector: nn.Module) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, images: Tensor) -> Tensor:
        return torch.stack([each["masks"].sum(0) for each in self.detector(images)])


def mask_rcnn() -> nn.Module:
    detection = torchvision.models.detection
    backbone = detection.backbone_utils.resnet_fpn_backbone(
        backbone_name="resnet18", weights=None, norm_layer=nn.BatchNorm2d
    )
    limits = {"rpn_post_nms_top_n_test": 50, "box_detections_per_img": 10}
    detector = detection.MaskRCNN(backbone, 5, min_size=192, max_size=320, **limits).eval()
    calibrate(Segmenter(detector), [torch.rand(2, 3, 192, 192)])
    return detector


class Flow(nn.Module):  # type: ignore[misc]
    """RAFT, on two frames that are stacked along the channels."""

    def __init__(self) -> None:
        super().__init__()
        self.raft = torchvision.models.optical_flow.raft_small()

    def forward(self, frames: Tensor) -> Tensor:
        return self.raft(frames[:, :3], frames[:, 3:], num_flow_updates=3)[-1]


class Detr(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.detr = transformers.DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        results = self.detr(images)
        return results.logits, results.pred_boxes


EXPORTS = {
    "dinov2": Export(
        partial(published, "Dinov2Model", "facebook/dinov2-small"),
        lambda: torch.randn(2, 3, 224, 252),
        {"input": IMAGE_AXES, "features": {0: "batch", 1: "tokens"}},
    ),
    "wav2vec2": Export(
        partial(published, "Wav2Vec2Model", "facebook/wav2vec2-base-960h"),
        lambda: torch.randn(2, 16000),
        {"input": {0: "batch", 1: "samples"}, "features": {0: "batch", 1: "frames"}},
    ),
    "deeplab-v3": Export(
        ARCHITECTURES["deeplab-v3"].build,
        lambda: torch.randn(2, 3, 256, 320),
        {"input": IMAGE_AXES, "scores": IMAGE_AXES},
    ),
    "tagger": Export(
        Tagger,
        lambda: torch.randint(VOCABULARY, (1, 11)),
        {"input": {0: "batch", 1: "tokens"}, "scores": {0: "batch", 1: "tokens"}},
    ),
    "ssdlite": Export(
        ssdlite,
        lambda: torch.rand(1, 3, 300, 400),
        {
            "input": {2: "height", 3: "width"},
            **{name: {0: "detections"} for name in ("boxes", "scores", "labels")},
        },
    ),
    "mask-rcnn": Export(
        mask_rcnn,
        lambda: torch.rand(1, 3, 200, 260),
        {
            "input": {2: "height", 3: "width"},
            **{name: {0: "detections"} for name in ("boxes", "labels", "scores")},
            "masks": {0: "detections", 2: "height", 3: "width"},
        },
    ),
    "raft": Export(
        Flow, lambda: torch.randn(2, 6, 128, 160), {"input": IMAGE_AXES, "flow": IMAGE_AXES}
    ),
    "detr": Export(
        Detr,
        lambda: torch.randn(2, 3, 128, 160),
        {"input": IMAGE_AXES, "logits": {0: "batch"}, "boxes": {0: "batch"}},
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=EXPORTS)
    parser.add_argument("output")
    args = parser.parse_args()

    export = EXPORTS[args.network]
    source, *results = export.axes
    torch.manual_seed(0)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            export.network().eval(),
            (export.example(),),
            args.output,
            input_names=[source],
            output_names=results,
            dynamic_axes=export.axes,
            opset_version=TORCHSCRIPT_OPSET,
            dynamo=False,
        )


if __name__ == "__main__":
    main()
