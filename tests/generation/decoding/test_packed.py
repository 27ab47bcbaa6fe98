"""Packed weights give the plain layer's result, whatever this torch makes of the private operators."""

import platform
from types import SimpleNamespace

import pytest
import torch
from torch import nn

from generation.decoding.packed import PackedLinear, pack_linear_layers
from tests.tiny import PROMPTS, tiny_model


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

    def __call__(self, x, weight, *_):
        return x @ weight.T

    def binary(self, x, other, weight, *_):
        return x @ weight.T


def refuse(*_):
    raise RuntimeError("expected at most 5 arguments")


@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="only x86 packs its weights")
def test_the_pinned_torch_packs():
    assert type(packed_layer()) is PackedLinear


@pytest.mark.parametrize(
    "operators",
    [
        pytest.param({}, id="gone"),
        pytest.param({"_linear_pointwise": refuse}, id="other arguments"),
        pytest.param({"_linear_pointwise": Ignoring()}, id="other meaning"),
    ],
)
def test_another_torch_keeps_the_plain_layers(monkeypatch, operators):
    namespace = SimpleNamespace(_reorder_linear_weight=lambda weight, _: weight, **operators)
    monkeypatch.setattr(torch.ops, "mkldnn", namespace)
    assert type(packed_layer()) is nn.Linear


@pytest.mark.parametrize("architecture", ["llama", "mistral", "qwen2", "qwen3"])
@torch.no_grad()
def test_a_packed_model_gives_the_plain_ones_scores(architecture):
    model, tokens = tiny_model(architecture, rms_norm_eps=0.1).cpu(), torch.tensor(PROMPTS[:1])
    for name, weight in model.named_parameters():
        if "norm" in name:
            weight.uniform_(0.5, 2)  # they start as ones, which would hide their being left out
    expected = model(tokens).logits
    pack_linear_layers(model)
    torch.testing.assert_close(model(tokens).logits, expected, atol=1e-4, rtol=1e-4)
