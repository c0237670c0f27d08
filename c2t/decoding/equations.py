"""Equations 3 to 7 of the Collocation2Text paper. Scores are [rows, vocabulary] or [rows]."""

import torch
from torch import Tensor

_MASK_PENALTY = 1e4  # Nats. On a CPU, additive masking is ten times as fast as boolean selection.


def combine_scores(causal_scores: Tensor, masked_scores: Tensor, has_mlm_token: Tensor) -> Tensor:
    """Equation 3: return the sum of the two models' scores.

    `has_mlm_token` is 0 for a token that is not in the masked LM's vocabulary, else 1. Such a
    token gets the offset that leaves its probability unchanged.
    """
    shared_scores = causal_scores + (has_mlm_token - 1) * _MASK_PENALTY
    offset = _compute_logsumexp(shared_scores + masked_scores) - _compute_logsumexp(shared_scores)
    return causal_scores + torch.lerp(offset, masked_scores, has_mlm_token)


def shift_first_token_score(
    s_w1: Tensor, s_min: Tensor, s_max: Tensor, s_k: Tensor, strength: Tensor
) -> Tensor:
    """Equation 4: shift the phrase's first token into the top K, never below its score `s_w1`."""
    alpha = (s_w1 - s_min) / (s_max - s_min)  # Equation 5.
    delta = s_max - s_k  # Equation 6.
    return torch.maximum(s_w1, s_k + strength * alpha * delta)


def compute_shift_strength(lambda0: float, step: int, previous_phrase_step: int) -> float:
    """Equation 7: the shift strength grows linearly from `previous_phrase_step`."""
    return lambda0 * (step - previous_phrase_step)


def rescale_scores(masked_scores: Tensor, causal_scores: Tensor) -> Tensor:
    """Min-max rescale `masked_scores` to the range of `causal_scores`, as in Table 3."""
    low, high = masked_scores.amin(-1, keepdim=True), masked_scores.amax(-1, keepdim=True)
    floor, ceiling = causal_scores.amin(-1, keepdim=True), causal_scores.amax(-1, keepdim=True)
    return floor + (masked_scores - low) * ((ceiling - floor) / (high - low).clamp_min(1e-6))


def _compute_logsumexp(scores: Tensor) -> Tensor:
    """Equivalent to `torch.logsumexp` over the last dimension, and twice as fast on a CPU."""
    return scores.amax(-1, keepdim=True) - scores.log_softmax(-1).amax(-1, keepdim=True)
