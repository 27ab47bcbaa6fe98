"""A worker's part in scoring."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from generation.errors import UserError
from generation.models import Score, Study
from generation.scoring.scores import Written, measure, prompting_of, scoring_model, stored_scores
from generation.tasks.worker import Run

if TYPE_CHECKING:
    from generation.scoring.encoder import Encoder

CHUNK = 256
REPLACED = [field.name for field in Score._meta.fields if field.name not in ("id", "study", "key")]


def score_missing(run: Run, texts: Iterable[Written]) -> None:
    """If the encoder cannot be had, the other scores are stored before that is reported."""
    study, prompting = run.study, prompting_of(run.study)
    stored, distinct = stored_scores(study), {written.key: written for written in texts}
    encoder, failure = None, None
    lacks_meaning = any(text.source and not (key in stored and stored[key].encoder) for key, text in distinct.items())
    if lacks_meaning or (study.scoring.revision and any(s.revision != study.scoring.revision for s in stored.values())):
        run.progress(0, 0, "Loading the scoring model; its first use downloads it")
        try:
            encoder = open_encoder(study)
        except UserError as error:
            failure = UserError(f"{error} All the scores but the meaning are stored.")

    missing = [
        written
        for key, written in distinct.items()
        if key not in stored or (encoder and stored[key].revision != encoder.revision)
    ]
    missing.sort(key=lambda written: written.number)  # so that a source is encoded about once
    for start in range(0, len(missing), CHUNK):
        run.progress(start, len(missing), f"{start:,} of {len(missing):,} texts scored")
        chunk = missing[start : start + CHUNK]
        scores = [measure(w.source, w.text, prompting, continues=w.author.continues) for w in chunk]
        if encoder:
            for score, meaning in zip(scores, encoder.meanings([(w.source, w.text) for w in chunk]), strict=True):
                score.meaning, score.encoder, score.revision = meaning, encoder.name, encoder.revision
        for score in scores:
            score.study = study
        with run.storing():
            Score.objects.bulk_create(
                scores, update_conflicts=True, unique_fields=["study", "key"], update_fields=REPLACED
            )
    if failure:
        raise failure


def open_encoder(study: Study) -> "Encoder | None":
    """A study stays with the revision that gave its first scores."""
    if not (name := scoring_model(study)):
        return None
    from generation.scoring.encoder import Encoder  # the site imports this module, and must never load torch

    first = study.scores.filter(encoder=name).values_list("revision", flat=True).first()
    return Encoder(name, study.scoring.revision or first)
