"""Uncertainty-Gated Lexical Decoding, for a batch in which each row has its own setting.

Shapes: B rows, V tokens in the vocabulary, L tokens in the lexicon.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor

from generation.decoding.devices import upload
from generation.steering import Steering, direction_of


class Steered(NamedTuple):
    weights: Tensor  # [B, V] proportional to the steered probabilities
    log_p: Tensor  # [B, V] of the unsteered model
    entropy: Tensor  # [B] in nats
    gate: Tensor  # [B] zero in a row without steering


def steer(logits: Tensor, lexicon: Tensor, steerings: Sequence[Steering | None]) -> Steered:
    """Apply `steerings[i]` to row i of raw `logits`. `lexicon` holds distinct token ids.

    Neighbouring rows of one variant are steered together.
    """
    log_p = torch.log_softmax(logits, dim=-1, dtype=torch.float32)
    p = log_p.exp()
    entropy = -(p * log_p).nansum(dim=-1)  # a masked token gives 0 * -inf

    # Without steering, tau is infinite and the gate stays shut.
    settings = [(s.intensity, s.tau, s.s) if s else (0.0, torch.inf, 1.0) for s in steerings]
    intensity, tau, s = upload(settings, p.device, torch.float32).unbind(dim=1)
    gate = torch.sigmoid((entropy - tau) / s)  # equation 1
    strength = (gate * intensity)[:, None]  # alpha or lambda

    stop = 0
    for (variant, top_k), members in groupby(map(variant_of, steerings)):
        start, stop = stop, stop + len(list(members))
        rows = slice(start, stop)
        if not variant or not len(lexicon):
            continue
        # Only the lexicon's columns change relative to the rest, so the work is done on [B, L].
        columns = lexicon.expand(stop - start, -1)
        lexicon_log_p = log_p[rows].gather(1, columns)
        lexicon_p = lexicon_log_p.exp()
        if direction_of(variant) == "towards":
            q = _prior(lexicon_log_p, variant, top_k)
            alpha = strength[rows].where(q.amax(dim=1, keepdim=True) > 0, 0)  # every green token may be masked
            p[rows].mul_(1 - alpha)
            lexicon_p.lerp_(q, alpha)  # equation 2: (1 - alpha) * p + alpha * q
        else:
            r = _penalty_weights(lexicon_p, variant)
            lexicon_p *= torch.exp(-strength[rows] * r)  # z - lambda * r, exponentiated
        p[rows].scatter_(1, columns, lexicon_p)
    return Steered(p, log_p, entropy, gate)


def variant_of(steering: Steering | None) -> tuple[str, int]:
    return (steering.variant, steering.top_k) if steering else ("", 0)


def _prior(green_log_p: Tensor, variant: str, top_k: int) -> Tensor:
    """q over the green tokens, [B, L]. A masked token gets no mass."""
    if variant == "renorm":
        # In log space, so that green tokens with next to no mass still share all of q.
        return torch.softmax(green_log_p, dim=1).nan_to_num(0.0)
    if variant == "topk":
        best = green_log_p.topk(min(top_k, green_log_p.shape[1]), dim=1)
        return torch.zeros_like(green_log_p).scatter_(1, best.indices, _prior(best.values, "uniform", top_k))
    unmasked = (green_log_p > -torch.inf).float()
    return unmasked.div_(unmasked.sum(dim=1, keepdim=True).clamp(min=1))


def _penalty_weights(red_p: Tensor, variant: str) -> Tensor:
    """r over the red tokens, [B, L]."""
    if variant == "fixed":
        return torch.ones_like(red_p)
    least, most = red_p.aminmax(dim=1, keepdim=True)
    return 1 + (red_p - least) / (most - least + 1e-12)
