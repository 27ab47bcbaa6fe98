from functools import lru_cache

from django import template
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from annotation.questions.base import Field

register = template.Library()

FIELD_WORDS = ("unanswered", "slider_unanswered", "slider_prompt", "slider_hint", "slider_unset")

# Without HTML, and without images, which would be loaded from another host.
_markdown = MarkdownIt("commonmark", {"html": False}).disable("image").enable("table")


@register.filter
@lru_cache(maxsize=64)
def markdown(text: str) -> SafeString:
    return mark_safe(_markdown.render(text))


@register.simple_tag
@lru_cache(maxsize=8)
def asset(name: str) -> str:
    """`static`, worked out once."""
    return static(name)


@register.simple_tag
def radios(field: Field, words: dict[str, str]) -> SafeString:
    wording = tuple(words[key] for key in FIELD_WORDS)
    return _render(
        field.name, field.legend, tuple(field.options), field.ends, field.layout, field.chosen, field.missing, wording
    )


@lru_cache(maxsize=1024)
def _render(
    name: str, legend: str, options: tuple, ends: tuple, layout: str, chosen: str, missing: bool, wording: tuple
) -> SafeString:
    """Every page of a study repeats the same few fields, and rendering them took a third of a page's time."""
    field = Field(name, legend, list(options), ends, layout, chosen, missing)
    context = {"field": field, "words": dict(zip(FIELD_WORDS, wording, strict=True))}
    return render_to_string("annotator/_slider.html" if layout == "slider" else "annotator/_field.html", context)
