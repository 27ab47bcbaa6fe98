"""Reading a published study's pages, in a few queries however many there are."""

from collections import defaultdict

from django.db.models import Q

from annotation.models import Page, PageSet, PageText, Protocol


def pages_of(protocol: Protocol, only: Q | None = None, *, with_raw_texts: bool = False) -> dict[PageSet, list[Page]]:
    """By set and then by number, each with its questionnaire, its source and its texts."""
    page_sets, questionnaires = {page_set.pk: page_set for page_set in protocol.sets}, protocol.questionnaires.in_bulk()
    wanted = Page.objects.filter(only or Q(), questionnaire__protocol=protocol)
    # An extension that is stored meanwhile has its questionnaires missing above, and is left out.
    pages = [page for page in wanted.select_related("source") if page.questionnaire_id in questionnaires]
    texts, shown = (
        defaultdict[int, dict[int, PageText]](dict),
        PageText.objects.filter(page__in=wanted).order_by("slot"),
    )
    for text in shown.select_related("text") if with_raw_texts else shown:
        texts[text.page_id][text.slot] = text
    by_set: dict[PageSet, list[Page]] = {page_set: [] for page_set in page_sets.values()}
    for page in pages:
        page.questionnaire, page.texts = questionnaires[page.questionnaire_id], texts[page.pk]
        page.questionnaire.page_set = page_sets[page.questionnaire.page_set_id]
        by_set[page.questionnaire.page_set].append(page)
    return by_set
