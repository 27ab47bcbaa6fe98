"""Trying one sentence: a task that goes ahead of the batches."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.db.models.functions import Now
from django.forms import model_to_dict

from generation.errors import UserError
from generation.models import Study, Task
from generation.seeds import derive_seed
from generation.steering import Steering, Variant
from generation.tasks.kinds import task_kind
from generation.tasks.orders import Order
from generation.tasks.worker import Run

KEPT_FOR = timedelta(days=1)
MAX_WAITING = 20


def queue_trial(
    study: Study, *, model: str, source: str, task: str, variant: Variant, strength: str, tau: float, sample: int
) -> Task:
    """Sample 0 is greedy. A strength with a tau of its own keeps it."""
    trials = write_trial.tasks(study)
    trials.filter(created_at__lt=Now() - KEPT_FOR).delete()
    if trials.filter(state__in=Task.OPEN).count() >= MAX_WAITING:
        raise UserError(f"{MAX_WAITING} sentences are waiting already. Check that a worker is running.")
    intensity, s = study.generation.strength_parameters(strength)
    if (own_tau := study.generation.own_tau(strength)) is not None:
        tau = own_tau
    choices = {"model": model, "source": source, "task": task, "variant": variant, "strength": strength}
    return write_trial.queue(
        study,
        model=study.language_models.get(name=model),
        choices=choices | {"tau": tau, "sample": sample},
        steering=asdict(Steering(variant, intensity, tau, s, study.generation.top_k)),
        seed=derive_seed(study.seed, "trial", source, sample) if sample else None,
    )


@task_kind("trial", Task.Priority.TRIAL)
def write_trial(run: Run, choices: dict[str, Any], steering: dict[str, Any], seed: int | None) -> list[dict[str, Any]]:
    """The baseline and the steered text. They share random numbers, so any difference is the steering's."""
    orders = [Order(choices["task"], choices["source"], own, seed) for own in (None, Steering(**steering))]
    texts = {i: text for step in run.writer().write(orders) for i, text in step.items()}
    return [
        model_to_dict(text, ["text", "finish_reason", "word_coverage", "fair_coverage"])
        | model_to_dict(text.trace, ["pieces", "token_ids", "entropies", "gates", "caused", "favourite_pieces"])
        for text in (texts[0], texts[1])
    ]
