"""Made-up rows for very large studies, written straight to the database. Run inside the site's own shell."""

import random

from django.db import transaction
from django.utils import timezone

from annotation.models import Annotator, Assignment, Pair, Protocol, Response, Seat
from generation.models import Condition, Study

rng = random.Random(0)


@transaction.atomic
def fill_every_seat(name):
    protocol, now = Protocol.objects.get(study__name=name), timezone.now()
    seats = Seat.objects.filter(questionnaire__protocol=protocol)
    for number, seat in enumerate(seats, 1):
        pairs = Pair.objects.filter(questionnaire=seat.questionnaire_id).only("baseline_first")
        person = Annotator.objects.create(
            protocol=protocol, number=number, platform_id=f"{number:024x}", consent_text=protocol.wording["consent"]
        )
        items = [["pair", pair.pk, pair.baseline_first] for pair in pairs]
        work = Assignment.objects.create(annotator=person, seat=seat, items=items, answered=len(items), finished_at=now)
        Response.objects.bulk_create(
            Response(
                assignment=work,
                page=page,
                pair=pair,
                baseline_first=pair.baseline_first,
                answers={"grammatical": rng.choices(["yes", "no"], [3, 1], k=2)},
                seconds=rng.uniform(4, 20),
                answered_at=now,
            )
            for page, pair in enumerate(pairs, 1)
        )
    Protocol.objects.filter(pk=protocol.pk).update(arrivals=len(seats))


@transaction.atomic
def write_every_text(name, tokens=40):
    study = Study.objects.get(name=name)
    sources = list(study.sources.all())
    for condition in Condition.objects.filter(model__study=study):
        Output.objects.bulk_create(
            Output(
                condition=condition,
                source=source,
                run=1,
                text=f"{condition.label} {source.text}",
                finish_reason="stop",
                prompt_token_ids=rng.choices(range(49_000), k=60),
                token_ids=rng.choices(range(49_000), k=tokens),
                pieces=[" word"] * tokens,
                entropies=[round(3 * rng.random(), 4) for _ in range(tokens)],
                gates=[round(rng.random(), 4) for _ in range(tokens)],
                length=tokens,
                token_coverage=rng.random(),
                word_coverage=rng.random(),
                open_steps=tokens // 3,
                log_prob=-tokens,
                settings={},
            )
            for source in sources
        )
