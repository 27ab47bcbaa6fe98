"""Records what the second release (170609d) stores, for later releases to be held to.

    python -m tests.released.record FIRST_RELEASE

Run it with the released code. FIRST_RELEASE is a checkout of the first release (2a126fc), which begins the data
folder and also needs charset-normalizer. This writes format-2/, and adds to format-1/ what the second release makes of
that recording.

It uses only the commands and the pages. All ratings are scripted: no person gave them.

    first        published by the first release, which kept three withdrawals only in its log
    pairs        a file of pairs in two comparisons, with checks, exclusions and decisions on pay; extended
    extended     three imported systems together, of which one stopped at the first look; extended after the last
    together     generated and imported systems together in their second wave, trimmed, amended and partly paid
    systems      generated and imported continuations in pairs, and their rehearsal
    grid         the paper's design, scored, searched and extended, with writing, scoring and a trial queued
    unpublished  pairs without sources
    large        not yet generated, with its export queued
"""

import csv
import hashlib
import io
import json
import os
import re
import sys
import tempfile
import zipfile
from contextlib import closing, contextmanager
from itertools import count, product
from pathlib import Path

import httpx
import tomli_w

from tests.annotators import Person
from tests.released.recorded import (
    PASSWORD,
    SECOND_OPINION,
    Browser,
    finish,
    folder,
    judge_as,
    observe,
    plain,
    recorded,
    text_of,
)
from tests.servers import Site
from tests.support import SMOLLM

THINGS = ("bridge", "house", "garden", "library", "harbour", "café", "school", "tower")
SOURCES = [
    f"The {thing} was {state} in the end."
    for state, thing in product(("built", "sold", "painted", "closed", "restored"), THINGS)
]
LEXICON = {"words": ["the", "house", "water", "good", "people", "make", "go", "old"], "inflect": True}
MODEL = {"name": "small", "id": SMOLLM, "tau": 0.5}
SCORING = {"model": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}
GOLD = {"good": "It went well.", "bad": "It BAD went.", "source": "It was a success."}
PRACTICE = {"good": "She sings well.", "bad": "She BAD sing.", "source": "She is a singer.", "explanation": "An s."}
QUESTIONS = [{"name": "grammatical"}, {"name": "natural"}, {"name": "preferred"}]
IDLE_SOON = {"seat_timeout_minutes": 0.1}  # so that whoever is halfway is as idle in the recording as years later
INSTRUCTIONS = "Read each text to its end, and judge it alone."


def rewritten(sources, ending):
    return [source.replace("in the end", ending) for source in sources]


FIRST = {
    "name": "first",
    "pairs": {"rows": [{"baseline": f"Alpha {i} reads well", "treatment": f"Omega {i}"} for i in range(4)]},
    "evaluation": {"raters": 3, "questions": QUESTIONS, "attention_checks": 1},
}
GRID = {
    "name": "grid",
    "sources": {"texts": SOURCES[:10]},
    "lexicon": LEXICON,
    "models": [MODEL | {"tau": "auto"}],
    "generation": {
        "max_new_tokens": 8,
        "decoding": ["nucleus", "greedy"],
        "runs": 2,
        "strengths": ["strong"],
        "controls": ["prompt"],
    },
    "scoring": SCORING,
    "evaluation": {
        "raters": 3,
        "pairs": 3,
        "trim": ["quotes"],
        "comparisons": [
            {"model": "small", "task": "paraphrase", "decoding": decoding, "variant": variant, "strength": strength}
            for decoding, variant, strength in (
                ("nucleus", "renorm", "strong"),
                ("greedy", "renorm", "strong"),
                ("nucleus", "prompt", ""),
            )
        ],
    },
}
# The rival's texts need trimming, and one is missing.
RIVAL = [
    ("{}", "Sure! Here is the sentence: {}", '"{}"')[i % 3].format(text) if i != 4 else ""
    for i, text in enumerate(rewritten(SOURCES, "BAD at last"))
]
TOGETHER = {
    "name": "together",
    "title": "Three systems on a page",
    "seed": 3,
    "sources": {"texts": SOURCES},
    "lexicon": LEXICON,
    "models": [MODEL],
    "generation": {"max_new_tokens": 8, "strengths": ["strong"]},
    "systems": [{"name": "human", "texts": rewritten(SOURCES, "well")}, {"name": "rival", "texts": RIVAL}],
    "scoring": SCORING,
    "evaluation": {
        "systems": ["human", "strong", "rival"],
        "contrasts": "all",
        "layout": "together",
        "pairs": 36,
        "looks": 3,
        "raters": 3,
        "questionnaire_size": 6,
        "counterbalance": True,
        "trim": ["preamble", "quotes"],
        "questions": QUESTIONS[:2],
        "show_source": True,
        "attention_checks": 1,
        "gold": [GOLD | {"others": ["It went."]}],
        "practice": [PRACTICE],
        "contact": "study@example.org",
        "ask_note": True,
        **IDLE_SOON,
    },
}
EXTENDED = {
    "name": "extended",
    "sources": {"texts": SOURCES},
    "systems": [
        {"name": "human", "texts": rewritten(SOURCES, "well")},
        {"name": "poor", "texts": rewritten(SOURCES, "BAD")},
        {"name": "close", "texts": rewritten(SOURCES[:20], "well") + rewritten(SOURCES[20:], "finally")},
    ],
    "evaluation": {
        "systems": ["human", "poor", "close"],
        "layout": "together",
        "measure": "share",
        "raters": 1,
        "overlap": 4,
        "pairs": 32,
        "looks": 2,
        "questionnaire_size": 4,
        "keep_id_on_withdrawal": False,
    },
}
SYSTEMS = {
    "name": "systems",
    "sources": {"texts": SOURCES[:6]},
    "lexicon": LEXICON,
    "models": [MODEL],
    "generation": {"max_new_tokens": 8, "tasks": ["continue"], "strengths": ["soft"]},
    "systems": [{"name": "human", "texts": [f"The {thing} did well after that." for thing in THINGS[:6]]}],
    "evaluation": {
        "systems": ["baseline", "soft", "human"],
        "contrasts": [["baseline", "soft"], ["human", "soft"]],
        "pairs": 5,
        "raters": 2,
        "counterbalance": True,
        "questions": QUESTIONS,
        **IDLE_SOON,
    },
}
PAIRS = {
    "name": "pairs",
    "pairs": {"file": "pairs.csv"},
    "scoring": SCORING,
    "evaluation": {
        "pairs": 6,
        "raters": 3,
        "counterbalance": True,
        "trim": ["quotes"],
        "questions": QUESTIONS,
        "show_source": True,
        "attention_checks": 1,
        "gold": [GOLD],
        "practice": [PRACTICE],
        "comprehension": {"question": "What do you judge?", "options": ["Truth", "Grammar"], "answer": "Grammar"},
        "ask_note": True,
        "pay": {"hourly": 12, "currency": "USD", "minutes": 4},
        **IDLE_SOON,
    },
}
UNPUBLISHED = {
    "name": "unpublished",
    "language": "it",
    "pairs": {
        "rows": [
            {"baseline": baseline, "treatment": treatment}
            for baseline, treatment in [("È così.", "È così."), ("È così.", "Va bene."), *[("Uno.", "=Due.")] * 2]
        ]
    },
    "evaluation": {"raters": 7, "margin": 0.2, "questions": [{"name": "simple", "kind": "slider"}]},
}
LARGE = {  # only a study of more than 6,000 rows has its export made by a worker
    "name": "large",
    "sources": {"texts": [f"Line {i}." for i in range(6001)]},
    "lexicon": LEXICON,
    "models": [MODEL],
}


def pairs_file():
    """Both comparisons share their first four baselines, and "light" has its first source three times."""
    rows = [("comparison", "id", "source", "context", "baseline", "treatment")]
    for i, (source, baseline) in enumerate(zip(SOURCES[:7], rewritten(SOURCES, "well"), strict=False)):
        context = f"The {THINGS[i]} had a long history."
        if i < 5:
            rows.append(("light", f"s{i}", source, context, baseline, f'"The {THINGS[i]} is there."'))
        own = baseline if i < 4 else f"They built the {THINGS[i]} well."
        rows.append(("heavy", f"s{i}", source, context, own, f"BAD {THINGS[i]} built." if i else own))
    rows.append(("light", "s0", SOURCES[0], "", rows[1][4], "A bridge went up."))
    rows.append(("light", "s0b", SOURCES[0], "", "The bridge stands well.", "A bridge stands."))
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


class Recorder:
    def __init__(self, site):
        self.site, self.arrivals = site, count(1)
        self.halfway = {}  # each study's address
        self.pages = {}  # phrases, by the address that shows them
        self.tasks = {}  # the same, for the pages that a backup does not bring back

    def create(self, study, *flags):
        (self.site.home / "study.toml").write_text(tomli_w.dumps(study), encoding="utf-8")
        self.site.run("create", "study.toml", *flags)

    def publish(self, name):
        return self.site.run("publish", name).stdout.splitlines()[-1]

    def arrive(self, link):
        number = next(self.arrivals)
        platform_id, session = (hashlib.sha256(f"{what}{number}".encode()).hexdigest()[:24] for what in "ps")
        person = Person(link, platform_id, session).start()
        person.judge = judge_as(number)
        return person

    def fill(self, link):
        """People take part until one is turned away. Returns the last to finish."""
        last = None
        while (person := self.arrive(link)).page.options:
            last = person.finish(person.judge)
            assert last.page.code, last.page.html
        return last

    def go_halfway(self, link, pages):
        person = self.arrive(link)
        while not re.search(rf"/a/[^/]+/{pages + 1}/$", person.page.url):
            person.answer(1, person.judge)
        return person

    def leave_halfway(self, name, link, pages):
        self.halfway[name] = httpx.URL(self.go_halfway(link, pages).page.url).path

    def withdraw(self, person):
        person.open(next(link for link in person.page.links if link.endswith("/withdraw/")))
        return person.submit(action="withdraw")

    def serve(self):
        """Without a worker, so that what is queued stays so. The commands still do their own work."""
        server = self.site.without_a_worker().serve()
        del self.site.env["CELERY_BROKER_URL"]
        return server

    def begin_with_the_first_release(self, checkout):
        """It deleted whoever withdrew, and left only a line in the log."""
        environment = self.site.env
        self.site.env = environment | {"PYTHONPATH": str(checkout)}
        self.create(FIRST)
        link, server = self.publish("first"), self.serve()
        self.withdraw(self.go_halfway(link, 1))
        for _ in range(2):
            self.withdraw(self.fill(link))
        server.terminate()
        server.wait()
        self.site.env = environment
        return link

    def first(self, link):
        self.site.run("collect", "first", "paid", "a001")  # which saves one of the three
        self.withdraw(self.fill(link))
        self.fill(link)

    def grid(self, browser):
        run = self.site.run
        self.create(GRID)
        run("generate", "grid")
        run("score", "grid")
        run("tune", "grid", "--gain", "0.02")
        number = re.match(r"\d+", run("clean", "grid", "--read").stdout)[0]
        run("clean", "grid", "--leave-out", number, "--reason", "a heading, not a sentence")
        run("names", "grid", "--model", "small", "SmolLM2", "--system", "ugld", "Steered", "--example", "2")
        self.fill(link := self.publish("grid"))
        run("collect", "grid", "close")
        run("collect", "grid", "extend", "--pairs", "2", "--reason", "the pilot was too small")
        self.fill(link)
        run("collect", "grid", "close")
        address = self.try_a_sentence(browser, SOURCES[0])
        run("worker", "--until-empty")
        self.tasks[address] = trial_phrases(browser.get(address).text)
        search = browser.get("/studies/grid/tune/").text
        self.tasks["/studies/grid/tune/"] = [plain(re.search(r'<p class="prose">(.*?)</p>', search, re.S)[1])]

    def try_a_sentence(self, browser, source):
        choices = {"model": "small", "task": "paraphrase", "variant": "topk", "strength": "soft", "tau": 1, "sample": 1}
        return browser.send("/studies/grid/try/", choices | {"source": source}).url.path

    def together(self):
        run = self.site.run
        self.create(TOGETHER, "--owner", "colleague")
        run("generate", "together")
        run("score", "together")
        run("clean", "together", "--leave-out", "7", "--reason", "it names a real school")
        run("names", "together", "--system", "human", "Editors", "--question", "grammatical", "Fluency")
        run("publish", "together", "--preregistration", "plan.txt")
        link = self.publish("together")
        self.correct_an_answer(link)
        self.fill(link)
        run("collect", "together", "next-wave")
        run("prolific", "together", "approve-list", "--mark-paid")
        run("collect", "together", "exclude", "a002", "--reason", "took part twice")  # after the look that counted them
        run("collect", "together", "amend", "--contact", "help@example.org", "--reason", "the old address bounced")
        self.amend_instructions(INSTRUCTIONS)
        run("collect", "together", "withdraw-texts", "p020", "--reason", "it could offend")
        page = self.withdraw(self.fill(link))
        self.pages[httpx.URL(page.url).path] = [page.code]
        self.leave_halfway("together", link, 2)
        self.amend_instructions("Read every text twice.")
        self.pages[self.halfway["together"]] = [INSTRUCTIONS, "help@example.org"]
        self.pages[httpx.URL(link).path] = ["help@example.org"]
        self.pages["/studies/together/people/"] = ["colleague"]

    def amend_instructions(self, text):
        (self.site.home / "instructions.md").write_text(text, encoding="utf-8")
        self.site.run("collect", "together", "amend", "--instructions", "instructions.md", "--reason", "unclear")

    def correct_an_answer(self, link):
        """Someone goes back to a page of the study's texts, changes an answer, and leaves a note and a comment."""
        person = self.arrive(link)
        while not set(person.page.texts) & set(SOURCES):
            person.answer(1, person.judge)
        address, form = person.page.url, person.judge(person.page)
        person.submit(**form)
        assert person.open(address).checked == form
        person.submit(**form | {"q1-1": "no" if form["q1-1"] == "yes" else "yes", "note": "On second thoughts."})
        while person.page.options:
            person.answer(1, person.judge)
        assert person.submit(comment="Thank you, that was quick.").code

    def extended(self):
        run = self.site.run
        self.create(EXTENDED)
        self.fill(link := self.publish("extended"))
        run("collect", "extended", "next-wave")
        self.withdraw(self.fill(link))
        self.fill(link)
        run("collect", "extended", "paid", "a010")  # who withdrew, and whose id is gone
        run("collect", "extended", "close")
        run("results", "extended")
        run("collect", "extended", "extend", "--pairs", "4", "--reason", "a reviewer asked for more")
        self.fill(link)

    def systems(self):
        self.create(SYSTEMS)
        self.site.run("generate", "systems")
        self.site.run("rehearse", "systems")
        self.withdraw(self.fill(link := self.publish("systems")))
        self.leave_halfway("systems", link, 2)

    def pairs(self):
        run = self.site.run
        (self.site.home / "pairs.csv").write_text(pairs_file(), encoding="utf-8")
        self.create(PAIRS)
        run("score", "pairs")
        run("names", "pairs", "--comparison", "light", "Light edits")
        link = self.publish("pairs")
        for _ in range(2):  # a001 and a002 press one button throughout, and fail the attention check
            person = self.arrive(link)
            person.finish(lambda page: {name: values[-1] for name, values in page.options.items()})
        self.arrive(link).finish(
            lambda page: {name: values[0] for name, values in page.options.items()}
        )  # screened out
        self.withdraw(self.go_halfway(link, 1))
        self.correct_an_answer(link)
        self.fill(link)
        run("collect", "pairs", "extend", "--pairs", "1", "--reason", "one pair was left")
        run("collect", "pairs", "withdraw-texts", "p003", "--comparison", "heavy", "--reason", "a copying error")
        run("collect", "pairs", "not-owed", "a001")
        run("collect", "pairs", "owed", "a002")
        run("collect", "pairs", "paid", "a005")
        self.withdraw(self.fill(link))
        self.leave_halfway("pairs", link, 1)

    def unfinished_work(self, browser):
        """Returns the addresses of the draft and of the trial that is queued."""
        self.create(UNPUBLISHED)
        self.site.run("publish", "unpublished", "--preregistration", "piano.txt")
        draft = browser.send("/new/", {"preset": "pairs"}).url.path
        typed = {"name": "unfinished", "evaluation-questions-1-choice": "natural", "evaluation-raters": "7"}
        browser.send(draft, typed, {"pairs-file": ("mine.csv", b"baseline,treatment\nOne.,Two.\n")})
        # An upload is forgotten after a week and a finished export after an hour, so these two need only be migrated.
        ratings = b"pair,annotator,system,answer\n1,a,baseline,yes\n1,a,new,no\n"
        browser.send("/analyze/", {}, {"ratings": ("ratings.csv", ratings)})
        self.create(LARGE)
        browser.get("/studies/large/export.zip")
        self.site.run("worker", "--until-empty")

        self.site.run("names", "large", "--model", "small", "SmolLM2")  # after which that export is out of date
        assert browser.get("/studies/large/export.zip").status_code == 202
        self.create(GRID | {"generation": GRID["generation"] | {"runs": 3}}, "--update")
        browser.send("/studies/grid/generate/", {})  # queues the writing, and the scoring after it
        return draft, self.try_a_sentence(browser, SOURCES[1])


def trial_phrases(page, *, with_entropies=True):
    texts = re.findall(r"</h3>(.*?)<p class=\"hint\">", page, re.S)
    tokens = re.findall(r'<ol class="tokens">(.*?)</ol>', page, re.S)
    assert len(texts) == len(tokens) == 2
    return list(map(plain, texts + tokens * with_entropies))


@contextmanager
def new_site(home_zip=None):
    with tempfile.TemporaryDirectory() as home, closing(Site(home)) as site:
        if home_zip:
            with zipfile.ZipFile(home_zip) as archive:
                archive.extractall(home)
        yield site


def store(site, first_release, target):
    """Writes the data folder and the backup, and returns what the tests need to find their way in them."""
    recorder = Recorder(site)
    link = recorder.begin_with_the_first_release(first_release)
    old = site.run("account", "administrator").stdout.split()[-1]
    site.run("account", "colleague")
    server = recorder.serve()
    browser = Browser(site, old)
    browser.send("/password/", {"old_password": old, "new_password1": PASSWORD, "new_password2": PASSWORD})
    recorder.first(link)
    recorder.pairs()
    recorder.extended()
    recorder.together()
    recorder.systems()
    recorder.grid(browser)
    draft, trial = recorder.unfinished_work(browser)
    browser.send("/logout/", {}, shown_on="/password/")
    server.terminate()
    server.wait()

    site.run("backup", target / "backup.zip")
    site.sql(f"VACUUM INTO '{site.home / 'copy.sqlite3'}'")
    with zipfile.ZipFile(target / "home.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        archive.write(site.home / "copy.sqlite3", "db.sqlite3")
    published = ("first", "pairs", "extended", "together", "systems", "systems-rehearsal", "grid")
    return {
        "studies": dict.fromkeys(published, True) | {"unpublished": False},
        "addresses": recorder.halfway,
        "pages": recorder.pages,
        "tasks": recorder.tasks,
        "draft": draft,
        "queued_trial": trial,
    }


def replay(site, format, guide):
    """What the release itself finds in a data folder, and makes of the work that was left."""
    expected = guide | {"before": observe(site, guide["studies"])}
    site.run("worker", "--until-empty")
    site.without_a_worker().serve()
    expected["halfway"] = {name: finish(site, address, format) for name, address in guide["addresses"].items()}
    expected["after"] = observe(site, dict.fromkeys(["grid", *guide["addresses"]], True))
    return expected


def replay_format_2(guide):
    with new_site(folder(2) / "home.zip") as site:
        expected = replay(site, 2, guide)
        browser, trial = Browser(site), expected.pop("queued_trial")
        # Processors round differently, so only the words of a trial that the test writes are the same.
        expected["tasks"][trial] = trial_phrases(browser.get(trial).text, with_entropies=False)
        with zipfile.ZipFile(io.BytesIO(browser.get("/studies/large/export.zip").content)) as export:
            expected["queued_export"] = {name: text_of(name, export.read(name)) for name in export.namelist()}
    return expected


def replay_format_1():
    guide = {
        "studies": dict.fromkeys(("grid", "survey", "survey-rehearsal"), True),
        "addresses": {"survey": recorded("expected.json")["address"]},
        "pages": {"/studies/survey/people/": ["colleague"]},
        "draft": "/new/1/",
    }
    with new_site(folder(1) / "home.zip") as site:
        expected, trial = replay(site, 1, guide), "/studies/grid/try/2/"
        return expected | {"tasks": {trial: trial_phrases(Browser(site).get(trial).text)}}


def write(path, expected):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_LZMA) as archive:  # deflate does not see that the exports repeat
        archive.writestr("expected.json", json.dumps(expected, indent=1))


def record(first_release):
    os.environ["UGLDSTUDY_SCORING_MODEL"] = ""  # as in the tests
    folder(2).mkdir()
    with new_site() as site:
        guide = store(site, first_release, folder(2))
    write(folder(2) / "expected.zip", replay_format_2(guide))
    write(folder(1) / SECOND_OPINION, replay_format_1())


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve())
