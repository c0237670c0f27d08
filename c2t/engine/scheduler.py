"""Fair scheduling by token cost, which prevents head-of-line blocking by large requests.

Cost is the number of tokens that the causal LM processes. Requests of similar cost all run in every
step. While a much smaller request is running, the large requests together get half as many tokens
as the small ones, and the oldest large request receives them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from c2t.options import Options
from c2t.parsing.storyline import Storyline

_BASELINE_COST = 400
"""Token cost of a typical request, and the lower bound of `TokenUsage.cost`."""
_LARGE_COST_RATIO = 3
_LARGE_TOKEN_FRACTION = 0.5
_LARGE_PREFILL_CHUNK_SIZE = 16
"""Prefill tokens per step for a large request that runs alongside small ones."""
_STARVATION_DEFICIT = 512
"""Token deficit above which a large request gets KV cache slots before the small ones."""
UNLIMITED_BUDGET = 1 << 30


@dataclass(eq=False, kw_only=True)
class TokenUsage:
    """A request's estimated token cost, and the number of tokens processed for it so far."""

    estimated_cost: int = 0
    processed_tokens: int = 0

    @property
    def cost(self) -> int:
        """The cost used for scheduling.

        `processed_tokens` is halved because it may include the prefill of a chat prompt that other
        requests then reuse from the prefix cache.
        """
        return max(_BASELINE_COST, self.estimated_cost, self.processed_tokens // 2)


def estimate_token_cost(storyline: Storyline, options: Options) -> int:
    """Estimate the token cost, assuming 4 characters per token and 4 rows per generated token."""
    phrase_token_count = sum(20 + len(phrase) // 4 for phrase in storyline.phrases)
    return len(storyline.prompt) // 4 + 4 * max(options.max_tokens, phrase_token_count)


def is_large_cost(cost: int, min_cost: int = _BASELINE_COST) -> bool:
    return cost > _LARGE_COST_RATIO * min_cost


class Scheduler:
    """Allocates token budgets. One instance is shared by all engines on a device."""

    def __init__(self) -> None:
        self._min_cost = UNLIMITED_BUDGET
        self._token_deficit = 0.0

    def begin_round(self, requests: Sequence[TokenUsage]) -> None:
        """Start a round, in which each engine steps once. `requests` spans all engines."""
        self._min_cost = min((request.cost for request in requests), default=UNLIMITED_BUDGET)
        if not any(map(self._is_large_request, requests)):
            self._token_deficit = 0

    def schedule[R: TokenUsage](self, requests: Sequence[R], max_batch_size: int) -> dict[R, int]:
        """Return each request's prefill token budget for this step, highest priority first.

        `requests` must be in arrival order. A request with budget 0 is not run, but its KV cache
        slots are protected from eviction.
        """
        small = dict.fromkeys(
            [r for r in requests if not self._is_large_request(r)][:max_batch_size],
            UNLIMITED_BUDGET,
        )
        large = dict.fromkeys(
            [r for r in requests if self._is_large_request(r)][:max_batch_size], 0
        )
        if not large or self._token_deficit <= 0:
            return small | large
        oldest_large = next(iter(large))
        if self._token_deficit > _STARVATION_DEFICIT or len(small) < max_batch_size:
            large[oldest_large] = _LARGE_PREFILL_CHUNK_SIZE
        if self._token_deficit > _STARVATION_DEFICIT:
            return (
                {oldest_large: _LARGE_PREFILL_CHUNK_SIZE}
                | dict(list(small.items())[: max_batch_size - 1])
                | large
            )
        return small | large

    def record_usage(self, request: TokenUsage, token_count: int) -> None:
        self._token_deficit += (
            -token_count if self._is_large_request(request) else token_count * _LARGE_TOKEN_FRACTION
        )
        request.processed_tokens += token_count

    def _is_large_request(self, request: TokenUsage) -> bool:
        return is_large_cost(request.cost, self._min_cost)
