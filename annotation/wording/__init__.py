"""Everything that an annotator reads, in five languages. A study can replace any entry."""

import re
import tomllib
from functools import cache
from importlib.resources import files

LANGUAGES = ("en", "it", "de", "es", "fr")
RIGHT_TO_LEFT = ("ar", "arz", "ckb", "dv", "fa", "he", "ks", "prs", "ps", "sd", "syr", "ug", "ur", "yi")
PLACEHOLDER = re.compile(r"\{(\w+)\}")


@cache
def catalogue(language: str) -> dict[str, str]:
    name = language if language in LANGUAGES else "en"
    return tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def direction(language: str) -> str:
    return "rtl" if language in RIGHT_TO_LEFT else "ltr"


def fill(text: str, **values: object) -> str:
    """Like `str.format`, but a researcher's other braces stay as they are."""
    return PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), text)
