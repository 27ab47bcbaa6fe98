"""The tokens that steering acts on: a lexicon, and for some rows tokens that it must not push away."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from generation.decoding.devices import upload

Spared = frozenset[int]


class Columns(NamedTuple):
    ids: Tensor  # [B, L]
    in_lexicon: Tensor  # [1, L]
    is_spared: Tensor  # [B, L], or [1, L] where nothing is spared


class Targets:
    """Each set of spared tokens becomes a line of one table, so that a step only looks its rows up."""

    def __init__(self, lexicon: Iterable[int], spared: Iterable[Spared] = ()) -> None:
        self.lexicon = frozenset(lexicon)
        self._lines = {own: line for line, own in enumerate(dict.fromkeys(filter(None, spared)))}
        self._tables: dict[tuple[torch.device, bool], Columns] = {}

    def columns(self, spared: Sequence[Spared], logits: Tensor) -> Columns:
        """For rows that all spare something, or all nothing. The latter get the lexicon's columns alone."""
        key = logits.device, bool(spared[0])
        if key not in self._tables:
            self._tables[key] = self._table(list(self._lines) if spared[0] else [Spared()], logits)
        ids, in_lexicon, is_spared = self._tables[key]
        if spared[0]:
            is_spared = is_spared.index_select(0, upload([self._lines[own] for own in spared], logits.device))
        return Columns(ids.expand(len(spared), -1), in_lexicon, is_spared)

    def _table(self, spared: list[Spared], logits: Tensor) -> Columns:
        # A tokenizer may have special tokens for which its model has no score.
        ids = sorted(token for token in self.lexicon.union(*spared) if token < logits.shape[1])
        among = np.array([np.isin(ids, list(own)) for own in [self.lexicon, *spared]])
        table = upload(among, logits.device, torch.bool)
        return Columns(upload([ids], logits.device), table[:1], table[1:])
