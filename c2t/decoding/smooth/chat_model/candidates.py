"""Samples candidates for the next sentence, with logit bias toward the pending phrases."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress

from c2t.decoding.config import DecodingConfig
from c2t.decoding.model_calls import DecodingGenerator, NextTokenResult
from c2t.decoding.sampling import LogitBias
from c2t.decoding.section_plan import is_long_story
from c2t.decoding.smooth.beam_search import Beam, BeamConfig, BeamSampler
from c2t.decoding.smooth.chat_model.line_breaks import find_break_tokens, merge_break_tokens
from c2t.decoding.smooth.chat_model.logit_bias import (
    get_filler_bias,
    get_out_of_order_bias,
    get_phrase_bias,
)
from c2t.decoding.smooth.token_filter import get_logprob_weight
from c2t.decoding.state import GenerationState
from c2t.decoding.token_sequence import TokenSequence
from c2t.languages.matching import find_occurrences
from c2t.languages.text import WORD, find_unclosed_quotes
from c2t.story import Placement

_BEAM_PRUNE_THRESHOLD = 6.0
# Length limits relative to the expected word count. The soft limit applies once a candidate has
# the required phrases.
_SOFT_LENGTH_RATIO, _HARD_LENGTH_RATIO = 1.6, 3.0
_MAX_TOKENS_PER_WORD = 3
_PRUNE_MARGIN = 0.2  # A beam is pruned this many nats per token below the best finished candidate.
# Sentence boundary detection ignores a top token with a lower log-probability.
_MIN_CONFIDENT_LOGPROB = -1.2


@dataclass(frozen=True, slots=True)
class SentenceCandidate:
    sequence: TokenSequence
    """The full sequence, including this sentence."""
    text: str
    mean_logprob: float
    """Mean log-probability per token, without logit bias."""
    matched_phrases: dict[int, Placement]
    """The pending phrases that occur in `text` in a valid order, by index."""

    @property
    def left_context(self) -> str:
        return self.sequence.text.removesuffix(self.text)


def generate_candidates(
    state: GenerationState,
    prefixes: Sequence[TokenSequence],
    pending_phrases: Mapping[int, str],
    phrase_count: int,
    phrase_bias: float,
    beam_width: int,
) -> DecodingGenerator[list[SentenceCandidate]]:
    """Sample continuations to a sentence end, applying `phrase_bias` for `phrase_count` phrases.

    All `prefixes` must have the same text. They differ only in their control tags.
    """
    config, left_context = state.config, prefixes[0].text
    start = len(left_context)
    expected_word_count = config.language.prompt_templates.words_per_sentence * max(
        phrase_count / 2, 1
    )
    filler_bias = get_filler_bias(config)
    break_tokens = find_break_tokens(config.vocabulary) if is_long_story(config) else {}

    @cache
    def get_negative_bias(matched_indices: tuple[int, ...]) -> dict[int, float]:
        eligible_indices = _get_eligible_indices(config, pending_phrases, matched_indices)
        ineligible_phrases = [
            phrase for index, phrase in pending_phrases.items() if index not in eligible_indices
        ]
        exempt_texts = [left_context, *(pending_phrases[index] for index in eligible_indices)]
        return get_out_of_order_bias(config, ineligible_phrases, " ".join(exempt_texts))

    def get_logit_bias(sequence: TokenSequence) -> LogitBias:
        matched_indices = tuple(match_phrases(config, sequence.text, start, pending_phrases))
        eligible_indices = _get_eligible_indices(config, pending_phrases, matched_indices)
        phrases = [pending_phrases[index] for index in eligible_indices[:beam_width]]
        strength = phrase_bias if len(matched_indices) < phrase_count else 0
        bias = get_phrase_bias(config, sequence, phrases, strength)
        bias_by_token = {**filler_bias, **get_negative_bias(matched_indices), **bias.bias_by_token}
        return replace(bias, bias_by_token=bias_by_token)

    logprob_weight = get_logprob_weight(config.options.top_k)
    beam_config = BeamConfig(beam_width, _BEAM_PRUNE_THRESHOLD / logprob_weight)
    sampler = BeamSampler(state, prefixes, None, beam_config, get_logit_bias)
    candidates: list[SentenceCandidate] = []

    def process_beam(beam: Beam, result: NextTokenResult | None = None) -> bool:
        """Add `beam` to `candidates` if it is finished. Return whether it stays active."""
        text = beam.sequence.text
        if _is_sentence_complete(config, left_context, text, result):
            matches = match_phrases(config, text, start, pending_phrases)
            mean_logprob = beam.logprob / beam.token_count
            candidates.append(SentenceCandidate(beam.sequence, text[start:], mean_logprob, matches))
            sampler.decrement_beam_width()
            return False
        finished_logprobs = [
            sentence.mean_logprob
            for sentence in candidates
            if len(sentence.matched_phrases) >= phrase_count
        ]
        # The longest beam determines latency, so low-scoring beams are pruned early.
        if (
            len(finished_logprobs) > 1
            and beam.logprob / beam.token_count
            < max(finished_logprobs) - _PRUNE_MARGIN / logprob_weight
        ):
            sampler.decrement_beam_width()
            return False
        length_ratio = _SOFT_LENGTH_RATIO if finished_logprobs else _HARD_LENGTH_RATIO
        return text.count(" ", start) <= expected_word_count * length_ratio

    for _ in range(round(_HARD_LENGTH_RATIO * expected_word_count * _MAX_TOKENS_PER_WORD)):
        results: list[NextTokenResult] = yield [
            sampler.build_model_call(beam, tuple(break_tokens)) for beam in sampler.beams
        ]
        if break_tokens:
            results = [merge_break_tokens(result, break_tokens) for result in results]
        active_mask = list(map(process_beam, sampler.beams, results))
        sampler.beams = list(compress(sampler.beams, active_mask))
        if sampler.beams:
            sampler.step(list(compress(results, active_mask)))
        sampler.beams = list(filter(process_beam, sampler.beams))
        if not sampler.beams:
            break
    return candidates


def match_phrases(
    config: DecodingConfig, text: str, start: int, pending_phrases: Mapping[int, str]
) -> dict[int, Placement]:
    """Return the `pending_phrases` that occur in `text[start:]` in a valid order and inflection."""
    language, inflect = config.language, config.options.inflect
    matched_phrases: dict[int, Placement] = {}
    while len(matched_phrases) < len(pending_phrases):
        matches = [
            (placement.start, index, placement)
            for index in _get_eligible_indices(config, pending_phrases, matched_phrases)
            for placement in find_occurrences(
                text, pending_phrases[index], language, start, inflect=inflect
            )
            if language.is_valid_placement(text, placement)
        ]
        if not matches:
            break
        _, index, placement = min(matches, key=lambda match: match[:2])
        matched_phrases[index], start = placement, placement.end or 0
    return matched_phrases


def _get_eligible_indices(
    config: DecodingConfig, pending_phrases: Mapping[int, str], matched_indices: Container[int]
) -> list[int]:
    """Return the indices of the phrases that may occur next."""
    unmatched_indices = [index for index in pending_phrases if index not in matched_indices]
    return unmatched_indices if config.options.any_order else unmatched_indices[:1]


def _is_sentence_complete(
    config: DecodingConfig, left_context: str, text: str, next_result: NextTokenResult | None
) -> bool:
    """Return whether `text` ends a sentence. `next_result` disambiguates `"Help!"` and `3.`."""
    if not config.language.is_sentence_end(text) or not WORD.search(text, len(left_context)):
        return False
    if len(find_unclosed_quotes(text)[0]) > len(find_unclosed_quotes(left_context)[0]):
        return False
    if next_result is None:
        return text[-1] == "." and text[-2].isalpha()
    token_id, _, logprob = next_result.candidates[0]
    token_text = config.vocabulary.token_texts[token_id]
    return logprob < _MIN_CONFIDENT_LOGPROB or not (
        token_text.strip()[:1].islower() or token_text[:1] in ",0123456789" or "—" in token_text
    )
