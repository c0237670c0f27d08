"""Runs the causal LM on the contexts of many requests in one batched forward pass."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from c2t.models import attention
from c2t.models.attention import PackedBatch, build_forward_arguments
from c2t.models.devices.cuda_graphs import get_graph_budget_bytes
from c2t.models.devices.device import check_device, is_out_of_memory, move_model, to_device_tensor
from c2t.models.devices.gpu_forward import GPUForward
from c2t.models.lm_head import compute_logits_at, pad_right
from c2t.models.precision import MAX_DIVERGENCE, compute_kl_divergence
from c2t.models.prefix_cache import (
    CacheHandle,
    LogitsQuery,
    PrefixCache,
    ScheduledRequest,
    truncate_to_context,
)
from c2t.models.quantization.architectures import AttentionShape
from c2t.models.quantization.modules import OnnxDecoderLayers, QuantizedLinear
from c2t.models.tokenization.vocabulary import Vocabulary

log = logging.getLogger(__name__)

BASE_CONTEXT_LENGTH = 512
"""Context length for base models. The limit bounds the per-token cost of a long story."""
CHAT_CONTEXT_LENGTH = 1536
"""Context length for chat models, which includes the chat prompt."""
_BEAM_RESERVE_TOKENS = 512
"""KV cache slots reserved for one request's beams, in addition to its context."""
_CACHE_TOKENS_PER_REQUEST = 1024
"""Target KV cache capacity per request in a batch, subject to available memory."""
HOST_CACHE_BYTES = 330_000_000
_CPU_PREFILL_CHUNK_SIZE, _GPU_PREFILL_CHUNK_SIZE = 128, 512
_CACHEABLE_LAYER_TYPES = {"full_attention", "sliding_attention", "chunked_attention"}


class StepResult(NamedTuple):
    """The result of one step for one request.

    If `is_complete` is False, the request is in chunked prefill or got no slots, and must be
    retried.
    """

    token_count: int = 0
    is_complete: bool = False


def get_min_cache_bytes(config: Any, itemsize: int) -> int:
    """Return the KV cache size in bytes for one request at the maximum context length."""
    return (min(_get_context_limits(config)) + _BEAM_RESERVE_TOKENS) * _get_kv_bytes_per_token(
        config, itemsize
    )


def forward_without_cache(model: PreTrainedModel, queries: Sequence[LogitsQuery]) -> Tensor:
    """Return the logits for `queries` without a KV cache. Causal masking hides right padding."""
    rows = pad_right([list(query.token_ids) for query in queries], pad_token_id=0)
    logit_indices = [
        row * len(rows[0]) + position
        for row, query in enumerate(queries)
        for position in range(len(query.token_ids) - query.logits_to_keep, len(query.token_ids))
    ]
    input_ids, index = (to_device_tensor(data, model.device) for data in (rows, logit_indices))
    return compute_logits_at(model, index, input_ids=input_ids, use_cache=False)


class CausalLMRunner:
    """Runs a causal LM and owns its KV cache.

    The capacity is `cache_tokens` if set. Otherwise it is sized for `batch` requests, within
    `cache_bytes`.
    """

    def __init__(
        self,
        model: PreTrainedModel,
        vocabulary: Vocabulary,
        *,
        chat: bool = False,
        batch: int = 1,
        cache_tokens: int | None = None,
        cache_bytes: int = HOST_CACHE_BYTES,
        padded: bool = False,
        graphs: bool = False,
    ) -> None:
        self.vocabulary = vocabulary
        self.step_count = 0
        self._model = model
        self._use_padded_batches = padded
        self._use_cuda_graphs = graphs
        self.max_context_length = min(
            CHAT_CONTEXT_LENGTH if chat else BASE_CONTEXT_LENGTH, *_get_context_limits(model.config)
        )
        if cache_tokens:
            self.max_context_length = min(
                self.max_context_length, cache_tokens - _BEAM_RESERVE_TOKENS
            )
        layer_count, (_, kv_head_count, head_size) = (
            model.config.num_hidden_layers,
            AttentionShape.from_config(model.config),
        )
        self._has_onnx_layers = any(
            isinstance(module, OnnxDecoderLayers) for module in model.modules()
        )
        dtype = OnnxDecoderLayers.CACHE_DTYPE if self._has_onnx_layers else model.dtype
        max_capacity = cache_bytes // _get_kv_bytes_per_token(model.config, dtype.itemsize)
        min_capacity = self.max_context_length + _BEAM_RESERVE_TOKENS
        capacity = cache_tokens or max(
            min_capacity, min(batch * _CACHE_TOKENS_PER_REQUEST, max_capacity)
        )
        self._prefix_cache = PrefixCache(
            capacity,
            self.max_context_length,
            _GPU_PREFILL_CHUNK_SIZE if padded else _CPU_PREFILL_CHUNK_SIZE,
        )
        # Slots are written before they are read, so unused pages are never committed.
        shape = layer_count, 2, capacity + 1, kv_head_count, head_size
        self._kv_cache = torch.empty(shape, dtype=dtype, device=model.device)
        self.gpu_forward = self._build_gpu_forward()
        self.uses_kv_cache = True
        if not self._try_enable_kv_cache():
            self.uses_kv_cache = False
            self._kv_cache, self.gpu_forward = self._kv_cache.new_empty(0), None
            log.warning("%s cannot use the KV cache, and will be slow.", type(model).__name__)
        self.nbytes = model.get_memory_footprint() + self._kv_cache.nbytes
        if graphs and self.uses_kv_cache:
            self.nbytes += get_graph_budget_bytes(model.config, dtype.itemsize)

    def forward(
        self, requests: Sequence[ScheduledRequest], lm_head: nn.Module | None = None
    ) -> tuple[Tensor, list[StepResult]]:
        """Return the logits of the completed `requests`, in order, and a result per request.

        `lm_head`, from `build_reduced_lm_head`, replaces the full LM head.
        """
        self.step_count += 1
        if not self.uses_kv_cache:
            return self._forward_uncached(requests)
        allocations = self._prefix_cache.allocate_slots(requests)
        step_results = [
            StepResult(len(item.token_ids), bool(item.logit_indices)) if item else StepResult()
            for item in allocations
        ]
        if not (model_inputs := [model_input for model_input in allocations if model_input]):
            return torch.empty(0), step_results
        if self.gpu_forward:
            logits = self.gpu_forward(model_inputs)
        else:
            logits = self._forward_packed(PackedBatch(model_inputs), lm_head)
        return logits[
            : sum(len(model_input.logit_indices or ()) for model_input in model_inputs)
        ], step_results

    def build_reduced_lm_head(self, token_ids: list[int]) -> nn.Module | None:
        """Return an LM head restricted to `token_ids`, or None if the model cannot have one."""
        lm_head = self._model.get_output_embeddings()
        if self.uses_kv_cache and self._has_onnx_layers and isinstance(lm_head, QuantizedLinear):
            return lm_head.select_outputs(token_ids)
        return None

    def move_to_device(self, device: torch.device) -> None:
        """Move the model to `device`. A change of device type resets the KV cache."""
        if device.type != self._kv_cache.device.type:
            # CUDA graphs reference the old weight addresses.
            self.gpu_forward = None
            self._kv_cache = torch.empty_like(self._kv_cache, device="meta")
            self.reset_cache()
            move_model(self._model, device)
            self._kv_cache = torch.empty_like(self._kv_cache, device=device)
            if self.uses_kv_cache:
                self.gpu_forward = self._build_gpu_forward()

    def reset_cache(self) -> None:
        """Invalidate all entries of the prefix cache."""
        self._prefix_cache.clear()

    def _forward_uncached(
        self, requests: Sequence[ScheduledRequest]
    ) -> tuple[Tensor, list[StepResult]]:
        queries = [
            LogitsQuery(token_ids, query.logits_to_keep)
            for _, request_queries, token_budget in requests
            for token_ids, query in zip(
                truncate_to_context(request_queries, self.max_context_length),
                request_queries,
                strict=True,
            )
            if token_budget
        ]
        step_results = [
            StepResult(len(request.queries), True) if request.token_budget else StepResult()
            for request in requests
        ]
        return forward_without_cache(self._model, queries), step_results

    def _build_gpu_forward(self) -> GPUForward | None:
        if not self._use_padded_batches:
            return None
        return GPUForward(self._model, self._kv_cache, self._use_cuda_graphs)

    def _forward_packed(self, layout: PackedBatch, lm_head: nn.Module | None) -> Tensor:
        inputs = build_forward_arguments(layout, self._kv_cache)
        if lm_head:
            hidden = self._model.base_model(**inputs).last_hidden_state
            logits: Tensor = lm_head(hidden[0, layout.logit_indices])
            return logits
        return compute_logits_at(self._model, layout.logit_indices, **inputs)

    @torch.inference_mode()
    def _try_enable_kv_cache(self) -> bool:
        """Enable KV-cached attention and return True, if its logits match an uncached pass."""
        layer_types = set(getattr(self._model.config, "layer_types", None) or ())
        if not self._model.is_backend_compatible() or layer_types - _CACHEABLE_LAYER_TYPES:
            return False
        token_ids = self.vocabulary.encode("One, two, three, four.")
        queries = [
            LogitsQuery(token_ids, logits_to_keep=2),
            LogitsQuery([*token_ids[:2], *token_ids[:3]]),
        ]
        expected = forward_without_cache(self._model, queries)
        original_implementation = self._model.config._attn_implementation
        self._model.set_attn_implementation(attention.ATTENTION_IMPLEMENTATION)
        try:
            # Use two forward passes, to detect model state that is stored outside the KV cache.
            cache_handle = CacheHandle()
            self.forward([ScheduledRequest(cache_handle, [LogitsQuery(token_ids[:-2])])])
            logits, _ = self.forward([ScheduledRequest(cache_handle, queries)])
        except (TypeError, RuntimeError, IndexError) as error:
            if is_out_of_memory(error):
                raise
            log.warning("The forward pass with the KV cache failed.", exc_info=True)
            # Raise on a sticky CUDA error instead of falling back.
            check_device(self._kv_cache.device)
            logits = expected * torch.nan
        self.reset_cache()
        is_within_tolerance = compute_kl_divergence(expected, logits) <= MAX_DIVERGENCE
        if not is_within_tolerance:
            self._model.set_attn_implementation(original_implementation)
        return is_within_tolerance


def _get_kv_bytes_per_token(config: Any, itemsize: int) -> int:
    attention_shape = AttentionShape.from_config(config)
    return (
        int(config.num_hidden_layers)
        * 2
        * attention_shape.kv_head_count
        * attention_shape.head_dim
        * itemsize
    )


def _get_context_limits(config: Any) -> list[int]:
    """Return the context limits in `config`. Within its window, sliding attention equals full."""
    attribute_names = (
        "max_position_embeddings",
        "sliding_window",
        "attention_chunk_size",
        "window_size",
    )
    return [
        CHAT_CONTEXT_LENGTH,
        *filter(None, (getattr(config, name, None) for name in attribute_names)),
    ]
