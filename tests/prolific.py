"""A stand-in for Prolific's API, written from its OpenAPI description.

It replies with what the description requires and no more, so it sends no link to a next page. Paging by limit and
offset is from Prolific's own client, and the pause after a return from its help page on pausing a study.
"""

import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "very-secret-token"
REQUIRED = {"name", "description", "external_study_url", "prolific_id_option", "total_available_places"}
REQUIRED |= {"estimated_completion_time", "reward", "completion_codes", "filters"}
TAGS = {"b", "i", "em", "strong", "s", "u", "h1", "h2", "ol", "ul", "li", "p"}


TRANSITIONS = {("ACTIVE", "PAUSE"): "PAUSED", ("PAUSED", "START"): "ACTIVE"}
LANGUAGES = {"18": "English", "33": "Italian", "13": "Chinese", "81": "Mandarin", "69": "Tagalog-Filipino"}


def submission(participant, status, key=None, **more):
    fixed = {"started_at": "2026-01-01T10:00:00Z", "has_siblings": False}
    return {"id": key or f"s-{participant}", "participant_id": participant, "status": status} | fixed | more


def submissions(**statuses):
    return [submission(*entry) for entry in statuses.items()]


def refusal(status, detail):
    return status, {"error": {"status": status, "error_code": 140007, "title": "Error", "detail": detail}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.respond(*self.route(None))

    def do_POST(self):
        self.respond(*self.route(json.loads(self.rfile.read(int(self.headers["Content-Length"])))))

    do_PATCH = do_POST

    def route(self, body):
        server, url = self.server, urlsplit(self.path)
        path = url.path.removeprefix("/api/v1/")
        server.calls.append((path, body))
        if self.headers["Authorization"] != f"Token {TOKEN}":
            return 401, {"detail": "Invalid token."}
        if server.troubles:
            if (trouble := server.troubles.pop(0)) == "slow":
                time.sleep(1)
            return refusal(500 if trouble == "slow" else trouble, {"token": [TOKEN]})
        if path in server.replies:
            return 200, server.replies[path]
        query = dict(parse_qsl(url.query))
        match path.split("/")[:-1]:
            case ["workspaces"]:
                keys = list(server.workspaces)[int(query.get("offset", 0)) :][:20]
                return 200, {"results": [{"id": key, "title": key.title()} for key in keys]}
            case ["workspaces", key, "projects"]:
                return 200, {"results": [{"id": f"p-{key}", "title": f"Project of {key}", "type": "PRIVATE"}]}
            case ["workspaces", key, "balance"]:
                return 200, {"currency_code": server.workspaces[key]}
            case ["filters"]:
                old = {"filter_id": "first-language_old", "choices": {"0": "Italian"}}
                new = {"filter_id": "first-language", "choices": LANGUAGES}
                return 200, {"results": [old, {"filter_id": "age", "min": 18, "max": 100}, new]}
            case ["studies"]:
                return self.create_study(body)
            case ["studies", key] if key in server.studies:
                return self.change_places(server.studies[key], body) if body else (200, server.studies[key])
            case ["studies", key, "transition"]:
                study = server.studies[key]
                if not (status := TRANSITIONS.get((study["status"], body["action"]))):
                    return refusal(400, "Not a transition from this status.")
                study["status"] = status
                return 200, study
            case ["study-cost-calculator"]:
                return 200, {"total_cost": body["reward"] * body["total_available_places"] * 1.4}
            case ["submissions"]:
                return self.list_submissions(query)
            case ["submissions", "bulk-approve"]:
                time.sleep(server.seconds_to_write)
                return 200, "The request to bulk approve has been made successfully."
            case ["submissions", key]:
                return 200, {"id": key, "bonus_payments": server.bonuses.get(key, [])}
            case ["submissions", key, "request-return"] if body["request_return_reasons"]:
                [row] = [row for row in server.submissions if row["id"] == key]
                row["return_requested"] = "2026-01-02T10:00:00Z"
                return 200, row
        return refusal(404, "Not found")

    def change_places(self, study, body):
        if body["total_available_places"] < study["total_available_places"]:
            return refusal(400, "Places can only be increased.")
        time.sleep(self.server.seconds_to_write)
        study |= body | ({"status": "ACTIVE"} if study["status"] in ("AWAITING REVIEW", "COMPLETED") else {})
        return 200, study

    def create_study(self, body):
        if REQUIRED - set(body) or set(re.findall(r"</?(\w+)", body["description"])) - TAGS:
            return refusal(400, "A field is missing, or the description has a tag that is not supported.")
        time.sleep(self.server.seconds_to_write)
        key = f"{len(self.server.studies) + 1:024x}"
        self.server.studies[key] = body | {"id": key, "status": "UNPUBLISHED"}
        return 201, self.server.studies[key]

    def list_submissions(self, query):
        server = self.server
        if query["study"] not in server.studies:
            return refusal(404, "Not found")
        page, size = int(query.get("page", 1)), min(int(query.get("page_size", 20)), server.largest_page)
        rows = server.submissions[(page - 1) * size : page * size]
        if rows or page == 1 or server.past_the_end == "empty":
            return 200, {"results": rows}
        if server.past_the_end == "again":
            return 200, {"results": server.submissions[:size]}
        return refusal(server.past_the_end, "Invalid page.")

    def respond(self, status, content):
        with suppress(OSError):  # the client may have given up
            self.send_response(status)
            self.end_headers()
            self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())

    def log_message(self, *_):
        pass


@contextmanager
def stand_in():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/api/v1"
        server.calls, server.troubles, server.submissions, server.replies = [], [], [], {}
        server.workspaces, server.studies, server.seconds_to_write = {"lab": "GBP"}, {}, 0
        server.bonuses = {}
        server.largest_page, server.past_the_end = 100, 404  # the description leaves both open
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


class Platform:
    """What participants do on Prolific's side of a study that has been published there."""

    def __init__(self, server, key):
        self.server, self.study = server, server.studies[key]
        self.study["status"] = "ACTIVE"

    @property
    def is_full(self):
        taken = [row for row in self.server.submissions if row["status"] not in ("RETURNED", "TIMED-OUT", "REJECTED")]
        return len(taken) >= self.study["total_available_places"]

    def send_someone(self):
        """Their submission, or None if the study recruits nobody."""
        if self.study["status"] != "ACTIVE" or self.is_full:
            return None
        number = len(self.server.submissions)
        self.server.submissions.append(submission(f"{number:024x}", "ACTIVE", f"{number + 2**90:024x}"))
        return self.server.submissions[-1]

    def hand_in(self, row, code):
        row |= {"status": "AWAITING REVIEW", "study_code": code, "completed_at": "2026-01-01T10:20:00Z"}
        if self.is_full and all(row["status"] != "ACTIVE" for row in self.server.submissions):
            self.study["status"] = "AWAITING REVIEW"

    def take_back(self, row):
        row["status"] = "RETURNED"
        if self.study["status"] == "AWAITING REVIEW":
            self.study["status"] = "PAUSED"
