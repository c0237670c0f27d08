"""GPU memory management: offloads models to the CPU when they do not all fit on the device."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

import torch

from c2t.errors import ModelsUnavailable

log = logging.getLogger(__name__)

_CPU = torch.device("cpu")
_ACTIVATION_RESERVE_BYTES = 1_000_000_000
"""GPU memory reserved for the activations of a forward pass."""
_UNLIMITED_BYTES = 1 << 62


class OffloadableModel(Protocol):
    @property
    def nbytes(self) -> int: ...

    def move_to_device(self, device: torch.device) -> None: ...


class DeviceMemoryManager:
    """Tracks the models on a CUDA device. Other devices have unlimited capacity and no offload."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.capacity = _UNLIMITED_BYTES
        if device.type == "cuda":
            self.capacity = torch.cuda.mem_get_info(device)[0] - _ACTIVATION_RESERVE_BYTES
            # cuDNN attention builds an execution plan per shape, which costs more than it saves.
            torch.backends.cuda.enable_cudnn_sdp(False)
        self._resident_models: list[OffloadableModel] = []
        self._device_lock, self._fairness_lock = threading.Lock(), threading.Lock()

    @contextmanager
    def lock_device(self) -> Iterator[None]:
        """Hold the GPU lock. MPS aborts on concurrent use, and a load needs the free memory."""
        if self.device.type == "cpu":
            yield
            return
        with self._fairness_lock:  # Prevents the engine thread from starving a loader thread.
            self._device_lock.acquire()
        try:
            yield
        finally:
            self._device_lock.release()

    def check_capacity(self, model_names: str, nbytes: int) -> None:
        if nbytes > self.capacity:
            required_gb, free_gb = (
                (size + _ACTIVATION_RESERVE_BYTES) / 1e9 for size in (nbytes, self.capacity)
            )
            raise ModelsUnavailable(
                f"The GPU is too small for {model_names}: they need {required_gb:.1f} GB, and "
                f"it has {free_gb:.1f} GB free. Close other programs that use it, choose smaller "
                "models with C2T_MODELS, or set C2T_DEVICE=cpu."
            )

    def move_to_device(self, models: Sequence[OffloadableModel], reserved_bytes: int = 0) -> None:
        """Move `models` to the device, offloading other models until `reserved_bytes` are free."""
        evictable_models = [model for model in self._resident_models if model not in models]
        while (
            evictable_models
            and sum(model.nbytes for model in (*evictable_models, *models)) + reserved_bytes
            > self.capacity
        ):
            log.debug("Offloading a model to the CPU to free GPU memory.")
            self._resident_models.remove(oldest_model := evictable_models.pop(0))
            oldest_model.move_to_device(_CPU)
        for model in models:
            if model not in self._resident_models:
                model.move_to_device(self.device)
                self._resident_models.append(model)
