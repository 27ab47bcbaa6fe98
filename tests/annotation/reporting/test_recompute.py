"""The exported script is a second implementation, so each side checks the other."""

import json
import random
import re
import runpy
from itertools import combinations, product

import pytest

from annotation.analysis.report import file_report, study_report
from annotation.collecting import amendments, exclusion
from annotation.extension import open_next_wave
from annotation.models import Annotator, Page
from generation.inputs.files.inputs import InputFile
from generation.presentation.archive import save
from tests.annotation.reading import ratings_in
from tests.factories import person, published
from ugldstudy.exports.files import export_report, export_study

SYSTEMS = ("baseline", "=soft", "a \"strong' ö")


@pytest.fixture
def recompute(tmp_path, capsys, monkeypatch, undrawn):
    def recompute(files=None, part="comparisons"):
        if files:
            save(files, tmp_path)
        monkeypatch.setattr("sys.argv", ["recompute.py", part])
        runpy.run_path(tmp_path / "recompute.py", run_name="__main__")
        printed = capsys.readouterr()
        return [json.loads(line) for line in printed.out.splitlines()], printed.err

    return recompute


def report_of(rows, **options):
    lines = ["comparison\tpair\tannotator\tsystem\tquestion\tanswer", *("\t".join(map(str, row)) for row in rows)]
    return file_report("t", ratings_in(InputFile("r.tsv", "\n".join(lines).encode())), 0.1, **options)


@pytest.mark.parametrize(("raters", "kept"), [(1, 1), (3, 1), (6, 0.4)])
def test_it_agrees_on_contrasts_and_systems_in_any_design(recompute, raters, kept):
    rng, rows = random.Random(raters), []
    lean = {key: rng.gauss(0, 0.7) for key in product(range(raters), SYSTEMS)}
    for pair, rater, system in product(range(25), range(raters), SYSTEMS):
        if rng.random() < kept:
            impression = lean[rater, system] + rng.gauss(0, 1)
            answers = {"fluent": "yes" if impression > 0 else "no", "natural": min(5, max(1, round(3 + impression)))}
            rows += [("c", pair, f"r{rater}", system, *answer) for answer in answers.items()]
    _, said = recompute(export_report(report_of(rows, contrasts="all"), ""))
    assert said == "results.json agrees on all comparisons (6), systems (6), looks (0).\n"


def test_it_agrees_on_a_ranking(recompute):
    rng, rows = random.Random(0), []
    for pair, rater, both in product(range(12), range(3), combinations("abc", 2)):
        vote = rng.choice([("better", "worse")] * (1 + 3 * rater) + [("worse", "better"), ("tie", "tie")])
        rows += [(" vs ".join(both), pair, f"r{rater}", s, "best", a) for s, a in zip(both, vote, strict=True)]
    systems, said = recompute(export_report(report_of(rows, contrasts="all"), ""), "systems")
    assert said == "results.json agrees on all comparisons (3), systems (3), looks (0).\n"
    assert [system["name"] for system in sorted(systems, key=lambda system: -system["strength"])] == ["a", "b", "c"]


def test_it_notices_a_rating_that_was_changed(recompute, tmp_path):
    rows = [("c", pair, "x", system, "q", "yes") for pair, system in product(range(4), ("baseline", "other"))]
    recompute(export_report(report_of(rows), ""))
    ratings = tmp_path / "ratings.csv"
    ratings.write_text(ratings.read_text().replace("yes", "no", 1))
    assert "mean_difference is 0.25 here, and 0.0 in results.json" in recompute()[1]


def test_it_redoes_each_look_as_it_was_taken(db, recompute):
    protocol = published(12, raters=1, overlap=2, looks=3, questionnaire_size=2, measure="share")

    def finish(*people):
        for name in people:
            person(protocol, name).start().finish()
        return study_report(protocol)

    assert finish(*"abcd").results[0].agreement["candidate"].kappa_raters == 3
    exclusion.exclude(Annotator.objects.get(number=4), "too fast", "test")
    amendments.withdraw_texts(protocol, Page.objects.filter(questionnaire__wave=1).first(), "harmful", "test")
    finish("e")
    open_next_wave(protocol, "test")
    finish("f")
    (between,), said = recompute(export_study(protocol.study))
    assert (between["mean_verdict"], said) == (
        None,
        "results.json agrees on all comparisons (1), systems (2), looks (1).\n",
    )

    finish("g")
    looks, said = recompute(export_study(protocol.study), "looks")
    assert said == "results.json agrees on all comparisons (1), systems (2), looks (2).\n"
    assert [look["n_pairs"] for look in looks] == [4, 7]
    assert looks[0]["critical_value"] == pytest.approx(2.7729, abs=1e-4)


@pytest.mark.parametrize(
    ("rater_of", "measure", "warning"),
    [
        (lambda pair: [0], "majority", "rests on one person and says nothing about what others would answer"),
        (lambda pair: [0], "share", "only one rater, so this says nothing about what others would answer"),
        (lambda pair: [0, 1, 2], "majority", r"rests on 3 people, too few to speak for others\. Allowing for raters"),
        (lambda pair: [max(0, pair - 38)], "majority", "rests mostly on 2 of its 12 raters"),
        (lambda pair: [5 * (pair // 25) + seat for seat in range(5)], "majority", r"margin\.$"),
    ],
)
def test_a_verdict_says_when_it_rests_on_too_few_people(rater_of, measure, warning):
    cells = [(pair, rater) for pair in range(50) for rater in rater_of(pair)]
    report = report_of(
        [("c", pair, f"r{rater}", system, "q", "yes") for pair, rater in cells for system in ("baseline", "other")],
        measure=measure,
    )
    assert re.search(warning, report.sentence(report.results[0]))
