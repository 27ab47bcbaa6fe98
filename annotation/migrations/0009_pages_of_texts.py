"""Outputs, imported texts and ready-made pairs become systems' texts. Pages and scores get their keys to them."""

import hashlib
import json
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from django.db import migrations
from django.db.models import CharField, Value
from django.db.models.functions import Cast, Concat

from annotation.migrations._trimming import trimmer

COPY_OUTPUTS = """
    INSERT INTO generation_text (system_id, source_id, run, text, finish_reason, word_coverage)
    SELECT s.id, o.source_id, o.run, o.text, o.finish_reason, o.word_coverage
    FROM generation_output o JOIN generation_system s ON s.condition_id = o.condition_id ORDER BY o.id
"""
TRACED = (
    "length token_coverage open_steps log_prob created_at prompt_token_ids token_ids pieces entropies gates settings"
)
COPY_TRACES = f"""
    INSERT INTO generation_trace (text_id, {", ".join(TRACED.split())})
    SELECT t.id, {", ".join(f"o.{column}" for column in TRACED.split())}
    FROM generation_output o JOIN generation_system s ON s.condition_id = o.condition_id
    JOIN generation_text t ON t.system_id = s.id AND t.source_id = o.source_id AND t.run = o.run ORDER BY o.id
"""
HOME = re.compile(r"(?P<model>[\w.-]{1,60}?)-(?P<task>paraphrase|continue)(?:$|-|: )(?P<rest>.*)")
SIDES = ("baseline", "treatment")


def make_texts(apps: Any, editor: Any) -> None:
    Source, System, Text = (apps.get_model("generation", name) for name in ("Source", "System", "Text"))
    Source.objects.update(origin=Concat(Value("source "), Cast("number", CharField())))
    conditions = apps.get_model("generation", "Condition").objects.values_list("id", "model__study")
    System.objects.bulk_create(System(condition_id=condition, study_id=study) for condition, study in conditions)
    editor.execute(COPY_OUTPUTS)
    editor.execute(COPY_TRACES)
    for imported in apps.get_model("generation", "ImportedSystem").objects.all():
        system = System.objects.create(study_id=imported.study_id, name=imported.name, readings=imported.readings)
        Text.objects.bulk_create(Text(system=system, source_id=t.source_id, text=t.text) for t in imported.texts.all())
    for study in apps.get_model("generation", "Study")._base_manager.all():
        pairs = list(study.imported_pairs.all())
        sources = Source.objects.bulk_create(
            Source(study=study, number=row + 1, row=row, text=pair.source, origin=pair.origin)
            for row, pair in enumerate(pairs)
        )
        systems = {
            (group, side): System.objects.create(study=study, group=group, name=side)
            for group in dict.fromkeys(pair.comparison for pair in pairs)
            for side in SIDES
        }
        Text.objects.bulk_create(
            Text(system=systems[pair.comparison, side], source=source, text=getattr(pair, side))
            for pair, source in zip(pairs, sources, strict=True)
            for side in SIDES
        )


def make_pages(apps: Any, _: Any) -> None:
    Page, PageText, Text = (
        apps.get_model("annotation", "Page"),
        apps.get_model("annotation", "PageText"),
        apps.get_model("generation", "Text"),
    )
    for model in (Page, apps.get_model("annotation", "Response")):
        for baseline_first, order in ((True, [0, 1]), (False, [1, 0])):
            model.objects.filter(order__isnull=True, baseline_first=baseline_first).update(order=order)
    for assignment in apps.get_model("annotation", "Assignment").objects.only("items"):
        assignment.items = [
            [
                "rated" if kind == "pair" else kind,
                key,
                order if isinstance(order, list) else [0, 1] if order else [1, 0],
            ]
            for kind, key, order in assignment.items
        ]
        assignment.save(update_fields=["items"])

    for page_set in apps.get_model("annotation", "PageSet").objects.all():
        study, systems = page_set.protocol.study, _make_comparisons(apps, page_set)
        pages = list(Page.objects.filter(questionnaire__page_set=page_set).order_by("number"))
        texts = {(t.system_id, t.source_id): t for t in Text.objects.filter(system__in=systems, run=1)}
        if systems[0].group:
            sources = list(_ready_made_sources(page_set.protocol, pages, [system.pk for system in systems], texts))
        else:
            by_origin = dict((study.rehearsal_of or study).sources.values_list("origin", "id"))
            sources = [by_origin[page.origin] for page in pages]
        shown = []
        for page, source in zip(pages, sources, strict=True):
            Page.objects.filter(pk=page.pk).update(source=source)
            for slot, words in enumerate(page.together or [page.baseline, page.treatment]):
                if words is not None:
                    place = systems[slot].pk, source
                    text = texts.get(place) or Text.objects.create(system_id=place[0], source_id=source, text=words)
                    shown.append(PageText(page=page, slot=slot, text=text, words=words))
        PageText.objects.bulk_create(shown)


def _make_comparisons(apps: Any, page_set: Any) -> list[Any]:
    """Returns the set's systems, by slot."""
    study, name = page_set.protocol.study, page_set.name
    generated = {
        (c.model.name, c.task, c.decoding, c.variant, c.strength): c.system
        for c in apps.get_model("generation", "Condition").objects.filter(
            model__study=study.rehearsal_of_id or study.pk
        )
    }
    if page_set.systems:
        # A rehearsal gets imported systems of its own, since its study's may have been replaced.
        systems = {
            own: generated[tuple(cell)] if cell else study.systems.get_or_create(condition=None, name=own)[0]
            for own, cell in page_set.systems
        }
        for model, task, *_ in generated:
            if name.partition(": ")[0] == f"{model}-{task}" and name not in systems:
                page_set.group, page_set.model, page_set.task = f"{model}-{task}", model, task
        comparisons = [
            (own, candidate if own == page_set.group else own.removeprefix(f"{page_set.group}: "), reference, candidate)
            for own, reference, candidate in page_set.planned_contrasts
        ]
    else:
        page_set.group, short = name, name
        if condition := page_set.condition:
            page_set.model, page_set.task = condition.model.name, condition.task
            short = name.removeprefix(f"{page_set.model}-{page_set.task}-")
            systems = {
                "baseline": generated[page_set.model, page_set.task, condition.decoding, "", ""],
                "ugld" if condition.ugld_variant else "treatment": condition.system,
            }
        else:
            systems = {side: study.systems.get(group=name, name=side) for side in SIDES}
            if home := HOME.fullmatch(name):  # as a rehearsal of the paper's design has them
                page_set.model, page_set.task, short = home["model"], home["task"], home["rest"] or "treatment"
        comparisons = [(name, short, *systems)]
    page_set.save()
    for own, short, reference, candidate in comparisons:
        page_set.comparison_set.create(
            name=own,
            short_name=short,
            reference=reference,
            candidate=candidate,
            reference_system=systems[reference],
            candidate_system=systems[candidate],
        )
    return list(systems.values())


def _ready_made_sources(protocol: Any, pages: list[Any], systems: list[int], texts: dict) -> Iterator[int]:
    """Each page takes an unused pair with its source, its id and its words."""
    study, trimmed = protocol.study, trimmer(protocol.study, protocol.plan["trim"])
    unused: dict[tuple[str, ...], deque[int]] = defaultdict(deque)
    for key, source, origin in study.sources.values_list("id", "text", "origin"):
        if (systems[0], key) in texts:
            unused[source, origin, *(trimmed(source, texts[system, key].text, False) for system in systems)].append(key)
    for page in pages:
        if keys := unused[page.source_text, page.origin, page.baseline, page.treatment]:
            yield keys.popleft()
        else:  # trimming has changed since, so the page's own words become a pair
            row = study.sources.count()
            yield study.sources.create(number=row + 1, row=row, text=page.source_text, origin=page.origin).pk


def key_scores(apps: Any, _: Any) -> None:
    """A score was stored under a digest of its source, its words and the kind of task."""
    Score, Text = apps.get_model("generation", "Score"), apps.get_model("generation", "Text")
    figures = [f.name for f in Score._meta.fields if f.name not in ("id", "study", "key", "text", "trimmed")]
    for study in apps.get_model("generation", "Study")._base_manager.filter(pk__in=Score.objects.values("study")):
        old = {row.pop("key"): row for row in study.scores.values("key", *figures)}
        study.scores.all().delete()
        trimmed, tasks = trimmer(study, study.spec["evaluation"]["trim"]), study.spec.get("generation", {}).get("tasks")
        texts = Text.objects.filter(system__study=study)
        scores = []
        for key, source, text, run, task in texts.values_list(
            "id", "source__text", "text", "run", "system__condition__task"
        ):
            continues = task == "continue" if task else tasks == ["continue"]
            for words in {text, trimmed(source, text, continues) if run == 1 else text}:
                if found := old.get(_key(source, words, continues)):
                    scores.append(Score(study=study, text_id=key, trimmed="" if words == text else words, **found))
        Score.objects.bulk_create(scores)


def _key(source: str, words: str, continues: bool) -> str:
    return hashlib.blake2b(json.dumps([source, words, continues]).encode(), digest_size=16).hexdigest()


class Migration(migrations.Migration):
    dependencies = [("annotation", "0008_whole_plans")]
    operations = [migrations.RunPython(step) for step in (make_texts, make_pages, key_scores)]
