from collections.abc import Iterable, Iterator, Sequence

import torch

from generation.decoding.cache import bytes_per_token, can_fork
from generation.decoding.forking import decode_forking
from generation.decoding.model import LoadedModel
from generation.decoding.padded import decode_padded
from generation.decoding.rows import Request, Result
from generation.errors import UserError

MAX_ROWS = {"cuda": 1024, "mps": 256, "cpu": 256}
PADDED_ROWS = 32
SHARED_MEMORY_BUDGET = 3 * 2**29  # for the cache where it competes with everything else on the machine
SCORE_TENSORS = 8  # vocabulary-wide float32 tensors alive for each row during a step on a GPU


def decode(
    loaded: LoadedModel, requests: Sequence[Request], lexicon: Iterable[int], batch_size: int | None = None
) -> Iterator[Result]:
    """Write a text for each request, and yield each as it ends. `lexicon` holds token ids."""
    for finished in decode_steps(loaded, requests, lexicon, batch_size):
        yield from finished


@torch.inference_mode()
def decode_steps(
    loaded: LoadedModel, requests: Sequence[Request], lexicon: Iterable[int], batch_size: int | None = None
) -> Iterator[list[Result]]:
    """Yields the texts that ended in each step, often none, so that the caller can stop in between."""
    if not requests:
        return
    lexicon_ids = torch.tensor(sorted(set(lexicon)), dtype=torch.long, device=loaded.model.device)
    loop = decode_forking if can_fork(loaded.model.config) else decode_padded
    size = min(batch_size or _batch_size(loaded, requests), len(requests))
    pending = dict(enumerate(requests))
    while pending:
        try:
            for finished in loop(loaded, [Result(*entry) for entry in pending.items()], lexicon_ids, size):
                for result in finished:
                    del pending[result.index]
                yield finished
        except torch.OutOfMemoryError:
            if size == 1:
                raise UserError(
                    "The device ran out of memory on a single text. "
                    "Lower max_new_tokens, or use a smaller model or dtype."
                ) from None
            size //= 2  # unfinished texts start again; their random streams make them the same texts


def _batch_size(loaded: LoadedModel, requests: Sequence[Request]) -> int:
    model = loaded.model
    if not can_fork(model.config):
        return PADDED_ROWS
    row = bytes_per_token(model) * max(len(request.prompt) + request.max_new_tokens for request in requests)
    budget = SHARED_MEMORY_BUDGET
    if model.device.type == "cuda":
        torch.cuda.empty_cache()  # what the last call left with the allocator counts as free
        budget = int(0.8 * torch.cuda.mem_get_info(model.device)[0])
        row += SCORE_TENSORS * 4 * model.config.vocab_size
    return max(1, min(MAX_ROWS.get(model.device.type, PADDED_ROWS), budget // row))
