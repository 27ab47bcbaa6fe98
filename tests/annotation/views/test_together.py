"""Pages of several texts, the note, and a continuation's beginning."""

import pytest
from django.utils.html import strip_tags

from annotation.models import Response
from annotation.paying.personal_data import private_file
from annotation.publishing.publication import publish
from generation.tasks import batches
from generation.tasks.worker import Worker
from tests.annotators import always
from tests.factories import SENTENCES, make_study, model_study_data, person, published, systems_study

pytestmark = pytest.mark.django_db


def test_pages_of_several_texts_do_not_speak_of_pairs():
    visitor = person(publish(systems_study(layout="together"), "test"), "p").start()
    assert (visitor.page.title, len(visitor.page.texts)) == ("Page 1 of 20", 3)
    assert "about 20 pages of short texts" in visitor.seen[0].html
    assert not any(word in page.html for page in visitor.seen for word in ("pair", "Pair", "two sentences"))


def test_a_note_is_kept_corrected_and_shown_beside_its_pair(admin_client):
    protocol = published(2, raters=1, ask_note=True)
    visitor = person(protocol, "p").start()
    first, answers = visitor.page, always("yes")(visitor.page)
    assert ">half done</textarea>" in visitor.submit(note="half done").html
    visitor.submit(**answers, note="first thought")
    assert ">first thought</textarea>" in visitor.open(first.url).html
    visitor.submit(**answers, note=" <b>Text 2</b>\r\nstops\0 ")
    visitor.answer(1)
    assert list(Response.objects.order_by("number").values_list("note", flat=True)) == ["<b>Text 2</b>\nstops", ""]

    results = admin_client.get("/studies/pairs/results/pairs/?comparison=plain&question=grammatical").text
    (card,) = [card for card in results.split('<div class="card">') if "&lt;b&gt;Text 2&lt;/b&gt;<br>stops" in card]
    order = "1 baseline, 2 treatment" if first.texts[0].startswith("Alpha") else "1 treatment, 2 baseline"
    assert first.texts[0] in strip_tags(card)
    assert order in " ".join(card.split())
    assert b": <b>Text 2</b>\nstops" in b"".join(private_file(protocol).chunks)


def test_a_note_that_was_not_asked_for_is_not_stored():
    visitor = person(published(), "p").start()
    assert "<textarea" not in visitor.submit(**always("yes")(visitor.page), note="unasked").html
    assert Response.objects.get().note == ""


@pytest.mark.parametrize("design", [{}, {"layout": "together", "contrasts": "all"}, {"show_beginning": False}])
def test_a_continuation_stands_under_its_beginning_and_a_paraphrase_alone(tiny_model, design):
    tasks = ["continue"] if design else ["paraphrase", "continue"]
    evaluation = {"raters": 1, "pairs": 1, "attention_checks": 1} | design
    data = model_study_data(tiny_model, tasks=tasks, strengths=["soft"], max_new_tokens=2)
    study = make_study(data | {"sources": {"texts": SENTENCES[:1]}, "evaluation": evaluation})
    batches.queue_missing(study)
    Worker().drain()
    protocol = publish(study, "test")
    for task in tasks:
        visitor = person(protocol, task).start()
        pair, check = visitor.page, visitor.answer(1).page
        shown = task == "continue" and design.get("show_beginning", True)
        assert pair.texts[:-2] == (SENTENCES[:1] if shown else [])
        assert [">Beginning</h2>" in page.html for page in (pair, check)] == [shown] * 2
