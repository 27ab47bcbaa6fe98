"""Which seats a study still needs, what it quotes for them, and what its looks and pages rest on."""

import html
import re
from collections import Counter

import pytest

from annotation.analysis import looks
from annotation.analysis.report import study_report
from annotation.collecting import amendments, exclusion
from annotation.collecting.progress import Progress, Stage
from annotation.extension import extend, open_next_wave
from annotation.models import Amendment, Look, Page, Protocol
from annotation.publishing.publication import publish
from generation.errors import UserError
from tests.annotation.collecting.test_progress import on_the_last_comment_page, take_part
from tests.annotation.collecting.test_seats import at_once
from tests.annotation.waves import fill, in_waves
from tests.annotators import always
from tests.factories import fill_seats, person, published, systems_study

pytestmark = pytest.mark.django_db

PAGES = "/studies/systems/"


def stored():
    return Protocol.objects.get()


def stage():
    return Progress(stored().study).stage


def rater_of(comparison):
    return stored().annotators.filter(assignments__seat__questionnaire__page_set__name=comparison).first()


def withdraw_wave(number):
    for page in Page.objects.filter(questionnaire__wave=number, withdrawn_by=None):
        amendments.withdraw_texts(stored(), page, "abuse", "test")


def is_turned_away():
    return person(stored(), "newcomer").start().page.title == "This study is full"


def test_a_pilot_that_closed_one_rater_short_keeps_its_answers_and_is_finished_by_its_quote(told):
    take_part(published(20, pairs=8, questionnaire_size=4, raters=3), 5)
    told("collect", "pairs", "close")
    assert study_report(stored()).n_answers == 5 * 4 * 2
    said = told("collect", "pairs", "extend", "--pairs", "4")
    assert re.search(r"4 more places .*\(1 of them .* places by 4, less any", said)
    assert study_report(stored()).n_answers == 5 * 4 * 2
    take_part(stored(), 3)
    assert stage() == Stage.COLLECTING
    take_part(stored(), 1)
    assert (stage(), study_report(stored()).n_answers) == (Stage.FINISHED, 9 * 4 * 2)


def test_only_a_comparison_that_goes_on_gets_its_freed_seat_filled_and_only_with_the_next_wave(told, admin_client):
    fill(in_waves())
    for comparison in ("steered", "human"):
        exclusion.exclude(rater_of(comparison), "careless", "test")
    assert is_turned_away()
    collect = admin_client.get(f"{PAGES}collect/").text
    assert "6 of 6 seats are finished, 0 in use and 0 free" in collect
    assert collect.count("not on offer") == 2
    assert "places by 5," in told("collect", "systems", "next-wave")
    take_part(stored(), 5)
    assert is_turned_away()
    assert [(r.look.number, r.n_pairs) for r in study_report(stored()).results] == [(1, 20), (2, 40)]


def test_a_study_whose_waves_have_ended_seats_nobody_for_them_even_when_extended():
    fill(in_waves(systems=["plain", "steered"]))
    exclusion.exclude(rater_of("steered"), "careless", "test")
    assert (stage(), is_turned_away()) == (Stage.FINISHED, True)
    assert extend(stored(), 5, "more", "test").cost.annotators == 1
    take_part(stored(), 1)
    assert (stage(), is_turned_away()) == (Stage.FINISHED, True)


@pytest.mark.django_db(transaction=True)
def test_of_simultaneous_commands_only_one_says_to_add_places():
    def try_to_open(_):
        try:
            return open_next_wave(stored(), "test").announcement
        except UserError as error:
            return str(error)

    fill(in_waves())
    assert sum("raise the study's places" in said for said in at_once(try_to_open, range(4))) == 1


def test_nothing_opens_at_another_price_than_the_one_shown(admin_client):
    fill(in_waves())
    (quote,) = re.findall('name="quote" value="(.*?)"', admin_client.get(f"{PAGES}collect/").text)
    exclusion.exclude(rater_of("human"), "careless", "test")
    page = admin_client.post(f"{PAGES}collect/next-wave/", {"quote": quote}, follow=True).text
    assert ("It now takes 5 more places" in page, stored().waves.exists()) == (True, False)


def test_one_close_records_one_look(told):
    """The comparison that is short of a rater stops at that look, which leaves the wave complete."""
    protocol = in_waves()
    take_part(protocol, 7)
    person(protocol, "last").start().answer(5)
    exclusion.exclude(rater_of("steered"), "careless", "test")
    told("collect", "systems", "close")
    looks.queue_due_looks()
    told("collect", "systems", "look")
    assert [(row["name"], row["n_pairs"]) for look in Look.objects.all() for row in look.results] == [
        ("steered", 15),
        ("human", 20),
    ]
    told("collect", "systems", "resume")
    assert (stage(), Look.objects.count()) == (Stage.BETWEEN_WAVES, 1)


def test_a_comparison_whose_ratings_are_unchanged_gets_no_second_look(told):
    protocol = in_waves()
    fill_seats(protocol, 7, judge=always("yes"))
    told("collect", "systems", "close")
    told("collect", "systems", "resume")
    person(stored(), "last").start().finish(always("yes"))
    assert [[row["n_pairs"] for row in look.results] for look in Look.objects.all()] == [[20, 15], [20]]
    assert stage() == Stage.BETWEEN_WAVES


def test_a_correction_that_arrives_while_a_look_is_taken_is_in_it(monkeypatch):
    protocol, last = on_the_last_comment_page()
    page = last.seen[-2]

    def correct_meanwhile(*arguments):
        monkeypatch.undo()
        monkeypatch.setattr("annotation.views.questionnaire.queue_due_look", lambda _: None)
        assert "late" not in last.submit(page, **always("yes")(page)).url
        return looks.identical_pairs(*arguments)

    monkeypatch.setattr(looks, "identical_pairs", correct_meanwhile)  # which is read after the ratings
    looks.record_due_look(protocol)
    assert Look.objects.get().results[0]["answers"]["treatment"] == {"no": 19, "yes": 1}


def test_a_paused_study_does_not_grow_and_results_says_to_resume(told, admin_client):
    fill(in_waves(pairs=40, looks=2))
    assert "still has planned waves" in admin_client.get(f"{PAGES}collect/amend/").text
    told("collect", "systems", "pause")
    assert "Resume it" in told("collect", "systems", "next-wave", ok=False)
    results = admin_client.get(f"{PAGES}results/").text
    assert ("Resume the study and open" in results, "Open wave 2" in results) == (True, False)
    for action in ("resume", "next-wave"):
        told("collect", "systems", action)
    fill(stored())
    told("collect", "systems", "pause")
    assert "Resume it" in told("collect", "systems", "extend", "--pairs", "5", ok=False)


@pytest.mark.parametrize("opened", [False, True])
def test_a_wave_whose_texts_are_all_withdrawn_is_passed_over(opened):
    fill(in_waves(layout="together"))
    if opened:
        open_next_wave(stored(), "test")
    withdraw_wave(2)
    assert open_next_wave(stored(), "test").wave == 3
    fill(stored())
    human = [row["n_pairs"] for look in Look.objects.all() for row in look.results if row["name"] == "human"]
    assert (human, stage()) == ([20, 40], Stage.FINISHED)


def test_a_study_whose_later_waves_are_all_withdrawn_has_ended_and_can_be_extended():
    fill(in_waves(layout="together", pairs=40, looks=2))
    withdraw_wave(2)
    assert stage() == Stage.FINISHED
    assert extend(stored(), 5, "more", "test").cost.annotators == 1


def test_texts_are_shown_blind_before_they_are_withdrawn(admin_client, told):
    protocol = publish(systems_study(3, raters=1, ask_note=True), "test")
    someone = person(protocol, "someone").start()
    shown = someone.page.texts
    someone.submit(**always("no")(someone.page), note="This is abuse")
    report = admin_client.get(f"{PAGES}collect/1/").text
    assert "This is abuse" in report
    ((pair, comparison),) = re.findall(r"\?pair=(\w+)&amp;comparison=(\w+)#withdrawal", report)
    form = {"withdrawal-pair": pair, "withdrawal-comparison": comparison, "withdrawal-reason": "abuse"}
    preview = admin_client.post(f"{PAGES}collect/amend/", form | {"action": "withdrawal"}).text
    listed = re.findall('<li dir="auto">(.*?)</li>', preview)
    assert (len(listed), listed == sorted(listed), set(shown) < set(listed)) == (3, True, True)
    assert all(text in told("collect", "systems", "withdraw-texts", pair, "--check") for text in listed)
    assert not Amendment.objects.exists()
    admin_client.post(f"{PAGES}collect/amend/", form | {"action": "withdrawal", "confirmed": "yes"})
    assert Page.objects.exclude(withdrawn_by=None).count() == 2


@pytest.mark.parametrize(("typed", "withdrawn"), [("", 0), ("Yes", 1)])
def test_at_a_terminal_the_command_asks_first(told, monkeypatch, typed, withdrawn):
    published(2)
    asked = []
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda prompt: asked.append(prompt) or typed)
    told("collect", "pairs", "withdraw-texts", "p002", "--reason", "abuse", ok=bool(withdrawn))
    assert ("Omega p1" in asked[0], Amendment.objects.count()) == (True, withdrawn)


@pytest.mark.parametrize("history", ["three systems", "an exclusion after a look", "a second attempt"])
def test_a_count_by_hand_of_the_texts_behind_a_result_gives_its_figures(admin_client, history):
    if history == "an exclusion after a look":
        fill(in_waves())
        exclusion.exclude(rater_of("steered"), "careless", "test")
    else:
        fill(publish(systems_study(pairs=6, raters=2, contrasts="all"), "test"))
    if history == "a second attempt":
        extend(stored(), 4, "more", "test")
        fill(stored())
    findings, _, tables = admin_client.get(f"{PAGES}results/").text.partition("All the tables")
    links = re.findall('href="([^"]*)">Read the texts', findings)
    assert set(links) <= set(re.findall('href="([^"]*)"', tables))
    for link, result in zip(links, study_report(stored()).results, strict=True):
        page = admin_client.get(html.unescape(link)).text
        counted = {result.reference: Counter(), result.candidate: Counter()}
        for system, votes in re.findall("<h3>(.*?)</h3>(.*?)</div>", page, re.DOTALL):
            counted[system].update(re.findall(r"a\d+ (yes|no)", votes))
        assert list(counted.values()) == [Counter(result.answers[side]) for side in ("reference", "candidate")]
        assert "Withdraw" not in page
