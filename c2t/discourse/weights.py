"""Saves and loads checkpoints: float16 safetensors, with metadata to rebuild the model."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from safetensors.torch import save as serialize
from torch import Tensor, nn

from c2t.discourse.errors import InvalidDataError

PRETRAINED_DIRECTORY = Path(__file__).with_name("pretrained")
PARSER_PATH, PLANNER_PATH, ADAPTER_PATH = (
    PRETRAINED_DIRECTORY / f"{name}.safetensors" for name in ("parser", "planner", "adapter")
)
FORMAT_VERSION = 1


def cache_singleton[Model](build: Callable[[], Model]) -> Callable[[], Model]:
    """Wrap `build` as a thread-safe lazy singleton: it runs once, on the first call."""
    cached_build, lock = cache(build), Lock()

    def get_model() -> Model:
        with lock:
            return cached_build()

    return get_model


def save_checkpoint(model: nn.Module, path: Path, **metadata: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    tensors = {name: tensor.half().contiguous() for name, tensor in model.state_dict().items()}
    header = json.dumps({"format": FORMAT_VERSION, "kind": type(model).__name__, **metadata})
    # `save_file` would create the file with mode 0600.
    path.write_bytes(serialize(tensors, {"c2t": header}))


def load_checkpoint(
    path: Path, model_class: type[nn.Module]
) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Return the state dict and metadata. Raises `InvalidDataError` unless for `model_class`."""
    try:
        with safe_open(path, "pt") as file:
            metadata = json.loads((file.metadata() or {}).get("c2t", "{}"))
    except (OSError, SafetensorError):
        metadata = {}
    if (metadata.get("format"), metadata.get("kind")) != (FORMAT_VERSION, model_class.__name__):
        raise InvalidDataError(
            f"{path} does not hold {model_class.__name__} weights in format {FORMAT_VERSION}. "
            "Make them with `c2t discourse train`."
        )
    return load_file(path), metadata
