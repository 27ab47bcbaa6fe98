"""Trying one sentence: a job that goes ahead of the bulk work."""

from dataclasses import asdict
from datetime import timedelta

from django.db.models.functions import Now

from generation.errors import UserError
from generation.models import Job, Study, Trial, TrialChoices
from generation.seeds import derive_seed
from generation.steering import Steering, Variant
from generation.tasks.broker import wake_workers

KEPT_FOR = timedelta(days=1)
MAX_WAITING = 20


def queue_trial(
    study: Study, *, model: str, source: str, task: str, variant: Variant, strength: str, tau: float, sample: int
) -> Job:
    """Sample 0 is greedy. A strength with a tau of its own keeps it."""
    trials = Job.objects.filter(model__study=study, trial__isnull=False)
    trials.filter(created_at__lt=Now() - KEPT_FOR).delete()
    if trials.filter(state__in=Job.OPEN).count() >= MAX_WAITING:
        raise UserError(f"{MAX_WAITING} sentences are waiting already. Check that a worker is running.")
    intensity, s = study.generation.strength_parameters(strength)
    if (own_tau := study.generation.own_tau(strength)) is not None:
        tau = own_tau
    trial = Trial(
        choices=TrialChoices(
            model=model, source=source, task=task, variant=variant, strength=strength, tau=tau, sample=sample
        ),
        steering=asdict(Steering(variant, intensity, tau, s, study.generation.top_k)),
        seed=derive_seed(study.seed, "trial", source, sample) if sample else None,
    )
    job = Job.objects.create(model=study.language_models.get(name=model), trial=trial)
    wake_workers()
    return job
