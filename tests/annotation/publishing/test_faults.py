import pytest

from annotation.design.draft import draft_study
from annotation.models import PageText
from annotation.publishing.faults import find_faults
from annotation.publishing.publication import publish
from generation.errors import UserError
from generation.scoring.trimming import difference
from tests.factories import make_study
from ugldstudy.exports.files import export_study

pytestmark = pytest.mark.django_db

THINGS = ("ferry", "baker", "kettle", "painter", "orchard", "lantern", "tractor", "violin")
DEEDS = (
    "left the harbour",
    "woke at dawn",
    "boiled over",
    "climbed a ladder",
    "bloomed late",
    "went dark",
    "sank in mud",
    "lost a string",
)
SOURCES = [f"Yesterday, the {thing} {deed}." for thing, deed in zip(THINGS, DEEDS, strict=True)]
PLAIN = [f'The {thing} {deed}, "they" say.' for thing, deed in zip(THINGS, DEEDS, strict=True)]


def study_with(texts, owner=None, **evaluation):
    systems = [{"name": "human", "texts": PLAIN}, {"name": "model", "texts": texts}]
    return make_study({"name": "s", "sources": {"texts": SOURCES}, "systems": systems, "evaluation": evaluation}, owner)


@pytest.mark.parametrize(
    ("trim", "habit"),
    [
        ("capitals", str.lower),
        ("spacing", lambda text: text.replace(",", " ,").replace(".", " .").replace('"they"', "`` they ''")),
        ("entities", lambda text: text.replace('"', "&quot;")),
        ("markdown", lambda text: text.replace("say", "**say**")),
        ("curly_quotes", lambda text: text.replace('"they"', "“they”")),
        ("quotes", lambda text: f"«{text}»"),
    ],
)
def test_a_habit_stops_publishing_until_its_button_mends_it(admin_client, admin_user, trim, habit):
    study = study_with(list(map(habit, PLAIN)), admin_user)
    with pytest.raises(UserError, match=r"8 of 8 texts of model .* against 0 of human.*--anyway"):
        publish(study, "test")
    assert f'name="trim" value="{trim}"' in admin_client.get("/studies/s/publish/").text
    admin_client.post("/studies/s/publish/", {"trim": trim})
    assert publish(study, "test").despite == []
    assert set(PageText.objects.values_list("words", flat=True)) == set(
        map(str.lower if trim == "capitals" else str, PLAIN)
    )
    assert "".join(part for part, shown in difference(habit(PLAIN[0]), PLAIN[0]) if shown) == PLAIN[0]


@pytest.mark.parametrize(
    ("texts", "problem"),
    [
        ([PLAIN[1], PLAIN[0], *PLAIN[2:]], "2 of 8 texts of model are far more like another source"),
        ([f"Zzz qqq {number}." for number in range(8)], "nothing in common with their sources"),
    ],
)
def test_texts_of_other_sources_are_published_only_on_the_record(told, undrawn, texts, problem):
    study = study_with(texts)
    assert problem in told("publish", "s", ok=False)
    assert "stands under" in told("publish", "s", "--anyway")
    methods = next(b"".join(file.chunks).decode() for file in export_study(study) if file.name == "methods.txt")
    assert problem in methods.partition("despite what its check found")[2]


def test_ordinary_differences_do_not_stop_it():
    texts = [f"Well, the {thing} {deed}!" for thing, deed in zip(THINGS, DEEDS, strict=True)]
    texts[0], texts[1], texts[2] = texts[0].lower(), f"“{texts[1]}”", "I cannot rewrite that: 2 * 3 * 4 & more."
    assert find_faults(draft_study(study_with(texts))) == []
