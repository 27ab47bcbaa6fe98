"""Migration 0009 finds the text that a page or a score is about by trimming it again. This is its way to that rule."""

from collections.abc import Callable
from typing import Any


def trimmer(study: Any, rule: list[Any]) -> Callable[[str, str, bool], str]:
    """From a source, a text and whether it continues, to the words that annotators see."""
    from generation.scoring.debris import Prompting  # every command loads the migrations, and few need these
    from generation.scoring.trimming import trim
    from generation.spec import GenerationSpec

    generation = GenerationSpec.model_validate(study.spec["generation"]) if "generation" in study.spec else None
    prompting = Prompting.of(study.language, generation)
    return lambda source, text, continues: trim(source, text, rule, prompting, continues=continues).text
