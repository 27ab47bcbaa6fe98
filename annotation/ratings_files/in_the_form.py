"""The flags of `analyze` by the labels that the browser's form gives them."""

import re

LABELS = {
    "across": "Several columns of answers are",
    "baseline": "The baseline system",
    "contrasts": "Compare",
    "good": "The good answer",
    "key": "The key",
    "missing": "Codes for a missing answer",
    "real": "Real answers that lie apart",
    "value": "What words mean",
    "scale": "Questions on a scale",
    "keep": "Read only these rows",
    "column": "Columns by pattern",
    "repeats": "If someone rated a text twice",
    "rater-case": "Raters who differ only in capitals",
    "encoding": "Encoding",
    "contrast": "Compare only these",
    "points-margin": "A scale's margin in points",
    "goal": "Goals",
    "range": "A scale's ends",
    "measure": "Judge yes or no by",
    "margin": "The largest loss that counts as preserved",
}
# A flag's value follows it, unless a word that goes on with the sentence does.
FLAG = re.compile(
    rf"""(?<!\S)--({"|".join(LABELS)})\b(?: (?!(?:to|as|and|or)\b)(?:"([^"]*)"|'([^']*)'|(\S*[^\s.,;:])))?"""
)


def in_the_form(message: str) -> str:
    def labelled(flag: re.Match[str]) -> str:
        value = "".join(filter(None, flag.groups()[1:]))
        return f"“{value}” under “{LABELS[flag[1]]}”" if value else f"“{LABELS[flag[1]]}”"

    return re.sub(r" under (“[^”]+”)(?= or “[^”]*” under \1)", "", FLAG.sub(labelled, message))
