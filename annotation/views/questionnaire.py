"""From the instructions to the completion code. The token in the URL is the annotator's key."""

from functools import lru_cache, wraps
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse

from annotation.analysis.looks import queue_due_look
from annotation.collecting import panel, responses, seats
from annotation.collecting.corrections import correct_page, may_correct
from annotation.collecting.page_forms import Answers, check_page, item_page, read_answers, tells_apart
from annotation.collecting.queries import find_under_way, instructions_for, shows_beginning
from annotation.design.randomisation import Item
from annotation.models import Annotator, Assignment, Protocol
from annotation.questions.base import Field
from annotation.spec import Comprehension, sign_of
from annotation.views.common import View, annotator_page, leaving, show
from annotation.views.withdrawal import gone, screened_out
from annotation.wording import fill


def with_assignment(view: View) -> View:
    @wraps(view)
    def load(request: HttpRequest, token: str, **arguments: int) -> HttpResponse:
        assignment = _find(token)
        return view(request, assignment, **arguments) if assignment else gone(request, token)

    return annotator_page(load)


def current_url(assignment: Assignment) -> str:
    return _url(assignment, *_current_step(assignment))


def _current_step(assignment: Assignment) -> tuple[str, int | None]:
    """The route, and the number that it takes."""
    annotator, spec = assignment.annotator, assignment.annotator.protocol.spec
    if not assignment.answered:  # whoever has answered a pair is past these
        if annotator.screened_out:
            return "done", None
        if annotator.intro_pages_done < len(responses.intro_pages(spec)):
            return "intro", annotator.intro_pages_done + 1
    if not assignment.finished_at:
        # Withdrawing the pages ahead can leave someone with all theirs answered. Sending the last one again finishes.
        return "page", min(assignment.answered + 1, len(assignment.items))
    if spec.ask_comment and not annotator.comment_done and not _work_left(annotator):
        return "comment", None
    return "done", None


def _work_left(annotator: Annotator) -> str:
    """In words. Empty in a crowd, and for a panelist who has none."""
    if not annotator.protocol.spec.panel or not (left := panel.work_left(panel.panelist_of(annotator))).pages:
        return ""
    return fill(annotator.protocol.words["panel_left"], pages=left.pages, minutes=left.minutes)


@with_assignment
def resume(request: HttpRequest, assignment: Assignment) -> HttpResponse:
    return _go_on(assignment)


@with_assignment
def intro(request: HttpRequest, assignment: Assignment, number: int) -> HttpResponse:
    annotator, spec = assignment.annotator, assignment.annotator.protocol.spec
    if _current_step(assignment) != ("intro", number):
        return _go_on(assignment)
    kind = responses.intro_pages(spec)[number - 1]
    if kind == "comprehension" and spec.comprehension:
        return _comprehension(request, assignment, number, spec.comprehension)
    if request.method == "POST" and (kind == "instructions" or request.POST.get("action") == "continue"):
        return _pass_intro_page(assignment, number)
    if kind == "instructions":
        return _show(request, assignment, "instructions")
    context = practice_context(
        request, annotator.protocol, number - 1, _most_texts(assignment), shows_beginning(assignment)
    )
    return to_feedback(request, context) or _show(request, assignment, "page", **context)


def to_feedback(request: HttpRequest, context: dict[str, Any]) -> HttpResponse | None:
    """Practice answers are stored nowhere, so they go into the address of the reply to them: it survives a reload."""
    if request.method != "POST":
        return None
    chosen = {field.name: field.values or "" for field in context["page"].fields()}
    return HttpResponseRedirect(f"{request.path}?{urlencode(chosen, doseq=True)}")


def practice_context(
    request: HttpRequest, protocol: Protocol, number: int, texts: int = 2, beginning: bool = False
) -> dict[str, Any]:
    spec, words = protocol.spec, protocol.words
    order = [(position + number) % texts for position in range(texts)]
    page = check_page(protocol, spec.practice[number - 1], order, beginning)
    context: dict[str, Any] = {
        "page": page,
        "title": fill(words["practice_title"], number=number, total=len(spec.practice)),
    }
    form = request.POST if request.method == "POST" else request.GET
    if form and (answers := page.read(form)):
        # Preferring the worse text is wrong too, whatever was said of it before.
        judged = [spec.questions[0], *(question for question in spec.questions if question.kind == "preference")]
        right = all(tells_apart(question, answers, order) for question in judged)
        good, bad = (page.cards[order.index(index)].label for index in (0, 1))
        # Only where high is good is the good text the one to be "rated above" the other.
        above = spec.questions[0].kind != "yes_no" and sign_of(spec.questions[0].good) > 0
        solution = fill(words["practice_better" if above else "practice_solution"], good=good, bad=bad)
        context["feedback"] = {
            "verdict": words["practice_right" if right else "practice_wrong"],
            "text": f"{solution} {spec.practice[number - 1].explanation}",
        }
    return context


def comprehension_field(check: Comprehension) -> Field:
    options = [(str(i), option) for i, option in enumerate(check.options, 1)]
    return Field("option", check.question, options, layout="stacked")


def _comprehension(request: HttpRequest, assignment: Assignment, number: int, check: Comprehension) -> HttpResponse:
    field, annotator = comprehension_field(check), assignment.annotator
    chosen = dict(field.options).get(request.POST.get("option", ""))
    if chosen == check.answer:
        return _pass_intro_page(assignment, number)
    if chosen:
        responses.fail_comprehension(annotator, 2 if request.POST.get("attempt") == "2" else 1)
        return _go_on(assignment)
    if request.method == "POST":
        return HttpResponseRedirect(f"{request.path}?unanswered")
    field.missing = "unanswered" in request.GET
    return _show(request, assignment, "comprehension", field=field, attempt=annotator.comprehension_failures + 1)


def _pass_intro_page(assignment: Assignment, number: int) -> HttpResponse:
    responses.pass_intro_page(assignment.annotator, number)
    assignment.annotator.intro_pages_done = number
    return _go_on(assignment)


@annotator_page
def page(request: HttpRequest, token: str, number: int) -> HttpResponse:
    if not (assignment := find_under_way(token) or _find(token)):
        return gone(request, token)
    protocol, total = assignment.annotator.protocol, len(assignment.items)
    begun = assignment.finished_at or _current_step(assignment)[0] == "page"
    if not begun or not 1 <= number <= min(assignment.answered + 1, total):
        return _go_on(assignment)
    item = Item(*assignment.items[number - 1])
    if request.method == "POST" and (answers := read_answers(protocol, item, request.POST)):
        return _save(assignment, number, answers, responses.read_note(protocol, request.POST))
    if assignment.finished_at and not may_correct(assignment):
        return _too_late(assignment) if request.method == "POST" else _go_on(assignment)
    shown = item_page(protocol, item, shows_beginning(assignment))
    if request.method == "POST":
        shown.read(request.POST)  # marks what is missing
        shown.note = responses.read_note(protocol, request.POST)
    elif number <= assignment.answered:
        answers, shown.note = assignment.responses.values_list("answers", "note").get(number=number)
        shown.show(answers)
    title = fill(protocol.words["progress"], number=number, total=total)
    back = _url(assignment, "page", number - 1) if number > 1 else ""
    stored = "yes" if number <= assignment.answered else "no"
    context = {"page": shown, "title": title, "number": number, "total": total, "back": back, "stored": stored}
    context |= {"code_url": _earned_code_url(assignment), "left": _work_left(assignment.annotator)}
    return _show(request, assignment, "page", **context)


def _save(assignment: Assignment, number: int, answers: Answers, note: str) -> HttpResponse:
    if not (responses.save_page(assignment, number, answers, note) or correct_page(assignment, number, answers, note)):
        return _too_late(_find(assignment.token) or assignment)
    if number < len(assignment.items):
        return HttpResponseRedirect(_url(assignment, "page", number + 1))
    queue_due_look(assignment.annotator.protocol_id)
    return HttpResponseRedirect(_url(assignment, "resume"))


def _too_late(assignment: Assignment) -> HttpResponse:
    return HttpResponseRedirect(f"{current_url(assignment)}?late")


def _earned_code_url(assignment: Assignment) -> str:
    """Whoever is in a second questionnaire can always get back to the code of their first."""
    annotator = assignment.annotator
    if annotator.protocol.spec.questionnaires_per_annotator == 1 or annotator.protocol.spec.panel:
        return ""
    earlier = annotator.assignments.filter(pk__lt=assignment.pk).first()
    return _url(earlier, "done") if earlier else ""


@with_assignment
def comment(request: HttpRequest, assignment: Assignment) -> HttpResponse:
    if request.method == "POST" and assignment.finished_at and assignment.annotator.protocol.spec.ask_comment:
        responses.save_comment(assignment.annotator, request.POST.get("comment", ""))
        queue_due_look(assignment.annotator.protocol_id)
        return HttpResponseRedirect(_url(assignment, "done"))
    if _current_step(assignment)[0] != "comment":
        return _go_on(assignment)
    return _show(request, assignment, "comment", limit=responses.MAX_COMMENT_LENGTH, **_way_back(request, assignment))


@with_assignment
def done(request: HttpRequest, assignment: Assignment) -> HttpResponse:
    annotator, protocol = assignment.annotator, assignment.annotator.protocol
    on_panel = bool(protocol.spec.panel)
    if annotator.screened_out:
        return screened_out(request, assignment)
    if not assignment.finished_at:
        return _go_on(assignment)
    if request.method == "POST":
        try:
            return _go_on(panel.go_on(panel.panelist_of(annotator)) if on_panel else seats.take_another(annotator))
        except seats.TurnedAway:
            return HttpResponseRedirect(f"{request.path}?refused")
    if on_panel:
        begun = annotator.assignments.filter(finished_at=None).exists()
        stop = "" if begun or protocol.state == Protocol.State.OPEN else protocol.words[protocol.state]
        context = {"saved": True, "left": _work_left(annotator), "stop": stop} | _way_back(request, assignment)
        return _show(request, assignment, "rest", **context)
    leave = leaving(
        protocol, annotator.platform_id, protocol.spec.platform.completion_code, id_erased=annotator.id_erased
    )
    context = leave | _way_back(request, assignment) | _more_work(request, annotator)
    return _show(request, assignment, "done", **context)


def _way_back(request: HttpRequest, assignment: Assignment) -> dict[str, Any]:
    back = _url(assignment, "page", len(assignment.items)) if may_correct(assignment) else ""
    return {"back": back, "late": "late" in request.GET}


def _more_work(request: HttpRequest, annotator: Annotator) -> dict[str, Any]:
    """The questionnaire that this person has left half done, or whether there is one to begin."""
    if begun := annotator.assignments.filter(finished_at__isnull=True).first():
        text = fill(annotator.protocol.words["another_begun"], number=begun.answered, total=len(begun.items))
        return {"under_way": {"text": text, "url": _url(begun, "resume")}}
    try:
        seats.check_room(annotator.protocol, annotator)
    except seats.TurnedAway:
        return {"refused": "refused" in request.GET}
    return {"another": True}


def _most_texts(assignment: Assignment) -> int:
    return max(len(Item(*item).order) for item in assignment.items)


def _find(token: str) -> Assignment | None:
    return Assignment.objects.select_related("annotator__protocol").filter(token=token).first()


def _url(assignment: Assignment, route: str, number: int | None = None) -> str:
    return _reverse(route, assignment.token, number)


@lru_cache(maxsize=10_000)  # a step needs three addresses, and the next step two of them again
def _reverse(route: str, token: str, number: int | None) -> str:
    return reverse(f"annotator:{route}", args=[token, number] if number else [token])


def _go_on(assignment: Assignment) -> HttpResponse:
    return HttpResponseRedirect(current_url(assignment))


def _show(request: HttpRequest, assignment: Assignment, template: str, **context: Any) -> HttpResponse:
    context |= {"withdraw_url": _url(assignment, "withdraw"), "instructions": instructions_for(assignment)}
    return show(request, assignment.annotator.protocol, template, **context)
