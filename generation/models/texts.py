"""Systems, their texts, and the texts' automatic scores."""

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

from generation.models.studies import Condition, GridCell, Source, Study

SystemKey = GridCell | tuple[str, str]


class System(models.Model):
    """Whatever wrote a set of texts: a condition, a file, one side of some ready-made pairs, or the sources."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="systems")
    condition = models.OneToOneField(Condition, models.CASCADE, null=True, related_name="system")
    # The rest is for texts made elsewhere. A condition's shortest name depends on the grid, which may grow.
    name = models.CharField(max_length=60, blank=True)
    group = models.CharField(max_length=200, blank=True, help_text="The comparison that its ready-made pairs are in.")
    is_source = models.BooleanField(default=False, help_text="Its texts are the sources themselves.")
    readings = models.JSONField(default=list, help_text="Its part of the study's.")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["study", "group", "name"], condition=Q(condition=None), name="one_system_a_group_and_name"
            )
        ]

    @property
    def key(self) -> SystemKey:
        """Unlike an id, a system has it before it is stored."""
        return self.condition.cell if self.condition else (self.group, self.name)

    @property
    def continues(self) -> bool:
        """Whether its texts continue their sources. Those made elsewhere do if that is the study's only task."""
        if self.condition:
            return self.condition.task == "continue"
        return not self.is_source and self.study.generates and self.study.generation.tasks == ["continue"]


class Text(models.Model):
    """One system's text for one source and run, as it was written. A system may lack some."""

    system = models.ForeignKey(System, models.CASCADE, related_name="texts", db_index=False)
    source = models.ForeignKey(Source, models.CASCADE, related_name="texts")
    run = models.PositiveIntegerField(default=1)
    text = models.TextField(blank=True)
    # The rest is recorded for a generated text only.
    finish_reason = models.CharField(max_length=10, blank=True, choices=[("stop", "stop"), ("length", "length")])
    word_coverage = models.FloatField(null=True)
    other_coverage = models.FloatField(null=True)
    fair_coverage = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["system", "source", "run"], name="one_text_a_source_and_run")]

    @property
    def cut_off(self) -> bool | None:
        """None if nobody recorded why it ended."""
        return self.finish_reason == "length" if self.finish_reason else None


class Trace(models.Model):
    """How a generated text was written, step by step."""

    text = models.OneToOneField(Text, models.CASCADE, related_name="trace")
    # The numbers come first, since SQLite reads a row from its start.
    length = models.PositiveIntegerField(help_text="In tokens.")
    token_coverage = models.FloatField(null=True)
    open_steps = models.PositiveIntegerField()
    log_prob = models.FloatField(help_text="Of all steps together, under the unsteered model.")
    created_at = models.DateTimeField(db_default=Now(), db_index=True)
    prompt_token_ids = models.JSONField()
    token_ids = models.JSONField(help_text="Without the end token.")
    pieces = models.JSONField(help_text="Each token's text, since the site has no tokenizer.")
    entropies = models.JSONField(help_text="One for each step, the one that chose the end token included.")
    gates = models.JSONField()
    settings = models.JSONField(help_text="Everything needed to write this text again.")
    # These too are for each step. An older text lacks them.
    caused = models.JSONField(null=True, help_text="The chance that steering caused the token.")
    favourites = models.JSONField(null=True, help_text="The token that the unsteered model liked best.")
    favourite_pieces = models.JSONField(null=True, help_text="Its text, or null where it was chosen.")


class Score(models.Model):
    """The automatic scores of a text against its source. A text that annotators see trimmed has a second row."""

    text = models.ForeignKey(Text, models.CASCADE, related_name="scores")
    trimmed = models.TextField(blank=True, help_text="The words that were scored, unless they are the whole text.")
    meaning = models.FloatField(null=True)
    encoder = models.CharField(max_length=500, blank=True, help_text="The model that gave the meaning.")
    revision = models.CharField(max_length=100, blank=True)
    word_frequency = models.FloatField(null=True)
    words = models.PositiveIntegerField()
    copied = models.FloatField(null=True)
    numbers_lost = models.JSONField(default=list)
    numbers_invented = models.JSONField(default=list)
    flags = models.JSONField(default=list)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["text"], condition=Q(trimmed=""), name="one_score_a_whole_text"),
            models.UniqueConstraint(fields=["text"], condition=~Q(trimmed=""), name="one_score_a_trimmed_text"),
        ]
