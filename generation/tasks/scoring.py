"""A worker's part in scoring."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from django.db.models import Q

from generation.errors import UserError
from generation.models import Score, Study, Text
from generation.scoring.debris import Prompting
from generation.scoring.scores import measure, prompting_of, scores_of, scoring_model, stored_scores
from generation.tasks.worker import Run

if TYPE_CHECKING:
    from generation.scoring.encoder import Encoder

CHUNK = 256


def score_missing(run: Run, wanted: Sequence[tuple[Text, str]]) -> None:
    """Each text comes with the words to score, whole or trimmed.

    If the encoder cannot be had, the other scores are stored before that is reported.
    """
    study, stored = run.study, stored_scores(run.study)
    known = [stored.get((text.pk, words)) for text, words in wanted]
    encoder, failure = None, None
    lacks_meaning = any(text.source.text and not (s and s.encoder) for (text, _), s in zip(wanted, known, strict=True))
    if lacks_meaning or (study.scoring.revision and any(s.revision != study.scoring.revision for s in stored.values())):
        run.progress(0, 0, "Loading the scoring model; its first use downloads it")
        try:
            encoder = open_encoder(study)
        except UserError as error:
            failure = UserError(f"{error} All the scores but the meaning are stored.")
    missing = [
        entry
        for entry, score in zip(wanted, known, strict=True)
        if not score or (encoder and score.revision != encoder.revision)
    ]
    missing.sort(key=lambda entry: entry[0].source.number)  # so that a source is encoded about once
    for start in range(0, len(missing), CHUNK):
        run.progress(start, len(missing), f"{start:,} of {len(missing):,} texts scored")
        _store(run, _scores(missing[start : start + CHUNK], prompting_of(study), encoder))
    if failure:
        raise failure


def _scores(wanted: Sequence[tuple[Text, str]], prompting: Prompting, encoder: "Encoder | None") -> list[Score]:
    scores = [measure(text.source.text, words, prompting, continues=text.system.continues) for text, words in wanted]
    distinct = list(dict.fromkeys((text.source.text, words) for text, words in wanted))
    meanings = dict(zip(distinct, encoder.meanings(distinct), strict=True)) if encoder else {}
    for score, (text, words) in zip(scores, wanted, strict=True):
        score.text, score.trimmed = text, "" if words == text.text else words
        if encoder:
            score.meaning = meanings[text.source.text, words]
            score.encoder, score.revision = encoder.name, encoder.revision
    return scores


def _store(run: Run, scores: list[Score]) -> None:
    """They replace those by another encoder, or of the same text under another rule for trimming."""
    whole = Q(trimmed="", text__in=[score.text for score in scores if not score.trimmed])
    trimmed = ~Q(trimmed="") & Q(text__in=[score.text for score in scores if score.trimmed])
    with run.storing(for_good=True):
        Score.objects.filter(whole | trimmed).delete()
        Score.objects.bulk_create(scores, ignore_conflicts=True)


def open_encoder(study: Study) -> "Encoder | None":
    """A study stays with the revision that gave its first scores."""
    if not (name := scoring_model(study)):
        return None
    from generation.scoring.encoder import Encoder  # the site imports this module, and must never load torch

    first = scores_of(study).filter(encoder=name).values_list("revision", flat=True).first()
    return Encoder(name, study.scoring.revision or first)
