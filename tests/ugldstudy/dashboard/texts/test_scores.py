"""Scores, the trade-off, trimming and leaving out, from the study file to the export."""

import csv
import json
import re
from dataclasses import replace

import pytest
from django.contrib.auth.models import User
from django.urls import reverse

from annotation.analysis.report import study_report
from annotation.design import cleaning
from annotation.design.draft import draft_study
from annotation.design.texts import queue_scoring, scoring_of
from annotation.models import Page, PageText
from annotation.publishing.preflight import preflight
from annotation.publishing.publication import publish
from annotation.reporting.findings import describe_findings
from generation.errors import UserError
from generation.models import Condition, Score, Text
from generation.results.tradeoff import cautions, recommendation, trade_off
from generation.scoring.scores import stored_scores
from generation.tasks import batches
from generation.tasks.trials import queue_trial
from generation.tasks.worker import Worker, run_here
from tests.annotators import always
from tests.browsing import assert_accessible, click
from tests.factories import fill_seats, make_study, model_study_data, pair_rows, pairs_study, plant_text
from ugldstudy.models import Member
from ugldstudy.studies import searches
from ugldstudy.studies.creation import find_study
from ugldstudy.studies.study_file import check_study_file
from ugldstudy.studies.update import update_study

SOURCES = [f"The committee postponed decision {number}." for number in range(1, 21)]
# Word coverage and meaning, each exactly so on average. One half of the sources lies 0.02 above, and one below.
TRUTH = {"": (0.6, 0.8), "idle": (0.6, 0.8), "soft": (0.7, 0.78), "poor": (0.68, 0.76), "strong": (0.9, 0.55)}


def exported(run, name, folder):
    run("export", name, "--out", folder)
    with (folder / "scores.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file)), (folder / "methods.txt").read_text(encoding="utf-8")


def planted(settings, **evaluation):
    """A scored study whose figures are those of TRUTH, and whose strong texts all have a preamble."""
    own = {"idle": {"alpha": 0.1}, "poor": {"alpha": 0.4, "tau": 0.3}}
    data = model_study_data("no/model", custom_strengths=own)
    study = make_study(data | {"sources": {"texts": SOURCES}, "evaluation": {"raters": 1, "trim": []} | evaluation})
    meanings = {}
    for condition in Condition.objects.all():
        coverage, meaning = TRUTH[condition.strength]
        for source in study.sources.all():
            wobble = 0.02 if (source.number + bool(condition.strength)) % 2 else -0.02
            text = f"They put off choice {source.number} in a {condition.strength or 'plain'} way."
            text = f"Here is the sentence: {text}" if condition.strength == "strong" else text
            meanings[text] = meaning + wobble
            figures = dict.fromkeys(["word_coverage", "token_coverage"], coverage + wobble)
            plant_text(condition, source, text, **figures, length=9, open_steps=0, log_prob=-1)
    run_here(queue_scoring(study))
    for _, written, score in scoring_of(study).scored:
        Score.objects.filter(pk=score.pk).update(meaning=meanings[written.text], encoder="an/encoder", revision="r1")
    settings.SCORING_MODEL = "an/encoder"
    return study


def test_both_wrong_guesses_are_warned_of_and_each_verdict_stands_beside_the_shift(
    db, settings, run, undrawn, tmp_path
):
    study = planted(settings)
    assert [point.author.name for point in scoring_of(study).panels[0].worth_rating] == ["soft"]
    assert "100% flagged" in run("coverage", "tiny")
    [panel] = trade_off(study, scoring_of(study).scored, ["preamble"])
    assert [point.author.name for point in panel.worth_rating] == ["soft", "strong"]
    assert re.match("Worth paying for: renorm soft. .* with a catch: renorm strong drifts", recommendation(panel))
    assert [text.split(":")[0] for text in cautions(panel)] == ["renorm strong"]
    printed = run("coverage", "tiny")
    assert all(
        text in printed for text in ("Worth paying for: renorm soft.", "beaten by renorm soft", "no clear effect")
    )

    warnings = preflight(draft_study(study)).warnings
    for text, strength in (("told from zero", "idle"), ("100% of the texts have drifted", "strong")):
        assert [warning.split(":")[0] for warning in warnings if text in warning] == [strength]
    [debris] = [warning for warning in warnings if "preamble" in warning]
    assert "it is 20 against 0. That may decide the result, and tell raters which is which" in debris
    assert not [warning for warning in warnings if warning.startswith("soft")]

    protocol = publish(study, "test")
    fill_seats(protocol, 4, judge=always("yes"))
    report = study_report(protocol)
    sentences = {text.partition(":")[0].split("-")[-1]: text for text in describe_findings(report)}
    assert "shifted fair coverage by +0.100" in sentences["soft"]
    assert [name for name, sentence in sentences.items() if "no finding" in sentence] == ["idle"]
    rows, methods = exported(run, "tiny", tmp_path)
    assert [row["flags"] for row in rows if row["system"] == "strong"] == ["preamble"] * 20
    assert "poor (alpha = 0.4, s = 0.3, with its own tau = 0.3)" in methods
    assert "an/encoder (revision r1)" in methods
    assert (tmp_path / "figures/trade-off.svg").exists()


def test_nothing_is_recommended_over_a_baseline_that_is_largely_in_another_language(db, settings):
    study = planted(settings)
    some = Score.objects.filter(text__system__condition__variant="", text__source__number__lte=9)
    some.update(flags=["language"])
    [panel] = scoring_of(study).panels
    assert panel.worth_rating == []
    assert "without steering 45% of the texts are flagged, most often as “another language”" in recommendation(panel)


def test_trimming_and_leaving_out_reach_the_annotators_and_the_methods(db, settings, run, undrawn, tmp_path):
    study = planted(settings, strengths=["strong"], pairs=10, trim=["preamble"])
    before = {page.source.origin for page in draft_study(study).pages}
    number = int(min(before).split()[1])
    with pytest.raises(UserError, match="Give a reason"):
        run("clean", "tiny", "--leave-out", number)
    run("clean", "tiny", "--leave-out", number, "--reason", "a table row")
    assert run("clean", "tiny").count(": [-Here is the sentence: -]They put off") == 19
    assert not [warning for warning in preflight(draft_study(study)).warnings if "preamble" in warning]

    protocol = publish(study, "test")
    after = set(Page.objects.values_list("source__origin", flat=True))
    assert (len(after), before - after) == (10, {f"source {number}"})
    pairs = protocol.comparisons[0].pairs(Page.objects.all())
    assert [pair.candidate.words.startswith("They put off") for pair in pairs] == [True] * 10
    assert Text.objects.filter(text__startswith="Here is").count() == 20
    assert study_report(protocol).as_dict()["left_out"] == {"a table row": 1}
    with pytest.raises(UserError, match="is published"):
        run("clean", "tiny", "--bring-back", number)
    _, methods = exported(run, "tiny", tmp_path)
    assert "left out 1 source for all systems (a table row: 1)" in methods
    assert "baseline 0 of 10; strong 10 of 10 (preamble 10)" in methods


def test_a_system_is_warned_of_once_and_an_idle_reference_not_at_all(db, settings):
    study = planted(settings, contrasts=[["baseline", "strong"], ["idle", "strong"], ["soft", "strong"]])
    warnings = " ".join(preflight(draft_study(study)).warnings)
    assert [warnings.count(text) for text in ("“preamble”", "drifted", "length may", "from zero")] == [1, 1, 1, 0]


def test_the_blind_reading_does_not_keep_a_system_in_one_place(db, settings):
    study = planted(settings, strengths=["soft"])
    firsts = ["soft" in texts[0] for _, texts in cleaning.blind_texts(study, study.sources.all())]
    assert 4 <= sum(firsts) <= 16


def test_pairs_made_elsewhere_are_scored_and_trimmed_and_set_against_the_ratings(db, run):
    """The annotator says no to the texts with BAD in them, which are also the longer ones."""
    rows = [row | {"treatment": f'"{row["treatment"]}"'} for row in pair_rows(8)]
    protocol = publish(pairs_study(rows, raters=1, trim=["quotes"]), "test")
    assert not PageText.objects.filter(words__contains='"').exists()
    fill_seats(protocol, 1)
    assert study_report(protocol).score_agreement == []
    assert "16 texts are scored" in run("score", "pairs")
    agreement = {row["score"]: row for row in json.loads(run("results", "pairs", "--json"))["score_agreement"]}
    assert (agreement["length"]["n_texts"], agreement["length"]["spearman"]) == (16, pytest.approx(-1))
    assert (agreement["flagged"]["spearman"], "meaning" in agreement) == (None, False)


def test_scoring_after_a_change_of_the_trimming_rule_scores_the_words_that_are_now_shown(db, run):
    whole = "Here is the sentence: They put it off. And then"
    systems = [{"name": "plain", "texts": ["They waited."]}, {"name": "chatty", "texts": [whole]}]
    data = {"name": "s", "sources": {"texts": SOURCES[:1]}, "systems": systems}
    make_study(data)
    mild = ["preamble"], "They put it off. And then", 6
    for rule, shown, length in (mild, (["preamble", "unfinished"], "They put it off.", 4), mild):
        study = update_study(find_study("s"), check_study_file(data | {"evaluation": {"trim": rule}}), "test")
        assert scoring_of(study).lacking
        run("score", "s")
        assert (scoring_of(study).texts, scoring_of(study).lacking, Score.objects.count()) == (3, 0, 3)
        assert {text.words for text in draft_study(study).pages[0].texts.values()} == {"They waited.", shown}
        scores = {words: (score.words, score.flags) for (_, words), score in stored_scores(study).items()}
        assert scores == {"They waited.": (2, []), whole: (10, ["preamble"]), shown: (length, [])}


def test_without_its_encoder_a_study_gets_the_other_scores_and_later_the_meaning(
    db, tiny_model, run, undrawn, tmp_path
):
    systems = [{"name": "copy", "texts": SOURCES[:3]}, {"name": "human", "texts": ["They waited 9 days.", "No.", ""]}]
    folder = tmp_path / "encoder"
    folder.mkdir()
    make_study({"name": "s", "sources": {"texts": SOURCES[:3]}, "systems": systems, "scoring": {"model": str(folder)}})
    with pytest.raises(UserError, match=r"could not be loaded.*but the meaning are stored"):
        run("score", "s")
    rows, _ = exported(run, "s", tmp_path / "out")
    assert [(row["meaning"], row["copied"]) for row in rows[:3]] == [("", "1.0")] * 3
    assert (rows[3]["system"], rows[3]["numbers_lost"], rows[3]["numbers_invented"]) == ("human", "1", "9")

    folder.rmdir()
    folder.symlink_to(tiny_model)
    run("score", "s")
    rows, _ = exported(run, "s", tmp_path / "out")
    assert [float(row["meaning"]) > 0.9999 for row in rows] == [True, True, True, False, False]
    assert Score.objects.count() == 5


@pytest.mark.database
def test_scoring_waits_for_the_texts_and_a_strength_steers_with_its_own_tau(db, tiny_model):
    own = {"shut": {"alpha": 1, "s": 1e-12, "tau": 99}}
    study = make_study(
        model_study_data(tiny_model, tau=0, strengths=["strong"], custom_strengths=own) | {"evaluation": {"trim": []}}
    )
    batches.queue_missing(study)
    run_here(task := queue_scoring(study, after_texts=True))
    assert task.state == "queued"
    trial = queue_trial(
        study, model="m", source="Go.", task="paraphrase", variant="topk", strength="shut", tau=0, sample=1
    )
    assert trial.arguments["steering"]["tau"] == 99
    Worker().drain()
    assert (scoring_of(study).texts, scoring_of(study).lacking) == (18, 0)
    gates = Text.objects.values_list("system__condition__strength", "trace__gates")
    assert {(strength, gate) for strength, own in gates for gate in own} == {("", 0), ("strong", 1), ("shut", 0)}


@pytest.mark.database
def test_tune_proposes_a_setting_whose_gain_holds_and_keeps_its_sources_back(
    db, tiny_model, run, undrawn, tmp_path, monkeypatch
):
    data = model_study_data(tiny_model, strengths=["soft"], runs=3, max_new_tokens=12)
    data["lexicon"]["tokens"] = "whole"
    study = make_study(data | {"sources": {"texts": SOURCES[:12]}, "scoring": {"model": str(tiny_model)}})
    for flags, message in ((["--gain", 5], "give 0.05"), (["--task", "continue"], 'no task "continue"')):
        with pytest.raises(UserError, match=message):
            run("tune", "tiny", *flags)
    assert "tokens are green already" in run("tune", "tiny", "--gain", 0.99)
    with pytest.raises(UserError, match="nothing to accept"):
        searches.accept(study, searches.finding_of(searches.tune.tasks(study).last()), "test")

    assert "are flagged even after trimming" in " ".join(run("tune", "tiny", "--gain", 0.1).split())
    monkeypatch.setattr("generation.scoring.search.LARGELY_FLAGGED", 2)  # random weights write nothing else
    setting = json.loads(run("tune", "tiny", "--gain", 0.1, "--json"))["proposal"]["setting"]
    for _ in range(2):
        run("tune", "tiny", "--accept")
    assert find_study("tiny").generation.strengths == ["soft", "tuned"]
    assert list(Condition.objects.values_list("intensity", "s", "tau").get(strength="tuned")) == setting
    run("generate", "tiny")

    def fresh(strength):
        texts = Text.objects.filter(system__condition__strength=strength, source__tuning=False)
        return sum(text.fair_coverage or 0 for text in texts) / len(texts)

    assert fresh("tuned") - fresh("") >= 0.1
    publish(study, "test")
    used = {source.text for source in study.sources.filter(tuning=True)}
    assert (len(used), set(Page.objects.values_list("source_text", flat=True))) == (4, set(SOURCES[:12]) - used)
    assert "searched for settings on 4 sources, which annotators never saw" in exported(run, "tiny", tmp_path)[1]


def test_a_search_may_try_sparing_and_accepting_it_adds_the_variant(db, tiny_model, run):
    study = make_study(model_study_data(tiny_model, max_new_tokens=2))
    assert "Or search with the variant sparing" in " ".join(run("tune", "tiny", "--gain", 0.99).split())
    run("tune", "tiny", "--gain", 0.99, "--variant", "sparing")
    finding = searches.finding_of(searches.tune.tasks(study).last())
    for _ in range(2):
        searches.accept(find_study("tiny"), replace(finding, proposal=finding.outcomes[0]), "test")
    generation = find_study("tiny").generation
    assert (generation.variants, generation.strengths) == (["renorm", "sparing"], ["soft", "strong", "tuned"])


def test_a_mixed_study_from_the_dashboards_generate_to_a_search_that_is_accepted(admin_client, tiny_model):
    """Steering against, greedily, with two tasks, a control, and people's texts shown together with the rest."""
    grid = {"direction": "against", "tasks": ["paraphrase", "continue"], "decoding": ["greedy"], "controls": ["prompt"]}
    data = model_study_data(tiny_model, strengths=["soft"], **grid) | {"scoring": {"model": str(tiny_model)}}
    data["systems"] = [{"name": "human", "texts": ["The old house."] * 6}]
    study = make_study(data | {"evaluation": {"layout": "together"}})
    admin_client.post("/studies/tiny/generate/")
    assert "The texts are being written" in admin_client.get("/studies/tiny/review/").text
    Worker().drain()
    paraphrases, continuations = scoring_of(study).panels
    assert [point.author.role for point in paraphrases.points] == ["baseline", "steered", "control", "imported"]
    assert (paraphrases.points[-1].vocabulary.mean, len(continuations.points)) == (1, 3)
    assert "Fair coverage against relatedness" in admin_client.get("/studies/tiny/review/").text
    assert "<td" in admin_client.get("/studies/tiny/publish/").text.partition("flags by system")[2]

    for _ in range(2):
        admin_client.post("/studies/tiny/tune/", {"loss": 0.5, "task": "continue"})
    Worker().drain()
    [search] = searches.tune.tasks(study)
    assert "tokens are red" in admin_client.get("/studies/tiny/tune/").text
    search.result["proposal"] = search.result["outcomes"][0]
    search.save()
    for form in ({"loss": 0.4, "task": "continue"}, {"action": "cancel"}):
        admin_client.post("/studies/tiny/tune/", form)
    assert admin_client.get("/studies/tiny/tune/").context["found_by"] == search
    assert admin_client.post("/studies/tiny/tune/", {"accept": search.pk}).url == "/studies/tiny/generate/"
    assert set(Condition.objects.filter(strength="tuned").values_list("intensity", flat=True)) == {2}


def test_in_the_browser_from_the_picture_to_clean_texts(transactional_db, settings, live_server, browser, client):
    study, user = planted(settings), User.objects.create_user("owner")
    Member.objects.create(study=study, user=user, role=Member.Role.OWNER)
    client.force_login(user)
    with browser.new_context() as context:
        name = settings.SESSION_COOKIE_NAME
        context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": live_server.url}])
        page = context.new_page()
        page.goto(review := live_server.url + reverse("review", args=["tiny"]))
        assert_accessible(page)
        click(page, "The texts of renorm strong")
        assert page.locator(".card strong").all_inner_texts() == ["Meaning 0.53"] * 10 + ["Meaning 0.57"] * 10

        page.goto(review)
        click(page, "Leave sources out")
        page.get_by_text("Leave it out").first.click()
        page.get_by_label("Reason").first.fill("<b>unfit</b>")
        click(page, "Leave out source 1")
        assert "<b>unfit</b>" in page.inner_text("#source-1")

        page.goto(review)
        click(page, "Trim")
        assert page.locator("del").all_text_contents() == ["Here is the sentence: "] * 19
        page.get_by_label("wrapping quotes").uncheck()
        click(page, "Save what is ticked")
        assert not page.get_by_label("wrapping quotes").is_checked()
        assert page.get_by_role("heading", name="Trimming is on").is_visible()

        click(page, "Find settings")
        page.get_by_label("The gain").fill("5")
        with page.expect_navigation():
            page.get_by_role("button", name="Find settings").click()
        assert "give 0.05" in page.inner_text(".alert")
