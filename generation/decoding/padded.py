"""The decode loop for architectures whose cache cannot fork: left-padded batches in their own `generate()`."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from generation.decoding.devices import upload, without_cudnn_attention
from generation.decoding.model import LoadedModel
from generation.decoding.rows import Result, extend
from generation.decoding.targets import Targets


def decode_padded(loaded: LoadedModel, rows: Sequence[Result], targets: Targets, size: int) -> Iterator[list[Result]]:
    by_length = sorted(rows, key=lambda row: len(row.request.prompt))
    for start in range(0, len(by_length), size):
        batch = by_length[start : start + size]
        with without_cudnn_attention():
            _generate(loaded, batch, targets)
        yield batch


def _generate(loaded: LoadedModel, rows: Sequence[Result], targets: Targets) -> None:
    def force_our_choice(_: Tensor, logits: Tensor) -> Tensor:
        live = [i for i, row in enumerate(rows) if not row.finish_reason]
        if live:
            extend([rows[i] for i in live], logits, live, targets, loaded.end_tokens)
        chosen = upload([[0 if row.finish_reason else row.token_ids[-1]] for row in rows], logits.device)
        return torch.full_like(logits, -torch.inf).scatter_(1, chosen, 0.0)

    def finished(input_ids: Tensor, *_: object, **__: object) -> Tensor:
        return upload([bool(row.finish_reason) for row in rows], input_ids.device, torch.bool)

    prompts = [row.request.prompt for row in rows]
    width, device = max(map(len, prompts)), loaded.model.device
    loaded.model.generate(
        input_ids=upload([[0] * (width - len(p)) + list(p) for p in prompts], device),
        attention_mask=upload([[0] * (width - len(p)) + [1] * len(p) for p in prompts], device),
        max_new_tokens=max(row.request.max_new_tokens for row in rows),
        do_sample=False,
        logits_processor=[force_our_choice],
        stopping_criteria=[finished],
    )
