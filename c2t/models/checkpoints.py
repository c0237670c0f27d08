"""Opens a checkpoint, and binds it to the built-in calibration and validation texts."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForMaskedLM, PreTrainedModel

from c2t.models import calibration_data
from c2t.models.causal_lm import forward_without_cache
from c2t.models.lm_head import compute_logits_at
from c2t.models.precision import Checkpoint, WeightPatch
from c2t.models.prefix_cache import LogitsQuery
from c2t.models.tokenization.vocabulary import Vocabulary


def open_checkpoint(
    name: str,
    model_directory: Path,
    languages: Sequence[str],
    *,
    masked: bool = False,
    adapter: WeightPatch | None = None,
) -> tuple[Checkpoint, Vocabulary]:
    config = AutoConfig.from_pretrained(model_directory, trust_remote_code=False)
    vocabulary = Vocabulary.load(model_directory, config.vocab_size)
    if masked and vocabulary.mask_token_id is None:
        raise ValueError("its tokenizer has no mask token, so it is not a masked model")
    if not masked and any(
        architecture.endswith("ForMaskedLM") for architecture in config.architectures or ()
    ):
        raise ValueError("it is a masked model, where a causal one is needed")
    compute_logits = _compute_masked_logits if masked else _compute_causal_logits
    calibrate, probe = (
        partial(compute_logits, vocabulary, [" ".join(texts[language]) for language in languages])
        for texts in (calibration_data.CALIBRATION_TEXTS, calibration_data.VALIDATION_TEXTS)
    )
    auto_class = AutoModelForMaskedLM if masked else AutoModelForCausalLM
    return Checkpoint(name, model_directory, auto_class, calibrate, probe, adapter), vocabulary


def _build_sample_rows(
    vocabulary: Vocabulary, texts: Sequence[str], row_length: int
) -> list[list[int]]:
    """Split `texts` into rows of `row_length` tokens, so that calibration includes no padding."""
    token_ids = [token_id for text in texts for token_id in vocabulary.encode(text)[:256]]
    return [
        token_ids[start : start + row_length]
        for start in range(0, len(token_ids) - row_length + 1, row_length)
    ]


def _compute_causal_logits(
    vocabulary: Vocabulary, texts: Sequence[str], model: PreTrainedModel
) -> Tensor:
    rows = _build_sample_rows(vocabulary, texts, 24)
    return forward_without_cache(
        model, [LogitsQuery(row, logits_to_keep=len(row) - 1) for row in rows]
    )


def _compute_masked_logits(
    vocabulary: Vocabulary, texts: Sequence[str], model: PreTrainedModel
) -> Tensor:
    """Return logits at masked positions. Each row is run with three mask offsets."""
    rows = [
        [
            vocabulary.bos_token_id,
            *(
                vocabulary.mask_token_id if index % 5 == offset else token_id
                for index, token_id in enumerate(row)
            ),
            vocabulary.eos_token_id,
        ]
        for row in _build_sample_rows(vocabulary, texts, 24)
        for offset in (0, 2, 3)
    ]
    token_ids = torch.tensor(rows, device=model.device)
    logit_indices = token_ids.flatten().eq(vocabulary.mask_token_id or 0).nonzero()[:, 0]
    return compute_logits_at(model, logit_indices, input_ids=token_ids)
