"""Short ways to read a ratings file, a published study and its pay."""

from annotation.analysis.report import file_report
from annotation.models import PageText
from annotation.paying.ledger import build_ledger
from annotation.paying.prolific.lists import approval_list, bonus_list
from annotation.ratings_files import follow_recipe
from annotation.ratings_files.recipe import Recipe


def ratings_in(file, **recipe):
    return follow_recipe([file], Recipe(**recipe), [file.name])


def report_on(file, **recipe):
    return file_report("r", ratings_in(file, **recipe), Recipe(**recipe))


def as_from_a_file(entries):
    """A ratings file has no texts, and so does not tell which pairs are identical."""
    return [entry | {"identical_pairs": None} for entry in entries]


def words_in(slot):
    """Each page's source, with the words of that slot's text."""
    return list(PageText.objects.filter(slot=slot).order_by("page").values_list("page__source_text", "words"))


def pay_lists(protocol):
    """The ids to approve, and the lines for the bonus box."""
    lines = build_ledger(protocol).lines
    return approval_list(lines), bonus_list(lines)
