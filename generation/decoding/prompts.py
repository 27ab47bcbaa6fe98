"""Reading many prompts in one pass. A start that they share, such as the instruction, goes through the model once."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import PreTrainedModel

from generation.decoding.attention import Layer, mask_by, pick, weigh
from generation.decoding.cache import SlotCache
from generation.decoding.devices import upload
from generation.decoding.sequences import shared_length

Prompt = tuple[int, ...]

# Enough for products at full speed. More would only take memory.
CPU_PASS_TOKENS, GPU_PASS_TOKENS = 700, 4096
# Reading this many copies of a shared start costs a step less than attending to it separately.
FEW_PROMPTS = 16


def read_prompts(model: PreTrainedModel, prompts: Sequence[Prompt]) -> tuple[SlotCache, Tensor]:
    """A cache with prompt i in slot i, and each prompt's next-token logits, [P, V]. Sorted prompts share most."""
    # What all the prompts begin with is stored once too, in a cache that theirs continues.
    common = shared_length(min(prompts)[:-1], max(prompts)) if len(prompts) > FEW_PROMPTS else 0
    stem = SlotCache(model, 1, common) if common else None
    stored = SlotCache(model, len(prompts), max(map(len, prompts)) - common, parent=stem)
    stored.lengths = [len(prompt) - common for prompt in prompts]
    if stem:
        stem.lengths = [common]
    passes = _passes(prompts, CPU_PASS_TOKENS if model.device.type == "cpu" else GPU_PASS_TOKENS)
    return stored, torch.cat([_read(stored, slots, prompts[slots]) for slots in passes])


def _passes(prompts: Sequence[Prompt], most: int) -> Iterator[slice]:
    start = tokens = 0
    for number, (before, prompt) in enumerate(pairwise(prompts), 1):
        tokens += len(prompt) - shared_length(before, prompt)
        if tokens > most:
            yield slice(start, number)
            start, tokens = number, 0
    yield slice(start, len(prompts))


def _read(stored: SlotCache, slots: slice, prompts: Sequence[Prompt]) -> Tensor:
    """The model sees one line, with the last token of each distinct prefix. Only attention sees whole prompts."""
    width = max(map(len, prompts))
    line, paths = _merge(prompts)
    padded = [path + path[-1:] * (width - len(path)) for path in paths]
    # The start that all share attends once. A GPU gains more from its kernel for whole prompts, which needs no mask.
    start = shared_length(min(prompts)[:-1], max(prompts)) if stored.on_cpu and len(prompts) > 1 else 0
    origins = [number * (width - start) + position - start for number, position in line[start:]]
    places = (padded, [path[start:] for path in padded], origins)
    indices = cache(lambda device: [upload(part, device) for part in places])

    def attend(layer: Layer, query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        whole, rest, collect = indices(query.device)
        seen = _spread(keys, whole), _spread(values, whole)
        stored.fill(layer.number, slots, *seen)
        output = pick(_attend_causally(layer, _spread(query, rest), *seen).transpose(1, 2).flatten(0, 1), collect)
        if start:
            shared = _attend_causally(layer, *(state[:, :, :start] for state in (query, keys, values)))
            output = torch.cat([shared[0].transpose(0, 1), output])
        return output.transpose(0, 1)[None]

    tokens = upload([[prompts[number][position] for number, position in line]], stored.model.device)
    positions = upload([[position for _, position in line]], stored.model.device)
    return stored.run_model(attend, tokens, positions, keep=len(prompts))[0]


def _merge(prompts: Sequence[Prompt]) -> tuple[list[tuple[int, int]], list[list[int]]]:
    """The line, as each token's prompt and position, and each prompt's places in it. Their last tokens end the line."""
    line: list[tuple[int, int]] = []
    paths: list[list[int]] = []
    for number, prompt in enumerate(prompts):
        path = paths[-1][: shared_length(prompts[number - 1], prompt[:-1])] if paths else []
        own = range(len(path), len(prompt) - 1)
        paths.append(path + list(range(len(line), len(line) + len(own))))
        line += [(number, position) for position in own]
    for number, path in enumerate(paths):
        line.append((number, len(path)))
        path.append(len(line) - 1)
    return line, paths


def _spread(states: Tensor, places: Tensor) -> Tensor:
    """From the line, [1, heads, tokens, D], to the prompts, [P, heads, places of each, D]."""
    return pick(states[0].transpose(0, 1), places.ravel()).unflatten(0, places.shape).transpose(1, 2)


def _attend_causally(layer: Layer, query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """The queries are those of the last tokens."""
    count, width = query.shape[2], keys.shape[2]
    attend = partial(scaled_dot_product_attention, query, keys, values, scale=1.0, enable_gqa=True)
    if not layer.softcap and count == width <= (layer.window or width):
        return attend(is_causal=True)
    positions = torch.arange(width, device=query.device)
    mask = mask_by(positions[-count:, None] - positions, layer.window, query.dtype)
    if not layer.softcap:
        return attend(attn_mask=mask)
    scores = query.unflatten(1, (keys.shape[1], -1)) @ keys[:, :, None].mT
    return (weigh(scores, mask, layer.softcap) @ values[:, :, None]).flatten(1, 2)
