"""Meaning: the cosine between two texts under a sentence encoder. Imports torch, so the site never imports this."""

from collections.abc import Sequence

import torch
from huggingface_hub.utils import disable_progress_bars
from torch import Tensor
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging as transformers_logging

from generation.decoding.model import best_device, exact_revision
from generation.errors import UserError, is_device_lost

WINDOW = 128  # tokens, the most that the default encoder was trained on
BATCH = 32


class Encoder:
    def __init__(self, name: str, revision: str | None = None) -> None:
        """`name` is a folder or a name on the Hugging Face Hub."""
        self.name = name
        transformers_logging.disable_progress_bar()
        disable_progress_bars()
        try:
            self.revision = exact_revision(name, revision)
            self.tokenizer = AutoTokenizer.from_pretrained(name, revision=self.revision, trust_remote_code=False)
            model = AutoModel.from_pretrained(
                name, revision=self.revision, dtype=torch.float32, trust_remote_code=False
            )
            self.model = model.to(best_device()).eval()
            self.embed(["A model of another kind fails here, and not in the middle of a study."])
        except Exception as error:  # the hub, the tokenizers and the weight readers share no base class
            if is_device_lost(error):
                raise
            cause = error.__cause__ if isinstance(error, UserError) else error  # its advice is for language models
            reason = next((line for line in str(cause).splitlines() if line.strip()), type(error).__name__)
            raise UserError(
                f'The scoring model "{name}" could not be loaded: {reason.strip().rstrip(".")}. Check the connection, '
                "and that model under [scoring] is a sentence encoder's folder or name on the Hugging Face Hub."
            ) from error

    def meanings(self, pairs: Sequence[tuple[str, str]]) -> list[float | None]:
        """Of each source and text. An empty text has kept nothing, and without a source there is nothing to keep."""
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        vectors = dict(zip(texts, self.embed(texts), strict=True)) if texts else {}

        def cosine(source: str, text: str) -> float:
            return round(float(vectors[source] @ vectors[text]), 5) if text.strip() else 0.0

        return [cosine(source, text) if source else None for source, text in pairs]

    @torch.inference_mode()
    def embed(self, texts: list[str]) -> Tensor:
        """The mean over all of a text's tokens, at unit length. A long text is read window by window, none cut off."""
        windows = self.tokenizer(texts, truncation=True, max_length=WINDOW, return_overflowing_tokens=True)
        owners, tokens = windows["overflow_to_sample_mapping"], windows["input_ids"]
        order = sorted(range(len(tokens)), key=lambda i: len(tokens[i]))  # so that a batch needs little padding
        sums = torch.zeros(len(texts), self.model.config.hidden_size)
        for start in range(0, len(order), BATCH):
            chosen = order[start : start + BATCH]
            batch = self.tokenizer.pad({"input_ids": [tokens[i] for i in chosen]}, return_tensors="pt")
            states = self.model(**batch.to(self.model.device)).last_hidden_state
            pooled = (states * batch["attention_mask"][:, :, None]).sum(dim=1)
            sums.index_add_(0, torch.tensor([owners[i] for i in chosen]), pooled.cpu())
        return torch.nn.functional.normalize(sums, dim=1)
