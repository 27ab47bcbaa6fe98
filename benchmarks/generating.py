"""The whole generate command, with start-up and database, against the authors' package.

python -m benchmarks.generating grid human memory products paired
"""

import json
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import tomli_w

from benchmarks.common import DATA, timed, ugldstudy

MODEL, TAU, NEW_TOKENS = "HuggingFaceTB/SmolLM2-135M-Instruct", 1.5, 40
GRID = {
    "decoding": ["greedy", "nucleus"],
    "variants": ["uniform", "topk", "renorm"],
    "strengths": ["soft", "medium", "strong"],
    "runs": 9,
}
HUMAN = {"variants": ["renorm"], "strengths": ["soft", "strong"]}


def ours(sources, generation, new_tokens=NEW_TOKENS):
    """Returns the seconds, the peak memory, the outputs and the lexicon's tokens."""
    study = {
        "name": "bench",
        "seed": 7,
        "sources": {"file": str(DATA / "sentences/wiki_en.txt"), "sample": sources},
        "lexicon": {
            "file": str(DATA / "lexicons/cefrj-vocabulary-profile-1.5.csv"),
            "keep": {"pos": ["noun", "verb", "adjective"], "CEFR": ["A1", "A2"]},
            "inflect": True,
        },
        "models": [{"name": "m", "id": MODEL, "tau": TAU, "dtype": "float32"}],
        "generation": generation | {"max_new_tokens": new_tokens},
    }
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        (home / "study.toml").write_text(tomli_w.dumps(study))
        ugldstudy(home, "create", home / "study.toml")
        seconds, memory = ugldstudy(home, "generate", "bench")
        ugldstudy(home, "export", "bench", "--out", home / "out")
        outputs = [json.loads(line) for line in (home / "out/outputs.jsonl").read_text().splitlines()]
        return seconds, memory, outputs, json.loads((home / "out/lexicon_tokens.json").read_text())["m"]


def race(name, sources, generation):
    """The peer's time leaves out its start-up and the loading of its model."""
    seconds, _, outputs, lexicon = ours(sources, generation)
    our_speed = sum(len(output["entropies"]) for output in outputs) / seconds
    print(f"{name}: ours {our_speed:.0f} tokens/s in {seconds:.0f} s", flush=True)

    import torch
    from transformers import AutoModelForCausalLM

    from benchmarks.peer import peer_steps

    conditions = defaultdict(list)
    for output in outputs:
        setting = output["variant"] and (output["variant"], output["strength"])
        conditions[setting, output["decoding"] == "nucleus"].append(output["prompt_token_ids"])
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    torch.manual_seed(0)
    with timed() as clock:
        steps = sum(
            peer_steps(model, prompts, setting, lexicon, TAU, nucleus, NEW_TOKENS, model.config.eos_token_id)
            for (setting, nucleus), prompts in conditions.items()
        )
    print(f"{name}: peer {steps / clock.seconds:.0f} tokens/s; ratio {our_speed * clock.seconds / steps:.1f}")


def grid():
    race("grid", 7, GRID)


def human():
    race("human study", 50, HUMAN)


def memory():
    small, large = (ours(sources, GRID, new_tokens=10)[1] for sources in (7, 70))
    print(f"peak memory: {small:.0f} MB at 7 sources, {large:.0f} MB at 70; ratio {large / small:.2f}")


def products():
    """Where the decode loop's time goes on the grid."""
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # as a worker does
    import torch

    from generation.decoding import Request, Steering, decode, load_model
    from generation.decoding.packed import PackedLinear

    _, _, outputs, lexicon = ours(7, GRID, new_tokens=1)  # only for its prompts and settings
    requests = [
        Request(tuple(o["prompt_token_ids"]), NEW_TOKENS, o["variant"] and Steering(**s["steering"]), s["seed"])
        for o in outputs
        for s in [o["settings"]]
    ]
    loaded, marks, read = load_model(MODEL, dtype="float32", device="cpu"), [], []
    for module in loaded.model.modules():
        if isinstance(module, PackedLinear | torch.nn.Linear):
            module.register_forward_pre_hook(lambda *_: marks.append(-time.perf_counter()))
            module.register_forward_hook(lambda *_: marks.append(time.perf_counter()))
    loaded.model.get_input_embeddings().register_forward_hook(lambda _, ids, __: read.append(ids[0].numel()))
    with timed() as clock:
        steps = sum(len(result.entropies) for result in decode(loaded, requests, lexicon))
    print(f"products: {sum(marks) / clock.seconds:.0%} of the loop's {clock.seconds:.0f} s")
    print(f"passes through the model, prompts included: {sum(read) / steps:.2f} a token")


def paired():
    for shared in (False, True):
        outputs = ours(100, HUMAN | {"paired_sampling": shared})[2]
        baseline = {output["source"]: output for output in outputs if not output["variant"]}
        for strength in HUMAN["strengths"]:
            pairs = [(baseline[output["source"]], output) for output in outputs if output["strength"] == strength]
            shifts = [b["token_coverage"] - a["token_coverage"] for a, b in pairs if a["text"] and b["text"]]
            identical = statistics.fmean(a["text"] == b["text"] for a, b in pairs)
            print(
                f"paired_sampling={shared}, {strength}: shift {statistics.fmean(shifts):+.3f}, "
                f"standard deviation {statistics.stdev(shifts):.3f}, identical {identical:.0%}"
            )


if __name__ == "__main__":
    BENCHMARKS = {run.__name__: run for run in (grid, human, memory, products, paired)}
    for chosen in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[chosen]()
