from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """A mistake that the user can mend. Its message names the cause and the remedy."""


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists them all when none is near."""
    names = {name.casefold(): name for name in known}
    if nearest := get_close_matches(wrong.casefold(), names, n=1):
        return f'Did you mean "{names[nearest[0]]}"?'
    return f"Choose from: {', '.join(names.values())}." if names else ""
