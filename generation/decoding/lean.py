"""Our own pass through a packed Llama, Mistral, Qwen2 or Qwen3. It gives what `attention.run_model` would.

Outside the products, a CPU's time goes on calls and on passes over small tensors, and this makes far fewer.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import silu

from generation.decoding.attention import Attend, Layer
from generation.decoding.packed import PackedLinear

_MODELS = {"LlamaForCausalLM", "MistralForCausalLM", "Qwen2ForCausalLM", "Qwen3ForCausalLM"}


def can_run_lean(model: Any) -> bool:
    if type(model).__name__ not in _MODELS or model.config.hidden_act != "silu":
        return False
    projections = [part for name, part in model.model.layers.named_modules() if name.endswith("_proj")]
    return all(type(part) is PackedLinear for part in projections)


def run_lean(model: Any, attend: Attend, tokens: Tensor, positions: Tensor, keep: int) -> Tensor:
    """The logits of each line's last `keep` tokens."""
    decoder = model.model
    x = decoder.embed_tokens(tokens)
    cos, sin = (part[:, :, None] for part in decoder.rotary_emb(x, positions))
    sin[..., : sin.shape[3] // 2].neg_()
    scaling = decoder.layers[0].self_attn.scaling
    for_keys, for_queries = (cos, sin), (cos * scaling, sin * scaling)
    for number, layer in enumerate(decoder.layers):
        attention, mlp = layer.self_attn, layer.mlp
        query, key, value = _project(attention, _norm(x, layer.input_layernorm))
        states = (state.transpose(1, 2) for state in (_rotate(query, *for_queries), _rotate(key, *for_keys), value))
        output = attend(Layer(number, _window(attention), softcap=None), *states).transpose(1, 2)
        if number == len(decoder.layers) - 1:  # no later layer attends to the other tokens
            x, output = x[:, -keep:], output[:, -keep:]
        x = attention.o_proj.plus(output.flatten(2), x)
        normed = _norm(x, layer.post_attention_layernorm)
        x = mlp.down_proj.plus(mlp.up_proj.times(normed, silu(mlp.gate_proj(normed), inplace=True)), x)
    return model.lm_head(_norm(x, decoder.norm))


def _project(attention: Any, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Queries, keys and values, each [B, tokens, heads, D]."""
    shape = (*x.shape[:2], -1, attention.head_dim)
    query, key, value = (part(x).view(shape) for part in (attention.q_proj, attention.k_proj, attention.v_proj))
    if attention.config.model_type == "qwen3":
        return _norm(query, attention.q_norm), _norm(key, attention.k_norm), value
    return query, key, value


def _window(attention: Any) -> int | None:
    """Mistral has one for all its layers, Qwen one for each, and Llama none, whatever its configuration says."""
    owner = attention.config if attention.config.model_type == "mistral" else attention
    return getattr(owner, "sliding_window", None)


def _norm(x: Tensor, norm: Any) -> Tensor:
    """Makes one tensor of its input's size, where transformers' RMSNorm makes three."""
    length = torch.linalg.vector_norm(x, dim=-1, keepdim=True)
    mean_square = torch.addcmul(x.new_full((), norm.variance_epsilon), length, length, value=1 / x.shape[-1])
    return (x * mean_square.rsqrt_()).mul_(norm.weight)


def _rotate(states: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """The rotary embedding, in place. `sin` is negated for the first half of a head."""
    swapped = states.roll(states.shape[3] // 2, dims=3)
    return states.mul_(cos).addcmul_(swapped, sin)
