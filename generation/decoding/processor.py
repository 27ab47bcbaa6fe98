from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from transformers import LogitsProcessor

from generation.decoding.ugld import steer
from generation.steering import Steering


class UGLDLogitsProcessor(LogitsProcessor):
    """UGLD for transformers' `generate()`: one `Steering` for all rows, or one (or None) for each row.

    `generate()` applies its repetition penalty before this, and temperature, top-k and top-p after it.
    """

    def __init__(self, lexicon: Iterable[int], steering: Steering | Sequence[Steering | None]) -> None:
        self.lexicon = torch.tensor(sorted(set(lexicon)), dtype=torch.long)
        self.steering = steering

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        steerings = [self.steering] * len(scores) if isinstance(self.steering, Steering) else self.steering
        if len(steerings) != len(scores):
            raise ValueError(f"{len(steerings)} steerings were given for a batch of {len(scores)} rows")
        self.lexicon = self.lexicon.to(scores.device)
        weights = steer(scores, self.lexicon, steerings).weights
        return (weights / weights.sum(dim=-1, keepdim=True)).log()
