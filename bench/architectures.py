"""The PyTorch networks that export_torch.py knows, pretrained or on seeded weights."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import timm
import torch
import torchvision
import transformers
from seeded_weights import calibrate
from torch import Tensor, nn

# The batch and the length of the traced example. An exporter takes a size of 1 for a constant.
BATCH = 2
TOKENS = 11
SMALL_VOCABULARY = 1000
SMALL_TRANSFORMER = {
    "hidden_size": 96,
    "intermediate_size": 200,
    "num_attention_heads": 4,
    "num_hidden_layers": 2,
}


class FirstOutput(nn.Module):  # type: ignore[misc]
    """Gives a network one result, and passes it options that are not tensors."""

    def __init__(self, network: nn.Module, names: list[str], options: dict[str, Any]) -> None:
        super().__init__()
        self.network, self._names, self._options = network, names, options

    def forward(self, first: Tensor, *others: Tensor) -> Tensor:
        named = dict(zip(self._names[1:], others, strict=True))
        result = self.network(first, **named, **self._options)
        return result if isinstance(result, Tensor) else next(iter(result.values()))


@dataclass(frozen=True)
class Architecture:
    network: Callable[[], nn.Module]
    # The shape of one sample; none for a network that reads tokens and their mask.
    sample: tuple[int, ...] | None = (3, 224, 224)
    pretrained: bool = False
    options: dict[str, Any] | None = None

    def example(self) -> dict[str, Tensor]:
        if self.sample:
            return {"input": torch.randn(BATCH, *self.sample)}
        mask = torch.ones(BATCH, TOKENS, dtype=torch.int64)
        mask[-1, -2:] = 0  # Without padding, a trace may drop the mask.
        return {"input_ids": torch.randint(SMALL_VOCABULARY, mask.shape), "attention_mask": mask}

    def symbolic_axes(self) -> dict[int, str]:
        return {0: "batch"} if self.sample else {0: "batch", 1: "tokens"}

    def build(self) -> nn.Module:
        torch.manual_seed(0)
        example = self.example()
        model = FirstOutput(self.network(), list(example), self.options or {}).eval()
        if not self.pretrained:
            calibrate(model, list(example.values()))
        return model


def unet() -> nn.Module:
    """The original's shape, with fewer channels. Its stages use both kinds of upsampling."""

    def convolutions(inputs: int, outputs: int) -> nn.Module:
        layer = torchvision.ops.Conv2dNormActivation
        return nn.Sequential(layer(inputs, outputs), layer(outputs, outputs))

    class Stage(nn.Module):  # type: ignore[misc]
        def __init__(self, inputs: int, width: int, depth: int) -> None:
            super().__init__()
            self.down = convolutions(inputs, width)
            inner = Stage(width, 2 * width, depth - 1) if depth else convolutions(width, 2 * width)
            upsample = (
                nn.ConvTranspose2d(2 * width, 2 * width, 2, stride=2)
                if depth % 2
                else nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True)
            )
            self.inner = nn.Sequential(nn.MaxPool2d(2), inner, upsample)
            self.up = convolutions(3 * width, width)

        def forward(self, x: Tensor) -> Tensor:
            skip = self.down(x)
            return self.up(torch.cat([skip, self.inner(skip)], dim=1))

    return nn.Sequential(Stage(3, 16, depth=3), nn.Conv2d(16, 2, 1))


def _torchvision(name: str, size: int = 224, **options: Any) -> Architecture:
    network = partial(torchvision.models.get_model, name, weights=None, **options)
    return Architecture(network, (3, size, size))


def _timm(name: str, size: int = 224, pretrained: bool = False, **options: Any) -> Architecture:
    network = partial(timm.create_model, name, pretrained=pretrained, **options)
    return Architecture(network, (3, size, size), pretrained)


def _published(kind: str, name: str) -> Callable[[], nn.Module]:
    return lambda: getattr(transformers, kind).from_pretrained(name)


def _configured(kind: str, **settings: Any) -> Callable[[], nn.Module]:
    def network() -> nn.Module:
        constructor = getattr(transformers, kind)
        return constructor(constructor.config_class(**settings))

    return network


def _small_text(kind: str, **settings: Any) -> Callable[[], nn.Module]:
    return _configured(kind, vocab_size=SMALL_VOCABULARY, **settings)


NO_CACHE = {"use_cache": False}
NO_AUXILIARY_OUTPUTS = {"aux_logits": False, "init_weights": False}

ARCHITECTURES = {
    "resnet18": _timm("resnet18.a1_in1k", pretrained=True),
    "resnet50": _timm("resnet50.a1_in1k", pretrained=True),
    "vgg16": _torchvision("vgg16"),
    "densenet169": _torchvision("densenet169"),
    "inception-v3": _torchvision("inception_v3", 299, **NO_AUXILIARY_OUTPUTS),
    "squeezenet1.1": _torchvision("squeezenet1_1"),
    "mobilenet-v2": _torchvision("mobilenet_v2"),
    "efficientnet-b0": _torchvision("efficientnet_b0"),
    "resnext50": _torchvision("resnext50_32x4d"),
    "regnet-y-800mf": _torchvision("regnet_y_800mf"),
    "shufflenet-v2": _torchvision("shufflenet_v2_x1_0"),
    "regnet-x-1.6gf": _torchvision("regnet_x_1_6gf"),
    "seresnext26": _timm("seresnext26d_32x4d"),
    "ghostnet": _timm("ghostnet_100"),
    "mnasnet": _torchvision("mnasnet1_0"),
    "googlenet": _torchvision("googlenet", **NO_AUXILIARY_OUTPUTS),
    "convnext-tiny": _torchvision("convnext_tiny"),
    "mobilenet-v3": _torchvision("mobilenet_v3_large"),
    "regnet-x-3.2gf": _torchvision("regnet_x_3_2gf"),
    "dpn68": _timm("dpn68"),
    "cspresnext50": _timm("cspresnext50"),
    "fcn-resnet50": _torchvision("fcn_resnet50", weights_backbone=None),
    "lraspp-mobilenet": _torchvision("lraspp_mobilenet_v3_large", 512, weights_backbone=None),
    "hrnet-w18-small": _timm("hrnet_w18_small"),
    "efficientnet-v2-s": _torchvision("efficientnet_v2_s"),
    "xception": _timm("legacy_xception", 299),
    "spnasnet": _timm("spnasnet_100"),
    "vovnet19": _timm("ese_vovnet19b_dw"),
    "rexnet": _timm("rexnet_100"),
    "unet": Architecture(unet, (3, 128, 128)),
    "vit-b16": Architecture(
        _published("ViTForImageClassification", "google/vit-base-patch16-224"), pretrained=True
    ),
    "bert-base": Architecture(
        _published("BertModel", "google-bert/bert-base-uncased"), None, pretrained=True
    ),
    "distilgpt2": Architecture(
        _published("GPT2LMHeadModel", "distilbert/distilgpt2"), None, True, NO_CACHE
    ),
    "whisper-tiny-encoder": Architecture(
        lambda: _published("WhisperModel", "openai/whisper-tiny")().encoder, (80, 3000), True
    ),
    "swin": Architecture(
        partial(torchvision.models.SwinTransformer, [4, 4], 24, [2, 2], [2, 4], [7, 7]),
        (3, 100, 100),
    ),
    "deeplab-v3": _torchvision("deeplabv3_mobilenet_v3_large", 129, weights_backbone=None),
    "mobilevit": _timm("mobilevit_xxs", 128),
    "mlp-mixer": _timm("gmixer_12_224", 64, img_size=64),
    "poolformer": _timm("poolformer_s12", 96),
    "llama": Architecture(
        _small_text("LlamaForCausalLM", **SMALL_TRANSFORMER, num_key_value_heads=2),
        None,
        options=NO_CACHE,
    ),
    "t5-encoder": Architecture(
        _small_text(
            "T5EncoderModel",
            d_model=96,
            d_ff=200,
            num_layers=2,
            feed_forward_proj="gated-gelu",
            attn_implementation="eager",  # The newer exporter fails on the default.
        ),
        None,
    ),
    "deberta-v2": Architecture(
        _small_text(
            "DebertaV2Model",
            **SMALL_TRANSFORMER,
            relative_attention=True,
            position_buckets=32,
            pos_att_type=["p2c", "c2p"],
        ),
        None,
    ),
    "wav2vec2": Architecture(
        _configured("Wav2Vec2Model", **SMALL_TRANSFORMER, conv_dim=[32] * 7), (8000,)
    ),
    "segformer": Architecture(
        _configured("SegformerForSemanticSegmentation", depths=[1] * 4), (3, 128, 128)
    ),
}
