"""Ready-made pairs as a study holds them: a source for each pair, and two systems for each comparison."""

from collections.abc import Iterable
from typing import NamedTuple

from annotation.spec import EvaluationSpec, PairSpec
from generation.errors import UserError
from generation.models import Source, Study, System, Text

SIDES = ("baseline", "treatment")


class PairRows(NamedTuple):
    """Unsaved."""

    sources: list[Source]
    systems: list[System]
    texts: list[Text]


def as_rows(study: Study, pairs: Iterable[PairSpec]) -> PairRows:
    sources, systems, texts = [], dict[tuple[str, str], System](), []
    for row, pair in enumerate(pairs):
        sources.append(Source(study=study, number=row + 1, row=row, text=pair.source, origin=pair.id))
        for side in SIDES:
            if (pair.comparison, side) not in systems:
                systems[pair.comparison, side] = System(study=study, group=pair.comparison, name=side)
            texts.append(Text(system=systems[pair.comparison, side], source=sources[-1], text=getattr(pair, side)))
    return PairRows(sources, list(systems.values()), texts)


def stored_pairs(study: Study) -> list[dict[str, str]]:
    """The reverse, as the rows of a study file. Empty for a study of any other kind."""
    pairs: dict[int, dict[str, str]] = {}
    texts = Text.objects.filter(system__study=study).exclude(system__group="").order_by("source__number", "system")
    for number, source, origin, comparison, side, text in texts.values_list(
        "source__number", "source__text", "source__origin", "system__group", "system__name", "text"
    ):
        pair = {"comparison": comparison, "source": source, **dict.fromkeys(SIDES, ""), "id": origin}
        pairs.setdefault(number, pair)[side] = text
    return list(pairs.values())


def check_sources(texts: Iterable[Text], evaluation: EvaluationSpec) -> None:
    if evaluation.show_source and (bare := next((text for text in texts if not text.source.text), None)):
        raise UserError(
            f'Annotators are to see the original, but the pair "{bare.text[:40]}" has none. '
            "Give the pairs a source column, or do not show it."
        )
