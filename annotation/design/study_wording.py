"""Which entries of the wording a study shows, and what they say once its own settings are filled in."""

import math
import re

from annotation.questions.question_text import question_text
from annotation.spec import BUILT_IN_QUESTIONS, EvaluationSpec, Question
from annotation.wording import LANGUAGES, catalogue, fill
from generation.inputs.frequency import commonest
from generation.inputs.word_count import find_words
from generation.models import Study
from generation.presentation.messages import FileOnly, Message

FUNCTION_WORDS = 200  # a language's commonest words, which are no name for a text: "Is {n} correct?"
CROWD_ONLY = (
    *("completion_code", "hand_in_code", "keep_code", "other_code", "return_", "full", "no_pay", "please_return"),
    *("elsewhere", "busy", "withdraw_unfinished", "withdraw_finished", "withdraw_code_only", "withdrawn_before"),
)
LIKE_ENGLISH = {"no", "source_label", "text_label_general"}  # as No, Original and Text are in many languages


def study_wording(study: Study, spec: EvaluationSpec, pairs: int, minutes: float) -> dict[str, str]:
    """What publishing freezes. `pairs` is the size of the longest questionnaire."""
    language = study.language
    words = _words(study, spec)
    consent = spec.consent or words["consent"]
    if spec.keep_id_on_withdrawal or spec.panel:
        consent = f"{consent.rstrip()}\n\n{words['withdrawal_keeps']}\n"
    pages = pairs + spec.gold_pages + spec.attention_checks
    return words | {
        "text_label": text_label(study, spec),
        "language": language if language in LANGUAGES or "next" in spec.wording else "en",
        "consent": fill(consent, pairs=pages, unit=words[_variant(spec, "unit")], minutes=math.ceil(minutes)),
        "instructions": spec.instructions or words[_variant(spec, "instructions")],
        "progress": words[_variant(spec, "progress")],
        "saving_note": fill(words["saving_note"], minutes=f"{spec.seat_timeout_minutes:g}"),
        "contact": fill(words["contact"], contact=spec.contact) if spec.contact else "",
    }


def _words(study: Study, spec: EvaluationSpec) -> dict[str, str]:
    words = catalogue(study.language) | spec.wording
    return words | {key: words[suited] for key, suited in _stand_ins(spec).items()}


def _stand_ins(spec: EvaluationSpec) -> dict[str, str]:
    """By entry, the one that takes its place for a panel or for long texts, unless only the plain one was replaced."""
    endings = ["_panel"] * bool(spec.panel) + ["_long"] * bool(spec.long_texts)
    both = ((key.removesuffix(end), key) for end in endings for key in catalogue("en") if key.endswith(end))
    return {key: suited for key, suited in both if suited in spec.wording or key not in spec.wording}


def _variant(spec: EvaluationSpec, key: str) -> str:
    """The entry that suits this design, unless the study has replaced the plain one only."""
    if spec.layout == "together":
        suited = f"{key}_together"
    elif key == "instructions" and spec.questions != [Question(name="grammatical")]:
        suited = "instructions_general"
    else:
        return key
    return key if key in spec.wording and suited not in spec.wording else suited


def text_label(study: Study, spec: EvaluationSpec) -> str:
    """What stands over each text: whatever the questions call it."""
    words = _words(study, spec)
    sentence, general = words["text_label"], words["text_label_general"]
    if "text_label" in spec.wording and "text_label_general" not in spec.wording:
        return sentence
    names = list(_names_for_texts(study, spec).values())
    if not names:
        noun = _noun(sentence)
        return sentence if any(noun in question_text(q, words).casefold() for q in spec.questions) else general
    for label in (sentence, general):
        if any(_same_noun(name, label) for name in names):
            return label
    return names[0][0].upper() + names[0][1:]


def wording_warnings(study: Study, spec: EvaluationSpec) -> list[str]:
    label = text_label(study, spec)
    warnings = [
        f'The question "{question}" speaks of “{fill(name, n=1)}”, but the text is headed “{fill(label, n=1)}”. '
        "Use one word in all the questions, and in wording.text_label if you set it."
        for question, name in _names_for_texts(study, spec).items()
        if not _same_noun(name, label)
    ]
    if english := still_in_english(study, spec):
        extent = f"These entries of the pages will be in English: {', '.join(english)}."
        warnings.append(
            Message(
                extent if spec.wording else "The pages will be in English.",
                f' Translate them into "{study.language}".',
                FileOnly(f" Run: ugldstudy wording {study.name}"),
            )
        )
    return warnings


def still_in_english(study: Study, spec: EvaluationSpec) -> list[str]:
    if study.language in LANGUAGES:
        return []
    english = catalogue("en")
    left = [key for key in keys_in_use(spec) if spec.wording.get(key, english[key]).split() == english[key].split()]
    return left if set(left) - LIKE_ENGLISH else []


def keys_in_use(spec: EvaluationSpec) -> list[str]:
    """The entries that someone in this study may come to read."""
    built_in = {question.name for question in spec.questions if not question.text}
    needed = {  # by how the keys begin
        **{f"{name}_": name in built_in for name in BUILT_IN_QUESTIONS},
        "slider_": any(question.kind == "slider" for question in spec.questions),
        "marks_": any(question.kind == "marks" for question in spec.questions),
        "tie": any(question.tie for question in spec.questions),
        "note_": spec.ask_note,
        "source_": spec.show_source,
        "attention_": spec.attention_checks,
        "gold_": spec.gold is None,
        "practice_": spec.practice,
        "comprehension_": spec.comprehension,
        "screened_out": spec.comprehension,
        "comment_": spec.ask_comment,
        **dict.fromkeys(("another_", "no_other"), spec.questionnaires_per_annotator > 1 and not spec.panel),
        **dict.fromkeys(CROWD_ONLY, not spec.panel),
        "panel_": spec.panel,
    }
    unused = tuple(start for start, is_needed in needed.items() if not is_needed)
    english = catalogue("en")
    suited = {_variant(spec, key) for key in ("instructions", "progress", "unit")}
    passed_over = {key for key in english if re.fullmatch("(instructions|progress|unit)(_general|_together)?", key)}
    passed_over -= suited
    stand_ins = _stand_ins(spec)
    passed_over |= {key for key in english if key.endswith(("_panel", "_long"))} - {*stand_ins.values()} | {*stand_ins}
    if spec.consent:
        passed_over |= {"consent", "consent_panel", _variant(spec, "unit")}
    if spec.instructions:
        passed_over.add(_variant(spec, "instructions"))
    return [key for key in english if not key.startswith(unused) and key not in passed_over]


def _names_for_texts(study: Study, spec: EvaluationSpec) -> dict[str, str]:
    """By question: "summary {n}" from "Is summary {n} clear?"."""
    words, names = _words(study, spec), {}
    for question in spec.questions:
        before, placeholder, _ = question_text(question, words).partition("{n}")
        noun = "".join(find_words(before)[-1:])
        if not (placeholder and noun and before.rstrip().endswith(noun)):
            continue
        known = any(_same_noun(noun, words[key]) for key in ("text_label", "text_label_general"))
        if known or noun.casefold() not in commonest(study.language, FUNCTION_WORDS):
            names[question.name] = before[before.rindex(noun) :] + placeholder
    return names


def _same_noun(name: str, label: str) -> bool:
    """An ending does not count, as in "des Satzes 1"."""
    return _noun(name).startswith(_noun(label))


def _noun(label: str) -> str:
    return label.replace("{n}", "").strip().casefold()
