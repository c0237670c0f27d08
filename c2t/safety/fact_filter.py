"""Text-only check that a `news` story has no number, name or quotation absent from its request."""

import re
from typing import TYPE_CHECKING

from c2t.languages import Language
from c2t.languages.text import WORD, normalize_for_matching

if TYPE_CHECKING:
    from c2t.parsing.storyline import Storyline

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_LETTERS = re.compile(r"[^\W\d_]+")
_OPENING_QUOTE = re.compile(r'[«„“]|(?<![^\s(])"')
# A quotation in marks, or a line of dialogue that starts with a dash.
_QUOTATION = re.compile(
    rf'(?:{_OPENING_QUOTE.pattern})[^»”“"]*|(?:^\s*|(?<=[.!?:]\s))[—–] [^—–.!?]+'
)
_MIN_STEM_CHARS, _MAX_SUFFIX_CHARS = 3, 2


class FactFilter:
    """Finds the facts in generated text that the user did not supply in `storyline`."""

    def __init__(self, language: Language, storyline: "Storyline") -> None:
        self._language = language
        parts = (storyline.past, storyline.prompt, storyline.subject, storyline.wish)
        self._source = normalize_for_matching(
            " ".join([*parts, storyline.direction, storyline.notes, *storyline.phrases])
        )
        self._numbers = set(_NUMBER.findall(self._source))
        self._words = set(_LETTERS.findall(self._source))
        self._lemmas = {lemma for word in self._words for lemma in language.get_lemmas(word)}
        self._lemmas |= {
            word
            for phrase in storyline.phrases
            for form in language.get_normalized_forms(phrase)
            for word in _LETTERS.findall(form)
        }

    def find_invented_facts(self, text: str) -> list[str]:
        """Return the unsupported numbers, names and quotations in `text`, from a sentence start."""
        return [
            *(number for number in _NUMBER.findall(text) if number not in self._numbers),
            *(
                match[0]
                for match in _LETTERS.finditer(text)
                if self._is_name_or_numeral(match) and not self._is_user_supplied_word(match[0])
            ),
            *(
                quotation
                for quotation in _QUOTATION.findall(text)
                if " ".join(WORD.findall(normalize_for_matching(quotation)))
                not in " ".join(WORD.findall(self._source))
            ),
        ]

    def is_token_blocked(self, text: str, token_text: str) -> bool:
        """Return whether `token_text` after `text` certainly starts an invented fact."""
        has_quote = _OPENING_QUOTE.search(text[-1:] + token_text, len(text[-1:]))
        if has_quote and not _OPENING_QUOTE.search(self._source):
            return True
        if any(not self._has_number(digits) for digits in re.findall(r"\d+", token_text)):
            return True
        word = token_text.strip()
        if not (token_text[:1] == " " and word.isalpha()):
            return False
        if self._language.blocklists.numerals.fullmatch(word):
            return not self._is_user_supplied_word(word)
        stem = normalize_for_matching(word)[:_MIN_STEM_CHARS]
        return (
            word[0].isupper()
            and word != "I"
            and not self._language.is_sentence_start(text)
            and not any(supplied.startswith(stem) for supplied in self._words)
        )

    def _has_number(self, digits: str) -> bool:
        return any(digits in number for number in self._numbers)

    def _is_name_or_numeral(self, match: re.Match[str]) -> bool:
        word, language = match[0], self._language
        if language.blocklists.numerals.fullmatch(word):
            return True
        if not word[0].isupper() or word == "I":
            return False
        is_sentence_start = language.is_sentence_start(match.string[: match.start()])
        return not is_sentence_start or language.is_proper_noun(word)

    def _is_user_supplied_word(self, word: str) -> bool:
        word = normalize_for_matching(word)
        stem = word[: max(len(word) - _MAX_SUFFIX_CHARS, _MIN_STEM_CHARS + 1)]
        return (
            word in self._words
            or not self._lemmas.isdisjoint({word, *self._language.get_lemmas(word)})
            or any(
                supplied.startswith(stem) and abs(len(supplied) - len(word)) <= _MAX_SUFFIX_CHARS
                for supplied in self._words
                if not self._language.blocklists.numerals.fullmatch(word)
            )
        )
