"""Token-level constraints of `smooth`: blocks repetition, web boilerplate and unbalanced quotes."""

import math
import re
from collections.abc import Container, Sequence

from c2t.decoding.model_calls import TokenCandidate
from c2t.decoding.sampling import has_new_match, sample_token
from c2t.decoding.state import GenerationState
from c2t.decoding.token_sequence import TokenSequence
from c2t.languages.text import (
    QUOTE,
    WORD,
    find_unclosed_quotes,
    is_word_continuation,
    normalize_for_matching,
)

REPETITION_PENALTY = 0.3
# Longest token n-gram that may repeat. A chat model must be able to copy names from its prompt.
_MAX_REPEATED_NGRAM_CHAT, _MAX_REPEATED_NGRAM_BASE = 7, 2
_REPETITION_WINDOW_TOKENS = 80  # `REPETITION_PENALTY` applies to words within this window.
# Matches suppressed punctuation: models rarely close parentheses and single quotes, and punctuation
# runs are rare in prose.
_BAD_PUNCTUATION_PATTERN = re.compile(
    r"\(|(?:^|\s)['‘’]|\s\s|\s[.,;:!?%]|[.,;:!?…][.,;:…]|^\W*[.,;:!?)]|-\s?-"
)
# Matches a duplicated word, as in "very, very" and "angry and angry", which would make any
# adjective probable next.
_DUPLICATE_WORD_PATTERN = re.compile(
    r"\b([^\W\d]{3,}),?(?: (?:and|or|и|или)(?: an?| the| very)?)? \1\b"
)
# Matches a long enumeration, after which any noun is probable and would bias the insertion search.
_ENUMERATION_PATTERN = re.compile(
    r"(?: (?:and|и)(?: an?| the| my)? \w+){2} (?:and|и)\b|(?:, an? \w+){2}, an?\b"
)


class TokenFilter:
    """Filters and samples the tokens of continuations of `prefix`."""

    def __init__(
        self, state: GenerationState, prefix: TokenSequence, target_phrase: str | None
    ) -> None:
        self._state = state
        self._temperature = _get_temperature(state)
        self._blocked_patterns = [_BAD_PUNCTUATION_PATTERN]
        self._target_token_ids: set[int] = set()
        self._max_repeated_ngram = (
            _MAX_REPEATED_NGRAM_CHAT if state.has_chat_prompt else _MAX_REPEATED_NGRAM_BASE
        )
        if not state.has_chat_prompt:
            self._add_base_model_rules(prefix, target_phrase)

    def _add_base_model_rules(self, prefix: TokenSequence, target_phrase: str | None) -> None:
        """Add the rules that a chat model does not need, because its sentences are reranked."""
        config, language = self._state.config, self._state.config.language
        generated_text = normalize_for_matching(prefix.text[len(self._state.prompt.text) :])
        # Block unplaced phrases: a sampled one could be out of order or wrongly inflected.
        phrase_patterns = [
            re.escape(variant)
            for phrase in config.storyline.phrases
            if normalize_for_matching(phrase) not in generated_text
            and normalize_for_matching(phrase) not in language.function_words
            for variant in language.get_normalized_forms(phrase)
        ]
        self._blocked_patterns += [
            language.boilerplate_pattern,
            _DUPLICATE_WORD_PATTERN,
            _ENUMERATION_PATTERN,
        ]
        if phrase_patterns:
            alternatives = "|".join(phrase_patterns)
            self._blocked_patterns.append(re.compile(rf"(?<!\w)(?:{alternatives})(?!\w)"))
        # Penalise the target's words: they raise its probability, but make the text repetitive.
        if target_phrase:
            target_text = f" {target_phrase} {target_phrase.title()}"
            self._target_token_ids = set(config.vocabulary.encode_continuation(target_text))

    def sample_tokens(
        self,
        sequence: TokenSequence,
        candidates: Sequence[TokenCandidate],
        sample_count: int = 1,
        boosted_token_ids: Container[int] = (),
    ) -> list[TokenCandidate]:
        """Sample up to `sample_count` distinct tokens from the top K.

        `boosted_token_ids` belong to a phrase, so they are exempt from n-gram blocking.
        """
        state = self._state
        if state.level_control.sentence_word_count:
            candidates = [self._apply_level_bias(sequence, candidate) for candidate in candidates]
        penalized_token_ids = (
            ()
            if state.has_chat_prompt
            else {*sequence.token_ids[-_REPETITION_WINDOW_TOKENS:], *self._target_token_ids}
        )
        ranked = sorted(
            (
                self._apply_repetition_penalty(candidate)
                if candidate.token_id in penalized_token_ids
                else candidate
                for candidate in candidates
            ),
            key=lambda candidate: -candidate.score,
        )

        def is_allowed(token_id: int) -> bool:
            return self.is_allowed(sequence, token_id, can_repeat=token_id in boosted_token_ids)

        samples: list[TokenCandidate] = []
        top_k = state.config.options.top_k
        for _ in range(min(sample_count, top_k)):
            if sample := sample_token(ranked, top_k, state.random, is_allowed, self._temperature):
                samples.append(sample)
                ranked.remove(sample)
                top_k -= 1
        return samples

    def is_allowed(
        self, sequence: TokenSequence, token_id: int, *, can_repeat: bool = False
    ) -> bool:
        state, text = self._state, sequence.text
        token_text = state.tokenizer.get_token_text(sequence, token_id)
        if not token_text:
            return token_text is not None
        if any(has_new_match(pattern, text, token_text) for pattern in self._blocked_patterns):
            return False
        if state.output_filter.is_token_blocked(text, token_text):
            return False
        word = WORD.fullmatch(token_text, 1) if token_text[:1] == " " else None
        if (
            word
            and not state.has_chat_prompt
            and state.config.language.is_invalid_bigram(text, word[0])
        ):
            return False
        if (
            QUOTE.search(token_text)
            and find_unclosed_quotes(text + token_text)[1] > find_unclosed_quotes(text)[1]
        ):
            return False
        # A long word may repeat its subword tokens, so the limit is one higher inside a word.
        ngram_size = self._max_repeated_ngram + 1 + is_word_continuation(token_text)
        return can_repeat or not _is_last_ngram_repeated(
            (*sequence.token_ids, token_id), ngram_size
        )

    def _apply_level_bias(
        self, sequence: TokenSequence, candidate: TokenCandidate
    ) -> TokenCandidate:
        token_text = self._state.config.vocabulary.token_texts[candidate.token_id]
        bias = self._state.level_control.get_token_bias(sequence.text, token_text)
        return candidate._replace(score=candidate.score + bias)

    def _apply_repetition_penalty(self, candidate: TokenCandidate) -> TokenCandidate:
        """Remove a content word's guidance bonus and subtract `REPETITION_PENALTY`."""
        config = self._state.config
        token_text = config.vocabulary.token_texts[candidate.token_id]
        word = normalize_for_matching(token_text.strip())
        if (
            is_word_continuation(token_text)
            or not WORD.fullmatch(word)
            or word in config.language.function_words
        ):
            return candidate
        score = min(candidate.score, candidate.logprob) - REPETITION_PENALTY
        return candidate._replace(score=score)


def get_logprob_weight(top_k: int) -> float:
    """Return the weight of log-probability in selection: 1 up to K = 10, and 0.2 at K = 100.

    Selecting the most probable candidate would cancel the higher temperature of a large K.
    """
    return 1 - 0.8 * max(math.log10(top_k) - 1, 0)


def _get_temperature(state: GenerationState) -> float:
    """Return a temperature that grows with `top_k`, so that the tail of a large K is reachable.

    A chat model is most coherent at a low temperature, at which a base model would loop.
    """
    log_k = math.log10(state.config.options.top_k)
    if not state.has_chat_prompt:
        return 0.45 + 0.3 * log_k
    return 0.1 + 0.21 * log_k + 0.5 * max(log_k - 1, 0)


def _is_last_ngram_repeated(token_ids: tuple[int, ...], ngram_size: int) -> bool:
    ngram, index = token_ids[-ngram_size:], -1
    while (index := token_ids.index(ngram[0], index + 1)) < len(token_ids) - ngram_size:
        if token_ids[index : index + ngram_size] == ngram:
            return True
    return False
