"""Defaults that follow from other settings, and what a stored study keeps of them."""

import tomllib

import pytest
import tomli_w
from django.core.files.uploadedfile import SimpleUploadedFile as File
from hypothesis import given
from hypothesis import strategies as st

from annotation.design.evaluation import evaluation_of
from generation.errors import UserError
from generation.models import Study
from tests.factories import SENTENCES, make_study, model_study_data, pairs_study
from tests.filling import errors, send
from tests.support import ROOT, shared
from ugldstudy.dashboard.setup.presets import PRESETS
from ugldstudy.exports.files import study_file
from ugldstudy.studies.creation import load_study_file, prepare_study
from ugldstudy.studies.study_file import check_study_file
from ugldstudy.studies.update import kept_settings

JARGON = {"expert": "e.txt", "lay": "l.txt"}
TRIM = ["preamble", "quotes", "echo", "cut_off"]


def following(file):
    return file.generation.direction, file.lexicon.tokens, file.lexicon.exclude_frequent, file.evaluation.trim


@pytest.mark.parametrize(
    ("lexicon", "generation", "expected"),
    [
        (JARGON, {}, ("against", "distinct", 2000, TRIM)),
        (JARGON | {"tokens": "pieces", "exclude_frequent": 0}, {}, ("against", "pieces", 0, TRIM)),
        (JARGON, {"direction": "towards"}, ("towards", "pieces", 2000, TRIM)),
        ({"frequent": 9}, {}, ("towards", "pieces", 0, TRIM)),
        ({"file": "w.txt"}, {"direction": "against"}, ("against", "distinct", 0, TRIM)),
    ],
)
def test_the_direction_the_tokens_and_the_common_words_follow_from_the_lexicon(lexicon, generation, expected):
    assert following(check_study_file(model_study_data("a/b", **generation) | {"lexicon": lexicon})) == expected


def test_no_common_word_is_jargon_by_default():
    forms = prepare_study(*load_study_file(shared("studies/jargon-english.toml"))).wordlist.all_forms
    assert ("placebo" in forms, forms & {"the", "to", "and", "be", "was"}) == (True, set())


@pytest.mark.parametrize(
    ("name", "expected"),
    [("jargon-reduction", ("against", "pieces", 0, [])), ("simple-vocabulary", ("towards", "pieces", 0, []))],
)
def test_the_examples_keep_the_papers_settings(name, expected):
    assert following(load_study_file(ROOT / f"examples/{name}.toml")[0]) == expected


def optional(**choices):
    return st.fixed_dictionaries({}, optional={key: st.sampled_from(values) for key, values in choices.items()})


@given(
    st.sampled_from([JARGON, {"frequent": 9}]),
    optional(tokens=["pieces", "distinct"], exclude_frequent=[0, 2000]),
    optional(
        direction=["towards", "against"],
        controls=[["prompt"]],
        prompts=[{"paraphrase": "Say {source}"}],
        base_prompts=[{"paraphrase": "Say {source}"}, {"paraphrase": "{source} ="}],
    ),
    optional(trim=[[], TRIM]),
)
def test_a_file_without_its_defaults_is_the_same_file(origin, lexicon, generation, evaluation):
    data = model_study_data("a/b", **generation) | {"lexicon": origin | lexicon, "evaluation": evaluation}
    stored = check_study_file(data).sections()
    again = check_study_file(data | {"generation": stored["generation"]}).without_defaults()
    assert check_study_file(again).sections() == stored


@pytest.mark.parametrize(
    "sources",
    [
        ["Rząd przyjął wczoraj nową ustawę o szkołach.", "Miasto leży nad rzeką w południowej części kraju."],
        ["Правительство приняло новый закон о школах."],
        ["政府昨天通过了一项关于学校的新法律。"],
        ["La città non è che un porto per le navi."],
    ],
)
def test_sources_in_another_language_get_no_english_prompt_unasked(db, sources):
    data = model_study_data("a/b") | {"sources": {"texts": sources}}
    with pytest.raises(UserError, match="do not seem to be in English"):
        make_study(data)
    data["generation"]["prompts"] = {"paraphrase": "Again: {source}"}
    assert make_study(data).generation.base_prompts == {"paraphrase": "Again: {source}"}


def test_an_automatic_tau_is_limited_and_the_exported_file_has_it_and_the_prompts(db, tiny_model, run, told, tmp_path):
    study = make_study(model_study_data(tiny_model, tau="auto"))
    run("generate", "tiny")

    [exported] = study_file(study, with_platform=True).chunks
    data = tomllib.loads(exported.decode())
    assert (data["models"][0]["tau"], "in English" in data["generation"]["prompts"]["paraphrase"]) == (0.8, True)
    (tmp_path / "s.toml").write_bytes(exported)
    assert "Updated tiny" in told("create", tmp_path / "s.toml", "--update")
    assert Study.objects.get().model_specs[0].tau == "auto"

    unlimited = make_study(model_study_data(tiny_model, "old", tau="auto", tau_max=100))
    run("generate", "old")
    assert unlimited.language_models.get().tau > 1.5


def test_an_update_keeps_what_the_texts_rest_on_where_the_default_has_changed(db, tiny_model, run, told, tmp_path):
    """The first file spells out what an earlier release meant by the second."""
    earlier = model_study_data(tiny_model, direction="against", tau_max=100, prompts={"paraphrase": "Say {source}"})
    earlier["lexicon"]["tokens"], earlier["evaluation"]["trim"] = "pieces", []
    stored = make_study(earlier).spec
    run("generate", "tiny")
    run("publish", "tiny")
    (tmp_path / "s.toml").write_text(tomli_w.dumps(model_study_data(tiny_model, direction="against", runs=2)))
    assert "stay as they are stored: evaluation.trim, generation.tau_max" in told(
        "create", tmp_path / "s.toml", "--update"
    )
    assert Study.objects.get().spec == stored | {"generation": stored["generation"] | {"runs": 2}}


@pytest.mark.parametrize("name", sorted(PRESETS))
def test_a_preset_in_the_browser_is_its_study_file(admin_client, name):
    sentences = "\n".join(f"{SENTENCES[0]} It is number {i}." for i in range(640))
    contents = {
        "simple": {"sources-file": sentences, "lexicon-file": "the\nhouse"},
        "jargon": {"sources-file": sentences, "lexicon-expert": "The infarct.\nA stenosis.", "lexicon-lay": "A.\nB b."},
        "systems": dict.fromkeys(["sources-file", "systems-1-file", "systems-2-file"], sentences),
        "pairs": {"pairs-file": "baseline,treatment\n" + "\n".join(f"One {i}.,Two {i}." for i in range(640))},
    }[name]
    typed = {
        key: File("upload.csv" if name == "pairs" else "upload.txt", text.encode()) for key, text in contents.items()
    }
    typed |= {"systems-1-name": "first", "systems-2-name": "second"} if name == "systems" else {}
    page = send(admin_client, admin_client.post("/new/", {"preset": name}, follow=True), name=name, **typed)
    assert errors(page) == {}
    send(admin_client, page, action="create")
    study, expected = Study.objects.get(), load_study_file(PRESETS[name])[0].sections()

    def without_files(section):
        return {key: value for key, value in section.items() if key not in ("file", "expert", "lay")}

    assert study.spec.pop("models", None) == expected.pop("models", None)
    assert {key: without_files(own) for key, own in study.spec.items()} == {
        key: without_files(own) for key, own in expected.items()
    }
    assert evaluation_of(study).looks == 4


def test_whoever_fails_most_of_the_researchers_own_gold_pairs_is_excluded(db):
    gold = [{"good": f"Good {n}.", "bad": f"Bad {n}."} for n in range(4)]
    spec = evaluation_of(pairs_study(gold=gold))
    assert (spec.gold_allowance, spec.checks_attention) == (2, True)


def test_a_paraphrase_has_room_for_its_source_and_an_update_keeps_that_and_a_translation(db):
    data = model_study_data("owner/model") | {"sources": {"texts": ["word " * 179 + "ends."]}}
    del data["generation"]["max_new_tokens"]
    study = make_study(data | {"evaluation": {"wording": {"yes": "Ja"}}})
    assert study.generation.max_new_tokens == 300
    assert kept_settings(data) == {("generation", "max_new_tokens"): 300, ("evaluation", "wording"): {"yes": "Ja"}}
