"""What may follow publication: the next wave, more pairs, a corrected wording and a withdrawn text."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation import extension
from annotation.analysis.second_attempt import describe_chances
from annotation.collecting import amendments
from annotation.collecting.progress import Progress
from annotation.models import Amendment, Protocol
from annotation.paying.prolific.syncing import follow_a_change
from annotation.publishing.publication import protocol_of
from annotation.reporting.tables import amendments_table
from generation.errors import UserError
from generation.models import Study
from generation.spec import MAX_TEXT_LENGTH
from ugldstudy.dashboard.common import actor, show, study_view
from ugldstudy.dashboard.numbers import WholeNumber
from ugldstudy.dashboard.planning import lessons_of


class ReasonedForm(forms.Form):
    reason = forms.CharField(max_length=amendments.MAX_REASON_LENGTH, help_text="The report and the methods list it.")

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["reason"] = self.fields.pop("reason")  # after what it is the reason for


class CorrectionForm(ReasonedForm):
    text = forms.CharField(max_length=MAX_TEXT_LENGTH, widget=forms.Textarea({"rows": 8, "dir": "auto"}))
    version = forms.IntegerField(widget=forms.HiddenInput)


class WithdrawalForm(ReasonedForm):
    pair = forms.CharField(max_length=20, help_text="As the results and pairs.csv name it, such as p017.")


class ExtensionForm(ReasonedForm):
    pairs = WholeNumber(label="Pairs to add to each comparison", min_value=1, max_value=1_000_000)


@study_view()
def next_wave(request: HttpRequest, study: Study) -> HttpResponse:
    protocol = protocol_of(study)
    if request.method != "POST":
        return show(request, study, "waves", wave=Progress(protocol.study).wave_status)
    try:
        growth = extension.open_next_wave(protocol, actor(request), request.POST.get("quote", ""))
        follow_a_change(protocol)
        messages.success(request, growth.announcement)
    except UserError as error:
        messages.error(request, str(error))
    return redirect("collect", study.name)


@study_view()
def amend(request: HttpRequest, study: Study) -> HttpResponse:
    protocol, action = protocol_of(study), request.POST.get("action", "")
    lessons = lessons_of(study)
    needed = lessons.attempt if lessons else None
    made = _forms(request, protocol, action)
    made["extension"].initial["pairs"] = needed.pairs if needed and needed.is_possible else None
    context: dict[str, Any] = {"needed": needed, "why_no_extension": Progress(study).why_no_extension}
    if (form := made.get(action)) and form.is_valid():
        try:
            if action == "withdrawal" and "confirmed" not in request.POST:
                page = amendments.find_page(protocol, form.cleaned_data["pair"], form.cleaned_data["comparison"])
                context["withdrawal"] = amendments.preview_withdrawal(protocol, page)
            elif action == "extension" and not request.POST.get("quote"):
                context["growth"], _ = extension.plan_extension(protocol, form.cleaned_data["pairs"])
                context["chances"] = lessons and describe_chances(protocol, lessons.pilots, form.cleaned_data["pairs"])
            else:
                messages.success(request, _carry_out(request, protocol, action, form.cleaned_data))
                return redirect(request.path)
        except UserError as error:
            form.add_error(None, str(error))
    corrections = [(subject.value, made[subject]) for subject in Amendment.WORDING]
    table = amendments_table(amendments.list_amendments(protocol))
    return show(request, study, "amend", forms=made, corrections=corrections, table=table, action=action, **context)


def _forms(request: HttpRequest, protocol: Protocol, action: str) -> dict[str, forms.Form]:
    def make(kind: type[forms.Form], name: str, **initial: Any) -> forms.Form:
        return kind(request.POST if action == name else None, prefix=name, initial=initial)

    version, made = protocol.amendments.count(), {}
    for subject in Amendment.WORDING:
        text = amendments.current_text(protocol, subject)
        made[subject.value] = make(CorrectionForm, subject.value, text=text, version=version)
    made["contact"].fields["text"].widget = forms.TextInput()
    made["extension"] = make(ExtensionForm, "extension")
    made["withdrawal"] = make(WithdrawalForm, "withdrawal", **{k: request.GET.get(k) for k in ("pair", "comparison")})
    names = protocol.page_sets.values_list("name", flat=True)
    made["withdrawal"].fields["comparison"] = forms.ChoiceField(choices=[(name, name) for name in names])
    made["withdrawal"].order_fields(["comparison", "pair"])
    return made


def _carry_out(request: HttpRequest, protocol: Protocol, action: str, given: dict[str, Any]) -> str:
    if action == "extension":
        growth = extension.extend(protocol, given["pairs"], given["reason"], actor(request), request.POST["quote"])
        follow_a_change(protocol)
        return growth.announcement
    if action == "withdrawal":
        page = amendments.find_page(protocol, given["pair"], given["comparison"])
        amendments.withdraw_texts(protocol, page, given["reason"], actor(request))
    else:
        if protocol.amendments.filter(subject=action, number__gt=given["version"]).exists():
            raise UserError(f"The {action} text was corrected after you opened this page. Reload it to see that.")
        amendments.correct_wording(protocol, action, given["text"], given["reason"], actor(request))
    return str(amendments.list_amendments(protocol)[-1])
