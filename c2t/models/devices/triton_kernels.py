"""Triton kernels that write to the KV cache and attend over it in place.

Import this module lazily: torch installs Triton only with its CUDA builds for Linux.
"""

# mypy: disable-error-code="no-untyped-def, no-untyped-call, untyped-decorator"

import torch
import triton
import triton.language as tl
from torch import Tensor

_MIN_DOT_SIZE = 16  # `tl.dot` requires at least this size in each dimension.
_KV_BLOCK_BYTES = 16_384  # Bytes of keys per loop iteration. Fits consumer GPUs' shared memory.


def store_kv(layer_cache: Tensor, slots: Tensor, k: Tensor, v: Tensor) -> None:
    """Write `k` and `v`, each [tokens, KV heads, head size], to `slots` of `layer_cache`."""
    token_count, head_count, head_size = k.shape
    _store_kv_kernel[(token_count, head_count)](
        *layer_cache,
        slots,
        k,
        v,
        *k.stride(),
        *v.stride(),
        HEAD_COUNT=head_count,
        HEAD_SIZE=head_size,
        BLOCK_D=triton.next_power_of_2(head_size),
    )


def compute_paged_attention(
    layer_cache: Tensor, tiles: Tensor, q: Tensor, scale: float, tile_size: int
) -> Tensor:
    """Return the attention output for `q`, [tokens, heads, head size]. See `PagedBatch.tiles`."""
    _, head_count, head_size = q.shape
    kv_head_count = layer_cache.shape[2]
    group_size = head_count // kv_head_count
    block_d = max(_MIN_DOT_SIZE, triton.next_power_of_2(head_size))
    output = torch.empty(q.shape, dtype=q.dtype, device=q.device)
    _paged_attention_kernel[(len(tiles), kv_head_count)](
        *layer_cache,
        tiles,
        q,
        output,
        scale,
        *q.stride(),
        KV_HEAD_COUNT=kv_head_count,
        GROUP_SIZE=group_size,
        HEAD_SIZE=head_size,
        TILE_SIZE=tile_size,
        BLOCK_M=max(_MIN_DOT_SIZE, triton.next_power_of_2(tile_size * group_size)),
        BLOCK_N=min(128, max(_MIN_DOT_SIZE, _KV_BLOCK_BYTES // (block_d * q.element_size()))),
        BLOCK_D=block_d,
    )
    return output


@triton.jit
def _store_kv_kernel(
    key_cache,
    value_cache,
    slots,
    k,
    v,
    k_token_stride,
    k_head_stride,
    k_dim_stride,
    v_token_stride,
    v_head_stride,
    v_dim_stride,
    HEAD_COUNT: tl.constexpr,
    HEAD_SIZE: tl.constexpr,
    BLOCK_D: tl.constexpr,
):
    token, head, dims = tl.program_id(0), tl.program_id(1), tl.arange(0, BLOCK_D)
    dim_mask = dims < HEAD_SIZE
    key = tl.load(k + token * k_token_stride + head * k_head_stride + dims * k_dim_stride, dim_mask)
    value = tl.load(
        v + token * v_token_stride + head * v_head_stride + dims * v_dim_stride, dim_mask
    )
    offsets = (tl.load(slots + token) * HEAD_COUNT + head) * HEAD_SIZE + dims
    tl.store(key_cache + offsets, key, dim_mask)
    tl.store(value_cache + offsets, value, dim_mask)


@triton.jit
def _paged_attention_kernel(
    key_cache,
    value_cache,
    tiles,
    q,
    output,
    scale,
    q_token_stride,
    q_head_stride,
    q_dim_stride,
    KV_HEAD_COUNT: tl.constexpr,
    GROUP_SIZE: tl.constexpr,
    HEAD_SIZE: tl.constexpr,
    TILE_SIZE: tl.constexpr,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_D: tl.constexpr,
):
    """Attend with an online softmax, for one tile and the query heads of one KV head."""
    tile, kv_head = tiles + 4 * tl.program_id(0), tl.program_id(1)
    first_token, token_count = tl.load(tile), tl.load(tile + 1)
    entries = tl.load(tile + 2).to(tl.pointer_type(tl.int64))
    entry_count = tl.load(tile + 3).to(tl.int32)

    rows, dims = tl.arange(0, BLOCK_M)[:, None], tl.arange(0, BLOCK_D)[None, :]
    tokens, heads = rows // GROUP_SIZE, kv_head * GROUP_SIZE + rows % GROUP_SIZE
    query_mask = (tokens < token_count) & (dims < HEAD_SIZE)
    query_offsets = (first_token + tokens) * q_token_stride + heads * q_head_stride
    queries = tl.load(q + query_offsets + dims * q_dim_stride, query_mask, other=0.0)

    # The running maximum starts finite, so that a fully masked block does not compute inf - inf.
    max_scores = tl.full([BLOCK_M], -1e30, tl.float32)
    weight_sums = tl.zeros([BLOCK_M], tl.float32)
    accumulator = tl.zeros([BLOCK_M, BLOCK_D], tl.float32)
    for start in range(0, entry_count, BLOCK_N):
        columns = start + tl.arange(0, BLOCK_N)
        block = tl.load(entries + columns, columns < entry_count, other=0)
        kv_offsets = ((block[:, None] >> TILE_SIZE) * KV_HEAD_COUNT + kv_head) * HEAD_SIZE + dims
        kv_mask = (columns[:, None] < entry_count) & (dims < HEAD_SIZE)
        keys = tl.load(key_cache + kv_offsets, kv_mask, other=0.0)
        values = tl.load(value_cache + kv_offsets, kv_mask, other=0.0)
        is_visible = ((block.to(tl.int32)[None, :] >> tokens) & 1) != 0
        scores = tl.dot(queries, tl.trans(keys), input_precision="ieee") * scale
        scores = tl.where(is_visible, scores, -float("inf"))
        new_max_scores = tl.maximum(max_scores, tl.max(scores, 1))
        weights = tl.exp(scores - new_max_scores[:, None])
        correction = tl.exp(max_scores - new_max_scores)
        weight_sums = weight_sums * correction + tl.sum(weights, 1)
        accumulator = accumulator * correction[:, None] + tl.dot(
            weights.to(values.dtype), values, input_precision="ieee"
        )
        max_scores = new_max_scores

    # The softmax denominator is at least 1 for a real token. For a padding token it is 0, and so is
    # the output.
    result = accumulator / tl.maximum(weight_sums, 1.0)[:, None]
    output_offsets = ((first_token + tokens) * KV_HEAD_COUNT * GROUP_SIZE + heads) * HEAD_SIZE
    tl.store(output + output_offsets + dims, result.to(output.dtype.element_ty), query_mask)
