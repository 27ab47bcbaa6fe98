"""Ratings as platforms and papers publish them. Every name and answer here is invented."""

import json
import random
import shlex
import subprocess
import sys

import pytest

from annotation.stats.means import unpaired_difference
from generation.errors import UserError
from tests.annotation.ratings_files.test_ratings_files import KEY, LONG, QUALTRICS, SCORES, read, scores
from tests.support import shared

BY_NUMBER = "--column system=1 --column answer=2 --column annotator= --baseline human"
ROWS = [{"pair": p, "annotator": r, "system": s, "answer": float(a)} for (p, r, s), a in SCORES.items()]


@pytest.mark.parametrize(
    ("command", "means"),
    [
        ("qualtrics_italian.csv --key qualtrics_key.csv", [4.5, 3.5]),
        (
            "question_is_text.csv --column pair=item --column annotator=rater --column system=source "
            "--column answer=readability --baseline human",
            [4.5, 3.25],
        ),
        ("newest_first.csv --repeats last", [82.5, 82.5]),
        (f"spaces.tsv --column pair=3 {BY_NUMBER}", [-1.5, -2]),
        (f"tab_and_space.tsv --column pair=3 {BY_NUMBER}", [-1.5, -2]),
        (f"scores_by_line.tsv --column pair= {BY_NUMBER}", [-1.5, -2]),
        (
            "row_per_error.csv --column pair=segment --column annotator=rater --column answer=severity "
            "--value none=0 --value minor=-1 --value major=-5 --repeats sum",
            [-0.75, -4.25],
        ),
        ("per_rater/rater_a.csv per_rater/rater_b.csv", [3, 3.7]),
    ],
)
def test_the_shared_cases(run, monkeypatch, command, means):
    monkeypatch.chdir(shared("cases"))
    assert [own["mean"] for own in json.loads(run("analyze", *shlex.split(command), "--json"))["systems"]] == means


@pytest.mark.parametrize(
    ("name", "question", "means"),
    [
        ("object_ratings.json", "fluency", [2.833, 2.5]),
        ("json_cell_rating.csv", "rating", [3.167, 2.917]),
        ("json_cell_likert.csv", "fluent", [2.167, 1.917]),
        ("turk_task_answers.csv", "natural", [4.5, 3.5]),
    ],
)
def test_the_proposed_paths_reach_into_json(run, told, name, question, means):
    proposed = told("analyze", shared(f"cases/{name}"), ok=False).splitlines()[-1]
    systems = json.loads(run(*shlex.split(proposed)[1:], "--json"))["systems"]
    assert [round(own["mean"], 3) for own in systems if own["question"] == question] == means


def test_a_guess_is_printed_only_if_it_fits(told):
    fitting = told("analyze", shared("cases/guess_questions.csv"), ok=False)
    assert "system=submission_id --column answer=Fluency --column answer=Relevance --baseline" in fitting
    listing = told("analyze", shared("cases/guess_labeller.csv"), ok=False)
    assert "source: human · model" in listing
    assert "ugldstudy analyze" not in listing


def test_label_studio_with_its_results_in_any_order():
    def task(pair, system):
        def results(rater):
            own = [{"from_name": "ease", "value": {"rating": float(SCORES[pair, rater, system])}}]
            other = [{"from_name": "other", "value": {"rating": 3}}]
            return own + other if rater == "r1" else other + own

        done = [{"completed_by": rater, "result": results(rater)} for rater in ("r1", "r2")]
        return {"id": pair + system, "data": {"item": pair, "system": system}, "annotations": done}

    content = json.dumps([task(pair, system) for pair in ("p1", "p2") for system in ("baseline", "new")])
    columns = "pair=data.item system=data.system annotator=annotations.{n}.completed_by "
    columns += "question=annotations.{n}.result.{m}.from_name answer=annotations.{n}.result.{m}.value.rating"
    file = read(content, " ".join(f"--column {own}" for own in columns.split()) + " --scale other", "r.json")
    assert {r[1:4]: r.answer for r in file.ratings if r.question == "ease"} == SCORES


@pytest.mark.parametrize(
    "document",
    [
        {"about": "x", "tags": ["a"], "items": ROWS},
        {"meta": {"v": 1}, "data": {"rows": ROWS}},
        {f"row-{number}": row for number, row in enumerate(ROWS)},
        {key: [row[key] for row in ROWS] for key in ROWS[0]},
        {key: {str(number): row[key] for number, row in enumerate(ROWS)} for key in ROWS[0]},
    ],
)
@pytest.mark.parametrize("indent", [None, 1])
def test_a_json_document_gives_its_rows(document, indent):
    assert scores(read(json.dumps(document, indent=indent), name="r.json")) == SCORES


def test_of_several_lists_one_must_be_named():
    content = json.dumps({"pilot": ROWS[:2], "main": ROWS})
    with pytest.raises(UserError, match=r"several lists \(pilot, main\)"):
        read(content, name="r.json")
    assert scores(read(content, "--sheet main", "r.json")) == SCORES


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2026-01-09 23:00:00", "2026-01-10T08:00:00Z"),
        ("13/01/2026 10:00", "02/02/2026 09:00"),
        ("1 700 000 900", "1 700 001 000"),
        ("9:55:00", "14:05:00"),
        ("2026-10-25 02:50 CEST", "2026-10-25 02:10 CET"),
        ("1/13/2026 9:00:00", "1/13/2026 10:00:00"),
        ("Wed Jan 28 10:00:00 PST 2026", "Mon Feb 02 09:00:00 PST 2026"),
    ],
)
def test_the_last_repeat_is_the_latest(earlier, later):
    content = (
        f"pair,annotator,system,answer,ended\np,r,baseline,5,{later}\np,r,baseline,3,{earlier}\np,r,new,4,{later}\n"
    )
    for flags, answer in (("last", "5"), ("first", "3"), ("last --column time=", "3")):
        assert scores(read(content, f"--repeats {flags}"))["p", "r", "baseline"] == answer


def test_dates_that_may_be_either_way_round_are_refused():
    content = "pair,annotator,system,answer,date\np,r,baseline,5,01/02/2026\np,r,baseline,3,02/01/2026\n"
    with pytest.raises(UserError, match="the day may come first or the month"):
        read(content, "--repeats last")


def test_a_question_that_each_item_has_one_of_is_still_a_question():
    rows = "".join(f"p{n},r,{system},4,{'ab'[n % 2]}\n" for n in range(6) for system in ("baseline", "new"))
    assert read(LONG.replace("\n", ",question\n") + rows, "--scale a --scale b").kinds.keys() == {"a", "b"}


def test_surveys_in_other_languages():
    with pytest.raises(UserError, match='Finished holds "Igaz"'):
        read(QUALTRICS.replace("True", "Igaz"), key=KEY)
    with pytest.raises(UserError, match=r"(?s)needs a key.*heading\n  location_1,"):
        read("Sygnatura czasowa,location_1\n2026-03-02 10:00:00,4\n")


def test_unpaired_systems_are_compared_and_said_to_be(run, tmp_path, undrawn):
    report = json.loads(run("analyze", shared("cases/unpaired.csv"), "--good", "high", "--json", "--out", tmp_path))
    [entry] = report["comparisons"]
    assert [entry[key] for key in ("difference", "ci_low", "ci_high")] == pytest.approx([-1.83, -2.10, -1.56], abs=0.02)
    assert (entry["paired"], entry["verdict"]) == (False, "worse")
    assert "share no item" in entry["summary"]
    again = subprocess.run([sys.executable, tmp_path / "recompute.py"], capture_output=True, text=True, check=True)
    assert json.loads(again.stdout)["ci_low"] == pytest.approx(entry["ci_low"])


@pytest.mark.parametrize("raters_apart", [0, 6])
def test_an_unpaired_interval_allows_for_texts_and_raters(raters_apart):
    """Raters lean, and some favour one system. The truth is no difference."""
    rng, covered = random.Random(0), 0
    for _ in range(300):
        leaning = [rng.gauss(0, 1) for _ in range(12)]
        ratings = []
        for system in (0, 1):
            raters = {r + system * raters_apart: rng.gauss(0, 0.5) for r in range(6)}
            for text in range(15 + 10 * system):
                quality = rng.gauss(0, 1)
                for rater in rng.sample(sorted(raters), 2):
                    score = quality + leaning[rater] + raters[rater] + rng.gauss(0, 1)
                    ratings.append(((system, text), rater, system, score))
        low, high = unpaired_difference(ratings, 0, 1, (-99, 99), {}).interval()
        covered += low <= 0 <= high
    assert 0.92 <= covered / 300 <= 0.99


@pytest.mark.parametrize("damaged", ['{""ease"":\xa04}', '{""ease"": 4'])
def test_damaged_json_in_a_cell_is_no_missing_answer(damaged):
    content = f'pair,annotator,system,response\np,r,baseline,"{{""ease"": 3}}"\np,r,new,"{damaged}"\n'
    with pytest.raises(UserError, match="row 3: the JSON in column 4 is damaged"):
        read(content, "--column answer=response.ease")
