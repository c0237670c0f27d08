"""Suggests a correction for a word that is in no dictionary but is one edit from a common word."""

import re
from collections.abc import Iterable, Iterator, Mapping

from c2t import languages, safety
from c2t.languages.text import WORD, normalize_for_matching
from c2t.parsing.lists.entries import ListEntry

_MIN_WORD_LENGTH, _MAX_WORD_LENGTH = 5, 24
# Minimum frequency ratio of a correction to the word, since frequency lists contain misspellings
# such as "recieve".
_MIN_FREQUENCY_RATIO = 40
_TYPICAL_ERROR_WEIGHT = 30
_VOWEL_CLASSES = str.maketrans("eiouyоёияэыю", "aaaaaаеееееу", "ьъ")


def get_word_frequencies(code: str) -> Mapping[str, float]:
    """Return the frequencies above one per million, or {} if `wordfreq` lacks the language."""
    from wordfreq import available_languages, get_frequency_dict

    return get_frequency_dict(code, "small") if code in available_languages("small") else {}


def suggest_corrections(entries: Iterable[ListEntry]) -> tuple[tuple[str, str], ...]:
    """Return `(phrase, corrected_phrase)` for each of `entries` with a probable misspelling."""
    pairs = ((entry.phrase, WORD.sub(_correct_word, entry.phrase)) for entry in entries)
    return tuple(dict.fromkeys(pair for pair in pairs if pair[0] != pair[1]))


def _correct_word(match: re.Match[str]) -> str:
    """Return the correction of a lowercase word, or the word. A capitalized one may be a name."""
    word = match[0]
    code = languages.detect_language(word, "")
    if not (code and word.isalpha() and word.islower()):
        return word
    language = languages.get_language(code)
    keywords = language.request_keywords
    if (
        not _MIN_WORD_LENGTH <= len(word) <= _MAX_WORD_LENGTH
        or not set(word) <= set(keywords.alphabet)
        or keywords.is_word(normalize_for_matching(word))
        or (word in get_word_frequencies(code) and keywords.is_word(word[:-1]))
    ):
        return word
    frequencies = get_word_frequencies(code)
    min_frequency = frequencies.get(word, 0) * _MIN_FREQUENCY_RATIO
    candidates = [
        candidate
        for candidate in _generate_edits(word, keywords.alphabet)
        if frequencies.get(candidate, 0) > min_frequency
        and keywords.is_word(candidate)
        and not safety.is_obscene(candidate)
    ]

    def get_score(candidate: str) -> float:
        is_typical = _get_phonetic_key(candidate) == _get_phonetic_key(word)
        return frequencies[candidate] * (_TYPICAL_ERROR_WEIGHT if is_typical else 1)

    return max(candidates, key=get_score, default=word)


def _get_phonetic_key(word: str) -> str:
    """Return a phonetic key of `word`: vowel classes merged, and doubled letters collapsed."""
    return re.sub(r"(.)\1", r"\1", word.translate(_VOWEL_CLASSES))


def _generate_edits(word: str, alphabet: str) -> Iterator[str]:
    """Yield the strings one edit from `word`. The first letter is rarely mistyped, and is fixed."""
    for index in range(1, len(word) + 1):
        head, tail = word[:index], word[index:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in alphabet:
            yield head + letter + tail
            yield head + letter + tail[1:]
