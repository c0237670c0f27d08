"""Beam search for the best position at which to insert a target.

Every token position of every beam is a candidate. Each step returns the log-probability of the
target's first token at no extra cost, and only the best candidates are then scored in full.
"""

from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from c2t.decoding.model_calls import DecodingGenerator, LogprobCall, NextTokenResult
from c2t.decoding.smooth.base_model.targets import MAX_SCORED_TOKENS, SearchTarget, TargetCompletion
from c2t.decoding.smooth.beam_search import LOOKAHEAD_MASK_COUNT, Beam, BeamSampler
from c2t.decoding.state import GenerationState
from c2t.decoding.token_sequence import TokenSequence

FLUENCY_WEIGHT = 0.4
"""Weight of a beam's fluency score relative to the target's log-probability."""
MAX_PREFIX_WORD_BEAMS = 3
"""Extra beams probed per step, each a beam extended by an article or a preposition."""
RESCORE_COUNT, RESCORE_INTERVAL = 6, 3
"""Candidates fully scored per round, and steps between rounds, starting at `due_offset`."""


class InsertionWindow(NamedTuple):
    """The earliest, preferred and latest offsets of the target, in tokens after the prefix."""

    min_offset: int
    due_offset: int
    max_offset: int


class InsertionResult(NamedTuple):
    sequence: TokenSequence
    is_forced: bool


@dataclass(slots=True)
class _InsertionCandidate:
    beam: Beam
    completion: TargetCompletion
    logprob: float
    """Log-probability of `completion`. It covers only the first token until `is_fully_scored`."""
    is_fully_scored: bool


def search_insertion(
    state: GenerationState, prefix: TokenSequence, target: SearchTarget, window: InsertionWindow
) -> DecodingGenerator[InsertionResult]:
    """Continue `prefix` through `target`, inserted at the best position found within `window`."""
    sampler = BeamSampler(state, [prefix], target.topic_query)
    candidates: list[_InsertionCandidate] = []
    prefix_word_beams: list[Beam] = []

    def get_score(candidate: _InsertionCandidate) -> float:
        fluency_score = FLUENCY_WEIGHT * sampler.get_fluency_score(candidate.beam)
        return candidate.logprob - candidate.completion.penalty + fluency_score

    best = None
    for step in range(window.max_offset + 1):
        if step >= window.min_offset - LOOKAHEAD_MASK_COUNT:
            sampler.refresh_lookahead_guidance()
        probed_beams = [*sampler.beams, *prefix_word_beams]
        completions = [
            target.get_completions(beam.sequence) if step >= window.min_offset else []
            for beam in probed_beams
        ]
        first_token_ids = [
            tuple(completion.token_ids[0] for completion in row) for row in completions
        ]
        results: list[NextTokenResult] = yield list(
            map(sampler.build_model_call, probed_beams, first_token_ids)
        )
        candidates += [
            _InsertionCandidate(
                beam,
                completion,
                result.logprobs[completion.token_ids[0]],
                is_fully_scored=len(completion.token_ids) == 1,
            )
            for beam, row, result in zip(probed_beams, completions, results, strict=True)
            for completion in row
        ]
        should_expand = target.topic_query and step + 1 >= window.min_offset
        expanded = sampler.expand_with_prefix_words(probed_beams, results) if should_expand else []
        sampler.step(results[: len(sampler.beams)])
        new_beams = (
            beam
            for beam in expanded
            if beam not in sampler.beams and target.get_completions(beam.sequence)
        )
        prefix_word_beams = list(islice(new_beams, MAX_PREFIX_WORD_BEAMS))

        overdue_steps = step - window.due_offset
        is_last_step = step == window.max_offset or not sampler.beams
        if is_last_step or (overdue_steps >= 0 and overdue_steps % RESCORE_INTERVAL == 0):
            unscored = [candidate for candidate in candidates if not candidate.is_fully_scored]
            rescore_count = RESCORE_COUNT if overdue_steps else 2 * RESCORE_COUNT
            yield from _score_candidates(sorted(unscored, key=get_score)[-rescore_count:])
            scored = (candidate for candidate in candidates if candidate.is_fully_scored)
            best = max(scored, key=get_score, default=None)
            # As in equation 7, the acceptance threshold relaxes by `lambda0` per overdue step.
            threshold = max(
                target.baseline_logprob,
                target.early_stop_logprob - state.config.options.lambda0 * overdue_steps,
            )
            if is_last_step or (best and best.logprob - best.completion.penalty >= threshold):
                break
    if best is None:
        return InsertionResult(target.force_insertion(prefix), is_forced=True)
    sequence = best.beam.sequence.concat(
        best.completion.token_ids, best.completion.text, requires_word_boundary=True
    )
    return InsertionResult(sequence, is_forced=best.logprob < target.baseline_logprob)


def _score_candidates(candidates: list[_InsertionCandidate]) -> DecodingGenerator[None]:
    logprobs = yield [
        LogprobCall(
            (*candidate.beam.sequence.token_ids, candidate.completion.token_ids[0]),
            candidate.completion.token_ids[1:MAX_SCORED_TOKENS],
            candidate.beam.sequence.pinned_prefix_length,
        )
        for candidate in candidates
    ]
    for candidate, logprob in zip(candidates, logprobs, strict=True):
        candidate.logprob += logprob
        candidate.is_fully_scored = True
