"""A causal LM and a masked LM, with the mapping between their vocabularies."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from c2t.models.causal_lm import CausalLMRunner
from c2t.models.masked_lm import MaskedLMRunner
from c2t.models.tokenization.token_mask import build_suppression_masks
from c2t.models.tokenization.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class VocabularySubset:
    """The token ids that correspond to the columns of a score tensor."""

    token_ids: NDArray[np.int64]
    column_by_token_id: NDArray[np.int64]
    """Maps each token id of the vocabulary to its column index, or to -1."""
    token_mask: Tensor
    """Additive mask [2, columns]. Row 0 applies by default, and row 1 directly after a phrase."""
    has_mlm_token: Tensor
    lm_head: nn.Module | None = None
    """The LM head restricted to `token_ids`, or None for the full vocabulary."""

    def restrict_to_tokens(self, token_ids: list[int], lm_head: nn.Module) -> "VocabularySubset":
        column_by_token_id = np.full(len(self.token_ids), -1)
        column_by_token_id[token_ids] = range(len(token_ids))
        return VocabularySubset(
            np.array(token_ids),
            column_by_token_id,
            self.token_mask[:, token_ids],
            self.has_mlm_token[token_ids],
            lm_head,
        )

    def select_columns(self, scores: Tensor) -> Tensor:
        """Return this subset's columns of `scores`, which may already be restricted to them."""
        if scores.shape[-1] == len(self.token_ids):
            return scores
        return scores.index_select(-1, torch.from_numpy(self.token_ids))


@dataclass(frozen=True)
class ModelPair:
    causal_lm: CausalLMRunner
    masked_lm: MaskedLMRunner
    lm_to_mlm_token_map: Tensor
    """Maps each causal LM token id to the masked LM token id with the same text, or to -1."""
    full_vocabulary: VocabularySubset
    language_vocabulary: VocabularySubset
    """Excludes tokens of other scripts, if that at least halves the size of the LM head."""
    precisions: tuple[str, str]
    has_adapter: bool

    @classmethod
    def from_models(
        cls,
        causal_lm: CausalLMRunner,
        masked_lm: MaskedLMRunner,
        language: str,
        precisions: tuple[str, str],
        device: torch.device,
        has_adapter: bool = False,
    ) -> Self:
        vocabulary = causal_lm.vocabulary
        lm_to_mlm_token_map = torch.tensor(
            vocabulary.build_token_map(masked_lm.vocabulary), device=device
        )
        suppression_masks = build_suppression_masks(vocabulary, language)
        token_mask = torch.where(
            torch.tensor(suppression_masks, device=device), -torch.inf, 0
        ).float()
        all_token_ids = np.arange(vocabulary.size)
        full_vocabulary = language_vocabulary = VocabularySubset(
            all_token_ids, all_token_ids, token_mask, (lm_to_mlm_token_map >= 0).float()
        )
        # Retain tokens without letters, which include the newline and EOS tokens.
        language_token_ids = [
            token_id
            for token_id, token_text in enumerate(vocabulary.token_texts)
            if not suppression_masks[0][token_id] or not any(map(str.isalpha, token_text))
        ]
        if 2 * len(language_token_ids) < vocabulary.size and (
            lm_head := causal_lm.build_reduced_lm_head(language_token_ids)
        ):
            language_vocabulary = full_vocabulary.restrict_to_tokens(language_token_ids, lm_head)
        return cls(
            causal_lm,
            masked_lm,
            lm_to_mlm_token_map,
            full_vocabulary,
            language_vocabulary,
            precisions,
            has_adapter,
        )

    @property
    def models(self) -> tuple[CausalLMRunner, MaskedLMRunner]:
        return self.causal_lm, self.masked_lm

    @property
    def vocabulary(self) -> Vocabulary:
        return self.causal_lm.vocabulary

    @property
    def device(self) -> torch.device:
        return self.lm_to_mlm_token_map.device
