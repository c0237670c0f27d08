"""The interface between decoding methods and the engine.

A method yields a list of model calls, and the engine sends back one result per call.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


@dataclass(frozen=True, slots=True)
class GuidanceQuery:
    """A fill-mask query: `mask_count` mask tokens between `left_context` and `phrase`.

    The result is the masked LM's logits at each mask. With `is_topic`, it is instead the log-ratio
    by which `phrase` raises each token's probability, averaged over the masks. A query that a
    request repeats from its previous step is cached.
    """

    left_context: str
    mask_count: int
    phrase: str
    is_topic: bool = False


@dataclass(frozen=True, slots=True)
class GuidanceTerm:
    """The result of `query`, multiplied by `weight` and added to the next-token scores.

    If `weight` is None, it is rescaled to the causal LM's score range, as in the paper.
    """

    query: GuidanceQuery
    weight: float | None = None
    mask_index: int = 0
    """Index of the mask whose logits are used."""


@dataclass(frozen=True, slots=True)
class FirstTokenShift:
    """Parameters of equation 4, which raises the score of a phrase's first token."""

    token_id: int
    strength: float
    top_k: int


@dataclass(frozen=True, slots=True)
class NextTokenCall:
    """Requests the top `candidate_count` next tokens. The result is a `NextTokenResult`."""

    context_token_ids: Sequence[int]
    candidate_count: int
    guidance_terms: tuple[GuidanceTerm, ...] = ()
    shift: FirstTokenShift | None = None
    requires_word_boundary: bool = False
    """Whether to suppress tokens that would continue the last word."""
    logprob_token_ids: tuple[int, ...] = ()
    """Tokens whose log-probabilities are returned regardless of rank."""
    pinned_prefix_length: int = 0
    """Number of leading context tokens that truncation retains."""


@dataclass(frozen=True, slots=True)
class LogprobCall:
    """Requests a continuation's total log-probability under the causal LM, as a float."""

    context_token_ids: Sequence[int]
    continuation_token_ids: Sequence[int]
    pinned_prefix_length: int = 0
    uses_full_vocabulary: bool = False
    """Whether to also score tokens outside the language's script."""


class TokenCandidate(NamedTuple):
    token_id: int
    score: float
    """Log-probability after guidance."""
    logprob: float
    """Log-probability under the causal LM, without guidance."""


class NextTokenResult(NamedTuple):
    candidates: list[TokenCandidate]
    logprobs: dict[int, float]


ModelCall = NextTokenCall | LogprobCall
type DecodingGenerator[T] = Generator[Sequence[ModelCall], list[Any], T]
