"""Blocklist filter for generated text. Words that occur in the user's request are exempt."""

import re
from functools import cache
from os.path import commonprefix
from typing import TYPE_CHECKING

from c2t import languages
from c2t.languages import Language
from c2t.languages.keyword_pattern import KeywordPattern
from c2t.languages.text import normalize_for_matching, strip_stress
from c2t.safety.contact_patterns import find_contacts
from c2t.safety.fact_filter import FactFilter

if TYPE_CHECKING:
    from c2t.parsing.storyline import Storyline

# Characters of preceding text to scan. Covers the longest blocklist expression.
_LOOKBACK_CHARS = 60
_WORD = re.compile(r"[^\W_]+")
_MAX_SUFFIX_LENGTH = 2  # Trailing letters in which inflected forms may differ.


class OutputFilter:
    """Output filter for one story. `strict` applies the bedtime blocklist for any `style`."""

    def __init__(
        self,
        language: Language,
        storyline: "Storyline",
        style: str = "auto",
        *,
        strict: bool = False,
    ) -> None:
        self._language = language
        is_bedtime = style == "bedtime"
        self._blocked_regex, self._blocked_suffix_regex = _compile_blocklist(
            language, is_bedtime or strict
        )
        # A negated revision request, such as "No blood, please", exempts no words.
        revision_request = " ".join(
            text
            for text in (storyline.wish, storyline.direction, storyline.notes)
            if not language.request_keywords.negations.search(text)
        )
        self._request = _normalize_text(
            " ".join([storyline.prompt, *storyline.phrases, storyline.subject, revision_request])
        )
        self._request_words = set(_WORD.findall(self._request))
        self._fact_filter = FactFilter(language, storyline) if style == "news" else None
        self._previous_text = "" if is_bedtime else _normalize_text(storyline.past)

    def is_token_blocked(self, text: str, token_text: str) -> bool:
        """Return whether appending `token_text` to `text` produces blocked content.

        A word is blocked at the token that makes the match certain. If the word is a prefix of a
        safe word, as "cock" is of "cockroach", the token that would terminate it is blocked
        instead.
        """
        if self._fact_filter and self._fact_filter.is_token_blocked(text, token_text):
            return True
        tail = _normalize_text(text[-_LOOKBACK_CHARS:])
        extended_text = tail + _normalize_text(token_text)
        # A truncated `tail` may start in the middle of a word.
        start = 1 if len(text) > _LOOKBACK_CHARS else 0
        if any(
            match.end() > len(tail) and self._is_unrequested_contact(match[0])
            for match in find_contacts(extended_text, start)
        ):
            return True
        for word in _WORD.finditer(extended_text, max(tail.rfind(" "), 0)):
            is_complete = word.end() < len(extended_text)
            if word.end() < len(tail) or (word.end() == len(tail) and not is_complete):
                continue
            match = self._blocked_suffix_regex.search(extended_text, start, word.end())
            if (
                match
                and self._is_violation(match, extended_text)
                and (is_complete or not self._is_safe_word_prefix(word[0]))
            ):
                return True
        return False

    def is_text_blocked(self, text: str) -> bool:
        """Return whether complete `text`, such as a sentence or a word, has blocked content."""
        if self.find_invented_facts(text):
            return True
        text = _normalize_text(text)
        return any(self._is_unrequested_contact(match[0]) for match in find_contacts(text)) or any(
            self._is_violation(match, text) for match in self._blocked_regex.finditer(text)
        )

    def find_invented_facts(self, text: str) -> list[str]:
        """Return the facts in `text` that a `news` story may not have, or [] for other styles."""
        return self._fact_filter.find_invented_facts(text) if self._fact_filter else []

    def is_violent(self, text: str) -> bool:
        """Return whether `text` introduces violent terms, which are penalized but not blocked."""
        text = _normalize_text(text)
        violent_matches = self._language.blocklists.violent.findall(text)
        return any(self._is_violation(match, text) for match in violent_matches)

    def _is_violation(self, match: re.Match[str], text: str) -> bool:
        return not is_allowlisted(match, text) and not self._is_user_supplied(match[0])

    def _is_unrequested_contact(self, contact: str) -> bool:
        return contact not in self._request

    def _is_user_supplied(self, expression: str) -> bool:
        if expression in self._previous_text and re.search(
            rf"\b{re.escape(expression)}\b", self._previous_text
        ):
            return True
        return all(
            word in self._request_words
            or word in self._language.function_words
            or any(
                self._is_same_lexeme(request_word, word)
                for request_word in self._request_words
                if request_word[0] == word[0]
            )
            for word in _WORD.findall(expression)
        )

    def _is_same_lexeme(self, request_word: str, word: str) -> bool:
        language = self._language
        if language.get_lemmas(request_word) & language.get_lemmas(word):
            return True
        return word in language.get_normalized_forms(
            request_word
        ) or request_word in language.get_normalized_forms(word)

    def _is_safe_word_prefix(self, word: str) -> bool:
        """Return whether `word` can be extended to a safe word or a form of a request word."""
        if any(
            supported.blocklists.ambiguous_prefixes.fullmatch(word)
            for supported in languages.get_supported_languages()
        ):
            return True
        return any(
            request_word.startswith(word)
            or len(commonprefix([request_word, word]))  # noqa: RUF071
            >= max(len(request_word) - _MAX_SUFFIX_LENGTH, 4)
            for request_word in self._request_words
        )


def is_allowlisted(match: re.Match[str], text: str) -> bool:
    """Return whether `match` ends inside an allowlisted expression, such as "the naked eye"."""
    start = max(match.start() - _LOOKBACK_CHARS, 0)
    window = text[start : match.end() + _LOOKBACK_CHARS]
    return any(
        start + allowed_match.start()
        <= match.start() + len(match[0]) - 1
        < start + allowed_match.end()
        for language in languages.get_supported_languages()
        for allowed_match in language.blocklists.allowlisted.findall(window)
    )


def _normalize_text(text: str) -> str:
    return strip_stress(normalize_for_matching(text))


@cache
def _compile_blocklist(
    language: Language, block_violence: bool
) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return the blocklist regex for `language`, unanchored and anchored at the end of the text.

    Includes the obscenities of all languages, because they can occur in text of any language.
    """
    blocklists = language.blocklists
    patterns = [supported.blocklists.obscene for supported in languages.get_supported_languages()]
    patterns += [blocklists.unsafe, blocklists.violent] if block_violence else [blocklists.unsafe]
    terms = KeywordPattern(*(term for pattern in patterns for term in pattern.terms))
    return re.compile(str(terms)), re.compile(rf"{terms}\Z")
