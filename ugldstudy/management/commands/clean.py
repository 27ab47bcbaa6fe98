from typing import Any

from django.core.management.base import CommandParser

from annotation.design import cleaning
from annotation.design.evaluation import evaluation_of
from annotation.design.texts import try_trimming
from generation.models import Study
from generation.scoring.trimming import CUTS, TRIMS, difference
from ugldstudy.management import base
from ugldstudy.studies.creation import find_study


class Command(base.StudyCommand):
    help = "Preview what trimming removes, or read the texts blind and leave a source out for all systems."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--read", action="store_true", help="list each source with its texts, unnamed and shuffled")
        action.add_argument("--leave-out", type=int, metavar="N", help="keep source N from the annotators")
        action.add_argument("--bring-back", type=int, metavar="N", help="undo that")
        parser.add_argument("--reason", default="", help="why it is left out, for the methods text")

    def handle(self, name: str, read: bool, leave_out: int | None, bring_back: int | None, **more: Any) -> None:
        study = find_study(name)
        if leave_out is not None:
            cleaning.leave_out(study, leave_out, more["reason"], base.ACTOR)
            self.print(f"Source {leave_out} is left out for all systems.")
        elif bring_back is not None:
            cleaning.bring_back(study, bring_back, base.ACTOR)
            self.print(f"Source {bring_back} is no longer left out.")
        elif read:
            for source, texts in cleaning.blind_texts(study, study.sources.filter(tuning=False)):
                left_out = f" (left out: {source.left_out})" if source.left_out else ""
                self.print(f"{source.number}{left_out}: {source.text}", *(f"  - {text}" for text in texts), "")
        else:
            self._preview(study)

    def _preview(self, study: Study) -> None:
        chosen = evaluation_of(study).trim
        texts = try_trimming(study, chosen or CUTS)
        for _, written, trimmed in texts:
            if trimmed.cuts:
                parts = difference(written.text, trimmed.text)
                self.print(
                    f"{written.source.number}: " + "".join(part if kept else f"[-{part}-]" for part, kept in parts)
                )
        self.print("")
        self.print_tables([cleaning.trimming_table(texts, chosen or CUTS)])
        if not chosen:
            names = ", ".join(f'"{cut}"' for cut in TRIMS)
            self.say(f"Trimming is off. To turn it on, put any of these under [evaluation]: trim = [{names}]")
