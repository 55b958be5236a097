"""Choosing how each linear layer's input is rounded to 8 bits.

A few values, mostly of the pieces that start and end a passage, are many times the size of all others. A range that
held them would leave the others few levels, so they may be clipped.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from stressorkit.components.encoder.passages import Passage
from stressorkit.components.encoder.pytorch.tagger import Tagger

_HIGHEST_LEVEL = 255
_SAMPLE_SIZE = 128  # passages
_SHARES_OF_EXTREME = (1.0, 0.9, 0.8, 0.7, 0.6, 0.5)


class InputScale(NamedTuple):
    step: float
    zero_level: int


def input_scales(tagger: Tagger, passages: Sequence[Passage]) -> dict[str, InputScale]:
    """By the name of each linear layer, from a sample of the passages."""
    inputs: dict[str, list[Tensor]] = defaultdict(list)

    def record(name: str, _: nn.Module, arguments: tuple[Tensor]) -> None:
        inputs[name].append(arguments[0].float().flatten())

    linear_layers = {name: module for name, module in tagger.backbone.named_modules() if isinstance(module, nn.Linear)}
    hooks = [layer.register_forward_pre_hook(partial(record, name)) for name, layer in linear_layers.items()]
    tagger.predict(random.Random(0).sample(passages, min(len(passages), _SAMPLE_SIZE)))
    for hook in hooks:
        hook.remove()
    return {name: _best_scale(torch.cat(values)) for name, values in inputs.items()}


def _best_scale(values: Tensor) -> InputScale:
    """That with the least squared error."""

    def clipped_at(limit: float) -> InputScale:
        low = min(max(values.min().item(), -limit), 0)
        high = max(min(values.max().item(), limit), 0)
        step = (high - low) / _HIGHEST_LEVEL
        return InputScale(step, round(-low / step))

    def error(scale: InputScale) -> float:
        rounded = torch.fake_quantize_per_tensor_affine(values, scale.step, scale.zero_level, 0, _HIGHEST_LEVEL)
        return (rounded - values).square().sum().item()

    extreme = values.abs().max().item()
    return min((clipped_at(share * extreme) for share in _SHARES_OF_EXTREME), key=error)
