import tomllib

import pytest
import tomli_w
from django.core.management import call_command

from generation.errors import UserError
from generation.inputs.files.inputs import InputFile
from generation.models import Source, Study
from tests.factories import model_study_data
from tests.support import ROOT, shared
from ugldstudy.studies.creation import load_study_file, prepare_study
from ugldstudy.studies.study_file import check_study_file, parse_toml

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("name", "texts", "annotators"), [("simple-english", 60, 20), ("jargon-english", 560, 30), ("own-pairs", 0, 10)]
)
def test_the_shared_study_files_load_unchanged(name, texts, annotators):
    prepared = prepare_study(*load_study_file(shared(f"studies/{name}.toml")))
    assert (prepared.texts, prepared.cost.annotators) == (texts, annotators)


@pytest.mark.parametrize(
    ("name", "taus", "texts"), [("simple-vocabulary", [0.5, 0.1], 40_000), ("jargon-reduction", [0.8, 0.3], 28_000)]
)
def test_the_examples_are_the_papers_design(name, taus, texts):
    data = tomllib.loads((ROOT / "examples" / f"{name}.toml").read_text(encoding="utf-8"))
    assert [model.tau for model in check_study_file(data).models] == taus
    inputs = {"sources": {"texts": [f"Frase {i}." for i in range(100)]}, "lexicon": {"words": ["casa"]}}
    prepared = prepare_study(check_study_file(data | inputs), None)
    assert (prepared.texts, prepared.cost.annotators) == (texts, 80)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sede": 1}, '"sede" is not a setting. Did you mean "seed"'),
        ({"evaluation": {"rater": 3}}, 'evaluation: "rater" is not a setting. Did you mean "raters"'),
        ({"evaluation": {"raters": 0}}, "evaluation.raters: This should be at least 1, not '0'"),
        ({"evaluation": {"margin": 1}}, "evaluation.margin: This should be less than 1, not '1'"),
        ({"evaluation": {"ask_note": "maybe"}}, "evaluation.ask_note: This should be true or false"),
        ({"evaluation": {"systems": ["soft"]}}, "evaluation.systems: Give at least 2"),
        ({"evaluation": {"overlap": 3}}, "evaluation: The overlap gives some pairs three raters"),
        ({"evaluation": {"questions": [{"name": "meaning"}]}}, "so it needs show_source"),
        ({"sources": {"texts": ["One."], "sample": 2}}, "fewer than sample = 2: lower it"),
        ({"sources": {"texts": ["One."], "min_words": 2}}, "Check the file, min_words and max_words"),
        ({"evaluation": {"pairs": 7}}, "7 pairs .* only 6 sources"),
        ({"evaluation": {"strengths": ["medium"]}}, 'strength "medium", which this study does not generate'),
        ({"evaluation": {"wording": {"nxet": "x"}}}, 'Did you mean "next"'),
        ({"evaluation": {"questions": [{"name": "mine"}]}}, "needs a text"),
        ({"generation": {"variants": ["fixed"]}}, 'towards has no variant "fixed"'),
        (
            {"generation": {"custom_strengths": {"x": {"alpha": 2}}}},
            "x.alpha: This should be at most 1",
        ),
        ({"generation": {"prompts": {"continue": "Go on"}}}, "must contain {source}"),
        ({"generation": {"max_new_tokens": 4000}}, "the model takes 2,048"),
        (
            {"generation": {"runs": 1000}, "sources": {"texts": [f"Text {i}" for i in range(400)]}},
            "the limit is 1,000,000",
        ),
        ({"language": "sv"}, r"write prompts.paraphrase under \[generation\];"),
        ({"name": "my study"}, "name: Give letters, digits and hyphens"),
        ({"title": "a\0b"}, "NUL"),
        ({"models": [{"name": "m", "id": "x", "revision": "r" * 101}]}, "at most 100 characters"),
        ({"models": {"name": "m", "id": "x"}}, r"\[\[models\]\]"),
        ({"models": [{"name": "m", "id": "x", "tau": "high"}]}, 'models.1.tau: Give "auto"'),
        ({"models": [{"name": "m", "id": "./no/such/folder"}]}, '"./no/such/folder" could not be loaded'),
        ({"sources": {"file": "missing.txt"}}, "missing.txt cannot be read"),
        ({"sources": {"file": "empty.txt"}}, "empty.txt is empty"),
        ({"lexicon": {"words": ["...", "?"]}}, "yields no tokens"),
        ({"lexicon": {"words": ["a"], "frequent": 5}}, "exactly one of"),
        ({"pairs": {"file": "p.csv"}}, "not both"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_names_its_cause_and_leaves_nothing(tiny_model, tmp_path, change, message):
    (tmp_path / "empty.txt").touch()
    (tmp_path / "s.toml").write_text(tomli_w.dumps(model_study_data(tiny_model) | change))
    with pytest.raises(UserError, match=message):
        call_command("create", tmp_path / "s.toml")
    assert not Study.objects.exists()
    assert not Source.objects.exists()


def test_an_update_cannot_change_inputs_or_a_published_plan(tmp_path):
    def create(*flags, treatment="b", raters=3):
        data = {
            "name": "s",
            "pairs": {"rows": [{"baseline": "a", "treatment": treatment}]},
            "evaluation": {"raters": raters},
        }
        (tmp_path / "s.toml").write_bytes(tomli_w.dumps(data).encode("utf-16"))
        call_command("create", tmp_path / "s.toml", *flags)

    create()
    with pytest.raises(UserError, match="add --update"):
        create()
    with pytest.raises(UserError, match="cannot change"):
        create("--update", treatment="c")
    create("--update", raters=7)
    call_command("publish", "s")
    assert Study.objects.get().protocol.spec.raters == 7
    with pytest.raises(UserError, match="frozen"):
        create("--update", raters=3)


@pytest.mark.parametrize("line", ["{} = 1", "[{}]", "x = {{ {} = 1 }}"])
def test_a_long_dotted_key_is_refused_before_it_is_parsed(line):
    key = "a.'b' . \"c\"." * 100 + "d"
    with pytest.raises(UserError, match="more than 40 parts"):
        parse_toml(InputFile("s.toml", line.format(key).encode()))
