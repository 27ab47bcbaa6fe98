"""Pages in other languages: built in, translated through a file, and right to left."""

import re
import tomllib

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.design.draft import draft_study
from annotation.design.wording_file import store_wording, wording_file
from annotation.planning.cost import cost_of_draft
from annotation.publishing.preflight import preflight
from annotation.publishing.publication import new_protocol, publish
from annotation.wording import LANGUAGES, PLACEHOLDER, catalogue
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile
from generation.inputs.prompts import CONTROL_INSTRUCTIONS, INSTRUCTIONS, OPENINGS
from generation.models import Study
from tests.annotators import always
from tests.factories import pairs_study, person, published

database = pytest.mark.django_db

SAME_AS_ENGLISH = {
    "it": {"no"},
    "de": {"source_label", "text_label_general"},
    "es": {"no", "source_label"},
    "fr": {"unit_together", "source_label"},
}


def in_greek_letters(text):
    """A stand-in for a translator, who leaves the placeholders alone."""
    greek = str.maketrans("abcdefghijklmnopqrstuvwxyz", "αβψδεφγηιξκλμνοπϙρστθωςχυζ")
    return re.sub(r"\{\w+\}|[A-Za-z]+", lambda m: m[0] if "{" in m[0] else m[0].lower().translate(greek), text)


def translated(file):
    values = r'(?<== )(""".*?"""|"[^\n]*")'
    return re.sub(values, lambda match: in_greek_letters(match[0]), file, flags=re.S)


def warnings_of(name="pairs"):
    return " ".join(preflight(draft_study(Study.objects.get(name=name))).warnings)


@pytest.mark.parametrize("language", SAME_AS_ENGLISH)
def test_a_built_in_language_is_complete(language):
    def placeholders(code):
        return {key: set(PLACEHOLDER.findall(text)) for key, text in catalogue(code).items()}

    assert placeholders(language) == placeholders("en")
    assert {k for k, text in catalogue(language).items() if text == catalogue("en")[k]} == SAME_AS_ENGLISH[language]
    assert all("{source}" in prompt for table in (INSTRUCTIONS, OPENINGS) for prompt in table[language].values())
    assert set(CONTROL_INSTRUCTIONS) == set(LANGUAGES) == {"en", *SAME_AS_ENGLISH}


@database
def test_a_german_study_needs_no_translation():
    visitor = person(published(1, language="de"), "p").start().finish(always("yes"))
    assert [page.title for page in visitor.seen][::2] == ["Bevor Sie beginnen", "Paar 1 von 1", "Vielen Dank"]
    assert all('<html lang="de" dir="ltr">' in page.html and "{" not in page.html for page in visitor.seen)
    assert "English" not in warnings_of().replace("seem to be in English", "")


@database
@pytest.mark.parametrize(
    ("language", "question", "label"),
    [
        ("de", "Ist Satz {n} verständlich?", "Satz 1"),
        ("de", "Stimmt die Grammatik des Satzes {n}?", "Satz 1"),
        ("de", "Ist Absatz {n} verständlich?", "Absatz 1"),
        ("de", "Hat Text {n} einen falschen Satz?", "Text 1"),
        ("en", "Is summary {n} clear?", "Summary 1"),
        ("en", "Is {n} clear?", "Text 1"),
        ("en", "Is this sentence clear?", "Sentence 1"),
        ("nl", "Is zin {n} correct?", "Zin 1"),
        ("zh", "这个句子{n}通顺吗？", "句子1"),
    ],
)
def test_a_text_is_headed_as_the_question_calls_it(language, question, label):
    study = pairs_study(1, language=language, questions=[{"name": "own", "text": question}])
    assert new_protocol(draft_study(study)).words["text_label"].format(n=1) == label


@database
def test_questions_that_disagree_on_the_name_are_pointed_out():
    pairs_study(1, questions=[{"name": "grammatical"}, {"name": "own", "text": "Is summary {n} clear?"}])
    assert "speaks of “summary 1”, but the text is headed “Sentence 1”" in warnings_of()


@database
def test_the_file_holds_all_that_a_study_shows_and_what_is_left_is_listed(admin_client):
    checks = {"practice": [{"good": "1", "bad": "2"}], "attention_checks": 1, "ask_note": True}
    questions = [{"name": "natural"}, {"name": "simple", "kind": "slider"}, {"name": "preferred"}]
    rows = [{"baseline": "1", "treatment": "2"}]
    pairs_study(rows, language="el", wording={"next": "Επόμενο"}, questions=questions, **checks)
    assert "will be in English: page_title, yes, no, back," in warnings_of()

    def upload(text):
        file = SimpleUploadedFile("el.txt", text.replace("\n", "\r\n").encode("utf-16"))  # as Notepad may save it
        return admin_client.post("/studies/pairs/wording/", {"file": file}, follow=True).text

    file = translated(admin_client.get("/studies/pairs/wording.toml").text)
    assert "2 entries are still in English" in upload(re.sub(r"\n(back|tie) = .*", "", file))
    assert "will be in English: back, tie." in warnings_of()
    assert "Every entry that this study shows is translated" in upload(file)
    assert "English" not in warnings_of()

    visitor = person(publish(Study.objects.get(), "test"), "p").start()
    visitor.submit()
    answers = {"q1-1": "1", "q1-2": "1", "q2-1": "5", "q2-2": "5", "q3": "1"}
    for form in (answers, {}, answers, answers, {}):
        visitor.submit(**form)
    assert visitor.page.code
    for page in visitor.seen:
        assert not re.findall("[a-z]{2,}", re.sub("<[^>]*>", "", page.html)), page.title
    assert in_greek_letters("grammatically") not in visitor.seen[1].html, "those are another question's instructions"
    assert "its wording is frozen. Copy" in upload(file)


@database
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("next = “Volgende”", "straight quotation marks"),
        ('volgende = "x"', 'no entry "volgende"'),
        ('progress = "Paar {nummer} van {total}"', "progress must keep {number}"),
        ('done = "Klaar {naam}"', "done has {naam}"),
        ("next = 1", "must be a text"),
        ("", "no entries"),
    ],
)
def test_a_faulty_file_stores_nothing(text, message):
    study = pairs_study(1, language="nl")
    with pytest.raises(UserError, match=re.escape(message)):
        store_wording(study, InputFile("nl.toml", f'yes = "Ja"\n{text}'.encode() if text else b"#"), "test")
    assert tomllib.loads(wording_file(Study.objects.get()))["evaluation"]["wording"]["yes"] == "Yes"


@database
def test_the_command_writes_the_file_and_takes_it_back(run, told, tmp_path):
    pairs_study(1, language="el")
    path = tmp_path / "el.toml"
    assert "Still in English: page_title" in told("wording", "pairs", "--out", path)
    path.write_text(translated(path.read_text("utf-8")), "utf-8")
    assert "English" not in told("wording", "pairs", "--use", path)
    assert '# Yes\nyes = "υεσ"' in run("wording", "pairs")


@database
def test_the_same_texts_pay_about_the_same_in_a_script_without_spaces():
    versions = {
        "en": "The old bridge over the river was rebuilt last year, because the winter flood had damaged it badly.",
        "zh": "河上的那座老桥去年重建了，因为冬天的洪水把它严重损坏了。",
        "ja": "川にかかる古い橋は、冬の洪水でひどく壊れたため、去年建て直された。",
        "th": "สะพานเก่าข้ามแม่น้ำถูกสร้างใหม่เมื่อปีที่แล้ว เพราะน้ำท่วมในฤดูหนาวทำให้เสียหายอย่างหนัก",
    }
    minutes = {}
    for language, text in versions.items():
        rows = [{"baseline": f"{text} {text} {i}", "treatment": f"{i} {text} {text}"} for i in range(25)]
        minutes[language] = cost_of_draft(draft_study(pairs_study(rows, name=language, language=language))).minutes
    assert minutes == pytest.approx(dict.fromkeys(versions, minutes["en"]), rel=0.25)
