"""The parameters of UGLD. Free of torch, so that the web process can use them."""

import math
from dataclasses import dataclass
from typing import Literal, Self

Direction = Literal["towards", "against"]
Variant = Literal["uniform", "topk", "renorm", "sparing", "fixed", "dynamic"]
Policy = Literal["pieces", "distinct", "first", "whole"]  # which of a word's tokens are steered

# Ours, and not the authors': renorm that never pushes away stops, digits or the source's names.
SPARING: Variant = "sparing"
# The paper's come last, from its weakest to its best, which is the default.
VARIANTS: dict[Direction, tuple[Variant, ...]] = {
    "towards": (SPARING, "uniform", "topk", "renorm"),
    "against": ("fixed", "dynamic"),
}
# The paper's strengths: name -> (alpha_max or lambda_max, s).
STRENGTHS: dict[Direction, dict[str, tuple[float, float]]] = {
    "towards": {"soft": (0.25, 0.3), "medium": (0.5, 0.3), "strong": (0.8, 1e-12)},
    "against": {"soft": (2.0, 0.3), "medium": (4.0, 0.3), "strong": (6.0, 1e-12)},
}
# Past these, exp(-2 * lambda) and (H - tau) / s leave the range of float32.
MAX_LAMBDA = 30.0
MIN_S = 1e-30


def direction_of(variant: str) -> Direction:
    return "towards" if variant in VARIANTS["towards"] else "against"


@dataclass(frozen=True)
class Steering:
    """One setting of UGLD. `intensity` is alpha_max towards a lexicon and lambda_max against it.

    A `tau` of minus infinity holds the gate open.
    """

    variant: Variant
    intensity: float
    tau: float
    s: float = 0.3
    top_k: int = 16

    def __post_init__(self) -> None:
        if not any(self.variant in variants for variants in VARIANTS.values()):
            raise ValueError(f"unknown variant {self.variant!r}")
        name, most = ("alpha", 1.0) if direction_of(self.variant) == "towards" else ("lambda", MAX_LAMBDA)
        if not 0 <= self.intensity <= most:
            raise ValueError(f"{name} must lie between 0 and {most:g}")
        if not MIN_S <= self.s < math.inf:
            raise ValueError(f"s must be at least {MIN_S:g}")
        if math.isnan(self.tau):
            raise ValueError("tau must be a number")
        if self.top_k < 1:
            raise ValueError("top_k must be at least 1")

    @classmethod
    def named(cls, variant: Variant, strength: str, tau: float) -> Self:
        """The paper's "soft", "medium" or "strong" setting of a variant."""
        intensity, s = STRENGTHS[direction_of(variant)][strength]
        return cls(variant, intensity, tau, s)
