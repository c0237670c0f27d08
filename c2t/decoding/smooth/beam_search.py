"""Stochastic beam search, with optional logit bias and masked-LM guidance toward a phrase."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from c2t.decoding.model_calls import (
    GuidanceQuery,
    GuidanceTerm,
    NextTokenCall,
    NextTokenResult,
    TokenCandidate,
)
from c2t.decoding.sampling import EXTRA_CANDIDATE_COUNT, LogitBias, get_top_candidates
from c2t.decoding.smooth.token_filter import TokenFilter
from c2t.decoding.state import GenerationState
from c2t.decoding.token_sequence import TokenSequence

TOPIC_GUIDANCE_WEIGHT = 0.75
"""Weight of guidance toward words related to the phrase. One query is reused at every step."""
LOOKAHEAD_WEIGHTS = (1.0, 0.75, 0.5)
"""Weights of the masks between a beam's text and the phrase. Each step consumes one mask."""
LOOKAHEAD_MASK_COUNT = len(LOOKAHEAD_WEIGHTS)
_MIN_PREFIX_WORD_LOGPROB = -3.5
_PARENT_SCORE_WEIGHT = 0.3


@dataclass(frozen=True, slots=True)
class BeamConfig:
    beam_width: int = 5
    prune_threshold: float = 4.0
    """A beam more than this many nats below the best is replaced by a fork of the best."""


@dataclass(frozen=True, slots=True)
class Beam:
    sequence: TokenSequence
    logprob: float = 0.0
    score: float = 0.0
    """Cumulative log-probability after guidance and logit bias."""
    lookahead_guidance: GuidanceTerm | None = None
    token_count: int = 0


class BeamSampler:
    """Extends beams from `prefixes`, sampling one token per beam and step.

    `get_logit_bias(sequence)` returns the bias for the token that follows `sequence`.
    """

    def __init__(
        self,
        state: GenerationState,
        prefixes: Sequence[TokenSequence],
        topic_query: GuidanceQuery | None,
        beam_config: BeamConfig | None = None,
        get_logit_bias: Callable[[TokenSequence], LogitBias] | None = None,
    ) -> None:
        self.beams = [Beam(prefix) for prefix in prefixes]
        self._beam_config = beam_config or BeamConfig()
        self._get_logit_bias = (
            lru_cache(2 * self._beam_config.beam_width)(get_logit_bias)
            if get_logit_bias
            else lambda _: None
        )
        self._state = state
        target_phrase = topic_query.phrase.strip() if topic_query else None
        self._token_filter = TokenFilter(state, prefixes[0], target_phrase)
        self._topic_query = topic_query
        self._sampled_token_count = 0
        self._total_surprisal = 0.0

    def decrement_beam_width(self) -> None:
        """Reduce `beam_width` by one, so that a finished beam is not replaced by a fork."""
        self._beam_config = replace(self._beam_config, beam_width=self._beam_config.beam_width - 1)

    def refresh_lookahead_guidance(self) -> None:
        """Attach a new lookahead query to each beam that has no unused masks."""
        for index, beam in enumerate(self.beams):
            if self._topic_query and not beam.lookahead_guidance:
                query = GuidanceQuery(
                    beam.sequence.text, LOOKAHEAD_MASK_COUNT, self._topic_query.phrase
                )
                guidance = GuidanceTerm(query, LOOKAHEAD_WEIGHTS[0])
                self.beams[index] = replace(beam, lookahead_guidance=guidance)

    def build_model_call(
        self, beam: Beam, logprob_token_ids: tuple[int, ...] = ()
    ) -> NextTokenCall:
        sequence, lookahead = beam.sequence, beam.lookahead_guidance
        guidance_terms: tuple[GuidanceTerm, ...] = (lookahead,) if lookahead else ()
        if self._topic_query:
            guidance_terms += (GuidanceTerm(self._topic_query, TOPIC_GUIDANCE_WEIGHT),)
        logit_bias = self._get_logit_bias(sequence)
        logprob_token_ids += (
            *(logit_bias.boosted_token_ids if logit_bias else ()),
            *self._state.tokenizer.get_required_next_token_ids(sequence),
        )
        return NextTokenCall(
            sequence.token_ids,
            self._state.config.options.top_k + EXTRA_CANDIDATE_COUNT,
            guidance_terms,
            None,
            sequence.requires_word_boundary,
            logprob_token_ids,
            sequence.pinned_prefix_length,
        )

    def build_model_calls(self) -> list[NextTokenCall]:
        return [self.build_model_call(beam) for beam in self.beams]

    def step(self, results: Sequence[NextTokenResult]) -> None:
        """Prune the beams and extend each by one token. A beam with no allowed token is dropped."""
        ranked = sorted(zip(self.beams, results, strict=True), key=lambda pair: -pair[0].score)
        threshold = self._beam_config.prune_threshold
        retained = [pair for pair in ranked if pair[0].score >= ranked[0][0].score - threshold]
        self.beams = []
        for rank, (beam, result) in enumerate(retained):
            fork_count = self._beam_config.beam_width - len(retained) if rank == 0 else 0
            logit_bias = self._get_logit_bias(beam.sequence)
            required_token_ids = self._state.tokenizer.get_required_next_token_ids(beam.sequence)
            candidates = get_top_candidates(result, required_token_ids, logit_bias)
            boosted_token_ids = logit_bias.boosted_token_ids if logit_bias else ()
            for candidate in self._token_filter.sample_tokens(
                beam.sequence, candidates, 1 + fork_count, boosted_token_ids
            ):
                self.beams.append(self._extend_beam(beam, candidate))
                self._sampled_token_count += 1
                self._total_surprisal -= candidate.logprob

    def expand_with_prefix_words(
        self, parents: Sequence[Beam], results: Sequence[NextTokenResult]
    ) -> list[Beam]:
        """Return `parents` extended by each probable article or preposition, best first."""
        token_texts, language = (
            self._state.config.vocabulary.token_texts,
            self._state.config.language,
        )
        expansions = [
            (parent, candidate)
            for parent, result in zip(parents, results, strict=True)
            if (prefix_words := language.get_prefix_words_after(parent.sequence.text))
            for candidate in result.candidates
            if candidate.logprob > _MIN_PREFIX_WORD_LOGPROB
            and token_texts[candidate.token_id].lower().partition(" ")[2] in prefix_words
            and self._token_filter.is_allowed(parent.sequence, candidate.token_id)
        ]
        expansions.sort(key=lambda pair: -pair[1].score - _PARENT_SCORE_WEIGHT * pair[0].score)
        return [self._extend_beam(parent, candidate) for parent, candidate in expansions]

    def get_fluency_score(self, beam: Beam) -> float:
        """Return `beam.logprob` centred on the mean token logprob, which removes length bias."""
        mean_surprisal = self._total_surprisal / max(self._sampled_token_count, 1)
        return beam.logprob + mean_surprisal * beam.token_count

    def _extend_beam(self, beam: Beam, candidate: TokenCandidate) -> Beam:
        sequence = self._state.tokenizer.append_token(beam.sequence, candidate.token_id)
        guidance, next_guidance = beam.lookahead_guidance, None
        if guidance and (mask_index := guidance.mask_index + 1) < LOOKAHEAD_MASK_COUNT:
            next_guidance = GuidanceTerm(guidance.query, LOOKAHEAD_WEIGHTS[mask_index], mask_index)
        return Beam(
            sequence,
            beam.logprob + candidate.logprob,
            beam.score + candidate.score,
            next_guidance,
            beam.token_count + 1,
        )
