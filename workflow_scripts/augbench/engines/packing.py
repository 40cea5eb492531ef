"""Linear layers whose weights are laid out once for the CPU's matrix kernels.

torch lays a weight out anew for every product. With the few rows of a decoding step, that takes
as long as the product. These are the oneDNN operations that torch's compiler would emit, without
the minutes of compiling.
"""

import torch
from transformers.pytorch_utils import Conv1D


class PackedLinear(torch.nn.Module):
    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        # Some models look up its type under this name.
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), 64)
        self.bias = bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")


def packed(module: torch.nn.Module) -> torch.nn.Module:
    """The module with its float32 linear layers on the CPU replaced. For inference only."""
    if isinstance(module, torch.nn.Linear | Conv1D):
        weight = module.weight.T if isinstance(module, Conv1D) else module.weight
        suits = (
            weight.is_cpu and weight.dtype == torch.float32 and torch.backends.mkldnn.is_available()
        )
        return PackedLinear(weight, module.bias) if suits else module
    for name, child in module.named_children():
        setattr(module, name, packed(child))
    return module
