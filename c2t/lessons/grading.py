"""Parses a learner's answers, and grades them against the expected answers."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Literal

from c2t.languages import Language
from c2t.languages.text import TOKEN, WORD, normalize_for_matching

Verdict = Literal["correct", "form", "spelling", "incomplete", "wrong"]
"""The grade of an answer. `form` is a wrong inflection; `incomplete` has missing words."""

_MIN_SPELLING_SIMILARITY = 0.75
_ANSWER_NUMBER = re.compile(r"(?<![^\s,;])\(?(\d{1,3})(?:\s?[.):–—-](?!\d)\s*|\s+)(?=\S)")


def grade_answer(answer: str, expected: str, language: Language) -> Verdict:
    """Compare `answer` with `expected`, ignoring case, ё, stress marks and punctuation.

    An ellipsis in `expected` stands for words that `answer` may include: "pulled … leg".
    """
    words = split_words(answer)
    pieces = [split_words(piece) for piece in expected.split(" … ")]
    expected_words = [word for piece in pieces for word in piece]
    pattern = r"(?: \S+){0,4} ".join(re.escape(" ".join(piece)) for piece in pieces)
    if re.fullmatch(pattern, " ".join(words)):
        return "correct"
    if len(pieces) > 1 and len(words) > len(expected_words):
        words = words[: len(pieces[0])] + words[len(pieces[0]) - len(expected_words) :]
    if len(words) == len(expected_words):
        differences = [
            pair for pair in zip(words, expected_words, strict=True) if pair[0] != pair[1]
        ]
        if all(_is_same_lexeme(*pair, language) for pair in differences):
            return "form"
        if all(
            _is_same_lexeme(*pair, language) or _is_misspelling(*pair, language)
            for pair in differences
        ):
            return "spelling"
    if words and "".join(words) == "".join(expected_words):
        return "spelling"
    if (
        len(words) < len(expected_words)
        and find_unmatched_words(answer, "", language)
        and not find_unmatched_words(answer, expected, language)
    ):
        return "incomplete"
    return "wrong"


def parse_answers(text: str, count: int) -> dict[int, str]:
    """Return the answers in `text` by number, from 1. Unnumbered answers are taken in order."""
    markers: list[re.Match[str]] = []
    for match in _ANSWER_NUMBER.finditer(text):
        is_line_start = not text[: match.start()].rpartition("\n")[2].strip()
        previous_number = int(markers[-1][1]) if markers else 0
        is_punctuated = match[0].strip() != match[1]
        number = int(match[1])
        if is_punctuated or number == previous_number + 1 or (is_line_start and number <= count):
            markers.append(match)
    if markers and not text[: markers[0].start()].strip().rpartition(":")[2].count(","):
        ends = [*(match.start() for match in markers[1:]), len(text)]
        return {
            int(match[1]): text[match.end() : end].strip(" ,;\n")
            for match, end in zip(markers, ends, strict=True)
        }
    text = text.strip()
    separator = next((mark for mark in "\n;," if mark in text and count > 1), "\n")
    answers = [answer.strip() for answer in text.split(separator) if answer.strip()]
    if len(answers) == 1 and len(text.split()) == count:
        answers = text.split()
    return dict(enumerate(answers, 1))


def has_answer_numbers(text: str) -> bool:
    return bool(_ANSWER_NUMBER.match(text.strip()))


def has_expected_keywords(answer: str, expected: str, language: Language) -> bool:
    """Return whether `answer` has each content word of `expected`, and the same negation."""
    negations = language.request_keywords.negations
    return (
        bool(find_unmatched_words(expected, "", language))
        and not find_unmatched_words(expected, answer, language)
        and bool(negations.search(answer)) == bool(negations.search(expected))
    )


def find_unmatched_words(
    text: str, source: str, language: Language, ignored_words: Iterable[str] = ()
) -> list[str]:
    """Return the content words of `text` that have no inflected form in `source`."""
    source_headwords = {
        headword for word in split_words(source) for headword in language.get_headwords(word)
    }
    ignored_words = {*language.function_words, *ignored_words}
    return [
        word
        for word in WORD.findall(text)
        if normalize_for_matching(word) not in ignored_words
        and language.get_word_class(word) != "other"
        and source_headwords.isdisjoint(language.get_headwords(normalize_for_matching(word)))
    ]


def split_words(text: str) -> list[str]:
    """Return the normalized words of `text`, or its symbols if it has no words."""
    text = normalize_for_matching(text)
    return WORD.findall(text) or TOKEN.findall(text)


def _is_same_lexeme(word: str, other_word: str, language: Language) -> bool:
    return bool(
        language.get_headwords(word) & language.get_headwords(other_word)
        or language.get_lemmas(word) & language.get_lemmas(other_word)
    )


def _is_misspelling(word: str, expected_word: str, language: Language) -> bool:
    """Return whether `word` is in no dictionary, and similar to `expected_word`."""
    similarity = SequenceMatcher(None, word, expected_word).ratio()
    return similarity >= _MIN_SPELLING_SIMILARITY and not language.request_keywords.is_word(word)
