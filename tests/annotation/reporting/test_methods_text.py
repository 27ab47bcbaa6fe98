"""What an export gives a paper: its methods text, its references, its names and its example."""

import json
import re

import pytest

from annotation.extension import extend, open_next_wave
from annotation.publishing.publication import publish
from generation.models import Study, Text
from generation.presentation.archive import save
from generation.tasks import batches
from generation.tasks.worker import Worker
from tests.annotation.reading import words_in
from tests.annotators import by_text
from tests.factories import fill_seats, make_study, model_study_data, person, published
from tests.support import typeset
from ugldstudy.exports.files import export_study
from ugldstudy.studies.study_file import check_study_file
from ugldstudy.studies.update import update_study

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("undrawn")]

DATA_FILES = r"(?!manifest).*\.(csv|json|jsonl|toml|py)|preregistration.txt"


def texts_of(name):
    files = export_study(Study.objects.get(name=name))
    return {file.name: b"".join(file.chunks).decode(errors="replace") for file in files}


def keys_in(files):
    keys = re.findall(r"@\w+\{(.+),", files["references.bib"])
    assert set(re.findall(r"\\citep\{(.+?)\}", files["methods.tex"])) == set(keys)
    assert len(set(re.findall(r"\([A-Z][\w ]+(?:, \d{4}| et al\.)\)", files["methods.txt"]))) == len(keys)
    return set(keys)


def fill_wave(protocol, wave):
    for number in range(sum(q.seats.count() for q in protocol.questionnaires.filter(wave=wave))):
        person(protocol, f"wave{wave}-{number}").start().finish(by_text)


def test_three_systems_in_waves_are_told_as_they_ran(run, tmp_path):
    """The system "poor" is always bad, and so stops at once. "fair" has too few pairs for so narrow a margin."""
    endings = {"human": "", "poor": " BAD", "fair": ""}
    systems = [
        {"name": name, "texts": [f"{name.title()} {i}{end}" for i in range(32)]} for name, end in endings.items()
    ]
    design = {"layout": "together", "pairs": 28, "raters": 1, "overlap": 3, "measure": "share", "margin": 0.05}
    design |= {"looks": 2, "questionnaire_size": 7}
    sources = {"texts": [f"Source {i}." for i in range(32)]}
    study = make_study({"name": "s", "sources": sources, "systems": systems, "evaluation": design})
    run("clean", "s", "--leave-out", 1, "--reason", "a heading")
    protocol = publish(study, "test")
    fill_wave(protocol, 1)
    assert "The 14 pages were dealt into 3 questionnaires" in texts_of("s")["methods.txt"]
    open_next_wave(protocol, "test")
    fill_wave(protocol, 2)
    run("collect", "s", "amend", "--contact", "me@example.org", "--reason", "it was missing")
    plain = texts_of("s")
    run("names", "s", "--system", "poor", "Poor & 100%", "--question", "grammatical", "Fluency")
    files = texts_of("s")

    for fact in (
        "compared 3 systems: human (texts made elsewhere [how]), Poor & 100% (",
        "Poor & 100% against human and fair against human",
        "left out 1 source for all systems (a heading: 1)",
        "The 28 pages were dealt into 5 questionnaires, and gave the comparisons 42 pairs",
        "1 annotator for each page, and 3 for 3 randomly drawn pages",
        "share of yes answers",
        "its candidate is no worse on Fluency",
        "the goal is to be no worse, with a margin of 5 points",
        "Attention is not checked.",
        # rpact gives 2.4977 and 2.0183.
        "Poor & 100% stopped at look 1, where its claim failed (14 of 28 planned pairs, critical value 2.50)",
        "fair ended with its claim open at look 2, its last (28 of 28 planned pairs, critical value 2.02)",
        "(reason: it was missing). Results could be seen by then.",
    ):
        assert fact in files["methods.txt"]
    assert "95%" not in files["methods.txt"]
    assert keys_in(files) == {"tango1998", "mcnemar1947", "henderson1953", "satterthwaite1946", "kim1987", "holm1979"}

    data = [name for name in files if re.fullmatch(DATA_FILES, name)]
    assert {"results.json", "ratings.csv", "systems.csv", "study.toml"} <= set(data)
    assert [name for name in data if files[name] != plain[name]] == []
    for name in ("systems", "shares", "looks", "agreement"):
        assert r"Poor \& 100\%" in files[f"tables/{name}.tex"]
        assert "poor" not in files[f"tables/{name}.tex"]
    assert "Poor &amp; 100%" in files["report.html"]
    save(export_study(Study.objects.get(name="s")), tmp_path)
    assert not re.search("Overfull|too large|multiply defined", typeset(tmp_path))


@pytest.mark.parametrize(
    ("goal", "told"), [("describe", "only described"), ("no_worse", "with a margin of 0.4 points")]
)
def test_a_scale_has_a_margin_unless_it_is_only_described(goal, told):
    protocol = published(4, raters=2, questions=[{"name": "natural", "goal": goal}])
    fill_seats(
        protocol,
        2,
        judge=lambda page: {f"q1-{i}": "1" if "BAD" in text else "5" for i, text in enumerate(page.texts, 1)},
    )
    files = texts_of("pairs")
    assert told in files["methods.txt"]
    for name in ("methods.txt", "datasheet.txt", "tables/verdicts.tex"):
        assert bool(re.search(r"-point margin|margin of \d|[Pp]reserved", files[name])) == (goal != "describe"), name
    crossed = {"henderson1953", "satterthwaite1946"} if goal != "describe" else set()
    assert keys_in(files) == {"wilcoxon1945", "fleiss1971"} | crossed
    assert "kappa (Fleiss, 1971) was 1.00, computed for each system within each comparison" in files["methods.txt"]


def test_the_papers_design_is_grouped_renamed_and_given_an_example(tiny_model, run, told, admin_client):
    study = make_study(model_study_data(tiny_model, tasks=["paraphrase", "continue"]) | {"evaluation": {"raters": 1}})
    batches.queue_missing(study)
    Worker().drain()
    Text.objects.update(finish_reason="stop")
    soft = Text.objects.filter(system__condition__task="continue", system__condition__strength="soft")
    soft.filter(source__number__lte=3).update(finish_reason="length")
    fill_seats(publish(study, "test"), 4)
    assert "chosen by a rule that ignores the outputs" in texts_of("tiny")["tables/example.tex"]

    page, names = "/studies/tiny/results/names/", {"model:m": "Tiny 1B", "task:continue": "Free text"}
    clash = admin_client.post(page, names | {"system:soft": "strong"}).text
    assert ("would both be shown as" in clash, 'value="Tiny 1B"' in clash) == (True, True)
    assert "There is no source 7" in admin_client.post(page, names | {"example": 7}).text
    assert Study.objects.get().display_names == {}
    admin_client.post(page, names | {"system:soft": "Gentle", "system:ugld": "UGLD", "example": 2})
    assert 'no system "sofft". Did you mean' in told("names", "tiny", "--system", "sofft", "x", ok=False)

    files = texts_of("tiny")
    assert "Tiny 1B, Free text, Gentle" in admin_client.get("/studies/tiny/results/").text
    rows = re.findall(r"(?m)itshape ([\w ]+)|^(\w+) & \d", files["tables/table5.tex"])
    assert list(map("".join, rows)) == ["paraphrase", "Gentle", "strong", "Free text", "Gentle", "strong"]
    assert ("Model: Tiny 1B." in files["tables/table5.tex"], r"UGLD \%" in files["tables/table5.tex"]) == (True, True)
    assert all("Gentle" in files[f"tables/{name}.tex"] for name in ("coverage", "scores", "example"))
    assert "cut off at the length limit: Tiny 1B, Free text, Gentle 3 of 6 (50%), and none" in files["methods.txt"]
    assert r"\textbf{The} bridge was sold in \textbf{the} end." in files["tables/example.tex"]
    assert "Against its baseline, Gentle " in files["report.html"]
    assert "Gentle" not in files["results.json"] + files["scores.csv"] + files["coverage.csv"]
    assert "chose it by hand" in files["tables/example.tex"]
    assert {"papucci-ugld", "holm1979"} <= keys_in(files)

    run("names", "tiny", "--model", "m", "", "--example-by-rule")
    assert ("model" in Study.objects.get().display_names, Study.objects.get().example_source) == (False, None)


def test_the_systems_that_were_rated_are_still_those_reported_once_the_grid_has_grown(tiny_model):
    data = model_study_data(tiny_model, variants=["uniform"], strengths=["soft"])
    data["evaluation"] = {"systems": ["baseline", "soft"], "raters": 1, "pairs": 4, "trim": []}
    study = make_study(data)
    batches.queue_missing(study)
    Worker().drain()
    protocol = publish(study, "test")
    fill_seats(protocol, 1)
    before = texts_of("tiny")["results.json"]
    assert "uniform" in json.loads(before)["steering"][0]["condition"]

    data["generation"]["variants"].append("renorm")  # which "soft" would now stand for
    data["models"].append(data["models"][0] | {"name": "other"})
    update_study(study, check_study_file(data), "test")
    assert texts_of("tiny")["results.json"] == before
    extend(Study.objects.get().protocol, 2, "more", "test")
    rated = Text.objects.filter(system__condition__variant="uniform").values_list("source__text", "text")
    assert set(words_in(1)) == set(rated)


def test_a_display_name_typed_in_another_encoding_breaks_no_page(run, admin_client):
    published()
    run("names", "pairs", "--question", "grammatical", "Fluidit\udce9")
    assert "Fluidit\ufffd" in admin_client.get("/studies/pairs/results/names/").text
