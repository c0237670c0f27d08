"""Extracts noun phrases from a passage as decoys for the phrases hidden in it."""

from collections.abc import Sequence
from itertools import accumulate, cycle, islice
from random import Random

from bot.features.games.rules.state import MarkedText, to_plain_text
from c2t.languages import Language
from c2t.languages.matching import find_occurrences
from c2t.languages.text import normalize_for_matching

OPTION_WORD_COUNTS = (2, 3)
"""Allowed word counts of a ballot option. Any other length would identify a player's phrase."""


def find_decoys(passage: MarkedText, count: int, language: Language, rng: Random) -> list[str]:
    """Return up to `count` decoys that resemble the hidden phrases and share no content word."""
    hidden_phrases = [span.text for span in passage if span.author is not None]
    rng.shuffle(hidden_phrases)
    candidates = _extract_candidates(passage, language)
    rng.shuffle(candidates)
    # Exclude the content words of hidden phrases: the model may repeat them, and a decoy such as
    # "the walrus" would be indistinguishable from the hidden phrase.
    candidates = _filter_unrelated_candidates(candidates, hidden_phrases, language)
    decoys = []
    for reference in islice(cycle(hidden_phrases), count):
        if candidates:
            decoys.append(
                max(
                    candidates,
                    key=lambda candidate: _compute_similarity(candidate, reference, language),
                )
            )
            candidates = _filter_unrelated_candidates(candidates, decoys[-1:], language)
    return decoys


def _extract_candidates(passage: MarkedText, language: Language) -> list[str]:
    text = to_plain_text(passage)
    end_offsets = accumulate(len(span.text) for span in passage)
    phrase_ranges = [
        (end - len(span.text), end)
        for span, end in zip(passage, end_offsets, strict=True)
        if span.author is not None
    ]
    return [
        text[start:end]
        for start, end in language.find_noun_phrases(text)
        if len(text[start:end].split()) in OPTION_WORD_COUNTS
        and all(
            end <= phrase_start or phrase_end <= start for phrase_start, phrase_end in phrase_ranges
        )
    ]


def _filter_unrelated_candidates(
    candidates: list[str], phrases: Sequence[str], language: Language
) -> list[str]:
    words = [word for phrase in phrases for word in _get_content_words(phrase, language)]
    return [
        candidate
        for candidate in candidates
        if not any(
            find_occurrences(candidate_word, phrase_word, language)
            or find_occurrences(phrase_word, candidate_word, language)
            for candidate_word in _get_content_words(candidate, language)
            for phrase_word in words
        )
    ]


def _compute_similarity(candidate: str, reference: str, language: Language) -> tuple[bool, bool]:
    """Return a sort key: has multiple content words, then has the word count of `reference`.

    Content words rank first because players rarely submit a phrase as short as "the door".
    """
    return len(_get_content_words(candidate, language)) > 1, len(candidate.split()) == len(
        reference.split()
    )


def _get_content_words(phrase: str, language: Language) -> list[str]:
    return [
        word
        for word in normalize_for_matching(phrase).split()
        if word not in language.function_words
    ]
