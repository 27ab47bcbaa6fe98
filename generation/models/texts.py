"""Systems, their texts, and the texts' automatic scores."""

from django.db import models
from django.db.models.functions import Now

from generation.models.studies import Condition, Source, Study


class ImportedSystem(models.Model):
    """A system whose texts were made elsewhere, by another program or by people."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="imported_systems")
    name = models.CharField(max_length=60)
    readings = models.JSONField(default=list, help_text="Its part of the study's.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_system_a_name")]


class ImportedText(models.Model):
    """There is none for a source that the system lacks."""

    system = models.ForeignKey(ImportedSystem, models.CASCADE, related_name="texts")
    source = models.ForeignKey(Source, models.CASCADE, related_name="imported_texts")
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["system", "source"], name="one_text_a_source")]


class Output(models.Model):
    condition = models.ForeignKey(Condition, models.CASCADE, related_name="outputs")
    source = models.ForeignKey(Source, models.CASCADE, related_name="outputs")
    run = models.PositiveIntegerField()
    text = models.TextField(blank=True)
    finish_reason = models.CharField(max_length=10, choices=[("stop", "stop"), ("length", "length")])
    prompt_token_ids = models.JSONField()
    token_ids = models.JSONField(help_text="Without the end token.")
    pieces = models.JSONField(help_text="Each token's text, since the site has no tokenizer.")
    entropies = models.JSONField(help_text="One for each step, the one that chose the end token included.")
    gates = models.JSONField()
    length = models.PositiveIntegerField(help_text="In tokens.")
    token_coverage = models.FloatField(null=True)
    word_coverage = models.FloatField(null=True)
    open_steps = models.PositiveIntegerField()
    log_prob = models.FloatField(help_text="Of all steps together, under the unsteered model.")
    settings = models.JSONField(help_text="Everything needed to write this text again.")
    created_at = models.DateTimeField(db_default=Now(), db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["condition", "source", "run"], name="one_output_a_cell")]


class Score(models.Model):
    """The automatic scores of a text against its source, whichever systems wrote it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="scores")
    key = models.CharField(max_length=32, help_text="A digest of the source, the text and the kind of task.")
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
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="one_score_a_text")]
