"""Split-KV (cascade) attention: a prefix that requests share is read from the KV cache once.

Each KV chunk is processed in one call for all query tokens that attend to it. A token's per-chunk
outputs are then merged, weighted by their log-sum-exp, which equals one softmax over all chunks.
Chunk boundaries are at fixed offsets, so a request's output is batch-invariant.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c2t.models.quantization.architectures import AttentionShape
from c2t.models.quantization.runtime import OnnxSession

KV_CHUNK_SIZE = 192
"""Tokens per KV chunk."""
_MASKED_SCORE = np.float32(-1e30)  # Finite, because a chunk can be fully masked for a token.

Array = NDArray[Any]


class _KVChunk(NamedTuple):
    chunk_index: int
    token_indices: Array
    kv_indices: Array
    bias: Array


class SplitKVAttention:
    """The chunked attention of one step.

    Each item of `requests` is (slice of the step's tokens, KV cache indices, attention bias).
    """

    def __init__(
        self, requests: Sequence[tuple[slice, Array, Array]], attention_shape: AttentionShape
    ) -> None:
        chunks_by_key: dict[tuple[int, bytes], list[_KVChunk]] = defaultdict(list)
        for token_indices, kv_indices, bias in requests:
            for chunk_index, start in enumerate(range(0, len(kv_indices), KV_CHUNK_SIZE)):
                kv_slice = slice(start, start + KV_CHUNK_SIZE)
                chunk = _KVChunk(
                    chunk_index, np.r_[token_indices], kv_indices[kv_slice], bias[:, kv_slice]
                )
                chunks_by_key[chunk_index, chunk.kv_indices.tobytes()].append(chunk)
        self._chunks = [
            _merge_chunks(
                shared_chunks, attention_shape.query_head_count // attention_shape.kv_head_count
            )
            for shared_chunks in chunks_by_key.values()
        ]
        shape = (
            1 + max(chunk_index for chunk_index, _ in chunks_by_key),
            requests[-1][0].stop,
            attention_shape.query_head_count,
        )
        self._chunk_outputs = np.zeros((*shape, attention_shape.head_dim), np.float32)
        self._log_sum_exp = np.full((*shape, 1), _MASKED_SCORE)

    def compute_attention(
        self, session: OnnxSession, q: Array, keys: Array, values: Array
    ) -> Array:
        """Return the attention output, with shape [tokens, heads × head_dim]."""
        for chunk_index, token_indices, kv_indices, bias in self._chunks:
            (
                self._chunk_outputs[chunk_index, token_indices],
                self._log_sum_exp[chunk_index, token_indices],
            ) = session(q=q[token_indices], bias=bias, keys=keys, values=values, seen=kv_indices)
        if len(self._chunk_outputs) == 1:
            return self._chunk_outputs.reshape(len(q), -1)
        weights = np.exp(self._log_sum_exp - self._log_sum_exp.max(0))
        output: Array = (self._chunk_outputs * (weights / weights.sum(0))).sum(0)
        return output.reshape(len(q), -1)


def _merge_chunks(shared_chunks: list[_KVChunk], group_size: int) -> _KVChunk:
    if len(shared_chunks) == len(shared_chunks[0].token_indices) == group_size == 1:
        shared_chunks *= 2  # A single-row matmul would round differently.
    token_indices = np.concatenate([chunk.token_indices for chunk in shared_chunks])
    bias = (
        np.concatenate([chunk.bias for chunk in shared_chunks])
        .clip(_MASKED_SCORE)
        .repeat(group_size, 0)
    )
    return shared_chunks[0]._replace(token_indices=token_indices, bias=bias)
