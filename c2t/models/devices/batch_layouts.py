"""Batch layouts for a GPU: one attention call for all requests, and few distinct tensor shapes.

The query tokens of each request are split into tiles of `TILE_SIZE`, so that a long prefill does
not pad other requests. Padding tokens write to a padding slot, which is never read.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from c2t.models.attention import compute_attention, concatenate_inputs, get_start_offsets
from c2t.models.devices.cuda_graphs import round_up_to_bucket
from c2t.models.devices.device import to_device_tensor
from c2t.models.prefix_cache import ModelInput

TILE_SIZE = 8  # The mask bits of a tile's tokens fill one byte per KV slot.


class PagedBatch(NamedTuple):
    """For CUDA: a Triton kernel reads the KV cache in place. Shapes depend only on token count."""

    token_ids: Tensor  # [1, tokens]
    positions: Tensor  # [1, tokens]
    slots: Tensor  # [tokens]
    tiles: Tensor
    """[tokens, 4]: each tile's first token, token count, entry address and entry count.

    An entry is `slot << TILE_SIZE | mask`, where bit i of the mask is set if the tile's token i
    attends to the slot. Entries are passed by device address, so that a CUDA graph can replay with
    any context length. They are in the storage of `tiles`, and so have its lifetime.
    """

    @classmethod
    def from_inputs(
        cls, model_inputs: Sequence[ModelInput], padding_slot: int, device: torch.device
    ) -> "PagedBatch":
        token_ids, positions, slots = _build_token_tensors(model_inputs, padding_slot, device)
        tiles = np.zeros((len(slots), 4), np.int64)
        tile_rows, entries, entry_offset = [], [], tiles.size
        *starts, token_count = get_start_offsets(model_inputs)
        for model_input, start in zip(model_inputs, starts, strict=True):
            masks = np.packbits(model_input.attention_mask, axis=0, bitorder="little")
            entries.append((model_input.kv_indices << TILE_SIZE | masks).ravel())
            for token_range in _split_into_tiles(start, start + len(model_input.token_ids)):
                tile_rows.append((*token_range, entry_offset, masks.shape[1]))
                entry_offset += masks.shape[1]
        tile_rows += [
            (*token_range, 0, 0) for token_range in _split_into_tiles(token_count, len(slots))
        ]
        storage = torch.empty(entry_offset, dtype=torch.int64, device=device)
        tiles[: len(tile_rows)] = tile_rows
        tiles[:, 2] = storage.data_ptr() + tiles[:, 2] * storage.itemsize
        storage.copy_(torch.from_numpy(np.concatenate([tiles.ravel(), *entries])), True)
        return cls(token_ids, positions, slots, storage[: tiles.size].view(tiles.shape))

    def attend(
        self, layer_cache: Tensor, q: Tensor, k: Tensor, v: Tensor, scale: float | None
    ) -> Tensor:
        from c2t.models.devices import triton_kernels

        triton_kernels.store_kv(layer_cache, self.slots, k, v)
        return triton_kernels.compute_paged_attention(
            layer_cache, self.tiles, q, scale or q.shape[-1] ** -0.5, TILE_SIZE
        )


class PaddedBatch(NamedTuple):
    """For a GPU without Triton: each layer gathers each tile's keys and values into a copy."""

    token_ids: Tensor  # [1, tokens]
    positions: Tensor  # [1, tokens]
    slots: Tensor  # [tokens]
    tiles: Tensor  # [tiles, TILE_SIZE]: the token index at each tile position
    flat_indices: Tensor  # [tokens]: each token's index in the flattened tiles
    kv_indices: Tensor  # [tiles, slots]
    attention_mask: Tensor  # [tiles, 1, TILE_SIZE, slots]

    @classmethod
    def from_inputs(
        cls, model_inputs: Sequence[ModelInput], padding_slot: int, device: torch.device
    ) -> "PaddedBatch":
        token_ids, positions, slots = _build_token_tensors(model_inputs, padding_slot, device)
        tile_inputs = [
            (
                model_input.kv_indices,
                model_input.attention_mask[offset : offset + height],
                start + offset,
            )
            for model_input, start in zip(
                model_inputs, get_start_offsets(model_inputs), strict=False
            )
            for offset, height in _split_into_tiles(0, len(model_input.token_ids))
        ]
        max_kv_length = max(len(model_input.kv_indices) for model_input in model_inputs)
        tiles = np.zeros((round_up_to_bucket(len(tile_inputs)), TILE_SIZE), np.int64)
        kv_indices = np.full(
            (len(tiles), round_up_to_bucket(max_kv_length, minimum=128)), model_inputs[0].slots[0]
        )
        attention_mask = np.zeros((len(tiles), 1, TILE_SIZE, kv_indices.shape[1]), bool)
        attention_mask[..., 0] = True  # A fully masked padding row would produce NaN.
        flat_indices = np.zeros(len(slots), np.int64)
        for tile, (request_slots, mask, start) in enumerate(tile_inputs):
            height, width = mask.shape
            tiles[tile, :height] = range(start, start + height)
            flat_indices[start : start + height] = np.arange(height) + tile * TILE_SIZE
            kv_indices[tile, :width], kv_indices[tile, width:] = request_slots, request_slots[0]
            attention_mask[tile, 0, :height, :width] = mask
        arrays = tiles, flat_indices, kv_indices, attention_mask
        return cls(
            token_ids, positions, slots, *(to_device_tensor(array, device) for array in arrays)
        )

    def attend(
        self, layer_cache: Tensor, q: Tensor, k: Tensor, v: Tensor, scale: float | None
    ) -> Tensor:
        layer_cache[0, self.slots], layer_cache[1, self.slots] = k, v
        keys, values = layer_cache[:, self.kv_indices]
        output = compute_attention(q[self.tiles], keys, values, self.attention_mask, scale)
        return output.flatten(0, 1)[self.flat_indices]


def _split_into_tiles(start: int, end: int) -> list[tuple[int, int]]:
    """Return the first token and the token count of each tile from `start` to `end`."""
    return [(first, min(TILE_SIZE, end - first)) for first in range(start, end, TILE_SIZE)]


def _build_token_tensors(
    model_inputs: Sequence[ModelInput], padding_slot: int, device: torch.device
) -> tuple[Tensor, Tensor, Tensor]:
    """Return the token ids, positions and slots of `model_inputs`, padded to a bucket size."""
    token_ids, positions, slots = concatenate_inputs(model_inputs)
    padding = round_up_to_bucket(len(token_ids), minimum=TILE_SIZE) - len(token_ids)
    rows = token_ids + [0] * padding, positions + [0] * padding, slots + [padding_slot] * padding
    tensor = to_device_tensor(rows, device)
    return tensor[:1], tensor[1:2], tensor[2]
