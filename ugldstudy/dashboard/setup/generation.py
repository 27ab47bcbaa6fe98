"""The set-up form's questions about the texts to generate. A field has the name of its setting."""

import re
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError

from generation.spec import MAX_STRENGTHS, GenerationSpec, ModelSpec, ScoringSpec, StrengthSpec
from generation.steering import STRENGTHS, VARIANTS, Direction
from generation.tasks.model_checks import Named
from ugldstudy.dashboard.setup.fields import One, Real, Some, Text, Tick, Whole, Words
from ugldstudy.dashboard.setup.inputs import ADDS
from ugldstudy.dashboard.setup.parts import Part, Row, Situation, Table, put
from ugldstudy.studies.study_file import MAX_MODELS

HUB_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}")
PAPERS_STRENGTHS = {name: name for name in STRENGTHS["towards"]}
PRECISIONS = {name: name for name in ("auto", "float32", "bfloat16", "float16")}
DIRECTIONS = {
    "": "away from jargon, or towards other words",
    "towards": "towards these words",
    "against": "away from these words",
}
TASKS = {"paraphrase": "paraphrase the sentence", "continue": "continue it"}
DECODINGS = {"nucleus": "nucleus sampling", "greedy": "greedy"}
CONTROLS = {"ungated": "the gate always open", "prompt": "a prompt that simply asks"}
VARIANT_NAMES = {
    "uniform": "uniform (towards)",
    "topk": "top-K (towards)",
    "renorm": "re-normalising (towards)",
    "sparing": "sparing stops, digits and names (towards; ours)",
    "fixed": "fixed weights (away)",
    "dynamic": "dynamic weights (away)",
}
PROMPT = "Leave it empty for the built-in one. {source} stands for the sentence."


def hub_name(typed: str, situation: Situation) -> str:
    """A folder would let a visitor have the server read its own files."""
    location = typed.removeprefix("https://huggingface.co/")
    on_the_hub = HUB_NAME.fullmatch(location) and not Path(location).exists()
    if location and not on_the_hub and location not in situation.trusted_folders:
        raise ValidationError(
            "Give a name on the Hugging Face Hub, as in owner/model. Folders work only from the command line."
        )
    return location


class Model(Row):
    path, spec = ("models",), ModelSpec
    noun, essential, most, at_least_one = "model", ("id",), MAX_MODELS, True

    id = Text("Model", "Its name on the Hugging Face Hub. Small ones suit a laptop; the paper's need a GPU.")
    tau = Text("Threshold τ", "The entropy at which steering sets in, or auto to measure it, up to 0.8.", more=True)
    name = Text("Name in tables", "Taken from its full name if empty.", more=True)
    dtype = One("Precision", PRECISIONS, more=True)
    revision = Text("Revision", "A branch or commit. The latest if empty.", more=True)

    def clean_id(self) -> str:
        return hub_name(self.cleaned_data["id"], self.situation)

    @property
    def named(self) -> Named | None:
        """What a worker can check."""
        item = dict(self.table)
        self.write(item)
        usable = self.written_in and not self.value("remove") and not self.errors.keys() & {"id", "revision"}
        return Named(item["id"], item.get("revision", "")) if usable else None

    def write(self, table: Table) -> None:
        if "id" in self.edits:  # these were the old model's
            table.pop("name", None)
            table.pop("revision", None)
        super().write(table)
        table.setdefault("name", table.get("id", "").rpartition("/")[2].lower()[:60])


class Generation(Part):
    path, spec, implied = ("generation",), GenerationSpec, ("direction",)

    direction = One("Steer", DIRECTIONS)
    tasks = Some("Tasks", TASKS)
    strengths = Some("Strengths", PAPERS_STRENGTHS)
    max_new_tokens = Whole("Longest text, in tokens", "A text that is cut off looks ungrammatical.", more=True)
    variants = Some("Variants", VARIANT_NAMES, "With none ticked: re-normalising, or dynamic weights.", more=True)
    protect = Words("Words to protect", f"Steering never pushes them away. {ADDS}", rows=2, more=True)
    controls = Some("Controls", CONTROLS, more=True)
    decoding = Some("Decoding", DECODINGS, more=True)
    runs = Whole("Samples of each sentence", "The paper's tables average nine. People rate the first.", more=True)
    paired_sampling = Tick("Paired sampling", "Conditions share random numbers, so more pairs are alike.", more=True)
    prompts__paraphrase = Text("Paraphrase prompt", PROMPT, rows=2, more=True)
    prompts__continue = Text("Continuation prompt", PROMPT, rows=2, more=True)
    system_prompt = Text("System prompt", "Leave it empty for the model's own.", rows=2, more=True)
    control_instruction = Text("What the prompt control asks", "Leave it empty for the built-in one.", more=True)

    def shown(self) -> Table:
        shown = super().shown()
        return shown | {"strengths": [name for name in shown["strengths"] if name in PAPERS_STRENGTHS]}

    def write(self, table: Table) -> None:
        super().write(table)
        for name in {"tasks", "strengths", "decoding"} & self.edits.keys():
            table[name] = self.edits[name]  # with nothing ticked, the default must not come back unseen
        if "strengths" in self.edits:
            table["strengths"] = [*table["strengths"], *table.get("custom_strengths", {})]

    def check(self) -> None:
        direction: Direction | None = self.value("direction")  # if it is implied, the study file's rules say this
        if direction and (wrong := [name for name in self.value("variants") if name not in VARIANTS[direction]]):
            self.refuse(
                "variants",
                f"“{VARIANT_NAMES[wrong[0]]}” cannot steer {DIRECTIONS[direction]}. Untick it, or change “Steer”.",
            )


class Strength(Row):
    path, spec = ("generation", "custom_strengths"), StrengthSpec
    noun, essential, most, folded = "strength of your own", ("name", "alpha", "lambda_"), MAX_STRENGTHS, True

    name = Text("Its name")
    alpha = Real("α, for steering towards", "From 0 to 1. The paper's soft is 0.25, and its strong 0.8.")
    lambda_ = Real("λ, for steering away", "The paper's soft is 2, and its strong 6.")
    s = Real("Softness s of the gate")
    tau = Real("Its own threshold τ", "Leave it empty for the model's.")

    @classmethod
    def items(cls, stored: Any) -> list[Table]:
        return [{"name": name} | strength for name, strength in (stored or {}).items()]

    @classmethod
    def gather(cls, table: Table, items: list[Table]) -> None:
        own = {item.pop("name", "unnamed"): item for item in items}
        put(table, ["custom_strengths"], own)
        if "strengths" in table:
            table["strengths"] = [*(name for name in table["strengths"] if name in PAPERS_STRENGTHS), *own]

    def key(self, number: int) -> str:
        return self.value("name") or "unnamed"

    def check(self) -> None:
        if not self.value("name"):
            self.refuse("name", "Give this strength a name.")


class Scoring(Part):
    path, spec, helpers = ("scoring",), ScoringSpec, ("on",)

    on = Tick("Score how well each text keeps its source's meaning", "Automatic, for choosing what to rate.", more=True)
    model = Text("Scoring model", "A sentence encoder on the Hub. Leave it empty for this site's own.", more=True)

    def shown(self) -> Table:
        return super().shown() | {"on": self.table.get("model") != ""}

    def clean_model(self) -> str:
        return hub_name(self.cleaned_data["model"], self.situation)

    def write(self, table: Table) -> None:
        if self.edits:
            table.clear()  # the revision was the old model's
            put(table, ["model"], self.value("model"))
        if not self.value("on"):
            table["model"] = ""
