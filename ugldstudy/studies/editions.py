"""Changing `protect` or `tokens` once there are texts, which adds conditions and keeps those that were written."""

from itertools import count

from annotation.models import is_published
from generation.grid import variant_name
from generation.models import Condition, Study
from generation.spec import MAX_EDITIONS, EditionSpec
from ugldstudy.studies.validation import mistake_in


def settle_editions(study: Study, wanted: dict[str, EditionSpec]) -> dict[str, EditionSpec]:
    """The editions that the study has once it is given those `wanted`. The one without a name is the main one.

    The new settings take the plain names, such as "strong", so that people rate them. In a published study those
    names are taken, and there the new settings are the ones to get a suffix.
    """
    steered, stored = Condition.objects.filter(model__study=study).exclude(ugld_variant=""), study.editions
    written = set(steered.filter(system__texts__isnull=False).values_list("edition", flat=True))
    for name in written.intersection(wanted) - {""}:
        if wanted[name] != stored[name]:
            reason = "It has texts already, so it cannot change. Give the new one another name."
            raise mistake_in(f"generation.editions.{name}", reason)
    published = is_published(study)
    editions = {name: own for name, own in stored.items() if name in written or published} | wanted
    steered.exclude(edition__in=editions).delete()
    if wanted[""] == stored[""]:
        return editions

    same = next((name for name in stored if name in editions.keys() - {""} and editions[name] == wanted[""]), None)
    if not same and "" in written and len(editions) > MAX_EDITIONS:
        reason = f"A study keeps at most {MAX_EDITIONS} other editions. Go on in a copy of this one."
        raise mistake_in("generation.protect", reason, "generation.protect", "lexicon.tokens")
    free = next(name for number in count(1 + published) if (name := f"v{number}") not in editions)
    if published and "" in written:
        return editions | {"": stored[""], same or free: wanted[""]}
    if "" in written:
        _rename(study, "", free)
        editions[free] = stored[""]
    if same:
        steered.filter(edition="").delete()  # they have no texts
        _rename(study, same, "")
        del editions[same]
    return editions


def _rename(study: Study, old: str, new: str) -> None:
    for condition in Condition.objects.filter(model__study=study, edition=old).exclude(ugld_variant=""):
        condition.edition, condition.variant = new, variant_name(condition.ugld_variant, new, condition.control)
        condition.save(update_fields=["edition", "variant"])
