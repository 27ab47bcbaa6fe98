"""What the sparing variant and the defaults do to real texts. All figures are automatic.

python -m benchmarks.steering english italian cost articles language precision
"""

import csv
import json
import random
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median, stdev

import tomli_w

from benchmarks.common import DATA, timed, ugldstudy
from generation.inputs.facts import names_and_numbers
from generation.inputs.prompts import INSTRUCTIONS
from generation.inputs.word_count import find_words
from generation.tasks.process import avoid_page_faults

SMALL, MEDIUM = "HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM2-360M-Instruct"
GRANITE = "ibm-granite/granite-4.0-350m"
EASY_WORDS = {
    "en": {"file": str(DATA / "lexicons/NGSL_1.2_stats.csv"), "inflect": True},
    "it": {"frequent": 2000, "inflect": True},
}


def texts_of(model, language, sources, lexicon, **generation):
    """By system, each text's row of scores.csv, from the whole product."""
    study = {
        "name": "bench",
        "language": language,
        "seed": 7,
        "sources": sources,
        "lexicon": lexicon,
        "models": [{"name": "m", "id": model, "tau": 0.3}],
        "generation": {"max_new_tokens": 64, "paired_sampling": True} | generation,
    }
    with tempfile.TemporaryDirectory() as name:
        home, systems = Path(name), defaultdict(list)
        (home / "study.toml").write_text(tomli_w.dumps(study))
        ugldstudy(home, "create", home / "study.toml")
        for command in ("generate", "score"):
            ugldstudy(home, command, "bench")
        ugldstudy(home, "export", "bench", "--out", home / "out")
        with (home / "out/scores.csv").open(encoding="utf-8") as file:
            for row in csv.DictReader(file):
                systems[row["system"]].append(row)
        return systems


def wiki(language, count):
    return {"file": str(DATA / f"sentences/wiki_{language}.txt"), "sample": count}


def mean(rows, column):
    return fmean(float(row[column]) for row in rows if row[column])


def flagged(rows, flag):
    return sum(flag in row["flags"].split() for row in rows)


def kept_facts(rows, language):
    facts = ((names_and_numbers(row["source"], language), set(find_words(row["text"]))) for row in rows)
    return fmean(fact in words for own, words in facts for fact in own)


def share_of_strongs(systems, system, column):
    """A system's change from the baseline over strong's, with a standard error by bootstrap over sources."""

    def ratio(places):
        baseline, strong, ours = (mean([rows[place] for place in places], column) for rows in by_system)
        return (ours - baseline) / (strong - baseline)

    by_system = [systems[name] for name in ("baseline", "strong", system)]
    places, rng = range(len(by_system[0])), random.Random(0)
    return f"{ratio(places):.0%} ± {stdev(ratio(rng.choices(places, k=len(places))) for _ in range(300)):.0%}"


def sparing(language, models, count, strengths):
    for model in models:
        settings = {"variants": ["renorm", "sparing"], "strengths": strengths}
        systems = texts_of(model, language, wiki(language, count), EASY_WORDS[language], **settings)
        print(model)
        for name, rows in systems.items():
            figures = ", ".join(f"{c} {mean(rows, c):.3f}" for c in ("other_coverage", "fair_coverage", "meaning"))
            print(f"  {name}: {figures}, facts {kept_facts(rows, language):.2f}, cut off {flagged(rows, 'cut_off')}")
            if name.startswith("sparing"):
                gain, loss = (share_of_strongs(systems, name, column) for column in ("other_coverage", "meaning"))
                print(f"    {gain} of strong's gain, for {loss} of its loss", flush=True)


def english():
    sparing("en", [SMALL, MEDIUM], 200, ["strong"])


def italian():
    sparing("it", [GRANITE], 300, ["medium", "strong"])


def articles():
    corpora = {side: str(DATA / f"corpora/cochrane_en_{side}.jsonl") for side in ("expert", "lay")}
    sources = {"file": corpora["expert"], "split": "sentences", "min_words": 8, "max_words": 40, "sample": 100}
    editions = {policy: {"tokens": policy} for policy in ("pieces", "whole")}
    for name, rows in texts_of(SMALL, "en", sources, corpora | {"inflect": True}, editions=editions).items():
        count = sum(len(re.findall(r"\b(?:the|a)\b", row["text"], re.IGNORECASE)) for row in rows)
        figures = ", ".join(f"{c} {mean(rows, c):.3f}" for c in ("word_coverage", "fair_coverage", "meaning"))
        print(f"{name}: {count} articles, {figures}")


def language():
    named = INSTRUCTIONS["it"]["paraphrase"]
    for prompt in (named, named.replace(" in italiano,", "")):
        settings = {"strengths": ["soft"], "prompts": {"paraphrase": prompt}}
        rows = texts_of(GRANITE, "it", wiki("it", 60), EASY_WORDS["it"], **settings)["baseline"]
        print(f"{flagged(rows, 'language')} of {len(rows)} in another language with {json.dumps(prompt)}")


def prompts_for(tokenizer, count):
    from generation.decoding.tokens import encode_prompt

    sources = random.Random(0).sample((DATA / "sentences/wiki_en.txt").read_text().splitlines(), count)
    return {s: encode_prompt(tokenizer, INSTRUCTIONS["en"]["paraphrase"].replace("{source}", s)) for s in sources}


def cost():
    """With texts that never end by themselves, so that both variants take the same steps."""
    avoid_page_faults()
    from dataclasses import replace

    from generation.decoding import Request, Steering, decode, load_model
    from generation.decoding.model import describe_model
    from generation.decoding.tokens import lexicon_token_ids, spared_token_ids
    from generation.inputs.frequency import commonest

    tokenizer, loaded = describe_model(SMALL).tokenizer, replace(load_model(SMALL), end_tokens=frozenset())
    prompts, lexicon = prompts_for(tokenizer, 64), lexicon_token_ids(tokenizer, commonest("en", 5000), "pieces")
    seconds = defaultdict(list)
    for variant in ("renorm", "sparing") * 5:
        with timed() as clock:
            steering = Steering.named(variant, "strong", 0.3)
            requests = [
                Request(prompt, 32, steering, 1, spared=spared_token_ids(tokenizer, source * (variant == "sparing")))
                for source, prompt in prompts.items()
            ]
            list(decode(loaded, requests, lexicon))
        seconds[variant].append(clock.seconds)
    print(f"sparing takes {median(seconds['sparing']) / median(seconds['renorm']):.2f} times as long as renorm")


def precision():
    """The same greedy texts, written alone and in one batch."""
    import torch

    from generation.decoding import Request, decode, load_model
    from generation.decoding.model import describe_model

    requests = [Request(prompt, 40) for prompt in prompts_for(describe_model(SMALL).tokenizer, 60).values()]
    for dtype, head in [("float32", "float32"), ("bfloat16", "bfloat16"), ("bfloat16", "float32")]:
        loaded = load_model(SMALL, dtype=dtype)
        if head != dtype:
            weight = loaded.model.lm_head.weight.float()
            loaded.model.lm_head.forward = lambda x, weight=weight: torch.nn.functional.linear(x.float(), weight)
        alone = [next(decode(loaded, [request], [])) for request in requests]
        pairs = [(alone[result.index], result) for result in decode(loaded, requests, [])]
        gaps = [abs(one.entropies[0] - other.entropies[0]) for one, other in pairs]
        print(
            f"{dtype}, last layer in {head}: {sum(one.token_ids != other.token_ids for one, other in pairs)} of "
            f"{len(pairs)} texts differ; the first entropy by {fmean(gaps):.4f} on average, at most {max(gaps):.4f}",
            flush=True,
        )


if __name__ == "__main__":
    BENCHMARKS = {run.__name__: run for run in (english, italian, cost, articles, language, precision)}
    for chosen in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[chosen]()
