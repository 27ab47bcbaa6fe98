"""What a worker is asked to write, be it for the grid, a trial, a search or a rewriting."""

from typing import NamedTuple, cast

from generation.grid import variant_name
from generation.models import PROMPT_CONTROL, Condition, LanguageModel
from generation.seeds import derive_seed
from generation.spec import WritingTask
from generation.steering import Steering


class Order(NamedTuple):
    task: WritingTask
    source: str
    steering: Steering | None
    seed: int | None  # None is greedy
    edition: str = ""
    asks: bool = False  # for the vocabulary, in the prompt


def order_for(model: LanguageModel, condition: Condition, source: str, run: int = 1) -> Order:
    """Editions share their random numbers, so their texts differ only where the change to the tokens told."""
    study, seed = model.study, None
    if condition.decoding != "greedy":
        variant = variant_name(condition.ugld_variant, "", condition.control)
        treatment = ("", "") if study.generation.paired_sampling else (variant, condition.strength)
        seed = derive_seed(study.seed, model.name, condition.task, *treatment, source, run)
    steering, asks = condition.steering(model.tau, study.generation.top_k), condition.control == PROMPT_CONTROL
    return Order(cast(WritingTask, condition.task), source, steering, seed, condition.edition, asks)
