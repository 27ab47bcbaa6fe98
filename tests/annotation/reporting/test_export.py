import csv
import hashlib
import json
import re
import subprocess
import sys
import zipfile

import openpyxl
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags
from hypothesis import given
from hypothesis import strategies as st

from annotation.analysis.report import study_report
from annotation.collecting import exclusion
from annotation.models import Annotator, Protocol, Response
from annotation.paying.personal_data import private_file
from annotation.publishing.publication import set_state
from annotation.rehearsal import rehearse
from annotation.reporting.tables import report_tables
from annotation.simulated_people import Crowd
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile, open_file
from generation.presentation.archive import save
from generation.presentation.formats import guard, unguard
from tests.annotation.reading import as_from_a_file, report_on
from tests.annotators import always, by_text
from tests.factories import fill_seats, pair_rows, pairs_study, person, published
from tests.support import shared, typeset
from ugldstudy.exports.files import export_report, export_study

AWKWARD = "=1+1 Perché “sì” 😀 <b>100%</b> $x_1$ \\input{a} & #"


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def recomputed(folder):
    output = subprocess.run([sys.executable, "-I", folder / "recompute.py"], capture_output=True, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def test_the_export_of_a_study_with_awkward_texts(db, tmp_path):
    rows = [*pair_rows(4, AWKWARD), {"comparison": AWKWARD, "baseline": f"{AWKWARD}\nnext", "treatment": "@b"}]
    protocol = published(
        rows, raters=3, platform={"return_url": "https://x.invalid/?t=SECRET", "completion_code": "SECRET"}
    )
    person(protocol, "SECRET-ID", "SECRET-SESSION").start().answer(5, always("no")).submit(comment="SECRET comment")
    exclusion.exclude(Annotator.objects.get(), "one button", "test")
    fill_seats(protocol, 2)
    person(protocol, "SECRET-2").start().finish(always("yes"))
    save(export_study(protocol.study), tmp_path)

    results = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))["comparisons"]
    assert (results[0]["name"], results[0]["rate_baseline"], results[0]["rate_treatment"]) == (AWKWARD, 0.8, 0.6)
    assert report_on(open_file(tmp_path / "ratings.csv")).as_dict()["comparisons"] == as_from_a_file(results)
    ratings = read_csv(tmp_path / "ratings.csv")
    assert (",".join(ratings[0]), len(ratings)) == ("comparison,pair,annotator,system,position,question,answer", 30)
    assert {row["reason"] for row in read_csv(tmp_path / "ratings_uncounted.csv")} == {"annotator excluded: one button"}
    assert "30 answers from 3 annotators" in (tmp_path / "methods.txt").read_text(encoding="utf-8")

    assert read_csv(tmp_path / "pairs.csv")[-1]["baseline"] == f"'{AWKWARD}\nnext"
    assert json.loads((tmp_path / "pairs.jsonl").read_text().splitlines()[-1])["baseline"] == f"{AWKWARD}\nnext"
    book = openpyxl.load_workbook(tmp_path / "study.xlsx")
    assert (book["pairs"]["E6"].value, book["pairs"]["E6"].data_type) == (f"{AWKWARD}\nnext", "s")
    assert "<b>100" not in (tmp_path / "report.html").read_text(encoding="utf-8")

    checksums = json.loads((tmp_path / "manifest.json").read_text())["sha256"]
    for name, digest in checksums.items():
        content = (tmp_path / name).read_bytes()
        assert hashlib.sha256(content).hexdigest() == digest
        assert not any(
            secret.encode() in content for secret in ("SECRET", protocol.token, protocol.spec.platform.completion_code)
        )
    assert b"SECRET comment" in b"".join(private_file(protocol).chunks)

    typeset(tmp_path)
    assert "Perché “sì” 😀" in (tmp_path / "tables/table5.tex").read_text(encoding="utf-8")


def test_the_methods_say_what_was_asked_and_count_a_choice_once(db, tmp_path):
    rows = [row | {"id": f"DOC-{i}"} for i, row in enumerate(pair_rows(4))]
    easy = {"name": "easy", "kind": "scale", "text": "Easy?", "points": 7, "low": "hard", "good": "high"}
    protocol = published(
        rows, raters=3, questions=[easy, {"name": "best", "kind": "preference", "text": "Which?", "good": "high"}]
    )

    def judge(page):
        omega = 1 if page.texts[0].startswith("Omega") else 2
        return {f"q1-{omega}": "7", f"q1-{3 - omega}": "2", "q2": str(omega)}

    assert "Text 1" in fill_seats(protocol, 2, judge=judge)[0].seen[2].html
    set_state(protocol, Protocol.State.CLOSED, "test")
    save(export_study(protocol.study), tmp_path)
    methods = (tmp_path / "methods.txt").read_text(encoding="utf-8")
    assert "asked “Easy?” (from 1 to 7; 1 = hard) and “Which?” (one of the two)" in methods
    assert "24 answers from 2 annotators" in methods
    assert "votes won is 100.0% for the treatment against 0.0% for the baseline" in methods
    for name in ("methods.txt", "report.html"):
        assert "4 of 4 pairs have fewer than the 3 planned raters" in (tmp_path / name).read_text(encoding="utf-8")
    assert re.search(r"treatment( 0){5} 8 ", " ".join(strip_tags((tmp_path / "report.html").read_text()).split()))
    assert {row["baseline"][:8]: row["origin"] for row in read_csv(tmp_path / "pairs.csv")} == {
        f"Alpha p{i}": f"DOC-{i}" for i in range(4)
    }


def test_each_figure_stands_under_its_own_heading(db):
    """Of eight pairs, two have only the baseline fluent and two neither. Scores and choices follow that."""

    def judge(page):
        first, second = ("BAD" not in text for text in page.texts)
        scores = {"q2-1": "5" if first else "1", "q2-2": "5" if second else "1"}
        return by_text(page) | scores | {"q3": "tie" if first == second else "1" if first else "2"}

    protocol = published(8, raters=1, questions=[{"name": name} for name in ("grammatical", "natural", "preferred")])
    fill_seats(protocol, 1, judge=judge)
    tables = report_tables(study_report(protocol))
    for name, expected in {
        "table5": {"Treatment %": "50", "Baseline %": "75", "p": "0.500"},
        "extended": {"Treatment %": "50 [22, 78]", "Baseline %": "75 [41, 93]", "p": "0.500", "Mid-p": "0.250"},
        "counts": {"Both": "4", "Treatment only": "0", "Baseline only": "2", "Neither": "2"},
        "scales": {"Treatment": "3.00", "Baseline": "4.00"},
        "preferences": {"Treatment": "0", "Baseline": "2", "Tied": "6"},
    }.items():
        assert {heading: cell.text for heading, cell in tables[name].named_rows[0] if heading in expected} == expected


def test_a_report_from_a_file_gives_no_total_that_counts_a_shared_baseline_twice(tmp_path):
    file = InputFile("r.csv", b"pair,annotator,system,answer\n1,x,baseline,yes\n1,x,a,no\n1,x,b,no\n")
    save(export_report(report_on(file), ""), tmp_path)
    assert "4 answers" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_exported_script_recomputes_table_5(tmp_path):
    report = report_on(open_file(shared("data/ratings/table5_constructed.csv")))
    save(export_report(report, ""), tmp_path)
    expected = json.loads(shared("data/ratings/table5_constructed.expected.json").read_text())
    assert read_csv(tmp_path / "ratings.csv")[0]["annotator"] == "a001"  # the file says a01
    rows = recomputed(tmp_path)
    assert [row.pop("name") for row in rows] == list(expected)
    for row, figures in zip(rows, expected.values(), strict=True):
        keys = "n_pairs", "kappa_s1", "kappa_s2", "rate_treatment", "rate_baseline", "p_exact"
        assert [row[key] for key in keys] == pytest.approx([figures[key] for key in keys])
    assert (
        r"anita-paraphrase-soft} & 50 & 0.29 & 0.39 & 62 & 72 & 0.424 \\"
        in (tmp_path / "tables/table5.tex").read_text()
    )
    assert "Overfull \\hbox" not in typeset(tmp_path)


@given(st.text("'=+-@ a\t"))
def test_no_cell_starts_a_formula_and_the_guard_comes_off_again(text):
    assert not guard(text).lstrip().startswith(("=", "+", "-", "@"))
    assert unguard(guard(text)) == text


def test_an_export_overwrites_only_itself(db, tmp_path):
    study = pairs_study()
    for _ in range(2):
        save(export_study(study), tmp_path / "out")
        save(export_study(study), tmp_path / "out.zip")
    assert "study.toml" in zipfile.ZipFile(tmp_path / "out.zip").namelist()
    (tmp_path / "ratings.csv").write_text("mine")
    another = pairs_study(name="other")
    for other, folder in ((study, tmp_path), (another, tmp_path / "out"), (another, tmp_path / "out.zip")):
        with pytest.raises(UserError, match="exists, and is not from the same kind of export"):
            save(export_study(other), folder)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "out.zip", "ratings.csv"]
    assert (tmp_path / "ratings.csv").read_text() == "mine"


def test_the_reports_queries_do_not_grow(db):
    counts = []
    for name, rows in (("small", 2), ("large", 12)):
        protocol = published(rows, name, questionnaire_size=2, raters=1)
        fill_seats(protocol, rows // 2)
        with CaptureQueriesContext(connection) as queries:
            study_report(protocol)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_rehearsal_finds_its_truth_says_simulated_and_keeps_apart(db, tmp_path):
    questions = [{"name": "grammatical"}, {"name": "natural"}, {"name": "preferred"}]
    checks = {
        "attention_checks": 2,
        "practice": [{"good": "a", "bad": "b"}],
        "comprehension": {"question": "?", "options": ["a", "b"], "answer": "b"},
    }
    real = published(8, questionnaire_size=4, raters=3, questions=questions, **checks)
    rehearse(real.study, Crowd(), "test")
    copy = rehearse(real.study, Crowd(baseline_rate=1, treatment_rate=0, noise=0, dropouts=0.4, careless=0), "test")
    report = study_report(copy)
    fluency, scale, choice = report.results
    rates = fluency.outcomes.reference.value, fluency.outcomes.candidate.value
    assert (fluency.n_ratings, *rates, fluency.verdict) == (48, 1, 0, "worse")
    assert (scale.difference.estimate.value < 0, choice.outcomes.reference_only, report.interim) == (True, 8, False)
    assert copy.annotators.count() > 6

    assert not Response.objects.filter(assignment__annotator__protocol=real).exists()
    assert person(copy, "human").open().status == 404
    save(export_study(copy.study), tmp_path)
    unmarked = {p.name for p in tmp_path.rglob("*.*") if b"SIMULATED" not in p.read_bytes() and p.suffix != ".pdf"}
    assert unmarked == {"recompute.py", "study.xlsx"}
    assert all(
        sheet.cell(2, sheet.max_column).value == "SIMULATED"
        for sheet in openpyxl.load_workbook(tmp_path / "study.xlsx")
    )
    assert recomputed(tmp_path)[0]["simulated"] == "SIMULATED"
    again = report_on(open_file(tmp_path / "ratings.csv")).as_dict()
    assert (again["simulated"], again["comparisons"]) == (True, as_from_a_file(report.as_dict()["comparisons"]))
