"""Batched logits processing: converts one step's logits to model call results on the device."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, groupby, islice
from math import isnan
from typing import Any

import numpy as np
import torch
from torch import Tensor

from c2t.decoding import equations
from c2t.decoding.model_calls import (
    GuidanceQuery,
    LogprobCall,
    ModelCall,
    NextTokenCall,
    NextTokenResult,
    TokenCandidate,
)
from c2t.models.devices.device import to_device_tensor
from c2t.models.masked_lm import FillMaskInput
from c2t.models.model_pair import ModelPair, VocabularySubset

_PROBABILITY_SMOOTHING = 2e-4
"""Added to both probabilities, because a ratio of smaller values is noise."""
_MAX_TOPIC_BONUS = 4.0
_EXCLUDED_TOKEN_LOGPROB = -15.0
"""Log-probability reported for a token outside the vocabulary subset (another script)."""


def compute_guidance_scores(
    pair: ModelPair, queries: Sequence[GuidanceQuery]
) -> dict[GuidanceQuery, Tensor]:
    """Return the masked LM's scores per query, of shape [masks, causal LM vocabulary size]."""
    if not queries:
        return {}
    input_groups = [_build_fill_mask_inputs(query) for query in queries]
    logits = pair.masked_lm.forward(
        [model_input for group in input_groups for model_input in group]
    )
    logits_by_query = logits.split(
        [sum(model_input.mask_count for model_input in group) for group in input_groups]
    )
    return {
        query: (
            _compute_topic_bonus(query_logits) if query.is_topic else query_logits
        ).index_select(1, pair.lm_to_mlm_token_map.clamp_min(0))
        for query, query_logits in zip(queries, logits_by_query, strict=True)
    }


def _build_fill_mask_inputs(query: GuidanceQuery) -> list[FillMaskInput]:
    suffixes = (query.phrase, ".") if query.is_topic else (query.phrase,)
    return [FillMaskInput(query.left_context, query.mask_count, suffix) for suffix in suffixes]


def _compute_topic_bonus(logits: Tensor) -> Tensor:
    """Return each token's clamped log-ratio of probabilities with and without the phrase.

    `logits` has the mask rows of the input with the phrase, then those of the input without it.
    """
    guided, unguided = (
        logits.softmax(-1).unflatten(0, (2, -1)).mean(1, keepdim=True) + _PROBABILITY_SMOOTHING
    )
    return torch.log(guided / unguided).clamp(0, _MAX_TOPIC_BONUS)


def select_vocabulary_subset(pair: ModelPair, call: ModelCall) -> VocabularySubset:
    """Return the vocabulary subset that `call` needs logits for.

    The paper's equations use the minimum and maximum score over the full vocabulary.
    """
    if not isinstance(call, NextTokenCall):
        return pair.full_vocabulary if call.uses_full_vocabulary else pair.language_vocabulary
    uses_paper_equations = call.shift or any(term.weight is None for term in call.guidance_terms)
    return pair.full_vocabulary if uses_paper_equations else pair.language_vocabulary


def compute_results(
    pair: ModelPair,
    calls: Sequence[ModelCall],
    logits: Tensor,
    guidance_scores: Mapping[GuidanceQuery, Tensor],
) -> list[NextTokenResult | float | None]:
    """Return one result per call in `calls`, or None where a model produced NaN.

    `logits` has one row per `NextTokenCall`, and one per continuation token of a `LogprobCall`.
    """
    if pair.language_vocabulary is pair.full_vocabulary:
        return _compute_subset_results(pair.full_vocabulary, calls, logits, guidance_scores)
    results: list[NextTokenResult | float | None] = []
    calls_with_logits = zip(calls, logits.split(list(map(_count_logit_rows, calls))), strict=True)
    for subset, group in groupby(
        calls_with_logits, lambda item: select_vocabulary_subset(pair, item[0])
    ):
        group_calls, rows = zip(*group, strict=True)
        results += _compute_subset_results(
            subset, group_calls, subset.select_columns(torch.cat(rows)), guidance_scores
        )
    return results


def _count_logit_rows(call: ModelCall) -> int:
    return 1 if isinstance(call, NextTokenCall) else len(call.continuation_token_ids)


def _compute_subset_results(
    subset: VocabularySubset,
    calls: Sequence[ModelCall],
    logits: Tensor,
    guidance_scores: Mapping[GuidanceQuery, Tensor],
) -> list[NextTokenResult | float | None]:
    logprobs, to_device = (
        logits.log_softmax(-1),
        partial(to_device_tensor, device=logits.device, dtype=np.int64),
    )
    next_token_calls: dict[int, NextTokenCall] = {}
    rows: list[int] = []
    token_ids: list[int] = []
    for row, call in zip(accumulate(map(_count_logit_rows, calls), initial=0), calls, strict=False):
        if isinstance(call, NextTokenCall):
            next_token_calls[row] = call
            rows += [row] * len(call.logprob_token_ids)
            token_ids += call.logprob_token_ids
        else:
            rows += range(row, row + len(call.continuation_token_ids))
            token_ids += call.continuation_token_ids
    column_indices = subset.column_by_token_id[token_ids]
    outputs = [logprobs[tuple(to_device([rows, column_indices.clip(0)]))]]
    if next_token_calls:
        next_token_logprobs = (
            logprobs
            if len(next_token_calls) == len(logprobs)
            else logprobs[to_device(list(next_token_calls))]
        )
        outputs.append(
            _select_top_candidates(
                subset, list(next_token_calls.values()), next_token_logprobs, guidance_scores
            ).flatten()
        )
    # The only host-device synchronization in a step.
    gathered_logprobs, ranked = np.split(torch.cat(outputs).cpu().numpy(), [len(token_ids)])
    values = iter(np.where(column_indices < 0, _EXCLUDED_TOKEN_LOGPROB, gathered_logprobs).tolist())
    top_columns, scores, top_logprobs = ranked.reshape(
        3, len(next_token_calls), -1 if next_token_calls else 0
    )
    top_candidates = zip(
        subset.token_ids[top_columns.astype(int)].tolist(),
        scores.tolist(),
        top_logprobs.tolist(),
        strict=True,
    )
    return [_build_result(call, values, top_candidates) for call in calls]


def _build_result(
    call: ModelCall, values: Iterator[float], top_candidates: Iterator[tuple[list[Any], ...]]
) -> NextTokenResult | float | None:
    if isinstance(call, LogprobCall):
        total = sum(islice(values, len(call.continuation_token_ids)))
        return None if isnan(total) else total
    candidates = list(
        map(
            TokenCandidate._make,
            islice(zip(*next(top_candidates), strict=True), call.candidate_count),
        )
    )
    requested_logprobs = dict(zip(call.logprob_token_ids, values, strict=False))
    return (
        None
        if candidates and isnan(candidates[0].score)
        else NextTokenResult(candidates, requested_logprobs)
    )


def _select_top_candidates(
    subset: VocabularySubset,
    calls: Sequence[NextTokenCall],
    logprobs: Tensor,
    guidance_scores: Mapping[GuidanceQuery, Tensor],
) -> Tensor:
    """Return the top candidates, of shape [3 (column index, score, logprob), calls, candidates]."""
    scores, to_device = (
        _apply_guidance(subset, calls, logprobs, guidance_scores),
        partial(to_device_tensor, device=logprobs.device),
    )
    masked_scores = subset.token_mask.index_select(
        0, to_device([int(call.requires_word_boundary) for call in calls])
    ).add_(scores)
    candidate_count = min(max(call.candidate_count for call in calls), scores.shape[-1])
    top = masked_scores.topk(candidate_count)
    if shifts := {row: call.shift for row, call in enumerate(calls) if call.shift}:
        # Equation 6 is zero for K = 1, so the second-best score is used as s_k.
        rows, column_indices, ranks = to_device(
            [
                list(shifts),
                subset.column_by_token_id[[shift.token_id for shift in shifts.values()]],
                [min(max(shift.top_k, 2), candidate_count) - 1 for shift in shifts.values()],
            ]
        )
        masked_scores[rows, column_indices] = equations.shift_first_token_score(
            s_w1=scores[rows, column_indices],
            s_min=scores.amin(-1)[rows],
            s_max=top.values[rows, 0],
            s_k=top.values[rows, ranks],
            strength=to_device([shift.strength for shift in shifts.values()], dtype=np.float32),
        )
        top = masked_scores.topk(candidate_count)
    return torch.stack((top.indices.float(), top.values, logprobs.gather(1, top.indices)))


def _apply_guidance(
    subset: VocabularySubset,
    calls: Sequence[NextTokenCall],
    logprobs: Tensor,
    guidance_scores: Mapping[GuidanceQuery, Tensor],
) -> Tensor:
    if not (rows := [row for row, call in enumerate(calls) if call.guidance_terms]):
        return logprobs
    index = to_device_tensor(rows, logprobs.device) if len(rows) < len(calls) else None
    guided = logprobs if index is None else logprobs[index]
    bonus = torch.zeros_like(guided)
    for row, row_bonus in zip(rows, bonus, strict=True):
        for term in calls[row].guidance_terms:
            term_scores = subset.select_columns(guidance_scores[term.query][term.mask_index])
            if term.weight is None:
                row_bonus.add_(equations.rescale_scores(term_scores, logprobs[row]))
            else:
                row_bonus.add_(term_scores, alpha=term.weight)
    # Renormalize, so that scores from different contexts can be summed and compared.
    guided = equations.combine_scores(guided, bonus, subset.has_mlm_token).log_softmax(-1)
    return guided if index is None else logprobs.index_put((index,), guided)
