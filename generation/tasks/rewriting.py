"""Rewriting sentences from outside a study with one of its conditions."""

from typing import Any

from generation.models import Condition, Task, Text
from generation.scoring.scores import prompting_of
from generation.scoring.trimming import trim
from generation.spec import Trim
from generation.tasks.batches import BATCH_TEXTS
from generation.tasks.kinds import task_kind
from generation.tasks.leases import renew
from generation.tasks.orders import order_for
from generation.tasks.worker import Run


@task_kind("rewrite", Task.Priority.MEASURING)
def rewrite(run: Run, system: str, condition: int, sources: list[str], rule: list[Trim]) -> list[dict[str, Any]]:
    """A record for each source, in their order. Finished batches are kept in the result, in case the worker dies."""
    setting, prompting = Condition.objects.get(pk=condition), prompting_of(run.study)
    records: list[dict[str, Any]] = run.task.result or []
    run.progress(len(records), len(sources), "Loading the model; its first use downloads it")
    writer = run.writer()
    for start in range(len(records), len(sources), BATCH_TEXTS):
        batch, texts = sources[start : start + BATCH_TEXTS], dict[int, Text]()
        for finished in writer.write([order_for(writer.model, setting, source) for source in batch]):
            texts |= finished
            run.progress(start + len(texts), len(sources), f"{start + len(texts):,} of {len(sources):,} texts")
        for place, source in enumerate(batch):
            raw, cut_off = texts[place].text, bool(texts[place].cut_off)
            text = trim(source, raw, rule, prompting, continues=setting.task == "continue", cut_off=cut_off).text
            records.append({"source": source, "text": text, "raw": raw, "finish_reason": texts[place].finish_reason})
        with run.storing(for_good=True):
            renew(run.task, result=records)
    return records
