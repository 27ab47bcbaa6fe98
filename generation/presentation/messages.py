"""Messages that mention settings.

Each class is a string, in the words of a study file, so a message can be printed and stored like any other. It also
remembers its parts, from which the set-up form says it with its own labels. An f-string forgets the parts.
"""

from collections.abc import Iterable, Mapping
from typing import Self


class Mention(str):
    """A setting, by its key within its table. `in_file` and `in_form` are for wordings that say more than its name.

    In `in_form`, {label} stands for the field's label, and a value in braces for the label of that choice.
    """

    key: str
    in_form: str

    def __new__(cls, key: str, in_file: str = "", in_form: str = "{label}") -> Self:
        mention = super().__new__(cls, in_file or key)
        mention.key, mention.in_form = key, in_form
        return mention


class FileOnly(str):
    """Words that help only in a study file, which a form leaves out."""


class Message(str):
    parts: tuple[str, ...]

    def __new__(cls, *parts: str) -> Self:
        message = super().__new__(cls, "".join(parts))
        message.parts = parts
        return message


def in_a_form(text: str, labels: Mapping[str, Mapping[str, str]]) -> str:
    """`labels` has what a `Mention` can quote, by its key. A setting without a field keeps its key."""
    if isinstance(text, Message):
        return "".join(in_a_form(part, labels) for part in text.parts)
    if isinstance(text, Mention) and text.key in labels:
        return text.in_form.format_map(labels[text.key])
    return "" if isinstance(text, FileOnly) else text


def joined(separator: str, parts: Iterable[str]) -> Message:
    return Message(*[piece for part in parts for piece in (separator, part)][1:])
