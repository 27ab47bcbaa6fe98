"""A row is one text being written. `extend` gives each row its next token."""

import math
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

import torch
from torch import Tensor

from generation.decoding.devices import upload
from generation.decoding.sampling import sample_nucleus
from generation.decoding.targets import Spared, Targets
from generation.decoding.ugld import kind_of, steer
from generation.errors import UserError
from generation.steering import Steering

# Rows are steered a few at a time on a CPU, so that the vocabulary-wide tensors stay in its cache.
CPU_CHUNK_ELEMENTS = 2**21
MIN_TOP_P = 0.05  # a draw takes up to 1 / top_p attempts on average


@dataclass(frozen=True)
class Request:
    """One text to write. Without a `seed`, decoding is greedy."""

    prompt: tuple[int, ...]
    max_new_tokens: int
    steering: Steering | None = None
    seed: int | None = None
    top_p: float = 0.9
    temperature: float = 1.0
    spared: Spared = frozenset()  # tokens that steering never pushes away

    def __post_init__(self) -> None:
        if not self.prompt or self.max_new_tokens < 1:
            raise ValueError("a request needs a prompt and at least one new token")
        if not (MIN_TOP_P <= self.top_p <= 1 and self.temperature > 0):
            raise ValueError(f"top_p must lie between {MIN_TOP_P} and 1, and temperature above 0")


@dataclass
class Result:
    """The text for `requests[index]`.

    `token_ids` leaves out the end token. The other lists have an entry for each step, that one included.
    """

    index: int
    request: Request
    token_ids: list[int] = field(default_factory=list)
    entropies: list[float] = field(default_factory=list)
    gates: list[float] = field(default_factory=list)
    log_probs: list[float] = field(default_factory=list)  # under the unsteered model
    favourites: list[int] = field(default_factory=list)  # the tokens that it liked best
    caused: list[float] = field(default_factory=list)  # the chance that steering caused each token
    finish_reason: Literal["stop", "length"] | None = None


def extend(rows: Sequence[Result], logits: Tensor, lines: Sequence[int], targets: Targets, ends: Set[int]) -> None:
    """Choose and record the next token of `rows[i]` from `logits[lines[i]]`. Rows may share a line."""
    size = max(1, CPU_CHUNK_ELEMENTS // logits.shape[1]) if logits.is_cpu else len(rows)
    chunks = list(_alike(rows, size))
    choices = []
    for chunk in chunks:
        own = logits.index_select(0, upload([lines[i] for i in chunk], logits.device))
        choices.append(_choose([rows[i] for i in chunk], own, targets))
    # The only place in a step where the host waits for a GPU.
    for i, (token, entropy, gate, log_prob, favourite, caused) in zip(
        chain(*chunks), torch.cat(choices).tolist(), strict=True
    ):
        if math.isnan(log_prob):
            raise UserError('The model gave scores that are not numbers. Try dtype = "float32".')
        row = rows[i]
        row.entropies.append(entropy)
        row.gates.append(gate)
        row.log_probs.append(log_prob)
        row.favourites.append(int(favourite))
        row.caused.append(caused if row.request.steering else 0.0)
        if int(token) in ends:
            row.finish_reason = "stop"
            continue
        row.token_ids.append(int(token))
        if len(row.token_ids) == row.request.max_new_tokens:
            row.finish_reason = "length"


def _alike(rows: Sequence[Result], most: int) -> Iterator[list[int]]:
    """The rows' indices in chunks that are all greedy or all sampled, and sorted by their kind of steering."""
    order = sorted(range(len(rows)), key=lambda i: kind_of(rows[i].request.steering, rows[i].request.spared))
    for greedy in (True, False):
        members = [i for i in order if (rows[i].request.seed is None) == greedy]
        yield from (members[start : start + most] for start in range(0, len(members), most))


def _choose(rows: Sequence[Result], logits: Tensor, targets: Targets) -> Tensor:
    """What `extend` records of each row, [B, 6]. A float32 holds any token id exactly."""
    requests = [row.request for row in rows]
    steerings, spared = [request.steering for request in requests], [request.spared for request in requests]
    weights, log_p, entropy, gate = steer(logits, targets, steerings, spared)
    favourites, unsteered = _argmax(log_p), log_p
    if streams := [(row.request.seed, len(row.token_ids)) for row in rows if row.request.seed is not None]:
        if any(request.temperature != 1 for request in requests):
            temperature = upload([[request.temperature] for request in requests], weights.device, weights.dtype)
            weights, unsteered = (weights.log() / temperature).softmax(dim=1), (log_p / temperature).log_softmax(dim=1)
        tokens = sample_nucleus(weights, [request.top_p for request in requests], streams)
        chosen = tokens[:, None].clamp(max=logits.shape[1] - 1)
        # Of the draws that give this token, p / p' would have given it without steering too.
        ratio = unsteered.gather(1, chosen).exp()[:, 0] * weights.sum(dim=1) / weights.gather(1, chosen)[:, 0]
        caused = (1 - ratio).clamp(min=0)
    else:
        tokens = _argmax(weights)
        chosen, caused = tokens[:, None], (tokens != favourites).float()
    return torch.stack(
        [tokens.float(), entropy, gate, log_p.gather(1, chosen)[:, 0], favourites.float(), caused], dim=1
    )


def _argmax(scores: Tensor) -> Tensor:
    """The first of each row's best. On a CPU, NumPy finds it many times as fast as torch."""
    return torch.from_numpy(scores.numpy().argmax(axis=1)) if scores.is_cpu else scores.argmax(dim=1)
