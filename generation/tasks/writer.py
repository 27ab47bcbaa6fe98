"""From a study's rows to requests for the decode loop, and from results to texts."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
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
from generation.decoding.tokens import decode_text, favourite_pieces, spared_token_ids, token_pieces
from generation.errors import UserError
from generation.inputs.coverage import CoverageMeter
from generation.inputs.facts import names_and_numbers
from generation.models import Condition, LanguageModel, Source, Text, Trace
from generation.steering import SPARING, Policy
from generation.tasks.orders import Order, order_for
from generation.tasks.tokenizer import FITTED_FIELDS, choose_tokens, fit_tokenizer, prompt_tokens, token_coverage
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
        self.forms, self.editions = self.study.lexicon.all_forms, self.study.editions
        if model.lexicon_tokens is None:
            fit_tokenizer(model, engine.info, self.forms, [source.text for source in self.study.sources.all()])
            model.save(update_fields=FITTED_FIELDS)
        if model.revision != engine.info.revision:
            raise UserError(
                f"The files of {model.location} have changed since this study first used them. "
                "Put the old files back, or make a new study."
            )
        self.lexicon = set(model.lexicon_tokens or [])
        self.meter = CoverageMeter(self.forms, self.study.language, self.study.generation.direction)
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
        orders = [order_for(self.model, condition, source.text, run) for condition, source, run in cells]
        for finished in self.write(orders):
            for index, text in finished.items():
                condition, text.source, text.run = cells[index]
                text.system = condition.system
            yield list(finished.values())

    def write(self, orders: Sequence[Order]) -> Iterator[dict[int, Text]]:
        """Yields the texts that ended in each step, under their orders' places. They have no system or source yet."""
        prompt = cache(partial(prompt_tokens, self.study, self.engine.info))
        spared, spec = cache(self._spared), self.study.generation
        by_policy = defaultdict(list)  # the decode loop takes one lexicon
        for place, order in enumerate(orders):
            by_policy[self.editions[order.edition].tokens].append(place)
        for policy, places in by_policy.items():
            requests = [
                Request(
                    prompt(order.task, order.source, control=order.asks),
                    *(spec.max_new_tokens, order.steering, order.seed, spec.top_p, spec.temperature),
                    spared=spared(_source_to_spare(order), order.edition),
                )
                for order in map(orders.__getitem__, places)
            ]
            for finished in decode_steps(self.engine.loaded, requests, self._tokens(policy)):
                yield {places[done.index]: self._text(orders[places[done.index]], done) for done in finished}

    def _tokens(self, policy: Policy) -> list[int]:
        if (tokens := self.model.tokens_by(policy)) is None:
            tokens, hit = choose_tokens(self.model, self.engine.info, self.forms, policy)
            self.model.other_tokens[policy] = {"ids": tokens, "common_words_hit": hit}
            self.model.save(update_fields=["other_tokens"])
        return tokens

    def _spared(self, source: str, edition: str) -> frozenset[int]:
        protect = self.editions[edition].protect
        if not (source or protect):
            return frozenset()
        spared = spared_token_ids(self.engine.info.tokenizer, source, self.study.language, protect)
        return spared | self.engine.loaded.end_tokens if source else spared

    def _text(self, order: Order, result: Result) -> Text:
        request, tokenizer = result.request, self.engine.info.tokenizer
        check_answers_directly(tokenizer, result.token_ids)
        text = decode_text(tokenizer, result.token_ids).strip()
        settings = {name: value for name, value in vars(request).items() if name not in ("prompt", "spared")}
        if steering := request.steering:
            settings["steering"] = asdict(steering)
            if steering.tau < 0:
                settings["steering"]["tau"] = None  # JSON has no infinity
        if source := _source_to_spare(order):
            settings["names_and_numbers"] = sorted(names_and_numbers(source, self.study.language))
        coverage = self.meter.measure(order.source, text, continues=order.task == "continue")
        written = Text(text=text, finish_reason=result.finish_reason or "", **coverage._asdict())
        written.trace = Trace(
            prompt_token_ids=list(request.prompt),
            token_ids=result.token_ids,
            pieces=token_pieces(tokenizer, result.token_ids),
            entropies=[round(entropy, 6) for entropy in result.entropies],
            gates=[round(gate, 6) for gate in result.gates],
            caused=[round(chance, 4) for chance in result.caused],
            favourites=result.favourites,
            favourite_pieces=favourite_pieces(tokenizer, result.token_ids, result.favourites),
            length=len(result.token_ids),
            token_coverage=token_coverage(result.token_ids, self.lexicon),
            open_steps=sum(gate > 0.5 for gate in result.gates),
            log_prob=sum(result.log_probs),
            settings=settings | self.provenance,
        )
        return written


def _source_to_spare(order: Order) -> str:
    return order.source if order.steering and order.steering.variant == SPARING else ""
