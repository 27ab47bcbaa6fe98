"""Parts of the decode loop alone, without Django.

python -m benchmarks.decoding sampler dtype
"""

import sys

import torch
from transformers import TopPLogitsWarper

from benchmarks.common import timed
from benchmarks.gpu import LEXICON, TAU, VOCABULARY
from generation.decoding import Request, Steering, decode, load_model
from generation.decoding.model import best_device
from generation.decoding.rows import Result, extend
from generation.decoding.targets import Targets
from tests.peer import peer_processor


def median_seconds(step, repeats):
    times = []
    for _ in range(repeats + 1):
        with timed() as clock:
            step()
        times.append(clock.seconds)
    return sorted(times[1:])[repeats // 2]


@torch.inference_mode()
def sampler():
    torch.manual_seed(0)
    ranked = -1.6 * torch.arange(1, VOCABULARY + 1).log()
    logits = torch.stack([ranked[torch.randperm(VOCABULARY)] for _ in range(64)]).to(best_device())
    targets = Targets(LEXICON)
    for variant in ("uniform", "topk", "renorm", "fixed", "dynamic"):
        steering, processor = Steering.named(variant, "soft", TAU), peer_processor(variant, "soft", LEXICON, TAU)
        rows = [Result(i, Request((0,), 100, steering, seed=i)) for i in range(64)]

        def theirs(processor=processor):
            torch.multinomial(TopPLogitsWarper(0.9)(None, processor(None, logits)).softmax(-1), 1).tolist()

        ours, peer = (
            median_seconds(lambda rows=rows: extend(rows, logits, range(64), targets, set()), 15),
            median_seconds(theirs, 3),
        )
        print(f"sampler, {variant}: ours {1000 * ours:.0f} ms, peer {1000 * peer:.0f} ms; ratio {peer / ours:.1f}")


def dtype():
    requests = [Request(tuple(range(100 + i, 130 + i)), 10, seed=i) for i in range(32)]
    seconds = {}
    for name in ("float32", "bfloat16"):
        loaded = load_model("HuggingFaceTB/SmolLM2-135M-Instruct", dtype=name, device="cpu")
        seconds[name] = median_seconds(lambda loaded=loaded: list(decode(loaded, requests, [])), 1)
    print(f"dtype on this CPU: bfloat16 takes {seconds['bfloat16'] / seconds['float32']:.1f} times as long as float32")


if __name__ == "__main__":
    BENCHMARKS = {"sampler": sampler, "dtype": dtype}
    for chosen in sys.argv[1:] or ["sampler"]:
        BENCHMARKS[chosen]()
