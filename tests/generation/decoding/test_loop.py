"""Whole texts, against transformers' own generate() with the authors' processors."""

import copy
import random

import pytest
import torch
from torch.multiprocessing.reductions import StorageWeakRef
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText, AutoTokenizer

from generation.decoding import Request, Steering, UGLDLogitsProcessor, decode, load_model
from generation.decoding.cache import FORKING_ARCHITECTURES, SlotCache, can_fork
from generation.decoding.model import adopt_model, best_device
from generation.decoding.tokens import encode_prompt, lexicon_token_ids
from generation.errors import UserError
from tests.peer import PAPER_SETTINGS, peer_processor
from tests.support import SMOLLM
from tests.tiny import LEXICON, PADDED, PROMPTS, greedy_text, sampled_requests, texts, tiny_config, tiny_model


@pytest.mark.parametrize("architecture", [*sorted(FORKING_ARCHITECTURES), *PADDED])
def test_greedy_texts_equal_the_peers_in_every_architecture(architecture, device):
    model = tiny_model(architecture).to(device)
    assert can_fork(model.config, 20) == (architecture not in PADDED)
    settings = [("renorm", "strong"), ("topk", "medium"), ("dynamic", "soft"), ("uniform", "strong")]
    cases = [(prompt, setting) for prompt, own in zip(PROMPTS, settings, strict=True) for setting in (None, own)]
    expected = [
        greedy_text(model, prompt, [peer_processor(*setting, LEXICON, 2.0)] if setting else [], 12)
        for prompt, setting in cases
    ]
    requests = [Request(prompt, 12, setting and Steering.named(*setting, 2.0)) for prompt, setting in cases]
    assert texts(adopt_model(model), requests, batch_size=5) == expected
    assert len({tuple(tokens) for tokens, _ in expected}) > len(PROMPTS)


@pytest.mark.parametrize(("family", "text"), [("gemma3", "gemma3_text"), ("mistral3", "mistral")])
def test_greedy_texts_of_a_multimodal_model_equal_its_own(family, text):
    torch.manual_seed(0)
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = AutoConfig.for_model(family, text_config=tiny_config(text).to_dict(), vision_config=vision)
    model = AutoModelForImageTextToText.from_config(config).eval().to(best_device())
    assert can_fork(config)
    expected = [greedy_text(model, prompt, [], 12) for prompt in PROMPTS]
    assert texts(adopt_model(model), [Request(prompt, 12) for prompt in PROMPTS]) == expected


def test_granite_4_forks_only_without_mamba_layers():
    assert not can_fork(tiny_config("granitemoehybrid", layer_types=["mamba", "attention"]))
    model = tiny_model("granitemoehybrid", num_local_experts=0, num_experts_per_tok=0)
    expected = [greedy_text(model, prompt, [], 12) for prompt in PROMPTS]
    assert texts(adopt_model(model), [Request(prompt, 12) for prompt in PROMPTS]) == expected


@pytest.mark.parametrize("architecture", ["llama", "starcoder2"])
def test_sparing_is_the_peers_renorm_over_the_lexicon_and_each_rows_own_spared_tokens(architecture, device):
    model, steering = tiny_model(architecture).to(device), Steering.named("sparing", "strong", 1.0)
    spared = [frozenset(range(start, 200, 4)) for start in range(4)]
    cases = list(zip(PROMPTS, spared, strict=True))

    def by_the_peer(prompt, green):
        return greedy_text(model, prompt, [peer_processor("renorm", "strong", sorted(green), 1.0)], 12)

    expected, plain = (
        [by_the_peer(p, own.union(LEXICON)) for p, own in cases],
        [by_the_peer(p, LEXICON) for p in PROMPTS],
    )
    assert [greedy_text(model, p, [UGLDLogitsProcessor(LEXICON, steering, own)], 12) for p, own in cases] == expected
    requests = [Request(prompt, 12, steering, spared=own) for prompt, own in cases]
    requests += [Request(prompt, 12, Steering.named("renorm", "strong", 1.0)) for prompt in PROMPTS]
    assert texts(adopt_model(model), requests, batch_size=5) == expected + plain
    assert expected != plain


def test_a_text_past_the_limit_of_short_rope_factors_takes_the_padded_path():
    config = tiny_config("phi3")
    assert [can_fork(config, length) for length in (4096, 4097, None)] == [True, False, False]


@pytest.mark.parametrize("architecture", ["llama", "gemma2"])
@pytest.mark.parametrize("few", [1, 16])
def test_prompts_of_any_overlap_give_the_models_own_texts(architecture, few, device, monkeypatch):
    monkeypatch.setattr("generation.decoding.prompts.FEW_PROMPTS", few)
    monkeypatch.setattr("generation.decoding.prompts.CPU_PASS_TOKENS", 5)
    model, rng = tiny_model(architecture).to(device), random.Random(0)
    prompts = [(1, 90, 91, *rng.choices([20, 30], k=rng.randint(0, 7))) for _ in range(12)]
    expected = [greedy_text(model, prompt, [], 5) for prompt in prompts]
    loaded = adopt_model(model)
    for size in (3, 64):
        assert texts(loaded, [Request(prompt, 5) for prompt in prompts], batch_size=size) == expected


@torch.inference_mode()
def test_a_slot_takes_several_tokens_at_once():
    model = tiny_model("mistral")
    cache = SlotCache(model, slots=2, length=9)
    cache.run(0, [PROMPTS[0][:3]])
    cache.copy(0, 1, 3)
    expected = model(torch.tensor([PROMPTS[0]], device=model.device)).logits[:, -1]
    torch.testing.assert_close(cache.run(1, [PROMPTS[0][3:]]), expected, atol=1e-4, rtol=1e-4)


def test_greedy_texts_of_a_real_model_equal_the_peers():
    tokenizer = AutoTokenizer.from_pretrained(SMOLLM)
    model = AutoModelForCausalLM.from_pretrained(SMOLLM, dtype=torch.float32)
    words = "old big good man people make go house town water day time place small was is had work"
    lexicon = lexicon_token_ids(tokenizer, words.split(), "pieces")
    prompt = encode_prompt(tokenizer, "Continue this story: The ancient fortress")
    requests = [Request(prompt, 10, Steering.named(*setting, 1.0)) for setting in PAPER_SETTINGS]
    written = [tuple(tokens) for tokens, _ in texts(load_model(SMOLLM, dtype="float32"), requests, lexicon)]
    assert len(set(written)) > 2
    # If the peer chooses each token after those before it, it writes the same text. That takes one pass, and not ten.
    with torch.inference_mode():
        logits = {text: model(torch.tensor([prompt + text]), logits_to_keep=11).logits for text in set(written)}
    for setting, text in zip(PAPER_SETTINGS, written, strict=True):
        peer = peer_processor(*setting, lexicon, 1.0)
        steps = [peer(torch.tensor([prompt + text[:i]]), logits[text][:, i].clone()) for i in range(10)]
        assert tuple(step.argmax().item() for step in steps) == text, setting


def test_the_processor_works_in_a_users_own_generate():
    model = tiny_model("llama")
    ours = UGLDLogitsProcessor(LEXICON, Steering.named("renorm", "strong", 1.0))
    expected = greedy_text(model, PROMPTS[0], [peer_processor("renorm", "strong", LEXICON, 1.0)], 12)
    assert greedy_text(model, PROMPTS[0], [ours], 12) == expected != greedy_text(model, PROMPTS[0], [], 12)


@pytest.mark.parametrize(
    ("architecture", "device"), [("qwen3", "cpu"), ("qwen3", "gpu"), ("starcoder2", "cpu")], indirect=["device"]
)
def test_a_sampled_text_does_not_depend_on_its_batch(architecture, device):
    loaded, requests = adopt_model(tiny_model(architecture).to(device)), sampled_requests()
    alone = [texts(loaded, [request])[0] for request in requests]
    assert {reason for _, reason in alone} == {"stop", "length"}
    for size in (2, 9, 64):
        order = random.Random(size).sample(range(len(requests)), len(requests))
        assert texts(loaded, [requests[i] for i in order], batch_size=size) == [alone[i] for i in order]


def test_recorded_entropies_and_probabilities_are_the_unsteered_models():
    model = tiny_model("llama")
    for result in decode(adopt_model(copy.deepcopy(model)), sampled_requests(), LEXICON):
        prompt, tokens = result.request.prompt, result.token_ids
        logits = model(torch.tensor([[*prompt, *tokens]], device=model.device)).logits[0, len(prompt) - 1 :]
        steps = torch.distributions.Categorical(logits=logits[: len(tokens) + (result.finish_reason == "stop")])
        assert result.entropies == pytest.approx(steps.entropy().tolist(), abs=1e-3)
        assert result.log_probs[: len(tokens)] == pytest.approx(
            [steps.logits[i, token].item() for i, token in enumerate(tokens)], abs=1e-3
        )


def test_a_models_own_generation_defaults_do_not_leak_in():
    plain, opinionated = (tiny_model("starcoder2") for _ in range(2))
    opinionated.generation_config.update(do_sample=True, repetition_penalty=5.0, top_k=2, no_repeat_ngram_size=1)
    assert texts(adopt_model(opinionated), sampled_requests()) == texts(adopt_model(plain), sampled_requests())


def test_the_model_runs_once_for_each_distinct_prefix():
    loaded, read = adopt_model(tiny_model("llama", eos_token_id=None)), []
    loaded.model.get_input_embeddings().register_forward_hook(lambda _, ids, __: read.append(ids[0].numel()))
    requests = [Request(PROMPTS[0], 5, seed=seed % 8) for seed in range(24)]
    written = texts(loaded, requests, batch_size=64)
    prefixes = {tuple(tokens[:length]) for tokens, _ in written for length in range(1, 5)}
    assert sum(read) == len(PROMPTS[0]) + len(prefixes)


def test_a_steps_logits_are_freed_before_the_next_are_made():
    loaded, made, alive = adopt_model(tiny_model("llama", eos_token_id=None)), [], []

    def watch(_, __, logits):
        alive.append(sum(not storage.expired() for storage in made))
        made.append(StorageWeakRef(logits.untyped_storage()))

    loaded.model.get_output_embeddings().register_forward_hook(watch)
    texts(loaded, [Request(PROMPTS[0], 5)])
    assert alive == [0] * 5


def test_scores_that_are_not_numbers_stop_the_run(device):
    model = tiny_model("llama").to(device)
    model.model.norm.weight.data[0] = torch.nan
    with pytest.raises(UserError, match="not numbers"):
        texts(adopt_model(model), sampled_requests())
