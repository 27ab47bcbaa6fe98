"""The whole generate command, with start-up and database, against the authors' package.

python -m benchmarks.generating grid human memory products paired
"""

import json
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import tomli_w

from benchmarks.common import DATA, timed, ugldstudy
from generation.tasks.process import avoid_page_faults

MODEL, TAU, NEW_TOKENS = "HuggingFaceTB/SmolLM2-135M-Instruct", 1.5, 40
GRID = {
    "decoding": ["greedy", "nucleus"],
    "variants": ["uniform", "topk", "renorm"],
    "strengths": ["soft", "medium", "strong"],
    "runs": 9,
}
HUMAN = {"variants": ["renorm"], "strengths": ["soft", "strong"]}


class Run(NamedTuple):
    seconds: float
    megabytes: float
    outputs: list
    lexicon: list


def ours(sources, generation, new_tokens=NEW_TOKENS):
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
        lexicon = json.loads((home / "out/lexicon_tokens.json").read_text())["m"]
        return Run(seconds, memory, outputs, lexicon)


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
    small, large = (ours(sources, GRID, new_tokens=10).megabytes for sources in (7, 70))
    print(f"peak memory: {small:.0f} MB at 7 sources, {large:.0f} MB at 70; ratio {large / small:.2f}")


def products():
    """Where the decode loop's time goes, and how fast it could be if only its matrix products took any."""
    avoid_page_faults()  # as a worker does
    import torch

    from generation.decoding import Request, Steering, decode, load_model

    loaded, read, scored = load_model(MODEL, dtype="float32", device="cpu"), [], []
    model = loaded.model
    model.get_input_embeddings().register_forward_hook(lambda _, ids, __: read.append(ids[0].numel()))
    model.get_output_embeddings().register_forward_hook(lambda _, __, logits: scored.append(logits.numel()))
    weights = sum(layer.packed.numel() for layer in model.get_decoder().modules() if hasattr(layer, "packed"))
    for name, sources, generation in [("human study", 50, HUMAN), ("grid", 7, GRID)]:
        run = ours(sources, generation, new_tokens=1)  # only for its prompts and settings
        requests = [
            Request(tuple(o["prompt_token_ids"]), NEW_TOKENS, o["variant"] and Steering(**s["steering"]), s["seed"])
            for o in run.outputs
            for s in [o["settings"]]
        ]
        read.clear()
        scored.clear()
        best = best_rate()  # and again afterwards, since a shared processor has slow spells
        with torch.profiler.profile() as profiler, timed() as clock:
            steps = sum(len(result.entropies) for result in decode(loaded, requests, run.lexicon))
        times = {event.key: event.self_cpu_time_total / 1e6 for event in profiler.key_averages()}
        shares = [f"{key} {times[key] / clock.seconds:.0%}" for key in sorted(times, key=times.get)[:-9:-1]]
        print(f"{name}: {sum(read) / steps:.2f} passes a token, prompts included; {', '.join(shares)}")
        best = max(best, best_rate())
        operations = 2 * (weights * sum(read) + model.config.hidden_size * sum(scored))
        print(
            f"{name}: {operations / 1e9:.0f} GFLOP at {operations / times['mkldnn::_linear_pointwise'] / best:.0%} of "
            f"the best rate, {best / 1e9:.0f} GFLOP/s, which alone would allow {steps * best / operations:.0f} tokens/s"
        )


def best_rate(side=1024):
    """Floating-point operations a second in the quickest of many square products, with packed weights or plain."""
    import torch

    from generation.decoding.packed import PackedLinear

    plain, x, seconds = torch.nn.Linear(side, side, bias=False).requires_grad_(False), torch.randn(side, side), []
    for layer in [plain, PackedLinear(plain)] * 100:
        with timed() as clock:
            layer(x)
        seconds.append(clock.seconds)
    return 2 * side**3 / min(seconds)


def paired():
    for shared in (False, True):
        outputs = ours(100, HUMAN | {"paired_sampling": shared}).outputs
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
