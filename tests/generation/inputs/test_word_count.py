"""Counting words, and telling languages apart."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generation.inputs.detection import find_foreign, foreign_language
from generation.inputs.word_count import count_words, find_words, word_spans
from generation.inputs.words import WordMatcher

SENTENCES = {
    "en": "The old bridge was rebuilt last year, because the flood had damaged it.",
    "it": "Il vecchio ponte è stato ricostruito l'anno scorso, perché la piena lo aveva danneggiato.",
    "de": "Die alte Brücke wurde letztes Jahr neu gebaut, weil das Hochwasser sie beschädigt hatte.",
    "es": "El viejo puente fue reconstruido el año pasado, porque la riada lo había dañado.",
    "fr": "Le vieux pont a été reconstruit l'année dernière, parce que la crue l'avait endommagé.",
}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("我们今天学习中文。", ["我们", "今天", "学习", "中文"]),
        ("私は本を読む", ["私", "は", "本", "を", "読む"]),
        ("ฉันชอบอ่านหนังสือ", ["ฉัน", "ชอบ", "อ่าน", "หนังสือ"]),
        ("나는 책을 읽는다", ["나는", "책을", "읽는다"]),
        ("Python 很 好", ["Python", "很", "好"]),
    ],
)
def test_words_are_found_with_or_without_spaces(text, words):
    assert (find_words(text), count_words(text)) == (words, len(words))


@given(st.text("aé'-. \n"))
def test_a_script_with_spaces_is_counted_by_them(text):
    assert count_words(text) == len(text.split())


@given(st.text("𠮷野家のカー々我们ฉันชอบ่a1。 😀"))
def test_words_follow_each_other_without_overlap(text):
    edges = [edge for span in word_spans(text) for edge in span]
    assert edges == sorted(edges)
    assert all(word and " " not in word for word in find_words(text))


def test_a_lexicon_covers_words_of_an_unspaced_script():
    assert WordMatcher(["今天", "中文"]).coverage("我们今天学习中文。") == 0.5


@pytest.mark.parametrize("language", SENTENCES)
def test_each_built_in_language_is_told_from_the_others(language):
    found = {code: foreign_language(text, language) for code, text in SENTENCES.items()}
    assert found == {code: None if code == language else code for code in SENTENCES}


def test_a_language_that_the_detector_lacks_is_told_from_english_and_may_borrow_from_it():
    borrowing = "我们今天在图书馆学习的是 machine learning model 的基本原理和常见的用法"
    assert find_foreign([borrowing, "我们今天学习中文。", SENTENCES["en"], ""], "zh") == (1, "English")
