"""Size is judged by the work, so studies with few rows can be large."""

import pytest

from annotation.publishing.publication import publish
from annotation.size import count_rows, is_small
from benchmarks.large import fill_every_seat
from tests.factories import make_study, pair_rows, pairs_study

pytestmark = pytest.mark.django_db
PAPER = [row for name in "abcdefgh" for row in pair_rows(50, name)]


@pytest.mark.parametrize(("questions", "small"), [(1, True), (10, False)])
def test_the_papers_study_is_small_until_it_has_ten_questions(questions, small):
    asked = [{"name": f"q{i}", "text": "Is {n} good?", "good": "yes"} for i in range(questions)]
    study = pairs_study(PAPER, questions=asked)
    publish(study, "test")
    fill_every_seat(study.name)
    assert is_small(count_rows(study)) == small


@pytest.mark.parametrize(("characters", "small"), [(150, True), (5_000, False)])
def test_long_texts_are_large(characters, small):
    rows = [row | {side: row[side].rjust(characters, "x") for side in ("baseline", "treatment")} for row in PAPER]
    assert is_small(count_rows(pairs_study(rows))) == small


@pytest.mark.parametrize(("contrasts", "small"), [("reference", True), ("all", False)])
def test_45_systems_all_against_all_are_large_before_publication(contrasts, small):
    systems = [{"name": f"s{i}", "texts": [f"Text {i}"]} for i in range(45)]
    data = {"name": "s", "sources": {"texts": ["Source"]}, "systems": systems, "evaluation": {"contrasts": contrasts}}
    assert is_small(count_rows(make_study(data))) == small
