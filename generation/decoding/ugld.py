"""Uncertainty-Gated Lexical Decoding, for a batch in which each row has its own setting.

Shapes: B rows, V tokens in the vocabulary, L tokens that steering acts on.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor

from generation.decoding.devices import upload
from generation.decoding.targets import Spared, Targets
from generation.steering import SPARING, Steering, direction_of


class Steered(NamedTuple):
    weights: Tensor  # [B, V] proportional to the steered probabilities
    log_p: Tensor  # [B, V] of the unsteered model
    entropy: Tensor  # [B] in nats
    gate: Tensor  # [B] zero in a row without steering


class Kind(NamedTuple):
    """Neighbouring rows of one kind are steered together."""

    variant: str
    top_k: int
    spares: bool


def kind_of(steering: Steering | None, spared: Spared) -> Kind:
    if steering and steering.variant == SPARING and not spared:
        raise ValueError("the sparing variant needs the tokens to spare: see spared_token_ids")
    return Kind(steering.variant, steering.top_k, bool(spared)) if steering else Kind("", 0, False)


def steer(logits: Tensor, targets: Targets, steerings: Sequence[Steering | None], spared: Sequence[Spared]) -> Steered:
    """Apply `steerings[i]` to row i of raw `logits`, so that none of `spared[i]` becomes less likely."""
    log_p = torch.log_softmax(logits, dim=-1, dtype=torch.float32)
    p = log_p.exp()
    entropy = -(p * log_p).nansum(dim=-1)  # a masked token gives 0 * -inf

    # Without steering, tau is infinite and the gate stays shut.
    settings = [(s.intensity, s.tau, s.s) if s else (0.0, torch.inf, 1.0) for s in steerings]
    intensity, tau, s = upload(settings, p.device, torch.float32).unbind(dim=1)
    gate = torch.sigmoid((entropy - tau) / s)  # equation 1
    strength = (gate * intensity)[:, None]  # alpha or lambda

    stop = 0
    for kind, members in groupby(map(kind_of, steerings, spared)):
        start, stop = stop, stop + len(list(members))
        rows = slice(start, stop)
        if not kind.variant or not targets.lexicon:
            continue
        # Only these columns change relative to the rest, so the work is done on [B, L].
        columns, in_lexicon, is_spared = targets.columns(spared[rows], logits)
        own_log_p = log_p[rows].gather(1, columns)
        own_p = own_log_p.exp()
        if direction_of(kind.variant) == "towards":
            q = _sparing_prior(own_log_p, kind, in_lexicon, is_spared) if kind.spares else _prior(own_log_p, kind)
            alpha = strength[rows].where(q.amax(dim=1, keepdim=True) > 0, 0)  # every green token may be masked
            p[rows].mul_(1 - alpha)
            own_p.lerp_(q, alpha)  # equation 2: (1 - alpha) * p + alpha * q
        else:
            r = _penalty_weights(own_p, kind.variant, red=in_lexicon & ~is_spared)
            own_p *= torch.exp(-strength[rows] * r)  # z - lambda * r, exponentiated
        p[rows].scatter_(1, columns, own_p)
    return Steered(p, log_p, entropy, gate)


def _prior(green_log_p: Tensor, kind: Kind) -> Tensor:
    """q over the green tokens, [B, L]. A masked token gets no mass."""
    if kind.variant == "uniform":
        return _uniform(green_log_p)
    if kind.variant == "topk":
        best = green_log_p.topk(min(kind.top_k, green_log_p.shape[1]), dim=1)
        return torch.zeros_like(green_log_p).scatter_(1, best.indices, _uniform(best.values))
    # In log space, so that green tokens with next to no mass still share all of q.
    return torch.softmax(green_log_p, dim=1).nan_to_num(0.0)


def _uniform(log_p: Tensor) -> Tensor:
    unmasked = (log_p > -torch.inf).float()
    return unmasked.div_(unmasked.sum(dim=1, keepdim=True).clamp(min=1))


def _sparing_prior(log_p: Tensor, kind: Kind, green: Tensor, spared: Tensor) -> Tensor:
    """Re-normalising lifts the spared tokens with the green ones. The other priors leave them the mass they have."""
    if kind.variant in ("renorm", SPARING):
        return _prior(log_p.where(green | spared, -torch.inf), kind)
    kept = log_p.exp().where(spared, 0)
    return kept + _prior(log_p.where(green, -torch.inf), kind) * (1 - kept.sum(dim=1, keepdim=True)).clamp(min=0)


def _penalty_weights(p: Tensor, variant: str, red: Tensor) -> Tensor:
    """r, [B, L]: zero for a token that is not red."""
    if variant == "fixed":
        return red.float()
    least, most = p.where(red, 1).amin(dim=1, keepdim=True), p.where(red, 0).amax(dim=1, keepdim=True)
    return (1 + (p - least) / (most - least + 1e-12)).where(red, 0)
