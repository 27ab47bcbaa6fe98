from functools import lru_cache

from django import template
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

register = template.Library()

# Without HTML, and without images, which would be loaded from another host.
_markdown = MarkdownIt("commonmark", {"html": False}).disable("image").enable("table")


@register.filter
@lru_cache(maxsize=64)
def markdown(text: str) -> SafeString:
    return mark_safe(_markdown.render(text))
