from collections.abc import Iterable, Sequence, Set

from torch import Tensor
from transformers import LogitsProcessor

from generation.decoding.targets import Spared, Targets
from generation.decoding.ugld import steer
from generation.steering import Steering


class UGLDLogitsProcessor(LogitsProcessor):
    """UGLD for transformers' `generate()`: one `Steering` for all rows, or one (or None) for each row.

    `spared` holds the tokens that are never pushed away: likewise one set for all rows, or a set for each.
    `generate()` applies its repetition penalty before this, and temperature, top-k and top-p after it.
    """

    def __init__(
        self,
        lexicon: Iterable[int],
        steering: Steering | Sequence[Steering | None],
        spared: Set[int] | Sequence[Set[int]] = Spared(),
    ) -> None:
        self.steering = steering
        self.spared = Spared(spared) if isinstance(spared, Set) else [Spared(own) for own in spared]
        self.targets = Targets(lexicon, self.spared if isinstance(self.spared, list) else [self.spared])

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        steerings = [self.steering] * len(scores) if isinstance(self.steering, Steering) else self.steering
        spared = self.spared if isinstance(self.spared, list) else [self.spared] * len(scores)
        for what, given in (("steerings", steerings), ("sets of spared tokens", spared)):
            if len(given) != len(scores):
                raise ValueError(f"{len(given)} {what} were given for a batch of {len(scores)} rows")
        weights = steer(scores, self.targets, steerings, spared).weights
        return (weights / weights.sum(dim=-1, keepdim=True)).log()
