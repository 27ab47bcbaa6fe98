"""The first questionnaire as an annotator would see it. It takes no seat and stores nothing."""

import random
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.collecting.page_forms import PageForm, item_page, texts_page
from annotation.collecting.responses import MAX_COMMENT_LENGTH, intro_pages
from annotation.collecting.seats import seats_with_pages
from annotation.collecting.waves import pages_to_show
from annotation.design.draft import draft_study
from annotation.design.gold import choose_gold
from annotation.design.randomisation import Item, order_items
from annotation.models import Page, Protocol
from annotation.publishing.publication import new_protocol
from annotation.views.common import show
from annotation.views.questionnaire import comprehension_field, practice_context, to_feedback
from annotation.wording import LANGUAGES, fill
from generation.errors import UserError
from generation.models import Study


def preview_page(request: HttpRequest, study: Study, step: int, following: str, way_out: str) -> HttpResponse:
    protocol, pages = _first_questionnaire(study)
    beginning = protocol.spec.show_beginning and pages[0].questionnaire.page_set.continues
    spec, intro = protocol.spec, ["consent", *intro_pages(protocol.spec)]
    rng = random.Random(0)
    withdrawn = Page.objects.filter(questionnaire__protocol__study=study).exclude(withdrawn_by=None)
    gold = choose_gold(protocol, {page.source_text for page in pages}, {page.source_text for page in withdrawn}, rng)
    items = order_items([(place, page.order) for place, page in enumerate(pages)], gold, 1, spec, rng)
    ending = ["comment"] * spec.ask_comment + ["rest" if spec.panel else "done"]
    kinds = intro + ["page"] * len(items) + ending
    if not 1 <= step <= len(kinds) or request.POST.get("consent") == "no":
        return redirect(way_out)
    kind = kinds[step - 1]
    if request.method == "POST" and (kind != "practice" or request.POST.get("action") == "continue"):
        return redirect(following)

    context: dict[str, Any] = {"limit": MAX_COMMENT_LENGTH, "code": "PREVIEW", "from_platform": True}
    if kind == "practice":
        context = practice_context(request, protocol, step - 2, max(len(item.order) for item in items), beginning)
        if feedback := to_feedback(request, context):
            return feedback
    elif kind == "comprehension" and spec.comprehension:
        context = {"field": comprehension_field(spec.comprehension), "attempt": 1}
    elif kind == "page":
        number = step - len(intro)
        item = items[number - 1]
        page = _form(protocol, pages, item, beginning)
        title = fill(protocol.words["progress"], number=number, total=len(items))
        context = {"page": page, "title": title, "number": number, "total": len(items)}
    context["model_translated"] = step == 1 and study.language in LANGUAGES and study.language != "en"
    return show(request, protocol, "page" if kind == "practice" else kind, 200, preview=way_out, **context)


def _first_questionnaire(study: Study) -> tuple[Protocol, list[Page]]:
    """Its pages as they stand, or as they would be published."""
    if not hasattr(study, "protocol"):
        draft = draft_study(study)
        return new_protocol(draft), draft.dealt[0].pages
    seat = seats_with_pages(study.protocol).order_by("questionnaire__number").first()
    if seat is None:
        raise UserError("All of this study's texts are withdrawn, so there is no questionnaire to show.")
    orders = dict(pages_to_show(seat.questionnaire))
    pages = list(seat.questionnaire.pages.filter(pk__in=orders))
    for page in pages:
        page.order = orders[page.pk]
    return study.protocol, pages


def _form(protocol: Protocol, pages: list[Page], item: Item, beginning: bool) -> PageForm:
    if item.kind != "rated":
        return item_page(protocol, item, beginning)
    page = pages[item.key]
    return texts_page(protocol, page.source_text, [page.texts[slot].words for slot in item.order], beginning)
