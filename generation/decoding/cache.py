"""A key-value cache of fixed slots, in which a text can fork without the other texts being copied."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from generation.decoding.attention import Layer, SharedStates, mask_by, run_model, weigh
from generation.decoding.devices import upload
from generation.decoding.lean import can_run_lean, run_lean

# Architectures whose whole state is one key and one value for each token, and which honour our attention function
# and position ids. The tests compare each with its own `generate()`.
FORKING_ARCHITECTURES = {
    *("gemma", "gemma2", "gemma3_text", "gpt2", "gpt_neox", "granite", "granitemoehybrid", "llama", "ministral"),
    *("ministral3", "mistral", "olmo2", "olmo3", "phi", "phi3", "qwen2", "qwen3", "smollm3"),
}
_MULTIMODAL = {"gemma3", "mistral3"}  # they hand plain text straight to one of the above
GPU_ALIGNMENT = 8  # a GPU multiplies half-precision matrices fastest when their sides are multiples of this


def can_fork(config: Any, length: int | None = None) -> bool:
    """For texts of up to `length` tokens, prompt included; by default, of any length."""
    if config.model_type in _MULTIMODAL:
        config = config.text_config
    if config.model_type not in FORKING_ARCHITECTURES:
        return False
    if "linear_attention" in (getattr(config, "layer_types", None) or ()):  # some of Granite 4's are Mamba's
        return False
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") in ("dynamic", "longrope"):  # past a limit, these rescale a row by its batch's longest
        limit = rope["original_max_position_embeddings"] if rope["rope_type"] == "longrope" else None
        return length is not None and length <= (limit or config.max_position_embeddings)
    return True


def _state_shape(config: Any) -> tuple[int, int]:
    """Key-value heads and the size of a head. A layer without attention counts as having one head."""
    heads = getattr(config, "num_attention_heads", 1)
    return (
        getattr(config, "num_key_value_heads", None) or heads,
        getattr(config, "head_dim", None) or config.hidden_size // heads,
    )


def _layer_configs(model: PreTrainedModel) -> list[Any]:
    """Gemma 4's layers differ in shape, and a few models have no single stack of layers."""
    config = model.config.get_text_config()
    return list(config.per_layer_config) if hasattr(config, "num_hidden_layers") else [config]


def bytes_per_token(model: PreTrainedModel) -> int:
    return 2 * sum(heads * size for heads, size in map(_state_shape, _layer_configs(model))) * model.dtype.itemsize


def layer_devices(model: PreTrainedModel) -> list[torch.device]:
    count = len(_layer_configs(model))
    stacks = (part for part in model.get_decoder().modules() if isinstance(part, nn.ModuleList) and len(part) == count)
    return [next(layer.parameters(), model).device for layer in next(stacks, [model] * count)]


class SlotCache:
    """Each slot holds one token sequence. With a `parent`, that continues the sequence in one of the parent's slots."""

    def __init__(self, model: PreTrainedModel, slots: int, length: int, parent: "SlotCache | None" = None) -> None:
        self.heads, size = _state_shape(model.config.get_text_config())
        self.on_cpu = next(model.parameters()).is_cpu
        self.model, self.parent, self.capacity = model, parent, self.aligned(length)
        self.run_model = partial(run_lean if can_run_lean(model) else run_model, model)
        # Zeros, because masked positions are still multiplied, and a stray NaN would spread.
        self._blocks = [
            torch.zeros(layers, 2, slots, self.heads, self.capacity, size, dtype=model.dtype, device=device)
            for device, layers in Counter(layer_devices(model)).items()
        ]
        self.layers = [(keys, values) for block in self._blocks for keys, values in block]
        self.lengths = [0] * slots
        self.continues = [0] * slots

    def aligned(self, length: int) -> int:
        return length if self.on_cpu else length + -length % GPU_ALIGNMENT

    def begin(self, slot: int, parent_slot: int) -> None:
        self.lengths[slot], self.continues[slot] = 0, parent_slot

    def copy(self, source: int, target: int, length: int) -> None:
        """Make slot `target` hold the first `length` tokens of slot `source`."""
        if source != target and length:
            for block in self._blocks:
                block[:, :, target, :, :length] = block[:, :, source, :, :length]
        self.lengths[target], self.continues[target] = length, self.continues[source]

    def fill(self, layer: int, slots: slice, keys: Tensor, values: Tensor) -> None:
        """Stores whole sequences, [B, H, tokens, D]. A parent takes the start, which they must all share."""
        start = self.parent.lengths[0] if self.parent else 0
        if self.parent:
            self.parent.fill(layer, slice(1), keys[:1, :, :start], values[:1, :, :start])
        for state, new in zip(self.layers[layer], (keys, values), strict=True):
            state[slots, :, : new.shape[2] - start] = new[:, :, start:]

    def run(self, first: int, tokens: Sequence[Sequence[int]]) -> Tensor:
        """Append `tokens[i]` to slot `first + i`, and return each one's next-token logits, [B, V]."""
        slots, added, device = slice(first, first + len(tokens)), len(tokens[0]), self.model.device
        self._steps = {used: _Step(self, slots, added, used) for used in {device, *(b.device for b in self._blocks)}}
        logits = self.run_model(self._attend, upload(tokens, device), self._steps[device].positions, keep=1)
        self.lengths[slots] = [length + added for length in self.lengths[slots]]
        return logits[:, -1]

    def update(self, keys: Tensor, values: Tensor, layer_idx: int, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        """Stores the new tokens' states, [B, H, added, D], and returns those of the whole slots."""
        step, states = self._steps[keys.device], self.layers[layer_idx]
        for state, new in zip(states, (keys, values), strict=True):
            state.view(-1, new.shape[3]).index_copy_(0, step.cells, new.reshape(-1, new.shape[3]))
        return states[0][step.slots, :, : step.widths[0]], states[1][step.slots, :, : step.widths[0]]

    def _attend(self, layer: Layer, query: Tensor, new_keys: Tensor, new_values: Tensor) -> Tensor:
        """One softmax over a slot's own tokens and its ancestors', whose products are taken where they are stored."""
        step = self._steps[query.device]
        keys, values = (state.flatten(0, 1) for state in self.update(new_keys, new_values, layer.number))
        queries = query.reshape(len(keys), -1, query.shape[3])  # [B * H, G * added, D]
        inherited = [shared.scores(queries, layer.number) for shared in step.ancestors]
        scores = torch.cat([torch.bmm(queries, keys.mT), *inherited], dim=2)
        weights = weigh(scores.view(*query.shape[:3], -1), step.mask(layer.window), layer.softcap)
        own, *others = weights.view_as(scores).split(step.widths, dim=2)
        output = torch.bmm(own, values)
        for shared, its_weights in zip(step.ancestors, others, strict=True):
            output += shared.output(its_weights, layer.number)
        return output.view(query.shape)


class _Step:
    """The indices that all the layers on one device share in one pass."""

    def __init__(self, own: SlotCache, slots: slice, added: int, device: torch.device) -> None:
        count, dtype = partial(torch.arange, device=device), own.model.dtype
        # Positions are counted from the start of the slot, and then of each ancestor in turn.
        positions = upload(own.lengths[slots], device)[:, None] + count(added)  # [B, added]
        lines = count(slots.start * own.heads, slots.stop * own.heads).view(-1, own.heads, 1)
        self.slots, self.cells = slots, (lines * own.capacity + positions[:, None]).ravel()
        self.widths = [own.aligned(max(own.lengths[slots]) + added)]
        self.ancestors: list[SharedStates] = []
        distances = [positions[:, :, None] - count(self.widths[0])]
        ancestor, places = own.parent, own.continues[slots]
        while ancestor:
            lengths = [ancestor.lengths[place] for place in places]
            ends, width = upload(lengths, device)[:, None], own.aligned(max(lengths))
            positions = positions + ends
            distances.append((positions[:, :, None] - count(width)).where(count(width) < ends[:, :, None], -1))
            self.widths.append(width)
            self.ancestors.append(SharedStates(ancestor.layers, places, width, device))
            places = [ancestor.continues[place] for place in places]
            ancestor = ancestor.parent
        self.positions, distance = positions, torch.cat(distances, dim=2)[:, None]
        self.mask = cache(lambda window: mask_by(distance, window, dtype))
