"""What a study records about its models and inputs."""

import hashlib
import json
import shutil

import pytest
from transformers import AutoConfig, AutoModelForImageTextToText, AutoTokenizer

from generation.decoding import model as loading
from generation.inputs.files.inputs import files_beside
from generation.models import Trace
from generation.results.methods_text import describe_generation
from generation.tasks.batches import queue_missing
from generation.tasks.worker import Worker
from tests.factories import make_study, model_study_data
from ugldstudy.studies.creation import prepare_study
from ugldstudy.studies.study_file import check_study_file

pytestmark = pytest.mark.django_db(transaction=True)


def generated(data, worker=None):
    study = make_study(data)
    queue_missing(study)
    (worker or Worker()).drain()
    assert Trace.objects.filter(text__system__study=study).count() == 18
    return study


def first_prompt(study, folder):
    trace = Trace.objects.filter(text__system__study=study).first()
    return AutoTokenizer.from_pretrained(folder).decode(trace.prompt_token_ids)


@pytest.mark.parametrize(
    ("own", "used"), [(None, "You are a helpful AI assistant named SmolLM"), ("Be brief.", "Be brief.")]
)
def test_the_system_prompt_in_use_is_in_the_methods(tiny_model, own, used):
    study = generated(model_study_data(tiny_model, system_prompt=own))
    assert first_prompt(study, tiny_model).startswith(f"<|im_start|>system\n{used}")
    assert any(line.startswith("The system prompt") and used in line for line in describe_generation(study, []))


def test_a_model_without_a_revision_is_the_latest_whatever_the_worker_holds(tiny_model, tmp_path, monkeypatch):
    """A model in the hub's own cache, with two commits."""
    old, new, repository = "a" * 40, "b" * 40, tmp_path / "models--owner--tiny"
    for commit in (old, new):
        shutil.copytree(tiny_model, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(new)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert loading.exact_revision("owner/tiny") == new

    worker, pinned = Worker(), model_study_data("owner/tiny", name="pinned")
    pinned["models"][0]["revision"] = old
    studies = [generated(pinned, worker), generated(model_study_data("owner/tiny"), worker)]
    assert [study.language_models.get().revision for study in studies] == [old, new]


@pytest.mark.parametrize(("family", "text", "vision"), [("mistral3", "mistral", "pixtral"), ("gemma3", None, None)])
def test_the_text_side_of_a_multimodal_model_writes(tiny_model, tmp_path, family, text, vision):
    tokenizer = AutoTokenizer.from_pretrained(tiny_model)
    small = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = AutoConfig.for_model(
        family,
        text_config=small
        | {"vocab_size": len(tokenizer), "num_key_value_heads": 1, "head_dim": 8}
        | ({"model_type": text} if text else {}),
        vision_config=small | ({"model_type": vision} if vision else {}),
    )
    AutoModelForImageTextToText.from_config(config).save_pretrained(tmp_path)
    (tmp_path / "chat_template.json").write_text(json.dumps({"chat_template": "[INST]{{ messages[0].content }}"}))
    tokenizer.chat_template = None
    tokenizer.save_pretrained(tmp_path)
    assert first_prompt(generated(model_study_data(tmp_path)), tmp_path).startswith("[INST]Rewrite")


def test_inputs_of_one_name_each_have_their_checksum(tmp_path):
    contents = {"sources/en.txt": b"The house was old.\n", "words/en.txt": b"house\nold\n"}
    for name, content in contents.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(content)
    data = model_study_data("owner/m") | {"sources": {"file": "sources/en.txt"}, "lexicon": {"file": "words/en.txt"}}
    checksums = prepare_study(check_study_file(data), files_beside(tmp_path)).study.checksums
    first, second = (hashlib.sha256(content).hexdigest() for content in contents.values())
    assert checksums == {"en.txt": first, "words/en.txt": second}
