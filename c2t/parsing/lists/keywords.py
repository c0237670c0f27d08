"""Looks up the list keywords of all supported languages, because a list mixes them."""

from collections.abc import Callable
from functools import cache, lru_cache

from c2t import languages
from c2t.languages.keyword_pattern import KeywordPattern
from c2t.languages.list_keywords import ListKeywords
from c2t.languages.text import WORD, normalize_for_matching


@cache
def get_list_keywords() -> tuple[ListKeywords, ...]:
    return tuple(language.list_keywords for language in languages.get_supported_languages())


def join_patterns(select: Callable[[ListKeywords], KeywordPattern]) -> str:
    """Return the source of a regex that matches the selected pattern of any language."""
    return f"(?:{'|'.join(str(select(keywords)) for keywords in get_list_keywords())})"


@lru_cache(maxsize=1024)
def detect_script_language(text: str) -> str:
    """Return the code of the language whose script dominates `text`, or ""."""
    return languages.detect_language(text, "")


def has_only_known_words(text: str) -> bool:
    """Return whether every word of `text` is in the dictionary of the text's language."""
    if not (code := detect_script_language(text)):
        return False
    is_word = languages.get_language(code).request_keywords.is_word
    return all(
        word.isdigit() or is_word(word) for word in WORD.findall(normalize_for_matching(text))
    )
