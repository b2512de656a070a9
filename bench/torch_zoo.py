"""Architectures from torchvision, timm and transformers, on seeded weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import timm
import torch
import torchvision
import transformers
from seeded_weights import adjust
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

TOKENS = 128
VOCABULARY = 1000
SMALL: dict[str, Any] = {
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_attention_heads": 4,
    "num_hidden_layers": 2,
    "vocab_size": VOCABULARY,
}
DECODER = {**SMALL, "num_key_value_heads": 2, "head_dim": 32, "pad_token_id": 0}
SEQUENCES = {
    "d_model": 128,
    **{f"{part}_layers": 2 for part in ("encoder", "decoder")},
    **{f"{part}_attention_heads": 4 for part in ("encoder", "decoder")},
}

Inputs = dict[str, Tensor]


class Tensors(nn.Module):  # type: ignore[misc]
    """Calls a network with inputs by name, or with its only one, and lists its results."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: Inputs) -> list[Tensor]:
        result = self.network(*inputs.values()) if len(inputs) == 1 else self.network(**inputs)
        values = list(result.values()) if isinstance(result, dict) else result
        return [value for value in tree_leaves(values) if isinstance(value, Tensor)]


@dataclass(frozen=True)
class Entry:
    network: Callable[[], nn.Module]
    make_inputs: Callable[[int], Inputs]
    """Takes the size of the batch."""

    def build(self) -> nn.Module:
        torch.manual_seed(0)
        model = Tensors(self.network()).eval()
        adjust(model, [self.make_inputs(2)])
        return model


def _random(*sample: int) -> Callable[[int], Inputs]:
    return lambda batch: {"input": torch.randn(batch, *sample)}


def _tokens(batch: int) -> Inputs:
    mask = torch.ones(batch, TOKENS, dtype=torch.int64)
    mask[-1, -5:] = 0
    return {"input_ids": torch.randint(3, VOCABULARY, mask.shape), "attention_mask": mask}


def _with_decoder(make: Callable[[int], Inputs], name: str) -> Callable[[int], Inputs]:
    def make_both(batch: int) -> Inputs:
        inputs = {name if key == "input" else key: each for key, each in make(batch).items()}
        return {**inputs, "decoder_input_ids": torch.randint(3, VOCABULARY, (batch, 9))}

    return make_both


def _vision(name: str, side: int = 224, **options: Any) -> Entry:
    return Entry(lambda: torchvision.models.get_model(name, **options), _random(3, side, side))


def _timm(name: str, side: int = 224) -> Entry:
    return Entry(lambda: timm.create_model(name), _random(3, side, side))


def _hugging_face(
    kind: str, make_inputs: Callable[[int], Inputs] = _tokens, **options: Any
) -> Entry:
    def create() -> nn.Module:
        return transformers.AutoModel.from_config(
            transformers.AutoConfig.for_model(kind, **options)
        )

    return Entry(create, make_inputs)


_PLAIN_VISION = """
    resnet18 resnet50 mobilenet_v2 mobilenet_v3_large densenet121 alexnet squeezenet1_1
    shufflenet_v2_x1_0 efficientnet_b0 regnet_y_400mf convnext_tiny swin_t
"""
_TIMM = """
    vit_tiny_patch16_224 ghostnet_100 mobilevit_xxs levit_128s poolformer_s12 resnest14d
    eca_nfnet_l0 edgenext_xx_small pvt_v2_b0 mixer_s32_224 tf_efficientnet_lite0
"""
_IMAGE = _random(3, 224, 224)
ZOO = {
    **{name: _vision(name) for name in _PLAIN_VISION.split()},
    "googlenet": _vision("googlenet", init_weights=False),
    "lraspp": _vision("lraspp_mobilenet_v3_large", weights_backbone=None),
    "deeplabv3": _vision("deeplabv3_mobilenet_v3_large", weights_backbone=None),
    "r2plus1d": Entry(torchvision.models.video.r2plus1d_18, _random(3, 4, 56, 56)),
    **{name: _timm(name) for name in _TIMM.split()},
    "bert": _hugging_face("bert"),
    "roberta": _hugging_face("roberta", **SMALL),
    "deberta": _hugging_face("deberta-v2", **SMALL, relative_attention=True, pos_att_type=["c2p"]),
    "gpt2": _hugging_face("gpt2", **SMALL, bos_token_id=0, eos_token_id=0),
    "llama": _hugging_face("llama", **DECODER),
    "gemma2": _hugging_face("gemma2", **DECODER, sliding_window=16),
    "t5": _hugging_face(
        "t5", _with_decoder(_tokens, ""), d_model=128, d_ff=256, num_layers=2, vocab_size=VOCABULARY
    ),
    "whisper": _hugging_face(
        "whisper", _with_decoder(_random(80, 3000), "input_features"), **SEQUENCES
    ),
    "wav2vec2": _hugging_face("wav2vec2", _random(8000), **SMALL),
    "dinov2": _hugging_face("dinov2", _IMAGE, **SMALL, image_size=518),
    "segformer": _hugging_face("segformer", _IMAGE),
}
