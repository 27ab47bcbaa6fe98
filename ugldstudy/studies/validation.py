"""Pydantic's errors in plain words, which serve both the command line and the set-up form."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from generation.errors import UserError
from generation.presentation.messages import FileOnly, Message

# By the error's type. Braces take values from its context.
REQUESTS = {
    "missing": "Fill this in.",
    "model_type": "This is a section, with settings under its name in square brackets.",
    "list_type": "Give a list, in square brackets.",
    "too_short": "Give at least {min_length}.",
    "too_long": "Give at most {max_length}.",
    "string_too_short": "Fill this in.",
    "string_pattern_mismatch": "Give letters, digits and hyphens, without spaces.",
}
EXPECTED = {
    "greater_than": "be greater than {gt}",
    "greater_than_equal": "be at least {ge}",
    "less_than": "be less than {lt}",
    "less_than_equal": "be at most {le}",
    "string_too_long": "have at most {max_length} characters",
    "literal_error": "be {expected}",
    "string_type": "be a text in double quotes",
    "dict_type": "be a table of names and values",
    **dict.fromkeys(["bool_type", "bool_parsing"], "be true or false"),
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "be a whole number"),
    **dict.fromkeys(["float_type", "float_parsing", "finite_number"], "be a number"),
}
PATTERNS = {"language": 'Give a code such as "en" or "it".', "return_url": "Give an address that begins with https://."}


def mistake_in(path: str, reason: str, *settings: str) -> UserError:
    """The command line says the path first. A form need not, since the message stands at the field."""
    return UserError(Message(FileOnly(f"{path}: " if path else ""), reason), *(settings or [path]))


def explain(errors: ValidationError) -> UserError:
    by_settings: dict[tuple[str, ...], UserError] = {}
    for mistake in map(_explain_one, errors.errors()[:20]):
        by_settings.setdefault(mistake.settings, mistake)
    first, *others = by_settings.values()
    first.others = others
    return first


def _explain_one(error: ErrorDetails) -> UserError:
    # The location of a union's error ends with the name of a type, which means nothing to a user.
    parts = [p + 1 if isinstance(p, int) else p for p in error["loc"] if "[" not in str(p) and p not in ("str", "int")]
    keys = list(map(str, parts))
    settings = [".".join([*keys, key]) for key in error.get("ctx", {}).get("keys", [])]
    return mistake_in(".".join(keys), _reason(error, keys), *settings)


def _reason(error: ErrorDetails, keys: list[str]) -> str:
    kind, context = error["type"], error.get("ctx", {})
    if kind == "broken_rule":
        return context["reason"]
    if keys[0] == "models" and keys[-1] == "tau":
        return 'Give "auto", or a number of nats from 0 to 100.'
    if kind == "string_pattern_mismatch" and keys[-1] in PATTERNS:
        return PATTERNS[keys[-1]]
    if kind == "list_type" and keys in (["models"], ["systems"]):
        return f"Write [[{keys[0]}]], with two brackets."
    if kind == "too_short" and context["min_length"] == 1:
        return "Choose at least one."
    if kind in REQUESTS:
        return REQUESTS[kind].format(**context)
    limits = {name: f"{value:g}" if isinstance(value, float) else value for name, value in context.items()}
    expectation = f"This should {EXPECTED[kind].format(**limits)}" if kind in EXPECTED else error["msg"]
    return Message(expectation, FileOnly(f", not {str(error['input'])[:40]!r}"), ".")
