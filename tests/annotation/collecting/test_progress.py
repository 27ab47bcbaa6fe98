"""A study's stage, and what records a look. Reading never does."""

import io
import json
import zipfile
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from annotation.analysis.looks import queue_due_looks
from annotation.collecting import exclusion
from annotation.collecting.progress import Progress, Stage
from annotation.extension import extend, open_next_wave
from annotation.models import Assignment, Look, Protocol
from annotation.publishing.publication import set_state
from generation.models import Study, Task
from generation.tasks import batches
from generation.tasks.worker import Worker
from tests.annotation.waves import fill, in_waves
from tests.annotators import always
from tests.factories import make_study, model_study_data, pairs_study, person, published

pytestmark = pytest.mark.django_db

PAGES = "/studies/systems/"


def stage():
    return Progress(Protocol.objects.get().study).stage


def pass_minutes(minutes):
    ago = timedelta(minutes=minutes)
    Assignment.objects.update(active_at=F("active_at") - ago, finished_at=F("finished_at") - ago)


def take_part(protocol, count):
    for _ in range(count):
        person(protocol, f"p{protocol.annotators.count()}").start().finish()


def on_the_last_comment_page(**evaluation):
    """Four people have answered the first wave's twenty pages, and the last of them has yet to hand in."""
    protocol = in_waves(layout="together", **evaluation)
    take_part(protocol, 3)
    last = person(protocol, "last").start().answer(5)
    assert last.page.title == "One last step"
    return protocol, last


def recorded():
    """Of each look, whether its wave was complete, and its comparisons' pairs and verdicts."""
    return [
        (look.complete, {row["name"]: (row["n_pairs"], row["mean_verdict"]) for row in look.results})
        for look in Look.objects.all()
    ]


FIRST_LOOK = (True, {"steered": (20, "worse"), "human": (20, "inconclusive")})


def test_the_stages_before_publication(tiny_model):
    study = make_study(model_study_data(tiny_model, strengths=["soft"], max_new_tokens=2))
    assert Progress(study).stage == Stage.WRITING
    batches.queue_missing(study)
    Worker().drain()
    assert Progress(study).stage == Progress(pairs_study()).stage == Stage.PUBLISHING


def test_the_stages_of_a_study_without_waves():
    protocol = published(4, pairs=2, raters=2)
    take_part(protocol, 1)
    working = person(protocol, "working").start().answer(1)
    progress = Progress(protocol.study)
    assert (progress.stage, progress.counts[2:5], progress.wave_status) == (Stage.COLLECTING, (1, 1, 0), None)
    working.finish()
    assert stage() == Stage.FINISHED

    exclusion.exclude(protocol.annotators.first(), "careless", "test")
    assert (stage(), Progress(protocol.study).counts.free) == (Stage.COLLECTING, 1)
    take_part(protocol, 1)
    assert stage() == Stage.FINISHED

    extend(protocol, 2, "more", "test")
    set_state(protocol, Protocol.State.PAUSED, "test")
    assert stage() == Stage.COLLECTING
    set_state(protocol, Protocol.State.OPEN, "test")
    person(protocol, "slow").start().answer(1)
    set_state(protocol, Protocol.State.CLOSED, "test")
    assert stage() == Stage.COLLECTING
    pass_minutes(31)
    queue_due_looks()
    assert (stage(), recorded()) == (Stage.FINISHED, [])


def test_the_stages_of_a_study_in_waves():
    protocol = in_waves(layout="together", pairs=45, questionnaire_size=15)
    for wave, after in enumerate((Stage.BETWEEN_WAVES, Stage.BETWEEN_WAVES, Stage.FINISHED), 1):
        rater = person(protocol, f"wave{wave}").start().answer(14)
        assert (stage(), str(Progress(protocol.study).waves)) == (Stage.COLLECTING, f"wave {wave} of 3")
        rater.answer(1)
        assert (stage(), Look.objects.count()) == (Stage.LOOKING, wave - 1)
        rater.submit()
        assert (stage(), Look.objects.count()) == (after, wave)
        if after == Stage.BETWEEN_WAVES:
            growth = open_next_wave(protocol, "test")
            assert (growth.wave, growth.comparisons, growth.cost.annotators) == (wave + 1, ["human"], 1)

    extend(protocol, 2, "more", "test")
    assert (stage(), Progress(protocol.study).wave_status) == (Stage.COLLECTING, None)
    fill(protocol)
    assert (stage(), Look.objects.count()) == (Stage.FINISHED, 3)


def test_reading_records_no_look_and_shows_no_verdict(admin_client, told, undrawn):
    def read():
        shown = {path: admin_client.get(path).text for path in ("/", PAGES, f"{PAGES}collect/", f"{PAGES}results/")}
        shown |= {name: told(*name.split()) for name in ("results systems", "list", "collect systems")}
        with zipfile.ZipFile(io.BytesIO(admin_client.get(f"{PAGES}export.zip").getvalue())) as export:
            shown |= {name: export.read(name).decode() for name in ("report.html", "results.csv", "results.json")}
        reports = [json.loads(text) for text in (shown["results.json"], told("results", "systems", "--json"))]
        columns = "verdict", "mean_verdict", "conclusion"
        verdicts = {entry[column] for report in reports for entry in report["comparisons"] for column in columns}
        return shown, verdicts

    def saying_worse(shown):
        return {name for name, text in shown.items() if any(s in text for s in ("Worse:", ">worse<", ",worse,"))}

    protocol, _ = on_the_last_comment_page()
    pass_minutes(11)  # so that nothing but the reading could hold the look back
    events = protocol.study.events.count()
    shown, verdicts = read()
    assert (stage(), recorded(), Task.objects.count()) == (Stage.LOOKING, [], 0)
    assert (verdicts, saying_worse(shown), protocol.study.events.count()) == ({None}, set(), events)
    for name in (f"{PAGES}collect/", f"{PAGES}results/", "collect systems"):
        assert "has ended, but its look is not recorded yet" in shown[name]
    assert "not recorded yet" in told("collect", "systems", "next-wave", "--check", ok=False)
    assert recorded() == []

    queue_due_looks()
    shown, verdicts = read()
    assert verdicts == {"worse", "inconclusive"}
    assert saying_worse(shown) == {f"{PAGES}results/", "results systems", "report.html", "results.csv", "results.json"}


def test_the_look_waits_for_the_last_hand_in_and_has_the_correction():
    _, last = on_the_last_comment_page()
    pass_minutes(9)
    queue_due_looks()
    (back,) = [link for link in last.page.links if link.endswith("/5/")]
    last.open(back)
    assert last.answer(1, always("yes")).page.title == "One last step"
    assert recorded() == []

    assert last.submit(comment="Done").code
    steered, _ = Look.objects.get().results
    assert (steered["n_pairs"], steered["answers"]["treatment"]) == (20, {"no": 19, "yes": 1})


def test_the_look_follows_by_itself_once_the_time_to_correct_is_over():
    _, last = on_the_last_comment_page()
    pass_minutes(11)
    queue_due_looks()
    assert recorded() == [FIRST_LOOK]
    queue_due_looks()
    assert last.submit().code
    assert (recorded(), stage()) == ([FIRST_LOOK], Stage.BETWEEN_WAVES)


def test_without_a_comment_page_the_last_answer_hands_in():
    take_part(in_waves(layout="together", ask_comment=False), 4)
    assert recorded() == [FIRST_LOOK]


@pytest.mark.parametrize("action", ["pause", "next-wave", "button"])
def test_a_researchers_action_records_the_look_without_waiting(admin_client, told, action):
    on_the_last_comment_page()
    if action == "button":
        admin_client.post(f"{PAGES}collect/", {"state": "paused"})
    else:
        told("collect", "systems", action)
    assert recorded() == [FIRST_LOOK]


def test_a_closed_study_gets_its_look_when_its_last_person_has_gone_idle(told):
    protocol = in_waves(layout="together")
    take_part(protocol, 3)
    person(protocol, "slow").start().answer(1)
    told("collect", "systems", "close")
    pass_minutes(29)
    queue_due_looks()
    assert (stage(), recorded()) == (Stage.COLLECTING, [])
    pass_minutes(2)
    assert (stage(), recorded()) == (Stage.LOOKING, [])
    queue_due_looks()
    assert stage() == Stage.FINISHED
    assert recorded() == [(False, {"steered": (15, "worse"), "human": (15, "inconclusive")})]


def test_closing_with_a_second_rater_but_no_new_pair_leaves_nothing_due(told):
    protocol = in_waves(layout="together", raters=2)
    take_part(protocol, 4)  # each questionnaire's first rater
    told("collect", "systems", "close")
    early = [(False, FIRST_LOOK[1])]
    assert recorded() == early

    told("collect", "systems", "resume")
    take_part(Protocol.objects.get(), 1)
    told("collect", "systems", "close")
    queue_due_looks()
    assert (stage(), recorded(), Task.objects.count()) == (Stage.FINISHED, early, 0)


def test_a_large_studys_look_is_left_to_a_worker(monkeypatch):
    monkeypatch.setattr("annotation.size.SMALL_ROWS", 10)
    _, last = on_the_last_comment_page()
    assert last.submit().code
    queue_due_looks()
    assert (stage(), list(Task.objects.values_list("kind", "state"))) == (Stage.LOOKING, [("look", "queued")])
    Worker().drain()
    assert (stage(), recorded(), Task.objects.get().state) == (Stage.BETWEEN_WAVES, [FIRST_LOOK], "done")


@pytest.mark.parametrize("ending", ["verdicts", "idle"])
def test_overview_collect_and_results_agree_on_whether_a_study_in_waves_is_final(admin_client, told, ending):
    def final():
        overview, collect, results = (admin_client.get(PAGES + page).text for page in ("", "collect/", "results/"))
        said = {
            "Overview": "Final" in overview,
            "Results": "pay the annotators" in results.lower(),
            "Results' tables": "(interim)" not in results,
            "list": "Final" in told("list"),
            "results": not json.loads(told("results", "systems", "--json"))["interim"],
        }
        if ending == "verdicts":
            said["Collect"] = "The study ended with wave 1 of 3" in collect
        assert len(set(said.values())) == 1, said
        return said["Overview"]

    protocol = in_waves(systems=["plain", "steered"])
    take_part(protocol, 3)
    last = person(protocol, "last").start().answer(1)
    assert not final()
    if ending == "verdicts":
        last.answer(4)
    else:
        admin_client.post(f"{PAGES}collect/", {"state": "closed"})
        assert not final()
    pass_minutes(31)
    assert not final()
    queue_due_looks()
    assert final()


def test_they_agree_when_a_closed_study_becomes_final_by_waiting_alone(admin_client, monkeypatch):
    def final():
        overview, results = (admin_client.get(f"/studies/pairs/{page}").text for page in ("", "results/"))
        return "Final" in overview, "Pay the annotators. The claim is open" in results

    protocol = published(2, raters=2)
    take_part(protocol, 1)
    person(protocol, "slow").start().answer(1)
    admin_client.post("/studies/pairs/collect/", {"state": "closed"})
    assert final() == (False, False)
    later = timezone.now() + timedelta(minutes=31)
    monkeypatch.setattr(timezone, "now", lambda: later)  # since no row changes
    assert final() == (True, True)


def test_a_due_look_names_the_command_that_records_it(told):
    protocol, _ = on_the_last_comment_page()
    assert "ugldstudy collect systems look" in told("results", "systems")
    assert "After wave 1 of 3" in told("collect", "systems", "look")
    told("collect", "systems", "look")
    assert (protocol.looks.count(), protocol.waves.count()) == (1, 0)


def test_a_large_study_can_be_deleted_while_its_look_is_due(admin_client, monkeypatch):
    on_the_last_comment_page()
    monkeypatch.setattr("annotation.size.SMALL_ROWS", 0)
    assert admin_client.post(f"{PAGES}delete/", {"name": "systems"}).status_code == 302
    assert not Study.objects.exists()
