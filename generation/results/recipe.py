"""A condition as a few lines of Python for transformers. Every value is written by `repr`, so text stays text."""

import math

from generation.errors import UserError
from generation.inputs.prompts import write_prompt
from generation.models import Condition
from generation.presentation.paths import without_folders
from generation.steering import SPARING
from generation.tasks.orders import order_for

SCRIPT = """\
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from generation.decoding import Steering, UGLDLogitsProcessor
from generation.decoding.tokens import encode_prompt, spared_token_ids

name, revision = {name!r}, {revision!r}
tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
model = AutoModelForCausalLM.from_pretrained(name, revision=revision, dtype={dtype!r})
{lexicon}

def rewrite(source):
    text = {prompt!r}.replace("{{source}}", source)
    prompt = torch.tensor([encode_prompt(tokenizer, text, {system!r})])
{steering}    ids = model.generate(
        prompt, attention_mask=torch.ones_like(prompt), {processor}max_new_tokens={limit},
        {sampling}, repetition_penalty=1.0,
    )
    return tokenizer.decode(ids[0, prompt.shape[1] :], skip_special_tokens=True).strip()


print(rewrite({example!r}))
"""
STEERING = """\
    spared = spared_token_ids(tokenizer, {source}, {language!r}, protect={protect!r})
    ugld = UGLDLogitsProcessor(lexicon, Steering({variant!r}, {intensity!r}, {tau}, {s!r}, {top_k!r}), spared)
"""


def python_for(condition: Condition, *, listed: int | None = None) -> str:
    """With `listed`, it shows only that many of the lexicon's tokens, and so is for reading."""
    model, study = condition.model, condition.model.study
    spec, edition, example = study.generation, study.editions[condition.edition], study.sources.all()[0].text
    if (tokens := model.tokens_by(edition.tokens)) is None or (condition.is_gated and not condition.knows_tau):
        raise UserError(f"The tokens and the tau of {model.name} are not known yet. Generate the study's texts first.")
    order, lexicon, steering = order_for(model, condition, example), "", ""
    if own := order.steering:
        shown = tokens[:listed]
        lexicon = (
            f"lexicon = [{', '.join(map(str, shown))}{', ...' * (shown != tokens)}]  # {len(tokens):,} token ids\n"
        )
        steering = STEERING.format(
            **vars(own) | {"tau": repr(own.tau) if math.isfinite(own.tau) else "-torch.inf"},
            source="source" if own.variant == SPARING else '""',
            language=study.language,
            protect=edition.protect,
        )
    sampled = f"do_sample=True, top_p={spec.top_p!r}, temperature={spec.temperature!r}, top_k=0"
    return SCRIPT.format(
        name=without_folders(model.location),
        revision=None if model.revision.startswith("folder-") else model.revision,
        dtype="float32" if model.dtype == "auto" else model.dtype,
        lexicon=lexicon,
        prompt=write_prompt(spec, order.task, "{source}", chat=bool(model.chat), control=order.asks),
        system=spec.system_prompt,
        steering=steering,
        processor="logits_processor=[ugld], " if steering else "",
        limit=spec.max_new_tokens,
        sampling="do_sample=False" if order.seed is None else sampled,
        example=example,
    )
