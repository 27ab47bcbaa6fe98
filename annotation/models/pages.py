"""What a study compares, and the pages on which people see it. Triggers keep these rows from changing.

A draft is made of the same objects, unsaved. It fills in the cached properties that would otherwise read the database.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from django.db import models

from annotation.models.plan import Amendment, Protocol
from generation.models import Source, System, Text

BASELINE = "baseline"
VERSUS = " vs "


class PageSet(models.Model):
    """The pages that show one comparison's texts, or those of several when they are shown together.

    Its name is what the data files have in their column `comparison`.
    """

    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="page_sets")
    name = models.CharField(max_length=200)
    group = models.CharField(max_length=200, blank=True, help_text="Within a group, a name stands for one system.")
    model = models.CharField(max_length=60, blank=True, help_text="With the task, if it is one model's set.")
    task = models.CharField(max_length=20, blank=True)
    sources_drawn = models.PositiveIntegerField(default=0, help_text="With those that a system has no text for.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["protocol", "name"], name="one_page_set_a_name")]

    @cached_property
    def comparisons(self) -> list["Comparison"]:
        return list(self.comparison_set.select_related(*WITH_SYSTEMS).defer(*WITHOUT_TOKENS))

    @cached_property
    def systems(self) -> dict[str, System]:
        """By the name that each has here. A system's place in this order is its slot."""
        return {name: system for comparison in self.comparisons for name, system in comparison.systems}

    @property
    def continues(self) -> bool:
        """Whether its texts continue their sources, as far as they were generated here."""
        return {system.condition.task for system in self.systems.values() if system.condition} == {"continue"}


WITH_SYSTEMS = ("reference_system__condition__model", "candidate_system__condition__model")
WITHOUT_TOKENS = [f"{model}__lexicon_tokens" for model in WITH_SYSTEMS]


class Comparison(models.Model):
    """A candidate against a reference. Those of a ratings file are never stored, and have names but no systems."""

    page_set = models.ForeignKey(PageSet, models.CASCADE)
    name = models.TextField()
    short_name = models.TextField(help_text="Without the model and the task.")
    reference = models.TextField(help_text="The name that its system has in the ratings.")
    candidate = models.TextField()
    reference_system = models.ForeignKey(System, models.RESTRICT, related_name="as_reference")
    candidate_system = models.ForeignKey(System, models.RESTRICT, related_name="as_candidate")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["page_set", "name"], name="one_comparison_a_set_and_name")]

    @property
    def systems(self) -> tuple[tuple[str, System], tuple[str, System]]:
        return (self.reference, self.reference_system), (self.candidate, self.candidate_system)

    @cached_property
    def slots(self) -> tuple[int, int]:
        names = list(self.page_set.systems)
        return names.index(self.reference), names.index(self.candidate)

    def pairs(self, pages: Iterable["Page"]) -> list["Pair"]:
        """From those of its set's pages that have both its texts."""
        reference, candidate = self.slots
        return [
            Pair(page, page.texts[reference], page.texts[candidate])
            for page in pages
            if reference in page.texts and candidate in page.texts
        ]


class Questionnaire(models.Model):
    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="questionnaires")
    page_set = models.ForeignKey(PageSet, models.CASCADE, related_name="questionnaires")
    number = models.PositiveIntegerField()
    wave = models.PositiveIntegerField(default=1, help_text="It gets its seats when that wave is opened.")
    raters = models.PositiveIntegerField()
    attempt = models.PositiveIntegerField(default=1, help_text="An extension begins a new one once figures were seen.")
    counts_short = models.BooleanField(default=False, help_text="It counted when the study was closed, and still does.")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["protocol", "number"], name="one_questionnaire_a_number")]


class Page(models.Model):
    """Two to five texts of one source, in an order."""

    questionnaire = models.ForeignKey(Questionnaire, models.CASCADE, related_name="pages")
    number = models.PositiveIntegerField(help_text="Within its set.")
    source = models.ForeignKey(Source, models.RESTRICT, related_name="pages")
    source_text = models.TextField(blank=True)
    order = models.JSONField(db_column="text_order", help_text="For each position, the slot of the text that is there.")
    withdrawn_by = models.ForeignKey(Amendment, models.CASCADE, null=True, related_name="pages")

    class Meta:
        ordering = ["number"]

    @cached_property
    def texts(self) -> dict[int, "PageText"]:
        """By slot."""
        return {text.slot: text for text in self.pagetext_set.order_by("slot")}

    @property
    def name(self) -> str:
        return page_name(self.number)


def page_name(number: int) -> str:
    """As the data files have it, in their column `pair`."""
    return f"p{number:03}"


class PageText(models.Model):
    """A text as a page shows it."""

    page = models.ForeignKey(Page, models.CASCADE, db_index=False)
    slot = models.PositiveSmallIntegerField(help_text="Its system's place among those of the page's set.")
    text = models.ForeignKey(Text, models.RESTRICT, related_name="on_pages")
    words = models.TextField(blank=True, help_text="The text after any trimming, which only cuts at its ends.")
    start = models.PositiveIntegerField(null=True, help_text="Of those words in the text. An older page lacks it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["page", "slot"], name="one_text_a_slot")]


class Pair(NamedTuple):
    """The two texts that a comparison's systems wrote for one source."""

    page: Page
    reference: PageText
    candidate: PageText

    @property
    def texts(self) -> tuple[PageText, PageText]:
        return self.reference, self.candidate

    @property
    def identical(self) -> bool:
        return self.reference.words == self.candidate.words
