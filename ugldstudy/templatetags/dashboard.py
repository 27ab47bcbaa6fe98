from django import template
from django.template import RequestContext
from django.urls import reverse

register = template.Library()

TABS = {
    "Overview": ("overview",),
    "Set up": ("settings", "systems", "delete"),
    "Try it": ("try", "rewrite"),
    "Find settings": ("tune",),
    "Generate": ("generate",),
    "Review": ("review", "outputs", "source", "text", "lexicon", "scored", "trimming", "leave-out"),
    "Publish": ("publish", "rehearse"),
    "Collect": ("collect", "annotator", "prolific", "amend", "next-wave"),
    "Results": ("results", "exporting", "pairs", "names"),
    "People": ("people",),
}


@register.simple_tag(takes_context=True)
def page_link(context: RequestContext, key: str, number: int) -> str:
    """Like Django's `querystring`, for pages with several lists, where the key is a variable."""
    query = context.request.GET.copy()
    query[key] = str(number)
    return f"?{query.urlencode()}"


@register.simple_tag(takes_context=True)
def study_tabs(context: RequestContext) -> list[tuple[str, str, bool]]:
    """Each tab's label and address, and whether the current page belongs to it."""
    study, match = context["study"], context.request.resolver_match
    hidden = ["overview", "settings", "review", "publish", "people"] if study.simulated else []
    hidden += [] if study.generates else ["try", "tune", "generate"]
    return [
        (label, reverse(routes[0], args=[study.name]), bool(match and match.url_name in routes))
        for label, routes in TABS.items()
        if routes[0] not in hidden
    ]
