"""Top-K sampling with logit bias and rejection of disallowed tokens."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from random import Random

from c2t.decoding.model_calls import NextTokenResult, TokenCandidate
from c2t.languages.text import normalize_for_matching

EXTRA_CANDIDATE_COUNT = 14
"""Candidates requested beyond the top K, as a fallback if all K are rejected."""
_LOOKBACK_CHARS = 40


@dataclass(frozen=True, slots=True)
class LogitBias:
    """Sparse adjustments to the next-token scores, in nats."""

    bias_by_token: Mapping[int, float] = field(default_factory=dict)
    token_substitutions: Mapping[int, int] = field(default_factory=dict)
    """Maps a token to the boosted token that replaces it and inherits its score."""

    @property
    def boosted_token_ids(self) -> list[int]:
        """Tokens with positive bias. They may rank low, so their logprobs must be requested."""
        return [token_id for token_id, bias in self.bias_by_token.items() if bias > 0]


def get_top_candidates(
    result: NextTokenResult,
    required_token_ids: Sequence[int] = (),
    logit_bias: LogitBias | None = None,
) -> list[TokenCandidate]:
    """Return the candidates of `result` with `logit_bias` applied, highest score first.

    If `required_token_ids` is not empty, return only those. They must be in `result.logprobs`.
    """
    if not required_token_ids and not logit_bias:
        return result.candidates
    logit_bias = logit_bias or LogitBias()
    candidates = {
        token_id: TokenCandidate(token_id, *[result.logprobs[token_id]] * 2)
        for token_id in (*required_token_ids, *logit_bias.boosted_token_ids)
    }
    candidates |= {candidate.token_id: candidate for candidate in result.candidates}
    # This runs for every beam and token, so only the candidates whose score changes are rebuilt.
    for token_id in candidates.keys() & logit_bias.bias_by_token.keys():
        _, score, logprob = candidates[token_id]
        score += logit_bias.bias_by_token[token_id]
        candidates[token_id] = TokenCandidate(token_id, score, logprob)
    for token_id, substitute_id in logit_bias.token_substitutions.items():
        substitute, replaced = candidates[substitute_id], candidates.pop(token_id, None)
        if replaced and replaced.score > substitute.score:
            candidates[substitute_id] = substitute._replace(score=replaced.score)
    if required_token_ids:
        candidates = {key: value for key, value in candidates.items() if key in required_token_ids}
    return sorted(candidates.values(), key=attrgetter("score"), reverse=True)


def sample_token(
    candidates: Sequence[TokenCandidate],
    top_k: int,
    random: Random,
    is_allowed: Callable[[int], bool],
    temperature: float = 1.0,
) -> TokenCandidate | None:
    """Sample an allowed token from the first `top_k` candidates, else take the next allowed one.

    Sorting with Gumbel noise is sampling without replacement, so `is_allowed` is called lazily.
    """
    sampled = sorted(
        candidates[:top_k],
        key=lambda candidate: (
            math.log(random.expovariate(1) + 1e-300) - candidate.score / temperature
        ),
    )
    unmasked = (
        candidate for candidate in (*sampled, *candidates[top_k:]) if candidate.score > -math.inf
    )
    return next((candidate for candidate in unmasked if is_allowed(candidate.token_id)), None)


def has_new_match(pattern: re.Pattern[str], text: str, token_text: str) -> bool:
    """Return whether `text + token_text` has a match of `pattern` that ends in `token_text`."""
    tail = normalize_for_matching(text[-_LOOKBACK_CHARS:])
    extended_tail, start = (
        tail + normalize_for_matching(token_text),
        1 if len(text) > _LOOKBACK_CHARS else 0,
    )
    while match := pattern.search(extended_tail, start):
        if match.end() > len(tail):
            return True
        start = match.start() + 1
    return False
