"""A page keeps the words that people saw, and the key to the text that they came from."""

import pytest

from annotation.design.sample import is_cut_off
from annotation.extension import extend
from annotation.models import PageText
from annotation.publishing.publication import publish
from annotation.rehearsal import rehearse
from annotation.simulated_people import Crowd
from generation.models import Text
from generation.scoring.trimming import keeps_ending
from generation.tasks import batches
from generation.tasks.worker import Worker
from tests.factories import SENTENCES, make_study, model_study_data, published, systems_data

pytestmark = pytest.mark.django_db


def shown_in(protocol):
    return PageText.objects.filter(page__questionnaire__protocol=protocol)


def generated(model, evaluation, **generation):
    study = make_study(model_study_data(model, max_new_tokens=2, **generation) | {"evaluation": evaluation})
    batches.queue_missing(study)
    Worker().drain()
    return study


def test_generated_texts_are_the_first_run_of_their_own_condition(tiny_model):
    study = generated(tiny_model, {"pairs": 4, "raters": 1}, runs=2)
    for text in Text.objects.all():  # so that the words say whose they are
        text.text = f"{text.system.condition.strength or 'baseline'} {text.run}: {text.source.text}"
        text.save()
    protocol = publish(study, "test")
    extend(protocol, 2, "more", "test")
    rehearsal = rehearse(study, Crowd(), "test")

    expected = [
        (f"m-paraphrase-{strength}", slot, source, f"{name} 1: {source}")
        for strength in ("soft", "strong")
        for slot, name in enumerate(("baseline", strength))
        for source in SENTENCES
    ]
    for words in ("words", "text__text"):
        columns = "page__questionnaire__page_set__name", "slot", "page__source_text", words
        assert sorted(shown_in(protocol).values_list(*columns)) == sorted(expected)
        assert len(set(shown_in(rehearsal).values_list(*columns)) & set(expected)) == 2 * 2 * 4
    assert [c.candidate for own in (protocol, rehearsal) for c in own.comparisons] == ["ugld"] * 4
    assert not Text.objects.exclude(system__study=study).exists()


@pytest.mark.parametrize("layout", ["pairs", "together"])
def test_imported_texts_keep_their_key_when_trimmed_and_in_an_extension(layout):
    names = ["plain", "steered", "human"]
    data = systems_data(6, layout=layout, pairs=4, trim=["quotes"])
    data["systems"] = [{"name": name, "texts": [f'"By {name} {i}."' for i in range(6)]} for name in names]
    data["systems"][1]["texts"][2] = ""
    protocol = publish(make_study(data), "test")
    extend(protocol, 2, "more", "test")

    found = set()
    for shown in shown_in(protocol):
        page, text = shown.page, shown.text
        name = (names if layout == "together" else ["plain", page.questionnaire.page_set.name])[shown.slot]
        row = int(page.source_text.split()[-1])
        assert (text.system.name, text.source.row, text.source) == (name, row, page.source)
        assert (text.text, shown.words, is_cut_off(shown)) == (f'"By {name} {row}."', f"By {name} {row}.", None)
        found.add((name, row))
    assert found == {(name, row) for name in names for row in range(6)} - {("steered", 2)}


def test_ready_made_pairs_keep_their_own_row_though_their_words_repeat():
    rows = [
        {"comparison": name, "id": f"{name}-{i}", "baseline": "The same.", "treatment": f'"New {i // 2}."'}
        for i in range(4)
        for name in ("soft", "strong")
    ]
    protocol = published(rows, pairs=3, trim=["quotes"])
    extend(protocol, 1, "more", "test")

    columns = "page__questionnaire__page_set__name", "page__source__origin", "slot", "words"
    keyed = "text__system__group", "text__source__origin", "text__system__name", "text__text"
    assert sorted(shown_in(protocol).values_list(*columns, *keyed)) == sorted(
        (row["comparison"], row["id"], slot, row[side].strip('"'), row["comparison"], row["id"], side, row[side])
        for row in rows
        for slot, side in enumerate(("baseline", "treatment"))
    )


@pytest.mark.parametrize(
    ("raw", "trimmed", "kept"),
    [
        ("It was built. Then the", "It was built. Then the", True),
        ("It was built. Then the", "It was built.", False),
        ("Sure! Here it is: It was built by", "It was built by", True),
        ("Sure! Here it is: It was built. Then", "It was built.", False),
        ('"It was built."', "It was built.", True),
        ('"It was built".', "It was built.", True),
        ("It was built. It was built", "It was built.", False),
        ("", "", True),
    ],
)
def test_whether_trimming_kept_the_last_word(raw, trimmed, kept):
    assert keeps_ending(raw, trimmed) == kept


def test_a_text_is_cut_off_only_if_annotators_see_its_unfinished_end(tiny_model):
    study = generated(tiny_model, {"trim": ["preamble", "unfinished"]}, strengths=["soft"])
    cases = [
        ("It was built. Then the", "length", "It was built.", False),
        ("It was built by the", "length", "It was built by the", True),
        ("Here is the paraphrase: It was built by", "length", "It was built by", True),
        ("It was built.", "length", "It was built.", True),
        ("It was built by the", "stop", "It was built by the", False),
        ("It was built. Then the", "stop", "It was built.", False),
    ]
    for number, (raw, reason, *_) in enumerate(cases, 1):
        Text.objects.filter(source__number=number).update(text=raw, finish_reason=reason)
    shown = shown_in(publish(study, "test")).filter(slot=1).order_by("page__number")
    assert [(own.words, is_cut_off(own)) for own in shown] == [case[2:] for case in cases]


def test_a_continuation_that_repeats_its_beginning_until_the_limit_is_cut_off_without_its_echo(tiny_model):
    study = generated(tiny_model, {"trim": ["echo"]}, strengths=["soft"], tasks=["continue"])
    Text.objects.filter(source__number=1).update(text=f"{SENTENCES[0]} The bridge was", finish_reason="length")
    shown = shown_in(publish(study, "test")).get(slot=1, page__number=1)
    assert (shown.words, is_cut_off(shown)) == ("The bridge was", True)
