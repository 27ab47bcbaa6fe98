import json
import random
import re

import pytest
from scipy import stats

from annotation.analysis.report import file_report, study_report
from annotation.questions import KINDS
from annotation.ratings_files.recipe import Recipe
from annotation.rehearsal import rehearse
from annotation.simulated_people import Crowd
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile, open_file
from generation.presentation.formats import csv_file
from tests.annotation.reading import as_from_a_file, ratings_in, report_on
from tests.factories import systems_study
from tests.support import shared

HEADER = "pair,annotator,system,answer\n"


def entries(content, **options):
    file = content if isinstance(content, InputFile) else InputFile("r.csv", content.encode())
    return report_on(file, **{"good": {"": "high"}} | options).as_dict()["comparisons"]


def rows(*pairs):
    """Each pair is the baseline's answers and the treatment's, parted by spaces."""
    return HEADER + "".join(
        f"p{p},a{a},{system},{answer}\n"
        for p, pair in enumerate(pairs)
        for system, answers in zip(("baseline", "ugld"), pair, strict=True)
        for a, answer in enumerate(answers.split())
    )


def table5():
    return shared("data/ratings/table5_constructed.csv").read_text()


def test_the_papers_table_5():
    expected = json.loads(shared("data/ratings/table5_constructed.expected.json").read_text())
    found = {entry["name"]: entry for entry in entries(table5())}
    assert list(found) == list(expected)
    for name, figures in expected.items():
        assert {key: found[name][key] for key in figures} == pytest.approx(figures, abs=1e-12)
    soft, strong = found["anita-paraphrase-soft"], found["anita-continue-strong"]
    assert (soft["tango_low"], soft["tango_high"]) == pytest.approx((-0.290, 0.098), abs=5e-4)
    assert (soft["verdict"], soft["p_holm"]) == ("inconclusive", 1)
    assert (strong["verdict"], strong["preserved_after_holm"]) == ("preserved", False)
    assert "does not survive Holm" in strong["summary"]


def test_order_spelling_and_separator_do_not_matter():
    header, *lines = table5().splitlines()
    random.Random(0).shuffle(lines)
    lines = [line.replace("yes", random.Random(i).choice(["Sì", "TRUE", "1", " Yes"])) for i, line in enumerate(lines)]
    messy = "\r\n".join(["Our ratings", "", header.upper(), *lines, ",,,"]).replace(",", ";").replace(";no", ";0")
    by_name = sorted(
        entries(InputFile("r.csv", messy.encode("cp1252"), given_encoding="cp1252")), key=lambda entry: entry["name"]
    )
    assert by_name == sorted(entries(table5()), key=lambda entry: entry["name"])


def test_swapping_the_sides_changes_nothing_about_the_systems():
    swapped = table5().replace(",1,", ",x,").replace(",2,", ",1,").replace(",x,", ",2,")
    for before, after in zip(entries(table5()), entries(swapped), strict=True):
        assert (after["kappa_s1"], after["kappa_s2"]) == (before["kappa_s2"], before["kappa_s1"])
        assert all(after[key] == before[key] for key in ("rate_baseline", "p_exact", "kappa_treatment", "p_position"))


def test_real_ratings_of_four_systems():
    columns = {"pair": ["bbcid"], "annotator": ["worker_id"], "answer": ["is_factual"]}
    file = ratings_in(open_file(shared("data/ratings/xsum_factuality.csv")), baseline="berts2s", columns=columns)
    assert file.missing == 33
    found = {
        r.name: (r.n_pairs, r.outcomes.reference_only, r.outcomes.candidate_only, r.p)
        for r in file_report("x", file, Recipe()).results
    }
    assert found == {
        "PtGen": (426, 56, 15, pytest.approx(1.041e-06, rel=1e-3)),
        "TConvS2S": (437, 49, 37, pytest.approx(0.2354, rel=1e-3)),
        "TranS2S": (440, 54, 29, pytest.approx(0.008037, rel=1e-3)),
    }


def test_unequal_raters_and_a_tie():
    (entry,) = entries(
        rows(
            ("yes", "no"),
            ("yes yes no no", "yes yes yes no"),
            ("yes yes yes no", "yes yes yes no no"),
            ("yes NULL", "NA"),
        )
    )
    assert (entry["n_pairs"], entry["one_sided_pairs"], entry["ties"]) == (3, 1, 1)
    assert (entry["both"], entry["baseline_only"], entry["treatment_only"], entry["neither"]) == (1, 1, 1, 0)
    baseline = entry["agreement"]["baseline"]
    assert (baseline["kappa_texts"], baseline["kappa_raters"], baseline["texts"]) == (2, 4, 3)
    assert entry["agreement"]["s1"]["undefined"] == "positions were not recorded"


def test_all_yes_is_undefined_with_its_reason_and_never_nan():
    (entry,) = entries(rows(*[("yes yes yes", "yes yes yes")] * 60))
    json.dumps(entry, allow_nan=False)
    assert (entry["kappa_baseline"], entry["p_exact"], entry["verdict"]) == (None, 1, "preserved")
    assert (entry["agreement"]["baseline"]["raw"], entry["agreement"]["baseline"]["undefined"]) == (
        1,
        "every rating is the same",
    )


def test_a_clear_loss_is_worse():
    (entry,) = entries(rows(*[("yes", "no")] * 12, *[("yes", "yes")] * 8))
    assert (entry["difference"], entry["verdict"], entry["p_exact"]) == (-0.6, "worse", pytest.approx(2 / 2**12))


def test_position_bias():
    lines = [
        f"p{p},a,{system},{1 + (p + s) % 2},{'no' if (p + s) % 2 else 'yes'}"
        for p in range(8)
        for s, system in enumerate(["baseline", "x"])
    ]
    (entry,) = entries("\n".join(["pair,annotator,system,position,answer", *lines]))
    assert (entry["score_s1"], entry["score_s2"], entry["p_position"], entry["difference"]) == (1, 0, 2 / 2**8, 0)


def test_scales_and_preferences():
    (scale,) = entries(
        rows(("1 1", "1 2"), ("1 1", "2 2"), ("1 1", "2 3"), ("2 2", "4 4"), ("1 1", "3 4"), ("2 2", "5 5"))
    )
    assert (scale["kind"], scale["difference"], scale["p_wilcoxon"], scale["verdict"]) == (
        "scale",
        1.75,
        2 / 2**6,
        "preserved",
    )
    won, tied = ("worse worse better", "better better worse"), ("tie better worse", "tie worse better")
    (choice,) = entries(rows(*[won] * 6, tied))
    assert (choice["treatment_only"], choice["baseline_only"], choice["ties"], choice["p_exact"]) == (6, 0, 1, 0.03125)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (rows(("yes", "maybe"), ("no", "no")), {}, 'row 3: the answer "maybe"'),
        (rows(("1 0", "0 2")), {}, "row 5.*--scale"),
        (rows(("1 2", "2 1")), {}, "--scale"),
        (rows(("yes yes", "no 3")), {}, "row 5"),
        (rows(("yes", "no")) + "p0,a0,Baseline,no\n", {}, "row 4: a0 already rated .* in row 2"),
        (rows(("yes", "no")) + "p1,,ugld,no\n", {}, "row 4: annotator is empty"),
        (rows(("yes", "no")), {"baseline": "nucleus"}, "--baseline to one of: baseline, ugld"),
        ("comparison," + HEADER + "x,p,a,baseline,no\ny,p,a,ugld,no\n", {}, "baseline only"),
        (rows(("yes", "no")).replace("pair", "item"), {}, "(?s)no column named pair.*item: p0.*--column"),
        (rows(("yes", "no")), {"columns": {"question": ["criterion"]}}, "no column named criterion"),
        (HEADER, {}, "no rows"),
    ],
    ids=range(11),
)
def test_a_doubtful_file_is_an_error_that_names_the_row(content, options, message):
    with pytest.raises(UserError, match=message):
        entries(content, **options)


def test_a_scale_can_be_declared():
    assert entries(rows(("1 0", "0 2")), scales=["answer"])[0]["mean_treatment"] == 1


def test_holms_correction_of_both_families():
    """Without discordant pairs, Tango's statistic against a margin m is sqrt(n m / (1 - m)), here 2.108."""
    designs = {"a": [("yes", "yes")] * 40, "b": [("yes", "no")] * 7}
    lines = [f"{name},{line}" for name, pairs in designs.items() for line in rows(*pairs).splitlines()[1:]]
    equal, worse = entries("\n".join([f"comparison,{HEADER}", *lines]))
    assert (worse["p_exact"], worse["p_holm"]) == (2 / 2**7, 4 / 2**7)
    assert (equal["p_noninferiority"], equal["p_noninferiority_holm"]) == pytest.approx(
        (p := stats.t.sf(40**0.5 / 3, 39), 2 * p)
    )
    assert (equal["verdict"], equal["preserved_after_holm"]) == ("preserved", False)


def test_a_bound_just_below_zero_is_not_shown_as_positive():
    (entry,) = entries(rows(*[("yes", "no")] * 14, *[("no", "yes")] * 5, *[("yes", "yes")] * 31))
    assert re.search(r"Worse: .* \(−\d+\.\d to −0\.\d\)", entry["summary"])
    assert KINDS["yes_no"].in_points(-1e-5, "+") == "−0.0"


def test_a_raters_votes_on_one_item_count_in_their_own_match_ups():
    """A beats the baseline, which beats B, which beats A."""
    votes = ["A,baseline,A", "baseline,B,baseline", "A,B,B"]
    content = "pair,annotator,left,right,winner\n" + "".join(f"p{p},r,{vote}\n" for p in range(6) for vote in votes)
    found = {e["name"]: (e["treatment_only"], e["baseline_only"], e["one_sided_pairs"]) for e in entries(content)}
    assert found == {"A": (6, 0, 0), "B": (0, 6, 0)}


def test_agreement_over_all_systems_in_krippendorffs_example(run, tmp_path, undrawn):
    flags = ["pair=unit", "system=", *(f"answer={rater}" for rater in "ABCD")]
    columns = [word for flag in flags for word in ("--column", flag)]
    file = shared("data/ratings/krippendorff_example.csv")
    report = json.loads(run("analyze", file, *columns, "--across", "annotator", "--json", "--out", tmp_path / "out"))
    (found,) = report["agreement"]
    alphas = [found[f"alpha_{level}"] for level in ("nominal", "ordinal", "interval")]
    assert (found["texts"], alphas) == (11, pytest.approx([0.743, 0.815, 0.849], abs=5e-4))
    assert "0.849" in (tmp_path / "out/tables/overall-agreement.tex").read_text()


@pytest.mark.parametrize(("orders", "alpha"), [("ab ab ba ba", 1), ("ab ba ab ba", None)])
def test_agreement_on_a_choice_is_by_side_unless_raters_saw_different_orders(orders, alpha):
    """All prefer b: by side that is full agreement, and by system there is nothing to disagree on."""
    lines = [f"p{n // 2},r{n % 2},{order[0]},{order[1]},b" for n, order in enumerate(orders.split())]
    file = InputFile("r.csv", "\n".join(["pair,annotator,left,right,winner", *lines]).encode())
    found = report_on(file, baseline="a").agreement["preferred"]
    assert (found.texts, found.ratings, found.alpha_nominal) == (2, 4, alpha)


SLIDER, NATURAL = {"name": "simple", "kind": "slider"}, {"name": "natural", "margin": 0.5}


@pytest.mark.parametrize(
    ("evaluation", "flags"),
    [
        ({"questions": [{"name": "preferred"}, SLIDER]}, "--range simple=0:100"),
        ({"layout": "together", "questions": [NATURAL]}, "--points-margin natural=0.5"),
        ({"contrasts": [["human", "steered"]], "measure": "share"}, "--contrast human,steered --measure share"),
    ],
    ids=["pairs", "together", "listed"],
)
def test_a_studys_ratings_give_its_results(db, run, tmp_path, evaluation, flags):
    report = study_report(rehearse(systems_study(6, raters=3, **evaluation), Crowd(), "test"))
    (tmp_path / "r.csv").write_bytes(b"".join(csv_file("", report.ratings[0]._fields, report.ratings).chunks))
    again = json.loads(run("analyze", tmp_path / "r.csv", "--json", "--baseline", report.baseline, *flags.split()))
    assert again["comparisons"] == as_from_a_file(report.as_dict()["comparisons"])
    for part in ("claims", "systems", "agreement"):
        assert again[part] == report.as_dict()[part]
