"""The steered distribution, against the authors' package and values worked out by hand."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from generation.decoding import Steering, UGLDLogitsProcessor
from generation.decoding.targets import Targets
from generation.decoding.ugld import steer
from tests.peer import PAPER_SETTINGS, peer_processor

VARIANTS = ["uniform", "topk", "renorm", "fixed", "dynamic"]
LEXICON = list(range(3, 2000, 7))


def logits_from_sure_to_unsure():
    noise = torch.randn(24, 2000, generator=torch.Generator().manual_seed(1))
    return noise * torch.linspace(0.5, 7, 24)[:, None]


def probabilities(steering, logits, lexicon=LEXICON):
    return UGLDLogitsProcessor(lexicon, steering)(None, logits).exp()


@pytest.mark.parametrize(("variant", "strength"), PAPER_SETTINGS)
def test_probabilities_match_the_authors_package(variant, strength):
    logits = logits_from_sure_to_unsure()
    expected = peer_processor(variant, strength, LEXICON, tau=2.0)(None, logits).softmax(-1)
    assert (expected - logits.softmax(-1)).abs().max() > 1e-3
    assert (probabilities(Steering.named(variant, strength, 2.0), logits) - expected).abs().max() < 1e-5


def test_each_row_follows_its_own_setting():
    logits = logits_from_sure_to_unsure()[:16]
    steerings = [None] + [Steering.named(variant, strength, 2.0) for variant, strength in PAPER_SETTINGS]
    peers = [lambda _, row: row] + [peer_processor(*setting, LEXICON, tau=2.0) for setting in PAPER_SETTINGS]
    expected = torch.cat([peer(None, row[None]).softmax(-1) for peer, row in zip(peers, logits, strict=True)])
    assert (probabilities(steerings, logits) - expected).abs().max() < 1e-5


def test_entropy_is_in_nats_and_the_gate_is_half_open_at_tau():
    logits = torch.tensor([[0.5, 0.25, 0.25]]).log()
    steered = steer(logits, Targets([1]), [Steering("renorm", 0.4, tau=1.5 * math.log(2))], [frozenset()])
    assert steered.entropy.item() == pytest.approx(1.0397, abs=1e-4)
    assert steered.gate.item() == pytest.approx(0.5, abs=1e-5)
    assert steered.weights[0].tolist() == pytest.approx([0.4, 0.4, 0.2], abs=1e-5)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_the_strong_gate_is_a_step_in_half_precision(dtype):
    logits = logits_from_sure_to_unsure().to(dtype)
    steerings = [Steering.named("renorm", "strong", 2.0)] * len(logits)
    steered = steer(logits, Targets(LEXICON), steerings, [frozenset()] * len(logits))
    assert steered.weights.isfinite().all()
    assert steered.gate.tolist() == (steered.entropy > 2.0).float().tolist()
    assert set(steered.gate.tolist()) == {0.0, 1.0}


def test_renormalising_keeps_its_mass_when_green_tokens_have_almost_none():
    logits = torch.tensor([[0.0, 0.0, -200.0, -200.0 + math.log(3)]])
    p = probabilities(Steering("renorm", 0.8, -math.inf), logits, [2, 3])
    assert p[0].tolist() == pytest.approx([0.1, 0.1, 0.2, 0.6], abs=1e-5)


@given(
    st.lists(st.floats(-60, 60) | st.just(-math.inf), min_size=1, max_size=11),
    st.sets(st.integers(0, 11)),
    st.sampled_from(VARIANTS),
    st.floats(0, 1),
)
def test_steering_keeps_masks_and_moves_mass_one_way(scores, lexicon, variant, share):
    logits = torch.tensor([[0.0, *scores]])
    lexicon = [token for token in lexicon if token < logits.shape[1]]
    towards = variant in VARIANTS[:3]
    p = probabilities(Steering(variant, share * (1 if towards else 30), tau=0.5, top_k=2), logits, lexicon)
    assert p.sum().item() == pytest.approx(1, abs=1e-5)
    assert (p[logits.isinf()] == 0).all()
    shift = (p - logits.softmax(-1))[0, lexicon].sum()
    assert shift >= -1e-5 if towards else shift <= 1e-5


@pytest.mark.parametrize(
    "arguments", [("renorm", 1.1, 1), ("fixed", -1, 1), ("fixed", 2, 1, 0), ("other", 1, 1), ("topk", 1, math.nan)]
)
def test_impossible_settings_are_refused(arguments):
    with pytest.raises(ValueError, match=r"must|unknown"):
        Steering(*arguments)


@given(st.sampled_from([*VARIANTS, "sparing"]), st.sets(st.integers(0, 1999), min_size=1, max_size=40))
def test_no_variant_makes_a_spared_token_less_likely(variant, spared):
    logits, spared = logits_from_sure_to_unsure(), sorted(spared | {LEXICON[0]})
    before, steering = logits.softmax(-1), Steering.named(variant, "strong", 0.5)
    after = UGLDLogitsProcessor(LEXICON, steering, set(spared))(None, logits).exp()
    assert (after[:, spared] >= before[:, spared] * (1 - 1e-4)).all()
    others = sorted(set(LEXICON) - set(spared))
    gain = after[0, others].sum() / before[0, others].sum()
    assert gain < 0.1 if variant in ("fixed", "dynamic") else gain > 2


@pytest.mark.parametrize("variant", ["fixed", "dynamic"])
def test_against_a_lexicon_protecting_is_taking_out_of_it(variant):
    logits = logits_from_sure_to_unsure()
    expected = peer_processor(variant, "soft", LEXICON[50:], tau=2.0)(None, logits).softmax(-1)
    found = UGLDLogitsProcessor(LEXICON, Steering.named(variant, "soft", 2.0), {0, 5000, *LEXICON[:50]})(None, logits)
    assert (found.exp() - expected).abs().max() < 1e-5


def test_sparing_nothing_is_refused():
    with pytest.raises(ValueError, match="spared_token_ids"):
        probabilities(Steering.named("sparing", "soft", 1.0), logits_from_sure_to_unsure())
