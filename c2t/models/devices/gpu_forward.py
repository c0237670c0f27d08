"""The causal LM's cached forward pass on a GPU: selects the batch layout and uses CUDA graphs."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from c2t.models.attention import build_forward_arguments, get_logit_indices
from c2t.models.devices.batch_layouts import PaddedBatch, PagedBatch
from c2t.models.devices.cuda_graphs import CUDAGraphRunner
from c2t.models.devices.device import is_out_of_memory, to_device_tensor
from c2t.models.lm_head import compute_logits_at
from c2t.models.prefix_cache import ModelInput
from c2t.models.quantization.architectures import AttentionShape

log = logging.getLogger(__name__)


class GPUForward:
    """Runs `model` on `kv_cache`, whose last slot is the padding slot.

    With `graphs`, the transformer layers run as CUDA graphs. The LM head runs outside them, so that
    no graph retains logits and the number of logit rows needs no padding.
    """

    def __init__(self, model: PreTrainedModel, kv_cache: Tensor, graphs: bool) -> None:
        self._model = model
        self._kv_cache = kv_cache
        self._padding_slot = kv_cache.shape[2] - 1
        self.layout_class = PagedBatch if self._can_use_triton() else PaddedBatch
        self.graph_runner = (
            CUDAGraphRunner(self._compute_hidden_states, model)
            if graphs and kv_cache.is_cuda
            else None
        )

    def __call__(self, model_inputs: Sequence[ModelInput]) -> Tensor:
        device = self._kv_cache.device
        layout = self.layout_class.from_inputs(model_inputs, self._padding_slot, device)
        logit_indices = to_device_tensor(get_logit_indices(model_inputs) or [0], device)
        # Triton launches kernels on the current device.
        with torch.cuda.device(device) if device.type == "cuda" else nullcontext():
            if not self.graph_runner:
                arguments = build_forward_arguments(layout, self._kv_cache)
                return compute_logits_at(self._model, logit_indices, **arguments)
            hidden_states = self.graph_runner(*layout)[0].index_select(0, logit_indices)
        logits: Tensor = self._model.get_output_embeddings()(hidden_states)
        return logits.float()

    def _compute_hidden_states(self, *tensors: Tensor) -> Tensor:
        arguments = build_forward_arguments(self.layout_class(*tensors), self._kv_cache)
        hidden_states: Tensor = self._model.base_model(**arguments).last_hidden_state
        return hidden_states

    def _can_use_triton(self) -> bool:
        """Return whether the kernels compile for this model's shapes, and run on this device."""
        if not self._kv_cache.is_cuda:
            return False
        slots = [self._padding_slot]
        model_input = ModelInput([0], [0], slots, np.array(slots), np.ones((1, 1), bool), [0])
        batch = PagedBatch.from_inputs([model_input], self._padding_slot, self._kv_cache.device)
        head_count, kv_head_count, head_size = AttentionShape.from_config(self._model.config)
        q, kv = (
            self._kv_cache.new_zeros(len(batch.slots), count, head_size)
            for count in (head_count, kv_head_count)
        )
        try:
            with torch.cuda.device(self._kv_cache.device):
                batch.attend(self._kv_cache[0], q, kv, kv, None)
        except Exception as error:  # Triton's errors have no common base class.
            if is_out_of_memory(error):
                raise
            log.warning(
                "Triton's attention kernel is unavailable, so large batches will be slower. It "
                "requires Linux, a C compiler and Python's headers. %s: %s",
                type(error).__name__,
                error,
            )
            return False
        return True
