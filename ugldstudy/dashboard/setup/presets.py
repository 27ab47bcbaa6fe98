"""The unfinished study files that new studies start from."""

from typing import Any

# With this small model, an automatic tau steers next to nothing. The taus and strengths below were seen to work.
MODEL: dict[str, Any] = {"id": "HuggingFaceTB/SmolLM2-360M-Instruct"}
TASKS = {"tasks": ["paraphrase"]}
# For paraphrases: simpler, and no worse in grammar or meaning.
CLAIM = {"questions": [{"name": "grammatical"}, {"name": "meaning"}, {"name": "simple"}], "show_source": True}
PRESETS: dict[str, dict[str, Any]] = {
    "simple": {
        "title": "Is it simpler, and no worse in grammar or meaning?",
        "lexicon": {"file": "", "inflect": True},
        "models": [MODEL | {"tau": 1.0}],
        "generation": TASKS | {"direction": "towards", "strengths": ["medium", "strong"]},
        "evaluation": CLAIM,
    },
    "jargon": {
        "title": "Is text with less jargon simpler, and no worse?",
        "lexicon": {"expert": "", "inflect": True, "exclude_frequent": 2000},
        "models": [MODEL | {"tau": 0.3}],
        "generation": TASKS | {"direction": "against", "strengths": ["soft", "strong"]},
        "evaluation": CLAIM,
    },
    "systems": {"sources": {}, "systems": [{"file": ""}, {"file": ""}]},
    "pairs": {"pairs": {}},
}
