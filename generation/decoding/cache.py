"""A key-value cache of fixed slots, in which a text can fork without the other texts being copied."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import Cache, PreTrainedModel

# Architectures whose whole state is one key and one value for each token, and which honour our attention
# mask and position ids. The tests compare each with its own `generate()`.
FORKING_ARCHITECTURES = {"gpt2", "gpt_neox", "llama", "mistral", "olmo2", "qwen2", "qwen3"}


def can_fork(config: Any) -> bool:
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type", "default")
    return (
        config.model_type in FORKING_ARCHITECTURES
        and not getattr(config, "sliding_window", None)
        and rope not in ("dynamic", "longrope")  # these rescale a row by the longest one in its batch
    )


def _state_shape(config: Any) -> tuple[int, int, int]:
    """Layers, key-value heads and the size of a head."""
    heads = config.num_attention_heads
    return (
        config.num_hidden_layers,
        getattr(config, "num_key_value_heads", None) or heads,
        getattr(config, "head_dim", None) or config.hidden_size // heads,
    )


def bytes_per_token(model: PreTrainedModel) -> int:
    layers, heads, size = _state_shape(model.config)
    return 2 * layers * heads * size * model.dtype.itemsize


class SlotCache(Cache):
    """Each slot holds one token sequence from position zero, so no row is ever padded."""

    def __init__(self, model: PreTrainedModel, slots: int, length: int) -> None:
        super().__init__(layers=[])
        layers, heads, size = _state_shape(model.config)
        self.model = model
        # Zeros, because masked positions are still multiplied, and a stray NaN would spread.
        self.state = torch.zeros(layers, 2, slots, heads, length, size, dtype=model.dtype, device=model.device)
        self.lengths = [0] * slots

    def copy(self, source: int, target: int, length: int) -> None:
        """Make slot `target` hold the first `length` tokens of slot `source`."""
        if source != target:
            self.state[:, :, target, :, :length] = self.state[:, :, source, :, :length]
        self.lengths[target] = length

    def run(self, first: int, tokens: Sequence[Sequence[int]]) -> Tensor:
        """Append `tokens[i]` to slot `first + i`, and return each one's next-token logits, [B, V]."""
        device, added = self.state.device, len(tokens[0])
        self._slots = slice(first, first + len(tokens))
        before = self.lengths[self._slots]
        self._width = max(before) + added
        self._rows = torch.arange(len(tokens), device=device)[:, None]
        self._positions = torch.tensor(before, device=device)[:, None] + torch.arange(added, device=device)
        hidden = torch.arange(self._width, device=device) > self._positions[:, None, :, None]
        logits = self.model(
            input_ids=torch.tensor(tokens, device=device),
            position_ids=self._positions,
            attention_mask=self.state.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf),
            cache=self,
            use_cache=True,
            logits_to_keep=1,
        ).logits[:, -1]
        self.lengths[self._slots] = [length + added for length in before]
        return logits

    def update(self, keys: Tensor, values: Tensor, layer_idx: int, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        """Called by each attention layer with the new tokens' states, [B, heads, added, size]."""
        state = self.state[layer_idx, :, self._slots, :, : self._width]
        state[0][self._rows, :, self._positions] = keys.transpose(1, 2)
        state[1][self._rows, :, self._positions] = values.transpose(1, 2)
        return state[0], state[1]
