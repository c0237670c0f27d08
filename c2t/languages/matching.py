"""Phrase matching in generated text. Both bold spans and success rates are derived from it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from c2t.languages.base import Language
from c2t.languages.text import TOKEN, normalize_for_matching
from c2t.story import Placement, PlacementStatus

_LOOKBACK_CHARS = 60  # Characters of context before `start`, used to reject homographs.


class _TokenizedText(NamedTuple):
    words: list[str]
    spans: list[tuple[int, int]]
    indices_by_word: dict[str, list[int]]


def find_occurrences(
    text: str, phrase: str, language: Language, start: int = 0, *, inflect: bool = True
) -> list[Placement]:
    """Return the non-overlapping matches of `phrase` in `text[start:]`, from left to right."""
    placements, previous_end = [], start
    for match_start, end, placement in _find_matches(text, phrase, language, start, inflect):
        if match_start >= previous_end:
            placements.append(placement)
            previous_end = end
    return placements


def locate_phrases(
    text: str,
    phrases: Sequence[str],
    language: Language,
    start: int = 0,
    *,
    inflect: bool = True,
    check_grammar: bool = False,
) -> list[Placement]:
    """Match `phrases` in order, on word boundaries, in `text[start:]`.

    Dynamic programming selects the alignment with the most matches, then the most exact matches,
    then the earliest end, so that an accidental early match cannot displace a later phrase.
    With `check_grammar`, a match that is ungrammatical in its context does not count.
    """
    # End offset -> best alignment so far, as ((match count, exact count), placements).
    alignments: dict[int, tuple[tuple[int, int], list[Placement]]] = {start: ((0, 0), [])}
    for phrase in phrases:
        missing = Placement(phrase, "missing")
        extended = {
            end: (score, [*alignment, missing]) for end, (score, alignment) in alignments.items()
        }
        for match_start, end, placement in _find_matches(text, phrase, language, start, inflect):
            if check_grammar and not language.is_valid_placement(text, placement):
                continue
            (match_count, exact_count), alignment = max(
                (
                    alignments[previous_end]
                    for previous_end in sorted(alignments)
                    if previous_end <= match_start
                ),
                key=lambda entry: entry[0],
            )
            score = (match_count + 1, exact_count + (placement.status == "exact"))
            if end not in extended or score > extended[end][0]:
                extended[end] = (score, [*alignment, placement])
        alignments = extended
    return max((alignments[end] for end in sorted(alignments)), key=lambda alignment: alignment[0])[
        1
    ]


def _find_matches(
    text: str, phrase: str, language: Language, start: int, inflect: bool
) -> Iterator[tuple[int, int, Placement]]:
    """For each start word, yield the match that includes the most words of `phrase`."""
    if not _can_match(normalize_for_matching(text[start:]), phrase, language, inflect):
        return
    words, spans, indices_by_word = _tokenize_text(text, max(start - _LOOKBACK_CHARS, 0))
    longest_matches: dict[int, list[int]] = {}
    for pattern in language.get_patterns(phrase, inflect=inflect):
        first_element = pattern.elements[0]
        assert isinstance(first_element, frozenset)
        for first in (
            index
            for word in first_element & indices_by_word.keys()
            for index in indices_by_word[word]
        ):
            indices = pattern.match(words, first) if spans[first][0] >= start else None
            if indices and len(indices) > len(longest_matches.get(first, ())):
                longest_matches[first] = indices
    literal_tokens = TOKEN.findall(normalize_for_matching(phrase)) if longest_matches else []
    for first, indices in sorted(longest_matches.items()):
        if not _has_unexpanded_notation(
            words[max(first - 1, 0) : indices[-1] + 2], phrase, language
        ):
            match_start, end = spans[first][0], spans[indices[-1]][1]
            gaps = tuple((spans[a][1], spans[b][0]) for a, b in pairwise(indices) if b > a + 1)
            status: PlacementStatus = (
                "exact" if words[first : indices[-1] + 1] == literal_tokens else "inflected"
            )
            yield match_start, end, Placement(phrase, status, False, match_start, end, gaps)


def _can_match(normalized_text: str, phrase: str, language: Language, inflect: bool) -> bool:
    """Fast prefilter for a match, because the search checks every beam after every token."""
    return all(
        regex.search(normalized_text)
        for regex in _compile_boundary_regexes(phrase, language, inflect)
    )


@lru_cache(maxsize=1024)
def _compile_boundary_regexes(
    phrase: str, language: Language, inflect: bool
) -> list[re.Pattern[str]]:
    """Return two regexes: one for the possible first words of `phrase`, one for the last."""
    patterns = language.get_patterns(phrase, inflect=inflect)
    boundaries = [[pattern.elements[index] for pattern in patterns] for index in (0, -1)]
    words = [
        {word for element in elements if isinstance(element, frozenset) for word in element}
        for elements in boundaries
    ]
    return [re.compile("|".join(map(re.escape, word_choices))) for word_choices in words]


def _has_unexpanded_notation(words: list[str], phrase: str, language: Language) -> bool:
    """Return whether `words` has an unexpanded placeholder or slash, as in "ran out of sth"."""
    notation_tokens = {word for word in words if language.placeholder_abbreviation.fullmatch(word)}
    notation_tokens |= {"/"} & {*words} & {*phrase}
    return bool(
        notation_tokens
        and notation_tokens.difference(
            TOKEN.findall(normalize_for_matching(" ".join(language.get_surface_forms(phrase))))
        )
    )


@lru_cache(maxsize=8)
def _tokenize_text(text: str, start: int) -> _TokenizedText:
    spans = [token.span() for token in TOKEN.finditer(text, start)]
    # No token contains a space, so one call normalizes them all.
    words = normalize_for_matching(" ".join([text[left:right] for left, right in spans])).split(" ")
    indices_by_word: dict[str, list[int]] = {}
    for index, word in enumerate(words[: len(spans)]):
        indices_by_word.setdefault(word, []).append(index)
    return _TokenizedText(words, spans, indices_by_word)
