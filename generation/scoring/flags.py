"""Signs that a text is not what was asked for. They are rules of thumb, with word lists for English and Italian."""

from collections import Counter

import regex

from generation.inputs.detection import foreign_language
from generation.scoring.debris import Prompting, without_preamble
from generation.scoring.measures import words_of

PREAMBLE, ECHO, LOOP, CUT_OFF, EMPTY, LANGUAGE, REFUSAL = FLAGS = (
    *("preamble", "echo", "loop", "cut_off", "empty", "language", "refusal"),
)
LABELS = {
    PREAMBLE: "preamble",
    ECHO: "echo of the prompt",
    LOOP: "repetition loop",
    CUT_OFF: "cut off",
    EMPTY: "empty",
    LANGUAGE: "another language",
    REFUSAL: "refusal",
}
LARGELY_FLAGGED = 1 / 3  # of a system's texts, from which on its figures are no ground for recommending it
REFUSING = regex.compile(
    r"\b(?:I(?:['’]m| am) (?:sorry|afraid),? (?:but |I )|I apologi[sz]e|as an AI\b|as a (?:large )?language model"
    r"|I(?: can(?:not|['’]t)| won['’]t|(?:['’]m| am) (?:unable|not able) to) "
    r"(?:assist|help (?:you|with)|provide|fulfil+|comply|answer|rewrite|paraphrase|continue|generate|create)"
    r"|mi (?:dispiace|scuso),? (?:ma|non)|non (?:posso|sono in grado di) (?:aiutar|fornir|rispond|riscriv|continu)"
    r"|come (?:modello linguistico|intelligenza artificiale))",
    regex.IGNORECASE,
)
REFUSAL_WITHIN = 120  # characters from the start; later on, it is someone in the text who speaks
STUTTER = regex.compile(r"(\p{L}.{0,7}?)\1{5,}")
OTHER_SCRIPT = regex.compile(r"(?V1)[\p{L}--\p{Latin}]")
ECHOED_WORDS = 6  # in a row
ECHOED_SHARE = 0.8  # of a beginning's pairs of words


def find_flags(source: str, text: str, prompting: Prompting, *, continues: bool) -> list[str]:
    """All but `CUT_OFF`, which the text alone does not tell. What the source has too is not held against the text."""
    theirs, words = words_of(source), words_of(text)
    if not words:
        return [EMPTY]
    found = {
        PREAMBLE: without_preamble(source, text) != text,
        ECHO: _repeats_instruction(theirs, words, prompting) or (continues and _repeats_beginning(theirs, words)),
        LOOP: _loops(text, words) and not _loops(source, theirs),
        LANGUAGE: bool(foreign_language(text, prompting.language)) or _changes_script(source, text),
        REFUSAL: bool(REFUSING.search(text[:REFUSAL_WITHIN])) and not REFUSING.search(source),
    }
    return [flag for flag, applies in found.items() if applies]


def _runs(words: list[str], length: int) -> list[tuple[str, ...]]:
    return [tuple(words[i : i + length]) for i in range(len(words) - length + 1)]


def _repeats_instruction(source: list[str], words: list[str], prompting: Prompting) -> bool:
    text, original = (f" {' '.join(side)} " for side in (words, source))
    runs = (run for sentence in prompting.instructions for run in _runs(list(sentence), ECHOED_WORDS) or [sentence])
    return any((piece := f" {' '.join(run)} ") in text and piece not in original for run in runs)


def _repeats_beginning(source: list[str], words: list[str]) -> bool:
    if len(words) >= ECHOED_WORDS and words[:ECHOED_WORDS] == source[:ECHOED_WORDS]:
        return True
    runs, written = _runs(source, 2), set(_runs(words, 2))
    return len(runs) > 1 and sum(run in written for run in runs) >= ECHOED_SHARE * len(runs)


def _loops(text: str, words: list[str]) -> bool:
    """A few letters or words over and over, or a fifth of the text saying again what it has said."""
    for length in (1, 2, 3):
        runs = _runs(words, length)
        if any(a == b == c for a, b, c in zip(runs, runs[length:], runs[2 * length :], strict=False) if a[0].isalpha()):
            return True
    long_runs = _runs(words, 5)
    repeated = sum(count - 1 for count in Counter(long_runs).values())
    return repeated >= max(3, len(long_runs) / 5) or bool(STUTTER.search(text))


def _changes_script(source: str, text: str) -> bool:
    def share(text: str) -> float:
        return len(OTHER_SCRIPT.findall(text)) / max(1, sum(map(str.isalpha, text)))

    return any(map(str.isalpha, source)) and abs(share(text) - share(source)) > 0.5
