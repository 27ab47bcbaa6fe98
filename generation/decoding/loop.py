from collections.abc import Iterable, Iterator, Sequence

import torch

from generation.decoding.cache import bytes_per_token, can_fork, layer_devices
from generation.decoding.devices import free_gpu_memory, is_out_of_memory
from generation.decoding.forking import decode_forking
from generation.decoding.model import LoadedModel
from generation.decoding.padded import decode_padded
from generation.decoding.rows import Request, Result
from generation.decoding.targets import Targets
from generation.errors import UserError

MAX_ROWS = {"cuda": 1024, "mps": 256, "cpu": 768}
UNSIZED_ROWS = 32  # for a model whose configuration does not give its size
SHARED_MEMORY_BUDGET = 3 * 2**29  # for the cache where it competes with everything else on the machine
SCORE_TENSORS = 12  # vocabulary-wide float32 tensors alive for each row during a step on a GPU
ACTIVATIONS = 16  # vectors of the hidden size alive for each token while a prompt is read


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
    targets = Targets(lexicon, (request.spared for request in requests))
    forks = can_fork(loaded.model.config, max(len(request.prompt) + request.max_new_tokens for request in requests))
    loop = decode_forking if forks else decode_padded
    size = min(batch_size or _batch_size(loaded, requests, forks), len(requests))
    pending = dict(enumerate(requests))
    while pending:
        try:
            for finished in loop(loaded, [Result(*entry) for entry in pending.items()], targets, size):
                for result in finished:
                    del pending[result.index]
                yield finished
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if size == 1:
                raise UserError(
                    "The device ran out of memory on a single text. "
                    "Lower max_new_tokens, or use a smaller model or dtype."
                ) from None
            size //= 2  # unfinished texts start again; their random streams make them the same texts
        torch.cuda.empty_cache()  # cuBLAS and the driver cannot use what torch's allocator holds on to


def _batch_size(loaded: LoadedModel, requests: Sequence[Request], forks: bool) -> int:
    model, prompts = loaded.model, {request.prompt for request in requests}
    config, longest = model.config.get_text_config(), max(map(len, prompts))
    if not hasattr(config, "hidden_size"):
        return UNSIZED_ROWS
    prompt = bytes_per_token(model) * longest
    row = bytes_per_token(model) * max(request.max_new_tokens for request in requests)
    budget = SHARED_MEMORY_BUDGET
    if model.device.type == "cuda":
        devices = layer_devices(model)  # each holds its layers' share of the cache
        budget = int(0.8 * min(free_gpu_memory(d) * len(devices) / devices.count(d) for d in set(devices)))
        row += SCORE_TENSORS * 4 * config.vocab_size * len(set(devices))
    else:
        row += 4 * config.vocab_size  # its logits, which a small model may have as many of as cached numbers
    if forks:  # either every row has a prompt of its own, or all the prompts fit
        rows = max(budget // (row + prompt), (budget - len(prompts) * prompt) // row)
    else:
        rows = budget // (row + prompt + ACTIVATIONS * config.hidden_size * model.dtype.itemsize * longest)
    return max(1, min(MAX_ROWS.get(model.device.type, MAX_ROWS["cpu"]), rows))
