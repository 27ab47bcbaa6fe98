"""Planning, working and measuring, in this process and with a tiny model."""

import json
import math
import shutil
import tomllib
from statistics import fmean

import pytest
from transformers import AutoTokenizer

from annotation.design.draft import draft_study
from annotation.models import Page
from annotation.publishing.publication import publish
from generation.errors import UserError
from generation.models import Condition, Study, Task, Text, Trace
from generation.presentation.archive import save
from generation.results.coverage import coverage_tables
from generation.tasks import batches, writer
from generation.tasks.batches import write_batch
from generation.tasks.progress import writing_progress
from generation.tasks.trials import queue_trial
from generation.tasks.worker import Worker, run_here
from tests.factories import SENTENCES, make_study, model_study_data, plant_text
from tests.support import typeset
from ugldstudy.exports.files import export_study, study_file
from ugldstudy.studies.study_file import check_study_file
from ugldstudy.studies.update import update_study

pytestmark = pytest.mark.django_db


def generate(study, worker=None):
    batches.queue_missing(study)
    (worker or Worker()).drain()
    return study


def texts(study):
    key = (*(f"system__condition__{part}" for part in ("decoding", "variant", "strength")), "source__text", "run")
    return {row[:-1]: row[-1] for row in Text.objects.filter(source__study=study).values_list(*key, "trace__token_ids")}


@pytest.mark.database
def test_the_full_grid_with_controls_and_its_export(tiny_model, tmp_path):
    grid = {
        "tasks": ["paraphrase", "continue"],
        "decoding": ["greedy", "nucleus"],
        "variants": ["uniform", "renorm"],
        "strengths": ["strong"],
        "custom_strengths": {"gentle": {"alpha": 0.1}},
        "controls": ["ungated", "prompt"],
        "runs": 2,
    }
    study = generate(make_study(model_study_data(tiny_model, tau=2.5, **grid)))
    save(export_study(study), tmp_path)
    outputs = [json.loads(line) for line in (tmp_path / "outputs.jsonl").read_text().splitlines()]
    assert len(outputs) == 6 * 2 * 3 * (1 + 4 + 4 + 1) == writing_progress(study).total
    lexicon, tokenizer = (
        set(json.loads((tmp_path / "lexicon_tokens.json").read_text())["m"]),
        AutoTokenizer.from_pretrained(tiny_model),
    )
    for output in outputs:
        tokens, prompt = output["token_ids"], tokenizer.decode(output["prompt_token_ids"])
        assert output["token_coverage"] == (
            pytest.approx(fmean(token in lexicon for token in tokens)) if tokens else None
        )
        assert output["source"] in prompt
        assert ("simple, common words" in prompt) == (output["variant"] == "prompt")
        assert output["finish_reason"] == ("length" if len(tokens) == 6 else "stop")
        assert output["settings"]["revision"].startswith("folder-")
        if output["strength"] is None:
            assert set(output["gates"]) == {0}
        elif output["variant"].endswith("ungated"):
            assert set(output["gates"]) == {1}
        else:
            s = 0.3 if output["strength"] == "gentle" else 1e-12
            gates = [(1 + math.tanh((entropy - 2.5) / s / 2)) / 2 for entropy in output["entropies"]]
            assert output["gates"] == pytest.approx(gates, abs=1e-4)
    assert {"entropy.svg", "entropy.pdf", "coverage-perplexity.svg"} <= {
        path.name for path in (tmp_path / "figures").iterdir()
    }


def test_coverage_tables_worked_by_hand(tiny_model):
    study = make_study(model_study_data(tiny_model, runs=2))
    baseline, soft, strong = Condition.objects.all()
    first, second = study.sources.all()[:2]
    values = {baseline: [0.2, 0.4, 0.1, None], soft: [0.5, 0.3, 0.4, 0.4], strong: [0.3, 0.3, 0.1, 0.1]}
    for condition, coverages in values.items():
        for i, coverage in enumerate(coverages):
            text, reason = "same" if i == 0 else str(condition.id), "length" if i == 1 else "stop"
            plant_text(
                condition, [first, second][i // 2], text, run=i % 2 + 1, finish_reason=reason,
                token_coverage=coverage, length=4 + (i == 1), open_steps=2, log_prob=-5 * math.log(3),
            )  # fmt: skip
    (table,) = coverage_tables(study)
    assert [row.token_coverage for row in table.rows] == pytest.approx([0.2, 0.4, 0.2])
    assert [row.best for row in table.rows] == [False, True, False]
    row = table.rows[1]
    assert tuple(row.token_shift) == pytest.approx((0.2, 0.1, 0.3))
    assert (row.length, row.cut_off, row.identical, row.gate_open, row.perplexity) == pytest.approx(
        (4.25, 0.25, 0.25, 0.4, 3)
    )


@pytest.mark.parametrize("share", [1 / 3, 0.1])
@pytest.mark.database
def test_auto_tau_is_exceeded_by_the_chosen_share_of_baseline_steps(tiny_model, share):
    study = generate(make_study(model_study_data(tiny_model, tau="auto", runs=4, tau_share=share, tau_max=100)))
    tau = study.language_models.get().tau
    baseline = Trace.objects.filter(text__system__condition__variant="")
    entropies = [entropy for trace in baseline for entropy in trace.entropies]
    assert fmean(entropy > tau for entropy in entropies) == pytest.approx(share, abs=0.01)
    assert {trace.settings["steering"]["tau"] for trace in Trace.objects.exclude(pk__in=baseline)} == {tau}


def test_texts_depend_on_the_seed_but_not_on_batches_and_a_study_file_recreates_them(tiny_model, monkeypatch):
    data = model_study_data(tiny_model, runs=2) | {"lexicon": {"words": ["go", "house"], "inflect": True}}
    first = generate(make_study(data))
    monkeypatch.setattr(batches, "BATCH_SOURCES", 1)
    copy = tomllib.loads(b"".join(study_file(first, with_platform=True).chunks).decode()) | {"name": "copy"}
    assert texts(generate(make_study(copy))) == texts(first)
    assert Study.objects.get(name="copy").lexicon.all_forms == first.lexicon.all_forms
    assert texts(generate(make_study(data | {"name": "other", "seed": 1}))) != texts(first)
    assert len(set(map(tuple, texts(first).values()))) > 30


@pytest.mark.parametrize("paired", [False, True])
def test_paired_sampling_differs_only_through_steering(tiny_model, paired):
    written = texts(
        generate(make_study(model_study_data(tiny_model, tau=50, strengths=["soft"], paired_sampling=paired)))
    )
    same = [written["nucleus", "", "", s, 1] == written["nucleus", "renorm", "soft", s, 1] for s in SENTENCES]
    assert all(same) == paired


@pytest.mark.database
def test_adding_conditions_generates_only_what_is_new(tiny_model):
    study = generate(make_study(model_study_data(tiny_model)))
    before = set(Text.objects.values_list("id", flat=True))
    assert batches.queue_missing(study) == 0
    grown = model_study_data(tiny_model, strengths=["soft", "medium", "strong"], runs=2)
    study = update_study(study, check_study_file(grown), "test")
    assert (batches.queue_missing(study), batches.queue_missing(study)) == (1, 0)
    Worker().drain()
    assert before < set(Text.objects.values_list("id", flat=True))
    assert texts(study) == texts(generate(make_study(grown | {"name": "at-once"})))


@pytest.mark.database
def test_two_batches_that_store_the_same_text_leave_it_once_with_its_own_trace(tiny_model, monkeypatch):
    """While one batch holds texts that it has not stored, another writes and stores those of the first sources."""
    study, store = make_study(model_study_data(tiny_model)), batches._store
    batches.queue_missing(study)
    whole, earlier = Task.objects.get(), set()

    def stored():
        return set(Text.objects.values_list("id", "text", "trace", "trace__length"))

    def overtake_and_store(run, unsaved):
        if run.task == whole:
            part = whole.arguments | {"sources": whole.arguments["sources"][:2]}
            run_here(write_batch.queue(study, model=whole.model, **part))
            Text.objects.update(text="first")
            Trace.objects.update(length=99)
            earlier.update(stored())
            assert (len(earlier), len(unsaved)) == (6, 18)
        store(run, unsaved)

    monkeypatch.setattr(batches, "STORE_EVERY_SECONDS", math.inf)
    monkeypatch.setattr(batches, "_store", overtake_and_store)
    Worker().drain()
    assert list(Task.objects.values_list("state", "attempts", "error")) == [("done", 1, "")] * 2
    assert (Text.objects.count(), Trace.objects.count()) == (18, 18)
    assert earlier < stored()
    monkeypatch.undo()
    assert texts(study) == texts(generate(make_study(model_study_data(tiny_model, "alone"))))


@pytest.mark.parametrize(
    "change", [{"top_p": 0.5}, {"strengths": ["soft"]}, {"tau": 2}, {"direction": "against"}, {"runs": 1}]
)
def test_texts_that_exist_keep_their_meaning(tiny_model, change):
    study = make_study(model_study_data(tiny_model, runs=2))
    changed = check_study_file(model_study_data(tiny_model, **{"runs": 2} | change))
    update_study(study, changed, "test")  # anything goes before there are texts
    study = generate(update_study(study, check_study_file(model_study_data(tiny_model, runs=2)), "test"))
    with pytest.raises(UserError, match=r"can only grow|cannot change"):
        update_study(study, changed, "test")
    assert (Text.objects.count(), Study.objects.get().generation.runs) == (36, 2)


def test_pairs_are_the_right_texts_and_wait_for_them(tiny_model):
    study = make_study(model_study_data(tiny_model, runs=2) | {"evaluation": {"pairs": 4}})
    with pytest.raises(UserError, match="not written yet"):
        publish(study, "test")
    protocol = publish(generate(study), "test")
    assert [page_set.name for page_set in protocol.sets] == ["m-paraphrase-soft", "m-paraphrase-strong"]
    assert [comparison.name for comparison in protocol.comparisons] == ["m-paraphrase-soft", "m-paraphrase-strong"]
    assert Page.objects.count() == 8
    for comparison in protocol.comparisons:
        pairs = comparison.pairs(Page.objects.filter(questionnaire__page_set=comparison.page_set))
        assert len(pairs) == 4
        for pair in pairs:
            first_run = Text.objects.filter(source__text=pair.page.source_text, run=1)
            own = [first_run.get(system__condition__strength=s) for s in ("", comparison.name.split("-")[-1])]
            assert [(shown.text, shown.words) for shown in pair.texts] == [(text, text.text) for text in own]


def test_growing_a_published_grid_leaves_its_comparisons_alone(tiny_model):
    study = generate(make_study(model_study_data(tiny_model)))
    publish(study, "test")
    study = update_study(
        study, check_study_file(model_study_data(tiny_model, tasks=["paraphrase", "continue"])), "test"
    )
    assert [c.name for c in draft_study(study).comparisons] == ["m-paraphrase-soft", "m-paraphrase-strong"]


def test_tau_is_measured_even_if_the_baselines_tasks_are_gone(tiny_model):
    study = generate(make_study(model_study_data(tiny_model, tau="auto")))
    Text.objects.exclude(system__condition__variant="").delete()
    Task.objects.all().delete()
    study.language_models.update(tau=None)
    assert writing_progress(generate(study)).complete


@pytest.mark.database
def test_a_worker_loads_each_model_once_and_takes_trials_first(tiny_model, tmp_path, monkeypatch):
    other = shutil.copytree(tiny_model, tmp_path / "other")
    monkeypatch.setattr(batches, "BATCH_SOURCES", 2)
    studies = [make_study(model_study_data(model, f"s{i}")) for i, model in enumerate([tiny_model, other] * 2)]
    for study in studies:
        batches.queue_missing(study)
    trial = queue_trial(
        studies[3], model="m", source="Go.", task="paraphrase", variant="topk", strength="soft", tau=99, sample=1
    )
    loads, load = [], writer.load_model
    monkeypatch.setattr(writer, "load_model", lambda name, **rest: loads.append(name) or load(name, **rest))
    Worker().drain()
    assert loads == [str(other), str(tiny_model)]
    trial.refresh_from_db()
    baseline, steered = trial.result
    assert baseline["token_ids"] == steered["token_ids"]
    assert Text.objects.count() == 4 * 18


def test_a_model_without_a_chat_template_continues_the_source(tiny_model, tmp_path):
    base = shutil.copytree(tiny_model, tmp_path / "base", ignore=shutil.ignore_patterns("chat_template*"))
    generate(
        make_study(model_study_data(base, tasks=["continue", "paraphrase"], prompts={"paraphrase": "{a} {source} ="}))
    )
    tokenizer = AutoTokenizer.from_pretrained(base)
    prompts = {tokenizer.decode(trace.prompt_token_ids) for trace in Trace.objects.filter(text__source__number=1)}
    assert prompts == {SENTENCES[0], f"{{a}} {SENTENCES[0]} ="}


def test_failures_are_in_plain_words_and_can_be_retried(tiny_model, tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    study = generate(make_study(model_study_data(folder, tau="auto")))
    progress = writing_progress(study)
    assert (progress.active, progress.done) == (False, 0)
    assert "could not be loaded" in progress.failures[0]
    shutil.copytree(tiny_model, folder, dirs_exist_ok=True)
    assert writing_progress(generate(study)).complete

    Text.objects.last().delete()
    (folder / "config.json").write_text((folder / "config.json").read_text() + " ")
    assert "have changed" in writing_progress(generate(study)).failures[0]


@pytest.mark.database
def test_cancelling_and_resuming(tiny_model):
    study = make_study(model_study_data(tiny_model))
    batches.queue_missing(study)
    write_batch.cancel(study)
    Worker().drain()
    assert (Text.objects.count(), Task.objects.get().state) == (0, "cancelled")
    assert writing_progress(generate(study)).complete


def test_the_methods_and_tables_of_a_generated_study_are_ready_for_a_paper(tiny_model, tmp_path):
    study = make_study(model_study_data(tiny_model, variants=["renorm", "uniform"], controls=["prompt"]))
    generate(study)
    publish(study, "test")
    save(export_study(study), tmp_path)
    methods = (tmp_path / "methods.txt").read_text(encoding="utf-8")
    for fact in (
        "soft (alpha = 0.25, s = 0.3), strong (alpha = 0.8, s = 1e-12)",
        "for the control: “Use only simple, common words. Rewrite this sentence",
        "The treatment was UGLD's renorm variant (soft, strong) with nucleus decoding",
    ):
        assert fact in methods
    assert {c.candidate_system.condition.variant for c in study.protocol.comparisons} == {"renorm"}
    assert "Overfull \\hbox" not in typeset(tmp_path)
