"""Fields for numbers. They are text boxes, since a browser's own sends nothing for "12-15", and 950 for "9,50"."""

import re
from typing import Any

from django import forms


class WholeNumber(forms.IntegerField):
    widget = forms.TextInput({"inputmode": "numeric"})
    default_error_messages = {"invalid": "Give one whole number."}

    def to_python(self, value: Any) -> Any:
        typed = value.strip() if isinstance(value, str) else value
        if isinstance(typed, str) and re.fullmatch(r"[1-9]\d{0,2}([,. '’]\d{3})+", typed):
            typed = re.sub(r"\D", "", typed)
        return super().to_python(typed)


class RealNumber(forms.FloatField):
    widget = forms.TextInput({"inputmode": "decimal"})
    default_error_messages = {"invalid": "Give one number, as in 9.5."}

    def to_python(self, value: Any) -> Any:
        typed = value.strip() if isinstance(value, str) else value
        if isinstance(typed, str) and not re.fullmatch(r"[1-9]\d{0,2},\d{3}", typed):  # 1,250 may be either
            typed = typed.replace(",", ".")
        return super().to_python(typed)
