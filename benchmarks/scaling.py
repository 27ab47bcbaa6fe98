"""Ten times the input should cost about ten times the time.

python -m benchmarks.scaling
"""

import json
import random
import tempfile
from itertools import islice
from pathlib import Path

import wordfreq
from transformers import AutoTokenizer

from benchmarks.common import DATA, timed, ugldstudy
from generation.decoding.tokens import lexicon_token_ids

STUDY = """
name = "corpus"
sources = { texts = ["One."] }
lexicon = { expert = "expert.jsonl", lay = "lay.jsonl", inflect = true }
models = [{ name = "m", id = "owner/model" }]
"""


def forms_to_tokens():
    tokenizer, seconds = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct"), []
    for count in (10_000, 100_000):
        forms = list(islice(wordfreq.iter_wordlist("it"), count))
        with timed() as clock:
            lexicon_token_ids(tokenizer, forms, "pieces")
        seconds.append(clock.seconds)
    print(f"10,000 and 100,000 forms: {seconds[0]:.1f} s, {seconds[1]:.1f} s; ratio {seconds[1] / seconds[0]:.1f}")


def corpus_to_lexicon():
    """The Cochrane documents repeated, each with new made-up words so that the vocabulary grows too."""
    rng, runs = random.Random(0), []
    for megabytes in (5, 50):
        with tempfile.TemporaryDirectory() as name:
            home = Path(name)
            for side in ("expert", "lay"):
                lines = (DATA / f"corpora/cochrane_en_{side}.jsonl").read_text(encoding="utf-8").splitlines()
                with (home / f"{side}.jsonl").open("w") as file:
                    while file.tell() < megabytes * 2**20:
                        novel = " ".join("".join(rng.choices("abcdefghij", k=8)) for _ in range(5))
                        print(json.dumps({"text": f"{json.loads(rng.choice(lines))['text']} {novel}"}), file=file)
            (home / "study.toml").write_text(STUDY)
            ugldstudy(home, "inspect", "sources", home / "study.toml")
            runs.append(ugldstudy(home, "create", home / "study.toml", "--no-model-check"))
            print(f"two corpora of {megabytes} MB each: {runs[-1][0]:.1f} s, {runs[-1][1]:.0f} MB at the peak")
    print(f"corpus to lexicon: ratio {runs[1][0] / runs[0][0]:.1f}")


if __name__ == "__main__":
    corpus_to_lexicon()
    forms_to_tokens()
