"""Prolific's REST API, as far as we use it. Nothing here can publish, reject or pay a bonus."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, TypeVar

import httpx
from django.conf import settings
from pydantic import BaseModel, Field, ValidationError

from generation.errors import UserError
from generation.presentation.tables import printable

ATTEMPTS = 4
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 30.0
TIMEOUT_SECONDS = 20.0
MAX_PAGES, PAGE_SIZE = 2_000, 100
ID_PATTERN = r"^[A-Za-z0-9_-]{1,100}$"  # safe in a path


class PastTheEnd(UserError):
    """Prolific answers 400 or 404 for what does not exist, such as a page after the last one."""


# The parts of Prolific's replies that we read.
class Item(BaseModel):
    id: str = Field(pattern=ID_PATTERN)
    title: str = ""


class Study(Item):
    external_study_url: str | None = None
    reward: float | None = None
    status: str = ""
    total_available_places: int = 0

    def leads_to(self, token: str) -> bool:
        return token in (self.external_study_url or "")


class Submission(Item):
    participant_id: str | None
    status: str
    completed_at: datetime | None = None
    study_code: str | None = None
    return_requested: datetime | None = None


class Bonuses(BaseModel):
    """Only a submission's own address has them."""

    bonus_payments: list[float] | None = None  # in pence or cents


class Price(BaseModel):
    total_cost: float  # in pence or cents, with the account's fee and VAT


class Balance(BaseModel):
    currency_code: str


class Filter(BaseModel):
    filter_id: str = ""
    choices: Any = None


class _Listing(BaseModel):
    results: list[Any]


Reply = TypeVar("Reply", bound=BaseModel)
Row = TypeVar("Row", bound=Item)


def read(shape: type[Reply], content: object) -> Reply:
    try:
        return shape.model_validate(content)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"])) or "content"
        raise UserError(f"Prolific's reply is not as its documentation says: it has no usable {place}.") from None


def listed(shape: type[Reply], path: str, **query: str | int) -> list[Reply]:
    return [read(shape, row) for row in read(_Listing, call("GET", path, None, **query)).results]


def call(method: str, path: str, body: dict[str, Any] | None = None, **query: str | int) -> Any:
    """A write is repeated only after a 429, since after a time-out it may already have happened."""
    if not settings.PROLIFIC_TOKEN:
        raise UserError("This needs a Prolific API token. Set UGLDSTUDY_PROLIFIC_TOKEN and start again.")
    for attempt in range(1, ATTEMPTS + 1):
        wait = FIRST_WAIT_SECONDS * 2 ** (attempt - 1)
        try:
            response = httpx.request(
                method,
                f"{settings.PROLIFIC_URL}/{path}",
                json=body,
                params=query,
                headers={"Authorization": f"Token {settings.PROLIFIC_TOKEN}"},
                timeout=TIMEOUT_SECONDS,
            )
        except httpx.RequestError as error:
            trouble, repeatable = f"did not answer ({type(error).__name__})", method == "GET"
        else:
            if response.status_code != 429 and not response.is_server_error:
                return _content(response)
            trouble, repeatable = (
                f"is busy (status {response.status_code})",
                method == "GET" or response.status_code == 429,
            )
            if (asked := response.headers.get("Retry-After", "")).isdecimal():
                wait = min(float(asked), LONGEST_WAIT_SECONDS)
        if not repeatable:
            raise UserError(f"Prolific {trouble}. It may have carried out the request: look there before trying again.")
        if attempt < ATTEMPTS:
            time.sleep(wait)
    raise UserError(f"Prolific {trouble}. Try again in a minute.")


def study(study_id: str) -> Study:
    return read(Study, call("GET", f"studies/{study_id}/"))


def submissions(study_id: str) -> Iterator[Submission]:
    query = {"study": study_id, "ordering": "started_at", "page_size": PAGE_SIZE}
    return _every(Submission, "submissions/", lambda page, _: query | {"page": page})


def items(path: str) -> Iterator[Item]:
    """Workspaces or projects. The description names no paging for them, but Prolific's own client sends these."""
    return _every(Item, path, lambda _, seen: {"limit": PAGE_SIZE, "offset": seen})


def _every(shape: type[Row], path: str, query: Callable[[int, int], dict[str, Any]]) -> Iterator[Row]:
    """The description promises no link to the next page and no page size, so pages are read until one adds nothing."""
    seen: set[str] = set()
    for page in range(1, MAX_PAGES + 1):
        try:
            rows = listed(shape, path, **query(page, len(seen)))
        except PastTheEnd:
            if page == 1:
                raise
            return
        if not (new := [row for row in rows if row.id not in seen]):
            return
        seen.update(row.id for row in new)
        yield from new
    raise UserError(f"Prolific lists more than {MAX_PAGES:,} pages, which is past our limit.")


def _content(response: httpx.Response) -> Any:
    try:
        content = response.json()
    except ValueError:
        content = None
    if response.is_success and (content is not None or response.request.method != "GET"):
        return content
    if response.status_code in (401, 403):
        raise UserError("Prolific refused the API token. Check UGLDSTUDY_PROLIFIC_TOKEN.")
    problem = content.get("error", content) if isinstance(content, dict) else content
    detail = problem.get("detail") or problem.get("message") or problem if isinstance(problem, dict) else problem
    text = str(detail or "no reason given").replace(settings.PROLIFIC_TOKEN, "[token]")[:500]
    error = PastTheEnd if response.status_code in (400, 404) else UserError
    raise error(f"Prolific refused the request (status {response.status_code}): {printable(text)}")
