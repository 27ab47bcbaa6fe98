import re
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from annotation.analysis.report import study_report
from annotation.collecting.queries import find_under_way
from annotation.collecting.responses import save_page
from annotation.models import Annotator, Assignment, Response
from tests.annotators import always, by_text
from tests.factories import fill_seats, pair_rows, person, published

pytestmark = pytest.mark.django_db

AWKWARD = "Perché “sì” 😀 <b>100%</b> & {n}\nsecond line"
COMPREHENSION = {"question": "What do you judge?", "options": ["Truth", "Grammar"], "answer": "Grammar"}


def test_a_planted_truth_comes_back():
    protocol = published(12, raters=3)
    fill_seats(protocol, 3)
    (result,) = study_report(protocol).results
    outcomes = result.outcomes
    assert (outcomes.reference.value, outcomes.candidate.value) == (0.75, 0.5)
    assert (outcomes.reference_only, outcomes.candidate_only) == (3, 0)


def test_the_way_through_and_what_it_stores():
    protocol = published(2, consent="I *agree* to {pairs} pairs.")
    visitor = person(protocol, "p").start().answer(2)
    assert not any(protocol.spec.platform.completion_code in page.html for page in visitor.seen)
    done = visitor.submit(comment="<b>Nice</b>")
    titles = ["Before you start", "Instructions", "Pair 1 of 2", "Pair 2 of 2", "One last step", "Thank you"]
    assert [page.title for page in visitor.seen] == titles
    assert "I <em>agree</em> to 2 pairs." in visitor.seen[0].html
    page = visitor.seen[2]
    assert page.legends == ["Is sentence 1 grammatically correct?", "Is sentence 2 grammatically correct?"]
    assert (list(page.options.values()), page.checked) == ([["yes", "no"]] * 2, {})
    assert f"https://app.prolific.com/submissions/complete?cc={done.code}" in done.links
    annotator = Annotator.objects.get()
    assert (annotator.consent_text.splitlines()[0], annotator.comment) == ("I *agree* to 2 pairs.", "<b>Nice</b>")


def test_nothing_in_a_page_tells_systems_or_comparisons_apart():
    protocol = published(
        pair_rows(4, "quiet-soft") + pair_rows(4, "loud-strong"),
        name="secret-name",
        raters=1,
        gold=[{"good": "Good", "bad": "BAD"}],
    )
    skeletons = set()
    for visitor in fill_seats(protocol, 2):
        for page in visitor.seen:
            assert not re.search(
                "baseline|treatment|ugld|quiet-soft|loud-strong|secret-name|gold|Source", page.url + page.html, re.I
            )
            if page.title == "Pair 3 of 5" or page.title == "Pair 2 of 5" or page.title == "Pair 4 of 5":
                html = re.sub(r'(translate="no">)[^<]*', r"\1", page.html)
                skeletons.add(re.sub(r"\w{32,}|\d", "", html))
    assert len(skeletons) == 1


def test_raters_share_the_sides_but_not_the_order():
    pages = [[tuple(page.texts) for page in visitor.seen if page.texts] for visitor in fill_seats(published(10), 3)]
    assert set(pages[0]) == set(pages[1]) == set(pages[2])
    assert len({tuple(order) for order in pages}) == 3
    assert sum(first.startswith("Alpha") for first, _ in pages[0]) == 5


def test_counterbalanced_raters_see_opposite_sides():
    protocol = published(8, raters=2, counterbalance=True)
    first, second = ({tuple(page.texts) for page in visitor.seen if page.texts} for visitor in fill_seats(protocol, 2))
    assert first == {texts[::-1] for texts in second}
    entry = study_report(protocol).as_dict()["comparisons"][0]
    assert (entry["kappa_s1"], entry["kappa_s2"], entry["kappa_baseline"], entry["rate_baseline"]) == (
        None,
        None,
        1,
        0.75,
    )


@pytest.mark.parametrize("form", [{"q1-1": "yes"}, {"q1-1": "yes", "q1-2": "maybe"}])
def test_half_a_page_stores_nothing_and_keeps_the_choice(form):
    page = person(published(), "p").start().submit(**form)
    assert (page.title, page.checked) == ("Pair 1 of 4", {"q1-1": "yes"})
    assert "Please answer every question" in page.html
    assert not Response.objects.exists()


def test_going_back_corrects_that_pair_and_no_other():
    protocol = published(raters=1)
    visitor = person(protocol, "p").start().answer(2, always("yes"))
    first = visitor.open(visitor.seen[2].url)
    assert first.checked == {"q1-1": "yes", "q1-2": "yes"}
    assert visitor.submit(**{"q1-1": "no", "q1-2": "yes"}).title == "Pair 2 of 4"
    visitor.finish(always("yes"))
    visitor.submit(first, **always("no")(first))  # too late: the questionnaire is finished
    (changed,) = [rating for rating in study_report(protocol).ratings if rating.answer == "no"]
    name, label = first.texts[0].split()[:2]
    assert (changed.pair, changed.system) == (
        f"p{int(label[1:]) + 1:03}",
        "baseline" if name == "Alpha" else "treatment",
    )
    assert Response.objects.count() == 4


def test_no_page_can_be_skipped_and_no_code_comes_early():
    visitor = person(published(), "p").start()
    here, form = visitor.page.url, visitor.page
    for path in ("../4/", "../0/", "../99/", "../done/", "../comment/", "../start/7/"):
        form.url = visitor.client.build_request("GET", here).url.join(path)
        assert visitor.submit(form, **always("yes")(form)).url == here
    assert not Response.objects.exists()


def test_a_failed_last_write_shows_no_code_and_a_retry_works():
    def full_disk(execute, sql, *rest):
        if "INSERT INTO annotation_response" in sql:
            raise OperationalError("database or disk is full")
        return execute(sql, *rest)

    protocol = published(language="it", ask_comment=False)
    visitor = person(protocol, "p").start().answer(3)
    with connection.execute_wrapper(full_disk):
        retry = visitor.submit(**by_text(visitor.page))
    assert (retry.status, retry.title, retry.code) == (503, "Per favore, riprova", None)
    assert Assignment.objects.get().finished_at is None
    assert visitor.submit().code == protocol.spec.platform.completion_code
    assert Response.objects.count() == 4


def test_lost_cookies_lose_no_choice():
    visitor = person(published(), "p").start()
    visitor.client.cookies.clear()
    assert visitor.submit(**always("no")(visitor.page)).status == 403
    assert not Response.objects.exists()
    assert visitor.submit().title == "Pair 2 of 4"
    assert Response.objects.get().answers == {"grammatical": ["no", "no"]}


def test_texts_stay_text():
    rows = [{"source": "<i>s</i>", "baseline": AWKWARD, "treatment": "</p><script>x</script>"}]
    visitor = person(
        published(rows, show_source=True, instructions="<script>a</script> ![x](//h/x.png) [y](javascript:1)")
    ).start()
    assert sorted(visitor.page.texts) == sorted(rows[0].values())
    assert not re.search('<script>|<img|href="javascript', visitor.page.html)


def test_scales_and_preferences_follow_their_text_whatever_the_side():
    def judge(page):
        omega = 1 if page.texts[0].startswith("Omega") else 2
        return {f"q1-{omega}": "4", f"q1-{3 - omega}": "2", "q2": str(omega)}

    protocol = published(6, raters=1, questions=[{"name": "natural"}, {"name": "preferred"}])
    visitor = person(protocol).start().answer(1, judge)
    first = visitor.open(visitor.seen[2].url)
    assert (first.checked, first.options["q2"]) == (judge(first), ["1", "2", "tie"])
    visitor.finish(judge)
    scale, choice = study_report(protocol).results
    assert (scale.reference_mean, scale.candidate_mean) == (2, 4)
    assert (choice.outcomes.candidate_only, choice.outcomes.reference_only) == (6, 0)


def test_practice_gives_feedback_and_stores_no_rating():
    visitor = person(
        published(practice=[{"good": "Fine", "bad": "BAD", "explanation": "See the verb."}] * 2), "p"
    ).start()
    assert "Not quite." in visitor.submit(**always("yes")(visitor.page)).html
    assert "Sentence 2 is fine. Sentence 1 has a problem. See the verb." in visitor.page.html
    assert visitor.page.texts == ["BAD", "Fine"]
    assert visitor.submit(**visitor.page.checked).title == "Practice 2 of 2"
    assert "That is right." in visitor.submit(**by_text(visitor.page)).html
    assert visitor.submit(**visitor.page.checked).title == "Pair 1 of 4"
    assert not Response.objects.exists()


def test_the_comprehension_check_has_two_attempts():
    protocol = published(raters=1, comprehension=COMPREHENSION)
    failing = person(protocol, "f").start()
    first = failing.page
    failing.submit(option="1")
    failing.submit(first, option="1")  # a double click is one attempt
    assert "one more attempt" in failing.open().html
    second = failing.page
    assert failing.submit(option="1").return_codes == [protocol.spec.platform.return_code]
    assert failing.submit(second, option="2").title == failing.open().title == "This study is not a good fit"

    passing = person(protocol, "p").start()
    passing.submit(option="1")
    assert passing.submit(option="2").title == "Pair 1 of 4"


def test_other_platforms_and_languages():
    platform = {"id_parameter": "sona", "return_url": "https://example.org/credit?survey_code={id}"}
    protocol = published(1, language="ar", raters=1, platform=platform, wording={"next": "التالي", "yes": "نعم"})
    visitor, late = person(protocol), person(protocol)
    visitor.link += "?sona=a%26b"
    late.link += "?sona=c"
    assert '<html lang="ar" dir="rtl">' in visitor.start().page.html
    assert "نعم" in visitor.page.html
    assert "https://example.org/credit?survey_code=a%26b" in visitor.finish().page.links
    assert not late.open().links, "a full study must not grant credit"


def test_save_and_next_takes_a_fixed_few_queries(django_assert_num_queries):
    visitor = person(published(200, questionnaire_size=100), "p").start().answer(1)
    with django_assert_num_queries(5 + 2):  # two of them begin and end the transaction
        visitor.answer(1)


def test_a_page_is_stored_with_its_times_and_a_correction_keeps_the_first():
    visitor = person(published(), "p").start()
    Assignment.objects.update(active_at=timezone.now() - timedelta(seconds=90))
    before = timezone.now()
    visitor.answer(2, always("yes")).submit(visitor.seen[2], **always("no")(visitor.page))
    first, assignment = Response.objects.get(number=1), Assignment.objects.get()
    assert (first.answers, first.seconds) == ({"grammatical": ["no", "no"]}, pytest.approx(90, abs=20))
    assert before < Response.objects.get(number=2).answered_at < first.answered_at == assignment.active_at
    assert (assignment.answered, assignment.finished_at) == (2, None)


def test_an_annotator_reaches_only_their_own_work():
    protocol = published()
    other, visitor = person(protocol, "other").start().answer(1), person(protocol, "p").start()
    own = visitor.page.url
    assert visitor.open(own.replace("/1/", "/2/")).url == own
    assert visitor.open(re.sub(r"/a/\w+/", f"/a/{protocol.token}/", own)).status == 404
    visitor.open(own)
    visitor.submit(**always("no")(visitor.page), assignment=Assignment.objects.first().pk)
    assert sorted(Response.objects.values_list("assignment__annotator__platform_id", "number")) == [
        ("other", 1),
        ("p", 1),
    ]
    assert not any(other.page.url.split("/")[-3] in page.html for page in visitor.seen)


def test_a_correction_that_crosses_the_last_page_cannot_reopen_the_questionnaire():
    visitor = person(published(2), "p").start().answer(1, always("yes"))
    read_before_the_end = Assignment.objects.get()
    visitor.answer(1, always("yes"))
    save_page(read_before_the_end, 1, {"grammatical": ["no", "no"]})
    assert Assignment.objects.get().finished_at
    assert Response.objects.get(number=1).answers == {"grammatical": ["yes", "yes"]}


def test_the_pairs_come_only_after_the_comprehension_check():
    visitor = person(published(comprehension=COMPREHENSION), "p").start()
    assert visitor.open(visitor.page.url.replace("start/2/", "1/")).title == "One question about the instructions"


def test_in_practice_preferring_the_bad_text_is_wrong_whatever_its_score():
    questions = [{"name": "natural"}, {"name": "preferred"}]
    visitor = person(published(questions=questions, practice=[{"good": "Fine", "bad": "BAD"}])).start()
    page, scores = visitor.page, {"q1-1": "2", "q1-2": "5"}
    assert "Not quite.</strong> Sentence 2 should be rated above" in visitor.submit(page, **scores, q2="1").html
    assert "That is right." in visitor.submit(page, **scores, q2="2").html


def test_the_quick_query_gives_the_assignment_that_the_orm_gives():
    person(published(), "p").start().answer(1)
    stored = Assignment.objects.get()
    quick = find_under_way(stored.token)
    for field in Assignment._meta.concrete_fields:
        assert getattr(quick, field.attname) == getattr(stored, field.attname), field
