"""Whole studies with a real model, real processes and a real browser."""

import csv
import json
import re
import shutil
from operator import itemgetter
from statistics import fmean

import httpx

from tests.annotators import Person, always
from tests.browsing import annotate, click
from tests.servers import UNDRAWN, altered
from tests.support import ROOT, shared

DEMO_FROM_A_COPY = """
import pathlib
from ugldstudy.management.commands import demo
demo.STUDY_FILE = pathlib.Path("demo/demo.toml")
"""


def exported(site, name):
    site.run("export", name, "--out", "out")
    outputs = [json.loads(line) for line in (site.home / "out/outputs.jsonl").read_text().splitlines()]
    lexicon = set(json.loads((site.home / "out/lexicon_tokens.json").read_text())["smollm"])

    def coverage(**condition):
        chosen = [o["token_ids"] for o in outputs if condition.items() <= o.items() and o["token_ids"]]
        return fmean(fmean(token in lexicon for token in tokens) for tokens in chosen)

    return outputs, coverage


def test_simple_english_from_file_to_export(site, browser):
    study = shared("studies/simple-english.toml").read_text().replace('"../data', f'"{shared("data")}')
    (site.home / "simple.toml").write_text(study.replace("max_new_tokens = 96", "max_new_tokens = 16") + "gold = []\n")
    site.run("create", "simple.toml")
    site.run("generate", "simple-english")
    link = site.run("publish", "simple-english").stdout.splitlines()[-1]
    site.without_a_worker().serve()

    codes, judged = zip(
        *(annotate(browser, f"{link}?PROLIFIC_PID=p{js}", java_script_enabled=js) for js in (True, False)), strict=True
    )
    codes += tuple(Person(link, f"s{i}").start().finish(always("yes")).page.code for i in range(18))
    assert len(set(codes)) == 1
    assert Person(link, "late").open().title == "This study is full"
    results = site.results("simple-english")
    assert [(entry["n_pairs"], entry["n_ratings"], entry["rate_treatment"]) for entry in results["comparisons"]] == [
        (20, 200, 1)
    ] * 2

    outputs, coverage = exported(site, "simple-english")
    assert len(outputs) == 60
    assert coverage(strength="strong") > coverage(strength=None) + 0.1
    again = json.loads(site.run("analyze", "out/ratings.csv", "--json").stdout)["comparisons"]
    figures = itemgetter("name", "difference", "ci_low", "ci_high", "verdict", "p_exact", "agreement")
    assert list(map(figures, again)) == list(map(figures, results["comparisons"]))
    pairs = {
        (p["comparison"], p["pair"]): p
        for p in map(json.loads, (site.home / "out/pairs.jsonl").read_text().splitlines())
    }
    with (site.home / "out/ratings.csv").open() as file:
        first = [row for row in csv.DictReader(file) if row["annotator"] == "a001"]
    assert len(first) == 20
    for row in first:  # each click is credited to the text that it was about
        pair = pairs[row["comparison"], row["pair"]]
        text = pair["baseline" if row["system"] == "baseline" else "treatment"]
        assert (row["answer"] == "yes") == (
            len(text) == len(judged[0][frozenset([pair["baseline"], pair["treatment"]])])
        )


def test_steering_against_jargon_lowers_coverage(site):
    """The shared jargon study, cut down so that it takes seconds."""
    study = shared("studies/jargon-english.toml").read_text().replace('"../data', f'"{shared("data")}')
    for key, value in {
        "tasks": '["continue"]',
        "decoding": '["nucleus"]',
        "strengths": '["strong"]',
        "runs": 1,
        "max_new_tokens": 16,
    }.items():
        study = re.sub(rf"(?m)^{key} = .*", f"{key} = {value}", study)
    (site.home / "jargon.toml").write_text(study)
    site.program = altered(UNDRAWN)
    site.run("create", "jargon.toml")
    assert "Measured tau for smollm" in site.run("generate", "jargon-english").stdout
    _, coverage = exported(site, "jargon-english")
    assert max(coverage(variant="fixed"), coverage(variant="dynamic")) < coverage(variant=None) - 0.05


def test_the_demo_prints_links_and_a_login_that_work(site, browser, tiny_model):
    """Its own model is opened as far as the tokenizer, and a tiny one writes the texts."""
    study_file = shutil.copytree(ROOT / "ugldstudy/demo", site.home / "demo") / "demo.toml"
    site.run("create", study_file, "--check")
    study_file.write_text(re.sub(r"HuggingFaceTB/[\w-]+", str(tiny_model), study_file.read_text()))
    del site.env["UGLDSTUDY_URL"]
    demo = site.serve("demo", "--port", site.port, program=altered(DEMO_FROM_A_COPY))
    printed = dict(re.findall(r"(?m)^(Annotators|Researcher|Username|Password): +(\S+)$", demo.output()))
    assert Person(printed["Annotators"]).start().finish().page.code
    assert httpx.get(printed["Researcher"]).status_code == 302
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(printed["Researcher"])
        page.get_by_label("Username").fill(printed["Username"])
        page.get_by_label("Password").fill(printed["Password"])
        click(page, "Log in")
        click(page, "See the SIMULATED results")
        page.get_by_text("All the tables").click()
        assert page.get_by_role("heading", name="Verdicts (SIMULATED)").is_visible()
