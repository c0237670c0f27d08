"""Runs the masked LM, which gives fill-mask logits for guidance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from c2t.models.devices.cuda_graphs import (
    CUDAGraphRunner,
    get_graph_budget_bytes,
    round_up_to_bucket,
)
from c2t.models.devices.device import move_model, to_device_tensor
from c2t.models.lm_head import compute_logits_at, pad_right
from c2t.models.quantization.architectures import get_architecture_spec
from c2t.models.tokenization.vocabulary import Vocabulary

DEFAULT_CONTEXT_TOKENS = 16
"""Left context length of the masked LM, unless `whole_text` is set."""
_MAX_PHRASE_TOKENS = 16
_MAX_SEQUENCE_LENGTH = 512
# Maximum characters per token. Bounds the text tokenized for the left context.
_MAX_TOKEN_LENGTH = 12


@dataclass(frozen=True, slots=True)
class FillMaskInput:
    """`mask_count` mask tokens between `left_context` and `right_context`."""

    left_context: str
    mask_count: int
    right_context: str


class MaskedLMRunner:
    def __init__(
        self,
        model: PreTrainedModel,
        vocabulary: Vocabulary,
        *,
        whole_text: bool = False,
        graphs: bool = False,
    ) -> None:
        if (
            vocabulary.mask_token_id is None
            or vocabulary.bos_token_id is None
            or vocabulary.eos_token_id is None
        ):
            raise ValueError("its tokenizer has no mask token, so it is not a masked model")
        self.vocabulary = vocabulary
        self._bos_token_id, self._mask_token_id, self._eos_token_id = (
            vocabulary.bos_token_id,
            vocabulary.mask_token_id,
            vocabulary.eos_token_id,
        )
        self.nbytes: int = model.get_memory_footprint()
        if graphs:
            self.nbytes += get_graph_budget_bytes(model.config, model.dtype.itemsize)
        self._model = model
        self._device = model.device
        self._accepts_4d_mask = bool(get_architecture_spec(model))
        # RoBERTa offsets position ids by the padding id, so the last two positions are unusable.
        self._max_sequence_length = min(
            model.config.max_position_embeddings - 2, _MAX_SEQUENCE_LENGTH
        )
        self._max_left_context = self._max_sequence_length if whole_text else DEFAULT_CONTEXT_TOKENS
        self._pad_token_id = model.config.pad_token_id or 0
        self._use_cuda_graphs = graphs
        self.graph_runner = self._build_graph_runner()

    def move_to_device(self, device: torch.device) -> None:
        if device.type != self._device.type:
            move_model(self._model, device)
            self._device = device
            self.graph_runner = self._build_graph_runner()

    def forward(self, model_inputs: Sequence[FillMaskInput]) -> Tensor:
        """Return logits of shape [masks, vocabulary], in the order of `model_inputs`."""
        rows, first_mask_indices = zip(*map(self.encode, model_inputs), strict=True)
        mask_indices = [
            range(start, start + model_input.mask_count)
            for model_input, start in zip(model_inputs, first_mask_indices, strict=True)
        ]
        return self._compute_logits(rows, mask_indices)

    def _compute_logits(self, rows: Sequence[list[int]], mask_indices: Sequence[range]) -> Tensor:
        width = max(map(len, rows))
        if self._use_cuda_graphs:
            rows = [*rows, *[rows[0]] * (round_up_to_bucket(len(rows)) - len(rows))]
            width = min(round_up_to_bucket(width, minimum=32), self._max_sequence_length)
        logit_indices = [
            row * width + index
            for row, row_mask_indices in enumerate(mask_indices)
            for index in row_mask_indices
        ]
        attention_mask = np.arange(width) < np.array([[len(row)] for row in rows])
        arrays = (pad_right(list(rows), self._pad_token_id, width), attention_mask, logit_indices)
        token_ids, mask, indices = (to_device_tensor(array, self._device) for array in arrays)
        if not self.graph_runner:
            return compute_logits_at(
                self._model, indices, input_ids=token_ids, attention_mask=self._expand_mask(mask)
            )
        hidden_states = self.graph_runner(token_ids, mask).flatten(0, 1).index_select(0, indices)
        head_name = "cls" if self._model.config.model_type == "bert" else "lm_head"
        logits: Tensor = self._model.get_submodule(head_name)(hidden_states)
        return logits.float()

    def encode(self, model_input: FillMaskInput) -> tuple[list[int], int]:
        """Return the token ids for `model_input`, and the index of its first mask token.

        The input is built from token ids, because some tokenizers strip the space before a literal
        mask token.
        """
        right_context = self.vocabulary.encode_continuation(model_input.right_context)[
            :_MAX_PHRASE_TOKENS
        ]
        token_budget = min(
            self._max_left_context,
            self._max_sequence_length - len(right_context) - model_input.mask_count - 2,
        )
        left_context = self._encode_last_tokens(model_input.left_context, token_budget)
        return [
            self._bos_token_id,
            *left_context,
            *[self._mask_token_id] * model_input.mask_count,
            *right_context,
            self._eos_token_id,
        ], len(left_context) + 1

    def _encode_last_tokens(self, text: str, token_count: int) -> list[int]:
        return self.vocabulary.encode(text[-token_count * _MAX_TOKEN_LENGTH :])[-token_count:]

    def _build_graph_runner(self) -> CUDAGraphRunner | None:
        if self._use_cuda_graphs and self._device.type == "cuda":
            return CUDAGraphRunner(self._compute_hidden_states, self._model)
        return None

    def _compute_hidden_states(self, token_ids: Tensor, attention_mask: Tensor) -> Tensor:
        hidden_states: Tensor = self._model.base_model(
            input_ids=token_ids, attention_mask=self._expand_mask(attention_mask)
        ).last_hidden_state
        return hidden_states

    def _expand_mask(self, attention_mask: Tensor) -> Tensor:
        if not self._accepts_4d_mask:
            return attention_mask.long()
        # Building the 4D mask in transformers would force a host-device synchronization.
        return attention_mask[:, None, None].expand(-1, 1, attention_mask.shape[1], -1)
