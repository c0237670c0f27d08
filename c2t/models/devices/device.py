"""Device selection and checks, and transfers to the device."""

import shutil
import subprocess
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from c2t.errors import DeviceUnusable

_CPU_FALLBACK_HINT = "or set C2T_DEVICE=cpu to run without the GPU"


def choose_device(requested: str = "auto") -> torch.device:
    """Return the `requested` device. "auto" prefers CUDA, then MPS, then the CPU.

    Raises `DeviceUnusable` if a GPU is present but fails, instead of falling back to the CPU.
    """
    if requested == "auto":
        if torch.cuda.is_available() or _has_nvidia_gpu():
            requested = "cuda"
        else:
            requested = "mps" if torch.backends.mps.is_available() else "cpu"
    device = torch.device(requested)
    if device.type == "cuda" and torch.version.cuda is None:
        raise DeviceUnusable(
            f"torch {torch.__version__} was built without CUDA, so it cannot use an NVIDIA GPU. "
            f"Install a CUDA build (see pytorch.org/get-started), {_CPU_FALLBACK_HINT}."
        )
    check_device(device)
    return device


def check_device(device: torch.device) -> None:
    """Raise `DeviceUnusable` if a trivial tensor operation fails on `device`."""
    try:
        torch.ones(2, device=device).sum().item()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        raise DeviceUnusable(
            f"The device {device} does not work: {cause} Update the GPU's driver, install a torch "
            f"build that suits it, {_CPU_FALLBACK_HINT}."
        ) from error


def to_device_tensor(data: Any, device: torch.device, dtype: Any = None) -> Tensor:
    """Copy the array or list `data` to `device`, without synchronization on CUDA."""
    # CUDA stages the data before returning. MPS would read it asynchronously, after it is freed.
    return torch.from_numpy(np.asarray(data, dtype)).to(device, non_blocking=device.type == "cuda")


def move_model(model: nn.Module, device: torch.device) -> None:
    with torch.inference_mode(False):  # Parameters must not become inference tensors.
        nn.Module.to(model, device)


def is_out_of_memory(error: Exception) -> bool:
    """Return whether `error` is an out-of-memory error.

    Only CUDA has an exception type for it. The CPU, MPS and ONNX Runtime are matched by message.
    """
    error_messages = ("out of memory", "allocate memory", "bad_alloc")
    has_oom_type = isinstance(error, MemoryError | torch.OutOfMemoryError)
    return has_oom_type or any(message in str(error) for message in error_messages)


def _has_nvidia_gpu() -> bool:
    """Query `nvidia-smi`, because torch built for the CPU or for a newer driver detects no GPU."""
    if not shutil.which("nvidia-smi"):
        return False
    result = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False)
    return result.stdout.startswith("GPU ") or "mismatch" in result.stdout
