"""Scores and reranks sentence candidates. Rewards and penalties are in nats per token."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from c2t.decoding.config import DecodingConfig
from c2t.decoding.smooth.chat_model.candidates import SentenceCandidate
from c2t.decoding.smooth.chat_model.logit_bias import get_filler_words
from c2t.decoding.smooth.chat_model.phrase_schedule import SentenceSpec
from c2t.decoding.smooth.phrase_rate import get_sentence_phrase_rate
from c2t.decoding.smooth.token_filter import get_logprob_weight
from c2t.decoding.state import GenerationState
from c2t.languages.matching import find_occurrences
from c2t.languages.text import WORD, normalize_for_matching

PHRASE_REWARD = 1.0  # Reward per matched phrase, up to `spec.phrase_count`.
STYLE_KEYWORD_REWARD = 0.6  # Reward if the sentence contains `spec.style_keyword`.

EXTRA_PHRASE_PENALTY = 0.1  # Penalty per phrase beyond `spec.phrase_count`.
OUT_OF_ORDER_PENALTY = 0.6  # Penalty per out-of-order phrase, which must be generated again.
# Penalty per later phrase whose content word occurs early: "his boss was furious" makes "angry
# boss" redundant.
EARLY_KEYWORD_PENALTY = 0.1
# Penalty per word before the first phrase, times the phrase rate's excess over 1.
PHRASE_DELAY_PENALTY = 0.04
PHRASE_REPETITION_PENALTY = 0.15  # Penalty per repeated occurrence of a placed phrase.
NGRAM_REPETITION_PENALTY = 1.2  # Weight of the fraction of trigrams seen in earlier text.
WORD_REPETITION_PENALTY = 0.2  # Per repeated stem; doubled for the stem of a phrase word.
FILLER_PENALTY = 0.25  # Penalty per filler word, such as "knowing" or "felt".
EARLY_ENDING_PENALTY = 0.5  # For a closing formula ("from that day on") before the last sentence.
RESTLESS_ENDING_PENALTY = (
    1.0  # For a last sentence in style "bedtime" that fails `is_valid_bedtime_ending`.
)
VIOLENCE_PENALTY = 0.8  # Penalty for unrequested violent or frightening content.
# Penalties per `spec.word_count` words by which the length is outside `_LENGTH_RATIO_RANGE`.
OVERLENGTH_PENALTY, UNDERLENGTH_PENALTY = 0.25, 0.4

_LENGTH_RATIO_RANGE = (0.7, 1.1)  # Unpenalised lengths, relative to `spec.word_count`.
_MAX_REPEATED_FRACTION = 0.6  # A sentence with a higher fraction of repeated trigrams is rejected.
_STEM_CHARS = 4
_PAST_WINDOW_CHARS = 4000  # Suffix of `storyline.past` that is checked for repeated trigrams.


class ScoredCandidate(NamedTuple):
    score: float
    fluency_score: float
    """`score` without the terms for matched phrases and the style keyword."""
    penalty: float
    sentence: SentenceCandidate


def rerank_candidates(
    state: GenerationState,
    pending_phrases: Mapping[int, str],
    spec: SentenceSpec,
    candidates: Sequence[SentenceCandidate],
) -> list[ScoredCandidate]:
    """Return the valid `candidates` with their scores, best first."""
    ranked, logprob_weight = [], get_logprob_weight(state.config.options.top_k)
    for sentence in candidates:
        if _is_valid_sentence(state, sentence) and not _is_repetition_loop(state.config, sentence):
            penalty = _compute_penalty(state, pending_phrases, spec, sentence)
            fluency_score = logprob_weight * sentence.mean_logprob - penalty
            score = fluency_score + _compute_reward(state.config, spec, sentence)
            ranked.append(ScoredCandidate(score, fluency_score, penalty, sentence))
    return sorted(ranked, key=lambda candidate: -candidate.score)


def _is_valid_sentence(state: GenerationState, sentence: SentenceCandidate) -> bool:
    if sentence.text[0] in ".!?" and sentence.left_context != state.prompt.text:
        return False  # Only the user's prompt can lack terminal punctuation.
    match = state.config.language.prompt_templates.meta_commentary_pattern.search(
        normalize_for_matching(sentence.text)
    )
    is_meta_commentary = match and match[0].strip() not in normalize_for_matching(
        str(state.config.storyline)
    )
    return not is_meta_commentary and not state.output_filter.is_text_blocked(sentence.text)


def _is_repetition_loop(config: DecodingConfig, sentence: SentenceCandidate) -> bool:
    """Return whether a sentence with no phrase mostly repeats earlier text."""
    words = _split_words(sentence.text)
    if sentence.matched_phrases or len(words) < 2:
        return False
    earlier_words = _get_earlier_words(config, sentence)
    if len(words) == 2:
        return (words[0], words[1]) in pairwise(earlier_words)
    return _compute_repeated_fraction(words, earlier_words) > _MAX_REPEATED_FRACTION


def _compute_reward(
    config: DecodingConfig, spec: SentenceSpec, sentence: SentenceCandidate
) -> float:
    """Reward scheduled phrases and the style keyword.

    Unscheduled phrases count as placed, but extra ones are penalised: they reduce coherence.
    """
    matched_count, keyword = len(sentence.matched_phrases), spec.style_keyword
    extra_count = max(matched_count - max(spec.phrase_count, 1), 0)
    has_style_keyword = bool(keyword and find_occurrences(sentence.text, keyword, config.language))
    return (
        PHRASE_REWARD * min(matched_count, spec.phrase_count)
        - EXTRA_PHRASE_PENALTY * extra_count
        + STYLE_KEYWORD_REWARD * has_style_keyword
        - _compute_phrase_delay_penalty(config, sentence)
    )


def _compute_phrase_delay_penalty(config: DecodingConfig, sentence: SentenceCandidate) -> float:
    """Above the default `lambda0`, prefer a sentence whose first phrase comes early in it."""
    first_match = next(iter(sentence.matched_phrases.values()), None)
    if not first_match:
        return 0
    delay = len(sentence.sequence.text[len(sentence.left_context) : first_match.start].split())
    return (
        PHRASE_DELAY_PENALTY * delay * max(get_sentence_phrase_rate(config.options.lambda0) - 1, 0)
    )


def _compute_penalty(
    state: GenerationState,
    pending_phrases: Mapping[int, str],
    spec: SentenceSpec,
    sentence: SentenceCandidate,
) -> float:
    length_ratio = len(_split_words(sentence.text)) / spec.word_count
    min_ratio, max_ratio = _LENGTH_RATIO_RANGE
    length_penalty = OVERLENGTH_PENALTY * max(length_ratio - max_ratio, 0)
    length_penalty += UNDERLENGTH_PENALTY * max(min_ratio - length_ratio, 0)
    is_restless_ending = (
        spec.is_final
        and state.config.options.style == "bedtime"
        and not state.config.language.prompt_templates.is_valid_bedtime_ending(sentence.text)
    )
    return (
        _compute_repetition_penalty(state.config, sentence)
        + _compute_filler_penalty(state.config, spec, sentence)
        + _compute_phrase_order_penalty(state.config, pending_phrases, sentence)
        + state.level_control.compute_penalty(sentence.text)
        + VIOLENCE_PENALTY * state.output_filter.is_violent(sentence.text)
        + RESTLESS_ENDING_PENALTY * is_restless_ending
        + (0 if spec.is_free else length_penalty)
    )


def _compute_filler_penalty(
    config: DecodingConfig, spec: SentenceSpec, sentence: SentenceCandidate
) -> float:
    templates, text = config.language.prompt_templates, normalize_for_matching(sentence.text)
    match = templates.conclusion_pattern.search(text)
    if not config.storyline.ends or spec.is_free:
        match = match or templates.resolution_pattern.search(text)
    is_early_ending = (
        match
        and not (spec.is_final or spec.can_conclude)
        and match[0] not in normalize_for_matching(str(config.storyline))
    )
    filler_words = get_filler_words(config).intersection(_split_words(sentence.text))
    return FILLER_PENALTY * len(filler_words) + EARLY_ENDING_PENALTY * bool(is_early_ending)


def _compute_repetition_penalty(config: DecodingConfig, sentence: SentenceCandidate) -> float:
    language, words = config.language, _split_words(sentence.text)
    repeated_fraction = _compute_repeated_fraction(words, _get_earlier_words(config, sentence))
    stem_counts = Counter(
        word[:_STEM_CHARS]
        for word in words
        if len(word) > 2
        and word not in language.function_words
        and language.get_word_class(word) != "other"
    )
    story_text, matches = sentence.sequence.text, sentence.matched_phrases.values()
    phrase_stems = _get_stems(" ".join(story_text[match.start : match.end] for match in matches))
    repeat_count = sum(
        (count - 1) * (2 if stem in phrase_stems else 1) for stem, count in stem_counts.items()
    )
    return NGRAM_REPETITION_PENALTY * repeated_fraction + WORD_REPETITION_PENALTY * repeat_count


def _compute_phrase_order_penalty(
    config: DecodingConfig, pending_phrases: Mapping[int, str], sentence: SentenceCandidate
) -> float:
    language, penalty = config.language, 0.0
    new_stems = _get_stems(sentence.text) - _get_stems(sentence.left_context)
    for index, phrase in enumerate(config.storyline.phrases):
        is_matched = index in sentence.matched_phrases
        extra_count = len(find_occurrences(sentence.text, phrase, language)) - is_matched
        if is_matched or index not in pending_phrases:
            penalty += PHRASE_REPETITION_PENALTY * max(extra_count, 0)
        elif extra_count and normalize_for_matching(phrase) not in language.function_words:
            penalty += OUT_OF_ORDER_PENALTY
        else:
            content_words = (
                set(_split_words(language.to_plain_text(phrase))) - language.function_words
            )
            penalty += EARLY_KEYWORD_PENALTY * bool(_get_stems(" ".join(content_words)) & new_stems)
    return penalty


def _get_earlier_words(config: DecodingConfig, sentence: SentenceCandidate) -> list[str]:
    return _split_words(f"{config.storyline.past[-_PAST_WINDOW_CHARS:]} {sentence.left_context}")


def _compute_repeated_fraction(words: Sequence[str], earlier_words: Sequence[str]) -> float:
    return len(_get_trigrams(words) & _get_trigrams(earlier_words)) / max(len(words) - 2, 1)


def _split_words(text: str) -> list[str]:
    return WORD.findall(normalize_for_matching(text))


def _get_stems(text: str) -> set[str]:
    return {word[:_STEM_CHARS] for word in _split_words(text)}


def _get_trigrams(words: Sequence[str]) -> set[tuple[str, str, str]]:
    return set(zip(words, words[1:], words[2:], strict=False))
