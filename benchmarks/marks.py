"""How often marks blame steering, what the trace costs, and agreement on published spans.

python -m benchmarks.marks rates cost
python -m benchmarks.marks xsum hallucination_annotations_xsum_summaries.csv
"""

import csv
import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

import krippendorff
import numpy as np
import tomli_w

import ugldstudy.wsgi  # noqa: F401  # isort: skip  # sets Django up for the imports below

from annotation.analysis.marks import analyse_marks
from annotation.collecting.ratings import Rating
from annotation.design.marked_texts import MarkedText
from annotation.models import Comparison, PageSet
from annotation.simulated_marks import wrong_words
from benchmarks.common import timed
from benchmarks.common import ugldstudy as command
from benchmarks.steering import EASY_WORDS, SMALL, prompts_for, wiki
from benchmarks.studies import rate
from generation.inputs.word_count import whole_word_spans
from generation.models import Trace
from generation.results.traced_words import trace_words

STUDIES, TEXTS = 1000, 200


def real_texts():
    study = {
        "name": "bench",
        "sources": wiki("en", TEXTS),
        "lexicon": EASY_WORDS["en"],
        "models": [{"name": "m", "id": SMALL}],
        "generation": {"max_new_tokens": 48, "strengths": ["strong"]},
    }
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "study.toml").write_text(tomli_w.dumps(study))
        command(name, "create", Path(name) / "study.toml")
        command(name, "generate", "bench")
        command(name, "export", "bench", "--out", Path(name) / "out")
        outputs = map(json.loads, (Path(name) / "out/outputs.jsonl").read_text().splitlines())
    for output in (output for output in outputs if output["variant"]):
        trace = Trace(**{key: output[key] for key in ("pieces", "entropies", "caused", "favourite_pieces")})
        yield MarkedText(output["text"], trace_words(trace, "en", output["text"]), is_steered=True)


def rates():
    """A rehearsal's marks on a real model's texts. Each text has one rater, who finds half of them bad."""
    texts, rng = list(real_texts()), random.Random(0)
    words = [word for text in texts for word in text.traced]
    print(f"{sum(word.steered for word in words):,} of {len(words):,} words are steered")
    comparison = Comparison(page_set=PageSet(name="c"), name="c", reference="plain", candidate="steered")
    by_key = {("c", str(pair), system): text for pair, text in enumerate(texts) for system in ("plain", "steered")}
    for odds in (1, 2, 4):
        findings, plain = [], []
        for _ in range(STUDIES):
            ratings, marked = [], []
            for pair, text in enumerate(texts):
                wrong = wrong_words(text, odds, rng) if rng.random() < 0.5 else []
                marked += [place in wrong for place in range(len(text.traced))]
                spans = tuple(span for span, place in text.places.items() if place in wrong)
                page = ("c", str(pair), f"r{pair // 20}")
                ratings += [Rating(*page, "plain", 1, "q", "no"), Rating(*page, "steered", 2, "q", "yes", marks=spans)]
            [found] = analyse_marks(ratings, [comparison], ["q"], by_key)
            findings.append(found.effect.finding)
            steered = np.array([word.steered for word in words])
            plain.append(np.array(marked)[steered].mean() / np.array(marked)[~steered].mean())
        more, less = (rate(np.array(findings) == finding) for finding in ("more", "less"))
        print(f"odds {odds}: more {more}, less {less}; unmatched, {median(plain):.1f} times as often")
    print(f"{found.effect.matched_words:,} found a match")


def cost():
    """The favourites are timed inside the run, since two runs differ by more than they cost."""
    from generation.decoding import Request, Steering, decode, load_model, rows
    from generation.decoding.model import describe_model
    from generation.decoding.tokens import favourite_pieces, lexicon_token_ids
    from generation.inputs.frequency import commonest
    from generation.tasks.process import avoid_page_faults

    avoid_page_faults()
    tokenizer, loaded, argmax = describe_model(SMALL).tokenizer, load_model(SMALL), rows._argmax
    lexicon, seconds = lexicon_token_ids(tokenizer, commonest("en", 5000), "pieces"), []
    steerings = [None, *(Steering.named("renorm", strength, 0.8) for strength in ("soft", "strong"))]
    requests = [Request(p, 32, own, 1) for p in prompts_for(tokenizer, 40).values() for own in steerings]

    def counted(work, *arguments):
        with timed() as own:
            done = work(*arguments)
        seconds.append(own.seconds)
        return done

    rows._argmax = partial(counted, argmax)
    with timed() as whole:
        for result in decode(loaded, requests, lexicon):
            counted(favourite_pieces, tokenizer, result.token_ids, result.favourites)
    print(f"with the favourites, generating takes {whole.seconds / (whole.seconds - sum(seconds)):.3f} times as long")


def xsum(path):
    """The package gets a table made from the file's offsets, which count from 1 and skip backslashes."""
    columns = {"pair": "bbcid", "annotator": "worker_id", "text": "summary", "marked": "hallucinated_span"}
    flags = [f"--column={ours}={theirs}" for ours, theirs in (columns | {"start": "hallucinated_span_start"}).items()]
    analyze = [sys.executable, "-m", "ugldstudy", "analyze", path, *flags, "--baseline=Gold", "--json"]
    [ours] = json.loads(subprocess.run(analyze, check=True, stdout=subprocess.PIPE).stdout)["mark_agreement"]

    texts = defaultdict(lambda: defaultdict(list))
    with Path(path).open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            span = int(row["hallucinated_span_start"]) - 1, int(row["hallucinated_span_end"]) - 1
            if span[0] < 0 and row["hallucinated_span"] != "NULL":  # 46 rows give the words without their offsets
                words = row["hallucinated_span"].replace("\\n", "").replace("\\", "")
                start = row["summary"].replace("\\", "").index(words)
                span = start, start + len(words)
            texts[row["bbcid"], row["system"], row["summary"]][row["worker_id"]].append(span)
    units = []
    for (_, _, text), raters in texts.items():
        for edges in whole_word_spans(text):
            start, end = (edge - text.count("\\", 0, edge) for edge in edges)
            marked = sum(any(a < end and start < b for a, b in spans) for spans in raters.values())
            units.append((len(raters) - marked, marked))
    theirs = krippendorff.alpha(value_counts=np.array(units), level_of_measurement="nominal")
    print(f"{ours['words']:,} words: alpha {ours['alpha']:.6f}, F1 {ours['f1']:.3f}; the package's alpha {theirs:.6f}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["xsum"]:
        xsum(sys.argv[2])
    else:
        for chosen in sys.argv[1:] or ["rates", "cost"]:
            {"rates": rates, "cost": cost}[chosen]()
