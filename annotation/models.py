import logging
import secrets
from datetime import datetime, timedelta
from functools import cached_property
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from annotation.contrasts import BASELINE, Contrast
from annotation.spec import EvaluationSpec
from annotation.wording import catalogue
from generation.formats import FIRST_FORMAT
from generation.models import Condition, Study
from generation.presentation.tables import printable

log = logging.getLogger(__name__)


def new_token() -> str:
    return secrets.token_hex(16)


class ImportedPair(models.Model):
    """A pair made elsewhere, waiting to be drawn."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="imported_pairs")
    comparison = models.CharField(max_length=200)
    source = models.TextField(blank=True)
    baseline = models.TextField(blank=True)
    treatment = models.TextField(blank=True)
    origin = models.CharField(max_length=200, blank=True, help_text="Its id in the researcher's file.")

    class Meta:
        ordering = ["id"]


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
    plan = models.JSONField(help_text="The evaluation settings, with the codes and the estimated time filled in.")
    format = models.PositiveSmallIntegerField(default=FIRST_FORMAT, help_text="Of the plan and the wording.")
    wording = models.JSONField(help_text="Every text of the questionnaire, as it was at publication.")
    preregistration = models.TextField(blank=True, help_text="The plan as a text, whose SHA-256 the report cites.")
    language = models.CharField(max_length=12, help_text="Of the texts to be rated.")
    simulated = models.BooleanField(default=False)
    version = models.CharField(max_length=20)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    arrivals = models.PositiveIntegerField(default=0, help_text="So that no pseudonym is ever used twice.")
    prolific_id = models.CharField(max_length=100, blank=True)
    drafting_since = models.DateTimeField(null=True, help_text="While Prolific is being asked for a draft.")
    synced_at = models.DateTimeField(null=True, help_text="When Prolific's submissions were last read whole.")
    sync_error = models.TextField(blank=True, help_text="Why the latest attempt failed, if it did.")
    turned_away_at = models.DateTimeField(null=True, help_text="When someone last found the study full.")
    published_at = models.DateTimeField(default=timezone.now)

    @cached_property
    def spec(self) -> EvaluationSpec:
        return EvaluationSpec.stored(self.plan, self.format)

    @cached_property
    def words(self) -> dict[str, str]:
        """The wording as amended, with any entries that were added to the catalogue after publication."""
        return self.words_at(timezone.now())

    def words_at(self, moment: datetime) -> dict[str, str]:
        words = catalogue(self.wording["language"]) | self.wording
        if self.pk:
            corrections = self.amendments.filter(subject__in=Amendment.WORDING, at__lte=moment)
            words |= corrections.values_list("subject", "text")
        return words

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


class Wave(models.Model):
    """A wave after the first, once the researcher has opened it."""

    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="waves")
    number = models.PositiveIntegerField()
    contrasts = models.JSONField(help_text="The names of those that go on in it.")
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
    results = models.JSONField(help_text="Of the contrasts that were still going on.")
    counted = models.JSONField(help_text="Whose ratings it rests on, each as a pseudonym and a questionnaire's number.")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["protocol", "number"], name="one_look_a_number")]


class Comparison(models.Model):
    """The systems that share pages: two, or up to five when they are shown together."""

    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="comparisons")
    name = models.CharField(max_length=200)
    condition = models.ForeignKey(Condition, models.RESTRICT, null=True, help_text="The treatment, if generated here.")
    systems = models.JSONField(
        default=list, help_text="Each as its name and its cell of the grid. Empty for a baseline and its treatment."
    )
    planned_contrasts = models.JSONField(default=list, help_text="Each as its name, its reference and its candidate.")
    sources_drawn = models.PositiveIntegerField(default=0, help_text="With those that a system has no text for.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["protocol", "name"], name="one_comparison_a_name")]

    @cached_property
    def system_names(self) -> list[str]:
        if self.systems:
            return [name for name, _ in self.systems]
        return [BASELINE, "ugld" if self.condition and self.condition.ugld_variant else "treatment"]

    @property
    def continues(self) -> bool:
        """Whether its texts continue their sources, as far as they were generated here."""
        tasks = {cell[1] for _, cell in self.systems if cell}  # a cell is its model, its task, and so on
        return tasks == {"continue"} if self.systems else bool(self.condition and self.condition.task == "continue")

    @property
    def contrasts(self) -> list[Contrast]:
        if self.planned_contrasts:
            return [Contrast(name, self.name, *systems) for name, *systems in self.planned_contrasts]
        return [Contrast(self.name, self.name, *self.system_names)]


class Questionnaire(models.Model):
    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="questionnaires")
    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="questionnaires")
    number = models.PositiveIntegerField()
    wave = models.PositiveIntegerField(default=1, help_text="It gets its seats when that wave is opened.")
    raters = models.PositiveIntegerField(null=True, help_text="If not as many as the plan gives the others.")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["protocol", "number"], name="one_questionnaire_a_number")]


class Pair(models.Model):
    """One source's texts on one page. It holds its own copy of them, which a trigger keeps from changing."""

    questionnaire = models.ForeignKey(Questionnaire, models.CASCADE, related_name="pairs")
    number = models.PositiveIntegerField(help_text="Within its comparison.")
    source = models.TextField(blank=True)
    baseline = models.TextField(blank=True)
    treatment = models.TextField(blank=True)
    origin = models.CharField(max_length=200, blank=True, help_text="Its source's number, or its id in a file.")
    baseline_first = models.BooleanField()
    # Texts that are shown together have these two in place of baseline, treatment and baseline_first.
    together = models.JSONField(
        null=True, help_text="A text for each of the comparison's systems; null if it lacks one."
    )
    order = models.JSONField(
        null=True, db_column="text_order", help_text="For each position, which of the texts stands there."
    )
    withdrawn_by = models.ForeignKey(Amendment, models.CASCADE, null=True, related_name="pairs")

    class Meta:
        ordering = ["number"]

    @property
    def texts(self) -> list[str | None]:
        """In the order of the comparison's systems."""
        return self.together or [self.baseline, self.treatment]

    @property
    def placing(self) -> bool | list[int]:
        return self.order or self.baseline_first


class Seat(models.Model):
    """A questionnaire has one for each rater, and a seat has one holder: so no pair gets a rater too many."""

    questionnaire = models.ForeignKey(Questionnaire, models.CASCADE, related_name="seats")
    number = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["questionnaire", "number"], name="one_seat_a_number")]


class Participant(models.Model):
    """What it takes to pay someone and to know them again, and so all that can outlast a withdrawal."""

    class Decision(models.TextChoices):
        PAY = "pay"
        REFUSE = "refuse"

    number = models.PositiveIntegerField()
    platform_id = models.CharField(max_length=200, blank=True)
    session_id = models.CharField(max_length=200, blank=True)
    browser = models.CharField(max_length=64, db_index=True, help_text="The random value of a cookie.")
    id_erased = models.BooleanField(default=False, help_text="They came with a platform id, which is gone.")
    platform_status = models.CharField(max_length=50, blank=True)
    pay_decision = models.CharField(max_length=10, choices=Decision, blank=True, help_text="The researcher's.")
    reward_paid = models.BooleanField(default=False)
    bonus_paid = models.PositiveIntegerField(default=0, help_text="Paid other than by approval, in pence or cents.")

    class Meta:
        abstract = True

    @property
    def pseudonym(self) -> str:
        return pseudonym(self.number)


class Annotator(Participant):
    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="annotators")
    consent_text = models.TextField()
    consented_at = models.DateTimeField(default=timezone.now, db_index=True)
    intro_pages_done = models.PositiveIntegerField(default=0)
    comprehension_failures = models.PositiveIntegerField(default=0)
    comment = models.TextField(blank=True)
    comment_done = models.BooleanField(default=False)
    exclusion = models.TextField(blank=True, help_text="Why this person is left out of the analysis, if so.")
    demographics = models.JSONField(default=dict, blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["protocol", "number"], name="one_annotator_a_number"),
            models.UniqueConstraint(
                fields=["protocol", "platform_id"], condition=~Q(platform_id=""), name="one_annotator_a_platform_id"
            ),
        ]

    @property
    def screened_out(self) -> bool:
        return self.comprehension_failures >= 2


class Withdrawal(Participant):
    """What is left of someone who withdrew. It has their ids only if the consent text said that it would."""

    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="withdrawals")
    tokens = models.TextField(blank=True, help_text="Of their pages, which still lead to the completion code.")
    finished = models.PositiveIntegerField(default=0, help_text="Questionnaires.")
    refusal_grounds = models.CharField(max_length=100, blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["protocol", "number"], name="one_withdrawal_a_number")]


def pseudonym(number: int) -> str:
    return f"a{number:03}"


class _Assignments(models.QuerySet["Assignment"]):
    def counted(self) -> Self:
        return self.filter(holds_seat=True, finished_at__isnull=False)


class Assignment(models.Model):
    """One person's go at one questionnaire. It counts when it is finished and still holds its seat."""

    class Loss(models.TextChoices):
        EXCLUSION = "exclusion"
        RESTORATION = "restoration"  # of the person whom this one had replaced
        NO_ANSWER = "no answer"

    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="assignments")
    token = models.CharField(max_length=32, unique=True, default=new_token, help_text="The secret in its URLs.")
    seat = models.ForeignKey(Seat, models.CASCADE, related_name="assignments")
    holds_seat = models.BooleanField(default=True)
    lost_by = models.CharField(max_length=20, choices=Loss, blank=True, help_text="If the loss can be undone.")
    items = models.JSONField(help_text="The pages in this person's order, with their sides.")
    answered = models.PositiveIntegerField(default=0)
    started_at = models.DateTimeField(default=timezone.now)
    active_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    objects = _Assignments.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["seat"], condition=Q(holds_seat=True), name="one_holder_a_seat"),
            models.UniqueConstraint(
                fields=["annotator"], condition=Q(finished_at__isnull=True), name="one_questionnaire_at_a_time"
            ),
        ]

    @property
    def counted(self) -> bool:
        return self.holds_seat and self.finished_at is not None


class Response(models.Model):
    """The answers on one page. One row, so that a page is stored whole or not at all."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="responses", db_index=False)
    page = models.PositiveIntegerField()
    pair = models.ForeignKey(Pair, models.CASCADE, null=True, related_name="responses", help_text="Null for a check.")
    baseline_first = models.BooleanField()
    order = models.JSONField(
        null=True, db_column="text_order", help_text="As a pair's, where texts are shown together."
    )
    answers = models.JSONField(help_text="For each question, the answers about sentence 1 and sentence 2.")
    note = models.TextField(blank=True, default="", help_text="What the person found wrong, if they were asked.")
    passed = models.BooleanField(null=True, help_text="For a check.")
    seconds = models.FloatField(help_text="From the page before to the first answer on this one.")
    answered_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "page"], name="one_response_a_page"),
            models.CheckConstraint(
                condition=Q(pair__isnull=True, passed__isnull=False) | Q(pair__isnull=False, passed__isnull=True),
                name="a_page_is_a_pair_or_a_check",
            ),
        ]

    @property
    def shown(self) -> list[str]:
        """The page's texts, in the order in which this person saw them."""
        order = self.order or ([0, 1] if self.baseline_first else [1, 0])
        return [self.pair.texts[index] or "" for index in order] if self.pair else []

    @property
    def answer_rows(self) -> list[tuple[str, list[str]]]:
        """For templates, in which a question named "items" would hide the dictionary's method."""
        return list(self.answers.items())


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
    Event.objects.create(study=study, actor=actor, text=text)
    log.info("%s: %s (%s)", study.name, printable(text), actor)
