import pytest

from annotation.design.draft import draft_study
from annotation.planning.cost import cost_of_draft
from annotation.publishing.publication import publish
from tests.factories import make_study, person

pytestmark = pytest.mark.django_db


def abstracts(source_words=200, **evaluation):
    def texts(word, words):
        return [f"{i} " + f"{word} " * (words - 2) + "end." for i in range(30)]

    systems = [{"name": name, "texts": texts(name, 200)} for name in ("plain", "steered")]
    evaluation = {"show_source": True, "gold": None} | evaluation
    sources = {"texts": texts("medicine", source_words)}
    return make_study({"name": "long", "sources": sources, "systems": systems, "evaluation": evaluation})


# A page takes 600 words at half a second and two answers at nine: 318 s. Four gold pairs take 312 s, the start 120 s.
@pytest.mark.parametrize(
    ("evaluation", "size", "minutes"),
    [({}, 4, 29), ({"questionnaire_minutes": 60}, 8, 50), ({"questionnaire_size": 15}, 15, 87)],
)
def test_questionnaires_are_sized_by_minutes_unless_told_otherwise(evaluation, size, minutes):
    draft = draft_study(abstracts(**evaluation))
    assert (draft.size, cost_of_draft(draft).minutes) == (size, minutes)


def test_a_source_may_be_as_long_as_a_text_and_neither_is_called_a_sentence():
    page = person(publish(abstracts(2_000, gold=[]), "test")).start().page
    assert (len(page.texts[0]) > 17_000, page.legends[0]) == (True, "Is text 1 grammatically correct?")
    assert "Sentence" not in page.html
