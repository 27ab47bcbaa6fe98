"""A study's texts, whoever wrote them, and their stored scores."""

from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from django.conf import settings
from django.db.models import F, QuerySet

from generation.models import Score, Study, System, Text
from generation.presentation.paths import without_folders
from generation.scoring.debris import Prompting, ends_a_sentence
from generation.scoring.flags import CUT_OFF, EMPTY, FLAGS, find_flags
from generation.scoring.measures import copied_share, numbers_lacking, word_frequency, words_of
from generation.scoring.trimming import Trimmed, keeps_ending, trim
from generation.spec import Trim

Role = Literal["baseline", "steered", "control", "imported"]
DRIFTED_BELOW = 0.6  # in meaning


class NamedSystem(NamedTuple):
    """A system with the names and the role that it has among its study's others."""

    system: System
    name: str
    label: str  # enough to tell it from the others of its group
    group: str  # those of a group are compared with one another; one without a group, with all
    role: Role


class Scored(NamedTuple):
    author: NamedSystem
    text: Text
    score: Score

    @property
    def flags(self) -> list[str]:
        return with_cut_off(self.score.flags, self.text.source.text, self.text.text, self.text.cut_off)


def with_cut_off(flags: list[str], source: str, text: str, cut_off: bool | None) -> list[str]:
    """Where nobody recorded why a text ended, it counts as cut off if its source ends a sentence and it does not."""
    if cut_off is None:
        cut_off = EMPTY not in flags and ends_a_sentence(source) and not ends_a_sentence(text)
    return [flag for flag in FLAGS if flag in flags or (flag == CUT_OFF and cut_off)]


def trim_text(text: Text, rule: Collection[Trim], prompting: Prompting) -> Trimmed:
    continues, cut_off = text.system.continues, bool(text.cut_off)
    return trim(text.source.text, text.text, rule, prompting, continues=continues, cut_off=cut_off)


def stays_flagged(source: str, text: Text, rule: Collection[Trim], prompting: Prompting, *, continues: bool) -> bool:
    """Whether it has a flag even once it is trimmed, as annotators would see it."""
    shown = trim(source, text.text, rule, prompting, continues=continues, cut_off=bool(text.cut_off)).text
    flags = find_flags(source, shown, prompting, continues=continues)
    return bool(with_cut_off(flags, source, shown, text.cut_off and keeps_ending(text.text, shown)))


def scoring_model(study: Study) -> str:
    """Empty if the study does without."""
    return settings.SCORING_MODEL if study.scoring.model is None else study.scoring.model


def prompting_of(study: Study) -> Prompting:
    return Prompting.of(study.language, study.generation if study.generates else None)


def measure(source: str, text: str, prompting: Prompting, *, continues: bool) -> Score:
    """Unsaved, and without the meaning. A pair that came without its source has nothing to be measured against."""
    score = Score(
        word_frequency=word_frequency(text, prompting.language),
        words=len(words_of(text)),
        copied=copied_share(source, text) if source else None,
        flags=find_flags(source, text, prompting, continues=continues),
    )
    if source and not continues:
        score.numbers_lost = numbers_lacking(source, text, prompting.language)
        score.numbers_invented = numbers_lacking(text, source, prompting.language)
    return score


def scores_of(study: Study) -> QuerySet[Score]:
    return Score.objects.filter(text__system__study=study)


def stored_scores(study: Study) -> dict[tuple[int, str], Score]:
    """By the text's id and the words that were scored."""
    scores, model = dict[tuple[int, str], Score](), scoring_model(study)
    for score in scores_of(study).annotate(whole=F("text__text")).iterator():
        if score.encoder != model:  # two encoders' cosines cannot be compared
            score.meaning, score.encoder, score.revision = None, "", ""
        scores[score.text_id, score.trimmed or score.whole] = score
    return scores


def with_scores(study: Study, texts: Iterable[tuple[NamedSystem, Text]]) -> list[Scored]:
    """Those of `texts` that have been scored."""
    scores = stored_scores(study)
    return [Scored(author, text, score) for author, text in texts if (score := scores.get((text.pk, text.text)))]


def with_all_scores(study: Study, texts: Iterable[tuple[NamedSystem, Text]]) -> list[Scored]:
    """A text that has not been scored gets, here and now, the scores that need no model."""
    scores, prompting = stored_scores(study), prompting_of(study)

    def score_of(text: Text) -> Score:
        stored = scores.get((text.pk, text.text))
        return stored or measure(text.source.text, text.text, prompting, continues=text.system.continues)

    return [Scored(author, text, score_of(text)) for author, text in texts]


def describe_encoder(study: Study) -> str:
    """Empty while no text has its meaning."""
    score = scores_of(study).filter(encoder=scoring_model(study), meaning__isnull=False).first()
    return f"{without_folders(score.encoder)} (revision {score.revision})" if score else ""
