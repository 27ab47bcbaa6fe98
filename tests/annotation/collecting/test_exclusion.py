from collections import Counter
from datetime import timedelta

import pytest
from django.db.models import F

from annotation.analysis.report import study_report
from annotation.collecting import exclusion
from annotation.models import Annotator, Assignment, Protocol, Response
from annotation.paying.ledger import build_ledger
from annotation.paying.personal_data import erase_platform_ids
from annotation.paying.roster import build_roster
from annotation.publishing.publication import set_state
from generation.errors import UserError
from tests.annotation.reading import pay_lists
from tests.annotators import always, by_text
from tests.factories import fill_seats, person, published

pytestmark = pytest.mark.django_db


def standings(protocol):
    return {entry.annotator.platform_id: (entry.standing, entry.line.state) for entry in build_roster(protocol)}


def failing_checks(count):
    failed = []

    def judge(page):
        if "select “" in page.legends[0] and len(failed) < count:
            failed.append(page)
            return always("yes")(page)
        return by_text(page)

    return judge


def test_excluding_reopens_the_seat_and_undoing_it_restores_the_report():
    protocol = published(raters=1)
    person(protocol, "first").start().finish(always("no"))
    before, first = study_report(protocol).as_dict(), Annotator.objects.get()
    with pytest.raises(UserError, match="needs a reason"):
        exclusion.exclude(first, " ", "ada")
    exclusion.exclude(first, "used a translator", "ada")
    assert (study_report(protocol).results[0].n_pairs, study_report(protocol).interim) == (0, True)

    person(protocol, "second").start().finish(always("yes"))
    report = study_report(protocol)
    (counted,), (with_excluded,) = report.results, report.with_excluded
    assert (counted.outcomes.reference.value, with_excluded.outcomes.reference.value) == (1, 0)
    assert with_excluded.n_ratings == 8
    assert {why for _, why in report.uncounted} == {"annotator excluded: used a translator"}
    assert standings(protocol) == {"first": ("excluded", "owed"), "second": ("counted", "owed")}

    exclusion.restore(first, "bo")
    assert study_report(protocol).as_dict() == before
    assert standings(protocol) == {"first": ("counted", "owed"), "second": ("lost seat", "owed")}
    assert [(event.actor, event.text[:13]) for event in protocol.study.events.all()[:2]] == [
        ("bo", "Restored a001"),
        ("ada", "Excluded a001"),
    ]


@pytest.mark.parametrize(
    ("minutes", "checks", "failures", "expected"),
    [
        (10, 2, 1, ("counted", "owed")),
        (10, 2, 2, ("excluded", "your decision")),
        (10, 1, 1, ("excluded", "owed")),
        (4, 1, 1, ("excluded", "your decision")),
    ],
)
def test_attention_checks_follow_prolifics_rules(minutes, checks, failures, expected):
    protocol = published(raters=1, attention_checks=checks, pay={"minutes": minutes})
    visitor = person(protocol, "p").start().finish(failing_checks(failures))
    assert visitor.page.code == protocol.spec.platform.completion_code
    assert standings(protocol) == {"p": expected}
    (line,), owed = build_ledger(protocol).lines, expected[1] == "owed"
    assert line.reason == ("finished" if owed else "finished; may be refused: failed attention checks")
    assert pay_lists(protocol) == (["p"] * owed, [])
    assert len(study_report(protocol).ratings) == 8 * (expected[0] == "counted")


@pytest.mark.parametrize(("rule", "standing"), [({}, "excluded"), ({"allowed_gold_failures": 2}, "counted")])
def test_gold_pairs_can_exclude_but_never_cost_pay(rule, standing):
    protocol = published(gold=[{"good": "Fine", "bad": "BAD"}] * 2, **rule)
    person(protocol, "careless").start().finish(always("yes"))
    person(protocol, "careful").start().finish()
    assert standings(protocol) == {"careless": (standing, "owed"), "careful": ("counted", "owed")}


def test_flags_inform_and_exclude_nobody():
    protocol = published(12)
    fill_seats(protocol, 4)
    person(protocol, "clicker").start().finish(always("no"))
    Response.objects.exclude(assignment__annotator__platform_id="clicker").update(seconds=F("seconds") + 20)
    roster = build_roster(protocol)
    assert [entry.flags for entry in roster] == [[]] * 4 + [["fast", "one button", "disagrees"]]
    assert set(standings(protocol).values()) == {("counted", "owed")}


def test_an_attention_check_that_is_corrected_in_time_is_passed():
    protocol = published(20, attention_checks=1)
    visitor = person(protocol, "p").start()
    while "paying attention" not in visitor.page.html:
        visitor.answer(1)
    check = visitor.page
    visitor.answer(1, always("yes")).submit(check, **by_text(check))
    visitor.finish()
    assert standings(protocol) == {"p": ("counted", "owed")}


def test_erasing_leaves_no_platform_or_session_id():
    protocol = published()
    person(protocol, "participant", "session").start()
    set_state(protocol, Protocol.State.CLOSED, "test")
    erase_platform_ids(protocol, "test")
    assert list(Annotator.objects.values_list("platform_id", "session_id")) == [("", "")]


def test_hurrying_is_flagged_even_when_everyone_does():
    protocol = published()
    fill_seats(protocol, 2)
    Response.objects.update(seconds=1)
    assert [entry.flags for entry in build_roster(protocol)] == [["fast"]] * 2


def test_only_a_total_time_three_deviations_short_is_grounds_for_refusal():
    protocol = published(1, raters=14)
    fill_seats(protocol, 14)
    Assignment.objects.exclude(annotator__number=1).update(started_at=F("started_at") - timedelta(minutes=20))
    found = [(line.state, "may be refused" in line.reason) for line in build_ledger(protocol).lines]
    assert found == [("your decision", True)] + [("owed", False)] * 13


def test_a_running_study_counts_finished_pairs_only_and_closing_counts_the_rest():
    protocol = published(4, questionnaire_size=2, raters=2)
    fill_seats(protocol, 3)
    person(protocol, "halfway").start().answer(1)
    report = study_report(protocol)
    assert (report.interim, report.results[0].n_pairs, report.pair_counts["plain"].unfinished) == (True, 2, 2)
    assert Counter(why for _, why in report.uncounted) == {
        "pair still short of raters": 4,
        "questionnaire not finished": 2,
    }
    set_state(protocol, Protocol.State.CLOSED, "test")
    assert study_report(protocol).interim, "someone is still answering"
    Assignment.objects.update(active_at=F("active_at") - timedelta(minutes=31))
    report = study_report(protocol)
    assert (report.interim, report.results[0].n_pairs, len(report.ratings)) == (False, 4, 12)


def test_identical_pairs_are_kept_and_counted():
    protocol = published([{"baseline": "Same", "treatment": "Same"}, {"baseline": "A", "treatment": "BAD"}], raters=1)
    fill_seats(protocol, 1)
    report = study_report(protocol)
    (result,) = report.results
    assert (result.n_pairs, result.outcomes.both, report.pair_counts["treatment"].identical) == (2, 1, 1)


def test_a_mistaken_restoration_discards_nobodys_work_for_good():
    protocol = published(raters=1)
    for name, pages in (("quitter", 1), ("doubtful", 4)):
        person(protocol, name).start().answer(pages)
        exclusion.exclude(Annotator.objects.last(), "a reason", "test")
    person(protocol, "sound").start().finish()
    quitter, doubtful, _ = Annotator.objects.all()
    exclusion.restore(quitter, "test")
    assert standings(protocol)["sound"][0] == "counted"
    exclusion.restore(doubtful, "test")
    exclusion.exclude(doubtful, "after all", "test")
    assert {rating.annotator for rating in study_report(protocol).ratings} == {"a003"}


def test_the_verdict_uses_the_margin_that_was_published():
    protocol = published([{"baseline": f"A{i}", "treatment": f"B{i}"} for i in range(6)], raters=1, margin=0.6)
    fill_seats(protocol, 1)
    assert study_report(protocol).results[0].verdict == "preserved"  # six concordant pairs allow a loss of 52 points
