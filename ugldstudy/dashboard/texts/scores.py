"""The automatic scores: the trade-off for the Review page, and the texts behind each of its points."""

from base64 import b64encode
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse

from annotation.design.texts import all_texts, scoring_of
from generation.errors import UserError
from generation.models import Study
from generation.presentation.figures import render
from generation.presentation.latex_tables import to_latex
from generation.results import tradeoff_plot
from generation.results.score_tables import describe_point, scores_table, tradeoff_table
from generation.results.tradeoff import Panel, cautions, recommendation
from generation.scoring.flags import LABELS
from generation.scoring.scores import NamedSystem, describe_encoder, with_scores
from generation.tasks.kinds import task_kind
from ugldstudy.dashboard.common import paged, show, study_view
from ugldstudy.studies.cache import MAIN, Parts, caching


@task_kind("trade-off")
@caching
def trade_off_section(study: Study) -> Parts:
    scoring = scoring_of(study)
    panels = [_panel(study, panel) for panel in scoring.panels]
    context = {
        "panels": panels,
        "size": (tradeoff_plot.WIDTH, tradeoff_plot.HEIGHT),
    }
    advice = {
        str(point.author.system.condition_id): describe_point(panel, point)
        for panel in scoring.panels
        for point in panel.points
        if point.author.system.condition
    }
    return {
        MAIN: {
            "recommendation": panels[0]["recommendation"] if len(panels) == 1 else "",
            "pictures": render_to_string("dashboard/_trade_off.html", context),
            "tables": "".join(
                render_to_string("components/table.html", {"table": table, "latex": to_latex(table)})
                for panel in panels
                for table in panel["tables"]
            ),
            "advice": advice,
            "encoder": describe_encoder(study),
            **{name: getattr(scoring, name) for name in ("texts", "lacking", "turned_off")},
        }
    }


def _panel(study: Study, panel: Panel) -> dict[str, Any]:
    def link(author: NamedSystem) -> str:
        return f"{reverse('scored', args=[study.name])}?{urlencode({'system': author.name, 'group': author.group})}"

    tables = [tradeoff_table(panel), scores_table(panel)]
    for table in tables:
        for row, point in zip(table.rows, panel.points, strict=True):
            row[0] = replace(row[0], link=link(point.author))
    shown = {
        "panel": panel,
        "recommendation": recommendation(panel),
        "cautions": list(cautions(panel)),
        "tables": tables,
    }
    if not panel.placed:
        return shown
    return shown | {
        "picture": b64encode(render(tradeoff_plot.tradeoff_plot(panel), "svg")).decode(),
        "spots": [
            (f"{spot.x:.1f}", f"{tradeoff_plot.HEIGHT - spot.y:.1f}", spot.point.author.label, link(spot.point.author))
            for spot in tradeoff_plot.spots(panel)
        ],
    }


@study_view()
def scored_texts(request: HttpRequest, study: Study) -> HttpResponse:
    """One system's texts, worst first."""
    wanted = request.GET.get("system"), request.GET.get("group", "")
    texts = with_scores(
        study, ((author, text) for author, text in all_texts(study) if (author.name, author.group) == wanted)
    )
    if not texts:
        raise UserError("There are no scored texts of that system. Choose one under Review.")
    author, flag = texts[0].author, request.GET.get("flag", "")
    counts = {name: sum(name in text.flags for text in texts) for name in LABELS}
    texts = [text for text in texts if flag not in LABELS or flag in text.flags]
    texts.sort(key=lambda text: (1 if text.score.meaning is None else text.score.meaning, -len(text.flags)))
    page = paged(request, texts)
    rows = [(text.text, text.score, [LABELS[name] for name in text.flags]) for text in page]
    filters = [(name, LABELS[name], count) for name, count in counts.items() if count]
    return show(request, study, "scored", author=author, page=page, rows=rows, flag=flag, filters=filters)
