"""Waves and their looks, extensions and amendments."""

import json
import re

import pytest
from django.urls import reverse

from annotation.analysis.looks import record_due_look
from annotation.analysis.report import study_report
from annotation.collecting import amendments, exclusion
from annotation.collecting.seats import free_seats
from annotation.extension import extend, open_next_wave
from annotation.models import Assignment, Look, Page, Protocol, Response, Seat
from annotation.publishing.publication import publish, set_state
from annotation.rehearsal import rehearse
from annotation.removal import delete_study
from annotation.simulated_people import Crowd
from generation.errors import UserError
from tests.annotation.reading import words_in
from tests.annotation.waves import ECONOMICAL, fill, in_waves
from tests.annotators import always
from tests.factories import fill_seats, make_study, person, published, systems_data, systems_study
from ugldstudy.backups.backup import back_up
from ugldstudy.backups.restore import restore


def results(protocol):
    return {result.name: result for result in study_report(Protocol.objects.get(pk=protocol.pk)).results}


@pytest.mark.parametrize("layout", ["pairs", "together"])
def test_a_comparison_with_its_verdict_stops_and_the_other_goes_on(db, told, layout):
    protocol, blocks = in_waves(layout=layout, overlap=5), 2 if layout == "pairs" else 1
    assert Seat.objects.count() == blocks * (3 + 3)
    assert "Wave 1 is not finished" in told("collect", "systems", "next-wave", ok=False)
    fill_seats(protocol, 2 * blocks)
    entries = study_report(protocol).as_dict()["comparisons"]
    assert {(r["verdict"], r["mean_verdict"], r["conclusion"]) for r in entries} == {(None, None, None)}

    fill(protocol)
    first = results(protocol)
    assert [(r.look.number, r.n_pairs, r.verdict) for r in first.values()] == [
        (1, 20, "worse"),
        (1, 20, "inconclusive"),
    ]
    assert first["steered"].look.critical_value == pytest.approx(2.7729, abs=1e-3)  # from rpact
    agreement = first["human"].agreement["reference"]
    assert (agreement.kappa_texts, agreement.kappa_raters) == (5, 3)
    assert "4 more places for human" in told("collect", "systems", "next-wave", "--check")
    assert not free_seats(protocol).exists()

    told("collect", "systems", "next-wave")
    told("collect", "systems", "next-wave", ok=False)
    assert free_seats(protocol).count() == 4
    assert {len(page.texts) for page in person(protocol, "second").start().finish().seen if page.options} == {2}
    between = results(protocol)
    assert (between["human"].n_pairs, between["human"].verdict) == (25, None)
    assert between["steered"].difference.estimate == first["steered"].difference.estimate
    fill(protocol)
    open_next_wave(protocol, "test")
    fill(protocol)

    report = json.loads(told("results", "systems", "--json"))
    looks = [(r["name"], r["n_pairs"], r["critical_value"]) for look in report["looks"] for r in look["comparisons"]]
    assert looks[2:] == [("human", 40, pytest.approx(2.3473, abs=1e-3)), ("human", 60, pytest.approx(2.0619, abs=1e-3))]
    assert [(r["n_pairs"], r["mean_difference"]) for r in report["comparisons"]][1] == (60, 0)
    assert (report["interim"], report["pair_counts"]["steered"]["planned"]) == (False, 20)
    assert "no wave to open" in told("collect", "systems", "next-wave", ok=False)


def test_an_exclusion_after_a_look_does_not_rewrite_it(db):
    protocol = in_waves(layout="together")
    fill(protocol)
    before = results(protocol)
    exclusion.exclude(protocol.annotators.first(), "careless", "test")
    assert results(protocol) == before
    assert re.search(
        r"steered, grammatical: .* since look 1.* over 20 pairs; .* over 15", study_report(protocol).cautions[1]
    )
    assert Look.objects.count() == 1


def test_closing_early_is_a_look_that_spends_only_its_share(db):
    protocol = in_waves(layout="together")
    fill_seats(protocol, 3)
    set_state(protocol, Protocol.State.CLOSED, "test")
    record_due_look(protocol)
    report = study_report(protocol)
    assert [(r.n_pairs, r.verdict) for r in report.results] == [(15, "worse"), (15, "inconclusive")]
    assert report.results[0].look.critical_value == pytest.approx(2.9552, abs=1e-3)  # rpact's, at a quarter
    assert not report.interim
    assert "closed in wave 1 of 3" in report.cautions[0]

    set_state(protocol, Protocol.State.OPEN, "test")
    assert results(protocol)["human"].verdict is None
    fill(protocol)
    assert [(r.look.number, r.n_pairs) for r in results(protocol).values()] == [(1, 15), (2, 20)]


@pytest.mark.parametrize(("rate", "waves"), [(0.0, 1), (0.6, 3)])
def test_a_rehearsal_runs_the_waves_that_are_needed(db, rate, waves):
    study = systems_study(60, systems=["plain", "human"], margin=0.01, **ECONOMICAL | {"questionnaire_size": 20})
    copy = rehearse(study, Crowd(0.6 if rate else 1, rate, noise=0, dropouts=0, careless=0), "test")
    assert (copy.looks.count(), Response.objects.count()) == (waves, 20 * waves)
    assert results(copy)["human"].verdict == ("inconclusive" if rate else "worse")


@pytest.mark.parametrize("source", ["pairs", "systems"])
def test_an_extension_after_figures_were_seen_is_a_second_attempt(db, told, source):
    settings = {"pairs": 4, "raters": 1}
    protocol = (
        published(20, **settings)
        if source == "pairs"
        else publish(systems_study(layout="together", **settings), "test")
    )
    fill(protocol)
    assert "16 unused" in told("collect", source, "extend", "--pairs", "17", ok=False)
    assert "raise the study's places by 4" in told("collect", source, "extend", "--pairs", "16")
    with pytest.raises(UserError, match="0 unused"):
        extend(protocol, 1, "more", "test")
    fill(protocol)

    assert len(set(Page.objects.values_list("source"))) == Response.objects.count() == 20
    report = study_report(protocol)
    # The counts of all twenty, as `pair_rows` and `systems_data` plant them.
    second, (first,), pooled = next(iter(report.attempts.values()))
    assert [(result.attempt, result.n_pairs) for result in (first, second, pooled)] == [(1, 4), (2, 16), (None, 20)]
    assert (report.results[0], pooled.verdict) == (second, None)
    outcomes = pooled.outcomes
    assert (outcomes.reference_only, outcomes.candidate_only) == ((5, 0) if source == "pairs" else (8, 2))
    assert "Report every attempt" in report.cautions[0]
    assert "extended by 16 pairs" in str(report.amendments[0])


def test_an_extension_before_any_result_joins_the_first_attempt_and_is_made_once(db):
    protocol = published(20, pairs=4, raters=1)
    extend(protocol, 4, "a larger budget", "test", "2:2")
    with pytest.raises(UserError, match="nothing more was added"):
        extend(protocol, 4, "a larger budget", "test", "2:2")
    fill(protocol)
    report = study_report(protocol)
    assert (report.results[0].n_pairs, report.attempts, Page.objects.count()) == (8, {}, 8)


@pytest.mark.database
def test_a_withdrawn_source_goes_from_every_contrast_and_every_page_ahead(db, told):
    protocol = publish(systems_study(raters=2), "test")
    fill_seats(protocol, 1)
    halfway = person(protocol, "halfway").start().answer(3)
    items = protocol.annotators.last().assignments.get().items
    on_screen, ahead = (Page.objects.get(pk=items[place][1]) for place in (3, 19))
    assert "Give a reason" in told("collect", "systems", "withdraw-texts", f"p{ahead.number}", ok=False)
    for pair in (on_screen, ahead):
        assert "from 2 pages" in told("collect", "systems", "withdraw-texts", f"p{pair.number:03}", "--reason", "abuse")
    assert halfway.finish().page.code
    late = fill_seats(protocol, 3)[1:]
    shown = [{text for page in someone.seen for text in page.texts} for someone in (halfway, *late)]
    assert [len(texts) for texts in shown] == [38, 36, 36]

    report = study_report(protocol)
    assert [(r.n_pairs, r.n_ratings) for r in report.results] == [(18, 72), (18, 72)]
    assert {reason for _, reason in report.uncounted} == {"text withdrawn"}
    assert [counts.withdrawn for counts in report.pair_counts.values()] == [2, 2]


def test_a_corrected_wording_is_added_and_each_version_is_known(db, told, tmp_path):
    protocol = published(instructions="Read teh texts.", contact="old@example.org")
    early = person(protocol, "early")
    early.open()
    early.submit(consent="yes")
    (tmp_path / "new.txt").write_text("Read the texts.\n")
    said = told("collect", "pairs", "amend", "--instructions", tmp_path / "new.txt", "--reason", "a slip")
    assert "“teh” became “the”" in said
    told("collect", "pairs", "amend", "--contact", "new@example.org", "--reason", "moved")
    assert "as it stands" in told(
        "collect", "pairs", "amend", "--contact", "new@example.org", "--reason", "x", ok=False
    )

    assert "Read teh texts." in early.open().html
    assert "new@example.org" in early.page.html
    assert "Read the texts." in person(protocol, "late").start().seen[1].html
    protocol = Protocol.objects.get()
    assert protocol.wording["instructions"] == "Read teh texts."
    listed = amendments.list_amendments(protocol)
    assert [amendments.version_seen(someone, listed) for someone in protocol.annotators.all()] == [0, 2]


@pytest.mark.database
def test_waves_and_amendments_survive_a_backup(transactional_db, tmp_path):
    protocol = in_waves(layout="together")
    amendments.withdraw_texts(protocol, Page.objects.first(), "abuse", "test")
    fill(protocol)
    open_next_wave(protocol, "test")
    halfway = person(protocol, "halfway").start().answer(2)
    before = study_report(protocol).as_dict()
    back_up(tmp_path / "backup.zip")
    delete_study(protocol.study)
    restore(tmp_path / "backup.zip")
    assert study_report(Protocol.objects.get()).as_dict() == before
    assert halfway.finish().page.code


def test_the_next_wave_and_amendments_in_the_dashboard(db, admin_client):
    def post(route, **form):
        return admin_client.post(f"/studies/systems/collect/{route}/", form, follow=True).text

    protocol = in_waves(pairs=45, questionnaire_size=15)
    assert "Wave 1 is not finished" in post("next-wave", quote="2:1")
    fill(protocol)
    assert "Wave 2 takes 1 more place for human: £" in admin_client.get("/studies/systems/results/").text
    post("next-wave", quote="2:1")
    fill(protocol)
    assert "Open wave 3" in post("next-wave", quote="2:1")  # a stale tab opens nothing
    assert protocol.waves.count() == 1

    drilled = admin_client.get("/studies/systems/results/pairs/?comparison=steered&question=grammatical&cell=both")
    assert "No finished pairs here" in drilled.text
    drilled = admin_client.get("/studies/systems/results/pairs/?comparison=steered&question=grammatical")
    assert re.findall("<h3>(.*?)</h3>", drilled.text) == ["plain", "steered"] * 15

    more = {"action": "extension", "extension-pairs": 5, "extension-reason": "close"}
    assert "still has planned waves" in post("amend", **more)
    post("next-wave", quote="3:1")
    fill(protocol)
    assert "5 more for each comparison take 2 more places" in post("amend", **more)
    assert not protocol.amendments.exists()
    post("amend", quote="4:2", **more)
    assert "nothing more was added" in post("amend", quote="4:2", **more)
    correction = {"action": "consent", "consent-text": "<b>I agree</b>", "consent-reason": "slip", "consent-version": 1}
    assert "&lt;b&gt;I agree" in post("amend", **correction)
    assert "after you opened this page" in post("amend", **correction | {"consent-text": "Older"})
    withdrawal = {"withdrawal-pair": "p999", "withdrawal-comparison": "human", "withdrawal-reason": "kept as typed"}
    assert "kept as typed" in post("amend", action="withdrawal", **withdrawal)
    assert list(protocol.amendments.values_list("subject", flat=True)) == ["extension", "consent"]


def test_an_extension_trims_its_pairs_and_repeats_none(db):
    rows = [{"source": f"Source {i}", "baseline": f'"Alpha {i}."', "treatment": f"Omega {i}."} for i in range(6)]
    protocol = published(rows, pairs=4, trim=["quotes"])
    with pytest.raises(UserError, match="2 unused"):
        extend(protocol, 3, "more", "test")
    extend(protocol, 2, "more", "test")
    assert sorted(words for _, words in words_in(0)) == [f"Alpha {i}." for i in range(6)]


def test_someone_whose_last_page_is_withdrawn_as_they_save_the_one_before_can_finish(db, monkeypatch):
    protocol = published(3, raters=1)
    someone = person(protocol, "unlucky").start().answer(1)
    last = Page.objects.get(pk=Assignment.objects.get().items[2][1])

    def withdraw_meanwhile(*_):
        monkeypatch.undo()
        amendments.withdraw_texts(protocol, last, "abuse", "test")

    monkeypatch.setattr("annotation.collecting.responses.check_passed", withdraw_meanwhile)
    assert someone.finish().page.code
    assert study_report(protocol).results[0].n_pairs == 2


def test_a_withdrawn_text_is_kept_from_someone_who_is_reading_the_instructions(db):
    protocol = published(3, raters=1)
    someone = person(protocol, "reading")
    someone.open()
    someone.submit(consent="yes")
    first = Page.objects.get(pk=Assignment.objects.get().items[0][1])
    amendments.withdraw_texts(protocol, first, "abuse", "test")
    someone.submit()
    assert someone.finish().page.code
    assert not any(first.texts[0].words in page.texts for page in someone.seen)


def test_a_wave_does_not_wait_for_a_questionnaire_whose_texts_are_all_withdrawn(db):
    protocol = in_waves(layout="together")
    person(protocol, "left").start()
    for page in Assignment.objects.get().seat.questionnaire.pages.all():
        amendments.withdraw_texts(protocol, page, "abuse", "test")
    fill(protocol)
    assert [(r.look.number, r.n_pairs) for r in results(protocol).values()] == [(1, 15), (1, 15)]


def test_answers_that_a_look_has_counted_can_no_longer_be_corrected(db):
    protocol = in_waves(layout="together")
    fill_seats(protocol, 3)
    last = person(protocol, "last").start().answer(5)
    page = last.seen[-2]
    last.submit(page, **always("yes")(page))
    assert "late" not in last.page.url
    record_due_look(protocol)
    assert results(protocol)["steered"].answers["candidate"] == {"no": 19, "yes": 1}
    last.submit(page, **always("no")(page))
    assert "late" in last.page.url
    assert not any("changed since" in caution for caution in study_report(protocol).cautions)


def test_closing_before_a_new_wave_has_ratings_leaves_the_last_look(db):
    protocol = in_waves(layout="together")
    fill(protocol)
    before = results(protocol)
    open_next_wave(protocol, "test")
    set_state(protocol, Protocol.State.CLOSED, "test")
    record_due_look(protocol)
    assert (results(protocol), Look.objects.count()) == (before, 1)


def test_a_wave_that_was_closed_early_is_finished_before_the_next(db, told):
    protocol = in_waves(layout="together")
    fill_seats(protocol, 3)
    told("collect", "systems", "close")
    assert "open the study again" in told("collect", "systems", "next-wave", ok=False)
    told("collect", "systems", "resume")
    assert "Wave 1 is not finished" in told("collect", "systems", "next-wave", ok=False)
    assert "This is wave 1 of 3" in told("collect", "systems")


def test_the_preview_of_a_published_study_leaves_out_what_was_withdrawn(db, admin_client):
    protocol = published(3)
    amendments.withdraw_texts(protocol, Page.objects.get(number=2), "abuse", "test")
    shown = "".join(admin_client.get(reverse("preview", args=["pairs", step])).text for step in range(1, 8))
    assert sorted(re.findall(r"Alpha p\d", shown)) == ["Alpha p0", "Alpha p2"]


def test_an_action_that_cannot_be_checked_is_not_carried_out(db, told):
    published()
    assert "Nothing was changed" in told("collect", "pairs", "close", "--check", ok=False)
    assert Protocol.objects.get().state == Protocol.State.OPEN


def test_an_extension_does_not_draw_a_source_that_has_no_pair(db):
    data = systems_data(10, systems=["plain", "human"], pairs=8)
    data["systems"][2]["texts"][:3] = [""] * 3
    protocol = publish(make_study(data), "test")
    left, lacking = 7 - Page.objects.count(), 8 - Page.objects.count()
    with pytest.raises(UserError, match=f"has {left} unused"):
        extend(protocol, left + 1, "more", "test")
    extend(protocol, left, "more", "test")
    counts = study_report(protocol).pair_counts["human"]
    assert (counts.planned, counts.lacking) == (7, lacking)
