"""The decode loop alone, with neither Django nor a download (except for dtype).

python -m benchmarks.decoding sampler dtype     on a CPU
python -m benchmarks.decoding qwen              on a GPU: random weights in the shape of Qwen3-4B
python -m benchmarks.decoding qwen-tiny         the same code on a small shape, anywhere
"""

import random
import sys

import torch
from transformers import AutoModelForCausalLM, Qwen3Config, TopPLogitsWarper

from benchmarks.common import timed
from benchmarks.peer import peer_steps
from generation.decoding import Request, Result, Steering, decode, load_model
from generation.decoding.model import adopt_model, best_device
from generation.decoding.rows import extend
from tests.peer import PAPER_SETTINGS, peer_processor

VOCABULARY, TAU = 151_936, 0.5
LEXICON = random.Random(0).sample(range(VOCABULARY), 4_654)  # the size of the paper's, for Qwen
QWEN3_4B = {
    "num_hidden_layers": 36,
    "hidden_size": 2560,
    "intermediate_size": 9728,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "head_dim": 128,
}
TINY = dict(zip(QWEN3_4B, (2, 64, 128, 4, 2, 16), strict=True))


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
    lexicon = torch.tensor(sorted(LEXICON), device=logits.device)
    for variant in ("uniform", "topk", "renorm", "fixed", "dynamic"):
        steering, processor = Steering.named(variant, "soft", TAU), peer_processor(variant, "soft", LEXICON, TAU)
        rows = [Result(i, Request((0,), 100, steering, seed=i)) for i in range(64)]

        def theirs(processor=processor):
            torch.multinomial(TopPLogitsWarper(0.9)(None, processor(None, logits)).softmax(-1), 1).tolist()

        ours, peer = (
            median_seconds(lambda rows=rows: extend(rows, logits, range(64), lexicon, set()), 15),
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


def qwen(shape=QWEN3_4B, new_tokens=40):
    """Random weights are never sure of a token, so texts share no prefix: the worst case for our loop."""
    device, rng = best_device(), random.Random(0)
    config = Qwen3Config(vocab_size=VOCABULARY, tie_word_embeddings=True, **shape)
    with torch.device(device):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16 if device == "cuda" else torch.float32)
    instruction = rng.choices(range(VOCABULARY), k=30)
    prompts = [(*instruction, *rng.choices(range(VOCABULARY), k=rng.randint(15, 45))) for _ in range(7)]
    settings = [None, *PAPER_SETTINGS[:9]]
    with timed() as peer:
        peer_tokens = sum(
            peer_steps(model.eval(), prompts * runs, setting, LEXICON, TAU, runs > 1, new_tokens, None)
            for setting in settings
            for runs in (1, 9)
        )
    requests = [
        Request(prompt, new_tokens, setting and Steering.named(*setting, TAU), rng.getrandbits(63) if run else None)
        for prompt in prompts
        for setting in settings
        for run in range(10)
    ]
    with timed() as ours:
        tokens = sum(len(result.entropies) for result in decode(adopt_model(model), requests, LEXICON))
    speeds = tokens / ours.seconds, peer_tokens / peer.seconds
    print(f"grid on {device}: ours {speeds[0]:.0f} tokens/s, peer {speeds[1]:.0f}; ratio {speeds[0] / speeds[1]:.1f}")


if __name__ == "__main__":
    BENCHMARKS = {"sampler": sampler, "dtype": dtype, "qwen": qwen, "qwen-tiny": lambda: qwen(TINY, 3)}
    for chosen in sys.argv[1:] or ["sampler"]:
        BENCHMARKS[chosen]()
