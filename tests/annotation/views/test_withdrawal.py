import json

import pytest
from django.apps import apps

from annotation.collecting import exclusion
from annotation.collecting.amendments import correct_wording
from annotation.migrations._settings import whole_evaluation
from annotation.models import Annotator, Response
from annotation.paying.ledger import build_ledger
from tests.factories import person, published

pytestmark = pytest.mark.django_db

SONA = {"return_url": "https://sona.example/credit?survey_code={id}"}


def confirmation(visitor):
    return visitor.open(next(link for link in visitor.page.links if "withdraw" in link))


def everything_stored():
    models = apps.get_app_config("annotation").get_models()
    return json.dumps([list(model.objects.values()) for model in models], default=str)


@pytest.mark.parametrize("keep", [True, False])
def test_withdrawing_keeps_what_the_consent_said_and_never_loses_the_code(keep):
    protocol = published(1, keep_id_on_withdrawal=keep, consent="Our own words.", platform=SONA)
    leaver = person(protocol, "PERSON", "SESSION").start().answer(1)
    leaver.submit(comment="COMMENT")
    assert ("we keep only what we need to pay you" in leaver.seen[0].html) == keep
    exclusion.exclude(Annotator.objects.get(), "REASON", "test")
    Annotator.objects.update(demographics={"Age": "AGE"})
    form = confirmation(leaver)
    assert "you keep your completion code" in form.html
    assert ("your participant ID will be deleted" in form.html) != keep

    code = protocol.spec.platform.completion_code
    for page in (
        leaver.submit(form, action="withdraw"),
        leaver.submit(form, action="withdraw"),
        leaver.open(leaver.page.url),
    ):
        assert (page.code, page.links) == (code, ["https://sona.example/credit?survey_code=PERSON"])
    assert {leaver.open(page.url).code for page in leaver.seen[1:4]} == {code}
    assert leaver.open(form.url.replace(form.url.split("/")[-3], form.url.split("/")[-3][:8])).status == 404

    stored, cookie = everything_stored(), leaver.client.cookies["annotator"]
    assert [word in stored for word in ("PERSON", '"SESSION"', cookie, "COMMENT", "AGE")] == [keep] * 3 + [False] * 2
    assert "REASON" not in stored
    assert not Response.objects.exists()
    assert [line.state for line in build_ledger(protocol).lines] == ["owed"]


def test_a_corrected_consent_still_says_what_is_kept():
    protocol = published(1)
    first = correct_wording(protocol, "consent", "Other words.", "a typo", "test").text
    second = correct_wording(protocol, "consent", f"Newer words. {first}", "another", "test").text
    assert [text.count("we keep only what we need to pay you") for text in (first, second)] == [1, 1]


def test_a_study_published_before_the_setting_keeps_its_promise():
    plan = whole_evaluation({}, 1)
    assert (plan["keep_id_on_withdrawal"], plan["show_beginning"]) == (False, False)


@pytest.mark.parametrize("pid", ["p", None])
def test_an_excluded_person_cannot_withdraw_and_join_again(pid):
    protocol = published(2)
    leaver = person(protocol, pid).start().answer(1)
    consent = leaver.seen[0]
    exclusion.exclude(Annotator.objects.get(), "a reason", "test")
    assert "no completion code and no pay" in confirmation(leaver).html
    leaver.submit(action="withdraw")
    for page in (leaver.open(), leaver.submit(consent, consent="yes")):
        assert (page.title, page.code) == ("Your data has been deleted", None)
        assert page.return_codes == ([protocol.spec.platform.return_code] if pid else [])
    if pid:
        assert person(protocol, pid).start().page.title == "You have already taken part"
    assert not Annotator.objects.exists()


def test_someone_screened_out_can_delete_their_data():
    protocol = published(comprehension={"question": "Which?", "options": ["this", "that"], "answer": "this"})
    visitor = person(protocol, "p").start()
    visitor.submit(option="2")
    assert visitor.submit(option="2").title == "This study is not a good fit"
    confirmation(visitor)
    assert visitor.submit(action="withdraw").return_codes == [protocol.spec.platform.return_code]
    assert not Annotator.objects.exists()
