"""The sampler's distribution, against a plain implementation that sorts."""

import numpy as np
import pytest
import torch
from scipy.stats import chisquare

from generation.decoding import Request, Steering
from generation.decoding.noise import device_noise
from generation.decoding.rows import Result, extend
from generation.decoding.sampling import sample_nucleus
from generation.decoding.targets import Targets
from tests.peer import peer_processor

DRAWS = 12_000


def plain_nucleus(p, top_p):
    p = np.asarray(p, dtype=np.float64) / np.sum(p, dtype=np.float64)
    order = np.argsort(-p, kind="stable")
    kept = order[np.cumsum(p[order]) - p[order] < top_p]
    nucleus = np.zeros_like(p)
    nucleus[kept] = p[kept] / p[kept].sum()
    return nucleus


def assert_drawn_from(tokens, expected):
    counts = np.bincount(tokens, minlength=len(expected))
    inside = expected > 0
    assert counts[~inside].sum() == 0
    assert counts[expected * len(tokens) > 15].all(), "a token of the nucleus was never drawn"
    assert chisquare(counts[inside], expected[inside] * len(tokens)).pvalue > 1e-3


def shuffled(weights):
    return np.random.default_rng(0).permutation(np.asarray(weights, dtype=np.float32))


@pytest.mark.parametrize(
    ("weights", "top_p"),
    [
        pytest.param(shuffled(np.arange(1, 701) ** -1.6), 0.9, id="peaked"),
        pytest.param(shuffled(np.linspace(1, 2, 512)), 0.9, id="most of the vocabulary"),
        pytest.param(shuffled([1.0] * 401), 0.9, id="all tied"),
        pytest.param(shuffled([50, 30] + [1.0] * 300 + [0.0] * 99), 0.62, id="cut inside a tie"),
        pytest.param(shuffled([5, 4, 3, 2, 1, 0]), 1.0, id="no cut"),
        pytest.param(shuffled(np.linspace(1, 2, 300)), 0.3, id="narrow"),
    ],
)
def test_draws_follow_the_nucleus(weights, top_p, device):
    batch = torch.tensor(weights, device=device).repeat(DRAWS, 1)
    tokens = sample_nucleus(batch, [top_p] * DRAWS, [(i // 100, i % 100) for i in range(DRAWS)])
    assert_drawn_from(tokens.tolist(), plain_nucleus(weights, top_p))


@pytest.mark.parametrize(("variant", "temperature"), [("uniform", 1.0), ("renorm", 0.7), ("dynamic", 1.3)])
def test_steering_comes_before_temperature_and_top_p(variant, temperature):
    logits = torch.tensor(shuffled(np.arange(1, 201) ** -1.6)).log()[None]
    lexicon = list(range(0, 200, 3))
    steered = peer_processor(variant, "strong", lexicon, tau=0.5)(None, logits)
    expected = plain_nucleus((steered / temperature).softmax(-1)[0].numpy(), 0.9)

    steering = Steering.named(variant, "strong", 0.5)
    rows = [Result(i, Request((0,), 1, steering, i, 0.9, temperature)) for i in range(DRAWS)]
    extend(rows, logits, [0] * DRAWS, Targets(lexicon), set())
    assert_drawn_from([row.token_ids[0] for row in rows], expected)


def test_shared_random_numbers_keep_similar_distributions_together(device):
    p = torch.tensor(shuffled(np.arange(1, 701) ** -1.0), device=device)
    nudged = p.clone()
    nudged[:100] *= 1.2  # moves under 4% of the mass
    streams = [(seed, 0) for seed in range(2000)]
    first, second = (sample_nucleus(w.repeat(2000, 1), [0.9] * 2000, streams) for w in (p, nudged))
    assert 0.88 < (first == second).float().mean() < 1


def test_a_gpus_random_numbers_are_splitmix64s(gpu):
    """Its first outputs from the state zero, as its reference implementation gives them."""
    outputs = np.array([0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F], dtype=float)
    times = device_noise([(0, step) for step in range(3)], 1, torch.device(gpu))[:, 0]
    assert times.tolist() == pytest.approx(-np.log1p(-outputs / 2**64), rel=1e-5)


def test_a_seed_draws_the_same_tokens_on_a_cpu_as_in_the_first_release():
    weights = torch.tensor(shuffled(np.arange(1, 701) ** -1.0)).repeat(12, 1)
    tokens = sample_nucleus(weights, [0.5] * 12, [(2**62 + i, i) for i in range(12)])
    assert tokens.tolist() == [599, 686, 158, 260, 26, 347, 599, 599, 599, 644, 347, 138]


@pytest.mark.parametrize(("variant", "temperature"), [("renorm", 1.0), ("dynamic", 1.0), ("uniform", 0.7)])
def test_the_chance_that_steering_caused_a_token_is_one_less_p_over_its_steered_probability(variant, temperature):
    logits, lexicon = torch.tensor(shuffled(np.arange(1, 201) ** -1.6)).log()[None], list(range(0, 200, 3))
    plain = (logits / temperature).softmax(-1)[0]
    steered = (peer_processor(variant, "soft", lexicon, tau=0.5)(None, logits) / temperature).softmax(-1)[0]
    steerings = [Steering.named(variant, "soft", 0.5), None]
    rows = [Result(i, Request((0,), 1, steerings[i % 2], i, 0.9, temperature)) for i in range(400)]
    extend(rows, logits, [0] * len(rows), Targets(lexicon), set())
    expected = (1 - plain / steered).clamp(min=0)[[row.token_ids[0] for row in rows[::2]]]
    assert [row.caused[0] for row in rows[::2]] == pytest.approx(expected.tolist(), abs=1e-4)
    assert expected.max() > 0
    assert {row.caused[0] for row in rows[1::2]} == {0}
    assert {row.favourites[0] for row in rows} == {plain.argmax().item()}


def test_in_greedy_decoding_steering_caused_a_token_if_the_favourite_was_another():
    logits, steering = torch.tensor([[0.5, 0.3, 0.2]]).log(), Steering("renorm", 0.9, tau=0)
    for lexicon, expected in (([1], (1, 0, 1)), ([0], (0, 0, 0))):
        extend([row := Result(0, Request((0,), 1, steering))], logits, [0], Targets(lexicon), set())
        assert (*row.token_ids, *row.favourites, *row.caused) == expected
