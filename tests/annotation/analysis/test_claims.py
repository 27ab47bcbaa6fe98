"""Directions, goals and claims, from ratings files and from studies."""

import json
import random
import re
from itertools import product

import pytest

from annotation.analysis.report import study_report
from annotation.collecting.seats import free_seats
from annotation.extension import extend, open_next_wave
from annotation.models import Page, Protocol
from annotation.publishing.publication import publish, set_state
from annotation.reporting.findings import next_step
from annotation.reporting.tables import report_tables
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile
from tests.annotation.reading import report_on
from tests.annotation.waves import fill, in_waves
from tests.factories import fill_seats, pair_rows, pairs_study, person, published
from tests.support import shared

ERROR = {"name": "error", "text": "Does text {n} contain an error?"}


def analyzed(run, name, flags=""):
    (entry,) = json.loads(run("analyze", shared(f"cases/{name}"), "--json", *flags.split()))["comparisons"]
    return entry


def file_of(answer, pairs=60, raters=3, question="q"):
    cells = product(range(pairs), range(raters), ("baseline", "new"))
    rows = [
        f"p{pair},r{rater},{system},{question},{answer(pair, rater, system == 'new')}" for pair, rater, system in cells
    ]
    return InputFile("r.csv", "\n".join(["pair,annotator,system,question,answer", *rows]).encode())


def test_raters_who_agree_on_a_loss(run):
    entry = analyzed(run, "raters_agree.csv")
    assert (entry["verdict"], entry["ci_high"] < -1, entry["df"] >= 6) == ("worse", True, True)


def test_counts_of_errors_get_no_verdict_until_their_direction_is_given(run, told):
    entry = analyzed(run, "error_counts.csv", "--column answer=errors")
    assert (round(entry["difference"], 2), entry["ci_low"] > 0) == (2.48, True)
    assert (entry["verdict"], entry["mean_verdict"], entry["good"]) == (None, None, None)
    assert "--good errors=low" in told("analyze", shared("cases/error_counts.csv"), "--column", "answer=errors")
    for flag in ("low", "Errors=LOW"):
        turned = analyzed(run, "error_counts.csv", f"--column answer=errors --good {flag}")
        assert (turned["verdict"], turned["difference"]) == ("worse", entry["difference"])


def test_a_scales_ends_are_never_guessed(run):
    low, high = (analyzed(run, name, "--good high") for name in ("zero_to_four.csv", "one_to_five.csv"))
    assert [(entry["question"], entry["verdict"], entry["margin"]) for entry in (low, high)] == [
        ("answer", "worse", 0.4)
    ] * 2
    assert analyzed(run, "zero_to_four.csv", "--good high --range answer=0:10")["margin"] == 1
    assert analyzed(run, "penalties.csv", "--column answer=penalty --column annotator=")["margin"] == 2.5


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--good up", "needs high, low, yes or no"),
        ("--good anser=low", 'no question "anser".*answer'),
        ("--goal best", "needs better, no_worse or describe"),
        ("--range 4:0", "the lowest and the highest"),
        ("--range 1:5", "run from 0 to 4, beyond its --range 1:5"),
    ],
)
def test_flags_that_cannot_be_right(run, flags, message):
    with pytest.raises(UserError, match=message):
        analyzed(run, "zero_to_four.csv", flags)


def test_agreement_that_is_undefined_says_why(told):
    assert "undefined: all the answers are the same" in told("analyze", shared("cases/all_agree.csv"))


def test_a_tie_counts_as_the_bad_answer():
    file = file_of(lambda pair, rater, new: "yes" if new and rater else "no", raters=2)
    rates = [report_on(file, good={"q": good}).results[0].outcomes.candidate.value for good in ("yes", "no")]
    assert rates == [0, 1]


def test_three_colleagues_of_whom_one_objects_do_not_speak_for_everyone():
    """The majority never changes, so by pairs alone the loss is at most 3 points."""
    file = file_of(lambda pair, rater, new: "no" if new and rater == 0 and pair % 2 else "yes", 150, question="meaning")
    report = report_on(file)
    (entry,) = report.as_dict()["comparisons"]
    assert (entry["difference"], entry["tango_low"] > -0.03, entry["verdict"]) == (0, True, "inconclusive")
    tables = report_tables(report)
    assert [name for name, table in tables.items() if "Verdict" in table.header] == ["verdicts"]
    assert tables["table5"].title == "The paper's analysis: rates of yes"


def test_a_preference_needs_more_than_one_keen_rater():
    def vote(keen):
        def answer(pair, rater, new):
            return "better" if new == (rater < keen or (pair + rater) % 2 == 0) else "worse"

        return report_on(file_of(answer, raters=5, question="preferred")).results[0]

    one, everyone = vote(1), vote(5)
    assert (one.difference.estimate.value, one.verdict) == (pytest.approx(0.2), "inconclusive")
    assert (everyone.levels, everyone.verdict) == ((0, 1), "better")


def test_the_sentence_gives_both_levels_and_owns_a_small_loss():
    file = file_of(lambda pair, rater, new: "yes" if pair % 50 < (8 if new else 10) else "no", 1000, 1, "meaning")
    report = report_on(file)
    assert re.match(
        "Preserved: .* 16.0% for “new” against 20.0% for “baseline”.* lies wholly below zero",
        report.summary(report.results[0]),
    )


def test_an_own_question_must_say_its_good_answer(admin_client):
    with pytest.raises(UserError, match=r'Nothing was published.*"error".*good = "yes" or good = "no"'):
        publish(pairs_study(name="unsaid", questions=[ERROR]), "test")
    rows = [
        {"baseline": f"A{i}" + " BAD" * (i % 10 < 2), "treatment": f"B{i}" + " BAD" * (i % 10 < 5)} for i in range(40)
    ]
    protocol = published(rows, raters=1, questionnaire_size=40, questions=[ERROR | {"good": "no"}])
    fill_seats(
        protocol, 1, judge=lambda page: {f"q1-{n}": "yes" if "BAD" in t else "no" for n, t in enumerate(page.texts, 1)}
    )
    report = study_report(protocol).as_dict()
    (entry,) = report["comparisons"]
    assert (entry["rate_baseline"], entry["rate_treatment"], entry["difference"]) == (0.2, 0.5, pytest.approx(0.3))
    assert (entry["verdict"], report["claims"]) == ("worse", [{"name": entry["name"], "claim": "fails"}])
    texts = admin_client.get("/studies/pairs/results/pairs/", {"comparison": entry["name"], "question": "error"}).text
    assert set(re.findall(r'tag (\w+)">\s*a001 (\w+)', texts)) == {("preserved", "no"), ("worse", "yes")}


def test_identical_pairs_do_not_hide_what_happened_to_the_others(db):
    rows = [{"baseline": f"A{i}", "treatment": f"A{i}" + " BAD" * (i < 3)} for i in range(12)]
    fill_seats(protocol := published(rows, raters=1), 1)
    (entry,) = study_report(protocol).as_dict()["comparisons"]
    assert (entry["difference"], entry["identical_pairs"], entry["others_difference"]) == (-0.25, 9, -1)
    assert "9 of the 12 pairs are identical; among the others the change is −100.0 points" in entry["summary"]


def test_pairs_of_one_source_are_one_cluster_in_the_report_and_in_its_ratings(db, run, tmp_path, undrawn):
    fill(protocol := published([row | {"source": f"Source {i % 4}"} for i, row in enumerate(pair_rows(20))], raters=1))
    run("export", "pairs", "--out", tmp_path)
    (ours,) = study_report(protocol).as_dict()["comparisons"]
    (again,) = json.loads(run("analyze", tmp_path / "ratings.csv", "--json"))["comparisons"]
    assert (ours["n_pairs"], ours["df"], ours["ci_low"]) == (20, 3, again["ci_low"])


def test_waves_go_on_until_the_whole_claim_is_decided(db):
    """Simplicity gains at once and then no more. The loss of meaning takes longer to show."""
    questions = [{"name": "simple"}, {"name": "meaning"}]
    design = {"measure": "share", "raters": 1, "looks": 3, "questionnaire_size": 2, "show_source": True}
    protocol, rng = published(60, questions=questions, **design), random.Random(1)

    def run_wave(gain, losses):
        lost = iter(rng.sample([True] * losses + [False] * (20 - losses), 20))

        def judge(page):
            new = 1 + page.texts[-1].startswith("Omega")
            return {
                f"q1-{new}": str(3 + gain),
                f"q1-{3 - new}": "3",
                f"q2-{new}": "no" if next(lost) else "yes",
                f"q2-{3 - new}": "yes",
            }

        while free_seats(protocol).exists():
            person(protocol, f"p{protocol.annotators.count()}").start().finish(judge)
        report = study_report(Protocol.objects.get())
        return [(r.verdict, r.look.number) for r in report.results], report.claims["plain"], next_step(report)

    verdicts, claim, step = run_wave(2, 3)
    assert (verdicts, claim, step[:18]) == ([("better", 1), ("inconclusive", 1)], "open", "Open the next wave")
    open_next_wave(protocol, "test")
    assert [result.verdict for result in study_report(Protocol.objects.get()).results] == ["better", None]
    verdicts, claim, step = run_wave(-2, 9)
    assert (verdicts, claim, step[:9]) == ([("better", 1), ("worse", 2)], "fails", "Stop here")


@pytest.mark.parametrize(("margin", "survives"), [(0.35, False), (0.39, True)])
def test_a_verdict_at_a_look_says_whether_it_survives_correction(db, margin, survives):
    """Twenty concordant pairs rule out t² / (20 + t²): 0.33 alone, and 0.37 as one of two comparisons."""
    fill(protocol := in_waves(margin=margin))
    human = study_report(protocol).as_dict()["comparisons"][1]
    assert (human["verdict"], human["look"], human["survives_correction"]) == ("preserved", 1, survives)
    assert ("does not survive Bonferroni" in human["summary"]) != survives


def test_a_second_attempt_takes_the_pairs_of_waves_that_never_opened(db, told):
    fill(protocol := in_waves(systems=["plain", "steered"]))
    (first,) = study_report(protocol).results
    assert (first.verdict, first.n_pairs) == ("worse", 20)
    assert "40 unused" in told("collect", "systems", "extend", "--pairs", "41", ok=False)
    assert re.search(r"another attempt takes [\w, ]+ new pairs", told("collect", "systems", "extend", ok=False))
    extend(protocol, 40, "to be sure", "test")
    assert study_report(Protocol.objects.get()).results == [first]  # until the new pairs have ratings
    fill(protocol)
    report = study_report(Protocol.objects.get()).as_dict()
    figures = [
        (e["attempt"], e["n_pairs"], e["verdict"])
        for part in ("other_attempts", "comparisons", "pooled")
        for e in report[part]
    ]
    assert figures == [(1, 20, "worse"), (2, 40, "worse"), (None, 60, None)]
    assert "Attempt 1 gave −100.0 points" in report["comparisons"][0]["summary"]
    assert Page.objects.filter(responses__isnull=False).values("source").distinct().count() == 60


@pytest.mark.parametrize(
    ("losses", "standing"),
    [((1, 0), (1, "worse")), ((0, 1), (2, "worse")), ((0, 0.3), (1, "preserved")), ((0.3, 0), (2, "preserved"))],
)
def test_trying_again_undoes_neither_a_loss_nor_a_verdict(db, losses, standing):
    protocol = published(20, pairs=10, raters=1, margin=0.4)
    for attempt, loss in enumerate(losses):
        if attempt:
            extend(protocol, 10, "again", "test")
        lost = iter([True] * int(10 * loss) + [False] * 10)

        def judge(page, lost=lost):
            return {
                f"q1-{n}": "no" if "Omega" in text and next(lost) else "yes" for n, text in enumerate(page.texts, 1)
            }

        person(protocol, f"p{attempt}").start().finish(judge)
    (result,) = study_report(Protocol.objects.get()).results
    assert (result.attempt, result.verdict) == standing


def test_results_advise_only_an_extension_that_can_be_made(db):
    protocol = published(400, pairs=10, raters=1, margin=0.2)
    fill(protocol)
    step = next_step(study_report(protocol))
    pairs = int(re.search(r"another attempt takes (\d+) new pairs", step)[1])
    assert "extend the study" in step
    assert extend(protocol, pairs, "as advised", "test").cost.annotators == pairs / 10

    closed = in_waves(systems=["plain", "human"])
    fill(closed)
    set_state(closed, Protocol.State.CLOSED, "test")
    assert "reopen the study and go on with its waves" in next_step(study_report(closed))
