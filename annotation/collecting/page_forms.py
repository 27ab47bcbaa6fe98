"""What a page asks, and what its answers mean.

A `PageForm` holds nothing but strings in the order shown. Templates get no more, which is what keeps them blind.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import regex
from django.http import QueryDict

from annotation.collecting.attention import attention_questions, required_values
from annotation.collecting.queries import page_texts
from annotation.design.randomisation import Item
from annotation.models import Protocol
from annotation.questions import KINDS
from annotation.questions.base import Field
from annotation.questions.question_text import question_text
from annotation.spec import KnownPair, Question, sign_of
from annotation.wording import direction, fill

# For each question, the answer about each text, in the order shown.
Answers = dict[str, list[str]]

# White space, control characters, the blank Braille cell and all that Unicode says is drawn as nothing.
UNSEEN = r"[\s\p{Cc}\u2800\p{Default_Ignorable_Code_Point}]"
UNSEEN_START = regex.compile(f"{UNSEEN}*")
UNSEEN_END = regex.compile(f"(?r){UNSEEN}*")  # matches backwards from the end
# Unseen characters that shape the one before them: an emoji's or ideograph's variant, a flag's tags, a half letter.
SHAPING = regex.compile(
    r"(?<=[\p{Emoji}--\p{ASCII}])[\ufe0e\ufe0f]|(?<=\p{Han})\p{Variation_Selector}"
    r"|(?<=\U0001f3f4)[\U000e0020-\U000e007f]+|(?<=\p{Canonical_Combining_Class=Virama})\u200d",
    regex.VERSION1,
)


@dataclass
class Card:
    label: str
    text: str
    fields: list[Field] = field(default_factory=list)

    @property
    def is_marked(self) -> bool:
        """Then its first field shows the text."""
        return bool(self.fields) and self.fields[0].layout == "marks"


@dataclass
class PageForm:
    source: str
    cards: list[Card]
    questions: list[Question]
    language: str
    joint_fields: list[Field] = field(default_factory=list)
    beginning: bool = False  # the source is what the texts continue
    asks_note: bool = False
    note: str = ""

    @property
    def direction(self) -> str:
        """A text that opens with a Latin name would otherwise run the wrong way."""
        return "rtl" if direction(self.language) == "rtl" else "auto"

    def fields(self) -> Iterator[Field]:
        for card in self.cards:
            yield from card.fields
        yield from self.joint_fields

    @property
    def missing(self) -> list[Field]:
        return [entry for entry in self.fields() if entry.missing]

    @property
    def has_shortcuts(self) -> bool:
        return all(question.kind not in ("slider", "marks") for question in self.questions)

    @property
    def has_marks(self) -> bool:
        return self.cards[0].is_marked

    def read(self, form: QueryDict) -> Answers | None:
        """The form's answers, or None after marking the fields that have none."""
        for entry in self.fields():
            entry.take(form.getlist(entry.name))
        if self.missing:
            return None
        chosen = {entry.name: entry.chosen for entry in self.fields()}
        return {
            question.name: KINDS[question.kind].read([chosen[name] for name in names])
            for question, names in self.field_names()
        }

    def show(self, answers: Answers) -> None:
        chosen: dict[str, str] = {}
        for question, names in self.field_names():
            chosen |= zip(names, KINDS[question.kind].show(answers[question.name]), strict=True)
        for entry in self.fields():
            entry.restore(chosen[entry.name])

    def field_names(self) -> Iterator[tuple[Question, list[str]]]:
        for number, question in enumerate(self.questions, 1):
            yield question, field_names(question, number, len(self.cards))


def field_names(question: Question, number: int, texts: int) -> list[str]:
    """Of the page's `number`th question: one for each text, or one in all."""
    if KINDS[question.kind].joint:
        return [f"q{number}"]
    return [f"q{number}-{n}" for n in range(1, texts + 1)]


def item_page(protocol: Protocol, item: Item, beginning: bool = False) -> PageForm:
    order = item.order
    if item.kind == "attention":
        return _attention_page(protocol, order, beginning)
    if item.kind == "gold":
        return check_page(protocol, protocol.gold[item.key], order, beginning)
    source, texts = page_texts(item.key)
    return texts_page(protocol, source, [texts[slot] for slot in order], beginning)


def read_answers(protocol: Protocol, item: Item, form: QueryDict) -> Answers | None:
    """Like `PageForm.read`, without fetching the texts unless their words are the answers."""
    needs_texts = item.kind != "rated" or any(question.kind == "marks" for question in protocol.spec.questions)
    page = item_page(protocol, item) if needs_texts else texts_page(protocol, "", [""] * len(item.order))
    return page.read(form)


def texts_page(
    protocol: Protocol,
    source: str,
    texts: Sequence[str],
    beginning: bool = False,
    questions: list[Question] | None = None,
) -> PageForm:
    """Every page of texts is made here, checks too, which gives them all one shape. `texts` are in the order shown."""
    spec, words = protocol.spec, protocol.words
    cards = [Card(fill(words["text_label"], n=n), tidy(text)) for n, text in enumerate(texts, 1)]
    source = tidy(source) if spec.show_source or beginning else ""
    page = PageForm(source, cards, questions or spec.questions, protocol.language, [], beginning, spec.ask_note)
    labels = [card.label for card in cards]
    for number, question in enumerate(page.questions, 1):
        kind, text = KINDS[question.kind], question_text(question, words)
        for n, name in enumerate(field_names(question, number, len(cards)), 1):
            if kind.joint:
                page.joint_fields.append(kind.field(question, name, text, labels, words))
            else:
                cards[n - 1].fields.append(own := kind.field(question, name, fill(text, n=n), labels, words))
                own.show_text(texts[n - 1], cards[n - 1].text)
    for card in cards:
        card.fields.sort(key=lambda own: own.layout != "marks")
    return page


def tidy(text: str) -> str:
    """Without what no reader can see, but which would tell in the page's source where a text came from."""
    return unicodedata.normalize("NFC", "\n".join(map(_tidy_line, text.splitlines())).strip())


def _tidy_line(line: str) -> str:
    """Keeps the indentation, which a reader does see."""
    start = UNSEEN_START.match(line).end()
    end = UNSEEN_END.match(line, start).start()
    if shaping := SHAPING.match(line, end):
        end = shaping.end()
    return "".join(filter(str.isspace, line[:start])) + line[start:end] if end > start else ""


def check_page(protocol: Protocol, pair: KnownPair, order: Sequence[int], beginning: bool = False) -> PageForm:
    """A practice or gold page. One that has room for more texts than were given repeats them."""
    texts = [pair.good, pair.bad, *pair.others]
    return texts_page(protocol, pair.source, [texts[index % len(texts)] for index in order], beginning)


def tells_apart(question: Question, answers: Answers, order: Sequence[int], gap: float = 0) -> bool:
    """Whether a check's good text got the better answer, by more than that share of the question's range."""
    given, kind = dict(zip(order, answers[question.name], strict=True)), KINDS[question.kind]
    low, high = kind.bounds(question)
    return sign_of(question.good) * kind.lead(given[0], given[1]) > gap * (high - low)


def _attention_page(protocol: Protocol, order: Sequence[int], beginning: bool) -> PageForm:
    words = protocol.words
    text = words["attention_text"]
    source = "" if protocol.spec.attention_question else text
    page = texts_page(protocol, source, [text] * len(order), beginning, attention_questions(protocol))
    page.language = words["language"]
    required: dict[str, str] = {}
    for question, names in page.field_names():
        required |= zip(names, required_values(question, order), strict=True)
    for entry in page.fields():
        entry.legend = fill(words["attention_question"], answer=dict(entry.options)[required[entry.name]])
    return page
