"""Packed weights give the plain layer's result, whatever this torch makes of the private operators."""

import platform
from types import SimpleNamespace

import pytest
import torch
from torch import nn

from generation.decoding.cache import SlotCache
from generation.decoding.lean import can_run_lean
from generation.decoding.packed import PackedLinear, pack_linear_layers
from generation.decoding.prompts import read_prompts
from tests.tiny import tiny_model

on_x86 = pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="only x86 packs its weights")


def packed_layer():
    torch.manual_seed(0)
    model, x = nn.Sequential(nn.Linear(24, 40)), torch.randn(5, 1, 24)
    with torch.no_grad():
        expected = model(x)
        pack_linear_layers(model)
        torch.testing.assert_close(model(x), expected)
    return model[0]


class Ignoring:
    """An operator that takes the old arguments, and uses only the first two."""

    def default(self, x, weight, *_):
        return x @ weight.T

    def binary(self, x, other, weight, *_):
        return x @ weight.T


def refuse(*_):
    raise RuntimeError("expected at most 5 arguments")


@on_x86
def test_the_pinned_torch_packs():
    assert type(packed_layer()) is PackedLinear


@pytest.mark.parametrize(
    "operators",
    [
        pytest.param({}, id="gone"),
        pytest.param({"_linear_pointwise": SimpleNamespace(default=refuse, binary=refuse)}, id="other arguments"),
        pytest.param({"_linear_pointwise": Ignoring()}, id="other meaning"),
    ],
)
def test_another_torch_keeps_the_plain_layers(monkeypatch, operators):
    namespace = SimpleNamespace(_reorder_linear_weight=lambda weight, _: weight, **operators)
    monkeypatch.setattr(torch.ops, "mkldnn", namespace)
    assert type(packed_layer()) is nn.Linear


YARN = {"rope_type": "yarn", "rope_theta": 100.0, "factor": 4.0, "original_max_position_embeddings": 16}
ONE_SLIDING = {"use_sliding_window": True, "sliding_window": 3, "layer_types": ["sliding_attention", "full_attention"]}


@on_x86
@pytest.mark.parametrize(
    ("architecture", "options", "lean"),
    [
        ("llama", {"attention_bias": True, "mlp_bias": True}, True),
        ("llama", {"sliding_window": 3}, True),  # which Llama ignores
        ("llama", {"hidden_act": "gelu"}, False),
        ("mistral", {"sliding_window": 3}, True),
        ("qwen2", ONE_SLIDING, True),
        ("qwen3", ONE_SLIDING, True),
        ("qwen3", {"rope_parameters": YARN, "max_position_embeddings": 64}, True),
        ("granite", {}, False),
    ],
)
@torch.no_grad()
def test_a_packed_model_gives_the_plain_ones_scores(architecture, options, lean):
    model, prompts = tiny_model(architecture, rms_norm_eps=0.1, **options).cpu(), [(1, 9, 8, 7, 6), (1, 9, 5, 4, 3)]
    for name, weight in model.named_parameters():
        if "norm" in name or "bias" in name:
            weight.uniform_(0.5, 2)  # they start as ones and zeros, which would hide their being left out
    added = [[20, 21], [22, 23]]
    tokens = torch.cat([torch.tensor(prompts), torch.tensor(added)], dim=1)
    expected = model(tokens, use_cache=False).logits
    pack_linear_layers(model)
    assert can_run_lean(model) == lean
    stored, first = read_prompts(model, prompts)
    cache = SlotCache(model, slots=2, length=2, parent=stored)
    cache.begin(1, parent_slot=1)
    found = [first, cache.run(0, added), model(tokens, use_cache=False).logits]
    torch.testing.assert_close(found, [expected[:, 4], expected[:, 6], expected], atol=1e-4, rtol=1e-4)
