"""The token offsets at which the insertion search places phrases."""

from c2t.decoding.smooth.phrase_rate import get_phrase_rate
from c2t.decoding.state import GenerationState
from c2t.options import Options

DEFAULT_GAP_TOKENS, MIN_GAP_TOKENS = 18, 7
"""Bounds of the minimum gap before a phrase, which shrinks with `max_tokens`."""
MAX_EARLY_TOKENS, MAX_LATE_TOKENS = 6, 11
"""How far before and after its due offset a phrase may be inserted."""
_FINAL_GAP_FRACTION = 0.7  # Length of the text after the last phrase, relative to other gaps.


def get_phrase_interval(state: GenerationState) -> int:
    """Return the number of tokens from the end of one phrase to the due offset of the next."""
    phrases, options = state.config.storyline.phrases, state.config.options
    phrase_token_count = sum(
        len(state.tokenizer.encode_phrase(phrase, state.prompt)[0]) for phrase in phrases
    )
    even_gap = (options.max_tokens - phrase_token_count) / (len(phrases) + _FINAL_GAP_FRACTION)
    # The insertion window is asymmetric, so phrases are late more often than early.
    due_offset = even_gap - (MAX_LATE_TOKENS - MAX_EARLY_TOKENS) / 2
    return round(max(due_offset, get_min_gap(options)) / get_phrase_rate(options.lambda0))


def get_min_gap(options: Options) -> int:
    return min(max(options.max_tokens // 5, MIN_GAP_TOKENS), DEFAULT_GAP_TOKENS)
