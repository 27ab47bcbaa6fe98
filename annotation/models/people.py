"""Seats, the people who take them, and their answers."""

import re
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from annotation.models.pages import Page, Questionnaire
from annotation.models.plan import Protocol, new_token
from annotation.models.platform_ids import pseudonym
from annotation.spec import MAX_NAME_LENGTH


class Panelist(models.Model):
    """Someone on a panel. Once they have consented, the annotator of the same number holds their answers."""

    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="panelists")
    number = models.PositiveIntegerField()
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    token = models.CharField(max_length=32, unique=True, default=new_token, help_text="The secret in their link.")
    has_left = models.BooleanField(default=False, help_text="Their work was handed over, and they get no more.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["protocol", "number"], name="one_panelist_a_number")]

    @property
    def pseudonym(self) -> str:
        return pseudonym(self.number)

    @property
    def link(self) -> str:
        return settings.PUBLIC_URL + reverse("annotator:personal", args=[self.token])

    @property
    def annotator(self) -> "Annotator | None":
        return self.protocol.annotators.filter(number=self.number).first()

    @property
    def assignments(self) -> "models.QuerySet[Assignment]":
        return Assignment.objects.filter(annotator__protocol=self.protocol_id, annotator__number=self.number)


class Seat(models.Model):
    """A questionnaire has one for each rater, and a seat has one holder: so no pair gets a rater too many."""

    questionnaire = models.ForeignKey(Questionnaire, models.CASCADE, related_name="seats")
    number = models.PositiveIntegerField()
    panelist = models.ForeignKey(Panelist, models.CASCADE, null=True, related_name="seats", help_text="Dealt to.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["questionnaire", "number"], name="one_seat_a_number")]


class Participant(models.Model):
    """What it takes to pay someone and to know them again, and so all that can outlast a withdrawal."""

    class Decision(models.TextChoices):
        PAY = "pay"
        REFUSE = "refuse"

    class Shape(models.TextChoices):
        USUAL = "usual"  # Prolific's
        PLAIN = "plain"
        OTHER = "other"

    number = models.PositiveIntegerField()
    platform_id = models.CharField(max_length=200, blank=True)
    session_id = models.CharField(max_length=200, blank=True)
    browser = models.CharField(max_length=64, db_index=True, help_text="The random value of a cookie.")
    id_erased = models.BooleanField(default=False, help_text="They came with a platform id, which is gone.")
    erased_shape = models.CharField(max_length=10, choices=Shape, blank=True, help_text="Of the id that is gone.")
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
    items = models.JSONField(help_text="The pages in this person's order, each as an `Item`.")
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
    number = models.PositiveIntegerField(help_text="Among this person's pages.")
    page = models.ForeignKey(Page, models.CASCADE, null=True, related_name="responses", help_text="Null for a check.")
    order = models.JSONField(db_column="text_order", help_text="As a page's, but as this person saw it.")
    answers = models.JSONField(help_text="For each question, the answer about each text, in that order.")
    note = models.TextField(blank=True, default="", help_text="What the person found wrong, if they were asked.")
    passed = models.BooleanField(null=True, help_text="For a check.")
    seconds = models.FloatField(help_text="From the page before to the first answer on this one.")
    answered_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "number"], name="one_response_a_number"),
            models.CheckConstraint(
                condition=Q(page__isnull=True, passed__isnull=False) | Q(page__isnull=False, passed__isnull=True),
                name="a_response_is_to_a_page_or_a_check",
            ),
        ]

    @property
    def shown(self) -> list[str]:
        """The page's texts, in the order in which this person saw them."""
        return [self.page.texts[slot].words for slot in self.order] if self.page else []

    @property
    def answer_rows(self) -> list[tuple[str, list[str]]]:
        """For templates, in which a question named "items" would hide the dictionary's method."""
        return [(question, list(map(_with_its_words, own, self.shown))) for question, own in self.answers.items()]


def _with_its_words(answer: str, text: str) -> str:
    """An answer that marks words holds only their places."""
    return re.sub(r"(\d+):(\d+)", lambda mark: f"“{text[int(mark[1]) : int(mark[2])]}”", answer)
