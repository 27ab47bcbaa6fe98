"""Each mistake stands at its field, and calls settings by the form's labels."""

import ast
import re
from typing import get_args

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile as File
from django.db import transaction

from generation.presentation.messages import Mention
from generation.spec import Section
from generation.tasks import batches
from generation.tasks.worker import Worker
from tests.factories import SENTENCES, make_study, model_study_data
from tests.filling import errors, send
from tests.support import ROOT
from ugldstudy.dashboard.setup.page import SetupPage
from ugldstudy.dashboard.setup.parts import Situation
from ugldstudy.dashboard.setup.presets import read_preset
from ugldstudy.studies.study_file import StudyFile

pytestmark = pytest.mark.django_db

LINES = "\n".join(SENTENCES)
HEADER, SHOW_SOURCE = "“Is there a header row?”", "“Show the original above the texts”"
OWN_DESIGN = {"evaluation-design": "own"}


def row(prefix, **values):
    return {f"{prefix}-{name}": value for name, value in values.items()}


def strength(**values):
    return row("generation-custom_strengths-1", **values)


def question(number, choice, **values):
    return row(f"evaluation-questions-{number}", choice=choice, **values)


def system(number, name, text=LINES):
    return row(f"systems-{number}", name=name, file=("texts.txt", text))


GOLD = row("evaluation-gold-1", good="a", bad="b")

# What is typed, the one field that then has a mistake, and some of its words. A tuple is a file's name and text.
NO_CLAIM = question(1, "preferred", goal="describe")
IN_A_DRAFT = [
    ({"name": ""}, "name", "Fill this in."),
    ({"name": "a b"}, "name", "Give letters, digits and hyphens, without spaces."),
    ({"title": "t" * 201}, "title", "This should have at most 200 characters."),
    ({"language": "klingon"}, "language", 'Give a code such as "en" or "it".'),
    ({"language": "tlh"}, "language", "write “Paraphrase prompt”; a prompt holds {source}."),
    ({"language": "tlh", "generation-controls": "prompt"}, "language", "and “What the prompt control asks”;"),
    ({"language": "tlh", "lexicon-inflect": "on"}, "lexicon-inflect", "Untick “Add each word's other forms”"),
    ({"sources-sample": "99"}, "sources-sample", "fewer than “Use a random sample of” set to 99"),
    ({"sources-min_words": "99"}, "sources-file", "“Fewest words in a sentence” and “Most words in a sentence”"),
    ({"sources-paste": "word " * 4001}, "sources-file", "set “They are” to “documents, to be split into sentences”;"),
    ({"sources-paste": "cat\ndog\nbird"}, "sources-file", "set “Fewest words in a sentence” to 1."),
    ({"sources-paste": "text"}, "sources-file", f"set {HEADER} to “No”."),
    ({"sources-paste": f"A title\n{LINES}", "sources-sample": "9"}, "sources-sample", f"({HEADER} set to “No” keeps"),
    ({"lexicon-paste": LINES}, "lexicon-file", "set “Column” to the one with the words."),
    ({"lexicon-paste": r"{\rtf1\ansi house}"}, "lexicon-file", "RTF"),
    ({"lexicon-paste": "cat,gatto\ndog,cane\nsun,luna"}, "lexicon-file", "Set “Column” to its name or number"),
    ({"lexicon-paste": "word,pos\ngo,verb", "lexicon-keep": "pos=x"}, "lexicon-file", "Set “Keep only rows where” to"),
    ({"lexicon-kind": "frequent", "lexicon-frequent": ""}, "lexicon-frequent", "Give exactly one of"),
    ({"models-1-id": ""}, "models-1-id", "at least one model"),
    ({"models-1-tau": "high"}, "models-1-tau", 'Give "auto", or a number'),
    ({"models-2-id": "a/b", "models-3-id": "c/b"}, "models-3-id", "same name"),
    ({"models-2-id": "a/b", "models-3-id": "c/d", "models-3-name": "b"}, "models-3-name", "same name"),
    ({"generation-max_new_tokens": "0"}, "generation-max_new_tokens", "This should be at least 1."),
    ({"generation-tasks": []}, "generation-tasks", "Choose at least one."),
    ({"generation-prompts-continue": "Go on"}, "generation-prompts-continue", "must contain {source}"),
    ({"generation-direction": "against", "generation-variants": "topk"}, "generation-variants", "cannot steer away"),
    (strength(alpha="0.1"), "generation-custom_strengths-1-name", "Give this strength a name."),
    (strength(name="soft", alpha="0.1"), "generation-custom_strengths-1-name", "one of the paper's strengths"),
    (strength(name="a0.5", alpha="2"), "generation-custom_strengths-1-alpha", "This should be at most 1."),
    (strength(name="x", alpha="0.1", **{"lambda": "2"}), "generation-custom_strengths-1-lambda", "with alpha alone"),
    (system(1, "h", f"text\n{LINES}"), "systems-1-file", f"set {HEADER} to “Yes”."),
    (system(1, "h") | system(2, "H"), "systems-2-name", "same name"),
    ({"evaluation-systems": "baseline"}, "evaluation-systems", "Name at least two systems"),
    ({"evaluation-meeting": "listed", "evaluation-contrasts": "a, a"}, "evaluation-contrasts", "two different systems"),
    (question(2, "grammatical"), "evaluation-questions-2-choice", "same name"),
    (question(2, "yes_no", text="Ok?", name="Grammatical"), "evaluation-questions-2-name", "same name"),
    (question(2, "natural", margin="4"), "evaluation-questions-2-margin", "less than the scale's range"),
    (NO_CLAIM | OWN_DESIGN | {"evaluation-looks": "2"}, "evaluation-looks", "needs a goal"),
    (GOLD | {"evaluation-show_source": "on"}, "evaluation-gold-1-source", f"With {SHOW_SOURCE}, each gold"),
    (question(3, "meaning"), "evaluation-show_source", f"so it needs {SHOW_SOURCE}."),  # it was unticked
    (GOLD | {"evaluation-gold-1-others": "a\nb\nc\nd"}, "evaluation-gold-1-others", "Give at most 3."),
    (row("evaluation-comprehension", question="Why?", answer="a"), "evaluation-comprehension-options", "Fill this in."),
    (
        row("evaluation-comprehension", question="Why?", options="a\nb", answer="c"),
        "evaluation-comprehension-answer",
        "one of the options",
    ),
    (OWN_DESIGN | {"evaluation-overlap": "5"}, "evaluation-overlap", "the others need one or two"),
    (OWN_DESIGN | {"evaluation-margin": "1"}, "evaluation-margin", "This should be less than 1."),
    ({"evaluation-pairs": "7"}, "evaluation-pairs", "Lower “Pairs in each comparison” or add more."),
    ({"evaluation-pay-hourly": "lots"}, "evaluation-pay-hourly", "Give one number"),
    ({"more": "[evaluation]\nrater = 3"}, "more", 'Did you mean "raters"?'),
    ({"more": "[evaluation]\nraters = 5"}, "more", "the others need one or two"),
    ({"more": "[evaluation]\nvariant = 'topk'"}, "more", "which this study does not generate"),
    ({"more": "[generation]\ntop_p = 2"}, "more", "generation.top_p: This should be at most 1, not '2'."),
]
WITH_PAIRS = [
    ({"pairs-paste": "old,new\na,b"}, "pairs-file", "which of them are the baseline and the treatment."),
    ({"pairs-header": "False"}, "pairs-file", "Give both texts' columns by number."),
    ({"evaluation-show_source": "on"}, "evaluation-show_source", "Annotators are to see the original"),
    (GOLD | question(3, "meaning"), "evaluation-questions-3-choice", f"With {SHOW_SOURCE}, each gold"),
    (
        row("pairs", paste="x,y\nOne two three.,Four five six.") | row("pairs-columns", baseline="1", treatment="2"),
        "pairs-file",
        f"Set {HEADER} to “Yes” or “No”.",
    ),
]
WITH_SYSTEMS = [({}, "systems-1-name", "A study needs at least one system.")]
# The stored settings agree with each other, so the mistake stands at the one that was edited.
IN_A_STORED_STUDY = [
    ({"evaluation-raters": "3"}, "evaluation-raters", "the others need one or two"),
    ({"evaluation-show_source": []}, "evaluation-show_source", f"so it needs {SHOW_SOURCE}."),
    ({"evaluation-layout": "together"}, "evaluation-layout", "needs the layout in pairs"),
    ({"evaluation-systems": "soft, strong"}, "evaluation-comparisons", "The chosen conditions are set against"),
    ({"evaluation-questions-3-points": "2"}, "evaluation-questions-3-points", "less than the scale's range"),
    ({"evaluation-questions-2-margin": "5"}, "evaluation-questions-2-margin", "as a fraction"),
    (GOLD, "evaluation-gold-1-source", "needs a source"),
    ({"generation-direction": "against", "generation-variants": []}, "generation-direction", "with lambda alone"),
    ({"generation-strengths": "strong"}, "evaluation-comparisons", "which this study does not generate"),
]
ONCE_TEXTS_EXIST = [
    ({field: value}, field, "cannot change")
    for field, value in {
        "models-1-id": "a/b",
        "models-2-tau": "2",
        "models-2-remove": "on",
        "generation-max_new_tokens": "7",
        "generation-prompts-paraphrase": "Say {source}",
        "generation-custom_strengths-1-s": "0.2",
    }.items()
]


def check(client, page, mistakes):
    for typed, field, words in mistakes:
        files = {name: File(value[0], value[1].encode()) for name, value in typed.items() if isinstance(value, tuple)}
        with transaction.atomic():
            found = errors(send(client, page, **typed | files))
            transaction.set_rollback(True)  # a draft keeps its uploads
        assert list(found) == [field], (typed, found)
        assert words in found[field][0]
        assert field == "more" or not re.search(r"[a-z]_[a-z]|\[\w+\]|(?<!pos) = ", found[field][0])


def draft(client, preset="simple", **typed):
    inputs = {"sources-paste": LINES, "lexicon-paste": "the\nhouse", "lexicon-inflect": []}
    inputs["pairs-paste"] = "baseline,treatment\na,b"
    inputs |= question(2, "") | question(3, "") | {"evaluation-show_source": []}  # one question, whatever the preset
    return send(client, client.post("/new/", {"preset": preset}, follow=True), name="mine", **inputs | typed)


@pytest.mark.parametrize(
    ("preset", "mistakes"), [("simple", IN_A_DRAFT), ("pairs", WITH_PAIRS), ("systems", WITH_SYSTEMS)]
)
def test_mistakes_in_a_draft(admin_client, preset, mistakes):
    check(admin_client, draft(admin_client, preset), mistakes)


def test_mistakes_in_a_stored_study(admin_client):
    chosen = {"model": "m", "task": "paraphrase", "decoding": "nucleus", "variant": "renorm", "strength": "soft"}
    evaluation = {"raters": 1, "overlap": 2, "looks": 2, "show_source": True, "comparisons": [chosen]}
    evaluation["questions"] = [{"name": "meaning"}, {"name": "preferred"}, {"name": "natural", "margin": 2}]
    make_study(model_study_data("owner/model", custom_strengths={"own": {"alpha": 0.2}}) | {"evaluation": evaluation})
    check(admin_client, admin_client.get("/studies/tiny/settings/"), IN_A_STORED_STUDY)


def test_mistakes_once_texts_exist(admin_client, tiny_model):
    data = model_study_data(tiny_model, strengths=["soft"], custom_strengths={"own": {"alpha": 0.2}})
    data["models"].append(data["models"][0] | {"name": "second"})
    batches.queue_missing(make_study(data))
    Worker().drain()
    check(admin_client, admin_client.get("/studies/tiny/settings/"), ONCE_TEXTS_EXIST)


def test_a_users_own_words_are_never_taken_for_a_setting(admin_client):
    page = draft(admin_client, sources__file=File("set min_words = 1 {label}.txt", b"1\n2"), sources__paste="")
    assert errors(page)["sources-file"][0].startswith("set min_words = 1 {label}.txt: 0 sources")


def test_a_reading_is_shown_with_labels_and_stored_with_keys(admin_client):
    page = draft(admin_client, **{"sources-paste": f"A title\n{LINES}"})
    assert f"as a title ({HEADER} set to “No” keeps it)" in page.context["readings"][0]
    study = send(admin_client, page, action="create").context["study"]
    assert "as a title (header = false keeps it)" in study.readings[0]


def calls_of(*names):
    for package in ("generation", "annotation", "ugldstudy"):
        for path in (ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names:
                    yield node


def settings_in(annotation):
    """Every path, without the numbers of a list's items or the keys of a free table."""
    if isinstance(annotation, type) and issubclass(annotation, Section):
        for name, field in annotation.model_fields.items():
            yield (key := field.alias or name)
            yield from (f"{key}.{inner}" for inner in settings_in(field.annotation))
    for argument in get_args(annotation):
        yield from settings_in(argument)


def test_every_setting_that_a_message_names_exists():
    named = [call.args[0] for call in calls_of("Mention", "concerning", "mistake_in")]
    named += [argument for call in calls_of("UserError", "broken_rule") for argument in call.args[1:]]
    written = [ast.unparse(node).lstrip("f")[1:-1] for node in named if isinstance(node, ast.Constant | ast.JoinedStr)]
    paths = {".".join(filter(None, re.sub(r"\{.*?\}|\d", "", path).split("."))) for path in written} - {""}
    known = [f".{path}" for path in settings_in(StudyFile)]
    assert {"min_words", "lexicon.forms", "questions.kind"} <= paths
    assert [path for path in paths if not any(own.endswith(f".{path}") for own in known)] == []


def test_every_mention_can_be_said_with_a_label():
    settings = read_preset("simple")[0]
    settings["evaluation"]["comparisons"] = []  # as in a copy, which alone has that box
    page = SetupPage(Situation(settings), {})
    for call in calls_of("Mention"):
        if all(isinstance(argument, ast.Constant) for argument in call.args):
            assert "“" in page.with_labels(Mention(*map(ast.literal_eval, call.args))), ast.unparse(call)
