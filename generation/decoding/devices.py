"""What differs between a CPU, an NVIDIA GPU and Apple's."""

from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

# Only torch's own allocator for CUDA has an exception for this.
_OUT_OF_MEMORY = (
    *("CUDA error: out of memory", "CUBLAS_STATUS_ALLOC_FAILED", "CUDNN_STATUS_ALLOC_FAILED"),
    *("MPS backend out of memory", "Invalid buffer size", "DefaultCPUAllocator"),
)


def upload(values: Any, device: torch.device, dtype: torch.dtype = torch.long) -> Tensor:
    """`torch.tensor(values, device=device)` would wait for all the work that a GPU has queued."""
    tensor = torch.tensor(values, dtype=dtype)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def without_cudnn_attention() -> AbstractContextManager:
    """Recent GPUs prefer it, but it plans anew for each shape, and ours changes at every step."""
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or any(text in str(error) for text in _OUT_OF_MEMORY)


def free_gpu_memory(device: torch.device | int) -> int:
    torch.cuda.empty_cache()  # what earlier work left with the allocator counts as free
    return torch.cuda.mem_get_info(device)[0]
