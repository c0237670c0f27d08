"""Lazy weight loading: runs a model in float32 with one layer's weights in memory at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn.functional import linear
from transformers import PreTrainedModel
from transformers.pytorch_utils import Conv1D

_ROWS_PER_READ = 4096
_LOOKUPS_PER_MAPPING = 128
"""Lookups before the file is remapped. Each page fault makes up to 2 MB resident."""


class LazyLoadedLinear(nn.Module):
    """Reads its weight from the checkpoint in blocks of rows on each use, and retains none."""

    def __init__(self, layer: Any, file: Path, key: str) -> None:
        super().__init__()
        self.bias = layer.bias
        self._file, self._key, self._transposed = file, key, isinstance(layer, Conv1D)
        self.out_features: int = layer.nf if self._transposed else layer.out_features

    def read_row_blocks(self) -> Iterator[Tensor]:
        """Yield float32 copies of consecutive rows of the [outputs, inputs] weight."""
        for start in range(0, self.out_features, _ROWS_PER_READ):
            weight = map_tensor(self._file, self._key)
            rows = (weight.T if self._transposed else weight)[start : start + _ROWS_PER_READ]
            yield rows.to(torch.float32, copy=True)

    def forward(self, x: Tensor) -> Tensor:
        output = torch.cat([linear(x, rows) for rows in self.read_row_blocks()], -1)
        return output if self.bias is None else output.add_(self.bias)


class UpcastEmbedding(nn.Module):
    """Looks tokens up in a memory-mapped checkpoint tensor of any dtype, and returns float32."""

    def __init__(self, file: Path, key: str) -> None:
        super().__init__()
        self.file, self.key = file, key
        self.weight = map_tensor(file, key)
        self._lookup_count = 0

    def forward(self, token_ids: Tensor) -> Tensor:
        if self._lookup_count > _LOOKUPS_PER_MAPPING:
            self.weight, self._lookup_count = map_tensor(self.file, self.key), 0
        self._lookup_count += token_ids.numel()
        return nn.functional.embedding(token_ids, self.weight).float()


def map_tensor(file: Path, key: str) -> Tensor:
    """Memory-map one tensor of a safetensors file. Its pages are released with the tensor."""
    with safe_open(file, "pt") as tensors:
        tensor: Tensor = tensors.get_tensor(key)
    return tensor


def enable_lazy_loading(model: PreTrainedModel, files: Sequence[Path]) -> None:
    """Replace the linear and embedding layers of `model` with ones that load from `files`.

    The weights of `model` must be memory-mapped and not yet paged in.
    """
    file_by_key: dict[str, Path] = {}
    for file in files:
        with safe_open(file, "pt") as tensors:
            file_by_key |= dict.fromkeys(tensors.keys(), file)
    # Keyed by tensor, because a tied weight is stored under only one of its names.
    key_by_tensor: dict[Tensor, str] = {}
    for name, weight in model.named_parameters(remove_duplicate=False):
        for key in {name, name.removeprefix(f"{model.base_model_prefix}.")} & file_by_key.keys():
            key_by_tensor[weight] = key
    for name, layer in list(model.named_modules()):
        if isinstance(layer, nn.Linear | Conv1D) and (
            weight_key := key_by_tensor.get(layer.weight)
        ):
            model.set_submodule(name, LazyLoadedLinear(layer, file_by_key[weight_key], weight_key))
    embedding_weight: Any = model.get_input_embeddings().weight
    model.set_input_embeddings(
        UpcastEmbedding(
            file_by_key[key_by_tensor[embedding_weight]], key_by_tensor[embedding_weight]
        )
    )
    nn.Module.float(model)
