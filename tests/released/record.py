"""Records what a release stores and offers, for later releases to be held to.

    python -m tests.released.record FOLDER

Run it with the released code. It uses only the commands and the pages, and the ratings are scripted.
"""

import json
import sys
import tempfile
import zipfile
from pathlib import Path

import httpx
import tomli_w

from tests.annotators import Page, Person, always
from tests.servers import Site, wait_for
from tests.support import SMOLLM

PASSWORD = "a phrase for the fixture"
SOURCES = [f"The {thing} was {state} in the end." for thing in ("bridge", "house") for state in ("built", "sold")]
GRID = {
    "name": "grid",
    "sources": {"texts": SOURCES},
    "lexicon": {"words": ["the", "house", "water", "good", "people", "make", "go", "old"], "inflect": True},
    "models": [{"name": "small", "id": SMOLLM, "tau": 0.5}],
    "generation": {"max_new_tokens": 8, "strengths": ["strong"], "controls": ["ungated", "prompt"]},
    "evaluation": {
        "raters": 1,
        "comparisons": [
            {"model": "small", "task": "paraphrase", "decoding": "nucleus", "variant": variant, "strength": strength}
            for variant, strength in (("renorm", "strong"), ("renorm-ungated", "strong"), ("prompt", ""))
        ],
    },
}
SURVEY = {
    "name": "survey",
    "pairs": {
        "rows": [
            {"baseline": f"Alpha {i} è" + " BAD" * (i % 4 == 0), "treatment": f"Omega {i}" + " BAD" * (i % 2 == 0)}
            for i in range(8)
        ]
    },
    "evaluation": {
        "raters": 3,
        "questionnaire_size": 4,
        "questions": [{"name": "grammatical"}, {"name": "natural"}, {"name": "preferred"}],
        "attention_checks": 1,
        "gold": [{"good": "Fine.", "bad": "BAD."}],
        "contact": "study@example.org",
    },
}
SURFACE = """
import json, re, inspect, pathlib
from django.conf import settings
import annotation.spec, generation.spec, ugldstudy.settings, ugldstudy.studies.study_file
from ugldstudy.celery import app
app.loader.import_default_modules()
print(json.dumps({
    "tasks": [name for name in app.tasks if not name.startswith("celery.")],
    "environment": sorted(set(re.findall(r'env\\.\\w+\\("(\\w+)"', inspect.getsource(ugldstudy.settings)))),
    "settings": sorted(name for name in vars(ugldstudy.settings) if name.isupper()),
    "study_file": ugldstudy.studies.study_file.StudyFile.model_json_schema(),
}))
"""


def judge(page):
    """Answers the survey's three questions by the word BAD, and follows its attention check."""
    if "select “" in page.legends[0]:
        return {
            name: "yes" if "“Yes”" in legend else "no" for name, legend in zip(page.options, page.legends, strict=True)
        }
    first, second = ("BAD" not in text for text in page.texts)
    form = {"q3": "tie" if first == second else "1" if first else "2"}
    for n, good in enumerate((first, second), 1):
        form |= {f"q1-{n}": "yes" if good else "no", f"q2-{n}": "4" if good else "2"}
    return form


def shown(page):
    return {"title": page.title, "texts": page.texts, "legends": page.legends, "options": page.options}


def fill(site):
    """Returns the person who is halfway."""

    def create(data, *flags):
        (site.home / "study.toml").write_text(tomli_w.dumps(data), encoding="utf-8")
        site.run("create", "study.toml", *flags)

    passwords = {name: site.run("account", name).stdout.split()[-1] for name in ("administrator", "colleague")}
    create(GRID)
    site.run("generate", "grid")
    create(SURVEY, "--owner", "colleague")
    grid, survey = (site.run("publish", name).stdout.splitlines()[-1] for name in ("grid", "survey"))
    site.run("rehearse", "survey")
    server = site.serve()
    for i in range(3):
        Person(grid, f"grid{i}").start().finish(always("yes" if i else "no"))
    Person(survey, "doubtful").start().finish(judge)
    site.run("collect", "survey", "exclude", "a001", "--reason", "asked to be left out")
    for i in range(5):
        Person(survey, f"rater{i}").start().finish(judge)
    halfway = Person(survey, "halfway", "session").start().answer(2, judge)

    browser = httpx.Client(base_url=site.url, follow_redirects=True)

    def send(path, form, files=None):
        hidden = Page(path, browser.get(path).text, 200).hidden
        return browser.post(path, data=hidden | form, files=files).raise_for_status()

    old = passwords["administrator"]
    send("/login/", {"username": "administrator", "password": old})
    send("/password/", {"old_password": old, "new_password1": PASSWORD, "new_password2": PASSWORD})
    draft = send("/new/", {"preset": "pairs"}).url.path
    typed = {"name": "unfinished", "evaluation-questions-1-choice": "natural", "evaluation-raters": "7"}
    send(draft, typed, {"pairs-file": ("mine.csv", b"baseline,treatment\nOne.,Two.\n")})
    trial = {"source": SOURCES[0], "model": "small", "task": "paraphrase", "variant": "topk", "strength": "soft"}
    send("/studies/grid/try/", trial | {"tau": 1, "sample": 1})
    wait_for(lambda: not site.count("generation_task WHERE state <> 'done'"))
    server.terminate()
    wait_for(lambda: not site.count("generation_workerstatus"))

    create(GRID | {"generation": GRID["generation"] | {"runs": 2}}, "--update")
    site.run("shell", "-c", "from generation.planning import queue_missing as q; q(Study.objects.get(name='grid'))")
    return halfway


def exports(site):
    """The text files of each study's export."""
    found = {}
    for name in ("grid", "survey"):
        site.run("export", name, "--out", name)
        for path in sorted((site.home / name).rglob("*")):
            if path.suffix in (".csv", ".json", ".jsonl", ".txt", ".toml", ".tex"):
                found[path.relative_to(site.home).as_posix()] = path.read_text(encoding="utf-8")
            elif path.is_file():
                found[path.relative_to(site.home).as_posix()] = None
    return found


def record(site, folder):
    halfway = fill(site)
    site.run("backup", folder / "backup.zip")
    site.sql("DELETE FROM django_session")
    site.sql("PRAGMA wal_checkpoint(TRUNCATE)")
    with zipfile.ZipFile(folder / "home.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(site.home / "db.sqlite3", "db.sqlite3")
    expected = {"address": httpx.URL(halfway.page.url).path, "exports": exports(site)}

    # What the release itself makes of the work that was left.
    site.run("generate", "grid")
    site.serve()
    begun = len(halfway.seen) - 1
    expected["code"] = halfway.finish(judge).page.code
    expected["pages"] = [shown(page) for page in halfway.seen[begun:] if page.options]
    expected["final_exports"] = exports(site)
    with zipfile.ZipFile(folder / "expected.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("expected.json", json.dumps(expected, indent=1))
        archive.writestr("surface.json", site.run("shell", "-v0", "-c", SURFACE).stdout)


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    target.mkdir()
    with tempfile.TemporaryDirectory() as home:
        site = Site(home)
        try:
            record(site, target)
        finally:
            site.close()
