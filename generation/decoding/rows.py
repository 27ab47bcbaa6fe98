"""A row is one text being written. `extend` gives each row its next token."""

import math
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from typing import Literal

import torch
from torch import Tensor

from generation.decoding.sampling import sample_nucleus
from generation.decoding.ugld import steer
from generation.errors import UserError
from generation.steering import Steering

# Rows are steered a few at a time on a CPU, so that the vocabulary-wide tensors stay in its cache.
CPU_CHUNK_ELEMENTS = 2**20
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
    finish_reason: Literal["stop", "length"] | None = None


def extend(rows: Sequence[Result], logits: Tensor, lines: Sequence[int], lexicon: Tensor, end_tokens: Set[int]) -> None:
    """Choose and record the next token of `rows[i]` from `logits[lines[i]]`. Rows may share a line."""
    size = max(1, CPU_CHUNK_ELEMENTS // logits.shape[1]) if logits.is_cpu else len(rows)
    for start in range(0, len(rows), size):
        chunk = rows[start : start + size]
        own = _select(logits, lines[start : start + size])
        steered = steer(own, lexicon, [row.request.steering for row in chunk])
        tokens = _choose(steered.weights, chunk)
        log_probs = steered.log_p.gather(1, tokens[:, None].clamp(max=logits.shape[1] - 1))[:, 0]
        figures = torch.stack([steered.entropy, steered.gate, log_probs], dim=1).tolist()
        for row, token, (entropy, gate, log_prob) in zip(chunk, tokens.tolist(), figures, strict=True):
            if math.isnan(log_prob):
                raise UserError('The model gave scores that are not numbers. Try dtype = "float32".')
            row.entropies.append(entropy)
            row.gates.append(gate)
            row.log_probs.append(log_prob)
            if token in end_tokens:
                row.finish_reason = "stop"
                continue
            row.token_ids.append(token)
            if len(row.token_ids) == row.request.max_new_tokens:
                row.finish_reason = "length"


def _choose(weights: Tensor, rows: Sequence[Result]) -> Tensor:
    tokens = torch.empty(len(rows), dtype=torch.long, device=weights.device)
    if greedy := [i for i, row in enumerate(rows) if row.request.seed is None]:
        tokens[greedy] = _select(weights, greedy).argmax(dim=1)
        if len(greedy) == len(rows):
            return tokens
    sampled = [i for i, row in enumerate(rows) if row.request.seed is not None]
    requests = [rows[i].request for i in sampled]
    streams = [(row.request.seed, len(row.token_ids)) for row in rows if row.request.seed is not None]
    if greedy:
        weights = _select(weights, sampled)
    if any(request.temperature != 1 for request in requests):
        temperature = torch.tensor([[request.temperature] for request in requests], device=weights.device)
        weights = torch.softmax(weights.log() / temperature, dim=1)
    tokens[sampled] = sample_nucleus(weights, [request.top_p for request in requests], streams)
    return tokens


def _select(matrix: Tensor, rows: Sequence[int]) -> Tensor:
    """Copies whole rows, where `matrix[rows]` would go element by element."""
    return matrix.index_select(0, torch.tensor(rows, device=matrix.device))
