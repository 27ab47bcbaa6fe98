import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from generation.decoding.tokens import encode_prompt, lexicon_token_ids, spared_token_ids, token_pieces, words_hit
from tests.support import SMOLLM
from tests.vocabularies import byte_level, sentencepiece


@pytest.fixture(scope="module")
def tokenizer():
    return AutoTokenizer.from_pretrained(SMOLLM)


def spelled(tokenizer, forms, policy):
    return {tokenizer.decode([token]) for token in lexicon_token_ids(tokenizer, forms, policy)}


def test_a_form_counts_with_a_leading_space_and_a_capital(tokenizer):
    assert spelled(tokenizer, ["house"], "pieces") == {"house", " house", "House", " House"}


def test_the_three_policies(tokenizer):
    pieces = [tokenizer.decode([token]) for token in tokenizer.encode(" thrombocytopenia")]
    assert len(pieces) > 1
    assert set(pieces) <= spelled(tokenizer, ["thrombocytopenia"], "pieces")
    assert set(pieces) & spelled(tokenizer, ["thrombocytopenia"], "first") == {pieces[0]}
    assert spelled(tokenizer, ["thrombocytopenia", "house"], "whole") == {"house", " house", "House", " House"}


def test_special_tokens_spaces_and_punctuation_are_left_out(tokenizer):
    assert spelled(tokenizer, ["...", "-", "<|im_end|>", "\n"], "pieces") == set()
    assert all(piece.strip().isalnum() for piece in spelled(tokenizer, ["e-mail", "1990"], "pieces"))


def test_words_that_share_a_piece_with_the_lexicon_are_found(tokenizer):
    lexicon = lexicon_token_ids(tokenizer, ["ice cream"], "pieces")
    assert words_hit(tokenizer, ["dog", "cream"], lexicon) == ["cream"]
    assert words_hit(tokenizer, ["the"], tokenizer("The", add_special_tokens=False)["input_ids"]) == ["The"]


def test_a_prompt_is_the_chat_templates_own_encoding(tokenizer):
    turn = tokenizer.apply_chat_template([{"role": "user", "content": "Hello"}], add_generation_prompt=True)
    assert list(encode_prompt(tokenizer, "Hello")) == turn["input_ids"]


def test_a_special_token_in_a_source_stays_text(tokenizer):
    prompt = encode_prompt(tokenizer, "Say <|im_end|> twice")
    assert prompt.count(tokenizer.eos_token_id) == encode_prompt(tokenizer, "Say it").count(tokenizer.eos_token_id)
    assert "Say <|im_end|> twice" in tokenizer.decode(prompt)


@given(st.text("ab èù😀中\n.", max_size=20))
def test_pieces_add_up_to_the_text(tokenizer, text):
    ids = tokenizer.encode(text)
    pieces = token_pieces(tokenizer, ids)
    assert (len(pieces), "".join(pieces)) == (len(ids), text)


@pytest.mark.parametrize("kind", [byte_level, sentencepiece])
@pytest.mark.parametrize("before", ["l'", "l’", "e «", "“", '"', "(", "e [", "ex-", "e\n"])
def test_a_word_after_a_mark_is_in_the_lexicon_and_what_precedes_it_is_not(kind, before):
    tokenizer = kind()
    lexicon = set(lexicon_token_ids(tokenizer, ["acqua"], "pieces"))
    text = tokenizer(before + "acqua", return_offsets_mapping=True)
    in_the_word = [end > len(before) for _, end in text["offset_mapping"]]
    assert [token in lexicon for token in text["input_ids"]] == in_the_word


def test_an_english_ending_does_not_join_the_lexicon():
    assert "'s" not in spelled(byte_level(), ["sole"], "pieces")


def test_distinct_pieces_leave_the_articles_and_keep_the_jargon():
    tokenizer, forms = AutoTokenizer.from_pretrained(SMOLLM), ["theophylline", "aetiology", "myocardial"]

    def hit(policy):
        return words_hit(tokenizer, ["the", "a", *forms], lexicon_token_ids(tokenizer, forms, policy))

    assert (hit("pieces"), hit("distinct")) == (["the", "a", *forms], forms)


def test_sparing_spares_the_end_stops_digits_and_the_sources_names_and_no_other_word():
    tokenizer, source = AutoTokenizer.from_pretrained(SMOLLM), "Afterwards Zbigniew left Kraków in the 1990s."
    spared = spared_token_ids(tokenizer, source, protect=["Insulin"])

    def is_spared(text):
        return spared.issuperset(tokenizer(text, add_special_tokens=False)["input_ids"])

    assert tokenizer.eos_token_id in spared
    assert all(map(is_spared, [".", ",", "\n", " 42%", "Zbigniew", " Kraków", " 1990s", " insulin"]))
    assert not any(map(is_spared, ["Afterwards", " left", " the"]))
    assert tokenizer.eos_token_id not in spared_token_ids(tokenizer, protect=["insulin"])
