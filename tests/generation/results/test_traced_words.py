"""From tokens to the words that a reader sees."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from generation.decoding.tokens import decode_text, favourite_pieces, token_pieces
from generation.models import Condition, Trace
from generation.presentation.names import NO_NAMES
from generation.results.reach import describe_reach
from generation.results.traced_words import trace_words
from generation.scoring.debris import Prompting
from generation.scoring.trimming import CUTS, trim
from tests.factories import make_study, model_study_data, plant_text
from tests.support import SMOLLM
from tests.vocabularies import byte_level

WORDS = [
    "perché",
    unicodedata.normalize("NFD", "città"),
    "l'acqua",
    "un’isola",
    "naïve",
    "1,200",
    "Ǆ𝒳",
    "well-known",
    "мир",
]
GAPS = [" ", ", ", " 👩‍👩‍👧 ", " — ", "\n", " (", " ❤️ "]


@pytest.fixture(scope="module", params=["real", "bytes"])
def tokenizer(request):
    return AutoTokenizer.from_pretrained(SMOLLM) if request.param == "real" else byte_level()


@given(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(GAPS)), min_size=1, max_size=6), st.data())
def test_a_caused_token_is_found_in_its_word_through_trimming(tokenizer, parts, data):
    def encode(text):
        return tokenizer(text, add_special_tokens=False)["input_ids"]

    ids, own_steps = encode('\n Sure! Here is the sentence: "'), []
    for word, gap in parts:
        own_steps.append(range(len(ids), len(ids) + len(encode(word))))
        ids += encode(word) + encode(gap)
    ids += encode('."')
    place = data.draw(st.integers(0, len(parts) - 1))
    step = data.draw(st.sampled_from(own_steps[place]))
    trace = Trace(
        pieces=token_pieces(tokenizer, ids),
        entropies=list(range(len(ids))),
        caused=[0.9 if own == step else 0.5 for own in range(len(ids))],
        favourite_pieces=[None] * len(ids),
    )
    shown, cuts, start = trim("Go.", decode_text(tokenizer, ids).strip(), CUTS, Prompting("en"), continues=False)
    words = trace_words(trace, "en", shown, start)
    assert cuts[:2] == ("preamble", "quotes")
    assert [shown[word.start : word.end] for word in words] == [word for word, _ in parts]
    assert [word.tokens for word in words] == list(map(tuple, own_steps))
    assert [(word.steered, word.entropy) for word in words] == [
        (n == place, own[-1]) for n, own in enumerate(own_steps)
    ]


@pytest.mark.parametrize(
    ("step", "favourite", "displaced"),
    [
        (1, " adv", "adverse"),
        (1, " the", "the"),
        (1, " xyl", "xyl"),
        (1, ".", "."),
        (1, "", "(end)"),
        (2, "se", "goose"),
    ],
)
def test_a_displaced_token_is_completed_from_the_source(step, favourite, displaced):
    def at_the_step(value, otherwise):
        return [value if own == step else otherwise for own in range(3)]

    trace = Trace(pieces=["Few", " goo", "d"], entropies=[1] * 3, caused=at_the_step(1, 0))
    trace.favourite_pieces = at_the_step(favourite, None)
    words = trace_words(trace, "en", "Few good", known=["Few adverse effects of the therapy."])
    assert [word.displaced for word in words] == ["", displaced]


def test_a_favourites_text_keeps_its_space():
    tokenizer = AutoTokenizer.from_pretrained(SMOLLM)
    ids, favourites = tokenizer(["Few good men", "Few bad"], add_special_tokens=False)["input_ids"]
    assert favourite_pieces(tokenizer, ids, [*favourites, tokenizer.eos_token_id]) == [None, " bad", ""]


def test_review_counts_the_jargon_that_was_written_below_tau(admin_client, run):
    data = model_study_data("no/model", direction="against", custom_strengths={"keen": {"lambda": 2, "tau": 0.1}})
    study = make_study(
        data | {"lexicon": {"words": ["lesion", "stenosis", "Rome"]}, "sources": {"texts": ["In Rome."]}}
    )
    pieces, entropies = ["A", " les", "ion", ",", " stenosis", " lesion", " Rome"], [3, 0.2, 1.4, 3, 0.9, 0.05, 0, 3]
    plant_text(
        Condition.objects.get(variant=""), study.sources.get(), "".join(pieces), length=7, open_steps=0, log_prob=0
    )
    Trace.objects.update(pieces=pieces, entropies=entropies, token_ids=[0] * 7)
    assert list(describe_reach(study, NO_NAMES)) == [
        "m, paraphrase, nucleus: 1 of the baseline's 3 jargon words (33%) were written below τ = 0.10.",
        "m, paraphrase, nucleus: 2 of the baseline's 3 jargon words (67%) were written below τ = 1.00.",
    ]
    assert "2 of the baseline&#x27;s 3 jargon words" in admin_client.get("/studies/tiny/review/").text
    assert "2 of the baseline's 3 jargon words" in run("coverage", "tiny")
