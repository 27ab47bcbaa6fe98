"""Quicker layers for x86 CPUs. Above all, linear layers have their weights laid out once for oneDNN."""

import platform
from typing import Any

import torch
from torch import Tensor, nn

_GATED_MLPS = {"LlamaMLP", "MistralMLP", "Qwen2MLP", "Qwen3MLP"}
_RMS_NORMS = {"LlamaRMSNorm", "MistralRMSNorm", "Qwen2RMSNorm", "Qwen3RMSNorm"}


class PackedLinear(nn.Module):
    """Uses the two operators with which torch's own compiler freezes a linear layer."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 128)
        self.bias = linear.bias

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.packed, self.bias, "none", [], "")


class _PackedGatedMLP(nn.Module):
    """down(silu(gate(x)) * up(x)), with the activation and the multiplication done as the products are written."""

    def __init__(self, gate: nn.Linear, up: nn.Linear, down: nn.Linear) -> None:
        super().__init__()
        self.gate, self.up, self.down = PackedLinear(gate), PackedLinear(up), PackedLinear(down)

    def forward(self, x: Tensor) -> Tensor:
        product = torch.ops.mkldnn._linear_pointwise
        gate = product(x, self.gate.packed, self.gate.bias, "swish", [], "")
        return self.down(product.binary(x, gate, self.up.packed, self.up.bias, "mul"))


class _RMSNorm(nn.Module):
    """Makes one tensor of its input's size, where transformers' makes three."""

    def __init__(self, norm: Any) -> None:
        super().__init__()
        self.weight, self.epsilon = norm.weight, torch.tensor(norm.variance_epsilon)

    def forward(self, x: Tensor) -> Tensor:
        length = torch.linalg.vector_norm(x, dim=-1, keepdim=True)
        mean_square = torch.addcmul(self.epsilon, length, length, value=1 / x.shape[-1])
        return (x * mean_square.rsqrt_()).mul_(self.weight)


def pack_linear_layers(model: nn.Module) -> None:
    if platform.machine().lower() in ("x86_64", "amd64") and _operators_work():
        _pack_children(model)


def _pack_children(parent: Any) -> None:
    for name in [name for name, _ in parent.named_children()]:
        child = getattr(parent, name)
        if type(child) is nn.Linear:
            setattr(parent, name, PackedLinear(child))
        elif _is_gated_mlp(child):
            setattr(parent, name, _PackedGatedMLP(child.gate_proj, child.up_proj, child.down_proj))
        elif type(child).__name__ in _RMS_NORMS:
            setattr(parent, name, _RMSNorm(child))
        else:
            _pack_children(child)


def _is_gated_mlp(module: Any) -> bool:
    return (
        type(module).__name__ in _GATED_MLPS
        and module.config.hidden_act == "silu"
        and all(type(layer) is nn.Linear for layer in (module.gate_proj, module.up_proj, module.down_proj))
    )


def _operators_work() -> bool:
    """They are private, so another torch may lack them, take other arguments or mean something else by them."""
    linear = nn.utils.skip_init(nn.Linear, 3, 3)  # which leaves the caller's random numbers alone
    linear.load_state_dict({"weight": torch.arange(9.0).view(3, 3) / 9, "bias": torch.ones(3)})
    x = torch.arange(-6.0, 6.0).view(2, 2, 3)
    try:
        with torch.no_grad():
            expected = linear(nn.functional.silu(linear(x)) * linear(x))
            return torch.allclose(_PackedGatedMLP(linear, linear, linear)(x), expected, rtol=1e-4)
    except (AttributeError, RuntimeError, TypeError):
        return False
