"""The authors' package under transformers' generate(): one condition at a time, in left-padded batches of 64."""

import torch

from tests.peer import peer_processor

BATCH = 64
NUCLEUS = {"do_sample": True, "temperature": 1.0, "top_k": 0, "top_p": 0.9}


@torch.inference_mode()
def peer_steps(model, prompts, setting, lexicon, tau, nucleus, new_tokens, end_token):
    """Generates, and returns the number of tokens chosen, end tokens included."""
    processors = [peer_processor(*setting, lexicon, tau)] if setting else []
    steps = 0
    for start in range(0, len(prompts), BATCH):
        batch = prompts[start : start + BATCH]
        width = max(map(len, batch))
        written = model.generate(
            torch.tensor([[0] * (width - len(p)) + list(p) for p in batch], device=model.device),
            attention_mask=torch.tensor([[0] * (width - len(p)) + [1] * len(p) for p in batch], device=model.device),
            max_new_tokens=new_tokens,
            repetition_penalty=1.0,
            logits_processor=processors,
            **(NUCLEUS if nucleus else {"do_sample": False}),
        )
        for row in written[:, width:].tolist():
            steps += row.index(end_token) + 1 if end_token in row else len(row)
    return steps
