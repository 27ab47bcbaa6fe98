"""Models of two layers with random weights, and what the decode loop writes with them."""

import torch
from transformers import AutoConfig, AutoModelForCausalLM

from generation.decoding import Request, Steering, decode
from generation.decoding.model import best_device

LEXICON = list(range(10, 200, 3))
ENDS = [5, 6, 7]
PROMPTS = [(1, 20, 30, 40, 50, 60, 70), (1, 20, 30, 99), (150,), (1, 20, 30)]
LONG_ROPE = {"rope_type": "longrope", "rope_theta": 1e4, "short_factor": [1.0] * 4, "long_factor": [3.0] * 4}
BOTH_LAYERS = {"sliding_window": 4, "layer_types": ["sliding_attention", "full_attention"]}
GRANITE_4 = {"attention_multiplier": 0.2, "shared_intermediate_size": 48, "mamba_n_heads": 4, "logits_scaling": 2}
# Settings that bring out what is particular to an architecture.
PARTICULARS = {
    "gemma2": {"attn_logit_softcapping": 1.0, "query_pre_attn_scalar": 4, **BOTH_LAYERS},
    "gemma3_text": BOTH_LAYERS,
    "gemma4_text": {"global_head_dim": 16, "hidden_size_per_layer_input": 0, **BOTH_LAYERS},
    "gpt2": {"scale_attn_by_inverse_layer_idx": True},
    "granite": {"attention_multiplier": 0.2},
    "granitemoehybrid": GRANITE_4 | {"layer_types": ["attention"] * 2, "position_embedding_type": "rope"},
    "ministral": BOTH_LAYERS,
    "mistral": {"sliding_window": 4},
    "olmo3": BOTH_LAYERS,
    "phi3": {"sliding_window": 4, "rope_parameters": LONG_ROPE, "max_position_embeddings": 8192},
    "qwen2": {"use_sliding_window": True, **BOTH_LAYERS},
    "smollm3": {"no_rope_layers": [1, 0]},
}
PADDED = ["gemma4_text", "mamba", "starcoder2"]


def tiny_config(architecture, **options):
    shape = {"vocab_size": 200, "hidden_size": 32, "num_hidden_layers": 2}
    if architecture != "mamba":
        shape["num_attention_heads"] = 4
    if architecture not in ("gpt2", "mamba"):
        shape["intermediate_size"] = 64
    if architecture not in ("gpt2", "mamba", "gpt_neox"):
        shape |= {"num_key_value_heads": 2, "head_dim": 8}
    tokens = {"eos_token_id": ENDS, "bos_token_id": 1, "pad_token_id": 0, "tie_word_embeddings": False}
    particular = PARTICULARS.get(architecture, {})
    return AutoConfig.for_model(architecture, initializer_range=0.4, **shape | tokens | particular | options)


def tiny_model(architecture, **options):
    torch.manual_seed(0)
    return AutoModelForCausalLM.from_config(tiny_config(architecture, **options)).eval().to(best_device())


def greedy_text(model, prompt, processors, limit, ends=ENDS):
    ids = torch.tensor([prompt], device=model.device)
    written = model.generate(
        ids, attention_mask=torch.ones_like(ids), do_sample=False, max_new_tokens=limit, logits_processor=processors
    )[0, len(prompt) :].tolist()
    return (written[:-1], "stop") if written[-1] in ends else (written, "length")


def texts(loaded, requests, lexicon=LEXICON, **options):
    results = sorted(decode(loaded, requests, lexicon, **options), key=lambda result: result.index)
    return [(result.token_ids, result.finish_reason) for result in results]


def sampled_requests():
    steerings = [None, Steering.named("renorm", "strong", 2.0), Steering.named("dynamic", "soft", 2.0)]
    return [
        Request(prompt, 6 + seed, steering, seed) for prompt in PROMPTS for steering in steerings for seed in range(5)
    ]
