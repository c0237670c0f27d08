"""Logit bias that boosts the next phrase's tokens and suppresses those of later phrases."""

from collections.abc import Iterable
from functools import lru_cache

from c2t.decoding.config import DecodingConfig
from c2t.decoding.sampling import LogitBias
from c2t.decoding.token_sequence import TokenSequence
from c2t.languages import Language
from c2t.languages.text import WORD, capitalize_first_word, get_last_word, normalize_for_matching
from c2t.models.tokenization.vocabulary import Vocabulary

PHRASE_CONTINUATION_BIAS = 3.0
"""Minimum logit bias, in nats, for the remaining tokens of a partially generated phrase."""
SUPPRESSION_BIAS = -2.5
"""Logit bias for filler words, and for phrase tokens that are out of order or ungrammatical."""
_MAX_PREFIX_TOKENS = 12
# A shorter token is a prefix of too many words to identify a phrase.
_MIN_DISTINCTIVE_TOKEN_CHARS = 3


def get_phrase_bias(
    config: DecodingConfig, sequence: TokenSequence, phrases: Iterable[str], strength: float
) -> LogitBias:
    """Return the bias for tokens that start or continue one of `phrases` after `sequence`."""
    first_token_bias: dict[int, float] = {}
    continuation_bias: dict[int, float] = {}
    substitutions: dict[int, int] = {}
    # At a sentence start, boosting the phrase's first token would skip its article.
    can_start_phrase = strength and not config.language.is_sentence_start(sequence.text)
    is_after_prefix_word = (
        normalize_for_matching(get_last_word(sequence.text)) in config.language.phrase_prefix_words
    )
    for phrase in phrases:
        trie = _get_phrase_trie(config, phrase)
        if trie.has_verb_like_start and not is_after_prefix_word:
            first_token_bias |= dict.fromkeys(trie.first_token_ids, SUPPRESSION_BIAS)
        elif can_start_phrase:
            first_token_bias |= dict.fromkeys(trie.first_token_ids, strength)
            substitutions |= trie.token_substitutions
        for length in range(1, _MAX_PREFIX_TOKENS + 1):
            prefix = sequence.token_ids[-length:]
            is_inside_phrase = prefix in trie.distinctive_prefixes
            bias = max(PHRASE_CONTINUATION_BIAS, strength) if is_inside_phrase else strength
            continuation_bias |= dict.fromkeys(trie.next_token_ids.get(prefix, ()), bias)
            if is_inside_phrase:
                return LogitBias(continuation_bias)
    return LogitBias(
        first_token_bias | continuation_bias, {} if continuation_bias else substitutions
    )


def get_out_of_order_bias(
    config: DecodingConfig, phrases: Iterable[str], exempt_text: str
) -> dict[int, float]:
    """Return a negative bias for the content words of `phrases` that are not in `exempt_text`."""
    exempt_token_ids = set(
        config.vocabulary.encode_continuation(f" {exempt_text} {exempt_text.lower()}")
    )
    return {
        token_id: SUPPRESSION_BIAS
        for phrase in phrases
        for token_id in _get_phrase_trie(config, phrase).content_word_token_ids
        if token_id not in exempt_token_ids
    }


def get_filler_bias(config: DecodingConfig) -> dict[int, float]:
    """Return a negative bias for single-token filler words.

    Reranking penalises multi-token ones, because other words share their first token.
    """
    encodings = (
        config.vocabulary.encode_continuation(" " + word) for word in get_filler_words(config)
    )
    return {token_ids[0]: SUPPRESSION_BIAS for token_ids in encodings if len(token_ids) == 1}


def get_filler_words(config: DecodingConfig) -> set[str]:
    """Return the language's filler words, except those that occur in any form of a phrase."""
    phrases = config.storyline.phrases
    forms = " ".join(form for phrase in phrases for form in _get_phrase_trie(config, phrase).forms)
    return {*config.language.prompt_templates.filler_words} - {
        *WORD.findall(normalize_for_matching(forms))
    }


def _get_phrase_trie(config: DecodingConfig, phrase: str) -> "_PhraseTokenTrie":
    return _build_cached_trie(config.vocabulary, config.language, phrase, config.options.inflect)


class _PhraseTokenTrie:
    """A trie of the token ids of every surface form of `phrase`."""

    def __init__(self, vocabulary: Vocabulary, language: Language, phrase: str, inflect: bool):
        self.forms = forms = language.get_surface_forms(phrase, inflect=inflect)
        mid_sentence_encodings = [
            tuple(vocabulary.encode_continuation(" " + form)) for form in forms
        ]
        self.first_token_ids = {token_ids[0] for token_ids in mid_sentence_encodings if token_ids}
        self.next_token_ids: dict[tuple[int, ...], set[int]] = {}
        capitalized_forms = [capitalize_first_word(form) for form in forms]
        for token_ids in (
            *mid_sentence_encodings,
            *(tuple(vocabulary.encode_continuation(" " + form)) for form in capitalized_forms),
            *(tuple(vocabulary.encode(form)) for form in capitalized_forms),
        ):
            for end in range(1, len(token_ids)):
                prefix = token_ids[max(end - _MAX_PREFIX_TOKENS, 0) : end]
                self.next_token_ids.setdefault(prefix, set()).add(token_ids[end])

        def is_distinctive(text: str) -> bool:
            text = normalize_for_matching(text).strip()
            return len(text) >= _MIN_DISTINCTIVE_TOKEN_CHARS and text not in language.function_words

        def get_distinctive_first_tokens(words: Iterable[str]) -> set[int]:
            return {
                token_id
                for word in words
                for token_id in vocabulary.encode_continuation(" " + word)[:1]
                if is_distinctive(vocabulary.token_texts[token_id])
            }

        prefix_texts = vocabulary.decode_continuations(self.next_token_ids)
        self.distinctive_prefixes = {
            prefix
            for prefix, text in zip(self.next_token_ids, prefix_texts, strict=True)
            if len(prefix) > 2 or is_distinctive(text)
        }
        """Prefixes that identify the phrase, unlike "the" or a partial UTF-8 character."""
        words = WORD.findall(forms[0])
        self.content_word_token_ids = get_distinctive_first_tokens(
            word for word in words if language.get_word_class(word) != "other"
        )
        """The first token of each content word."""
        word_classes = [language.get_word_class(word) for word in words]
        has_head = len(words) > 1 and word_classes[-1] == "noun" and "other" not in word_classes
        head_token_ids = (
            get_distinctive_first_tokens(form.split()[-1] for form in forms) if has_head else set()
        )
        has_modifier = (
            head_token_ids and len({normalize_for_matching(form)[:2] for form in forms}) == 1
        )
        self.token_substitutions = (
            dict.fromkeys(head_token_ids - self.first_token_ids, mid_sentence_encodings[0][0])
            if has_modifier
            else {}
        )
        """Maps the head noun's first token to the phrase's: "tire" to "flat" for "flat tire"."""
        self.has_verb_like_start = bool(has_modifier) and language.is_past_tense(words[0])
        """Whether the modifier can parse as a verb, as in "he lost his lost toy" for "lost toy"."""


_build_cached_trie = lru_cache(maxsize=512)(_PhraseTokenTrie)
