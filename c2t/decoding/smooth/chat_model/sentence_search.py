"""Best-of-N search for one sentence: sample candidates, rerank them, and retry with more bias."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from c2t.decoding.model_calls import DecodingGenerator
from c2t.decoding.smooth.chat_model.candidates import (
    SentenceCandidate,
    generate_candidates,
)
from c2t.decoding.smooth.chat_model.phrase_schedule import SentenceSpec
from c2t.decoding.smooth.chat_model.reranking import ScoredCandidate, rerank_candidates
from c2t.decoding.state import GenerationState
from c2t.decoding.token_sequence import TokenSequence
from c2t.languages import Language

PHRASE_BIAS_SCHEDULE = (1.2, 3.0, 6.0)
"""Logit bias per attempt, in nats. A phrase that needs the last value is reported as forced."""
RETRY_FLUENCY_THRESHOLD = -1.1
"""The first attempt is repeated if its best `fluency_score` is at or below this value."""
# An `is_free` sentence with a higher reranking penalty is resampled with beams.
_MAX_FREE_PENALTY = 0.45
_MIN_RETRY_BEAM_WIDTH = 2

PrefixBuilder = Callable[[Sequence[str]], TokenSequence]
"""Returns the sequence to continue, given the items of its control tag."""


def search_sentence(
    state: GenerationState,
    pending_phrases: Mapping[int, str],
    spec: SentenceSpec,
    build_prefix: PrefixBuilder | None = None,
) -> DecodingGenerator[SentenceCandidate | None]:
    """Return the best next sentence, or None if no attempt produced a valid candidate.

    Adds its phrases to `state.placed_phrases`. The caller commits it to `state.sequence`.
    """
    tags = _build_control_tags(state, pending_phrases, spec)
    if build_prefix:
        prefixes = list(dict.fromkeys(map(build_prefix, tags)))
    elif state.sequence.text:
        prefixes = [state.prompt_builder.append_control_tag(state.sequence, tag) for tag in tags]
    else:
        prefixes = [state.sequence]
    config, scored_candidates = state.config, list[ScoredCandidate]()
    biases = iter(PHRASE_BIAS_SCHEDULE)
    phrase_bias = next(biases)
    for attempt in range(len(PHRASE_BIAS_SCHEDULE)):
        beam_width = config.candidate_count
        if spec.is_free:
            beam_width = max(beam_width, _MIN_RETRY_BEAM_WIDTH) if attempt else 1
        candidates = yield from generate_candidates(
            state, prefixes, pending_phrases, spec.phrase_count, phrase_bias, beam_width
        )
        if spec.phrase_count and not spec.is_free:
            candidates = [sentence for sentence in candidates if sentence.matched_phrases]
        scored_candidates += rerank_candidates(state, pending_phrases, spec, candidates)
        scored_candidates.sort(key=lambda candidate: -candidate.score)
        if scored_candidates and (attempt or _is_candidate_acceptable(scored_candidates[0], spec)):
            sentence = scored_candidates[0].sentence
            for index in sentence.matched_phrases:
                state.placed_phrases[index] = phrase_bias == PHRASE_BIAS_SCHEDULE[-1]
            return _restore_stress_marks(config.language, sentence)
        if not scored_candidates and not spec.is_free:
            phrase_bias = next(biases, phrase_bias)
    return None


def _is_candidate_acceptable(candidate: ScoredCandidate, spec: SentenceSpec) -> bool:
    if spec.is_free:
        return candidate.penalty < _MAX_FREE_PENALTY
    return candidate.fluency_score > RETRY_FLUENCY_THRESHOLD


def _build_control_tags(
    state: GenerationState, pending_phrases: Mapping[int, str], spec: SentenceSpec
) -> list[list[str]]:
    """Return the items of each control tag. With `any_order`, each beam gets another phrase."""
    language = state.config.language
    phrases = [language.to_plain_text(phrase) for phrase in pending_phrases.values()]
    extra_items = [spec.style_keyword] if spec.style_keyword else []
    if spec.is_final:
        extra_items.append(language.prompt_templates.ending_control_tag)
    has_tag_per_beam = state.config.options.any_order and spec.phrase_count
    tag_count = min(len(phrases), state.config.candidate_count) if has_tag_per_beam else 1
    return [
        [*(phrases[offset:] + phrases[:offset])[: spec.phrase_count], *extra_items]
        for offset in range(tag_count)
    ]


def _restore_stress_marks(language: Language, sentence: SentenceCandidate) -> SentenceCandidate:
    text = sentence.sequence.text
    for match in reversed(sentence.matched_phrases.values()):
        stressed_form = language.restore_stress(text[match.start : match.end], match.phrase)
        text = text[: match.start] + stressed_form + text[match.end :]
    sequence = replace(sentence.sequence, text=text, requires_word_boundary=True)
    return replace(sentence, sequence=sequence)
