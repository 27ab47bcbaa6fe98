from typing import Any

from django import template
from django.template import RequestContext

from ugldstudy.studies.steps import steps_of

register = template.Library()

# By stage, the labels of its pages, each with the routes that belong to it.
PAGES: dict[str, dict[str, tuple[str, ...]]] = {
    "Set up": {
        "Summary": ("overview",),
        "Settings": ("settings", "delete"),
        "Systems": ("systems",),
        "Display names": ("names",),
        "People": ("people",),
    },
    "Texts": {
        "Generate": ("generate",),
        "Try it": ("try", "rewrite", "rewritten"),
        "Find settings": ("tune",),
        "Review": ("review", "outputs", "source", "text", "lexicon", "scored", "trimming", "leave-out"),
    },
    "Publish": {"Check": ("publish",), "Wording": ("wording",), "Rehearse": ("rehearse",)},
    "Collect": {
        "Seats": ("collect", "annotator", "next-wave", "panel"),
        "Prolific and payment": ("prolific", "private"),
        "Extend or amend": ("amend",),
    },
    "Results": {"Results": ("results", "exporting", "pairs")},
}


@register.simple_tag(takes_context=True)
def page_link(context: RequestContext, key: str, number: int) -> str:
    """Like Django's `querystring`, for pages with several lists, where the key is a variable."""
    query = context.request.GET.copy()
    query[key] = str(number)
    return f"?{query.urlencode()}"


@register.inclusion_tag("dashboard/_stages.html", takes_context=True)
def stages(context: RequestContext) -> dict[str, Any]:
    """The five stages, and the pages of the one that the current page is in. A rehearsal has only the last two."""
    study, route = context["study"], context.request.resolver_match.url_name  # type: ignore[union-attr]
    current = next((stage for stage, own in PAGES.items() if any(route in routes for routes in own.values())), "")
    hidden = [] if study.generates else ["generate", "try", "tune"]
    hidden += [] if study.has_sources else ["systems"]
    hidden += [] if context["can_edit"] else ["names", "rehearse", "prolific", "amend"]
    hidden += ["prolific"] if context["protocol"] and not context["protocol"].spec.pay.hourly else []
    pages = [
        (
            "Payment" if routes[0] == "prolific" and study.spec["evaluation"]["panel"] else label,
            routes[0],
            route in routes,
        )
        for label, routes in PAGES.get(current, {}).items()
        if routes[0] not in hidden and (context["protocol"] or current != "Collect")
    ]
    steps = steps_of(study)[3 if study.simulated else 0 :]
    return {"study": study, "steps": steps, "current": current, "pages": [] if study.simulated else pages}
