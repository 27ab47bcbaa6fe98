"""The search for settings and the cost of scoring; the flags against model-labelled texts; the meaning against people.

python -m benchmarks.scores search
python -m benchmarks.scores flags
python -m benchmarks.scores meaning simplicity_DA.csv
"""

import csv
import json
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import django
from scipy.stats import spearmanr

HOME = tempfile.TemporaryDirectory()
os.environ.update(UGLDSTUDY_HOME=HOME.name, DATABASE_URL="", CELERY_BROKER_URL="")
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ugldstudy.settings")
django.setup()

from django.conf import settings  # noqa: E402
from django.core.management import call_command  # noqa: E402

from benchmarks.common import DATA  # noqa: E402
from generation.models import Study  # noqa: E402
from generation.results.coverage import coverage_by_source, shift_between  # noqa: E402
from generation.scoring.debris import Prompting  # noqa: E402
from generation.scoring.flags import FLAGS  # noqa: E402
from generation.scoring.scores import measure, with_cut_off  # noqa: E402
from generation.spec import GenerationSpec  # noqa: E402

STUDY = f"""
name = "case"
seed = 2
sources = {{ file = '{DATA / "sentences/wiki_en.txt"}', sample = 60 }}
lexicon = {{ file = '{DATA / "lexicons/NGSL_1.2_stats.csv"}', inflect = true }}
models = [{{ name = "smollm", id = "HuggingFaceTB/SmolLM2-360M-Instruct" }}]
generation = {{ variants = ["sparing"], strengths = ["soft"], max_new_tokens = 64 }}
"""


def search() -> None:
    from generation.tasks.scoring import open_encoder
    from generation.tasks.writer import Engine

    def seconds(work, *arguments) -> float:
        start = time.process_time()
        work(*arguments)
        return time.process_time() - start

    (file := Path(HOME.name, "case.toml")).write_text(STUDY, encoding="utf-8")
    call_command("create", file)
    tuning = seconds(call_command, "tune", "case", "--gain=0.05", "--accept")
    study = Study.objects.get()
    model = study.language_models.get()
    generating = seconds(call_command, "generate", "case") - seconds(Engine.open, model)
    scoring = seconds(call_command, "score", "case") - seconds(open_encoder, study)
    print(f"CPU seconds: tuning {tuning:.0f}; start-up aside, generating {generating:.1f} and scoring {scoring:.1f}")
    fresh = set(study.sources.filter(tuning=False).values_list("id", flat=True))
    baseline = coverage_by_source(model.conditions.get(strength=""), "fair_coverage")
    for condition in model.conditions.exclude(strength=""):
        coverage = coverage_by_source(condition, "fair_coverage")
        own = {source: value for source, value in coverage.items() if source in fresh}
        print(f"{condition.strength}, on {len(own)} fresh sources: {shift_between(own, baseline)}")


def with_quotations(text: str, source: str) -> str:
    """The sources are public data, so what a text copies from its own is stored as a place in it."""
    return re.sub(r"<source (\d+):(\d+)>", lambda place: source[int(place[1]) : int(place[2])], text)


def flags() -> None:
    found, labelled = [], []
    for line in Path(__file__).with_name("flags.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        sources = (DATA / "sentences" / f"wiki_{row['language']}.txt").read_text(encoding="utf-8").splitlines()
        source = sources[row["line"] - 1]
        row["text"] = with_quotations(row["text"], source)
        prompting = Prompting.of(row["language"], GenerationSpec())
        score = measure(source, row["text"], prompting, continues=row["task"] == "continue")
        found.append(with_cut_off(score.flags, source, row["text"], row["finish_reason"] == "length"))
        labelled.append(row["model_labels"])
    print("flag: labelled, flagged, both")
    for flag in FLAGS:
        true, guessed = ({i for i, text in enumerate(texts) if flag in text} for texts in (labelled, found))
        print(f"{flag}: {len(true)}, {len(guessed)}, {len(true & guessed)}; they differ on {sorted(true ^ guessed)}")


def meaning(file: Path) -> None:
    from generation.scoring.encoder import Encoder

    with file.open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    pairs, encoder = [(row["orig_sent"], row["simp_sent"]) for row in rows], Encoder(settings.SCORING_MODEL)
    scores = [measure(*pair, Prompting("en"), continues=False) for pair in pairs]
    automatic = {"meaning": encoder.meanings(pairs), "copied": [score.copied or 0 for score in scores]}
    automatic["word frequency"] = [score.word_frequency or 0 for score in scores]
    print(f"{len(rows)} texts; {encoder.name}, revision {encoder.revision}; Spearman with the ratings' z-scores")
    for name, values in automatic.items():
        for rated in ("meaning", "simplicity", "fluency"):
            print(f"{name}, {rated}: {spearmanr(values, [float(row[f'{rated}_zscore']) for row in rows])[0]:.3f}")
    print("flagged:", {flag: sum(flag in score.flags for score in scores) for flag in FLAGS})


if __name__ == "__main__":
    {"search": search, "flags": flags, "meaning": meaning}[sys.argv[1]](*map(Path, sys.argv[2:]))
