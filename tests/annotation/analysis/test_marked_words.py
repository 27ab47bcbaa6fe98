"""From marks to Results, the export, a ratings file and a follow-up study."""

import csv
import json
import random
import runpy
import tomllib

import pytest

from annotation.analysis.report import study_report
from annotation.publishing.publication import publish
from annotation.rehearsal import rehearse
from annotation.simulated_people import Crowd
from generation.models import Condition, Study, Trace
from tests.factories import fill_seats, make_study, model_study_data, plant_text, systems_study
from tests.filling import send
from tests.support import typeset

pytestmark = pytest.mark.django_db

PAIRS = "/studies/tiny/results/pairs/?comparison=m-paraphrase-strong&question=errors"
PIECES = ["Sure", "!", " Few", " had", " good", " signs", " and", " more", " pain", " then", "."]


def planted(sources=40, at_random=False, **evaluation):
    """Steering chose "good" in place of "adverse", and "signs" is as uncertain. The preamble is trimmed away."""
    texts = [f"Few had adverse effects in trial {number}." for number in range(sources + 2)]
    data = model_study_data("owner/model", strengths=["strong"]) | {"sources": {"texts": texts}}
    evaluation = {"questions": [{"name": "errors"}], "raters": 2, "pairs": sources} | evaluation
    study, rng = make_study(data | {"evaluation": evaluation}), random.Random(0)
    for condition in Condition.objects.all():
        for source in study.sources.all():
            pieces = PIECES if condition.variant else ["Few", " had", " adverse", " signs", "."]
            plant_text(condition, source, "".join(pieces), length=len(pieces), open_steps=0, log_prob=-1)
            entropies = [2 if piece in (" good", " signs") else 0.1 for piece in pieces]
            caused = [0.9 * (piece == " good") for piece in pieces]
            if at_random and condition.variant:  # steering acts where the model is unsure
                entropies = [rng.choice([0.1, 2]) for _ in pieces]
                caused = [0.9 * (entropy > 1 and rng.random() < 0.5) for entropy in entropies]
            Trace.objects.filter(text__system=condition.system, text__source=source).update(
                pieces=pieces,
                token_ids=[0] * len(pieces),
                entropies=entropies,
                gates=[float(bool(condition.variant))] * len(pieces),
                caused=caused,
                favourite_pieces=[" adv" if chance else None for chance in caused],
            )
    return study


def marks_good(page):
    return {f"q1-{n}": "3" if "good" in text else "none" for n, text in enumerate(page.texts, 1)}


@pytest.fixture
def rated():
    protocol = publish(planted(), "test")
    fill_seats(protocol, 4, judge=marks_good)
    return protocol


def test_results_say_why_and_protecting_a_word_starts_a_follow_up_on_unused_sources(rated, admin_client, run):
    [result], [marks] = (report := study_report(rated)).results, report.marks.values()
    assert (result.verdict, marks.reference_per_hundred, marks.candidate_per_hundred) == ("worse", 0, 12.5)
    assert (marks.effect[:5], marks.displaced) == ((40, 40, 40, 1, 0), [("adverse", ["good"], 80, 80)])
    assert "were marked more often than equally uncertain ones" in admin_client.get("/studies/tiny/results/").text
    page = admin_client.get(PAIRS)
    assert (
        '<ruby><mark class="most" title="Marked by 2 of 2"><u><b>good</b></u></mark><rt>adverse</rt></ruby>'
        in page.text
    )
    link = page.context["rows"][0][0]
    assert "Marked by 2 of 2" in admin_client.get(f"/studies/tiny/review/texts/{link.candidate.text_id}/").text

    send(admin_client, admin_client.post(PAIRS, {"protect": "adverse"}, follow=True), action="create")
    rated_sources = set(rated.study.sources.filter(pages__isnull=False).values_list("text", flat=True))
    by_command = make_study(tomllib.loads(run("protect", "tiny", "adverse")) | {"name": "by-command"})
    for study in (Study.objects.get(name="tiny-follow-up"), by_command):
        assert {name: own.protect for name, own in study.editions.items()} == {"": ["adverse"], "old": []}
        assert study.spec["evaluation"]["systems"] == ["baseline", "renorm-old-strong", "strong"]
        assert len({source.text for source in study.sources.all()} - rated_sources) == study.sources.count() == 2


def test_where_every_source_was_rated_the_follow_up_asks_for_new_ones(admin_client):
    publish(planted(2, pairs=4), "test")
    page = admin_client.post(PAIRS, {"protect": "adverse"}, follow=True)
    assert "Give it new sentences" in page.text
    send(admin_client, page, sources__paste="A new one.\nFew had adverse effects in trial 1.", action="create")
    assert [s.left_out for s in Study.objects.get(name="tiny-follow-up").sources.all()] == ["", "rated in tiny"]


def test_older_texts_are_marked_all_the_same_and_the_pages_say_what_they_lack(rated, admin_client):
    Trace.objects.update(caused=None, favourite_pieces=None)
    for address in ("/studies/tiny/results/", PAIRS):
        assert "before ugldstudy recorded which words steering chose" in admin_client.get(address).text
    assert "Marked by 2 of 2" in admin_client.get(PAIRS).text


def recompute(folder, monkeypatch):
    monkeypatch.setattr("sys.argv", ["recompute.py"])
    runpy.run_path(folder / "recompute.py", run_name="__main__")


def test_the_export_is_recomputed_and_analyze_agrees(run, tmp_path, monkeypatch, capsys):
    rehearse(planted(at_random=True), Crowd(treatment_rate=0.2, steered_odds=5), "test")
    run("export", "tiny-rehearsal", "--out", tmp_path)
    recompute(tmp_path, monkeypatch)
    assert "marks (1), mark_agreement (1)" in capsys.readouterr().err
    pairs = {row["pair"]: row for row in map(json.loads, (tmp_path / "pairs.jsonl").read_text().splitlines())}
    rows = list(csv.DictReader((tmp_path / "marks.csv").read_text().splitlines()))
    texts = (pairs[row["pair"]]["baseline" if row["system"] == "baseline" else "treatment"] for row in rows)
    assert [text[int(r["start"]) : int(r["end"])] for text, r in zip(texts, rows, strict=True)] == [
        r["marked"] for r in rows
    ]

    results = json.loads((tmp_path / "results.json").read_text())
    for name in ("ratings.csv", "marks.csv"):
        again = json.loads(run("analyze", tmp_path / name, "--json"))
        for key in ("verdict", "difference", "ci_low", "good"):
            assert again["comparisons"][0][key] == results["comparisons"][0][key]
    assert (again["mark_agreement"], again["marks"][0]["steering"]["difference"]) == (
        results["mark_agreement"],
        results["marks"][0]["steering"]["difference"],
    )
    assert "nearest in entropy" in " ".join((tmp_path / "methods.txt").read_text("utf-8").split())
    assert (tmp_path / "figures/steered-marks.pdf").exists()
    assert "steered-marks.tex" in typeset(tmp_path).replace("\n", "")

    results["marks"][0]["steering"]["ci_low"] += 0.01
    (tmp_path / "results.json").write_text(json.dumps(results))
    with pytest.raises(SystemExit, match="ci_low is"):
        recompute(tmp_path, monkeypatch)


@pytest.mark.parametrize(("odds", "finding"), [(1, "unclear"), (6, "more")])
def test_a_rehearsal_blames_steering_only_if_steered_words_are_favoured(odds, finding):
    study = planted(120, at_random=True, raters=1, questionnaire_size=10)
    [marks] = study_report(rehearse(study, Crowd(treatment_rate=0.1, steered_odds=odds), "test")).marks.values()
    assert marks.effect.finding == finding


def test_imported_texts_are_marked_together_and_in_waves(run, undrawn, tmp_path, monkeypatch):
    questions = [{"name": "simple"}, {"name": "odd", "kind": "marks", "text": "What is odd in text {n}?"}]
    study = systems_study(
        layout="together", questions=questions, raters=1, overlap=4, looks=2, measure="share", gold=None
    )
    report = study_report(rehearse(study, Crowd(), "test"))
    assert [(own.name, own.headline) for own in report.marks.values()] == [("steered", ""), ("human", "")]
    run("export", "systems-rehearsal", "--out", tmp_path)
    recompute(tmp_path, monkeypatch)


SPANS = """doc;system;summary;span;from;worker
1;baseline;The cat\\'s bowl is the bowl of a cat.;NULL;-1;a
1;baseline;The cat\\'s bowl is the bowl of a cat.;bowl;23;b
1;new;one two three four five six;four five;15;a
1;new;one two three four five six;four;15;a
1;new;one two three four five six;ive six;21;b
"""
COLUMNS = [f"--column={own}" for own in ("pair=doc", "annotator=worker", "text=summary", "marked=span")]


def test_a_file_of_spans_is_read_by_its_words_however_it_counts_offsets(run, told, undrawn, tmp_path):
    (file := tmp_path / "spans.csv").write_text(SPANS)
    report = json.loads(run("analyze", file, *COLUMNS, "--column=start=from", "--json", "--out", tmp_path / "out"))
    marked = [
        (row["annotator"], row["start"], row["marked"]) for row in csv.DictReader((tmp_path / "out/marks.csv").open())
    ]
    assert marked == [
        ("a002", "23", "bowl"),
        ("a001", "14", "four"),
        ("a001", "19", "five"),
        ("a002", "19", "five"),
        ("a002", "24", "six"),
    ]
    assert (report["comparisons"][0]["good"], report["mark_agreement"][0]["f1"]) == ("no", 2 / 5)

    assert 'row 3: "bowl" stands more than once' in told("analyze", file, *COLUMNS, ok=False)
    assert "need the columns text and marked" in told("analyze", file, *COLUMNS[:2], COLUMNS[3], ok=False)
    file.write_text(SPANS.replace(";bowl;23;", ";bowl;-1;").replace(";ive six;21;", ";five six\\n;0;"))
    said = told("analyze", file, *COLUMNS, "--column=start=from", "--out", tmp_path / "loose")
    loose = [(row["start"], row["marked"]) for row in csv.DictReader((tmp_path / "loose/marks.csv").open())]
    assert "the first place of a span that has no offset" in said
    assert loose == [("11", "bowl"), ("14", "four"), ("19", "five"), ("19", "five"), ("24", "six")]
    file.write_text(SPANS.replace(";ive six;", ";seven;"))
    assert "is not in its text" in told("analyze", file, *COLUMNS, "--column=start=from", ok=False)
