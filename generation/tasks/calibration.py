"""Choosing tau from the baseline's entropy, as in the paper's Figure 1."""

from itertools import chain

import numpy as np
from django.db.models import QuerySet

from generation.models import LanguageModel, Task, Trace


def baseline_traces(model: LanguageModel) -> QuerySet[Trace]:
    return Trace.objects.filter(text__system__condition__model=model, text__system__condition__variant="")


def baseline_entropies(model: LanguageModel) -> np.ndarray:
    steps = baseline_traces(model).values_list("entropies", flat=True)
    return np.fromiter(chain.from_iterable(steps.iterator(chunk_size=500)), dtype=np.float64)


def calibrate_waiting_models() -> None:
    """Set tau wherever steered batches wait for it and the baseline is complete. Any worker may, any time."""
    waiting = Task.objects.filter(state=Task.State.QUEUED, waits_for=Task.Wait.TAU, model__tau__isnull=True)
    for model in LanguageModel.objects.filter(pk__in=waiting.values("model")):
        states = set(model.tasks.filter(priority=Task.Priority.WRITING, waits_for="").values_list("state", flat=True))
        if not states.isdisjoint(Task.OPEN):
            continue
        if states <= {Task.State.DONE}:
            spec = model.study.generation
            tau = min(float(np.quantile(baseline_entropies(model), 1 - spec.tau_share)), spec.tau_max)
            LanguageModel.objects.filter(pk=model.pk, tau__isnull=True).update(tau=tau)
        else:
            waiting.filter(model=model).update(state=Task.State.CANCELLED)  # the baseline's failure is the news
