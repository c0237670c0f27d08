"""The decoding loop for base models: insert each phrase, then end the last sentence."""

from c2t.decoding.model_calls import DecodingGenerator, GuidanceQuery
from c2t.decoding.smooth.base_model.insertion_search import (
    InsertionResult,
    InsertionWindow,
    search_insertion,
)
from c2t.decoding.smooth.base_model.phrase_schedule import (
    MAX_EARLY_TOKENS,
    MAX_LATE_TOKENS,
    MIN_GAP_TOKENS,
    get_min_gap,
    get_phrase_interval,
)
from c2t.decoding.smooth.base_model.targets import (
    PhraseTarget,
    SearchTarget,
    SentenceEndTarget,
    build_phrase_targets,
)
from c2t.decoding.smooth.beam_search import BeamSampler
from c2t.decoding.state import GenerationState
from c2t.decoding.token_sequence import TokenSequence

COMMIT_INTERVAL_TOKENS = 6
"""Tokens committed at a time before the insertion window starts."""
# With `any_order`, the number of pending phrases that are scored to select the next one.
_MAX_ANY_ORDER_CANDIDATES = 8


def decode_with_base_model(state: GenerationState) -> DecodingGenerator[None]:
    interval = get_phrase_interval(state)
    while pending_phrases := state.get_pending_phrases():
        yield from _insert_next_phrase(state, pending_phrases, interval)
    options = state.config.options
    remaining_tokens = options.max_tokens - state.count_generated_tokens(state.sequence)
    yield from _end_sentence(state, max(remaining_tokens, get_min_gap(options)))


def generate_fallback_sentence(
    state: GenerationState, pending_phrases: dict[int, str]
) -> DecodingGenerator[None]:
    """Generate one sentence by insertion search, after a chat model's sentence search failed."""
    if pending_phrases:
        yield from _insert_next_phrase(state, pending_phrases, MIN_GAP_TOKENS)
    yield from _end_sentence(state, MIN_GAP_TOKENS)


def _insert_next_phrase(
    state: GenerationState, pending_phrases: dict[int, str], due_offset: int
) -> DecodingGenerator[None]:
    index, target = yield from _select_next_target(state, pending_phrases)
    result = yield from _decode_to_target(state, target, due_offset, MAX_LATE_TOKENS)
    state.placed_phrases[index] = result.is_forced


def _end_sentence(state: GenerationState, due_offset: int) -> DecodingGenerator[None]:
    yield from _decode_to_target(state, SentenceEndTarget(state), due_offset, 3 * MAX_LATE_TOKENS)


def _decode_to_target(
    state: GenerationState, target: SearchTarget, due_offset: int, max_late_tokens: int
) -> DecodingGenerator[InsertionResult]:
    """Decode through `target`, due in `due_offset` tokens, committing text as early as possible."""
    while due_offset > COMMIT_INTERVAL_TOKENS + MAX_EARLY_TOKENS:
        state.sequence = yield from _sample_continuation(state, target.topic_query)
        due_offset -= COMMIT_INTERVAL_TOKENS
    window = InsertionWindow(
        min_offset=max(due_offset - MAX_EARLY_TOKENS, due_offset // 2),
        due_offset=due_offset,
        max_offset=due_offset + max_late_tokens,
    )
    result = yield from search_insertion(state, state.sequence, target, window)
    state.sequence = result.sequence
    return result


def _sample_continuation(
    state: GenerationState, topic_query: GuidanceQuery | None
) -> DecodingGenerator[TokenSequence]:
    """Extend `state.sequence` by `COMMIT_INTERVAL_TOKENS` tokens, and return the best beam."""
    sampler = BeamSampler(state, [state.sequence], topic_query)
    best_beam = sampler.beams[0]
    for _ in range(COMMIT_INTERVAL_TOKENS):
        sampler.step((yield sampler.build_model_calls()))
        if not sampler.beams:
            break
        best_beam = max(sampler.beams, key=lambda beam: beam.score)
    return best_beam.sequence


def _select_next_target(
    state: GenerationState, pending_phrases: dict[int, str]
) -> DecodingGenerator[tuple[int, PhraseTarget]]:
    """Return the next phrase's index and target.

    With `any_order`, select the phrase whose log-probability the generated context raises most.
    """
    candidate_count = _MAX_ANY_ORDER_CANDIDATES if state.config.options.any_order else 1
    indices = list(pending_phrases)[:candidate_count]
    phrases = [pending_phrases[index] for index in indices]
    targets = yield from build_phrase_targets(state, state.sequence, phrases)
    if len(targets) == 1:
        return indices[0], targets[0]
    minimal_context = TokenSequence(state.prompt.token_ids[-1:], ".")
    unconditional_targets = yield from build_phrase_targets(state, minimal_context, phrases)
    logprob_gains = [
        target.baseline_logprob - unconditional.baseline_logprob
        for target, unconditional in zip(targets, unconditional_targets, strict=True)
    ]
    best_index = max(range(len(targets)), key=logprob_gains.__getitem__)
    return indices[best_index], targets[best_index]
