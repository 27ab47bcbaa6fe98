"""The results are worked out once for each change that matters, and never pass for current after one."""

import re
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from annotation.collecting.amendments import find_page, withdraw_texts
from annotation.collecting.exclusion import exclude
from annotation.models import Protocol
from annotation.publishing.publication import publish, set_state
from generation.models import Task
from generation.tasks.worker import Worker
from tests.annotators import always
from tests.factories import fill_seats, make_study, pairs_study, person, published, systems_data
from ugldstudy.dashboard.results import report

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("undrawn")]
RESULTS, FOREST = "/studies/pairs/results/", "/studies/pairs/results/forest.svg"
OUTDATED = "the study has changed since"


class Reports:
    """Counts the reports that are computed, and does `meanwhile` once in the middle of the next."""

    def __init__(self, compute):
        self.compute, self.count, self.meanwhile = compute, 0, None

    def __call__(self, protocol):
        self.count += 1
        meanwhile, self.meanwhile = self.meanwhile, None
        if meanwhile:
            meanwhile()
        return self.compute(protocol)


@pytest.fixture
def reports(monkeypatch):
    monkeypatch.setattr(report, "study_report", Reports(report.study_report))
    return report.study_report


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr("annotation.size.SMALL_ROWS", 0)


def test_the_results_are_worked_out_again_after_each_change_and_only_then(admin_client, monkeypatch, reports):
    protocol = published(raters=2)
    fill_seats(protocol, 2)

    def page():
        before, (first, second) = reports.count, (admin_client.get(RESULTS).text for _ in range(2))
        assert (reports.count, OUTDATED in first) == (before + 1, False)
        return second

    assert "16 answers from 2 annotators" in page()
    withdraw_texts(protocol, find_page(protocol, "p001"), "offensive", "test")
    assert "12 answers from 2 annotators" in page()
    exclude(protocol.annotators.first(), "a test run", "test")
    assert "No pair has all its ratings yet" in page()
    person(protocol, "slow").start().answer(1)
    set_state(protocol, Protocol.State.CLOSED, "test")
    assert "someone is still answering" in page()

    later = timezone.now() + timedelta(hours=1)
    monkeypatch.setattr(timezone, "now", lambda: later)  # no row changes
    assert "6 answers from 1 annotator" in page()


@pytest.mark.database
def test_arrivals_saves_and_figures_share_one_report_but_a_correction_gets_a_new_one(admin_client, reports):
    protocol = published(12, raters=1, questionnaire_size=4)
    fill_seats(protocol, 1)
    slow = person(protocol, "slow").start()
    assert "8 answers from" in admin_client.get(RESULTS).text
    slow.answer(3, always("yes"))
    person(protocol, "newcomer").start().answer(1)
    assert [admin_client.get(path).status_code for path in (RESULTS, FOREST)] == [200, 200]
    assert reports.count == 1

    last_page = slow.page
    slow.answer(1, always("yes"))
    before = admin_client.get(RESULTS).text
    slow.submit(last_page, **{"q1-1": "yes", "q1-2": "no"})
    after = admin_client.get(RESULTS).text
    old, new = (re.search(r'<span class="change">.*?([-+−][\d.]+)', page)[1] for page in (before, after))
    assert ("16 answers from" in before, reports.count, old != new) == (True, 3, True)


def test_a_request_that_comes_meanwhile_starts_no_second_report(admin_client, reports):
    fill_seats(published(raters=1), 1)
    second = []
    reports.meanwhile = lambda: second.append(admin_client.get(RESULTS).text)
    assert "8 answers from" in admin_client.get(RESULTS).text
    assert (reports.count, "Working out the results" in second[0], "data-live" in second[0]) == (1, True, True)


def test_a_large_report_is_left_to_a_worker_and_the_last_one_is_shown_with_its_time(admin_client, reports, large):
    protocol = published(8, raters=1, questionnaire_size=4)
    fill_seats(protocol, 1)
    assert all("Working out the results" in admin_client.get(RESULTS).text for _ in range(3))
    assert (reports.count, Task.objects.count()) == (0, 1)
    Worker().drain()
    current, made = admin_client.get(RESULTS).text, protocol.study.computed.first().at
    assert ("Copy as LaTeX" in current, OUTDATED in current, "data-live" in current) == (True, False, False)

    person(protocol, "second").start().finish()
    last = admin_client.get(RESULTS).text
    assert f"{made:%Y, %H:%M:%S} UTC, and {OUTDATED}" in last
    assert ("8 answers from" in last, "Copy as LaTeX" in last, ".svg" in last.partition("<main")[2]) == (
        True,
        False,
        False,
    )
    assert ("Keep collecting" in current, "Keep collecting" in last) == (True, False)
    assert admin_client.get(FOREST).url == RESULTS
    assert admin_client.get(re.search(rf"{FOREST}\?made=\d+", current)[0]).status_code == 200
    Worker().drain()
    newer = admin_client.get(RESULTS).text
    assert ("16 answers from" in newer, OUTDATED in newer, reports.count) == (True, False, 2)


def test_what_was_worked_out_during_a_change_is_current_for_neither_state(admin_client, reports, large):
    protocol = published(raters=1)
    fill_seats(protocol, 1)
    admin_client.get(RESULTS)
    reports.meanwhile = lambda: Protocol.objects.update(state="closed")
    Worker().drain()
    assert OUTDATED in admin_client.get(RESULTS).text
    Protocol.objects.update(state="open")
    assert OUTDATED in admin_client.get(RESULTS).text


def test_a_worker_with_other_settings_says_so_and_reloading_tries_again(admin_client, settings, large):
    fill_seats(published(raters=1), 1)
    admin_client.get(RESULTS)
    ours, settings.SCORING_MODEL = settings.SCORING_MODEL, "another/encoder"
    Worker().drain()
    settings.SCORING_MODEL = ours
    failed = admin_client.get(RESULTS).text
    assert ("Restart both" in failed, "data-live" in failed) == (True, False)
    admin_client.get(RESULTS)
    Worker().drain()
    assert "8 answers from" in admin_client.get(RESULTS).text


def test_a_full_disk_does_not_hide_small_results(admin_client, monkeypatch):
    def full(*_, **__):
        raise OperationalError("database or disk is full")

    fill_seats(published(raters=1), 1)
    monkeypatch.setattr(Task, "save", full)
    assert "8 answers from" in admin_client.get(RESULTS).text


def test_a_large_study_cannot_be_published_from_a_page_without_its_figures(admin_client, large):
    def page():
        text = admin_client.get("/studies/pairs/publish/").text
        return "annotators for about" in text, "Publish the study" in text, "this computer only" in text

    study = pairs_study()
    assert page() == (False, False, False)
    Worker().drain()
    assert page() == (True, True, True)
    study.sources.filter(number=1).update(left_out="a table row")
    assert page() == (False, False, False)


def test_a_large_pilot_is_read_by_a_worker_and_plans_as_the_command_does(admin_client, run, large):
    fill_seats(published(40, pairs=20, raters=3), 3)
    extension = {"action": "extension", "extension-pairs": 10, "extension-reason": "more"}

    def pages():
        return (
            admin_client.get("/power/?pilot=pairs").context,
            admin_client.post("/studies/pairs/collect/amend/", extension).context,
        )

    power, amend = pages()
    assert "A worker is reading" in power["form"].non_field_errors()[0]
    assert (amend["growth"].cost.annotators, amend["chances"]) == (3, None)
    Worker().drain()
    power, amend = pages()
    assert " ".join(power["recommendation"].split()) in " ".join(run("power", "--pilot", "pairs").split())
    assert amend["chances"] in run("collect", "pairs", "extend", "--pairs", "10", "--check")


def test_many_comparisons_come_in_pages_and_long_tables_are_cut(admin_client, monkeypatch):
    monkeypatch.setattr(report, "RESULTS_A_PAGE", 2)
    monkeypatch.setattr("ugldstudy.dashboard.long_tables.MAX_ROWS", 2)
    fill_seats(publish(make_study(systems_data(4, raters=1, contrasts="all") | {"name": "pairs"}), "test"), 3)
    pages = [admin_client.get(RESULTS, {"page": number}).text for number in (1, 2)]
    assert [re.findall(r"<bdi>(\w+ vs \w+)</bdi>", page) for page in pages] == [
        ["steered vs plain", "human vs plain"],
        ["human vs steered"],
    ]
    assert re.findall(r"<bdi>(\w+ vs \w+)<", admin_client.get(RESULTS, {"q": "HUMAN vs s"}).text) == [
        "human vs steered"
    ]
    verdicts = next(card for card in pages[0].split('<div class="card">') if "first 2 of 3 rows" in card)
    assert (verdicts.count("<tr>"), "Copy as LaTeX" in verdicts) == (3, False)
