"""Attention over the KV cache, registered with transformers as a custom implementation.

The tokens of all requests pass through the model as a single row. For attention they use a batch
layout, which reads only a request's own KV cache slots. `PackedBatch` computes no padding, which
suits a compute-bound CPU. The GPU's layouts are in `devices/batch_layouts.py`.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from c2t.models.prefix_cache import ModelInput

ATTENTION_IMPLEMENTATION = "c2t_tree"


class BatchLayout(Protocol):
    @property
    def token_ids(self) -> Tensor: ...

    @property
    def positions(self) -> Tensor: ...

    def attend(
        self, layer_cache: Tensor, q: Tensor, k: Tensor, v: Tensor, scale: float | None
    ) -> Tensor:
        """Write `k` and `v` to `layer_cache`, and return the attention output for `q`.

        `layer_cache` is [key or value, slots, heads, head size]. `q`, `k` and `v` are [tokens,
        heads, head size].
        """


class PackedBatch:
    """A batch without padding, in which attention is computed separately for each request."""

    def __init__(self, model_inputs: Sequence[ModelInput]) -> None:
        token_ids, positions, slots = concatenate_inputs(model_inputs)
        self.token_ids, self.positions = torch.tensor([token_ids]), torch.tensor([positions])
        self.logit_indices = torch.tensor(get_logit_indices(model_inputs) or [0])
        self.slots: Any = np.array(slots)  # Indexes both torch tensors and numpy arrays.
        self.requests = [
            (
                slice(start, start + len(model_input.token_ids)),
                model_input.kv_indices,
                to_attention_bias(model_input.attention_mask),
            )
            for model_input, start in zip(
                model_inputs, get_start_offsets(model_inputs), strict=False
            )
        ]

    def attend(
        self, layer_cache: Tensor, q: Tensor, k: Tensor, v: Tensor, scale: float | None
    ) -> Tensor:
        layer_cache[0, self.slots], layer_cache[1, self.slots] = k, v
        outputs = []
        for rows, kv_indices, bias in self.requests:
            keys, values = layer_cache.index_select(1, torch.from_numpy(kv_indices))[:, None]
            mask = torch.from_numpy(bias).to(q.dtype)
            outputs.append(compute_attention(q[None, rows], keys, values, mask, scale)[0])
        return torch.cat(outputs)


def build_forward_arguments(layout: BatchLayout, kv_cache: Tensor) -> dict[str, Any]:
    """Return the keyword arguments with which a transformers model runs `layout` on `kv_cache`."""
    return {
        "input_ids": layout.token_ids,
        "position_ids": layout.positions,
        "use_cache": False,
        "layout": layout,
        "store": kv_cache,
    }


def get_start_offsets(model_inputs: Sequence[ModelInput]) -> list[int]:
    return list(accumulate((len(model_input.token_ids) for model_input in model_inputs), initial=0))


def concatenate_inputs(
    model_inputs: Sequence[ModelInput],
) -> tuple[list[int], list[int], list[int]]:
    """Return the concatenated token ids, positions and slots of `model_inputs`."""
    return (
        [token_id for model_input in model_inputs for token_id in model_input.token_ids],
        [position for model_input in model_inputs for position in model_input.positions],
        [slot for model_input in model_inputs for slot in model_input.slots],
    )


def get_logit_indices(model_inputs: Sequence[ModelInput]) -> list[int]:
    """Return the indices of the tokens that need logits, in the concatenated `model_inputs`."""
    return [
        start + index
        for model_input, start in zip(model_inputs, get_start_offsets(model_inputs), strict=False)
        for index in model_input.logit_indices or ()
    ]


def to_attention_bias(attention_mask: NDArray[np.bool_]) -> NDArray[np.float32]:
    return np.where(attention_mask, np.float32(0), np.float32("-inf"))


def compute_attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, scale: float | None) -> Tensor:
    """Compute attention on tensors in the cache layout [rows, tokens, heads, head size]."""
    q, k, v = (tensor.transpose(1, 2) for tensor in (q, k, v))
    # Grouped-query attention: fold the query heads that share a KV head into the token dimension.
    # With a mask, `enable_gqa` would restrict a GPU to its slowest kernel.
    group_size = q.shape[1] // k.shape[1]
    grouped = q.reshape(*k.shape[:2], -1, q.shape[-1])
    mask = torch.cat([mask] * group_size, -2) if group_size > 1 else mask
    output = scaled_dot_product_attention(grouped, k, v, mask, scale=scale)
    return torch.unflatten(output, 2, (group_size, -1)).flatten(1, 2).transpose(1, 2)


def _forward_attention(
    module: nn.Module,
    q: Tensor,  # [1, heads, tokens, head size], as are k and v
    k: Tensor,
    v: Tensor,
    attention_mask: Tensor | None,
    *,
    layout: BatchLayout,
    store: Tensor,
    scaling: float | None = None,
    **extras: Any,
) -> tuple[Tensor, None]:
    if any(extras.get(name) is not None for name in ("softcap", "s_aux")):
        raise TypeError(
            "attention with logit soft-capping (softcap) or sinks (s_aux) is unsupported"
        )
    layer_cache = store[module.layer_idx]  # type: ignore[index]
    q, k, v = (tensor[0].transpose(0, 1) for tensor in (q, k, v))
    return layout.attend(layer_cache, q, k, v, scaling)[None].contiguous(), None


AttentionInterface.register(ATTENTION_IMPLEMENTATION, _forward_attention)
