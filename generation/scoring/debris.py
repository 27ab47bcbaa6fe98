"""Finding what a model writes around the text that it was asked for. Flags report it, and trimming removes it."""

from typing import NamedTuple, Self

import regex
import sentencex

from generation.inputs.word_count import word_spans
from generation.scoring.measures import words_of
from generation.spec import GenerationSpec

# A lead-in ends at a colon, or at the end of its line. Words of assent may stand alone.
LEAD_IN = regex.compile(r"[\s*#_]*([^\n:]{1,160})(?::(?!\d)[*_]*\s*|\n\s*)")
ASSENT = regex.compile(
    r"(?:sure(?: thing)?|certainly|of course|okay|absolutely|certo|certamente)(?:!|[,.](?=\s+(?:here|I\b|ecco)))\s*",
    regex.IGNORECASE,
)
TASK_WORDS = regex.compile(
    r"\b(?:here(?:['’]s| is| are)|sentences?|paragraph|version|text|rewrit\w+|rephras\w+|rewor[dk]\w+|paraphras\w+"
    r"|words|revis\w+|simplified|continuation|answer|response|output|ecco|fras[ei]|paragrafo|versione|testo|riscri\w+"
    r"|riformul\w+|parafras\w+|seguito|continuazione|risposta)\b",
    regex.IGNORECASE,
)
PRESENTING = regex.compile(r"\b(?:here(?:['’]s| is| are)|ecco)\b", regex.IGNORECASE)
SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}…][\p{Quotation_Mark}\p{Close_Punctuation}*_\s]*$")
QUOTES = {'"': '"', "“": "”", "«": "»", "„": "“", "'": "'", "‘": "’"}
LABEL_WORDS = 3
INSTRUCTION_WORDS = 4  # a shorter piece of a prompt might be written by chance


class Prompting(NamedTuple):
    """What is needed to know a study's prompts again in its texts."""

    language: str
    instructions: tuple[tuple[str, ...], ...] = ()  # the words of each of the prompts' sentences

    @classmethod
    def of(cls, language: str, spec: GenerationSpec | None) -> Self:
        if spec is None:
            return cls(language)
        prompts = [*spec.prompts.values(), *spec.base_prompts.values(), spec.control_instruction or ""]
        sentences = (words_of(part) for prompt in prompts for part in regex.split(r"\{source\}|[.:!?\n]", prompt))
        return cls(language, tuple(tuple(words) for words in sentences if len(words) >= INSTRUCTION_WORDS))


def without_preamble(source: str, text: str) -> str:
    """A lead-in counts only if it speaks of the task in words that the source does not have."""
    if not ASSENT.match(source) and (assent := ASSENT.match(text)):
        text = text[assent.end() :]
    if lead := LEAD_IN.match(text):
        own = set(words_of(source))
        mentions = [word for word in TASK_WORDS.findall(lead[1]) if not set(words_of(word)) <= own]
        words, presents = words_of(lead[1]), bool(PRESENTING.search(lead[1]))
        if ":" in lead[0]:  # one mention will do in "Answer:", but not in "The king gave his answer: war."
            introduces = len(mentions) > 1 or (len(mentions) == 1 and (presents or len(words) <= LABEL_WORDS))
        else:
            introduces = len(mentions) > 1 and presents
        if introduces and 2 * sum(word in own and len(word) > 3 for word in words) < len(words):
            return text[lead.end() :]
    return text


def without_quotes(source: str, text: str) -> str:
    """Marks around the whole text, the first of them alone if the text never got to the second."""
    closing = QUOTES.get(text[:1])
    if not closing or source[:1] in QUOTES:
        return text
    inside = regex.sub(rf"{closing}(\.?)$", r"\1", text[1:])
    marks = regex.sub(r"(?<=\w)['’](?=\w)", "", inside)  # an apostrophe closes nothing
    return text if closing in marks else inside.strip()


def without_opening(words: tuple[str, ...], text: str) -> str:
    """What follows these words and their punctuation, if the text begins with them."""
    found = list(word_spans(text))[: len(words)]
    if not words or words_of(" ".join(text[start:end] for start, end in found)) != list(words):
        return text
    return regex.sub(r"^[^\s\p{L}\p{N}]*\s*", "", text[found[-1][1] :])


def ends_a_sentence(text: str) -> bool:
    return bool(SENTENCE_END.search(text[-20:]))


def without_unfinished_sentence(text: str, language: str) -> str:
    sentences = list(sentencex.segment(language, text))
    while sentences and not (ends_a_sentence(sentences[-1]) and regex.search(r"\p{L}", sentences[-1])):
        sentences.pop()
    if ends_a_sentence(text) or not sentences:
        return text
    last = sentences[-1].strip()
    return text[: text.rindex(last) + len(last)]
