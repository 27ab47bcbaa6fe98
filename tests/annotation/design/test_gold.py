"""Automatic gold pairs, and what follows when people fail them."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.analysis.report import study_report
from annotation.collecting import amendments, exclusion
from annotation.design.draft import draft_study
from annotation.design.gold import scramble
from annotation.models import Page, Protocol
from annotation.paying.ledger import build_ledger
from annotation.planning.cost import cost_of_draft
from annotation.publishing.publication import publish, set_state
from annotation.wording import LANGUAGES, catalogue
from generation.inputs.word_count import find_words
from tests.annotators import always
from tests.factories import make_study, pairs_study, person, published

pytestmark = pytest.mark.django_db

SENTENCES = {
    "en": "The old bridge number {} was built over the river.",
    "el": "Η παλιά γέφυρα αριθμός {} χτίστηκε πάνω από το ποτάμι.",
    "zh": "第{}号老桥是去年在那条河上修建的。",
}
BUILT_IN = {line for language in LANGUAGES for line in catalogue(language)["gold_sentences"].splitlines()}


def study_of(language="en", sources=12, systems="ab", **evaluation):
    texts = [SENTENCES[language].format(number) for number in range(sources)]
    own = [{"name": name, "texts": [f"{name}: {text}" for text in texts]} for name in systems]
    evaluation = {"gold": None, "raters": 1, "questionnaire_size": 6} | evaluation
    data = {"name": "s", "language": language, "sources": {"texts": texts}, "systems": own, "evaluation": evaluation}
    return publish(make_study(data), "test"), set(texts)


def reader(sound, good="yes", bad="no"):
    """Finds a system's text good, and of the others those that are `sound`."""

    def judge(page):
        texts = page.texts[-len(page.options) :]
        return {f"q1-{n}": good if text in sound or text[1] == ":" else bad for n, text in enumerate(texts, 1)}

    return judge


def gold_pages(someone):
    return [page for page in someone.seen if page.options and page.texts[-1][1] != ":"]


@pytest.mark.parametrize("language", SENTENCES)
@pytest.mark.parametrize(("layout", "systems"), [("pairs", "ab"), ("together", "abc")])
def test_four_pairs_come_from_sources_that_the_person_does_not_rate(language, layout, systems):
    protocol, sources = study_of(language, systems=systems, layout=layout)
    someone = person(protocol, "p").start().finish(reader(sources))
    rated = {page.texts[0][3:] for page in someone.seen if page.options and page.texts[0][1] == ":"}
    assert (len(rated), len(gold_pages(someone))) == (6, 4)
    for page in gold_pages(someone):
        (sound,), (damaged,) = set(page.texts) & sources, set(page.texts) - sources
        assert (sound in rated, len(page.texts), set(damaged) <= set(sound)) == (False, len(systems), True)
    assert (protocol.annotators.get().exclusion, study_report(protocol).pass_rate) == ("", (1, 1))


@pytest.mark.parametrize("language", LANGUAGES)
def test_without_sources_the_sentences_are_built_in(language):
    protocol = published(2, language=language, gold=None)
    someone = person(protocol, "p").start().finish(always("yes"))
    shown = {text for page in someone.seen for text in page.texts}
    assert len(shown & set(catalogue(language)["gold_sentences"].splitlines())) == 4


@pytest.mark.parametrize(("language", "built_in"), [("en", True), ("el", False)])
def test_someone_who_rates_every_source_still_gets_their_own_language(language, built_in):
    protocol, sources = study_of(language, sources=6)
    pages = gold_pages(person(protocol, "p").start().finish(always("yes")))
    assert all(set(page.texts) & (BUILT_IN if built_in else sources) for page in pages)


def test_the_damage_suits_the_question():
    protocol, sources = study_of(
        sources=40, show_source=True, questions=[{"name": n} for n in ("grammatical", "meaning", "simple")]
    )

    def judge(page):
        original, *texts = page.texts
        form = {}
        for n, text in enumerate((text[3:] if text[1] == ":" else text for text in texts), 1):
            form |= {
                f"q1-{n}": "yes" if text in sources else "no",
                f"q2-{n}": "yes" if text == original else "no",
                f"q3-{n}": "3",
            }
        return form

    pages = gold_pages(person(protocol, "careful").start().finish(judge))
    assert sorted(set(page.texts) <= sources for page in pages) == [False, False, True, True]  # two swap the content
    person(protocol, "skips-the-original").start().finish(lambda page: judge(page) | {"q2-1": "yes", "q2-2": "yes"})
    assert [annotator.exclusion for annotator in protocol.annotators.all()] == ["", "failed 2 of 4 gold pairs"]


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ({"name": "error", "text": "Any error?", "good": "no"}, ("no", "yes"), ("yes", "no")),
        ({"name": "hard", "kind": "scale", "text": "How hard?", "good": "low"}, ("1", "4"), ("4", "1")),
        ({"name": "natural"}, ("4", "2"), ("4", "3")),
    ],
)
def test_the_good_answer_decides_who_passes(question, right, wrong):
    protocol, sources = study_of(questions=[question])
    for name, answers in (("right", right), ("wrong", wrong)):
        person(protocol, name).start().finish(reader(sources, *answers))
    assert [annotator.exclusion for annotator in protocol.annotators.all()] == ["", "failed 4 of 4 gold pairs"]


def test_one_slip_is_forgiven_and_whoever_fails_is_replaced_and_paid():
    protocol, _ = study_of(sources=6)

    def slipping(times):
        slips = iter(range(times, -99, -1))
        return lambda page: (always("yes") if page.texts[0][1] != ":" and next(slips) > 0 else reader(BUILT_IN))(page)

    codes = [person(protocol, f"p{times}").start().finish(slipping(times)).page.code for times in (2, 1)]
    assert codes == [protocol.spec.platform.completion_code] * 2
    assert {rating.annotator for rating in study_report(protocol).ratings} == {"a002"}
    assert [line.state for line in build_ledger(protocol).lines] == ["owed", "owed"]


def test_a_study_pauses_when_most_of_the_first_ten_fail(admin_client, told):
    protocol, sources = study_of(sources=60)

    def state_after(*judges):
        for judge in judges:
            person(protocol, f"p{protocol.annotators.count()}").start().finish(judge)
        return Protocol.objects.get().state

    assert state_after(*[reader(sources)] * 2, *[always("yes")] * 5) == "open"
    assert state_after(always("yes")) == "paused"
    assert person(protocol, "late").open().title == "This study is paused"
    news = "The study is paused. 6 of the 8 people who finished failed the checks."
    for page in ("", "collect/", "results/"):
        assert news in admin_client.get(f"/studies/s/{page}").text
    assert news in told("collect", "s")

    set_state(protocol, Protocol.State.OPEN, "test")
    assert state_after(*[always("yes")] * 7) == "open"
    assert state_after(always("yes")) == "paused"  # the sixth of the next ten


def test_no_favourable_verdict_unless_half_passed_however_many_are_restored():
    protocol, _ = study_of(sources=6, margin=0.9)
    for name, judge in (("x", always("yes")), ("y", always("yes")), ("z", reader(BUILT_IN))):
        person(protocol, name).start().finish(judge)
    exclusion.restore(protocol.annotators.first(), "test")
    report = study_report(protocol).as_dict()
    (entry,) = report["comparisons"]
    assert (entry["ci_low"] > -0.9, entry["verdict"], entry["mean_verdict"]) == (True, "inconclusive", "inconclusive")
    assert (report["attention"], report["claims"][0]["claim"]) == ({"finished": 3, "passed": 1}, "open")
    assert "2 of the 3 people who finished failed" in report["cautions"][0]


def test_a_withdrawn_source_is_in_nobodys_gold():
    protocol, sources = study_of()
    begun = person(protocol, "begun").start()
    items = protocol.annotators.get().assignments.get().items
    harmful = next(protocol.gold[key].good for kind, key, _ in items[1:] if kind == "gold")
    amendments.withdraw_texts(protocol, Page.objects.get(source_text=harmful), "harmful", "test")
    later = person(protocol, "later").start()
    assert not any(harmful in page.texts for who in (begun, later) for page in who.finish(reader(sources)).seen)


def test_declining_them_is_cheaper_and_is_reported():
    checked, declined = (pairs_study(20, name=name, gold=gold) for name, gold in (("a", None), ("b", [])))
    minutes = [cost_of_draft(draft_study(study)).minutes for study in (checked, declined)]
    assert minutes == [11, 9]  # two, and 24 or 20 pages of just over 20 seconds, rounded up
    assert "Attention was not checked" in study_report(publish(declined, "test")).cautions[-1]
    assert "Each questionnaire hides 4 gold pairs" in publish(checked, "test").preregistration


@given(st.sampled_from(sorted(BUILT_IN | set(SENTENCES.values()))), st.integers())
def test_damage_keeps_the_words_and_repeats_one_three_times(text, seed):
    damaged = scramble(text, random.Random(seed))
    assert any(word * 3 in "".join(damaged.split()) for word in {*find_words(text), *text.rstrip(".").split()})
    assert (damaged[-1], set(damaged) <= set(text)) == (text[-1], True)
