"""The fast decode loop: the model runs once for each distinct prefix.

Rows that have written the same tokens so far form a branch, and branch i lives in slot i of the cache.
A branch forks when its rows choose different tokens. New prompts join as finished rows make room.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

import torch

from generation.decoding.cache import SlotCache
from generation.decoding.model import LoadedModel
from generation.decoding.prompts import read_prompts
from generation.decoding.rows import Result, extend
from generation.decoding.targets import Targets

Branch = list[Result]


def decode_forking(loaded: LoadedModel, rows: Sequence[Result], targets: Targets, size: int) -> Iterator[list[Result]]:
    """Holds at most `size` texts at a time, and as many prompts."""
    by_prompt = defaultdict(list)
    for row in rows:
        by_prompt[row.request.prompt].append(row)
    groups = [group for _, group in sorted(by_prompt.items())]  # so that neighbours share as long a start as they can
    for start in range(0, len(groups), size):
        yield from _decode_groups(loaded, groups[start : start + size], targets, size)


def _decode_groups(loaded: LoadedModel, groups: list[Branch], targets: Targets, size: int) -> Iterator[list[Result]]:
    prompts, first_logits = read_prompts(loaded.model, [group[0].request.prompt for group in groups])
    limits = [row.request.max_new_tokens for group in groups for row in group]
    cache = SlotCache(loaded.model, slots=min(size, len(limits)), length=max(limits), parent=prompts)
    # Parts of half a batch can join before the batch runs dry.
    most = size if len(limits) <= size else max(1, size // 2)
    waiting = deque(
        (prompt, group[start : start + most])
        for prompt, group in enumerate(groups)
        for start in range(0, len(group), most)
    )
    branches: list[Branch] = []
    while branches or waiting:
        logits = [cache.run(0, [branch[0].token_ids[-1:] for branch in branches])] if branches else []
        live = [row for branch in branches for row in branch]
        # Room is counted in rows, since each of them may come to need a slot of its own.
        while waiting and len(live) + len(waiting[0][1]) <= size:
            prompt, branch = waiting.popleft()
            cache.begin(len(branches), prompt)
            logits.append(first_logits[prompt : prompt + 1])
            branches.append(branch)
            live += branch
        slots = [slot for slot, branch in enumerate(branches) for _ in branch]
        extend(live, torch.cat(logits) if len(logits) > 1 else logits[0], slots, targets, loaded.end_tokens)
        del logits  # so that the next step's reuse this memory, and the heap does not grow by a copy at each step
        yield [row for row in live if row.finish_reason]
        branches = _fork(branches, cache)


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
