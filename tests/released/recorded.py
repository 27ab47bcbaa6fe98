"""Reading a recording, and looking at a site in the same way when it is recorded and when it is tested.

Nothing here knows the product's Python names or tables: only its commands, its pages and the files that it exports.
"""

import html
import json
import re
import tempfile
import zipfile
from pathlib import Path
from zlib import crc32

import httpx

from tests.annotators import TLS, Page, Person
from tests.servers import UNDRAWN, altered

PASSWORD = "a phrase for the fixture"
SECOND_OPINION = "expected-by-release-2.zip"  # what the second release makes of format 1
TEXT_FILES = (".csv", ".json", ".jsonl", ".txt", ".toml", ".tex")
COMMANDS = """
import io, json
from django.core.management import call_command
printed = []
for command in {commands!r}:
    call_command(*command, stdout=(output := io.StringIO()))
    printed.append(output.getvalue())
print(json.dumps(printed))
raise SystemExit
"""


def folder(format):
    return Path(__file__).with_name(f"format-{format}")


def recorded(name, format=1, archive="expected.zip"):
    with zipfile.ZipFile(folder(format) / archive) as opened:
        return json.loads(opened.read(name))


def judge_format_1(page):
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


def judge_as(rater):
    """A text with "well" is good, one with "BAD" is not, and any other is by lot. Each rater errs on a few."""

    def is_good(text):
        truth = "well" in text or ("BAD" not in text and crc32(text.encode()) % 2 == 0)
        return truth != (crc32(f"{rater} {text}".encode()) % 11 == 0)

    def judge(page):
        if "option" in page.options:  # the question about the instructions
            return {"option": "2"}
        if "select “" in page.legends[0]:
            asked = (re.search(r"“\D*?(Yes|No|\d)", legend)[1].lower() for legend in page.legends)
            return dict(zip(page.options, asked, strict=True))
        texts = page.texts[-sum(name.startswith("q1-") for name in page.options) :]
        good, form = list(map(is_good, texts)), {}
        for name, options in page.options.items():
            if "-" not in name:
                form[name] = "tie" if good[0] == good[1] else "1" if good[0] else "2"
                continue
            n = int(name.partition("-")[2]) - 1
            if "yes" in options:
                form[name] = "yes" if good[n] else "no"
            else:
                form[name] = str(1 + 2 * good[n] + crc32(f"{texts[n]} {rater}".encode()) % 3)
        return form

    return judge


def finish(site, address, format):
    """What someone who was halfway sees from their old address on."""
    person = Person(site.url + address)
    person.open()
    code = person.finish(judge_format_1 if format == 1 else judge_as("halfway")).page.code
    pages = [page for page in person.seen if page.options]
    return {
        "code": code,
        "pages": [{"title": p.title, "texts": p.texts, "legends": p.legends, "options": p.options} for p in pages],
    }


class Browser:
    """The administrator, logged in."""

    def __init__(self, site, password=PASSWORD):
        self.client = httpx.Client(base_url=site.url, follow_redirects=True, timeout=120, verify=TLS)
        assert "Log out administrator" in self.send("/login/", {"username": "administrator", "password": password}).text

    def get(self, path):
        return self.client.get(path).raise_for_status()

    def send(self, path, form, files=None, *, shown_on=None):
        hidden = Page(path, self.get(shown_on or path).text, 200).hidden
        return self.client.post(path, data=hidden | form, files=files).raise_for_status()


def plain(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def run_python(site, code):
    """Runs code in a process of the site, which does not migrate its database first. Returns what it printed."""
    program, site.program = site.program, altered(code)
    try:
        return site.run("--version").stdout
    finally:
        site.program = program


def observe(site, studies):
    """What the commands give for each study, by name. `studies` says of each whether it is published."""
    with tempfile.TemporaryDirectory() as out:
        commands = {}
        for name, published in studies.items():
            commands[name, "export"] = ["export", name, "--out", f"{out}/{name}"]
            commands[name, "results"] = ["results", name, "--json"]
            if not name.endswith("-rehearsal"):
                commands[name, "names"] = ["names", name]
            if published:
                commands[name, "private"] = ["export", name, "--private", "--out", f"{out}/{name}/private"]
                commands[name, "ledger"] = ["collect", name, "ledger"]
        # In one process, since starting one takes longer than most of these commands.
        output = run_python(site, UNDRAWN + COMMANDS.format(commands=list(commands.values())))
        printed = dict(zip(commands, json.loads(output), strict=True))
        return {
            name: {
                "files": {
                    path.relative_to(Path(out, name)).as_posix(): text_of(path.name, path.read_bytes())
                    for path in sorted(Path(out, name).rglob("*"))
                    if path.is_file()
                },
                "results": json.loads(printed[name, "results"]),
                "names": lines_of(printed.get((name, "names"), "")),
                "ledger": lines_of(printed.get((name, "ledger"), "")),
            }
            for name in studies
        }


def text_of(name, data):
    return data.decode() if name.endswith(TEXT_FILES) else None


def lines_of(table):
    """Without its rules and padding, and without the one remark that depends on the clock."""
    lines = (" ".join(line.split()).replace("still answering", "did not finish") for line in table.splitlines())
    return [line for line in lines if line.strip("─")]
