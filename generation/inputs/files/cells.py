"""What a single cell holds. No cell is ever given a type."""

import json
import re
import unicodedata


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").strip().strip("\ufeff\u200b")


def name_key(name: str) -> str:
    """A column's name as it is compared: "Word_Form " and "word form" are the same."""
    return re.sub(r"[\s_-]+", " ", name.casefold()).strip()


def value_key(value: str) -> str:
    """A typed keyword as it is compared: "Soft", "soft." and full-width letters are the same."""
    return unicodedata.normalize("NFKC", value).casefold().strip().removesuffix(".")


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.,' \xa0\u202f]*\d[.)]?(e[-+]?\d+)?%?", cell, re.IGNORECASE))


def cell_text(value: object) -> str:
    """Of a workbook's or JSON's value."""
    if isinstance(value, bool):
        return str(value).upper()  # a spreadsheet turns the word "true" into this
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)
