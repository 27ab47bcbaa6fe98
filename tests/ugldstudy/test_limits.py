"""Each limit refuses with its own reason, and `serve` keeps within the system's."""

import socket
from contextlib import ExitStack

import httpx
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.models import Protocol
from annotation.spec import EvaluationSpec
from generation.errors import UserError
from tests.factories import make_study, model_study_data, pair_rows, pairs_study, systems_data
from tests.filling import errors, send
from tests.servers import altered, wait_for

MANY_SYSTEMS = systems_data(2, contrasts="all") | {
    "systems": [{"name": f"s{n}", "texts": ["A", "B"]} for n in range(46)]
}
MANY_NAMES = {"name": "many", "pairs": {"rows": [pair_rows(1, f"c{n}")[0] for n in range(1001)]}}
STRENGTHS = {f"s{n}": {"alpha": 0.5, "s": 0.3} for n in range(26)}
LARGE_GRID = model_study_data(
    "a/b", tasks=["paraphrase", "continue"], strengths=[*STRENGTHS], custom_strengths=STRENGTHS
)
LARGE_GRID |= {"models": [{"name": f"m{n}", "id": "a/b"} for n in range(20)], "evaluation": {"strengths": [*STRENGTHS]}}


@pytest.mark.parametrize(
    ("data", "reason"),
    [(MANY_SYSTEMS, "1,035 .* fewer systems"), (MANY_NAMES, "1,001 .* column"), (LARGE_GRID, "1,040 .* strengths")],
)
def test_too_many_comparisons(db, data, reason):
    with pytest.raises(UserError, match=reason) as refusal:
        make_study(data)
    assert "comparisons; the limit is 1,000." in str(refusal.value)


def test_a_long_label_is_refused_in_a_file_and_at_its_field(admin_client):
    question = {"name": "natural", "low": "x" * 100}
    with pytest.raises(UserError, match=r"questions\.1\.high: This label has 101 characters; the limit is 100"):
        pairs_study(questions=[question | {"high": "x" * 101}])
    pairs_study(questions=[question])
    page = send(admin_client, admin_client.get("/studies/pairs/settings/"), evaluation__questions__1__low="x" * 101)
    assert errors(page) == {
        "evaluation-questions-1-low": ["This label has 101 characters; the limit is 100. Shorten it."]
    }


@pytest.mark.parametrize(("role", "limit"), [("system", 500), ("comparison", 500), ("question", 500), ("pair", 20_000)])
def test_a_long_label_in_a_ratings_file_is_refused_with_its_row(told, tmp_path, role, limit):
    row = {"comparison": "c", "pair": "p", "annotator": "a", "system": "baseline", "question": "q", "answer": "yes"}
    rows = [row, row | {"system": "new", role: "x" * (limit + 1)}]
    (tmp_path / "r.csv").write_text("\n".join(map(",".join, [row, *(row.values() for row in rows)])))
    reason = f"r.csv, row 3: the {role} has {limit + 1:,} characters; the limit is {limit:,}."
    assert reason in told("analyze", tmp_path / "r.csv", "--column", "question=question", ok=False)


def test_a_plan_that_was_published_with_a_long_label_still_opens():
    plan = EvaluationSpec(questions=[{"name": "natural", "low": "x" * 500}]).model_dump()
    assert len(Protocol(plan=plan).spec.questions[0].low) == 500


def test_each_limit_on_a_form_has_its_own_reason(admin_client):
    def files(count):
        return {"files": [SimpleUploadedFile(f"{n}.txt", b"A text.") for n in range(count)]}

    assert admin_client.post("/new/", files(1000)).status_code == 200
    for form, reason in (
        (files(1001), "One upload may hold 1,000."),
        ({"paste": "x" * (10 * 2**20 + 1)}, "Pasted text may hold 10 MB"),
        ({"field": ["x"] * 10_001}, "One form may hold 10,000"),
    ):
        answer = admin_client.post("/new/", form)
        assert (answer.status_code, reason in answer.text) == (400, True)
    assert "UGLDSTUDY_URL" in admin_client.get("/", HTTP_HOST="elsewhere.invalid").text


def with_open_files(soft, hard):
    return altered(f"import resource; resource.setrlimit(resource.RLIMIT_NOFILE, ({soft}, {hard}))")


@pytest.mark.parametrize("hard", [200, 1024])
def test_more_connections_than_open_files_spoil_nobodys_request(site, hard):
    """With a hard limit of 200 the later ones wait. With a higher one, the soft limit is raised for them."""
    server = site.without_a_worker().serve(program=with_open_files(200, hard))
    with httpx.Client(base_url=site.url, timeout=60) as early, ExitStack() as crowd:
        early.get("/health")
        for _ in range(250):
            last = crowd.enter_context(socket.create_connection(("127.0.0.1", site.port), timeout=60))
        if hard == 200:
            wait_for(lambda: "reached the connection limit" in server.output() or "Too many" in server.output())
        else:
            last.sendall(b"GET /health HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
            assert last.recv(100).split()[1] == b"200"
        assert early.get("/login/").status_code == 200
    assert httpx.get(f"{site.url}/health", timeout=60).status_code == 200
    assert "Too many open files" not in server.output()
