"""Systems and designs in the set-up form."""

import pytest
import tomli_w
from django.core.files.uploadedfile import SimpleUploadedFile as File

from annotation.design.evaluation import evaluation_of
from annotation.design.ready_made import stored_pairs
from annotation.publishing.publication import publish
from generation.models import Study
from tests.factories import SENTENCES, make_study, model_study_data
from tests.filling import Filled, errors, send
from ugldstudy.models import Setup
from ugldstudy.studies.snapshot import snapshot, stored_texts

pytestmark = pytest.mark.django_db


def lines(texts, name="texts.txt"):
    return File(name, "".join(f"{text}\n" for text in texts).encode())


def design(name):
    return evaluation_of(Study.objects.get(name=name)).model_dump(
        exclude_defaults=True, exclude={"questions", "show_source", "gold", "trim"}
    )


def test_a_study_of_imported_systems_is_made_copied_and_published(admin_client):
    page = admin_client.post("/new/", {"preset": "systems"}, follow=True)
    human, machine = [f"Plainly: {text}" for text in SENTENCES], ["", *(f"Beep. {text}" for text in SENTENCES[1:])]
    typed = {"systems-1-name": "human", "systems-1-file": lines(human), "systems-3-name": "machine"}
    page = send(
        admin_client, page, name="s", sources__file=lines(SENTENCES), systems__3__file=lines(human[1:]), **typed
    )
    assert list(errors(page)) == ["systems-3-file"]
    page = send(admin_client, page, systems__3__file=lines(machine), evaluation__systems="machine, humane")
    assert errors(page) == {"evaluation-systems": ['This study has no system "humane". Did you mean "human"?']}
    listed = {"evaluation-meeting": "listed", "evaluation-contrasts": "machine, human", "evaluation-layout": "together"}
    page = send(admin_client, page, evaluation__systems="", evaluation__questions__2__choice="preferred", **listed)
    assert "needs the layout in pairs" in str(errors(page).pop("evaluation-questions-2-choice"))
    send(admin_client, page, evaluation__questions__2__choice="simple-slider", action="create")
    study = Study.objects.get()
    assert stored_texts(study) == {"human": human, "machine": machine}
    assert (design("s")["contrasts"], design("s")["layout"]) == ([["machine", "human"]], "together")

    send(admin_client, admin_client.post("/new/", {"copy": "s"}, follow=True), action="create")
    assert snapshot(Study.objects.get(name="s-copy")) | {"name": "s"} == snapshot(study)
    assert publish(study, "test").questionnaires.exists()


def test_single_words_as_sources_are_refused_here_but_not_in_a_study_file(admin_client, told, tmp_path):
    words = ["cat", "dog", "bird"]
    page = admin_client.post("/new/", {"preset": "systems"}, follow=True)
    typed = {f"systems-{n}-name": f"s{n}" for n in (1, 2)} | {f"systems-{n}-file": lines(words) for n in (1, 2)}
    page = send(admin_client, page, name="s", sources__file=lines(words), **typed)
    assert "seems to be a word list" in errors(page)["sources-file"][0]

    (tmp_path / "w.txt").write_text("\n".join(words))
    systems = [{"name": name, "file": "w.txt"} for name in "ab"]
    (tmp_path / "s.toml").write_text(tomli_w.dumps({"name": "s", "sources": {"file": "w.txt"}, "systems": systems}))
    assert "Warning: w.txt seems to be a word list" in told("create", tmp_path / "s.toml")
    assert Study.objects.get().sources.count() == 3


def test_a_system_is_added_and_removed_until_publication(admin_client):
    make_study(
        {"name": "s", "sources": {"texts": SENTENCES}, "systems": [{"name": n, "texts": SENTENCES} for n in "ab"]}
    )
    blank = admin_client.get("/studies/s/systems/")
    page = send(admin_client, blank, systems__1__name="A", systems__1__file=lines(SENTENCES))
    assert list(errors(page)) == ["systems-1-name"]
    assert "Added c" in send(admin_client, page, systems__1__name="c").text  # the upload was kept
    admin_client.post("/studies/s/systems/", {"remove": "a"})
    publish(Study.objects.get(), "test")
    assert "published" in send(admin_client, blank, systems__1__name="d", systems__1__file=lines(SENTENCES)).text
    assert list(stored_texts(Study.objects.get())) == ["b", "c"]


@pytest.mark.parametrize(("sources", "looks"), [(30, {}), (250, {"looks": 2}), (700, {"looks": 4, "pairs": 700})])
def test_the_economical_design_is_offered_first_and_fitted_to_the_sources(admin_client, sources, looks):
    page = admin_client.post("/new/", {"preset": "simple"}, follow=True)
    texts = lines(f"The house number {number} was sold." for number in range(sources))
    inputs = {"lexicon-paste": "the\nhouse", "lexicon-inflect": []}
    send(admin_client, page, name="e", sources__file=texts, action="create", **inputs)
    economical = {"measure": "share", "raters": 1, "overlap": 20, "questionnaire_size": 20, "margin": 0.082} | looks
    assert design("e") == economical | {"questionnaire_minutes": 45}

    for choice, expected in [
        ("own", economical),
        ("paper", {"pairs": 700} if sources > 640 else {}),
        ("economical", economical),
    ]:
        send(admin_client, admin_client.get("/studies/e/settings/"), evaluation__design=choice)
        assert design("e") == expected | {"questionnaire_minutes": 45}


@pytest.mark.parametrize(("sources", "warned"), [(30, True), (1500, False)])
def test_too_few_sentences_for_a_verdict_are_warned_of_while_more_can_be_added(admin_client, sources, warned):
    page = admin_client.post("/new/", {"preset": "simple"}, follow=True)
    texts = lines(f"The house number {number} was sold." for number in range(sources))
    inputs = {"lexicon-paste": "the\nhouse", "lexicon-inflect": []}
    page = send(admin_client, page, name="e", sources__file=texts, action="check", **inputs)
    assert "What was read" in page.text
    assert ("shows that a true claim holds" in page.text) == warned


def test_choosing_conditions_and_naming_systems_do_not_mix_unseen(admin_client):
    chosen = {"model": "m", "task": "paraphrase", "decoding": "nucleus", "variant": "renorm", "strength": "soft"}
    make_study(model_study_data("owner/model") | {"evaluation": {"comparisons": [chosen]}})
    page = send(admin_client, admin_client.get("/studies/tiny/settings/"), evaluation__systems="soft, strong")
    assert list(errors(page)) == ["evaluation-comparisons"]
    send(admin_client, page, evaluation__comparisons=[])
    assert design("tiny") == {"systems": ["soft", "strong"]}


def test_pairs_come_in_matched_files_from_the_form_and_from_a_study_file(admin_client):
    def files():
        return lines(["One was.", "Two were."], "old.txt"), lines(["One is.", "Two are."], "new.txt")

    old, new = files()
    page = admin_client.post("/new/", {"preset": "pairs"}, follow=True)
    typed = {"pairs-kind": "files", "pairs-files-baseline": old, "pairs-files-treatment": new}
    send(admin_client, page, name="a", action="create", **typed)
    toml = File("b.toml", b'name = "b"\npairs.files = { baseline = "old.txt", treatment = "texts/new.txt" }')
    send(admin_client, admin_client.post("/new/", {"files": [toml, *files()]}, follow=True), action="create")
    for name in "ab":
        pairs = [(pair["baseline"], pair["treatment"]) for pair in stored_pairs(Study.objects.get(name=name))]
        assert pairs == [("One was.", "One is."), ("Two were.", "Two are.")]


def test_a_draft_from_before_there_were_designs_shows_and_keeps_its_numbers(admin_client, admin_user):
    typed = {"name": "old", "evaluation-raters": 7, "evaluation-margin": None, "evaluation-questions-2-tie": False}
    typed["more"] = "evaluation.pay.fee = 0.3"
    draft = Setup.objects.create(user=admin_user, data={"pairs": {}}, typed=typed)
    page = admin_client.get(f"/new/{draft.pk}/")
    assert Filled(page.text).values["evaluation-design"] == ["own"]
    send(admin_client, page, pairs__paste="baseline,treatment\na,b", action="create")
    assert design("old") == {"raters": 7, "pay": {"fee": 0.3}}


def test_an_academic_fee_and_a_panel_are_chosen_in_the_form(admin_client):
    def save(**fields):
        send(admin_client, admin_client.get("/studies/s/settings/"), **fields)
        spec = Study.objects.get().spec["evaluation"]
        return spec["panel"], spec["raters"], spec["pay"]["hourly"], spec["pay"]["fee"]

    make_study({"name": "s", "pairs": {"rows": [{"baseline": "One.", "treatment": "Two."}]}})
    assert "42.8% for companies" in admin_client.get("/studies/s/publish/").text
    assert save(evaluation__pay__fee="0.333") == ([], 5, 9, 0.333)
    assert save(evaluation__pay__fee="", evaluation__panel="Anna\r\n\r\n Ben ") == (["Anna", "Ben"], 2, 0, 0)
    assert save(evaluation__panel="") == ([], 5, 9, 0.428)
