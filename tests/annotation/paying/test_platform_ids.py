"""Ids are planted wherever one can type, and looked for in all that is stored."""

import io

import pytest
from django.core import serializers
from django.db import IntegrityError, connection

from annotation.collecting import amendments, exclusion
from annotation.collecting.claims import STRANGER
from annotation.design.cleaning import leave_out
from annotation.models import Amendment, Annotator, Event, Page, Protocol, Response
from annotation.paying.ledger import build_ledger
from annotation.paying.personal_data import erase_platform_ids
from annotation.paying.prolific.lists import record_status
from annotation.paying.withdrawal import withdraw_annotator
from annotation.publishing.publication import set_state
from generation.presentation.archive import write_zip
from tests.annotation.reading import pay_lists
from tests.annotators import by_text
from tests.factories import person, published, systems_study
from tests.support import unpacked
from ugldstudy.exports.files import export_study

pytestmark = pytest.mark.django_db

PROLIFIC, SESSION, TURK = "5f3a9c0d1e2b4a6f7c8d9e01", "6b1d" * 6, "A2XQ9ZK41LMN7P"


def study(**evaluation):
    return published(**{"rows": 1, "raters": 8, "ask_comment": False} | evaluation)


def finished(protocol, pid, session=None):
    person(protocol, pid, session).start().finish()
    return Annotator.objects.last()


def erase(protocol, **options):
    set_state(protocol, Protocol.State.CLOSED, "test")
    erase_platform_ids(protocol, "test", **options)


def assert_nowhere(protocol, *ids):
    export = io.BytesIO()
    write_zip(export_study(protocol.study), export)
    rows = [row for model in (Protocol, Annotator, Response, Amendment, Event) for row in model.objects.all()]
    everything = (unpacked(export.getvalue()) + serializers.serialize("json", rows).encode()).lower()
    assert [known for known in ids if known.lower().encode() in everything] == []


def test_an_id_is_replaced_wherever_it_is_typed(undrawn, caplog):
    caplog.set_level("INFO", "annotation")
    protocol = study(rows=2, ask_note=True, ask_comment=True)
    writer = person(protocol, PROLIFIC, SESSION).start()
    writer.submit(**by_text(writer.page), note=f"I am {PROLIFIC}")
    writer.answer(1).submit(comment=f"Please pay {PROLIFIC}@email.example")
    exclusion.exclude(finished(protocol, TURK), f"{TURK.lower()} copied from {PROLIFIC} ({SESSION})", "test")
    amendments.withdraw_texts(protocol, Page.objects.first(), f"{TURK} found it rude", "test")

    assert list(Annotator.objects.values_list("comment", "exclusion")) == [
        ("Please pay a001@email.example", ""),
        ("", "a002 copied from a001 (a001)"),
    ]
    assert Response.objects.exclude(note="").get().note == "I am a001"
    assert Amendment.objects.get().reason == "a002 found it rude"
    assert Event.objects.first().text == "Amendment 1 (withdrawal): a002 found it rude"
    assert not any(TURK in record.message for record in caplog.records if record.name.startswith("annotation"))
    erase(protocol)
    assert_nowhere(protocol, PROLIFIC, SESSION, TURK)


def test_an_id_that_is_typed_before_its_owner_arrives_or_after_it_is_erased(undrawn):
    protocol = study(rows=2, ask_comment=True)
    person(protocol, "first1").start().answer(2).submit(comment="my friend 70412 comes later")
    exclusion.exclude(Annotator.objects.get(), f"shares a room with {TURK} and {PROLIFIC}", "test")
    amendment = amendments.withdraw_texts(protocol, Page.objects.first(), f"{TURK} wrote in", "test")
    finished(protocol, TURK)
    assert Annotator.objects.first().exclusion == "shares a room with a002 and [id]"
    connection.check_constraints()
    assert (Amendment.objects.get().reason, Amendment.objects.get().at) == ("a002 wrote in", amendment.at)
    assert Page.objects.filter(withdrawn_by=amendment).count() == 1

    late = finished(protocol, "70412")
    erase(protocol)
    exclusion.exclude(Annotator.objects.get(pk=late.pk), "70412 asked for it", "test")
    assert Annotator.objects.first().comment == "my friend a003 comes later"
    assert Annotator.objects.last().exclusion == "[id] asked for it"
    assert_nowhere(protocol, TURK, PROLIFIC, "70412 ")
    with pytest.raises(IntegrityError, match="cannot change"):
        Amendment.objects.update(reason="another")


@pytest.mark.parametrize(
    ("pid", "typed", "stored"),
    [
        ("4711", "4711, not 47110 or x4711", "a001, not 47110 or x4711"),
        (PROLIFIC, f"?PID%3D{PROLIFIC.upper()}&x", "?PID%3Da001&x"),
        ("mariarossi", "MariaRossi is a colleague", "a001 is a colleague"),
        ("m.r+1@lab.example", "ask m.r+1@lab.example.", "ask a001."),
        ("test", "my own test", "my own test"),
        ("2", "failed 2 attention checks", "failed 2 attention checks"),
        ("a002", "same answers as a002", "same answers as a002"),
        ("participant", STRANGER, STRANGER),
        ("on Prolific", STRANGER, STRANGER),
    ],
)
def test_an_id_is_told_from_the_words_around_it(pid, typed, stored):
    exclusion.exclude(finished(study(), pid), typed, "test")
    assert Annotator.objects.get().exclusion == stored


def test_a_source_is_left_out_without_the_id_from_a_pilot():
    unpublished = systems_study(3)
    leave_out(unpublished, 1, f"{PROLIFIC} reported it", "test")
    assert unpublished.sources.first().left_out == "[id] reported it"


@pytest.mark.parametrize("how", ["erased", "withdrawn"])
def test_an_odd_id_stays_off_the_lists_when_the_others_are_gone(how):
    protocol = study(keep_id_on_withdrawal=False)
    paid = finished(protocol, PROLIFIC)
    record_status(paid, "APPROVED")
    finished(protocol, "test")
    erase(protocol, settled_only=True) if how == "erased" else withdraw_annotator(paid)
    assert [(line.person.platform_id, line.state) for line in build_ledger(protocol).lines] == [
        ("", "paid"),
        ("test", "your decision"),
    ]
    assert pay_lists(protocol) == ([], [])


def test_erasing_makes_no_id_odd():
    protocol = study()
    for pid in ("1001", "1002"):
        record_status(finished(protocol, pid), "APPROVED")
    finished(protocol, "1003"), finished(protocol, PROLIFIC)
    erase(protocol, settled_only=True)
    assert pay_lists(protocol) == (["1003", PROLIFIC], [])


def test_nobody_joins_again_once_their_id_is_erased():
    protocol = study()
    paid = person(protocol, PROLIFIC).start().finish()
    record_status(Annotator.objects.get(), "APPROVED")
    withdraw_annotator(finished(protocol, TURK))
    erase(protocol, settled_only=True)
    erase(Protocol.objects.get())
    set_state(protocol, Protocol.State.OPEN, "test")

    assert paid.start().page.code == protocol.spec.platform.completion_code
    for pid in (PROLIFIC, TURK):
        again = person(protocol, pid)
        again.open()
        assert (again.page.title, again.page.code) == ("You have already started", None)
    assert Annotator.objects.count() == 1
    assert finished(protocol, "newcomer").pseudonym == "a003"
