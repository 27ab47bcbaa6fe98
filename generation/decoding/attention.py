"""Attention over a prompt that is stored once, however many texts continue it.

`run_model` puts our attention function in one of transformers' own models, for the length of a pass.
Shapes: B texts, P slots of a cache, H key-value heads with G query heads each, D the size of a head.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, PreTrainedModel

from generation.decoding.devices import upload, without_cudnn_attention

_NAME = "ugldstudy"


class Layer(NamedTuple):
    number: int
    window: int | None  # how many tokens it sees, its own included
    softcap: float | None


# From a layer's scaled queries and new keys and values, each [B, heads, tokens, D], to its output in that shape.
Attend = Callable[[Layer, Tensor, Tensor, Tensor], Tensor]


def run_model(model: PreTrainedModel, attend: Attend, tokens: Tensor, positions: Tensor, keep: int) -> Tensor:
    """The logits of each line's last `keep` tokens."""
    config = model.config.get_text_config()
    usual, config._attn_implementation = config._attn_implementation, _NAME
    try:
        with without_cudnn_attention():
            return model(
                input_ids=tokens, position_ids=positions, logits_to_keep=keep, use_cache=False, attend=attend
            ).logits
    finally:
        config._attn_implementation = usual


def _attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, *_: Any, attend: Attend, **options: Any
) -> tuple[Tensor, None]:
    layer = Layer(module.layer_idx, options.get("sliding_window"), options.get("softcap"))  # type: ignore[arg-type]
    return attend(layer, query * options["scaling"], key, value).transpose(1, 2), None


AttentionInterface.register(_NAME, _attention)


def mask_by(distance: Tensor, window: int | None, dtype: torch.dtype) -> Tensor:
    """To be added to the scores. `distance` is how far each key lies before its query."""
    hidden = (distance < 0) | (distance >= window) if window else distance < 0
    return torch.zeros_like(distance, dtype=dtype).masked_fill_(hidden, -torch.inf)


def weigh(scores: Tensor, mask: Tensor, softcap: float | None) -> Tensor:
    if softcap:
        scores = scores.div_(softcap).tanh_().mul_(softcap)
    return scores.add_(mask).softmax(dim=-1)


def pick(states: Tensor, lines: Tensor) -> Tensor:
    """`states[lines]`. A CPU copies the rows of a matrix twice as fast as those of a tensor with more dimensions."""
    return states.flatten(1).index_select(0, lines).view(-1, *states.shape[1:])


class SharedStates:
    """Keys and values that several texts attend to: text i to slot `slots[i]`. A product reads each slot only once."""

    def __init__(
        self, layers: Sequence[tuple[Tensor, Tensor]], slots: Sequence[int], width: int, device: torch.device
    ) -> None:
        self._layers, self._used, self._width = layers, slice(min(slots), max(slots) + 1), width
        counts: Counter[int] = Counter()
        ranks = []
        for slot in slots:
            ranks.append(counts[slot])
            counts[slot] += 1
        # Texts are laid out as [P, H, most texts of a slot]. Spare places repeat the first text, and are not read.
        heads, most = layers[0][0].shape[1], max(counts.values())
        slot_of, rank_of = upload([slots, ranks], device)[:, :, None]
        lines = (slot_of - self._used.start) * heads + torch.arange(heads, device=device)
        self._place = (lines * most + rank_of).ravel()
        self._source = self._place.new_zeros((self._used.stop - self._used.start) * heads * most)
        self._source.scatter_(0, self._place, torch.arange(len(self._place), device=device))

    def scores(self, queries: Tensor, layer: int) -> Tensor:
        """From [B * H, G, D] to [B * H, G, width]."""
        return self._multiply(queries, self._layers[layer][0][self._used, :, : self._width].mT)

    def output(self, weights: Tensor, layer: int) -> Tensor:
        """From [B * H, G, width] to [B * H, G, D]."""
        return self._multiply(weights, self._layers[layer][1][self._used, :, : self._width])

    def _multiply(self, of_texts: Tensor, of_slots: Tensor) -> Tensor:
        of_slots = of_slots.flatten(0, 1)
        grouped = pick(of_texts, self._source).view(of_slots.shape[0], -1, of_slots.shape[1])
        return pick(torch.bmm(grouped, of_slots).view(-1, of_texts.shape[1], of_slots.shape[2]), self._place)
