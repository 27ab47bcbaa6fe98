"""A study and what it is made from: sources, a lexicon, models and their conditions."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self, cast

from django.db import models
from django.utils import timezone

from generation.spec import EditionSpec, GenerationSpec, LexiconSpec, ModelSpec, ScoringSpec
from generation.steering import Direction, Steering, Variant

if TYPE_CHECKING:
    from generation.models.texts import System

PROMPT_CONTROL, UNGATED_CONTROL = "prompt", "ungated"
UNGATED = "-ungated"  # ends the name of a variant whose gate is held open


class _Shown(models.Manager["Study"]):
    def get_queryset(self) -> "models.QuerySet[Study]":
        return super().get_queryset().filter(hidden=False)


class Study(models.Model):
    name = models.CharField(max_length=80, unique=True)
    title = models.CharField(max_length=200)
    language = models.CharField(max_length=12)
    seed = models.BigIntegerField()
    spec = models.JSONField(help_text="The study file's sections, with every setting written out.")
    readings = models.JSONField(default=list, help_text="What was read from each input, in words.")
    checksums = models.JSONField(default=dict, help_text="SHA-256 of each input file.")
    source_rows = models.PositiveIntegerField(default=0, help_text="In the sources' file, before any was dropped.")
    rehearsal_of = models.OneToOneField("self", models.CASCADE, null=True, blank=True, related_name="rehearsal")
    created_at = models.DateTimeField(default=timezone.now)
    hidden = models.BooleanField(default=False, help_text="While it is being restored or deleted, bit by bit.")
    # These two are only about how results are shown, and so may change after publication.
    display_names = models.JSONField(default=dict, help_text="By what is named, then by its own name.")
    example_source = models.PositiveIntegerField(null=True, help_text="Its number, if the researcher chose one.")

    objects = _Shown()
    with_hidden: "ClassVar[models.Manager[Study]]" = models.Manager()

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    def locked(self) -> "Study":
        """The study as it is now. Others who lock it wait for the end of this transaction."""
        return Study.objects.select_for_update().get(pk=self.pk)

    @property
    def simulated(self) -> bool:
        return self.rehearsal_of_id is not None

    @property
    def generates(self) -> bool:
        """False for a study whose texts were all made elsewhere."""
        return "generation" in self.spec

    @property
    def has_lexicon(self) -> bool:
        return "lexicon" in self.spec

    @property
    def has_sources(self) -> bool:
        """False for a study of ready-made pairs."""
        return "sources" in self.spec

    @property
    def imported_systems(self) -> "models.QuerySet[System]":
        """Those of [[systems]]."""
        return self.systems.filter(condition=None, group="", is_source=False)

    @cached_property
    def generation(self) -> GenerationSpec:
        return GenerationSpec.model_validate(self.spec["generation"])

    @cached_property
    def scoring(self) -> ScoringSpec:
        return ScoringSpec.model_validate(self.spec["scoring"])

    @cached_property
    def lexicon_spec(self) -> LexiconSpec:
        return LexiconSpec.model_validate(self.spec["lexicon"])

    @property
    def direction(self) -> Direction:
        """Which way coverage should move. Without steering, more of the lexicon counts as better."""
        return self.generation.direction if self.generates else "towards"

    @property
    def editions(self) -> dict[str, EditionSpec]:
        """By name. The main one has none."""
        main = EditionSpec(tokens=self.lexicon_spec.tokens, protect=self.generation.protect)
        return {"": main, **self.generation.editions}

    @property
    def model_specs(self) -> list[ModelSpec]:
        return [ModelSpec.model_validate(model) for model in self.spec.get("models", [])]


class Source(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="sources")
    number = models.PositiveIntegerField()
    row = models.PositiveIntegerField(help_text="Its place among its file's rows, from 0.")
    ids = models.JSONField(default=dict, help_text="Those of its row, by column, for matching a system's texts.")
    text = models.TextField(blank=True, help_text="A ready-made pair may come without one.")
    origin = models.CharField(
        max_length=200, blank=True, help_text='"source 3", or a ready-made pair\'s id in its file.'
    )
    word_coverage = models.FloatField(null=True)
    # Either of these keeps it from the annotators, in every system.
    left_out = models.CharField(max_length=200, blank=True, help_text="The researcher's reason.")
    tuning = models.BooleanField(default=False, help_text="Whether settings were searched for on it.")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_source_a_number")]


class Lexicon(models.Model):
    study = models.OneToOneField(Study, models.CASCADE, related_name="lexicon")
    entries = models.JSONField()
    forms = models.JSONField(help_text="Each entry's forms, itself among them.")
    scores = models.JSONField(default=dict, help_text="Contrastive TF-IDF, where the entries come from it.")
    inflected_by = models.CharField(max_length=200, blank=True, help_text="The dictionary, as the methods name it.")

    @property
    def all_forms(self) -> set[str]:
        return {form for forms in self.forms.values() for form in forms}

    @property
    def uninflected(self) -> list[str]:
        return [
            entry
            for entry in self.entries
            if {form.lower() for form in self.forms[entry]} <= set(entry.lower().split("/"))
        ]


class LanguageModel(models.Model):
    """A model as one study uses it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="language_models")
    name = models.CharField(max_length=60)
    location = models.CharField(max_length=500, help_text="A name on the Hugging Face Hub, or a folder.")
    dtype = models.CharField(max_length=10)
    tau = models.FloatField(null=True, help_text="Null until it has been measured.")
    tau_measured = models.BooleanField()
    # The rest needs the tokenizer, so it is filled in by the first process that opens the model.
    revision = models.CharField(max_length=100, blank=True)
    chat = models.BooleanField(null=True, help_text="Whether it has a chat template.")
    default_system_prompt = models.TextField(blank=True, help_text="What that template uses if it is given none.")
    lexicon_tokens = models.JSONField(null=True)
    token_policy = models.CharField(max_length=10, blank=True, help_text="That chose them. Coverage counts these.")
    other_tokens = models.JSONField(default=dict, help_text="By policy, for editions: the ids and the words hit.")
    common_words_hit = models.JSONField(default=list)
    source_coverage = models.FloatField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_model_a_name")]

    def tokens_by(self, policy: str) -> list[int] | None:
        """None until a worker has chosen them."""
        return self.lexicon_tokens if policy == self.token_policy else self.other_tokens.get(policy, {}).get("ids")


class GridCell(NamedTuple):
    """What tells a condition from the others of its study."""

    model: str
    task: str
    decoding: str
    variant: str
    strength: str

    @property
    def baseline(self) -> Self:
        return self._replace(variant="", strength="")


class Condition(models.Model):
    """One cell of the grid. A baseline has no variant."""

    model = models.ForeignKey(LanguageModel, models.CASCADE, related_name="conditions")
    task = models.CharField(max_length=20)
    decoding = models.CharField(max_length=20)
    variant = models.CharField(max_length=30, blank=True, help_text="Its name in tables and exports.")
    ugld_variant = models.CharField(max_length=20, blank=True, help_text="What steers it, if anything does.")
    control = models.CharField(max_length=20, blank=True, help_text="Which control it is, if any.")
    edition = models.CharField(max_length=12, blank=True, help_text="Of `tokens` and `protect`, unless the main one.")
    strength = models.CharField(max_length=60, blank=True)
    intensity = models.FloatField(null=True, help_text="alpha_max or lambda_max.")
    s = models.FloatField(null=True)
    tau = models.FloatField(null=True, help_text="Its strength's own, which goes before the model's.")
    runs = models.PositiveIntegerField()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["model", "task", "decoding", "variant", "strength"], name="one_condition_a_cell"
            )
        ]

    @property
    def cell(self) -> GridCell:
        return GridCell(self.model.name, self.task, self.decoding, self.variant, self.strength)

    @property
    def is_baseline(self) -> bool:
        return not self.variant

    @property
    def is_gated(self) -> bool:
        return self.intensity is not None and not self.control

    @property
    def knows_tau(self) -> bool:
        return self.tau is not None or self.model.tau is not None

    @property
    def label(self) -> str:
        return f"{self.variant} {self.strength}".strip() or "baseline"

    def steering(self, tau: float | None, top_k: int) -> Steering | None:
        if self.intensity is None or self.s is None:
            return None
        variant, tau = cast(Variant, self.ugld_variant), tau if self.tau is None else self.tau
        return Steering(variant, self.intensity, cast(float, tau) if self.is_gated else -math.inf, self.s, top_k)
