"""Using a study's setting on other texts: by the command, in the browser, and in Python."""

import csv
import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile as File

from generation.models import Task, Text
from generation.tasks import rewriting
from generation.tasks.worker import Worker
from tests.factories import SENTENCES, make_study, model_study_data, pairs_study
from tests.filling import send
from ugldstudy.studies.rewriting import queue_rewriting

pytestmark = pytest.mark.django_db

PAGE = "/studies/tiny/try/rewrite/"


def records(printed):
    return [json.loads(line) for line in printed.splitlines()]


def test_the_command_writes_what_the_study_did_for_every_row_in_order(tiny_model, run, tmp_path):
    make_study(model_study_data(tiny_model, variants=["renorm", "sparing"]))
    run("generate", "tiny")
    sources = [SENTENCES[3], "Título", SENTENCES[0], SENTENCES[3]]
    (tmp_path / "in.csv").write_text("id;text\n" + "".join(f"{i};{s}\n" for i, s in enumerate(sources)), "utf-16")
    found = records(run("rewrite", "tiny", tmp_path / "in.csv", "--system", "sparing-strong"))
    own = Text.objects.filter(system__condition__variant="sparing", system__condition__strength="strong")
    expected = dict(own.values_list("source__text", "text"))
    assert [record["source"] for record in found] == sources
    assert [found[i]["raw"] for i in (0, 2, 3)] == [expected[sources[i]] for i in (0, 2, 3)]


def test_mistakes_are_named(tiny_model, told, tmp_path):
    make_study(model_study_data(tiny_model, tau="auto", tasks=["paraphrase", "continue"]))
    pairs_study()
    (good := tmp_path / "good.txt").write_text("Go.")
    (long := tmp_path / "long.txt").write_text("It goes on. " * 2000)
    for study, file, system, message in [
        ("tiny", good, "paraphrase-strnog", 'Did you mean "paraphrase-strong"?'),
        ("tiny", good, "strong", "Choose from: paraphrase-strong, continue-strong."),
        ("tiny", good, "paraphrase-strong", "not measured yet"),
        ("tiny", long, "paraphrase-baseline", "needs --split sentences"),
        ("tiny", tmp_path / "none.txt", "paraphrase-baseline", "cannot be read"),
        ("pairs", good, "treatment", "made elsewhere"),
    ]:
        assert message in told("rewrite", study, file, "--system", system, ok=False)


def test_a_rewriting_that_was_handed_back_keeps_its_finished_batches(tiny_model, monkeypatch):
    monkeypatch.setattr(rewriting, "BATCH_TEXTS", 2)
    task = queue_rewriting(make_study(model_study_data(tiny_model)), "soft", SENTENCES[:5])
    Task.objects.update(result=[{"source": "kept"}] * 2)
    Worker().drain()
    task.refresh_from_db()
    assert [record["source"] for record in task.result] == ["kept", "kept", *SENTENCES[2:5]]


@pytest.mark.parametrize("system", ["baseline", "strong", "sparing-strong", "strong-ungated", "prompt"])
def test_the_script_writes_the_same_greedy_text(tiny_model, run, system, monkeypatch, capsys):
    grid = {"variants": ["renorm", "sparing"], "strengths": ["strong"], "controls": ["ungated", "prompt"]}
    awkward = {
        "prompts": {"paraphrase": "Say '''{it}\" \\\n{source}"},
        "protect": ["bridge"],
        "system_prompt": "Be 'kind'.",
    }
    make_study(model_study_data(tiny_model, decoding=["greedy"], **grid, **awkward))
    run("generate", "tiny")
    monkeypatch.chdir(tiny_model.parent)  # the script names a model's folder without its path
    (file := tiny_model.parent / "one.txt").write_text(SENTENCES[0])
    [expected] = records(run("rewrite", "tiny", file, "--system", system))
    exec(run("rewrite", "tiny", "--system", system, "--python"), {})
    assert capsys.readouterr().out.strip().replace("\0", "\ufffd") == expected["raw"]


def test_in_the_browser_from_a_pasted_text_to_a_file(tiny_model, admin_client):
    make_study(model_study_data(tiny_model))
    form = admin_client.get(PAGE)
    assert "Give a text" in send(admin_client, form).text
    assert "but not both" in send(admin_client, form, paste="Go.", file=File("a.txt", b"Go.")).text
    assert "PDF" in send(admin_client, form, file=File("a.pdf", b"%PDF-1.7\n1 0 obj")).text
    pages = [send(admin_client, form, paste="=1+1 is <b>two</b>. It rained.", split="sentences") for _ in range(2)]
    assert (Task.objects.count(), "Waiting for a worker" in pages[1].text) == (1, True)
    Worker().drain()
    address = pages[0].request["PATH_INFO"]
    page = admin_client.get(address).text
    assert all(text in page for text in ("2 texts by strong", "&lt;b&gt;two", "UGLDLogitsProcessor"))
    rows = csv.DictReader(io.StringIO(admin_client.get(f"{address[:-1]}.csv").text, newline=""))
    assert [row["source"] for row in rows] == ["'=1+1 is <b>two</b>.", "It rained."]
    compile(admin_client.get(f"{address[:-1]}.py").text, "rewrite.py", "exec")

    waiting = send(admin_client, form, paste="Later.").request["PATH_INFO"]
    assert "was cancelled" in admin_client.post(waiting, {"action": "cancel"}, follow=True).text
