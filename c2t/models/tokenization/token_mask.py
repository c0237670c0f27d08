"""Token masks that restrict sampling to the tokens allowed in a language."""

import re
from functools import lru_cache

from c2t import languages
from c2t.languages.text import is_word_continuation
from c2t.models.tokenization.vocabulary import Vocabulary

# Allowed punctuation. Excludes line breaks, markup and other symbols.
_PUNCTUATION_PATTERN = r"""[-–—.,;:!?…'’"«»„“”()%$€£₽№°]"""


def build_suppression_masks(vocabulary: Vocabulary, language: str) -> tuple[list[bool], list[bool]]:
    """Return two suppression masks by token id: the default, and directly after a phrase."""
    allowed_pattern, token_texts = (
        _compile_allowed_pattern(vocabulary, language),
        list(vocabulary.token_texts),
    )
    for first_id, completions in find_partial_utf8_tokens(vocabulary, language).items():
        for second_id, token_text in completions.items():
            token_texts[first_id], token_texts[second_id] = token_text, token_text.lstrip()
    suppressed = [
        not (token_text and allowed_pattern.fullmatch(token_text)) for token_text in token_texts
    ]
    return suppressed, [
        is_suppressed or is_word_continuation(token_text)
        for is_suppressed, token_text in zip(suppressed, token_texts, strict=True)
    ]


@lru_cache(maxsize=8)
def find_partial_utf8_tokens(vocabulary: Vocabulary, language: str) -> dict[int, dict[int, str]]:
    """Map each partial UTF-8 token id to the ids that complete a letter, and the decoded text.

    Qwen3 can start «щенок», «ёжик» or «юг» only with such a token pair.
    """
    alphabet, token_texts = (
        languages.get_language(language).request_keywords.alphabet,
        vocabulary.token_texts,
    )
    word_starts = [space + letter for letter in alphabet + alphabet.upper() for space in ("", " ")]
    encodings = [
        token_ids
        for token_ids in map(vocabulary.encode_continuation, word_starts)
        if len(token_ids) == 2
    ]
    first_ids = {first_id for first_id, _ in encodings if not token_texts[first_id]}
    partial_token_ids = [
        token_id for token_id, token_text in enumerate(token_texts) if not token_text
    ]
    pairs = [(first_id, second_id) for first_id in first_ids for second_id in partial_token_ids]
    letter_pattern = re.compile(f" ?[{alphabet}]+", re.IGNORECASE)
    partial_utf8_tokens: dict[int, dict[int, str]] = {}
    for (first_id, second_id), token_text in zip(
        pairs, vocabulary.decode_continuations(pairs), strict=True
    ):
        if letter_pattern.fullmatch(token_text):
            partial_utf8_tokens.setdefault(first_id, {})[second_id] = token_text
    return partial_utf8_tokens


def _compile_allowed_pattern(vocabulary: Vocabulary, language: str) -> re.Pattern[str]:
    """Return the pattern of allowed token texts.

    Chat models are restricted to the script of `language`, because they otherwise mix scripts.
    """
    letters = languages.get_language(language).prompt_templates.allowed_letters
    letter = f"[0-9{letters}]" if vocabulary.chat_template else r"[^\W_]"
    return re.compile(f" ?(?:{letter}|{_PUNCTUATION_PATTERN})*")
