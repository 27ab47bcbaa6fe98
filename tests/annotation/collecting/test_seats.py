from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.db.models import F
from django.utils import timezone

from annotation.analysis.report import study_report
from annotation.collecting import seats
from annotation.models import Annotator, Assignment, Protocol, Response
from annotation.publishing.publication import set_state
from tests.annotators import always
from tests.factories import fill_seats, pair_rows, person, published

pytestmark = pytest.mark.django_db


def pass_minutes(minutes):
    Assignment.objects.update(active_at=F("active_at") - timedelta(minutes=minutes))


def raters_of_each_text(protocol):
    return set(Counter((r.comparison, r.pair, r.system) for r in study_report(protocol).ratings).values())


def at_once(task, arguments):
    def run(argument):
        try:
            return task(argument)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(run, arguments))


@pytest.mark.django_db(transaction=True)
def test_a_rush_of_arrivals_fills_each_seat_once():
    protocol = published(4, questionnaire_size=2, raters=3)
    people = at_once(lambda i: person(protocol, f"p{i}").start().finish(), range(20))
    assert Counter(p.page.title for p in people) == {"Thank you": 6, "This study is full": 14}
    assert raters_of_each_text(protocol) == {3}


@pytest.mark.django_db(transaction=True)
def test_one_form_sent_ten_times_at_once_counts_once():
    visitor = person(published(), "p")
    consent = visitor.open()
    at_once(lambda _: visitor.submit(consent, consent="yes"), range(10))
    assert Assignment.objects.count() == 1
    first = visitor.submit()
    pages = at_once(lambda _: visitor.submit(first, **always("yes")(first)), range(10))
    assert {page.title for page in pages} == {"Pair 2 of 4"}
    assert (Response.objects.count(), Assignment.objects.get().answered) == (1, 1)


def test_abandoned_seats_go_to_newcomers_and_the_surplus_is_sent_back():
    protocol = published(4, questionnaire_size=2)
    fill_seats(protocol, 5)
    for i in range(5):
        person(protocol, f"gone{i}").start().answer(1)
    pass_minutes(31)
    assert all(person(protocol, f"new{i}").start().finish().page.code for i in range(5))
    assert raters_of_each_text(protocol) == {5}
    surplus = person(protocol, "late").open()
    assert "Please return your submission" in surplus.html
    assert (surplus.code, surplus.return_codes) == (None, [protocol.spec.platform.return_code])


def test_a_seat_is_held_at_nine_minutes_and_free_at_eleven():
    protocol = published(raters=1, seat_timeout_minutes=10)
    slow = person(protocol, "slow").start().answer(1, always("no"))
    pass_minutes(9)
    assert person(protocol, "next").start().page.title == "This study is full"
    pass_minutes(2)
    newcomer = person(protocol, "next").start()

    assert slow.finish(always("no")).page.code == protocol.spec.platform.completion_code
    newcomer.finish(always("yes"))
    report = study_report(protocol)
    assert Counter(rating.answer for rating in report.ratings) == {"yes": 8}
    assert Counter((rating.answer, why) for rating, why in report.uncounted) == {("no", "seat given away"): 8}


def test_an_idle_seat_is_taken_only_when_no_other_is_free_and_a_finished_one_never():
    protocol = published(raters=2)
    slow = person(protocol, "slow").start()
    pass_minutes(60)
    fill_seats(protocol, 1)
    slow.finish()
    pass_minutes(60)
    assert person(protocol, "late").start().page.title == "This study is full"
    assert raters_of_each_text(protocol) == {2}


def test_the_same_link_resumes_on_another_device():
    protocol = published(25)
    phone = person(protocol, "p", "session").start().answer(12)
    laptop = person(protocol, "p", "session")
    assert (laptop.open().title, laptop.page.texts) == ("Pair 13 of 25", phone.page.texts)
    assert person(protocol).open(phone.page.url).texts == phone.page.texts
    assert Assignment.objects.count() == 1


@pytest.mark.parametrize(
    ("first", "second"), [("session", None), ("session", "guess"), (None, None), ("{{%SESSION_ID%}}",) * 2]
)
def test_a_participant_id_alone_opens_nobodys_work(first, second):
    protocol = published()
    stranger = person(protocol, "someone else")
    form = stranger.open()
    owner = person(protocol, "p", first).start().answer(1)
    form.url = person(protocol, "p", second).link
    for page in (stranger.open(form.url), stranger.submit(form, consent="yes")):
        assert page.title == "You have already started"
        assert Assignment.objects.get().token not in page.html
    assert owner.open().title == "Pair 2 of 4"


@pytest.mark.parametrize("pid", ["p", None])
def test_coming_back_after_finishing_gives_the_same_code_and_no_new_work(pid):
    protocol = published(4, questionnaire_size=2)
    visitor = person(protocol, pid).start().finish()
    assert visitor.open().code == protocol.spec.platform.completion_code
    assert visitor.submit(visitor.seen[0], consent="yes").code == protocol.spec.platform.completion_code
    visitor.submit(csrfmiddlewaretoken=visitor.seen[0].hidden["csrfmiddlewaretoken"])
    assert "Rate another set" not in visitor.page.html
    assert Assignment.objects.count() == 1


def test_previews_placeholders_and_declining_take_no_seat():
    protocol = published()
    crawler = person(protocol, "p")
    assert (crawler.client.head(crawler.link).status_code, crawler.open().title) == (200, "Before you start")
    form = crawler.page
    for placeholder in ("{{%PROLIFIC_PID%}}", "%SURVEY_CODE%", "a\0b"):
        form.url = person(protocol, placeholder).link
        assert crawler.submit(form, consent="yes").title == "This link is incomplete"
    decliner = person(protocol, "d")
    decliner.open()
    assert decliner.submit(consent="no").return_codes == [protocol.spec.platform.no_consent_code]
    assert not Annotator.objects.exists()


@pytest.mark.parametrize(("state", "title"), [("paused", "Lo studio è in pausa"), ("closed", "Lo studio è terminato")])
def test_a_stopped_study_turns_newcomers_away_but_lets_others_finish(state, title):
    protocol = published(language="it")
    working, reading = person(protocol, "w").start(), person(protocol, "r")
    reading.open()
    set_state(protocol, Protocol.State(state), "test")
    assert reading.submit(consent="yes").title == person(protocol, "n").open().title == title
    assert "Restituisci" in reading.page.html
    assert working.finish().page.code


def test_a_second_questionnaire_never_repeats_a_source():
    soft = pair_rows(2, "soft")
    rows = [*soft, *(row | {"comparison": "strong"} for row in soft), *pair_rows(2, "other")]
    protocol = published(rows, raters=2, questionnaires_per_annotator=3)
    keen = person(protocol, "keen").start().finish()
    stale = keen.seen[2]
    keen.submit()
    assert "o0" in " ".join(keen.page.texts) or "o1" in " ".join(keen.page.texts)
    second = keen.page
    keen.submit(stale, **always("no")(stale))  # an old tab must not answer the new questionnaire
    assert Assignment.objects.last().answered == 0
    keen.open(second.url)
    assert "Rate another set" not in keen.finish().page.html
    assert [a.seat.questionnaire.page_set.name for a in Assignment.objects.all()] == ["soft", "other"]


def test_withdrawing_deletes_everything_and_frees_the_seat():
    protocol = published(raters=1)
    leaver = person(protocol, "leaver").start().answer(2)
    page = leaver.page
    leaver.open(next(link for link in page.links if "withdraw" in link))
    assert Response.objects.count() == 2
    assert leaver.submit(action="withdraw").title == "Your data has been deleted"
    assert (Annotator.objects.count(), Response.objects.count()) == (0, 0)
    assert leaver.open(page.url).title == "Your data has been deleted"
    assert person(protocol, "next").start().finish().page.code


def test_seat_taking_is_rate_limited(monkeypatch):
    monkeypatch.setattr(seats, "MAX_ARRIVALS_A_MINUTE", 2)
    protocol = published()
    assert [person(protocol, f"p{i}").start().page.status for i in range(3)] == [200, 200, 429]
    Annotator.objects.update(consented_at=F("consented_at") - timedelta(seconds=61))
    assert person(protocol, "p2").start().page.title == "Pair 1 of 4"


def test_withdrawing_after_finishing_still_gives_the_code_and_retires_the_pseudonym():
    protocol = published()
    leaver = person(protocol, "leaver").start().answer(4)
    leaver.open(next(link for link in leaver.page.links if "withdraw" in link))
    assert leaver.submit(action="withdraw").code == protocol.spec.platform.completion_code
    person(protocol, "next").start()
    assert Annotator.objects.get().pseudonym == "a002"


def test_reloading_keeps_no_seat_and_one_without_an_answer_lapses_sooner():
    protocol = published(raters=2, comprehension={"question": "Which?", "options": ["a", "b"], "answer": "a"})
    worker, squatter = person(protocol, "worker").start(), person(protocol, "squatter").start()
    worker.submit(option="1")
    worker.answer(1)
    attempt = squatter.page
    squatter.submit(option="2")
    pass_minutes(4)
    assert person(protocol, "next").open().title == "This study is full"
    pass_minutes(2)
    squatter.open()
    squatter.submit(attempt, option="2")
    person(protocol, "next").start()
    assert person(protocol, "third").open().title == "This study is full"
    pass_minutes(25)
    Assignment.objects.filter(annotator__platform_id="next").update(active_at=timezone.now())
    worker.open()
    person(protocol, "third").start()
    assert {a.annotator.platform_id for a in Assignment.objects.filter(holds_seat=True)} == {"next", "third"}


def test_the_dashboard_shows_seats_without_an_answer_and_frees_them(client):
    protocol = published(raters=4)
    person(protocol, "worker").start().answer(1)
    reader, squatter = person(protocol, "reader").start(), person(protocol)
    for pid in ("s1", "s2", "s3"):
        squatter.link = person(protocol, pid).link
        squatter.start()
    client.force_login(User.objects.create_superuser("ada"))
    html = client.get("/studies/pairs/collect/").text
    assert "3 seats in use, of which one browser holds 2" in html
    assert "Someone found the study full" in html
    html = client.post("/studies/pairs/collect/", {"action": "free-unanswered"}, follow=True).text
    assert "1 in use and 3 free" in html
    assert "Free the seats" not in html
    reader.answer(1)  # who was only reading the instructions
    assert {a.annotator.platform_id for a in Assignment.objects.filter(holds_seat=True)} == {"worker", "reader"}
