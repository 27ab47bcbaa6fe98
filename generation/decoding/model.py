"""Finding and loading a Hugging Face causal model. No model may run code of its own."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoTokenizer,
    GenerationConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from transformers.utils import cached_file

from generation.decoding.cache import can_fork
from generation.decoding.devices import free_gpu_memory, is_out_of_memory
from generation.decoding.packed import pack_linear_layers
from generation.errors import UserError, is_device_lost

WEIGHTS_SHARE = 0.85  # of a GPU's free memory; the rest is for the batch
_NOT_FOR_TEXT = re.compile("vision|visual|audio|multi_modal")


@dataclass(frozen=True)
class ModelInfo:
    """What can be known without the weights."""

    tokenizer: PreTrainedTokenizerBase
    revision: str
    context_length: int | None


@dataclass(frozen=True)
class LoadedModel:
    model: PreTrainedModel
    end_tokens: frozenset[int]


def exact_revision(name: str, revision: str | None = None) -> str:
    """The commit that a branch, or the latest version, of a model on the Hub is at; or a folder's fingerprint."""
    with _explaining_failure(name):
        if Path(name).is_dir():
            return _fingerprint(Path(name))
        # The hub's cache keeps each file in a folder named for its commit.
        return Path(hf_hub_download(name, "config.json", revision=revision or None)).parent.name


def describe_model(name: str, revision: str | None = None) -> ModelInfo:
    """`name` is a folder or a name on the Hugging Face Hub."""
    revision = exact_revision(name, revision)
    with _explaining_failure(name):
        config = AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
        _auto_class(config)
        tokenizer = AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)
        if not tokenizer.chat_template and config.get_text_config() is not config:
            tokenizer.chat_template = _processors_template(name, revision)
    return ModelInfo(tokenizer, revision, getattr(config.get_text_config(), "max_position_embeddings", None))


def load_model(
    name: str,
    revision: str | None = None,
    dtype: str = "auto",
    device: str | None = None,
    info: ModelInfo | None = None,
) -> LoadedModel:
    """`info` saves reading the tokenizer again. Without a `device`, a model too large for one GPU spans them all."""
    target, info = torch.device(device or best_device()), info or describe_model(name, revision)
    precision = _best_dtype(target) if dtype == "auto" else getattr(torch, dtype)
    with _explaining_failure(name):
        config = AutoConfig.from_pretrained(name, revision=info.revision, trust_remote_code=False)
        placement: dict[str, Any] = {"device_map": target}
        if device is None and _needs_several_gpus(config, precision):
            room = {gpu: int(WEIGHTS_SHARE * free_gpu_memory(gpu)) for gpu in range(torch.cuda.device_count())}
            placement = {"device_map": "balanced", "max_memory": room}
        model, report = _auto_class(config).from_pretrained(
            name,
            revision=info.revision,
            dtype=precision,
            trust_remote_code=False,
            output_loading_info=True,
            **placement,
        )
        # transformers would carry on with random numbers in their place.
        if missing := sorted(key for key in report["missing_keys"] if not _NOT_FOR_TEXT.search(key)):
            raise ValueError(f"its files lack weights, such as {missing[0]}")
        if "disk" in getattr(model, "hf_device_map", {}).values():
            raise torch.OutOfMemoryError
    return adopt_model(model, info.tokenizer.eos_token_id)


def adopt_model(model: PreTrainedModel, *end_tokens: int | None) -> LoadedModel:
    """Prepare a model that is already in memory for `decode`, changing it in place."""
    declared: list[Any] = [
        model.generation_config.eos_token_id,
        getattr(model.config.get_text_config(), "eos_token_id", None),
        *end_tokens,
    ]
    ends = {token for entry in declared for token in (entry if isinstance(entry, list) else [entry])}
    model.generation_config = GenerationConfig()  # so that none of the model's own defaults leaks in
    if can_fork(model.config, length=1) and next(model.parameters()).is_cpu and model.dtype == torch.float32:
        pack_linear_layers(model)
    return LoadedModel(model.eval(), frozenset(ends - {None}))


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _auto_class(config: Any) -> Any:
    """A model that also reads images, such as Mistral 3, serves for its text side."""
    if not config.is_encoder_decoder:
        if type(config) in MODEL_FOR_CAUSAL_LM_MAPPING:
            return AutoModelForCausalLM
        if type(config) in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            return AutoModelForImageTextToText
    raise ValueError(f"its architecture, {config.model_type}, is not a causal language model")


def _needs_several_gpus(config: Any, precision: torch.dtype) -> bool:
    if torch.cuda.device_count() < 2:
        return False
    with torch.device("meta"):
        weights = _auto_class(config).from_config(config, trust_remote_code=False).num_parameters()
    return weights * precision.itemsize > WEIGHTS_SHARE * free_gpu_memory(0)


def _processors_template(name: str, revision: str) -> str | None:
    """Some multimodal models keep their chat template in a file that only their image processor reads."""
    path = cached_file(name, "chat_template.json", revision=revision, _raise_exceptions_for_missing_entries=False)
    return json.loads(Path(path).read_bytes())["chat_template"] if path else None


def _best_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.float16 if device.type == "mps" else torch.float32


def _fingerprint(folder: Path) -> str:
    """Stands in for a commit. It reads only the end of each file, since weights run to gigabytes."""
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix in (".json", ".jinja", ".safetensors", ".bin"):
            size = path.stat().st_size
            with path.open("rb") as file:
                file.seek(max(0, size - 2**20))
                digest.update(f"{path.name}:{size}:".encode() + file.read())
    return f"folder-{digest.hexdigest()[:16]}"


@contextmanager
def _explaining_failure(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub, the tokenizers and the weight readers share no base class
        if is_device_lost(error):
            raise
        if is_out_of_memory(error):
            raise UserError(
                f'The model "{name}" does not fit in this worker\'s memory. '
                "Use a smaller model or dtype, or give the worker more GPUs, as in: ugldstudy worker --gpu 0,1"
            ) from None
        reason = next((line for line in str(error).splitlines() if line.strip()), type(error).__name__)
        raise UserError(
            f'The model "{name}" could not be loaded: {reason.strip().rstrip(".")}. Check that id is a model '
            "folder or the name of a causal model on the Hugging Face Hub; a gated model also needs HF_TOKEN."
        ) from error
