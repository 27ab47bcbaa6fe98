import math

import pytest

from generation.errors import UserError
from generation.inputs.detection import find_foreign
from generation.inputs.files.inputs import files_beside
from generation.inputs.jargon import rank_terms
from generation.inputs.lexicons import build_lexicon
from generation.inputs.words import WordMatcher, coverage_warning
from generation.spec import LexiconSpec
from tests.support import ROOT, shared


def build(language="en", folder=ROOT, **options):
    return build_lexicon(LexiconSpec(**options), language, files_beside(folder))


def test_lemmas_are_inflected_and_joined_spellings_parted():
    forms = build(words=["go", "colour/color", "zzyzx"], inflect=True).forms
    assert {"go", "goes", "went"} <= set(forms["go"])
    assert {"colours", "colors"} <= set(forms["colour/color"])
    assert forms["zzyzx"] == ["zzyzx"]
    assert {"vado", "andarono"} <= build("it", words=["andare"], inflect=True).all_forms


def test_a_users_own_forms_and_exclusions(tmp_path):
    (tmp_path / "forms.tsv").write_text("Go\twent\ngo\tgoeth\nbe\twas\n")
    assert build("xx", tmp_path, words=["go", "cat"], forms="forms.tsv", exclude=["Goeth", "cat"]).all_forms == {
        "go",
        "went",
    }


def test_the_cefr_filter_keeps_the_stated_cells():
    keep = {"pos": ["noun", "verb", "adjective"], "CEFR": ["A1", "A2"]}
    assert len(build(file=str(shared("data/lexicons/cefrj-vocabulary-profile-1.5.csv")), keep=keep).entries) == 1990


def test_the_commonest_words():
    entries = build(frequent=500).entries
    assert (entries[0], len(entries)) == ("the", 500)
    assert not any(entry[0].isdigit() for entry in entries)


@pytest.mark.parametrize(
    ("options", "message"), [({"frequent": 5}, "wordfreq"), ({"words": ["a"], "inflect": True}, "Set inflect to false")]
)
def test_an_unsupported_language_names_the_remedy(options, message):
    with pytest.raises(UserError, match=message):
        build("xx", **options)


def test_contrastive_scores_worked_by_hand():
    terms, *sizes = rank_terms(["The MI, the MI.", "the heart"], ["the heart", "The pain", "the end"])
    assert sizes == [2, 3]
    assert terms == [
        ("mi", pytest.approx(2 / 6 * math.log(4)), "MI"),
        ("heart", pytest.approx(math.log(2) / 6), "heart"),
    ]


def test_the_top_medical_terms():
    corpora = {side: str(shared(f"data/corpora/cochrane_en_{side}.jsonl")) for side in ("expert", "lay")}
    assert build(**corpora, size=6).entries == ["ci", "rr", "md", "n", "p", "significant"]
    lexicon = build(**corpora, size=2, exclude=["RR"])
    assert (lexicon.entries, lexicon.forms["ci"]) == (["ci", "md"], ["CI", "ci"])


def test_a_corpus_may_be_a_folder_or_one_file(tmp_path):
    lay = ["the heart hurts", "the pain", "the heart"]
    (tmp_path / "lay").mkdir()
    for i, text in enumerate(lay):
        (tmp_path / "lay" / f"{i}.txt").write_text(text.replace(" ", "\n"))
    (tmp_path / "lay.txt").write_text("\n".join(lay))
    (tmp_path / "expert.txt").write_text("the infarct of the heart, an infarct")
    from_folder, from_file = (
        build(folder=tmp_path, expert="expert.txt", lay=name).scores for name in ("lay", "lay.txt")
    )
    assert from_folder == from_file
    assert from_file["infarct"] == pytest.approx(2 / 7 * math.log(4))


def test_word_coverage_counts_as_the_papers_table_6():
    sentence = "Figlio del noto compositore musicale Ennio Morricone, da bambino si dedica al teatro e all'attoreplay."
    assert WordMatcher(["figlio", "noto", "bambino", "dedica", "teatro"]).coverage(sentence) == pytest.approx(
        0.312, abs=6e-4
    )


def test_a_phrase_counts_only_where_it_stands_whole():
    spans = WordMatcher(["ice cream"]).spans("Ice cream, not ice.")
    assert "".join(span.text for span in spans) == "Ice cream, not ice."
    assert [span.text for span in spans if span.in_lexicon] == ["Ice", "cream"]


def test_stray_blank_lines_do_not_merge_documents(tmp_path):
    (tmp_path / "lay.txt").write_text(("The heart hurts.\n" * 33 + "\n") * 3)
    assert (
        "against 99 lay ones (lay.txt)" in build(folder=tmp_path, expert=str(ROOT / "LICENSE"), lay="lay.txt").summary
    )


@pytest.mark.parametrize(
    ("form", "text", "marked"),
    [
        ("di'", "Di’ la verità di ieri", ["Di"]),
        ("E'", "E' qui e là", ["E"]),
        ("l’", "l'arte e la l", ["l"]),
        ("'em", "an em dash, get 'em", ["em"]),
        ("C++", "c or C++", ["C"]),
        ("house.", "a house by the sea", ["house"]),
    ],
)
def test_a_mark_that_belongs_to_a_form_must_be_in_the_text_too(form, text, marked):
    assert [span.text for span in WordMatcher([form]).spans(text) if span.in_lexicon] == marked


def test_italian_verbs_do_not_make_prepositions_simple_words():
    forms = build("it", words=["dire", "dare", "essere"], inflect=True).all_forms
    assert WordMatcher(forms).coverage("Dice di sì e va da lui") == 1 / 7


def test_everyday_words_among_jargon_are_named_and_can_be_left_out(tmp_path):
    (tmp_path / "expert.txt").write_text("The infarct was there.\nIt was a stenosis.")
    (tmp_path / "lay.txt").write_text("The heart hurts.\nThe pain stops.")
    corpora = {"folder": tmp_path, "expert": "expert.txt", "lay": "lay.txt", "inflect": True}
    assert "4 are everyday words (a, it, was, there)" in build(**corpora).summary
    assert build(**corpora, exclude_frequent=500).entries == ["infarct", "stenosis"]


@pytest.mark.parametrize(("language", "other"), [("en", "it"), ("it", "en")])
def test_texts_in_the_wrong_language_are_noticed(language, other):
    own, foreign = (shared(f"data/sentences/wiki_{code}.txt").read_text().splitlines() for code in (language, other))
    assert find_foreign(own, language)[0] == 0
    assert find_foreign(foreign, language)[0] > 0.8 * len(foreign)


def test_english_forms_are_those_in_use():
    forms = build(words=["think", "feel", "good", "go", "they", "stent"], inflect=True).forms
    assert forms["think"] == ["think", "thinking", "thinks", "thought"]
    assert forms["feel"] == ["feel", "feeling", "feels", "felt"]
    assert forms["good"] == ["best", "better", "good", "goods"]
    assert {"gone", "them", "stents"} <= {*forms["go"], *forms["they"], *forms["stent"]}


def test_german_jargon_has_its_nouns_forms_and_not_the_commonest_words(tmp_path):
    (tmp_path / "expert.txt").write_text("Große Infarkte sind selten.\nDas heißt Stenose.")
    (tmp_path / "lay.txt").write_text("Das Herz tut weh.\nEs geht vorbei.")
    lexicon = build("de", tmp_path, expert="expert.txt", lay="lay.txt", inflect=True, exclude_frequent=2000)
    assert lexicon.entries == ["infarkte", "stenose"]
    assert {"Infarkt", "Infarkten"} <= lexicon.all_forms


def test_one_corpus_is_not_both_expert_and_lay():
    documents = ["The infarct.", "A stenosis.", "The lesion."]
    with pytest.raises(UserError, match="expert texts again: 2 of their 3"):
        rank_terms(documents, ["the  lesion", "A stenosis!", "It hurts."])
    assert rank_terms(documents, ["The lesion.", "It hurts.", "A pain."])[0]


def test_leaving_out_the_commonest_words_narrows_jargon_to_a_useful_share():
    corpora = {side: str(shared(f"data/corpora/cochrane_en_{side}.jsonl")) for side in ("expert", "lay")}
    sources = shared("data/corpora/cochrane_en_expert.jsonl").read_text().splitlines()[:20]
    wide, narrow = (WordMatcher(build(**corpora, exclude_frequent=n).all_forms) for n in (0, 2000))
    assert "leave out the commonest" in coverage_warning(map(wide.coverage, sources), "against")
    assert coverage_warning(map(narrow.coverage, sources), "against") is None
