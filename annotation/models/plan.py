"""A published study: its frozen plan, and what was added to it since."""

import logging
import secrets
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import models
from django.db.models import Count, Max, Q
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from annotation.models.platform_ids import Pseudonyms, fingerprint, without_names
from annotation.spec import EvaluationSpec, GoldPair
from annotation.wording import catalogue
from generation.models import Study
from generation.presentation.tables import printable

if TYPE_CHECKING:
    from annotation.models.pages import Comparison, PageSet

log = logging.getLogger(__name__)


def new_token() -> str:
    return secrets.token_hex(16)


class OfferedPlan(models.Model):
    """The preregistration that was last handed out, so that publishing can tell if the plan has changed since."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="offered_plans")
    exported = models.BooleanField(help_text="It came with an export, and was not asked for.")
    checksum = models.CharField(max_length=64)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "exported"], name="one_offered_plan_a_way")]


class Protocol(models.Model):
    """A published study. A trigger keeps its plan and wording from changing."""

    class State(models.TextChoices):
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    study = models.OneToOneField(Study, models.CASCADE, related_name="protocol")
    token = models.CharField(max_length=32, unique=True, default=new_token)
    plan = models.JSONField(help_text="Every evaluation setting, with the codes and the estimated time filled in.")
    wording = models.JSONField(help_text="Every text of the questionnaire, as it was at publication.")
    automatic_gold = models.JSONField(default=list, help_text="The gold pairs from which each person gets a few.")
    preregistration = models.TextField(blank=True, help_text="The plan as a text, whose SHA-256 the report cites.")
    despite = models.JSONField(default=list, help_text="The faults in its texts that it was published with.")
    correction = models.TextField(blank=True, help_text="What an upgrade has since changed in its analysis.")
    language = models.CharField(max_length=12, help_text="Of the texts to be rated.")
    simulated = models.BooleanField(default=False)
    version = models.CharField(max_length=20)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    arrivals = models.PositiveIntegerField(default=0, help_text="So that no pseudonym is ever used twice.")
    prolific_id = models.CharField(max_length=100, blank=True)
    busy_since = models.DateTimeField(null=True, help_text="While something is being changed on Prolific.")
    on_prolific = models.JSONField(default=dict, help_text="How the study stood there at the last sync, without ids.")
    synced_at = models.DateTimeField(null=True, help_text="When Prolific's submissions were last read whole.")
    sync_error = models.TextField(blank=True, help_text="Why the latest attempt failed, if it did.")
    turned_away_at = models.DateTimeField(null=True, help_text="When someone last found the study full.")
    published_at = models.DateTimeField(default=timezone.now)
    erased_ids = models.TextField(blank=True, help_text="Their fingerprints, sorted so that none points to a person.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Lower("prolific_id"), condition=~Q(prolific_id=""), name="one_link_a_prolific_study"
            )
        ]
        permissions = [("use_prolific_token", "Can use the site's Prolific token")]

    @cached_property
    def spec(self) -> EvaluationSpec:
        return EvaluationSpec.model_validate(self.plan)

    @cached_property
    def words(self) -> dict[str, str]:
        """The wording as amended, with any entries that were added to the catalogue after publication."""
        return self.words_at(timezone.now())

    @cached_property
    def gold(self) -> list[GoldPair]:
        """The researcher's own are judged by the first question."""
        if self.spec.gold is None:
            return [GoldPair.model_validate(pair) for pair in self.automatic_gold]
        return [GoldPair(**pair.model_dump(), question=self.spec.questions[0].name) for pair in self.spec.gold]

    @property
    def extension_spec(self) -> EvaluationSpec:
        """The reward was fixed at publication, so no new questionnaire is longer than the old ones."""
        return self.spec.model_copy(update={"looks": 1, "overlap": 0, "questionnaire_size": self.longest_questionnaire})

    @property
    def longest_questionnaire(self) -> int:
        """In pages."""
        return self.questionnaires.annotate(size=Count("pages")).aggregate(most=Max("size"))["most"]

    @cached_property
    def sets(self) -> list["PageSet"]:
        """Its page sets, read once."""
        return list(self.page_sets.all())

    @property
    def comparisons(self) -> list["Comparison"]:
        return [comparison for page_set in self.sets for comparison in page_set.comparisons]

    def words_at(self, moment: datetime) -> dict[str, str]:
        words = catalogue(self.wording["language"]) | self.wording
        if self.pk:
            corrections = self.amendments.filter(subject__in=Amendment.WORDING, at__lte=moment)
            words |= corrections.values_list("subject", "text")
        return words

    def without_ids(self, text: str) -> str:
        """For whatever was typed, before it is stored."""
        return text and Pseudonyms(self).replace(text)

    def for_the_report(self, reason: str) -> str:
        """A reason may be published, so it loses the names of a panel too."""
        return self.without_ids(without_names(self, reason))

    def has_erased(self, platform_id: str) -> bool:
        return fingerprint(self, platform_id) in self.erased_ids

    def log(self, actor: str, text: str) -> None:
        log_event(self.study, actor, text)

    def trace(self, text: str) -> None:
        """For the server's log alone."""
        if not self.simulated:
            log.info("%s: %s", self.study.name, text)

    def idle_cutoff(self) -> datetime:
        """A seat whose holder was last active before this may be given away."""
        return timezone.now() - timedelta(minutes=self.spec.seat_timeout_minutes)

    @property
    def link(self) -> str:
        return settings.PUBLIC_URL + reverse("annotator:enter", args=[self.token])


class Amendment(models.Model):
    """A change after publication. It is added to what was published, which stays. A trigger keeps it from changing."""

    class Subject(models.TextChoices):
        INSTRUCTIONS = "instructions"
        CONSENT = "consent"
        CONTACT = "contact"
        WITHDRAWAL = "withdrawal"  # of a source's texts
        EXTENSION = "extension"
        HANDOVER = "handover"  # of a panelist's work

    WORDING = (Subject.INSTRUCTIONS, Subject.CONSENT, Subject.CONTACT)  # each is also an entry of the wording

    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="amendments")
    number = models.PositiveIntegerField()
    subject = models.CharField(max_length=20, choices=Subject)
    text = models.TextField(help_text="The new wording, or what was withdrawn or added.")
    reason = models.TextField()
    results_visible = models.BooleanField(help_text="Whether any figure could be seen by then.")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["protocol", "number"], name="one_amendment_a_number")]

    def save(self, **options: Any) -> None:
        self.reason = self.protocol.for_the_report(self.reason)
        super().save(**options)


class Wave(models.Model):
    """A wave after the first, once the researcher has opened it."""

    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="waves")
    number = models.PositiveIntegerField()
    comparisons = models.JSONField(help_text="The names of those that go on in it.")
    opened_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["protocol", "number"], name="one_wave_a_number")]


class Look(models.Model):
    """The results at the end of a wave, or at an early close. A trigger keeps them from changing."""

    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="looks")
    number = models.PositiveIntegerField()
    wave = models.PositiveIntegerField()
    complete = models.BooleanField(help_text="Whether all of the wave's seats were finished.")
    results = models.JSONField(help_text="Of the comparisons that were still going on, in the export's columns.")
    going_on = models.JSONField(help_text="The comparisons that it did not stop, each with its pairs so far.")
    counted = models.JSONField(help_text="Whose ratings it rests on, each as a pseudonym and a questionnaire's number.")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["protocol", "number"], name="one_look_a_number")]


class Event(models.Model):
    """The log of who did what. It names annotators by pseudonym only."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="events")
    actor = models.CharField(max_length=200)
    text = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]


def log_event(study: Study, actor: str, text: str) -> None:
    """In the study's own log, and in the server's."""
    text = Pseudonyms(Protocol.objects.filter(study=study).only("token", "erased_ids").first()).replace(text)
    Event.objects.create(study=study, actor=actor, text=text)
    log.info("%s: %s (%s)", study.name, printable(text), actor)


def is_published(study: Study) -> bool:
    """It asks the database each time, since the study may have been published meanwhile."""
    return Protocol.objects.filter(study=study).exists()
