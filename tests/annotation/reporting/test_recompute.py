"""The exported script is a second implementation, so each side checks the other."""

import json
import random
import runpy
from itertools import combinations, product

import pytest

from annotation.analysis.report import study_report
from annotation.collecting import amendments, exclusion
from annotation.collecting.seats import free_seats
from annotation.extension import extend, open_next_wave
from annotation.models import Annotator, Page
from annotation.reporting.findings import describe_findings
from generation.inputs.files.inputs import InputFile
from generation.presentation.archive import save
from tests.annotation.reading import report_on
from tests.factories import pair_rows, person, published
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
    return report_on(InputFile("r.tsv", "\n".join(lines).encode()), **{"good": {"": "high"}} | options)


@pytest.mark.parametrize(
    ("raters", "kept", "judging"),
    [(1, 1, {}), (3, 1, {"goals": {"": "better"}}), (2, 1, {"good": {"": "low"}}), (6, 0.4, {"measure": "share"})],
)
def test_it_agrees_on_contrasts_and_systems_in_any_design(recompute, raters, kept, judging):
    rng, rows = random.Random(raters), []
    lean = {key: rng.gauss(0, 0.7) for key in product(range(raters), SYSTEMS)}
    for pair, rater, system in product(range(25), range(raters), SYSTEMS):
        if rng.random() < kept:
            impression = lean[rater, system] + rng.gauss(0, 1)
            answers = {"fluent": "yes" if impression > 0 else "no", "natural": min(5, max(1, round(3 + impression)))}
            rows += [("c", pair, f"r{rater}", system, *answer) for answer in answers.items()]
    _, said = recompute(export_report(report_of(rows, contrasts="all", **judging), ""))
    assert said == "results.json agrees on all comparisons (6), systems (6), claims (3).\n"


def test_it_agrees_on_a_ranking(recompute):
    rng, rows = random.Random(0), []
    for pair, rater, both in product(range(12), range(3), combinations("abc", 2)):
        vote = rng.choice([("better", "worse")] * (1 + 3 * rater) + [("worse", "better"), ("tie", "tie")])
        rows += [(" vs ".join(both), pair, f"r{rater}", s, "best", a) for s, a in zip(both, vote, strict=True)]
    systems, said = recompute(export_report(report_of(rows, contrasts="all"), ""), "systems")
    assert said == "results.json agrees on all comparisons (3), systems (3), claims (3).\n"
    assert [system["name"] for system in sorted(systems, key=lambda system: -system["strength"])] == ["a", "b", "c"]


def test_it_notices_a_rating_that_was_changed(recompute, tmp_path):
    rows = [("c", pair, "x", system, "q", "yes") for pair, system in product(range(4), ("baseline", "other"))]
    recompute(export_report(report_of(rows), ""))
    ratings = tmp_path / "ratings.csv"
    ratings.write_text(ratings.read_text().replace("yes", "no", 1))
    with pytest.raises(SystemExit, match=r"mean_difference is 0\.25 here, and 0\.0 in results\.json"):
        recompute()


def test_it_redoes_each_look_as_it_was_taken(db, recompute):
    protocol = published(12, raters=1, overlap=2, looks=3, questionnaire_size=2, measure="share")

    def finish(*people):
        for name in people:
            person(protocol, name).start().finish()
        return study_report(protocol)

    assert finish(*"abcd").results[0].agreement["candidate"].kappa_raters == 3
    exclusion.exclude(Annotator.objects.get(number=4), "too fast", "test")
    amendments.withdraw_texts(protocol, Page.objects.filter(questionnaire__wave=1).first(), "harmful", "test")
    open_next_wave(protocol, "test")
    finish("e", "f")
    (between,), said = recompute(export_study(protocol.study))
    assert (between["mean_verdict"], said) == (
        None,
        "results.json agrees on all comparisons (1), systems (2), looks (1), claims (1).\n",
    )

    finish("g")
    looks, said = recompute(export_study(protocol.study), "looks")
    assert said == "results.json agrees on all comparisons (1), systems (2), looks (2), claims (1).\n"
    assert [look["n_pairs"] for look in looks] == [4, 7]
    assert looks[0]["critical_value"] == pytest.approx(2.7729, abs=1e-4)


def test_it_agrees_on_shared_sources_identical_pairs_and_attempts(db, recompute):
    rows = [row | {"source": f"Source {i % 9}"} for i, row in enumerate(pair_rows(40))]
    rows = [row | {"treatment": row["baseline"]} if i % 3 == 0 else row for i, row in enumerate(rows)]
    protocol = published(rows, pairs=20, raters=3, questions=[{"name": "grammatical"}, {"name": "preferred"}])
    rng = random.Random(0)

    def fill():
        while free_seats(protocol).exists():
            someone = person(protocol, f"p{protocol.annotators.count()}").start()
            someone.finish(lambda page: {name: rng.choice(options) for name, options in page.options.items()})

    fill()
    extend(protocol, 20, "more", "test")
    fill()
    latest, said = recompute(export_study(protocol.study))
    assert (
        said == "results.json agrees on all comparisons (2), other_attempts (2), pooled (2), systems (4), claims (1).\n"
    )
    assert [(entry["attempt"], entry["df"] <= 8, "others_difference" in entry) for entry in latest] == [
        (2, True, True)
    ] * 2


@pytest.mark.parametrize(("raters", "warned"), [(1, True), (3, False)])
def test_a_verdict_says_when_it_rests_on_one_person(raters, warned):
    cells = product(range(50), range(raters), ("baseline", "other"))
    report = report_of([("c", pair, f"r{rater}", system, "q", "yes") for pair, rater, system in cells])
    assert ("only one rater, so this says nothing" in next(describe_findings(report))) == warned
