"""What Results opens with, and the figures for a paper."""

import re
from xml.etree import ElementTree

import pytest

from annotation.analysis.report import file_report, study_report
from annotation.collecting.ratings import Rating
from annotation.models import Protocol
from annotation.publishing.publication import publish, set_state
from annotation.ratings_files import RatingsFile
from annotation.ratings_files.recipe import Recipe
from annotation.reporting.findings import next_step
from annotation.reporting.grid import grid_of
from annotation.reporting.plots import result_plots
from generation.presentation.figures import render
from tests.factories import fill_seats, systems_study

LONG = "简化模型在维基百科句子上的改写结果与人工参考的比较 and a name that goes well beyond forty-five letters"


def test_the_next_step_follows_the_verdicts(db):
    protocol = publish(systems_study(40, layout="together", raters=1, questionnaire_size=2), "test")
    fill_seats(protocol, 3)
    assert next_step(study_report(protocol)).startswith("Keep collecting")
    set_state(protocol, Protocol.State.CLOSED, "test")
    assert re.search(
        r"open for steered and human.* takes \d+ new pairs.* 0 unused.* pilot", next_step(study_report(protocol))
    )
    set_state(protocol, Protocol.State.OPEN, "test")
    fill_seats(protocol, 20)
    report = study_report(protocol)
    assert next_step(report).endswith("download the export. Read the texts of steered to see what went wrong.")

    grid = grid_of(report)
    assert grid["headline"] == "“human” is no worse on grammatical."
    [column], found = grid["columns"], [finding for row in grid["rows"] for _, finding in row.cells]
    assert [(own.verdict.sign, own.verdict.text, own.change) for own in found] == [
        ("✕", "Worse", "−30.0"),
        ("✓", "Preserved", "+20.0"),
    ]
    worse, preserved = (finding.bar for finding in found)
    assert (worse.zero, "0") in column.axis.ticks
    places = [float(place) for place in (worse.low, worse.value, worse.margin, worse.zero, preserved.value)]
    assert places == sorted(places)
    assert (places[4] - places[3]) / (places[3] - places[2]) == pytest.approx(2, abs=0.02)  # twice the margin
    assert [(name, figure[:4]) for name, figure, _ in column.systems][:2] == [("plain", "80.0"), ("steered", "50.0")]


def test_each_kind_has_a_figure_one_column_wide_with_whole_labels():
    answers = {"yes_no": ("yes", "no"), "scale": ("4", "2"), "slider": ("80", "35"), "preference": ("better", "worse")}
    ratings = [
        Rating("", f"p{pair}", f"a{pair % 3}", system, None, kind, given[(side + (pair == 0)) % 2])
        for kind, given in answers.items()
        for pair in range(6)
        for side, system in enumerate(("baseline", LONG))
    ]
    report = file_report(
        "r", RatingsFile(ratings, {kind: kind for kind in answers}, "baseline", 0, False, ""), Recipe()
    )
    plots = result_plots(report, {})
    assert list(plots) == ["systems", "forest", "scales", "sliders", "preferences"]
    for plot in plots.values():
        figure = ElementTree.fromstring(render(plot, "svg"))
        assert float(figure.get("width").removesuffix("pt")) == pytest.approx(7.7 / 2.54 * 72, abs=0.1)
        assert "".join(LONG.split()) in "".join("".join(figure.itertext()).split())
