"""Gives an untrained network weights on which a wrong kernel shows.

As initialised, many parameters are all zeros or all ones, and in a deep network the signal
dies out until only the last bias is left.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

# How much, at least, another sample must change the output, in relative L2.
MIN_SENSITIVITY = 1e-3
WEIGHTED = (nn.Conv1d, nn.Conv2d, nn.ConvTranspose2d, nn.Linear)


def _vary_uniform_parameters(module: nn.Module) -> None:
    for name, parameter in module.named_parameters(recurse=False):
        if parameter.min() != parameter.max():
            continue
        if name != "bias":
            parameter.uniform_(0.5, 1.5)
        elif isinstance(module, nn.BatchNorm2d):
            # With shifts centred on zero, a deep random network amplifies rounding errors.
            parameter.normal_(0.5, 0.25)
        else:
            parameter.normal_(0.0, 0.05)


def _scale_to_unit_output(layer: nn.Module, inputs: tuple[Tensor, ...], _: Tensor) -> Tensor:
    bias, layer.bias = layer.bias, None
    layer.weight /= layer.forward(*inputs).square().mean().sqrt()
    layer.bias = bias
    return layer.forward(*inputs)


def _store_statistics(norm: nn.Module, inputs: tuple[Tensor, ...]) -> None:
    variance, mean = torch.var_mean(inputs[0], dim=(0, 2, 3))
    norm.running_mean.copy_(mean)
    # A channel that barely varies over the batch must not be amplified without bound.
    norm.running_var.copy_(variance + 0.01)


def adjust(model: nn.Module, batch: Sequence[Any]) -> Any:
    """Adjusts each layer in turn, so that activations keep a scale near one on `batch`.

    Returns the model's result.
    """
    hooks = []
    with torch.no_grad():
        for module in model.modules():
            _vary_uniform_parameters(module)
            # A subclass may compute its weight, and then it cannot be scaled in place.
            if type(module) in WEIGHTED:
                hooks.append(module.register_forward_hook(_scale_to_unit_output))
            elif isinstance(module, nn.BatchNorm2d):
                hooks.append(module.register_forward_pre_hook(_store_statistics))
        result = model(*batch)
    for hook in hooks:
        hook.remove()
    return result


def calibrate(model: nn.Module, batch: Sequence[Tensor]) -> None:
    """As `adjust`, and checks that the result then depends on the input."""
    first, second = adjust(model, batch)[:2]
    sensitivity = (first - second).norm() / first.norm()
    assert sensitivity > MIN_SENSITIVITY, f"another sample changes the output by {sensitivity}"
