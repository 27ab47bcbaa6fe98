"""Any systems compared, in pairs or together, with planted answers sent through the real pages."""

import csv
import io
import json
import random
import re
from collections import Counter

import pytest

from annotation.analysis.report import study_report
from annotation.design.comparisons import comparisons_in, page_sets_of
from annotation.design.draft import draft_study
from annotation.design.evaluation import evaluation_of
from annotation.design.systems import name_systems, systems_of
from annotation.models import Assignment, Page, Response
from annotation.publishing.publication import publish
from annotation.reporting.exports import study_sheets
from annotation.spec import EvaluationSpec
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile
from generation.models import Study
from tests.annotation.reading import as_from_a_file, report_on
from tests.factories import SENTENCES, fill_seats, make_study, model_study_data, person, systems_data, systems_study
from ugldstudy.studies.snapshot import snapshot
from ugldstudy.studies.study_file import check_study_file

# By hand, from the sources that `systems_data` spoils: plain every 5th of the 20, steered every 2nd, human none.
PLANTED = {
    ("plain", "steered"): {"both": 8, "baseline_only": 8, "treatment_only": 2, "neither": 2},
    ("plain", "human"): {"both": 16, "baseline_only": 0, "treatment_only": 4, "neither": 0},
    ("steered", "human"): {"both": 10, "baseline_only": 0, "treatment_only": 10, "neither": 0},
}


def cells(report):
    return {
        (r.reference, r.candidate): {cell: report.entry(r)[cell] for cell in PLANTED["plain", "human"]}
        for r in report.results
    }


@pytest.mark.parametrize(("layout", "seats", "pages"), [("together", 3, 60), ("pairs", 9, 180)])
def test_both_layouts_return_the_planted_counts(db, layout, seats, pages):
    protocol = publish(systems_study(layout=layout, contrasts="all", raters=3), "test")
    people = fill_seats(protocol, seats)
    assert "full" in person(protocol, "late").open().html
    assert Response.objects.count() == pages
    for someone in people:
        assert not re.search("plain|steered|human", "".join(page.html for page in someone.seen if page.options))

    report = study_report(protocol)
    assert cells(report) == PLANTED
    assert [r.name for r in report.results] == ["steered vs plain", "human vs plain", "human vs steered"]
    assert [(s.name, s.n_texts, s.mean) for s in report.systems] == [
        ("plain", 20, 0.8),
        ("steered", 20, 0.5),
        ("human", 20, 1),
    ]
    assert [r.mean_difference.estimate.value for r in report.results] == pytest.approx([-0.3, 0.2, 0.5])
    # Exact two-sided sign tests of 2:8, 4:0 and 10:0, times 2, 1 (but no less than the step before) and 3.
    assert [r.p_holm for r in report.results] == pytest.approx([2 * 112 / 1024, 2 * 112 / 1024, 3 * 2 / 1024])
    assert (
        report.n_answers
        == len(report.ratings)
        == len(set(report.ratings))
        == pages * (3 if layout == "together" else 2)
    )

    rows = io.StringIO()
    csv.writer(rows).writerows([report.ratings[0]._fields, *report.ratings])
    again = report_on(InputFile("r.csv", rows.getvalue().encode()), baseline="plain", contrasts="all")
    assert again.as_dict()["comparisons"] == as_from_a_file(report.as_dict()["comparisons"])
    assert again.as_dict()["systems"] == report.as_dict()["systems"]


@pytest.mark.parametrize("systems", [2, 3, 4, 5])
def test_every_system_stands_in_every_position_equally(db, systems):
    for seed, count in enumerate((7, 20, 33)):
        data = {
            "name": f"s{seed}",
            "seed": seed,
            "sources": {"texts": [f"Source number {i}." for i in range(count)]},
            "systems": [{"name": f"s{k}", "texts": [f"Text {i} {k}" for i in range(count)]} for k in range(systems)],
            "evaluation": {"layout": "together", "questionnaire_size": 8},
        }
        pages = draft_study(make_study(data)).pages
        assert sorted(page.source.row for page in pages) == list(range(count))
        places = Counter(place for page in pages for place in enumerate(page.order))
        assert len(places) == systems**2
        assert max(places.values()) - min(places.values()) <= 1


def test_counterbalancing_turns_a_page_for_each_rater_and_checks_have_its_shape(db):
    known = {"good": "A fine text.", "bad": "A BAD text."}
    checks = {"gold": [known], "practice": [known], "attention_checks": 1}
    protocol = publish(systems_study(layout="together", raters=3, counterbalance=True, **checks), "test")
    for number in range(3):
        someone = person(protocol, f"p{number}").start()
        assert len(someone.page.texts) == 3
        someone.submit(action="continue")
        someone.finish()
        assert {len(page.texts) for page in someone.seen if page.options} == {3}
    assert list(Response.objects.filter(page=None).values_list("passed", flat=True)) == [True] * 6
    report = study_report(protocol)
    assert len({(r.pair, r.system, r.position) for r in report.ratings}) == 20 * 3 * 3
    assert cells(report) == {both: PLANTED[both] for both in [("plain", "steered"), ("plain", "human")]}


@pytest.mark.parametrize("layout", ["pairs", "together"])
def test_a_missing_text_leaves_out_only_that_systems_contrasts(db, layout):
    data = systems_data(layout=layout, raters=1)
    data["systems"][2]["texts"][0] = data["systems"][2]["texts"][3] = ""
    protocol = publish(make_study(data), "test")
    fill_seats(protocol, 2 if layout == "pairs" else 1)
    report = study_report(protocol)
    assert [(r.name, r.n_pairs, report.pair_counts[r.name].lacking) for r in report.results] == [
        ("steered", 20, 0),
        ("human", 18, 2),
    ]
    assert cells(report)["plain", "human"] == {"both": 15, "baseline_only": 0, "treatment_only": 3, "neither": 0}
    assert "human: 2 sources had no text" in report.cautions[0]
    header, *rows = study_sheets(protocol, report, [])["pairs"]
    for row in (dict(zip(header, row, strict=True)) for row in rows):
        number = re.search(r"\d+", row["source"])[0]
        assert re.findall(r"\d+", row["baseline"] + " " + row["treatment"]) == [number, number]
    assert len(rows) == 38


def test_nobody_sees_a_source_twice(db):
    study = systems_study(contrasts="all", raters=1, questionnaire_size=2, questionnaires_per_annotator=30)
    someone = person(publish(study, "test"), "keen").start().finish()
    while "<button" in someone.page.html and someone.submit().options:
        someone.finish()
    sources = list(Response.objects.values_list("page__source_text", flat=True))
    assert Assignment.objects.count() > 3
    assert len(set(sources)) == len(sources)


def test_preferences_count_each_match_up_alone_and_rank_the_systems(db):
    def prefer(page):
        bad = ["BAD" in text for text in page.texts[-2:]]
        return {"q1": "tie" if bad[0] == bad[1] else "2" if bad[0] else "1"}

    protocol = publish(systems_study(contrasts="all", raters=1, questions=[{"name": "preferred"}]), "test")
    fill_seats(protocol, 3, judge=prefer)
    report = study_report(protocol)
    assert [(r.outcomes.candidate_only, r.outcomes.reference_only, r.outcomes.ties) for r in report.results] == [
        (2, 8, 10),
        (4, 0, 16),
        (10, 0, 10),
    ]
    assert [s.mean for s in report.systems] == pytest.approx([21 / 40, 12 / 40, 27 / 40])
    assert [s.name for s in sorted(report.systems, key=lambda s: -s.strength)] == ["human", "plain", "steered"]
    assert all(s.strength_low < s.strength < s.strength_high for s in report.systems)
    assert report.n_answers == 60


def grid_study(models=("m",), imported=(), evaluation=None, **generation):
    """No text is written, so no model is opened."""
    Study.objects.all().delete()
    data = model_study_data("unopened/model") | {"generation": generation, "evaluation": evaluation or {}}
    data["models"] = [data["models"][0] | {"name": name} for name in models]
    if imported:
        data["systems"] = [{"name": name, "texts": SENTENCES} for name in imported]
    return make_study(data)


def test_names_say_no_more_than_it_takes(db):
    def names(*arguments, **options):
        study = grid_study(*arguments, **options)
        return name_systems(study, systems_of(study), EvaluationSpec())

    assert names(imported=["human"], controls=["prompt"]) == ["baseline", "soft", "strong", "prompt", "human"]
    assert names(strengths=["soft"], variants=["topk", "renorm"], controls=["ungated"]) == [
        *("baseline", "topk-soft", "soft", "topk-soft-ungated", "soft-ungated")
    ]
    assert names(["a", "b"], strengths=["soft"], decoding=["greedy", "nucleus"])[:4] == [
        *("a-greedy-baseline", "a-greedy-soft", "a-baseline", "a-soft")
    ]


def test_a_name_that_fits_several_models_is_compared_within_each(db):
    def planned(**evaluation):
        study = grid_study(["a", "b"], ["human"], evaluation, controls=["prompt"])
        return [
            (c.name, c.page_set.name, *(s.condition and s.condition.model.name for _, s in c.systems))
            for c in comparisons_in(page_sets_of(study))
        ]

    assert planned(systems=["prompt", "soft", "human"], layout="together") == [
        ("a-paraphrase: soft", "a-paraphrase", "a", "a"),
        ("a-paraphrase: human", "a-paraphrase", "a", None),
        ("b-paraphrase: soft", "b-paraphrase", "b", "b"),
        ("b-paraphrase: human", "b-paraphrase", "b", None),
    ]
    assert planned(contrasts=[["a-strong", "b-strong"]]) == [("b-strong", "b-strong", "a", "b")]


@pytest.mark.parametrize(
    ("evaluation", "message"),
    [
        ({"systems": ["plain", "humn"]}, 'no system "humn".*human'),
        ({"layout": "together", "questions": [{"name": "preferred"}]}, "needs the layout in pairs"),
        ({"contrasts": [["plain", "human"], ["human", "plain"]]}, "meet only once"),
        ({"contrasts": "each"}, '"reference", "all", or a list'),
        ({"systems": ["plain", "steered", "human"], "contrasts": [["plain", "human"]]}, '"steered" must be both'),
        ({"overlap": 5}, "the others need one or two"),
    ],
)
def test_a_design_that_cannot_work_is_refused(db, evaluation, message):
    with pytest.raises(UserError, match=message):
        systems_study(**evaluation)


def test_rows_are_matched_before_any_is_dropped(db, told, tmp_path):
    rng = random.Random(1)
    words = ["".join(rng.choices("abcdefghiklmnop", k=9)) for _ in range(30)]
    sources = [f"The {word} stands near {word[::-1]}." for word in words]
    sources[4], sources[9] = sources[2], ""
    simple = [f"See the {word} by {word[::-1]}." for word in words]
    simple[7] = ""
    (tmp_path / "sources.txt").write_text("\n".join(sources) + "\n")
    (tmp_path / "simple.txt").write_text("\r\n".join(simple))
    (tmp_path / "both.csv").write_text("id;out\n" + "".join(f"{i};Only {word}.\n" for i, word in enumerate(words)))
    file = tmp_path / "study.toml"
    head = 'name = "own"\n[sources]\nfile = "sources.txt"\nsample = 25\n'
    system = '[[systems]]\nname = "{}"\nfile = "{}"\n'
    two = head + system.format("human", "simple.txt") + system.format("other", "both.csv") + 'column = "out"\n'
    file.write_text(two)
    said = told("create", file)
    assert "The systems are human, other." in said
    assert "Warning" not in said

    (tmp_path / "short.txt").write_text("\n".join(simple[1:]))
    file.write_text(two + system.format("third", "short.txt"))
    assert "29 rows, and the sources have 30" in told("create", file, "--update", ok=False)
    (tmp_path / "short.txt").write_text("\n".join([*simple[:12], *simple[13:], "The end."]))
    assert "third seem to be out of order" in told("create", file, "--update", "--check")
    (tmp_path / "short.txt").write_text("\n".join(rng.sample(simple, 30)))
    assert "third seem to be out of order" in told("create", file, "--update", "--check")
    (tmp_path / "short.txt").write_text("\n".join(f"Zzz qqq {number}" for number in range(30)))
    assert "no more like their own sources" in told("create", file, "--update")
    (tmp_path / "short.txt").write_text("\n".join(simple))
    told("create", file, "--update")

    told("publish", "own")
    pages = Page.objects.filter(questionnaire__page_set__name="other")
    assert len(pages) >= 24
    for page in pages:
        word = page.source_text.split()[1]
        assert [text.words for text in page.texts.values()] == [f"See the {word} by {word[::-1]}.", f"Only {word}."]
    file.write_text(two)
    assert "systems are frozen" in told("create", file, "--update", ok=False)


def test_a_snapshot_gives_the_same_pages(db):
    def drafted(own):
        draft = draft_study(own)
        return [
            (c.name, c.page_set.name, c.reference, c.candidate, c.page_set.sources_drawn) for c in draft.comparisons
        ], [
            (page.number, page.source.origin, page.source_text, page.order, {n: t.words for n, t in page.texts.items()})
            for page in draft.pages
        ]

    data = systems_data(layout="together", contrasts=[["human", "steered"], ["human", "plain"]], pairs=9)
    data["systems"][1]["texts"][2] = ""
    study = make_study(data)
    copy = make_study(json.loads(json.dumps(snapshot(study))) | {"name": "copy"})
    assert check_study_file(snapshot(copy)).evaluation == evaluation_of(study)
    assert drafted(copy) == drafted(study)
