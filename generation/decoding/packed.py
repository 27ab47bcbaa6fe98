"""Quicker linear layers for x86 CPUs: their weights are laid out once for oneDNN."""

import platform

import torch
from torch import Tensor, nn


class PackedLinear(nn.Module):
    """Uses the two operators with which torch's own compiler freezes a linear layer.

    `times` and `plus` do one more thing to the product as it is written, which saves a pass over it. The operator
    could apply SiLU too, but with AVX2 that slows the product by a quarter.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 128)
        self.bias = linear.bias

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.default(x, self.packed, self.bias, "none", [], "")

    def times(self, x: Tensor, factor: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.binary(x, factor, self.packed, self.bias, "mul")

    def plus(self, x: Tensor, term: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.binary(x, term, self.packed, self.bias, "add")


def pack_linear_layers(model: nn.Module) -> None:
    if platform.machine().lower() in ("x86_64", "amd64") and _operators_work():
        _pack_children(model)


def _pack_children(parent: nn.Module) -> None:
    for name in [name for name, _ in parent.named_children()]:
        child = getattr(parent, name)
        if type(child) is nn.Linear:
            setattr(parent, name, PackedLinear(child))
        else:
            _pack_children(child)


def _operators_work() -> bool:
    """They are private, so another torch may lack them, take other arguments or mean something else by them."""
    linear = nn.utils.skip_init(nn.Linear, 3, 3)  # which leaves the caller's random numbers alone
    linear.load_state_dict({"weight": torch.arange(9.0).view(3, 3) / 9, "bias": torch.ones(3)})
    x = torch.arange(-6.0, 6.0).view(2, 2, 3)
    try:
        with torch.no_grad():
            packed, y = PackedLinear(linear), linear(x)
            found = [packed(x), packed.times(x, x), packed.plus(x, x)]
            return torch.allclose(torch.stack(found), torch.stack([y, y * x, y + x]), rtol=1e-4)
    except (AttributeError, RuntimeError, TypeError):
        return False
