"""Every page that ends a visit says what to do about pay."""

from html import unescape

import pytest

from annotation.models import Protocol
from annotation.wording import LANGUAGES, catalogue
from tests.annotators import always
from tests.factories import person, published

pytestmark = pytest.mark.django_db

PAY = {"en": "pay|paid", "de": "bezahl", "es": "pago|paga", "fr": "paiement|payée", "it": "compenso|pagata"}
COMPREHENSION = {"question": "Which?", "options": ["this", "that"], "answer": "this"}


def withdraw(visitor):
    visitor.open(next(link for link in visitor.page.links if "withdraw" in link))
    return visitor.submit(action="withdraw")


def endings(language, with_ids):
    protocol = published(1, language=language, raters=1, comprehension=COMPREHENSION)

    def arrive(name):
        return person(protocol, name if with_ids else None)

    declining = arrive("declining")
    declining.open()
    yield "declined", declining.submit(consent="no")
    failing = arrive("failing").start()
    failing.submit(option="2")
    yield "screened_out", failing.submit(option="2")
    yield "withdrawn", withdraw(failing)
    finishing = arrive("finishing").start()
    finishing.submit(option="1")
    yield "done", finishing.finish(always("yes")).page
    yield "full", arrive("late").open()
    if with_ids:
        yield "elsewhere", arrive("finishing").open()
        yield "withdrawn_before", arrive("failing").open()
        yield "bad_link", arrive("{{%PROLIFIC_PID%}}").open()
    yield "withdrawn", withdraw(finishing)
    for state in ("paused", "closed"):
        Protocol.objects.update(state=state)
        yield state, arrive("later").open()


@pytest.mark.parametrize(("language", "with_ids"), [*((language, True) for language in LANGUAGES), ("en", False)])
def test_every_ending_speaks_of_pay(language, with_ids):
    for name, page in endings(language, with_ids):
        assert page.title == catalogue(language)[f"{name}_title"]
        said = unescape(page.html).replace(catalogue(language)["withdrawal_keeps"], "").casefold()
        assert any(word in said for word in PAY[language].split("|")), name


def test_a_missing_page_says_whom_to_ask_about_pay():
    assert "write to the researcher, also about pay" in person(published(1)).open("/a/gone/1/").html


@pytest.mark.parametrize("pid", ["p", None])
def test_the_offer_of_another_set_says_how_it_is_paid(pid):
    protocol = published(4, questionnaire_size=2, raters=1, questionnaires_per_annotator=2)
    visitor = person(protocol, pid).start().finish()
    offer = visitor.page
    visitor.submit()
    for page in (offer, visitor.open(offer.url)):  # before it is begun, and after
        assert "your code stays the same" in page.html
        assert ("is paid like the first, as a bonus" in page.html) == bool(pid)
        assert ("If you were promised pay" in page.html) != bool(pid)
