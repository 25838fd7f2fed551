"""The choice between CUDA and the CPU."""

import torch

from edge_cll.errors import InputError


def cuda_problem() -> str | None:
    """Why CUDA cannot be used here, or None if it can."""
    if not torch.cuda.is_available():
        return "torch sees no CUDA GPU"
    try:
        # A wheel built for another GPU reports CUDA as available and fails on its first kernel.
        probe = torch.ones(2, 2, device="cuda")
        (probe @ probe).sum().item()
    except RuntimeError as error:
        return f"the GPU fails a test product ({str(error).splitlines()[0]})"
    return None


def choose_device(wanted: str) -> torch.device:
    """Resolve `auto`, `cpu` or `cuda`. Only `auto` falls back."""
    if wanted == "cpu":
        return torch.device("cpu")
    problem = cuda_problem()
    if problem and wanted == "cuda":
        raise InputError(f"--device cuda cannot be used: {problem}; use --device cpu or auto")
    return torch.device("cpu" if problem else "cuda")


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 on GPUs that have it natively, which needs no loss scaling; else float32."""
    native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, dtype=torch.bfloat16, enabled=native)
