"""Runs a model's LM head, its largest layer, only at the positions that need logits."""

from typing import Any

from torch import Tensor, nn
from transformers import PreTrainedModel


def compute_logits_at(model: PreTrainedModel, logit_indices: Tensor, **inputs: Any) -> Tensor:
    """Return logits of shape [indices, vocabulary]. `logit_indices` indexes the flattened input."""

    def select_positions(_: nn.Module, args: tuple[Tensor, ...]) -> Tensor:
        return args[0].flatten(0, -2).index_select(0, logit_indices)

    with model.get_output_embeddings().register_forward_pre_hook(select_positions):
        logits: Tensor = model(**inputs).logits
    if logits.dim() == 3:  # MobileBERT uses the LM head's weight directly, which bypasses the hook.
        logits = logits.flatten(0, 1).index_select(0, logit_indices)
    return logits.float()


def pad_right(rows: list[list[int]], pad_token_id: int, width: int = 0) -> list[list[int]]:
    width = max(width, *map(len, rows))
    return [row + [pad_token_id] * (width - len(row)) for row in rows]
