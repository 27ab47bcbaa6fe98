"""Made-up rows for very large studies, written straight to the database. Run inside the site's own shell."""

import random

from django.db import transaction
from django.utils import timezone

from annotation.design.randomisation import Item
from annotation.models import Annotator, Assignment, Page, Protocol, Response, Seat
from generation.models import Study, Text, Trace

rng = random.Random(0)


@transaction.atomic
def fill_every_seat(name, but=0):
    protocol, now = Protocol.objects.get(study__name=name), timezone.now()
    seats = Seat.objects.filter(questionnaire__protocol=protocol).order_by("pk")[but:]
    for arrival, seat in enumerate(seats, 1):
        pages = Page.objects.filter(questionnaire=seat.questionnaire_id).only("order")
        person = Annotator.objects.create(
            protocol=protocol, number=arrival, platform_id=f"{arrival:024x}", consent_text=protocol.wording["consent"]
        )
        items = [Item("rated", page.pk, page.order) for page in pages]
        work = Assignment.objects.create(annotator=person, seat=seat, items=items, answered=len(items), finished_at=now)
        Response.objects.bulk_create(
            Response(
                assignment=work,
                number=number,
                page=page,
                order=page.order,
                answers={q.name: rng.choices(["yes", "no"], [3, 1], k=2) for q in protocol.spec.questions},
                seconds=rng.uniform(4, 20),
                answered_at=now,
            )
            for number, page in enumerate(pages, 1)
        )
    Protocol.objects.filter(pk=protocol.pk).update(arrivals=len(seats))


@transaction.atomic
def write_every_text(name, tokens=40):
    study = Study.objects.get(name=name)
    sources = list(study.sources.all())
    for system in study.systems.all():
        texts = Text.objects.bulk_create(
            Text(
                system=system,
                source=source,
                text=f"{system.condition.label} {source.text}",
                finish_reason="stop",
                **dict.fromkeys(("word_coverage", "other_coverage", "fair_coverage"), rng.random()),
            )
            for source in sources
        )
        Trace.objects.bulk_create(
            Trace(
                text=text,
                prompt_token_ids=rng.choices(range(49_000), k=60),
                token_ids=rng.choices(range(49_000), k=tokens),
                pieces=[" word"] * tokens,
                entropies=[round(3 * rng.random(), 4) for _ in range(tokens)],
                gates=[round(rng.random(), 4) for _ in range(tokens)],
                length=tokens,
                token_coverage=rng.random(),
                open_steps=tokens // 3,
                log_prob=-tokens,
                settings={},
            )
            for text in texts
        )
