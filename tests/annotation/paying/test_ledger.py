import re
from datetime import timedelta
from importlib import import_module

import pytest
from django.contrib.auth.models import User
from django.db.models import F

from annotation.analysis.report import study_report
from annotation.models import Annotator, Assignment, Participant, Protocol
from annotation.paying import payments
from annotation.paying.ledger import build_ledger
from annotation.paying.personal_data import erase_platform_ids
from annotation.paying.prolific.lists import record_status
from annotation.paying.roster import build_roster
from annotation.paying.withdrawal import withdraw_annotator
from annotation.planning.cost import cost_of
from annotation.publishing.publication import set_state
from generation.errors import UserError
from tests.annotation.reading import pay_lists
from tests.factories import person, published

pytestmark = pytest.mark.django_db

PAGE = "/studies/pairs/collect/prolific/"


def study(**evaluation):
    """One pair, for £3.00."""
    return published(**{"rows": 1, "raters": 12, "pay": {"minutes": 20}, "ask_comment": False} | evaluation)


def finished(protocol, pid=None, session=None):
    person(protocol, pid, session).start().finish()
    return Annotator.objects.last()


def states(protocol):
    return [(line.state, line.due, line.paid) for line in build_ledger(protocol).lines]


@pytest.fixture
def editor(client):
    client.force_login(User.objects.create_superuser("ada"))
    return client


def test_everyone_who_began_is_on_the_page_once(editor):
    protocol = study(attention_checks=2)
    finished(protocol, "sound")
    finished(protocol)
    withdraw_annotator(finished(protocol, "leaver"))
    finished(protocol, "careless").assignments.get().responses.filter(page=None).update(passed=False)
    record_status(finished(protocol, "approved"), "APPROVED")
    record_status(finished(protocol, "rejected"), "REJECTED")
    finished(protocol, "x,9.99")
    person(protocol, "working").start()
    person(protocol, "quitter").start()
    withdraw_annotator(Annotator.objects.last())

    html = editor.get(PAGE).text
    rows = re.findall(r"<tr>(.*?)</tr>", html[html.index('id="ledger"') : html.index("For those ticked")], re.DOTALL)
    assert sorted(" ".join(re.sub("<.*?>", " ", row).split()) for row in rows[1:]) == [
        "a001 sound owed finished £3.00 £0.00",
        "a002 – owed finished; came without a platform id £3.00 £0.00",
        "a003 leaver owed finished, then withdrew £3.00 £0.00",
        "a004 careless your decision finished; may be refused: failed attention checks £3.00 £0.00",
        "a005 approved paid finished; approved on Prolific £0.00 £3.00",
        "a006 rejected nothing owed finished; rejected on Prolific £0.00 £0.00",
        "a007 x,9.99 your decision finished; the id does not look like the platform&#x27;s, so it is on no list "
        "£3.00 £0.00",
        "a008 working nothing owed still answering £0.00 £0.00",
        "a009 quitter nothing owed withdrew before finishing £0.00 £0.00",
    ]
    assert "£9.00 is owed to 3 annotators. £6.00 for 2 annotators waits for your decision. £3.00 has been paid." in html
    assert pay_lists(protocol) == (["sound", "leaver"], [])
    assert [entry.line.state for entry in build_roster(protocol)][3] == "paid"


def test_a_full_study_costs_what_was_planned():
    protocol = study(raters=2, pay={"minutes": 7, "hourly": 12.5, "currency": "USD", "fee": 0.333, "vat": 0})
    finished(protocol, "p"), finished(protocol, "q")
    ledger = build_ledger(protocol)
    assert (ledger.total, cost_of(protocol).total) == (2 * 146, pytest.approx(2.92 * 1.333))
    assert ledger.against_plan.count("$3.89 with fees") == 2


@pytest.mark.parametrize("pid", ["a,b", "a;b", "a b", "=1+1", "-1", 'a"b', "ａ"])
def test_an_id_that_is_not_plain_is_on_no_list_even_once_it_is_to_be_paid(pid):
    protocol = study()
    record_status(finished(protocol, pid), "TIMED-OUT")
    payments.decide(protocol, [1], Participant.Decision.PAY, "test")
    assert (states(protocol), pay_lists(protocol)) == ([("owed", 300, 0)], ([], []))
    assert "odd id" in build_roster(protocol)[0].flags


def test_among_prolifics_ids_another_shape_and_a_preview_wait_for_a_decision():
    protocol = study()
    finished(protocol, "5e" + "1" * 22, "a" * 24)
    finished(protocol, "test")
    finished(protocol, "b" * 24, "0k3j9x2m1q8z")
    assert [state for state, *_ in states(protocol)] == ["owed", "your decision", "your decision"]
    assert pay_lists(protocol) == (["5e" + "1" * 22], [])


def test_marking_a_list_pays_those_shown_once(editor):
    protocol = study()
    finished(protocol, "early")
    record_status(finished(protocol, "late"), "TIMED-OUT")
    Assignment.objects.update(started_at=F("finished_at") - timedelta(minutes=30))
    assert pay_lists(protocol) == (["early"], ["early,1.50", "late,4.50"])
    approvals, bonuses = re.findall(r'type="hidden" name="lines" value="(.*?)"', editor.get(PAGE).text)

    finished(protocol, "newcomer")  # while the page is open
    for shown in (bonuses, bonuses, approvals, approvals):
        editor.post(PAGE, {"action": "paid", "lines": shown})
    assert states(protocol) == [("paid", 0, 450), ("paid", 0, 450), ("owed", 450, 0)]
    record_status(Annotator.objects.get(number=1), "APPROVED")
    record_status(Annotator.objects.get(number=1), "TIMED-OUT")  # from an old export
    record_status(Annotator.objects.get(number=2), "AWAITING REVIEW")
    assert pay_lists(protocol) == (["newcomer"], ["newcomer,1.50"])

    editor.post(PAGE, {"action": "undo", "lines": bonuses})
    assert states(protocol)[:2] == [("owed", 150, 300), ("owed", 450, 0)]
    for nonsense in ("", "1:1", "1:1:" + "9" * 30):
        assert "Tick at least one" in editor.post(PAGE, {"action": "paid", "lines": nonsense}, follow=True).text


def test_an_approval_that_cannot_have_gone_through_is_not_taken_for_pay(run):
    protocol = study()
    annotator = finished(protocol, "p")
    assert run("prolific", "pairs", "approve-list", "--mark-paid").split() == ["p"]
    assert (states(protocol), pay_lists(protocol)) == ([("paid", 0, 300)], ([], []))
    record_status(annotator, "TIMED-OUT")
    assert states(protocol) == [("your decision", 300, 0)]
    run("collect", "pairs", "owed", "p")
    assert run("prolific", "pairs", "bonus-list", "--mark-paid").split() == ["p,3.00"]
    assert re.search(r"a001 +p +paid .* £0.00 +£3.00", run("collect", "pairs", "ledger"))


def test_pay_is_refused_only_where_there_is_a_doubt():
    protocol = study()
    finished(protocol), finished(protocol, "sound")
    with pytest.raises(UserError, match="a002 finished and gave no grounds"):
        payments.decide(protocol, [1, 2], Participant.Decision.REFUSE, "test")
    assert states(protocol) == [("owed", 300, 0)] * 2
    payments.decide(protocol, [1], Participant.Decision.REFUSE, "test")
    assert states(protocol)[0] == ("nothing owed", 0, 0)


def test_someone_still_answering_when_ids_are_erased_gets_the_code_and_is_owed(editor):
    protocol = study()
    record_status(finished(protocol, "paid"), "APPROVED")
    finished(protocol, "unpaid")
    slow = person(protocol, "slow").start()
    set_state(protocol, Protocol.State.CLOSED, "test")
    editor.post(PAGE, {"action": "erase", "confirm": "on"})
    assert list(Annotator.objects.values_list("platform_id", flat=True)) == ["", "unpaid", "slow"]

    assert erase_platform_ids(protocol, "test") == 2
    assert slow.open().title == "Pair 1 of 1"
    assert slow.finish().page.code == protocol.spec.platform.completion_code
    assert "Return to Prolific" in slow.page.html
    assert states(protocol) == [("paid", 0, 300), ("owed", 300, 0), ("owed", 300, 0)]


def test_those_whom_the_first_release_deleted_have_a_line_once_upgraded(run):
    protocol = study()
    for pid in "pqr":
        finished(protocol, pid)
    Annotator.objects.exclude(number=2).delete()
    protocol.log("annotator", "An annotator withdrew, and their data was deleted")
    protocol.log(
        "annotator", "An annotator withdrew, and their data was deleted; they had finished, and are due their pay"
    )
    import_module("annotation.migrations.0008_whole_plans")._record_withdrawals(Protocol.objects.get())
    assert states(protocol) == [("owed", 300, 0), ("owed", 300, 0), ("nothing owed", 0, 0)]
    run("collect", "pairs", "paid", "a001")
    assert states(protocol) == [("paid", 0, 300), ("owed", 300, 0), ("nothing owed", 0, 0)]


def test_a_pseudonym_comes_before_a_platform_id(run):
    protocol = study()
    finished(protocol, "a002"), finished(protocol, "other")
    run("collect", "pairs", "exclude", "a002", "--reason", "why")
    assert list(Annotator.objects.values_list("exclusion", flat=True)) == ["", "why"]


def test_a_closed_study_is_final_on_every_page_at_once_and_cannot_be_paused(editor):
    protocol = study()
    finished(protocol, "p")
    slow = person(protocol, "slow").start()
    editor.post("/studies/pairs/collect/", {"state": "closed"})
    stale = editor.post("/studies/pairs/collect/", {"state": "paused"}, follow=True).text
    assert ("nothing to pause" in stale, ">Pause<" in stale, Protocol.objects.get().state) == (True, False, "closed")

    def final():
        return "Final" in editor.get("/studies/pairs/").text, not study_report(Protocol.objects.get()).interim

    assert final() == (False, False)
    slow.finish()
    assert final() == (True, True)
