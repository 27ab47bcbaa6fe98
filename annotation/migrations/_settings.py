"""What an unwritten setting meant while studies were stored with a format. Only migration 0008 reads this."""

from typing import Any

Settings = dict[str, Any]

FIRST: dict[str, Settings] = {
    "SourcesSpec": {
        "file": None,
        "column": None,
        "header": None,
        "sheet": None,
        "split": "lines",
        "min_words": 1,
        "max_words": None,
        "sample": None,
    },
    "LexiconSpec": {
        "file": None,
        "words": None,
        "frequent": None,
        "expert": None,
        "lay": None,
        "size": 1000,
        "column": None,
        "header": None,
        "sheet": None,
        "keep": {},
        "exclude": [],
        "exclude_frequent": 0,
        "inflect": False,
        "forms": None,
        "tokens": "pieces",
    },
    "ModelSpec": {"revision": None, "tau": "auto", "dtype": "auto"},
    "StrengthSpec": {"alpha": None, "lambda": None, "s": 0.3, "tau": None},
    "ScoringSpec": {"model": None, "revision": None},
    "GenerationSpec": {
        "direction": "towards",
        "tasks": ["paraphrase"],
        "decoding": ["nucleus"],
        "variants": [],
        "strengths": ["soft", "strong"],
        "custom_strengths": {},
        "controls": [],
        "runs": 1,
        "max_new_tokens": 128,
        "top_p": 0.9,
        "temperature": 1.0,
        "top_k": 16,
        "tau_share": 0.3333333333333333,
        "paired_sampling": False,
        "prompts": {},
        "control_instruction": None,
        "system_prompt": None,
    },
    "PairsSpec": {"file": None, "files": None, "header": None, "sheet": None, "columns": {}},
    "Question": {
        "kind": "yes_no",
        "text": None,
        "points": 5,
        "low": "",
        "high": "",
        "tie": False,
        "margin": None,
        "goal": None,
    },
    "KnownPair": {"source": "", "explanation": "", "others": []},
    "ComparisonSpec": {"strength": ""},
    "Pay": {"hourly": 9.0, "currency": "GBP", "minutes": None, "fee": 0.428, "vat": 0.2},
    "Platform": {
        "id_parameter": "PROLIFIC_PID",
        "session_parameter": "SESSION_ID",
        "return_url": "https://app.prolific.com/submissions/complete?cc={code}",
        "completion_code": None,
        "no_consent_code": None,
        "return_code": None,
    },
    "EvaluationSpec": {
        "decoding": None,
        "variant": None,
        "strengths": None,
        "comparisons": None,
        "systems": None,
        "contrasts": "reference",
        "layout": "pairs",
        "pairs": None,
        "questionnaire_size": 25,
        "raters": 5,
        "overlap": 0,
        "looks": 1,
        "measure": "majority",
        "margin": 0.1,
        "trim": [],
        "counterbalance": False,
        "seat_timeout_minutes": 30,
        "questionnaires_per_annotator": 1,
        "questions": [{"name": "grammatical"}],
        "show_source": False,
        "show_beginning": False,
        "consent": None,
        "keep_id_on_withdrawal": False,
        "instructions": None,
        "contact": "",
        "ask_comment": True,
        "ask_note": False,
        "wording": {},
        "practice": [],
        "comprehension": None,
        "attention_checks": 0,
        "gold": [],
        "allowed_attention_failures": None,
        "allowed_gold_failures": None,
        "pay": {},
        "platform": {},
        "attention_question": None,
    },
}
SECOND_EVALUATION: Settings = {"show_beginning": True, "keep_id_on_withdrawal": True}


def whole_evaluation(given: Settings, format: int) -> Settings:
    whole = FIRST["EvaluationSpec"] | (SECOND_EVALUATION if format > 1 else {}) | given
    for key, section in (("pay", "Pay"), ("platform", "Platform")):
        whole[key] = FIRST[section] | whole[key]
    lists = {"questions": "Question", "practice": "KnownPair", "gold": "KnownPair", "comparisons": "ComparisonSpec"}
    for key, section in lists.items():
        whole[key] = whole[key] and [FIRST[section] | entry for entry in whole[key]]
    return whole


def whole_study(given: Settings, format: int) -> Settings:
    whole: Settings = {"scoring": {}} | given | {"evaluation": whole_evaluation(given.get("evaluation", {}), format)}
    for key in whole.keys() & {"sources", "lexicon", "generation", "scoring", "pairs"}:
        whole[key] = FIRST[f"{key.capitalize()}Spec"] | whole[key]
    if "models" in whole:
        whole["models"] = [FIRST["ModelSpec"] | model for model in whole["models"]]
    if "generation" in whole:
        strengths = whole["generation"]["custom_strengths"].items()
        whole["generation"]["custom_strengths"] = {name: FIRST["StrengthSpec"] | own for name, own in strengths}
    return whole
