"""Setting up when something goes wrong, or someone changes their mind."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile as File
from django.test import Client

from annotation.design.evaluation import evaluation_of
from annotation.publishing.publication import publish
from generation.models import Condition, Study, Task, Text
from generation.tasks import batches
from generation.tasks.worker import Worker
from tests.factories import SENTENCES, make_study, model_study_data, pairs_study
from tests.filling import errors, send
from ugldstudy.models import Setup, Upload

pytestmark = pytest.mark.django_db

SETTINGS = "/studies/tiny/settings/"


@pytest.fixture
def draft(admin_client):
    page = admin_client.post("/new/", {"preset": "simple"}, follow=True)
    inputs = {"sources__paste": "\n".join(SENTENCES), "lexicon__paste": "the\nhouse", "lexicon__inflect": []}
    return send(admin_client, page, name="mine", **inputs)


def test_a_corpus_is_blamed_for_its_own_fault(admin_client, draft):
    def corpora(lay):
        expert = File("texts.txt", b"The infarct.\nA stenosis.")
        jargon = {"lexicon__kind": "expert", "generation__variants": []}
        return errors(send(admin_client, draft, lexicon__expert=expert, lexicon__lay=lay, **jargon))

    assert "PDF" in corpora(File("texts.pdf", b"%PDF-1.7\n1 0 obj"))["lexicon-lay"][0]
    assert "expert texts again" in corpora(File("copy.txt", b"The infarct.\nA stenosis."))["lexicon-lay"][0]


def test_a_lexicon_that_misses_the_sources_is_warned_of(admin_client, draft):
    assert "lexicon covers" not in draft.text
    page = send(admin_client, draft, lexicon__paste="Haus\nWasser", action="create")
    for shown in (page, admin_client.get("/studies/mine/review/lexicon/")):
        assert "Warning: the lexicon covers only 0% of the sources" in shown.text


def test_creating_twice_and_going_back_lead_to_the_one_study(admin_client, draft):
    pages = [send(admin_client, draft, action="create") for _ in range(2)]
    pages.append(admin_client.get(draft.request["PATH_INFO"], follow=True))
    assert [page.request["PATH_INFO"] for page in pages] == ["/studies/mine/"] * 3
    assert (Study.objects.count(), Upload.objects.count()) == (1, 0)
    assert "Still being set up" not in admin_client.get("/").text


def test_a_draft_is_deleted_by_its_maker_alone(admin_client, draft, django_user_model):
    address, other = f"{draft.request['PATH_INFO']}delete/", Client()
    other.force_login(django_user_model.objects.create_user("other"))
    other.post(address)
    assert Setup.objects.exists()
    assert [admin_client.post(address).url for _ in range(2)] == ["/", "/"]
    assert (Setup.objects.count(), Upload.objects.count()) == (0, 0)


def test_a_stale_page_says_so_and_undoes_nothing(admin_client):
    study = make_study(model_study_data("owner/model"))
    stale = admin_client.get(SETTINGS)
    admin_client.post("/studies/tiny/review/", {"condition": Condition.objects.get(strength="soft").pk})
    page = send(admin_client, stale, title="New")
    assert "changed elsewhere" in errors(page)[""][0]
    assert Study.objects.get().title == study.title
    for _ in range(2):  # a double click
        assert "settings are saved" in send(admin_client, page).text
    study = Study.objects.get()
    assert (study.title, [chosen.strength for chosen in evaluation_of(study).comparisons]) == ("New", ["soft"])


def test_a_page_from_before_publication_changes_no_plan(admin_client):
    study = pairs_study()
    stale = admin_client.get("/studies/pairs/settings/")
    publish(study, "test")
    assert "was published after" in errors(send(admin_client, stale, evaluation__contact="me"))[""][0]


def test_saving_changes_only_what_was_edited(admin_client):
    data = model_study_data(
        "owner/model", top_k=3, strengths=["strong", "soft"], custom_strengths={"a": {"alpha": 0.2}}
    )
    data["scoring"] = {"model": ""}
    data["evaluation"] = {
        "trim": ["quotes"],
        "platform": {"return_url": ""},
        "attention_question": "yes_no",
        "questions": [{"name": "simple", "kind": "slider", "goal": "describe"}, {"name": "preferred", "tie": False}],
        "gold": [{"good": "a", "bad": "b", "explanation": "kept"}],
    }
    expected = make_study(data).spec
    send(admin_client, admin_client.get(SETTINGS), evaluation__gold__1__bad="c", evaluation__questions__1__low="hard")
    expected["evaluation"]["gold"][0]["bad"], expected["evaluation"]["questions"][0]["low"] = "c", "hard"
    assert Study.objects.get().spec == expected

    own = {f"generation-custom_strengths-{n}-{key}": value for n, key, value in [(2, "name", "b"), (2, "alpha", "0.4")]}
    send(admin_client, admin_client.get(SETTINGS), generation__custom_strengths__1__remove="on", **own)
    assert Study.objects.get().generation.strengths == ["strong", "soft", "b"]


def test_the_economical_design_has_no_waves_when_the_first_question_is_only_described(admin_client):
    pairs_study(300, questions=[{"name": "simple", "goal": "describe"}])
    send(admin_client, admin_client.get("/studies/pairs/settings/"), evaluation__design="economical")
    evaluation = evaluation_of(Study.objects.get())
    assert (evaluation.raters, evaluation.looks, evaluation.questions[0].goal) == (1, 1, "describe")


def test_queued_texts_stay_queued_when_the_grid_grows(admin_client):
    batches.queue_missing(make_study(model_study_data("owner/model")))
    send(admin_client, admin_client.get(SETTINGS), generation__strengths=["soft", "medium", "strong"])
    queued = {
        number for task in Task.objects.filter(kind="write", state="queued") for number in task.arguments["conditions"]
    }
    assert queued == set(Condition.objects.values_list("id", flat=True))
    assert len(queued) == 4


@pytest.mark.database
def test_a_task_with_its_own_prompt_is_added_later_and_texts_are_found_in_any_case(admin_client, tiny_model):
    batches.queue_missing(make_study(model_study_data(tiny_model)))
    Worker().drain()
    page = admin_client.get(SETTINGS)
    assert (
        "Texts exist"
        in errors(send(admin_client, page, generation__prompts__paraphrase="Say {source}"))[
            "generation-prompts-paraphrase"
        ][0]
    )
    send(admin_client, page, generation__tasks=["paraphrase", "continue"], generation__prompts__continue="On: {source}")
    assert Study.objects.get().generation.prompts["continue"] == "On: {source}"

    Text.objects.update(text="nothing")
    Text.objects.filter(pk=Text.objects.first().pk).update(text="Ärzte der Straße, ΟΔΟΣ, Москва, İzmir")
    for query in ("ärzte", "STRASSE", "οδος", "МОСКВА", "izmir"):
        assert len(admin_client.get("/studies/tiny/review/outputs/", {"q": query}).context["rows"]) == 1, query


def test_a_worker_checks_each_model_at_once(admin_client, tiny_model, tmp_path):
    data = model_study_data(tiny_model)
    data["models"].append({"name": "empty", "id": str(tmp_path)})
    make_study(data)
    page = send(admin_client, admin_client.post("/new/", {"copy": "tiny"}, follow=True))
    assert "cannot be checked yet" in page.text
    Worker().drain()
    checks = admin_client.get(f"{page.request['PATH_INFO']}?models").text
    assert f"A worker has opened {tiny_model}" in checks
    assert f"{tmp_path}&quot; could not be loaded" in checks
    send(admin_client, page)
    assert list(Task.objects.values_list("state", flat=True)) == ["done", "queued"]


def test_a_mistyped_number_is_refused_and_a_decimal_comma_is_read(admin_client):
    study = pairs_study(name="tiny", pay={"hourly": 12})
    page = admin_client.get(SETTINGS)
    assert 'type="number"' not in page.text  # a browser sends nothing for what it cannot read in one
    refused = send(admin_client, page, evaluation__pay__hourly="12-15", evaluation__attention_checks="2-3")
    assert errors(refused).keys() == {"evaluation-pay-hourly", "evaluation-attention_checks"}
    send(admin_client, page, evaluation__pay__hourly="9,50")
    assert evaluation_of(Study.objects.get(pk=study.pk)).pay.hourly == 9.5


def test_a_file_and_pasted_text_are_both_kept_until_one_is_chosen(admin_client, draft):
    both = send(admin_client, draft, sources__file=File("mine.txt", b"One more sentence.\nAnd another one."))
    assert "There is a file too" in errors(both)["sources-paste"][0]
    assert "mine.txt: 2 sources" in send(admin_client, both, sources__paste="").context["readings"][0]
    assert "pasted text.txt: 6 sources" in send(admin_client, both, sources__prefer_paste="on").context["readings"][0]


def test_single_words_are_taken_once_the_advice_is_followed(admin_client, draft):
    refused = send(admin_client, draft, sources__paste="house\nboat\nbridge")
    assert "“Fewest words in a sentence” to 1" in errors(refused)["sources-file"][0]
    assert not errors(send(admin_client, refused, sources__min_words="1"))


def test_a_system_that_is_added_later_is_matched_by_id(admin_client, tmp_path):
    (tmp_path / "s.csv").write_text("qid,text\n" + "".join(f"q{n},{text}\n" for n, text in enumerate(SENTENCES)))
    systems = [{"name": name, "texts": SENTENCES} for name in "ab"]
    study = make_study({"name": "ids", "sources": {"file": str(tmp_path / "s.csv")}, "systems": systems})
    late = File("late.csv", b"qid,text\nq3,The house was sold.\nq0,The bridge was built.\n")
    send(admin_client, admin_client.get("/studies/ids/systems/"), systems__1__name="late", systems__1__file=late)
    texts = study.systems.get(name="late").texts.values_list("source__number", "text")
    assert dict(texts) == {1: "The bridge was built.", 4: "The house was sold."}
