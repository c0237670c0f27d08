"""Targets of the insertion search: a phrase, or the end of a sentence."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from c2t.decoding.model_calls import DecodingGenerator, GuidanceQuery, LogprobCall
from c2t.decoding.state import GenerationState
from c2t.decoding.token_sequence import TokenSequence
from c2t.languages.text import find_unclosed_quotes, get_last_word, normalize_for_matching

MAX_SCORED_TOKENS = 8
"""Leading tokens of a phrase that are scored. Later tokens barely depend on the context."""
TOPIC_MASK_COUNT = 5
GENERIC_CONNECTOR_PENALTY = 2.0
EARLY_STOP_MARGIN = 10.0
"""Nats above `baseline_logprob` at which a phrase's insertion search stops early."""
# Cap on `early_stop_logprob`: a frequent word's baseline is too high to exceed by the margin.
_MAX_EARLY_STOP_LOGPROB = -4.0
_WORD_ALLOWED_PATTERN = re.compile(r"""(?:^|[^\s\-'’«„“("]|\S["“]|\s-)$""")
_PERIOD_ALLOWED_PATTERN = re.compile(r"[^\s\-–—.,;:!?…'’«„(\"“]$|[^\s.,;:!?…][\"“]$")
# Matches a trailing number, after which "." may be a decimal point.
_SHORT_NUMBER_PATTERN = re.compile(r"(?<!\d)\d{1,3}$")


class TargetCompletion(NamedTuple):
    """A continuation that satisfies a target, with its score penalty in nats."""

    token_ids: tuple[int, ...]
    text: str
    penalty: float = 0.0


class SearchTarget(Protocol):
    @property
    def topic_query(self) -> GuidanceQuery | None:
        """The topic guidance query for the phrase, with the text at the target's creation."""

    @property
    def baseline_logprob(self) -> float:
        """The log-probability below which an insertion is reported as forced."""

    @property
    def early_stop_logprob(self) -> float:
        """The log-probability that stops the search at `due_offset`."""

    def get_completions(self, sequence: TokenSequence) -> list[TargetCompletion]:
        """Return the completions after `sequence`, or [] if the target is ungrammatical there."""

    def force_insertion(self, sequence: TokenSequence) -> TokenSequence: ...


@dataclass(frozen=True)
class PhraseTarget:
    """A phrase to insert. `baseline_logprob` is its log-probability after the conjunction "and"."""

    state: GenerationState
    phrase: str
    baseline_logprob: float
    topic_query: GuidanceQuery

    @property
    def early_stop_logprob(self) -> float:
        return min(self.baseline_logprob + EARLY_STOP_MARGIN, _MAX_EARLY_STOP_LOGPROB)

    def get_completions(self, sequence: TokenSequence) -> list[TargetCompletion]:
        tokenizer, config, text = self.state.tokenizer, self.state.config, sequence.text
        language = config.language
        if (
            tokenizer.get_required_next_token_ids(sequence)
            or not _WORD_ALLOWED_PATTERN.search(text[-3:])
            # The phrase's leading space would complete a blocked word.
            or self.state.output_filter.is_token_blocked(text, " ")
        ):
            return []
        penalty = GENERIC_CONNECTOR_PENALTY * (
            normalize_for_matching(get_last_word(text)) in language.generic_connectors
        )
        forms = language.get_context_forms(self.phrase, text, inflect=config.options.inflect)
        stressed_forms = (language.restore_stress(form, self.phrase) for form in forms)
        return [
            TargetCompletion(*tokenizer.encode_phrase(form, sequence), penalty)
            for form in stressed_forms
        ]

    def force_insertion(self, sequence: TokenSequence) -> TokenSequence:
        """End the sentence and append the phrase, since any phrase can start a sentence."""
        terminated = SentenceEndTarget(self.state).force_insertion(sequence)
        language = self.state.config.language
        form = language.get_context_forms(
            self.phrase, "", inflect=self.state.config.options.inflect
        )[0]
        return self.state.tokenizer.append_phrase(
            terminated, language.restore_stress(form, self.phrase)
        )


@dataclass(frozen=True)
class SentenceEndTarget:
    state: GenerationState
    topic_query: None = None
    baseline_logprob: float = -5.0
    early_stop_logprob: float = -1.0

    def get_completions(self, sequence: TokenSequence) -> list[TargetCompletion]:
        language, text = self.state.config.language, sequence.text
        has_dangling_word = (
            normalize_for_matching(get_last_word(text))
            in language.phrase_prefix_words | language.generic_connectors
        )
        if (
            has_dangling_word
            or self.state.tokenizer.get_required_next_token_ids(sequence)
            or self.state.output_filter.is_token_blocked(text, ".")
            or _SHORT_NUMBER_PATTERN.search(text[-5:])
            or not _PERIOD_ALLOWED_PATTERN.search(text[-2:])
        ):
            return []
        terminator = language.build_sentence_end(find_unclosed_quotes(text)[0])
        is_sentence_end = language.is_sentence_end(text[-40:] + terminator)
        return [self._encode_completion(terminator)] if is_sentence_end else []

    def force_insertion(self, sequence: TokenSequence) -> TokenSequence:
        language, closing_marks = self.state.config.language, find_unclosed_quotes(sequence.text)[0]
        is_terminated = language.is_sentence_start(sequence.text)
        text = closing_marks if is_terminated else language.build_sentence_end(closing_marks)
        if not language.is_sentence_start(
            sequence.text + text
        ):  # The last word is an abbreviation.
            text = text.replace(".", "…")
        token_ids = self._encode_completion(text).token_ids if text else ()
        return sequence.concat(token_ids, text, requires_word_boundary=True)

    def _encode_completion(self, text: str) -> TargetCompletion:
        return TargetCompletion(tuple(self.state.config.vocabulary.encode_continuation(text)), text)


def build_phrase_targets(
    state: GenerationState, prefix: TokenSequence, phrases: list[str]
) -> DecodingGenerator[list[PhraseTarget]]:
    """Return a target for each of `phrases`, with `baseline_logprob` measured after `prefix`."""
    language, tokenizer = state.config.language, state.tokenizer
    context = tokenizer.append_phrase(prefix, language.conjunction)
    base_forms = [language.get_surface_forms(phrase, inflect=False)[0] for phrase in phrases]
    encodings = [tokenizer.encode_phrase(form, context)[0] for form in base_forms]
    logprobs = yield [
        LogprobCall(context.token_ids, token_ids[:MAX_SCORED_TOKENS], context.pinned_prefix_length)
        for token_ids in encodings
    ]
    return [
        PhraseTarget(
            state,
            phrase,
            logprob,
            GuidanceQuery(prefix.text, TOPIC_MASK_COUNT, " " + form, is_topic=True),
        )
        for phrase, form, logprob in zip(phrases, base_forms, logprobs, strict=True)
    ]
