"""CEFR levels, approximated by the frequency rank of a word's headword in `wordfreq`."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from c2t.languages.base import Language
from c2t.languages.text import normalize_for_matching, strip_stress

VOCABULARY_SIZES = {"A1": 1000, "A2": 2000, "B1": 3000, "B2": 5000}
"""The number of most frequent headwords in each level. C1 and C2 have no limit."""
SENTENCE_LENGTH_FACTORS = {"A1": 0.45, "A2": 0.65, "B1": 0.85, "B2": 1.05, "C1": 1.3, "C2": 1.5}
"""Each level's sentence length, relative to `PromptTemplates.words_per_sentence`."""

_FORM_COUNT = 40_000  # The most frequent word forms, whose frequencies are summed by headword.
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
_TRAILING_WORD = re.compile(r"[^\W\d_]+$")
_MAX_WORD_LENGTH = 40


class LevelVocabulary:
    """The words of `level`, plus all forms of the words in `user_texts`."""

    def __init__(self, language: Language, level: str, user_texts: Iterable[str] = ()) -> None:
        self._language = language
        self._level_headwords, level_forms = _load_level(language, level)
        user_words = _WORD.findall(normalize_for_matching(" ".join(user_texts)))
        self._user_headwords = {
            headword for word in user_words for headword in language.get_headwords(word)
        }
        self._user_stems = {word[: max(len(word) - 2, 3)] for word in user_words}
        self._sorted_form_lists = (level_forms, sorted(user_words))

    def is_user_word(self, word: str) -> bool:
        return not self._user_headwords.isdisjoint(self._get_headwords(word))

    def has_word(self, word: str) -> bool:
        return self.is_user_word(word) or not self._level_headwords.isdisjoint(
            self._get_headwords(word)
        )

    def find_rare_words(self, text: str) -> list[str]:
        """Return the words of `text` outside the level's vocabulary, except capitalized ones."""
        words = _WORD.findall(strip_stress(text))
        return [word for word in words if word.islower() and not self.has_word(word)]

    def is_rare_word_started(self, text: str, token_text: str) -> bool:
        """Return whether appending `token_text` to `text` rules out every word of the level.

        It is true at most once for each word.
        """
        previous_match = _TRAILING_WORD.search(text[-_MAX_WORD_LENGTH:])
        previous = previous_match[0] if previous_match else ""
        if token_text[:1].isalpha():
            return self._is_word_prefix(previous) and not self._is_word_prefix(
                previous + token_text
            )
        if token_text[:1] in "'’":  # "didn" is completed by "'t".
            return False
        if self._is_word_prefix(previous) and self.find_rare_words(
            text[-_MAX_WORD_LENGTH:].rpartition(" ")[2]
        ):
            return True
        return not self._is_word_prefix(token_text.strip())

    def _is_word_prefix(self, prefix: str) -> bool:
        if not (prefix.isalpha() and prefix.islower()):
            return True
        prefix = normalize_for_matching(prefix)
        for forms in self._sorted_form_lists:
            index = bisect_left(forms, prefix)
            if index < len(forms) and forms[index].startswith(prefix):
                return True
        return prefix.startswith(tuple(self._user_stems))

    def _get_headwords(self, word: str) -> frozenset[str]:
        return self._language.get_headwords(normalize_for_matching(word))


@cache
def _load_level(language: Language, level: str) -> tuple[frozenset[str], list[str]]:
    """Return the headwords of `level`, and their frequent forms in sorted order."""
    ranks, headwords_by_form = _rank_headwords(language)
    size = VOCABULARY_SIZES.get(level, math.inf)
    headwords = frozenset(headword for headword, rank in ranks.items() if rank < size)
    return headwords, sorted(
        form for form, candidates in headwords_by_form.items() if candidates & headwords
    )


@cache
def _rank_headwords(language: Language) -> tuple[dict[str, int], dict[str, frozenset[str]]]:
    import wordfreq  # Imported lazily: only `Options.level` needs it.

    form_frequencies = wordfreq.get_frequency_dict(language.code, "small")
    alphabet = {*language.request_keywords.alphabet, "'"}
    frequencies: defaultdict[str, float] = defaultdict(float)
    headwords_by_form = {}
    for form, frequency in list(form_frequencies.items())[:_FORM_COUNT]:
        if alphabet.issuperset(form):
            form = normalize_for_matching(form)
            headwords_by_form[form] = headwords = language.get_headwords(form)
            for headword in headwords:
                frequencies[headword] += frequency / len(headwords)
    ranked = sorted(frequencies, key=lambda headword: (-frequencies[headword], headword))
    return {headword: rank for rank, headword in enumerate(ranked)}, headwords_by_form
