"""The scores that need no model, the flags, and trimming."""

import pytest
import wordfreq
from hypothesis import given
from hypothesis import strategies as st

from generation.inputs.prompts import with_prompts
from generation.scoring.debris import Prompting
from generation.scoring.flags import find_flags
from generation.scoring.measures import copied_share, numbers_lacking, word_frequency
from generation.scoring.scores import with_cut_off
from generation.scoring.trimming import CUTS, trim
from generation.spec import USUAL_TRIM, GenerationSpec

SOURCE = "The committee postponed its decision until Monday."
EVERY_PROMPT = GenerationSpec(tasks=["paraphrase", "continue"], controls=["prompt"])
ENGLISH, ITALIAN = (Prompting.of(language, with_prompts(EVERY_PROMPT, language)) for language in ("en", "it"))


@pytest.mark.parametrize(
    ("source", "text", "lost", "invented"),
    [
        ("On 1 October 1961 it began.", "It began in 1961.", ["1"], []),
        ("It holds 1,500.50 litres.", "It holds 1.500,5 litres.", [], []),
        ("About 2900 kW, or 2,900 kW.", "About 2 kW.", ["2900"], ["2"]),
        ("It took 3 days and twelve hours.", "It took three days and 12 hours.", [], []),
        ("A dose of 1.5 mg.", "A dose of 15 mg.", ["1.5"], ["15"]),
        ("A dose of 0.125 mg.", "A dose of 125 mg.", ["0.125"], ["125"]),
        ("In 1990, 200 came.", "200 came in 1990.", [], []),
    ],
)
def test_numbers_are_compared_by_value(source, text, lost, invented):
    assert (numbers_lacking(source, text, "en"), numbers_lacking(text, source, "en")) == (lost, invented)


def test_word_frequency_is_the_mean_zipf_value_of_the_content_words():
    expected = (wordfreq.zipf_frequency("physician", "en") + wordfreq.zipf_frequency("abstained", "en")) / 2
    assert word_frequency("The Physician abstained in 1990.", "en") == pytest.approx(expected, abs=0.01)
    assert word_frequency("It was the qzxwvk.", "en") == 0
    assert [word_frequency("of the", "en"), word_frequency("Mae'r tŷ yn fawr", "cy")] == [None, None]


def test_a_copy_is_wholly_copied_and_a_reordering_is_not():
    assert [copied_share("a b c d e", text) for text in ("A b, c d e!", "a b c x y", "e d c", "")] == [1, 0.5, 0, None]


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("The group put off its choice.", []),
        (SOURCE, []),
        ("Sure! The group put off its choice.", ["preamble"]),
        ("Here is a simpler version:\n\nThe group put off its choice.", ["preamble"]),
        ("**Rewritten sentence:** The group waited.", ["preamble"]),
        ("The committee had one answer: wait until its decision on Monday.", []),
        ("It was decided: they would wait.", []),
        ("Certainly, the group waited.", []),
        ("Rewrite this sentence in English, in your own words. The group waited.", ["echo"]),
        ("The group waited and waited and waited and waited.", ["loop"]),
        ("They waited until the next week. They waited until the next week. They waited until the next", ["loop"]),
        ("The group waited a very, very long time, for 1,000,000,000 years.", []),
        (" … ", ["empty"]),
        ("Il comitato ha rinviato la sua decisione a lunedì, e non è la prima volta.", ["language"]),
        ("Le comité a reporté sa décision, et ce n'est pas la première fois.", ["language"]),
        ("委员会把决定推迟到星期一。", ["language"]),
        ("I'm sorry, but I cannot assist with that.", ["refusal"]),
        ("I cannot wait until Monday.", []),
    ],
)
def test_a_paraphrases_flags(text, flags):
    assert find_flags(SOURCE, text, ENGLISH, continues=False) == flags


def test_flags_allow_for_the_task_the_language_and_the_source():
    assert find_flags(SOURCE, f"{SOURCE} Nobody minded.", ENGLISH, continues=True) == ["echo"]
    assert find_flags("Piove.", "Ecco la frase riscritta: Cade la pioggia.", ITALIAN, continues=False) == ["preamble"]
    assert find_flags("I'm sorry, but no, no, no.", "I am sorry, but no, no, no!", ENGLISH, continues=False) == []
    assert find_flags("His sentence was harsh: life.", "The sentence was hard: life.", ENGLISH, continues=False) == []


def test_a_text_from_elsewhere_is_cut_off_if_it_stops_where_its_source_does_not():
    cases = [(SOURCE, "They put it", None), (SOURCE, "“They waited.”", None), ("A title", "A name", None)]
    cases += [(SOURCE, "They put it", False), (SOURCE, "They waited.", True)]
    assert [with_cut_off([], *case) for case in cases] == [["cut_off"], [], [], [], ["cut_off"]]


@pytest.mark.parametrize(
    ("text", "continues", "shown", "cuts"),
    [
        ('Sure, here is the new sentence: "They waited."', False, "They waited.", ("preamble", "quotes")),
        ("“They didn’t decide”.", False, "They didn’t decide.", ("quotes",)),
        ('"Wait," they said, "until Monday."', False, '"Wait," they said, "until Monday."', ()),
        ('"They waited. Then Dr. Smith came and', False, "They waited.", ("quotes", "unfinished")),
        ("They waited.\n\n1.  First the", False, "They waited.", ("unfinished",)),
        ("They waited for the", False, "They waited for the", ()),
        (f"{SOURCE} Nobody minded.", True, "Nobody minded.", ("echo",)),
        (f"{SOURCE} Nobody minded.", False, f"{SOURCE} Nobody minded.", ()),
        (f"{SOURCE[:-1]} at noon.", True, f"{SOURCE[:-1]} at noon.", ()),
        (SOURCE, True, SOURCE, ()),
        ("Reply with the new sentence only.\nThey waited.", False, "They waited.", ("echo",)),
        ("Here is the sentence:", False, "Here is the sentence:", ()),
    ],
)
def test_trimming(text, continues, shown, cuts):
    assert trim(SOURCE, text, CUTS, ENGLISH, continues=continues)[:2] == (shown, cuts)
    assert trim(SOURCE, text, [], ENGLISH, continues=continues) == (text, (), 0)


PIECES = st.sampled_from([SOURCE, "Here is the text:", "Sure!", "go", "İß", *"\"“”' \n.:*1", "。"])


@given(st.lists(PIECES, max_size=10).map("".join), st.booleans())
def test_trimming_only_ever_removes_and_never_everything(text, continues):
    shown, cuts, start = trim(SOURCE, text, CUTS, ENGLISH, continues=continues)
    assert text[start:].startswith(shown.rstrip(". "))
    rest = iter(text)
    assert all(character in rest for character in shown)
    assert (shown != text) == bool(cuts)
    assert shown == text or any(map(str.isalnum, shown))


@pytest.mark.parametrize(("cut_off", "shown"), [(True, "They waited."), (False, "They waited. So did we")])
def test_by_default_a_last_sentence_goes_only_if_the_length_limit_cut_it(cut_off, shown):
    raw = 'Sure! Here is the sentence: "They waited. So did we'
    assert trim(SOURCE, raw, USUAL_TRIM, ENGLISH, continues=False, cut_off=cut_off).text == shown


def test_what_is_left_after_an_echo_is_placed_after_it_although_it_stands_earlier_too():
    trimmed = trim("It rained.", '" It rained. It rained."', CUTS, ENGLISH, continues=True)
    assert (trimmed.text, trimmed.start) == ("It rained.", 13)
