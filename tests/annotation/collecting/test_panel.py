"""Named raters with personal links."""

import json
import random
import re
from collections import Counter
from datetime import timedelta
from itertools import pairwise

import pytest
from django.contrib.auth.models import User
from django.db.models import F
from django.utils.html import strip_tags

from annotation.collecting.handover import find_panelist, hand_over
from annotation.collecting.progress import Progress
from annotation.extension import open_next_wave
from annotation.models import Assignment, Protocol, Seat
from annotation.paying.ledger import build_ledger
from annotation.publishing.publication import publish
from annotation.rehearsal import rehearse
from annotation.removal import delete_study
from annotation.simulated_people import Crowd
from generation.errors import UserError
from tests.annotators import Person, always, by_text
from tests.factories import InProcess, published, systems_study
from ugldstudy.backups.backup import back_up
from ugldstudy.backups.restore import restore
from ugldstudy.models import Member
from ugldstudy.studies.snapshot import settings_of

pytestmark = pytest.mark.django_db
FIVE = ["Anna Rossi", "ben", "Zoë", "Mark", "李明"]


def stored():
    return Protocol.objects.get(simulated=False)


def on_a_new_device(name):
    return Person(find_panelist(stored(), name).link, transport=InProcess()).start()


def work(visitor, judge=by_text):
    while visitor.finish(judge).page.hidden:  # the button that leads to the next questionnaire
        visitor.submit()
    return visitor


def test_five_people_finish_three_systems_over_several_sittings(run, undrawn, tmp_path):
    publish(systems_study(20, panel=FIVE, questionnaire_size=10, show_source=True), "test")
    assert [line.split("\t")[0] for line in run("collect", "systems", "links").splitlines()] == FIVE
    for name in FIVE:
        first = on_a_new_device(name).answer(3)
        assert "Pages left for you: 37 " in first.page.html
        Assignment.objects.update(active_at=F("active_at") - timedelta(days=40))
    for name in FIVE:
        second = on_a_new_device(name)
        assert second.page.title == "Pair 4 of 10"
        assert "nothing more for you" in work(second).page.html
        assert not re.search(r"(?i)prolific|\bpay\b|paid|\bcode\b", strip_tags("".join(p.html for p in second.seen)))
    run("collect", "systems", "exclude", "ben", "--reason", "Anna says that BEN guessed, as 李明 saw")
    assert "40 pages of ben cannot be rated" in run("collect", "systems")
    run("collect", "systems", "restore", "ben")
    assert re.search(r"Zoë +a00\d +done +(fast)? +40 +0 +100", run("collect", "systems"))
    report = json.loads(run("results", "systems", "--json"))
    assert [(own["n_pairs"], own["rate_baseline"], own["rate_treatment"]) for own in report["comparisons"]] == [
        (20, 0.8, 0.5),
        (20, 0.8, 1.0),
    ]
    for annotator in stored().annotators.all():
        sources = [r.page.source_text for own in annotator.assignments.all() for r in own.responses.order_by("number")]
        places = sorted((source, place) for place, source in enumerate(sources))
        assert min(b[1] - a[1] for a, b in pairwise(places) if a[0] == b[0]) >= 10

    run("collect", "systems", "exclude", "Zoë", "--reason", "Anna says that zoë guessed, as 李明 and Quentin saw")
    run("collect", "systems", "hand-over", "Zoë", "--to", "Quentin", "--reason", "Rossi asked ben")
    run("export", "systems", "--out", tmp_path / "out")
    for path in (tmp_path / "out").rglob("*.*"):
        text = path.read_text(errors="ignore") if path.suffix not in (".xlsx", ".pdf") else ""
        assert not re.search(r"(?i)anna\b|rossi\b|\bben\b|zoë|李明|quentin", text), path.name
    assert "a panel of 5" in (tmp_path / "out/methods.txt").read_text()


@pytest.mark.parametrize("seed", range(4))
def test_work_is_dealt_evenly_and_nobody_gets_a_page_twice(seed):
    rng = random.Random(seed)
    names = [f"n{i}" for i in range(rng.randint(3, 7))]
    publish(systems_study(rng.randint(9, 30), panel=names, raters=rng.randint(1, 3), questionnaire_size=4), "test")
    seats = list(Seat.objects.values_list("panelist__name", "questionnaire", "questionnaire__page_set"))
    assert len(set(seats)) == len(seats)
    for page_set in {None, *(seat[2] for seat in seats)}:
        loads = Counter(name for name, _, own in seats if page_set in (None, own))
        assert max(loads.values()) - min(loads[name] for name in names) <= 1


@pytest.mark.parametrize(
    ("evaluation", "message"),
    [
        ({"raters": 3}, "to 2 or fewer, or name 1 more"),
        ({"raters": 1, "overlap": 2}, "Name 1 more, or set overlap to 0"),
        ({"panel": ["Anna", " anna"]}, "on the panel twice"),
    ],
)
def test_a_plan_that_the_panel_cannot_finish_is_refused(evaluation, message):
    with pytest.raises(UserError, match=message):
        published(**{"panel": ["a", "b"]} | evaluation)


def test_a_leaked_link_is_replaced_and_the_work_stays(admin_client):
    protocol = published(panel=["anna", "ben"])
    leaked = on_a_new_device("anna").answer(2)
    last_page = leaked.page.url
    admin_client.post("/studies/pairs/collect/panel/", {"action": "new-link", "person": "anna"})
    assert (leaked.open().status, leaked.open(last_page).status) == (404, 404)
    assert on_a_new_device("anna").page.title == "Pair 3 of 4"
    assert "personal link" in Person(protocol.link, transport=InProcess()).open().html


def test_a_leavers_work_goes_to_a_newcomer_and_back(admin_client):
    def give(person, heir):
        form = {"action": "hand-over", "person": person, "heir": heir, "reason": "ill"}
        return admin_client.post("/studies/pairs/collect/panel/", form, follow=True).text

    published(6, panel=["anna", "ben"], questionnaire_size=2)
    (anna := on_a_new_device("anna").finish()).submit()
    anna.answer(1)
    assert "the panel would have fewer" in give("anna", "")
    assert "2 questionnaires of theirs went to a003" in give("anna", "carl")
    assert "handed over already" in give("anna", "carl")
    assert "nothing more for you" in on_a_new_device("anna").page.html
    give("carl", "Anna")
    assert on_a_new_device("anna").page.title == "Pair 2 of 2"
    for name in ("anna", "ben"):
        work(on_a_new_device(name))
    assert not Progress(stored().study).interim


def test_the_others_share_the_work_of_someone_who_withdrew():
    published(8, panel=["anna", "ben", "carl"], raters=2, questionnaire_size=2)
    visitor = on_a_new_device("anna").finish()
    visitor.open(next(link for link in visitor.page.links if "withdraw" in link))
    visitor.submit(action="withdraw")
    assert on_a_new_device("anna").page.title == "Your data has been deleted"
    hand_over(find_panelist(stored(), "anna"), "", "withdrew", "test")
    assert Counter(Seat.objects.values_list("panelist__name", flat=True)) == {"ben": 4, "carl": 4}


def test_waves_and_checks_and_pay():
    published(
        8, panel=["anna", "ben"], looks=2, questionnaire_size=2, attention_checks=1, pay={"hourly": 30, "minutes": 4}
    )
    for wave in (1, 2):
        for name in ("anna", "ben"):
            work(on_a_new_device(name), lambda page: (by_text if "select" in page.legends[0] else always("yes"))(page))
        if wave == 1:
            assert "4 more questionnaires" in open_next_wave(stored(), "test").announcement
    assert Counter(map(len, Assignment.objects.values_list("items", flat=True))) == {3: 2, 2: 6}
    Assignment.objects.update(started_at=F("started_at") - timedelta(days=3))
    assert sorted((line.name, line.due) for line in build_ledger(stored()).lines) == [("anna", 800), ("ben", 800)]


def test_the_usual_rate_stays_set_for_a_panel():
    paid, unpaid = (published(name=f"s{len(pay)}", panel=["a"], pay=pay).study for pay in ({"hourly": 9}, {}))
    assert [settings_of(study)["evaluation"]["pay"] for study in (paid, unpaid)] == [{"hourly": 9}, {}]


def test_a_rehearsal_replaces_whoever_fails_the_checks():
    study = systems_study(12, panel=FIVE[:3], questionnaire_size=3, looks=2, gold=None)
    protocol = rehearse(study, Crowd(careless=0.3, seed=1), "test")
    assert not Progress(protocol.study).interim
    assert protocol.panelists.filter(has_left=True).count() == protocol.annotators.exclude(exclusion="").count() > 0
    assert not protocol.panelists.filter(name__in=FIVE).exists()


def test_only_editors_see_the_links_and_a_backup_keeps_them(client, admin_client, tmp_path, transactional_db):
    protocol = published(panel=["anna", "ben"])
    link = on_a_new_device("anna").answer(1).link
    client.force_login(viewer := User.objects.create_user("vi"))
    Member.objects.create(study=protocol.study, user=viewer, role=Member.Role.VIEWER)
    assert [link in own.get("/studies/pairs/collect/").text for own in (client, admin_client)] == [False, True]
    back_up(tmp_path / "backup.zip")
    delete_study(protocol.study)
    restore(tmp_path / "backup.zip")
    assert Person(link, transport=InProcess()).open().title == "Pair 2 of 4"


def test_the_pre_flight_check_says_when_a_panel_needs_more_people(told):
    systems_study(400, panel=["anna", "ben"], measure="share")
    assert "More people would help more" in told("publish", "systems", "--check")


def test_the_finished_work_of_a_leaver_can_be_handed_over_once_they_are_excluded(run):
    published(4, panel=["anna", "ben"], questionnaire_size=2)
    on_a_new_device("anna").finish()
    on_a_new_device("ben").answer(1)
    run("collect", "pairs", "hand-over", "anna", "--to", "carl", "--reason", "ill")
    for name in ("anna", "ben"):
        run("collect", "pairs", "exclude", name, "--reason", "guessed")
    assert "nothing more for you" in on_a_new_device("ben").page.html
    run("collect", "pairs", "hand-over", "anna", "--to", "carl", "--reason", "guessed")
    assert Counter(Seat.objects.values_list("panelist__name", flat=True)) == {"ben": 2, "carl": 2}
