import random
from collections import Counter

import pytest
from django.db import IntegrityError, connection, transaction
from hypothesis import given
from hypothesis import strategies as st

from annotation.design.draft import draft_study
from annotation.design.pairs_file import read_pairs
from annotation.design.randomisation import deal_questionnaires
from annotation.models import Assignment, Comparison, Page, PageText, Protocol
from annotation.publishing import publication
from annotation.publishing.preflight import preflight
from annotation.publishing.publication import publish
from annotation.spec import PairsSpec
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile
from generation.models import Study
from tests.factories import pair_rows, pairs_study, person, published


@given(st.lists(st.sampled_from(["", "", "", "a", "b"]), min_size=1, max_size=60), st.integers(1, 25), st.integers())
def test_every_pair_is_dealt_once_with_balanced_sides_and_no_source_twice(sources, size, seed):
    hands = deal_questionnaires(sources, size, random.Random(seed))
    assert sorted(index for hand in hands for index, _ in hand) == list(range(len(sources)))
    assert max(map(len, hands)) <= min(size, min(map(len, hands)) + 1)
    for hand in [*hands, [card for own in hands for card in own]]:
        orders = [order for _, order in hand]
        assert orders.count([0, 1]) + orders.count([1, 0]) == len(hand)
        assert abs(orders.count([0, 1]) - orders.count([1, 0])) <= 1
    for hand in hands:
        assert max(Counter(sources[index] or index for index, _ in hand).values()) == 1


def test_the_papers_design(db):
    protocol = published([row for c in "abcdefgh" for row in pair_rows(50, c)])
    questionnaires = protocol.questionnaires.all()
    assert [(q.pages.count(), q.seats.count()) for q in questionnaires] == [(25, 5)] * 16
    assert all(len({page.texts[0].words.split()[1][0] for page in q.pages.all()}) == 1 for q in questionnaires)
    assert Counter(page.texts[page.order[0]].words[:5] for page in Page.objects.all()) == {"Alpha": 200, "Omega": 200}
    assert protocol.spec.pay.minutes > 0


def test_the_draw_follows_the_seed_and_publishing_twice_changes_nothing(db):
    first, second = published(30, "one", pairs=20), published(30, "two", pairs=20)
    draws = [
        [(page.texts[0].words, page.order) for page in Page.objects.filter(questionnaire__protocol=p)]
        for p in (first, second)
    ]
    assert draws[0] == draws[1]
    assert first.token != second.token
    assert publish(first.study, "test") == first
    assert Page.objects.count() == 40


def test_the_database_refuses_changes_to_a_published_study_and_a_second_holder(db):
    protocol = published()
    person(protocol, "a").start()
    person(protocol, "b").start()
    first, second = Assignment.objects.all()
    for change in (
        lambda: PageText.objects.update(words="other"),
        lambda: PageText.objects.update(text=PageText.objects.first().text),
        lambda: Page.objects.update(source_text="other"),
        lambda: Comparison.objects.update(candidate="other"),
        lambda: Page.objects.update(order=[1, 0]),
        lambda: Protocol.objects.update(plan={}),
        lambda: Protocol.objects.update(wording={}),
        lambda: Assignment.objects.filter(pk=second.pk).update(seat=first.seat),
    ):
        with pytest.raises(IntegrityError), transaction.atomic():
            change()


def test_the_preflight_check_warns_and_does_not_refuse(db):
    rows = [{"baseline": f"Same {i}", "treatment": f"Same {i}"} for i in range(3)]
    rows += [{"baseline": "Short", "treatment": "A much longer text than the other one"}] * 2
    study = pairs_study(rows, language="nl", raters=4, pay={"hourly": 5})
    warnings = " ".join(preflight(draft_study(study)).warnings)
    for expected in (
        "With 5 pairs",
        "3 of 5 pairs are identical",
        "length may tell",
        "can tie",
        "in English",
        "minimum of £6.00",
    ):
        assert expected in warnings
    assert publish(study, "test").state == "open"


def pairs_in(content, name="p.csv", **options):
    pairs, _ = read_pairs(PairsSpec(file=name, **options), lambda _: iter([InputFile(name, content.encode())]))
    return [(pair.comparison, pair.baseline, pair.treatment) for pair in pairs]


def test_pairs_files_as_people_save_them():
    expected = [("Soft", "Sì, però\nno", "NA"), ("Soft", 'A "b"', "c")]
    assert (
        pairs_in(
            'Titolo;;\r\n Treatment ;BASELINE;comparison\r\nNA;"Sì, però\r\nno";Soft\r\n;;\r\nc;"A ""b""";soft\r\n'
        )
        == expected
    )
    assert pairs_in('old\tnew\n"Hi," I said\tb\n', columns={"baseline": "old", "treatment": "new"}) == [
        ("treatment", '"Hi," I said', "b")
    ]


def test_a_column_named_original_is_the_source_only_where_nothing_else_can_be_meant():
    def read(header, show_source, **columns):
        file = InputFile("p.csv", f"{header},baseline,treatment\n7,o,b,t\n".encode())
        (pair,), _ = read_pairs(PairsSpec(file="p.csv", columns=columns), lambda _: iter([file]), show_source)
        return pair.id, pair.source, pair.baseline

    assert read("ID,Original", True) == ("7", "o", "b")
    assert read("ID,Original", False) == ("7", "", "b")
    assert read("ID,Original", True, baseline="original") == ("7", "", "o")
    with pytest.raises(UserError, match="Say which of them"):
        read("source,original", True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("baseline,treatment\na,\n", "row 2: treatment is empty"),
        ("baseline,treatment\nWell, yes,No\n", "row 2: 3 cells"),
        ("comparison,baseline,treatment\nx,a,b\n,c,d\n", "row 3: comparison is empty"),
        ("old,treatment\na,b\n", "no column named baseline .its header reads: old, treatment"),
        ("My outputs\nid,old,new\n1,a,b\n", "its header reads: id, old, new"),
        ("baseline,treatment,baseline\na,b,c\n", "two columns"),
    ],
)
def test_a_broken_pairs_file_names_the_row(content, message):
    with pytest.raises(UserError, match=message):
        pairs_in(content)


def test_the_draft_is_made_without_the_lock_and_dropped_if_the_study_changes_meanwhile(transactional_db, monkeypatch):
    study, draft_study, locked = pairs_study(raters=2), publication.draft_study, []

    def draft_and_change(own):
        draft = draft_study(own)
        locked.append(connection.in_atomic_block)
        Study.objects.update(spec=study.spec | {"evaluation": study.spec["evaluation"] | {"raters": 3}})
        return draft

    monkeypatch.setattr(publication, "draft_study", draft_and_change)
    with pytest.raises(UserError, match="changed just now"):
        publication.publish(study, "test")
    assert (publication.publish(study, "test").spec.raters, locked) == (3, [False, False])
