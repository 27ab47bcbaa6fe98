"""The set-up form's questions about the human evaluation. A field has the name of its setting."""

from typing import Any

from annotation.spec import (
    ACADEMIC_FEE,
    BUILT_IN_QUESTIONS,
    MAX_GOLD,
    MAX_PRACTICE,
    MAX_QUESTIONS,
    EvaluationSpec,
    KnownPair,
    sign_of,
    usual_goal,
)
from annotation.spec import Question as QuestionSpec
from ugldstudy.dashboard.setup.fields import Lines, Maybe, One, Real, Text, Tick, Whole
from ugldstudy.dashboard.setup.parts import Part, Row, Table, put

OWN_QUESTIONS = {
    "yes_no": "My own, answered yes or no",
    "scale": "My own, answered on a scale",
    "slider": "My own, answered on a slider from 0 to 100",
    "preference": "My own, choosing one of the two",
    "marks": "My own, marking words",
}
QUESTIONS = {
    "": "None",
    "grammatical": "Is it grammatically correct? (the paper's)",
    "natural": "How natural does it sound?",
    "natural-slider": "How natural does it sound? (a slider from 0 to 100)",
    "simple": "How simple is it?",
    "simple-slider": "How simple is it? (a slider from 0 to 100)",
    "preferred": "Which of the two reads better?",
    "meaning": "Does it mean the same as the original?",
    "errors": "Which words are wrong? (people mark them)",
} | OWN_QUESTIONS
OWN = ("choice", OWN_QUESTIONS)
GOOD = {
    "": "Not chosen yet",
    "high": "Yes, a high score, being chosen, or a mark",
    "low": "No, a low score, not being chosen, or no mark",
}
GOALS = {
    "": "The usual one: better for simplicity and preferences, otherwise no worse",
    "no_worse": "No worse",
    "better": "Better",
    "describe": "None: only describe the answers",
}
FEES = {"": "A company's: 42.8% fee", str(ACADEMIC_FEE): "Academic or non-profit: 33.3% fee"}
MARKDOWN = "In Markdown. Leave it empty for the built-in text."


def _kind(choice: str) -> str:
    return BUILT_IN_QUESTIONS.get(choice, choice.rpartition("-")[2])


def _of_kind(*kinds: str) -> tuple[str, list[str]]:
    return "choice", [choice for choice in QUESTIONS if _kind(choice) in kinds]


GRADED = _of_kind("scale", "slider")


class Evaluation(Part):
    path, spec = ("evaluation",), EvaluationSpec


class Question(Row):
    """`choice` is a built-in question's name, or the kind of one's own."""

    path, spec, helpers = ("evaluation", "questions"), QuestionSpec, ("remove", "choice")
    noun, essential, most, at_least_one = "question", ("choice",), MAX_QUESTIONS, True

    choice = One("Question", QUESTIONS)
    text = Text("Its wording", "{n} stands for the text's number.", when=OWN)
    name = Text("Its short name", "For tables, as in: easy", when=OWN)
    good = One("Its good answer", GOOD, "The verdict and the gold pairs depend on it.", when=OWN)
    goal = One("Goal", GOALS, when=("choice", list(QUESTIONS)[1:]))
    points = Whole("Points on the scale", when=_of_kind("scale"))
    low = Text("What the lowest point means", when=GRADED)
    high = Text("What the highest point means", when=GRADED)
    margin = Real(
        "Its own margin", "In points for a scale, and otherwise a fraction. If empty, the study's.", more=True
    )
    tie = Tick("Offer “no preference”", initial=True, when=_of_kind("preference"))

    @classmethod
    def items(cls, stored: Any) -> list[Table]:
        return stored or [{"name": question.name} for question in EvaluationSpec().questions]

    @classmethod
    def gather(cls, table: Table, items: list[Table]) -> None:
        table["questions"] = items
        if any(item["name"] == "meaning" and "text" not in item for item in items):
            table["show_source"] = True

    def path_of(self, name: str) -> tuple[str, ...]:
        return super().path_of("kind" if name == "choice" else name)

    def shown(self) -> Table:
        shown = super().shown()
        if not self.table:
            return shown
        question = QuestionSpec.model_validate(self.table)
        shown["good"] = question.good and ("high" if sign_of(question.good) > 0 else "low")
        shown["goal"] = None if question.goal == usual_goal(question.name, question.kind) else question.goal
        shown |= {"tie": question.tie} if question.kind == "preference" else {}
        if question.text:
            return shown | {"choice": question.kind}
        return shown | {"choice": f"{question.name}-slider" if question.kind == "slider" else question.name, "name": ""}

    def write(self, table: Table) -> None:
        super().write(table)
        choice = self.value("choice")
        if "choice" in self.edits:
            table["kind"] = _kind(choice)
            put(table, ["goal"], self.value("goal"))
            put(table, ["margin"], self.edits.get("margin"))  # the old one was in the old question's units
        if choice not in OWN_QUESTIONS:
            table["name"] = choice.removesuffix("-slider")
            return
        table.setdefault("name", f"question-{str(self.prefix).rpartition('-')[2]}")
        table.setdefault("text", "?")  # if missing, the rest is still checked

    def check(self) -> None:
        if self.applies("text") and not self.value("text"):
            self.refuse("text", "Write the question.")


class Asking(Evaluation):
    show_source = Tick("Show the original above the texts")
    ask_note = Tick("Offer a note on each page", "For saying what is wrong. It is never required.", more=True)
    show_beginning = Tick("Show a continuation after the sentence that it continues", more=True)
    long_texts = Maybe("Set the texts side by side", "By default, if they average over 60 words.", more=True)
    wording__text_label = Text("What to call each text", "As in: Summary {n}", more=True)
    consent = Text("Consent text", MARKDOWN, rows=3, more=True)
    keep_id_on_withdrawal = Tick(
        "Keep the id of someone who withdraws", "To pay them. Untick it if your consent promises otherwise.", more=True
    )
    instructions = Text("Instructions", MARKDOWN, rows=3, more=True)


class Known(Row):
    spec, essential, folded = KnownPair, ("good", "bad"), True

    good = Text("The better text", "As judged by the first question.", rows=2)
    bad = Text("The worse text", rows=2)
    source = Text("Their original", "If originals are shown.", rows=2)
    others = Lines("Further texts", "One a line, to fill a page of texts shown together.", rows=2, more=True)


class Practice(Known):
    path, noun, most = ("evaluation", "practice"), "practice pair", MAX_PRACTICE

    explanation = Text("Why one is better", "Shown after the answer.")


class Gold(Known):
    path, noun, most = ("evaluation", "gold"), "gold pair", MAX_GOLD


class Checks(Evaluation):
    helpers = ("automatic_gold",)

    automatic_gold = Tick(
        "Check that people read",
        "Four pairs of a sound and a damaged text are hidden among the others, unless you give gold pairs of your own.",
    )
    attention_checks = Whole("Attention checks", "Pages that name the answers to give.")
    allowed_attention_failures = Whole(
        "Attention checks that may be failed", "If empty: one, or none if there is only one check.", more=True
    )
    comprehension__question = Text("A question about the instructions", "People get two attempts.", more=True)
    comprehension__options = Lines("Its answers to choose from", "One a line.", rows=3, more=True)
    comprehension__answer = Text("The right one", more=True)
    allowed_gold_failures = Whole(
        "Gold pairs that may be failed", "If empty: one of the automatic pairs, or half of your own.", more=True
    )

    def shown(self) -> Table:
        return super().shown() | {"automatic_gold": self.table.get("gold") != []}

    def write(self, table: Table) -> None:
        super().write(table)
        if not table.get("gold"):
            table.pop("gold", None)
            table |= {} if self.value("automatic_gold") else {"gold": []}


class Pay(Evaluation):
    implied = ("pay",)

    pay__hourly = Real("Pay for an hour", "If empty: 9 for a crowd, as Prolific recommends, and nothing for a panel.")
    pay__fee = One("Your account on Prolific", FEES, "It decides the fee in every price. A panel has none.")
    contact = Text("How annotators can reach you", "An e-mail address, shown on their pages.")
    pay__currency = One("Currency", {"GBP": "pounds", "USD": "US dollars"}, initial="GBP", more=True)
    seat_timeout_minutes = Real("Idle minutes before a seat is given away", more=True)
    counterbalance = Tick("Swap the sides for every other rater", more=True)
