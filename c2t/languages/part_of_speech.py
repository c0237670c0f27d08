"""Restricts a phrase to one part of speech: the noun "delay" does not match "was delayed"."""

from collections.abc import Callable

from c2t.languages.pattern import PhrasePattern, Words
from c2t.languages.text import WORD, normalize_for_matching


class PartOfSpeechConstraint:
    """Filters the forms and patterns of `phrase`. Its input form is always retained."""

    def __init__(
        self,
        phrase: str,
        part_of_speech: str,
        get_word_forms: Callable[[str, str], set[str]],
        can_be_part_of_speech: Callable[[str, Words, int], bool],
    ) -> None:
        self._part_of_speech = part_of_speech
        self._can_be_part_of_speech = can_be_part_of_speech
        words = WORD.findall(normalize_for_matching(phrase))
        # The nouns and adjectives of a longer phrase inflect under any label.
        other_names = ("noun", "verb", "adjective") if len(words) == 1 else ("verb",)
        self._excluded_words = {
            form
            for word in words
            for name in other_names
            for form in get_word_forms(word, name) - get_word_forms(word, part_of_speech)
        } - {*words}

    def is_allowed(self, form: str) -> bool:
        return self._excluded_words.isdisjoint(normalize_for_matching(form).split())

    def restrict_pattern(self, pattern: PhrasePattern) -> PhrasePattern:
        def is_occurrence(words: Words, start: int, end: int) -> bool:
            if pattern.context_predicate and not pattern.context_predicate(words, start, end):
                return False
            return end - start > 1 or self._can_be_part_of_speech(
                self._part_of_speech, words, start
            )

        elements = tuple(
            element - self._excluded_words if isinstance(element, frozenset) else element
            for element in pattern.elements
        )
        return PhrasePattern(elements, is_occurrence)
