"""The set-up form, filled in as a browser would: starting from the values on the page."""

import re

import pytest
import tomli_w
from django.core.files.uploadedfile import SimpleUploadedFile as File

from annotation.design.evaluation import evaluation_of
from annotation.design.ready_made import stored_pairs
from generation.models import Study
from tests.factories import fill_seats, make_study, model_study_data, pairs_study, published
from tests.filling import errors, send
from tests.publishing import press_publish
from tests.support import ROOT
from ugldstudy.studies.snapshot import snapshot
from ugldstudy.studies.study_file import check_study_file

pytestmark = pytest.mark.django_db


def test_the_jargon_preset_keeps_its_uploads_through_an_error(admin_client):
    page = admin_client.post("/new/", {"preset": "jargon"}, follow=True)
    lay = [File("a.txt", b"the heart"), File("b.txt", b"the pain")]
    page = send(
        admin_client,
        page,
        name="j",
        sources__paste="One two.\r\nThree four.",
        lexicon__expert=File("a.txt", b"the infarct"),
        lexicon__lay=lay,
        evaluation__pairs="3",
    )
    assert list(errors(page)) == ["evaluation-pairs"]
    page = send(admin_client, page, evaluation__pairs="")
    assert (page.context["prepared"].wordlist.entries, Study.objects.count()) == (["infarct"], 0)
    send(admin_client, page, action="create")
    study = Study.objects.get()
    assert (study.generation.direction, study.generation.variants, study.sources.count()) == ("against", ["dynamic"], 2)
    assert study.members.get().get_role_display() == "Owner"


def test_pairs_pasted_from_a_spreadsheet(admin_client):
    page = admin_client.post("/new/", {"preset": "pairs"}, follow=True)
    assert "Nothing has been uploaded" in send(admin_client, page, name="p").context["form"].errors["pairs-file"][0]
    send(
        admin_client,
        page,
        name="p",
        pairs__paste="old\ttreatment\r\nA, b\tC",
        pairs__columns__baseline="old",
        evaluation__questions__1__choice="natural",
        evaluation__questions__3__choice="preferred",
        action="create",
    )
    study = Study.objects.get()
    assert [(pair["baseline"], pair["treatment"]) for pair in stored_pairs(study)] == [("A, b", "C")]
    assert [question["kind"] for question in study.spec["evaluation"]["questions"]] == ["scale", "preference"]


def test_a_copy_and_an_unchanged_form_keep_every_setting(admin_client, tiny_model):
    data = model_study_data(
        tiny_model,
        variants=["renorm", "topk"],
        prompts={"paraphrase": "Say {source}\n"},
        custom_strengths={"mine": {"alpha": 0.1}},
        top_p=0.8,
    )
    data["lexicon"] = {"words": ["go", "May"], "inflect": True, "exclude": ["went"], "tokens": "first"}
    data["evaluation"] = {
        "ask_comment": False,
        "questions": [{"name": "own", "kind": "scale", "text": "How {n}?", "goal": "describe"}],
        "attention_question": "yes_no",
        "gold": [{"good": "a", "bad": "b"}],
        "consent": "Two\nlines\n",
        "pay": {"hourly": 8, "fee": 0.3},
    }
    original = check_study_file(snapshot(make_study(data)))
    send(admin_client, admin_client.post("/new/", {"copy": "tiny"}, follow=True), action="create")
    assert b"settings are saved" in send(admin_client, admin_client.get("/studies/tiny/settings/")).content
    for name in ("tiny", "tiny-copy"):
        assert check_study_file(snapshot(Study.objects.get(name=name)) | {"name": "tiny"}) == original


def test_a_copy_has_no_participants(admin_client):
    fill_seats(published(), 1)
    send(admin_client, admin_client.post("/new/", {"copy": "pairs"}, follow=True), action="create")
    press_publish(admin_client, admin_client.get("/studies/pairs-copy/publish/"))
    copy = Study.objects.get(name="pairs-copy")
    assert (len(stored_pairs(copy)), copy.protocol.annotators.count()) == (4, 0)


def test_an_uploaded_study_file_sees_only_what_came_with_it(admin_client, tiny_model):
    def upload(path, model, *beside):
        data = model_study_data(model) | {"sources": {"file": path}}
        page = admin_client.post(
            "/new/", {"files": [File("s.toml", tomli_w.dumps(data).encode()), *beside]}, follow=True
        )
        return send(admin_client, page)

    on_the_server = str(ROOT / "ugldstudy/demo/sentences.txt")
    assert list(upload(on_the_server, "owner/model").context["form"].errors) == ["sources-file"]
    mine = File("sentences.txt", b"My own.")
    assert upload(on_the_server, "owner/model", mine).context["prepared"].sources == ["My own."]
    for folder in (tiny_model, "../x", "ugldstudy/demo"):
        assert list(upload("s.txt", folder, File("s.txt", b"One.")).context["form"].errors) == ["models-1-id"]


def test_a_scoring_model_cannot_be_a_folder_of_the_servers(admin_client):
    data = {"name": "p", "pairs": {"rows": [{"baseline": "a", "treatment": "b"}]}, "scoring": {"model": str(ROOT)}}
    page = admin_client.post("/new/", {"files": File("s.toml", tomli_w.dumps(data).encode())}, follow=True)
    assert list(errors(send(admin_client, page, action="create"))) == ["scoring-model"]


def test_another_model_does_not_inherit_the_old_ones_name_or_revision(admin_client):
    data = model_study_data("owner/old")
    data["models"][0]["revision"] = "abc"
    make_study(data)
    send(admin_client, admin_client.get("/studies/tiny/settings/"), models__1__id="owner/New")
    assert list(Study.objects.get().language_models.values_list("name", "revision")) == [("new", "")]


def test_own_questions_and_checks_need_no_study_file(admin_client):
    page = admin_client.post("/new/", {"preset": "pairs"}, follow=True)
    typed = {
        "design": "paper",
        "questions-1-choice": "scale",
        "questions-1-name": "easy",
        "questions-1-points": "7",
        "questions-1-low": "hard",
        "questions-1-good": "low",
        "questions-1-goal": "better",
        "automatic_gold": [],
        "questions-2-choice": "preference",
        "questions-2-text": "Which is better?",
        "questions-2-low": "left over from another choice",
        "practice-2-good": "Fine.",
        "practice-2-bad": "Not.",
        "comprehension-question": "What?",
        "comprehension-options": "This\r\n\r\n That",
        "comprehension-answer": "That",
    }
    form = {f"evaluation-{name}": value for name, value in typed.items()}
    page = send(admin_client, page, name="p", pairs__paste="baseline,treatment\na,b", **form)
    assert errors(page) == {"evaluation-questions-1-text": ["Write the question."]}
    send(admin_client, page, evaluation__questions__1__text="How easy is text {n}?", action="create")
    assert evaluation_of(Study.objects.get()).model_dump(exclude_defaults=True) == {
        "questionnaire_minutes": 45,
        "questions": [
            {"name": "easy", "kind": "scale", "text": "How easy is text {n}?", "points": 7, "low": "hard"}
            | {"good": "low", "goal": "better"},
            {"name": "question-2", "kind": "preference", "text": "Which is better?", "tie": True, "goal": "better"},
        ],
        "gold": [],
        "practice": [{"good": "Fine.", "bad": "Not."}],
        "comprehension": {"question": "What?", "options": ["This", "That"], "answer": "That"},
    }


def test_a_message_that_names_a_setting_calls_it_by_its_label(admin_client):
    page = admin_client.post("/new/", {"preset": "simple"}, follow=True)
    table = File("s.csv", b"one,two\nThe first of the two.,The second of the two.")
    page = send(admin_client, page, name="s", sources__file=table, sources__header="True", lexicon__paste="word\nbig")
    assert errors(page)["sources-file"][0].endswith('Set “Column” to one of: "one", "two".')
    assert b"<details open>" in page.content


def test_a_published_study_can_be_renamed_and_its_plan_cannot_change(admin_client):
    study = published(questions=[{"name": "own", "text": "Good?", "points": 3, "good": "yes"}], ask_comment=False).study
    page = admin_client.get("/studies/pairs/settings/")
    assert b"settings are saved" in send(admin_client, page, title="New", evaluation__raters="9").content
    page = admin_client.get("/studies/pairs/settings/")
    assert b"frozen" in send(admin_client, page, more="[evaluation]\nraters = 9").content
    assert (Study.objects.get().title, Study.objects.get().spec) == ("New", study.spec)


def test_all_mistakes_show_together_and_coming_back_finds_what_was_typed(admin_client):
    page = admin_client.post("/new/", {"preset": "simple"}, follow=True)
    sentences = File("frasi.txt", "La città non è che un porto per le navi.".encode())
    own = {"evaluation-design": "own", "evaluation-raters": "0"}
    page = send(admin_client, page, name="a b", sources__file=sentences, lexicon__inflect="", **own)
    assert set(errors(page)) == {"name", "evaluation-raters", "lexicon-file"}
    assert "frasi.txt is uploaded" in page.text
    send(admin_client, page, name="mine", evaluation__raters="3", lexicon__paste="casa")

    (address,) = re.findall(r'href="(/new/\d+/)">mine<', admin_client.get("/").text)
    page = send(admin_client, admin_client.get(address))
    assert "do not seem to be in English" in errors(page)["language"][0]
    send(admin_client, page, language="Italiano", action="create")
    study = Study.objects.get()
    assert (study.language, evaluation_of(study).raters, study.lexicon.all_forms) == ("it", 3, {"casa"})


@pytest.mark.parametrize("lexicon", [{"words": ["go"]}, {"frequent": 9}, {"words": ["go"], "forms": {"go": ["gone"]}}])
def test_a_copy_has_the_same_forms_until_they_are_turned_off(admin_client, lexicon):
    original = make_study(model_study_data("owner/model") | {"lexicon": lexicon | {"inflect": True}}).lexicon
    page = send(admin_client, admin_client.post("/new/", {"copy": "tiny"}, follow=True))
    assert page.context["prepared"].wordlist.all_forms == original.all_forms > set(original.entries)
    page = send(admin_client, page, lexicon__inflect="", lexicon__without_forms="on")
    assert page.context["prepared"].wordlist.all_forms == set(original.entries)
    table = File("forms.csv", f"{original.entries[0]},mine".encode())
    assert (
        "mine"
        in send(admin_client, send(admin_client, page, lexicon__forms=table)).context["prepared"].wordlist.all_forms
    )


def test_saving_the_settings_keeps_the_lines_that_a_one_line_box_drops(admin_client):
    study = pairs_study(questions=[{"name": "own", "text": "Is it\ngood?"}])
    send(admin_client, admin_client.get("/studies/pairs/settings/"), evaluation__questions__1__text="Is itgood?")
    assert Study.objects.get().spec == study.spec


@pytest.mark.parametrize("setting", ['direction = "away"', 'variants = "topk"', 'variants = ["top-k"]'])
def test_a_mistake_among_the_other_settings_changes_nothing(admin_client, setting):
    study = make_study(model_study_data("owner/model", variants=["uniform"]))
    page = send(admin_client, admin_client.get("/studies/tiny/settings/"), more=f"[generation]\n{setting}")
    assert list(errors(page)) == ["more"]
    assert Study.objects.get().spec == study.spec


def test_a_mistake_is_shown_in_its_own_row_when_an_earlier_one_is_empty(admin_client):
    pairs_study()
    typed = {"1-choice": "", "2-choice": "yes_no", "2-text": "Good?", "2-name": "a b"}
    form = {f"evaluation-questions-{name}": value for name, value in typed.items()}
    page = send(admin_client, admin_client.get("/studies/pairs/settings/"), **form, evaluation__gold__3__good="Fine")
    assert set(errors(page)) == {"evaluation-questions-2-name", "evaluation-gold-3-bad"}
