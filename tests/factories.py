"""Studies for tests, made the way that the create command makes them."""

import httpx
from django.core import signals
from django.core.handlers.wsgi import WSGIHandler
from django.db import close_old_connections

from annotation.publishing.publication import publish
from generation.inputs.files.inputs import files_beside
from generation.models import Text, Trace
from tests.annotators import Person
from tests.support import ROOT
from ugldstudy.studies.creation import prepare_study, store_study
from ugldstudy.studies.study_file import check_study_file

SENTENCES = [
    f"The {thing} was {state} in the end." for thing in ("bridge", "house", "boat") for state in ("built", "sold")
]
WORDS = ["the", "house", "water", "good", "people", "make", "go", "time", "day", "old", "small", "big"]


def pair_rows(count, comparison="plain"):
    """The baseline is bad in every fourth pair, and the treatment in every second."""
    return [
        {
            "comparison": comparison,
            "source": f"Source {comparison} {i}",
            "baseline": f"Alpha {comparison[0]}{i}" + " BAD" * (i % 4 == 0),
            "treatment": f"Omega {comparison[0]}{i}" + " BAD" * (i % 2 == 0),
        }
        for i in range(count)
    ]


def model_study_data(model, name="tiny", tau=1.0, **generation):
    return {
        "name": name,
        "sources": {"texts": SENTENCES},
        "lexicon": {"words": WORDS},
        "models": [{"name": "m", "id": str(model), "tau": tau}],
        "generation": {"max_new_tokens": 6} | generation,
        "evaluation": {"gold": []},
    }


def without_gold(data):
    """Most tests count pages, or answer by a text's words. `gold=None` brings the automatic pairs back."""
    return data | {"evaluation": {"gold": []} | data.get("evaluation", {})}


def make_study(data, owner=None):
    data = without_gold(data)
    return store_study(prepare_study(check_study_file(data), files_beside(ROOT)), "test", owner)


def plant_text(condition, source, text, *, run=1, finish_reason="stop", word_coverage=None, **figures):
    """As if a model had written it. `figures` are those of its trace."""
    written = Text.objects.create(
        system=condition.system,
        source=source,
        run=run,
        text=text,
        finish_reason=finish_reason,
        **dict.fromkeys(("word_coverage", "other_coverage", "fair_coverage"), word_coverage),
    )
    steps = dict.fromkeys(["prompt_token_ids", "token_ids", "pieces", "entropies", "gates"], ())
    Trace.objects.create(text=written, settings={}, **steps, **figures)


def pairs_study(rows=4, name="pairs", language="en", owner=None, **evaluation):
    rows = pair_rows(rows) if isinstance(rows, int) else rows
    return make_study({"name": name, "language": language, "pairs": {"rows": rows}, "evaluation": evaluation}, owner)


def systems_data(count=20, **evaluation):
    """Three imported systems. "plain" is bad for every fifth source, "steered" for every second, "human" never."""

    def texts(word, period):
        return [f"{word} text {i}" + (" BAD" if period and i % period == 0 else "") for i in range(count)]

    systems = {"plain": texts("Alpha", 5), "steered": texts("Omega", 2), "human": texts("Kappa", 0)}
    return {
        "name": "systems",
        "sources": {"texts": [f"Source text {i}" for i in range(count)]},
        "systems": [{"name": name, "texts": own} for name, own in systems.items()],
        "evaluation": {"gold": []} | evaluation,
    }


def systems_study(*arguments, **options):
    return make_study(systems_data(*arguments, **options))


def published(*arguments, **options):
    return publish(pairs_study(*arguments, **options), "test")


class InProcess(httpx.WSGITransport):
    """All of Django, CSRF checks too, without a socket. The test keeps its database connection."""

    def __init__(self):
        super().__init__(app=WSGIHandler())

    def handle_request(self, request):
        for signal in (signals.request_started, signals.request_finished):
            signal.disconnect(close_old_connections)  # each time, since Django's test client connects it again
        return super().handle_request(request)


def person(protocol, pid=None, session=None):
    return Person(protocol.link, pid, session, InProcess())


def fill_seats(protocol, count, **options):
    return [person(protocol, f"rater{i}").start().finish(**options) for i in range(count)]
