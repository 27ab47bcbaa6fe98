"""The fast decode loop: the model runs once for each distinct prefix.

Rows that have written the same tokens so far form a branch, and branch i lives in slot i of the cache.
A branch forks when its rows choose different tokens. New prompts join as finished rows make room.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from generation.decoding.cache import SlotCache
from generation.decoding.model import LoadedModel
from generation.decoding.rows import Result, extend

Branch = list[Result]


def decode_forking(loaded: LoadedModel, rows: Sequence[Result], lexicon: Tensor, size: int) -> Iterator[list[Result]]:
    # Groups of half a batch can join before the batch runs dry.
    waiting = deque(_group_by_prompt(rows, size if len(rows) <= size else max(1, size // 2)))
    longest = max(len(row.request.prompt) + row.request.max_new_tokens for row in rows)
    cache = SlotCache(loaded.model, slots=size + 1, length=longest)
    prompts = _PromptReader(cache, slot=size)
    branches: list[Branch] = []
    while branches or waiting:
        logits = [cache.run(0, [branch[0].token_ids[-1:] for branch in branches])] if branches else []
        # Room is counted in rows, since each of them may come to need a slot of its own.
        while waiting and sum(map(len, branches)) + len(waiting[0]) <= size:
            logits.append(prompts.read(waiting[0][0].request.prompt, into=len(branches)))
            branches.append(waiting.popleft())
        live = [row for branch in branches for row in branch]
        slots = [slot for slot, branch in enumerate(branches) for _ in branch]
        extend(live, torch.cat(logits) if len(logits) > 1 else logits[0], slots, lexicon, loaded.end_tokens)
        yield [row for row in live if row.finish_reason]
        branches = _fork(branches, cache)


def _group_by_prompt(rows: Sequence[Result], most: int) -> Iterator[Branch]:
    """In sorted order, so that each prompt shares as long a start as it can with the one before."""
    by_prompt = defaultdict(list)
    for row in rows:
        by_prompt[row.request.prompt].append(row)
    for _, group in sorted(by_prompt.items()):
        yield from (group[start : start + most] for start in range(0, len(group), most))


class _PromptReader:
    """Keeps the last prompt in a slot of its own, so that a shared instruction is not read again."""

    def __init__(self, cache: SlotCache, slot: int) -> None:
        self.cache, self.slot = cache, slot
        self.last: tuple[int, ...] = ()

    def read(self, prompt: tuple[int, ...], into: int) -> Tensor:
        known = 0
        while known < min(len(self.last), len(prompt) - 1) and self.last[known] == prompt[known]:
            known += 1
        self.cache.copy(self.slot, self.slot, known)
        logits = self.cache.run(self.slot, [prompt[known:]])
        self.cache.copy(self.slot, into, len(prompt))
        self.last = prompt
        return logits


def _fork(branches: Sequence[Branch], cache: SlotCache) -> list[Branch]:
    """Split each branch by its rows' latest token, and pack the children into the first slots."""
    children: dict[tuple[int, int], Branch] = defaultdict(list)
    for slot, branch in enumerate(branches):
        for row in branch:
            if not row.finish_reason:
                children[slot, row.token_ids[-1]].append(row)

    # One child stays in its parent's slot where it can. The others are copied to slots that no parent needs.
    placed: dict[int, Branch] = {}
    moving = []
    for (parent, _), child in children.items():
        if parent < len(children) and parent not in placed:
            placed[parent] = child
        else:
            moving.append((parent, child))
    free = [slot for slot in range(len(children)) if slot not in placed]
    for slot, (parent, child) in zip(free, moving, strict=True):
        cache.copy(parent, slot, cache.lengths[parent])
        placed[slot] = child
    return [placed[slot] for slot in range(len(children))]
