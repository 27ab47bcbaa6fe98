"""What a GPU needs of the loop. Only the last tests need one."""

import warnings

import pytest
import torch
from accelerate import dispatch_model
from torch.overrides import TorchFunctionMode

from generation.decoding import Request, Steering, load_model
from generation.decoding.loop import decode_steps
from generation.decoding.model import ModelInfo, adopt_model
from generation.errors import UserError
from tests.tiny import LEXICON, PADDED, PROMPTS, sampled_requests, texts, tiny_model
from tests.vocabularies import byte_level

VARIANTS = ["uniform", "topk", "renorm", "sparing", "fixed", "dynamic"]
MIXED = [
    Request(
        prompt,
        8,
        variant and Steering.named(variant, "soft", 2.0),
        seed,
        0.3,
        0.8,
        frozenset(prompt if variant == "sparing" or seed == 2 else ()),
    )
    for prompt in PROMPTS
    for variant in [None, *VARIANTS]
    for seed in (None, 1, 2)
]


class Waits(TorchFunctionMode):
    """Records each call that would make the host wait for a GPU: reading values, or a blocking copy."""

    READS = {"tolist", "item", "cpu", "numpy", "__bool__", "__int__", "__float__", "__index__", "equal"}
    SIZED_BY_VALUES = {"nonzero", "masked_select", "unique", "multinomial", "repeat_interleave", "bincount"}

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_function__(self, function, _, arguments=(), options=None):
        name, options = function.__name__, options or {}
        waits = name in self.READS | self.SIZED_BY_VALUES or (name in ("tensor", "as_tensor") and "device" in options)
        if name in ("__getitem__", "__setitem__"):
            indices = arguments[1] if isinstance(arguments[1], tuple) else [arguments[1]]
            waits = any(isinstance(i, list) or getattr(i, "dtype", None) is torch.bool for i in indices)
        if waits:
            self.calls.append(name)
        return function(*arguments, **options)


@pytest.mark.parametrize("architecture", ["qwen3", "gemma3_text"])
def test_a_step_waits_for_the_device_once(architecture, gpu, monkeypatch):
    loaded = adopt_model(tiny_model(architecture))
    monkeypatch.delattr("numpy.random.default_rng")  # nor does the host draw any random number
    with Waits() as waits:
        steps = sum(1 for _ in decode_steps(loaded, MIXED, LEXICON, batch_size=30))
    assert waits.calls == ["tolist"] * steps


@pytest.mark.parametrize("architecture", ["qwen3", "starcoder2"])
def test_the_model_never_runs_with_cudnn_attention(architecture, gpu):
    loaded, allowed = adopt_model(tiny_model(architecture)), set()
    loaded.model.register_forward_pre_hook(lambda *_: allowed.add(torch.backends.cuda.cudnn_sdp_enabled()))
    texts(loaded, MIXED)
    assert allowed == {False}
    assert torch.backends.cuda.cudnn_sdp_enabled()


@pytest.mark.parametrize("architecture", PADDED)
def test_a_padded_batch_is_as_large_as_memory_allows(architecture, monkeypatch):
    loaded = adopt_model(tiny_model(architecture).cpu())
    assert [len(batch) for batch in decode_steps(loaded, MIXED, LEXICON)] == [84]
    monkeypatch.setattr("generation.decoding.loop.SHARED_MEMORY_BUDGET", 400_000)
    assert 10 < len(next(decode_steps(loaded, MIXED, LEXICON))) < 25


def test_a_large_vocabulary_makes_a_batch_smaller(monkeypatch):
    """Each row's logits take 80,000 bytes, and its cache next to nothing."""
    loaded = adopt_model(tiny_model("starcoder2", vocab_size=20_000).cpu())
    monkeypatch.setattr("generation.decoding.loop.SHARED_MEMORY_BUDGET", 400_000)
    assert len(next(decode_steps(loaded, MIXED, LEXICON))) in (3, 4)


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError(),
        torch.AcceleratorError("CUDA error: out of memory"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        RuntimeError("MPS backend out of memory (MPS allocated"),
    ],
)
def test_running_out_of_memory_halves_the_batch_and_gives_the_same_texts(error):
    loaded, room = adopt_model(tiny_model("llama")), 5
    requests = sampled_requests()[::4]
    expected = texts(loaded, requests)

    def overflow(_, ids):
        if len(ids[0]) > room:
            raise error

    loaded.model.get_input_embeddings().register_forward_pre_hook(overflow)
    assert texts(loaded, requests) == expected
    room = 0
    with pytest.raises(UserError, match="out of memory on a single text"):
        texts(loaded, requests)


def test_a_checkpoint_that_lacks_weights_is_refused(tmp_path):
    model = tiny_model("llama")
    del model.model.layers[1].mlp.up_proj
    model.save_pretrained(tmp_path)
    with pytest.raises(UserError, match=r"lack weights, such as model\.layers\.1\.mlp\.up_proj"):
        load_model(str(tmp_path), info=ModelInfo(byte_level(), "main", None))


if torch.cuda.is_available():  # defined only then, since a skipped test fails in CI

    def test_cuda_itself_counts_one_wait_a_step():
        loaded = adopt_model(tiny_model("qwen3"))
        with warnings.catch_warnings(record=True) as waits:
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn")
            steps = sum(1 for _ in decode_steps(loaded, MIXED, LEXICON, batch_size=30))
            torch.cuda.set_sync_debug_mode("default")
        assert sum("called a synchronizing" in str(wait.message) for wait in waits) == steps

    def test_a_model_on_two_devices_writes_the_same_texts():
        """The CPU stands in for a second GPU."""
        loaded = adopt_model(tiny_model("qwen3"))
        expected = texts(loaded, MIXED)
        places = dict.fromkeys(["model.embed_tokens", "model.rotary_emb", "model.layers.0"], 0)
        places |= dict.fromkeys(["model.layers.1", "model.norm", "lm_head"], "cpu")
        dispatch_model(loaded.model, places, main_device="cpu")
        assert {parameter.device.type for parameter in loaded.model.parameters()} == {"cuda", "cpu"}
        assert texts(loaded, MIXED) == expected

    def test_a_model_that_does_not_fit_is_refused(tmp_path):
        tiny_model("llama", intermediate_size=2**19).save_pretrained(tmp_path)
        info = ModelInfo(byte_level(), "main", None)
        assert load_model(str(tmp_path), info=info).model.device.type == "cuda"
        torch.cuda.empty_cache()
        torch.cuda.set_per_process_memory_fraction(1e-4)
        try:
            with pytest.raises(UserError, match="does not fit"):
                load_model(str(tmp_path), info=info)
        finally:
            torch.cuda.set_per_process_memory_fraction(1.0)
