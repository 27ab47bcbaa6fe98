"""From a study's rows to requests for the decode loop, and from results to texts."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Self

import torch
from huggingface_hub.utils import disable_progress_bars
from transformers.utils import logging as transformers_logging

from generation.decoding.cache import layer_devices
from generation.decoding.chat import check_answers_directly
from generation.decoding.hardware import describe_gpus, usable_device
from generation.decoding.loop import decode_steps
from generation.decoding.model import LoadedModel, ModelInfo, describe_model, exact_revision, load_model
from generation.decoding.rows import Request, Result
from generation.decoding.tokens import decode_text, token_pieces
from generation.errors import UserError
from generation.inputs.words import WordMatcher
from generation.models import PROMPT_CONTROL, Condition, LanguageModel, Source, Text, Trace
from generation.seeds import derive_seed
from generation.steering import Steering
from generation.tasks.tokenizer import FITTED_FIELDS, fit_tokenizer, prompt_tokens, token_coverage
from generation.version import __version__


@dataclass(frozen=True)
class Engine:
    """A model in memory."""

    location: str
    dtype: str
    info: ModelInfo
    loaded: LoadedModel

    @classmethod
    def open(cls, model: LanguageModel) -> Self:
        transformers_logging.disable_progress_bar()
        disable_progress_bars()
        if usable_device() == "cpu":  # that call says why, if a GPU is there but cannot be used
            # Packing can reuse the plain weights' memory only if this thread was the one to allocate it.
            os.environ.setdefault("HF_DEACTIVATE_ASYNC_LOAD", "1")
        info = describe_model(model.location, model.revision or None)
        return cls(model.location, model.dtype, info, load_model(model.location, dtype=model.dtype, info=info))

    def serves(self, model: LanguageModel) -> bool:
        if (self.location, self.dtype) != (model.location, model.dtype):
            return False
        if model.revision == self.info.revision:
            return True
        # A branch, or no revision at all, means what it points to now: not whatever an earlier study pinned.
        return model.lexicon_tokens is None and exact_revision(model.location, model.revision) == self.info.revision

    @property
    def device(self) -> str:
        devices = sorted(set(layer_devices(self.loaded.model)), key=str)
        if devices[0].type != "cuda":
            return devices[0].type
        return describe_gpus([torch.cuda.get_device_name(device) for device in devices])


class Writer:
    """Writes texts for one model of one study."""

    def __init__(self, model: LanguageModel, engine: Engine) -> None:
        self.model, self.engine, self.study = model, engine, model.study
        forms = self.study.lexicon.all_forms
        if model.lexicon_tokens is None:
            fit_tokenizer(model, engine.info, forms, [source.text for source in self.study.sources.all()])
            model.save(update_fields=FITTED_FIELDS)
        if model.revision != engine.info.revision:
            raise UserError(
                f"The files of {model.location} have changed since this study first used them. "
                "Put the old files back, or make a new study."
            )
        self.lexicon, self.words = set(model.lexicon_tokens or []), WordMatcher(forms)
        self.provenance = {
            "revision": model.revision,
            "dtype": str(engine.loaded.model.dtype).removeprefix("torch."),
            "device": engine.device,
            "versions": {"ugldstudy": __version__} | {name: version(name) for name in ("torch", "transformers")},
        }

    def write_missing(self, condition_ids: list[int], source_ids: list[int]) -> Iterator[list[Text]]:
        """Yields, unsaved, the texts that ended in each step."""
        conditions = Condition.objects.filter(id__in=condition_ids).select_related("system")
        sources = Source.objects.filter(id__in=source_ids)
        stored = Text.objects.filter(system__condition__in=conditions, source__in=sources)
        written = set(stored.values_list("system__condition", "source", "run"))
        cells = [
            (condition, source, run)
            for source in sources
            for condition in conditions
            for run in range(1, condition.runs + 1)
            if (condition.id, source.id, run) not in written
        ]
        prompts = {
            (task, text, control): prompt_tokens(self.study, self.engine.info, task, text, control=control)
            for task, text, control in {_prompt_key(condition, source) for condition, source, _ in cells}
        }
        requests = [
            self._request(
                prompts[_prompt_key(condition, source)],
                condition.steering(self.model.tau, self.study.generation.top_k),
                self._seed(condition, source, run),
            )
            for condition, source, run in cells
        ]
        for finished in decode_steps(self.engine.loaded, requests, self.lexicon):
            texts = [self._text(result) for result in finished]
            for text, result in zip(texts, finished, strict=True):
                condition, text.source, text.run = cells[result.index]
                text.system = condition.system
            yield texts

    def write_samples(
        self, task: str, orders: Sequence[tuple[str, Steering | None, int | None]]
    ) -> Iterator[dict[int, Text]]:
        """A text outside the grid for each source, steering and seed. Yields each step's ended texts, by index."""
        requests = [
            self._request(prompt_tokens(self.study, self.engine.info, task, source, control=False), steering, seed)
            for source, steering, seed in orders
        ]
        for finished in decode_steps(self.engine.loaded, requests, self.lexicon):
            yield {result.index: self._text(result) for result in finished}

    def _seed(self, condition: Condition, source: Source, run: int) -> int | None:
        if condition.decoding == "greedy":
            return None
        treatment = ("", "") if self.study.generation.paired_sampling else (condition.variant, condition.strength)
        return derive_seed(self.study.seed, self.model.name, condition.task, *treatment, source.text, run)

    def _request(self, prompt: tuple[int, ...], steering: Steering | None, seed: int | None) -> Request:
        spec = self.study.generation
        return Request(prompt, spec.max_new_tokens, steering, seed, spec.top_p, spec.temperature)

    def _text(self, result: Result) -> Text:
        request, tokenizer = result.request, self.engine.info.tokenizer
        check_answers_directly(tokenizer, result.token_ids)
        text = decode_text(tokenizer, result.token_ids).strip()
        settings = asdict(request)
        del settings["prompt"]
        if request.steering and request.steering.tau < 0:
            settings["steering"]["tau"] = None  # JSON has no infinity
        written = Text(text=text, finish_reason=result.finish_reason or "", word_coverage=self.words.coverage(text))
        written.trace = Trace(
            prompt_token_ids=list(request.prompt),
            token_ids=result.token_ids,
            pieces=token_pieces(tokenizer, result.token_ids),
            entropies=[round(entropy, 6) for entropy in result.entropies],
            gates=[round(gate, 6) for gate in result.gates],
            length=len(result.token_ids),
            token_coverage=token_coverage(result.token_ids, self.lexicon),
            open_steps=sum(gate > 0.5 for gate in result.gates),
            log_prob=sum(result.log_probs),
            settings=settings | self.provenance,
        )
        return written


def _prompt_key(condition: Condition, source: Source) -> tuple[str, str, bool]:
    return condition.task, source.text, condition.control == PROMPT_CONTROL
