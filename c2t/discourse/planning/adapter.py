"""A low-rank adapter (LoRA) for GPT-2, with optional trainable embeddings for marker tokens."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from transformers import AutoConfig, AutoTokenizer, GPT2LMHeadModel, PreTrainedTokenizerBase
from transformers.pytorch_utils import Conv1D

from c2t.discourse import weights
from c2t.discourse.padding import IGNORE_INDEX, pad_sequences
from c2t.models.download import fetch_models, guard_model_load
from c2t.models.precision import has_fast_bfloat16

LORA_RANK = 8


def load_gpt2(name: str) -> tuple[GPT2LMHeadModel, PreTrainedTokenizerBase]:
    (model_directory,) = fetch_models([name])
    with guard_model_load(name):
        if AutoConfig.from_pretrained(model_directory).model_type != "gpt2":
            raise ValueError("it is not a GPT-2 model")
        model = GPT2LMHeadModel.from_pretrained(model_directory, dtype=torch.float32)
        return model.requires_grad_(False), AutoTokenizer.from_pretrained(model_directory)


class Adapter(nn.Module):
    def __init__(self, model: GPT2LMHeadModel, marker_token_ids: Sequence[int] = ()) -> None:
        super().__init__()
        shapes = [layer.weight.shape for layer in _get_linear_layers(model)]
        self.down = nn.ParameterList(
            torch.randn(in_features, LORA_RANK) / in_features**0.5 for in_features, _ in shapes
        )
        self.up = nn.ParameterList(
            torch.zeros(LORA_RANK, out_features) for _, out_features in shapes
        )
        self.marker_token_ids = list(marker_token_ids)
        embeddings = model.transformer.wte.weight
        self.marker_rows = nn.Parameter(embeddings[self.marker_token_ids].detach().float())

    @classmethod
    def load(cls, path: Path, model: GPT2LMHeadModel) -> Self:
        tensors, metadata = weights.load_checkpoint(path, cls)
        adapter = cls(model, metadata["markers"])
        adapter.load_state_dict(tensors)
        return adapter

    def save(self, path: Path, lm: str) -> None:
        weights.save_checkpoint(self, path, lm=lm, markers=self.marker_token_ids)

    def compute_loss(
        self,
        model: GPT2LMHeadModel,
        examples: Sequence[tuple[list[int], int]],
        after_marker_weight: float = 1,
    ) -> Tensor:
        """Return the adapted model's cross-entropy on `examples`.

        Each example is (token ids, index of the first target token). A token that follows a
        marker has the loss weight `after_marker_weight`.
        """
        token_ids = pad_sequences([ids for ids, _ in examples])
        labels = [[IGNORE_INDEX] * start + ids[start:] for ids, start in examples]
        targets = pad_sequences(labels, IGNORE_INDEX)[:, 1:]
        marker_ids = torch.tensor(self.marker_token_ids, dtype=torch.long)

        embeddings = model.transformer.wte(token_ids)
        *positions, marker_indices = (token_ids[..., None] == marker_ids).nonzero(as_tuple=True)
        embeddings[tuple(positions)] = self.marker_rows[marker_indices]
        hooks = [
            layer.register_forward_hook(partial(self._add_lora_delta, index))
            for index, layer in enumerate(_get_linear_layers(model))
        ]
        try:
            # The LM head stays in float32, because GPT-2's logits have a large magnitude.
            with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bfloat16()):
                output = model.transformer(inputs_embeds=embeddings, use_cache=False)
        finally:
            for hook in hooks:
                hook.remove()

        loss_mask = targets != IGNORE_INDEX
        hidden_states = output.last_hidden_state[:, :-1][loss_mask]
        logits = model.lm_head(hidden_states)
        logits[:, marker_ids] = hidden_states @ self.marker_rows.T  # Tied input/output embeddings.
        is_after_marker = torch.isin(token_ids[:, :-1][loss_mask], marker_ids)
        loss_weights = torch.where(is_after_marker, float(after_marker_weight), 1.0)
        losses = cross_entropy(logits, targets[loss_mask], reduction="none")
        return losses @ loss_weights / loss_weights.sum()

    def _add_lora_delta(
        self, index: int, _: nn.Module, inputs: tuple[Tensor], output: Tensor
    ) -> Tensor:
        delta: Tensor = inputs[0] @ self.down[index] @ self.up[index]
        return output + delta

    @torch.no_grad()
    def merge_into(self, model: GPT2LMHeadModel) -> None:
        """Merge the adapter into the weights of `model`, so that inference has no overhead."""
        for layer, down, up in zip(_get_linear_layers(model), self.down, self.up, strict=True):
            layer.weight.add_((down @ up).to(layer.weight))
        embeddings = model.transformer.wte.weight
        embeddings[self.marker_token_ids] = self.marker_rows.to(embeddings)


def _get_linear_layers(model: GPT2LMHeadModel) -> list[Conv1D]:
    return [layer for layer in model.modules() if isinstance(layer, Conv1D)]
