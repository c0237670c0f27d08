"""Builds a gap-fill exercise from a story's parts."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from c2t.languages import Language
from c2t.languages.matching import find_occurrences
from c2t.languages.text import STRESS, find_unclosed_quotes, normalize_for_matching
from c2t.story import Placement, Story

_DEFAULT_GAP_LENGTH = 8
_PARAGRAPH_WORD_COUNT = 55

Segment = str | int
"""A paragraph segment: a literal string, or the integer number of a gap."""


@dataclass(frozen=True, slots=True)
class GapFill:
    paragraphs: list[list[Segment]]
    word_bank: list[str]
    """The phrases in dictionary form."""
    answers: list[str]
    """The inflected forms, in gap order. " … " separates the pieces of a discontinuous phrase."""

    @property
    def has_repeats(self) -> bool:
        return len(self.answers) > len(self.word_bank)

    @property
    def text(self) -> str:
        return "\n\n".join(self.format_paragraphs(_DEFAULT_GAP_LENGTH))

    def format_paragraphs(self, gap_length: int) -> list[str]:
        """Return each paragraph with its gaps as a number and `gap_length` underscores."""
        return [
            "".join(
                segment if isinstance(segment, str) else f"({segment})\xa0{'_' * gap_length}"
                for segment in paragraph
            )
            for paragraph in self.paragraphs
        ]


def build_gap_fill(parts: Sequence[Story], language: Language) -> GapFill | None:
    """Replace every occurrence of each placed phrase with a gap. Returns None if there is none."""
    forms_by_phrase = get_placed_forms(parts)
    paragraphs: list[list[Segment]] = []
    answers: list[str] = []
    for part in parts:
        gaps: list[tuple[int, int, int]] = []
        for placement in find_all_placements(part.text, forms_by_phrase, language, part.phrases):
            answers.append(" … ".join(part.text[start:end] for start, end in placement.spans))
            gaps += [(start, end, len(answers)) for start, end in placement.spans]
        paragraphs += split_paragraphs(part.text, gaps, language, lambda _, number: number)
    if not answers:
        return None
    phrases = list(dict.fromkeys(map(language.to_dictionary_form, forms_by_phrase)))
    word_bank = sorted(phrases, key=str.casefold)
    if word_bank == phrases:  # Rotate `word_bank`, or its order would reveal the answers.
        word_bank = word_bank[len(word_bank) // 2 :] + word_bank[: len(word_bank) // 2]
    return GapFill(paragraphs, word_bank, answers)


def get_placed_forms(parts: Iterable[Story]) -> dict[str, str]:
    """Map each placed phrase of `parts` to its surface form, in text order."""
    return {
        placement.phrase: part.text[placement.start : placement.end]
        for part in parts
        for placement in sorted(part.phrases, key=lambda placement: placement.spans)
        if placement.spans
    }


def find_all_placements(
    text: str,
    forms_by_phrase: dict[str, str],
    language: Language,
    known_placements: Iterable[Placement] = (),
) -> list[Placement]:
    """Return `known_placements` and all other occurrences in `text`, in order and disjoint.

    An occurrence is a form of a phrase, or a homograph of its form in `forms_by_phrase`.
    """
    candidates = list(known_placements)
    normalized_text = normalize_for_matching(text)
    for phrase, form in sorted(forms_by_phrase.items(), key=lambda item: -len(item[1])):
        candidates += find_occurrences(text, phrase, language)
        if (form := normalize_for_matching(form)) in normalized_text:
            letters = "".join(f"{re.escape(letter)}{STRESS}?" for letter in form)
            pattern = rf"(?<!\w){letters.replace('е', '[её]')}(?![\w{STRESS}])"
            candidates += (
                Placement(phrase, "exact", False, *match.span())
                for match in re.finditer(pattern, text, re.IGNORECASE)
            )
    placements, covered_offsets = [], set[int]()
    for placement in candidates:
        offsets = {offset for start, end in placement.spans for offset in range(start, end)}
        if offsets and offsets.isdisjoint(covered_offsets):
            placements.append(placement)
            covered_offsets |= offsets
    return sorted(placements, key=lambda placement: placement.spans)


def split_paragraphs[L, S](
    text: str,
    labeled_spans: Iterable[tuple[int, int, L]],
    language: Language,
    build_segment: Callable[[str, L], S],
) -> list[list[str | S]]:
    """Split `text` into paragraphs of segments. A span becomes `build_segment(its text, label)`.

    `labeled_spans` are disjoint `(start, end, label)` triples.
    """
    spans = sorted(labeled_spans, key=lambda span: span[0])
    breaks = [
        (start, end)
        for start, end in _find_paragraph_breaks(text, language)
        if not any(span_start < end and start < span_end for span_start, span_end, _ in spans)
    ]
    paragraphs: list[list[str | S]] = []
    offset = 0
    for paragraph_end, next_start in [*breaks, (len(text), len(text))]:
        segments: list[str | S] = []
        for start, end, label in spans:
            if offset <= start < paragraph_end:
                segments += [text[offset:start], build_segment(text[start:end], label)]
                offset = end
        paragraphs.append([*segments, text[offset:paragraph_end]])
        offset = next_start
    return paragraphs


def _find_paragraph_breaks(text: str, language: Language) -> list[tuple[int, int]]:
    """Return the spans of the blank lines in `text`, or else divide it evenly between sentences."""
    if blank_lines := [match.span() for match in re.finditer(r"\n\s*\n", text)]:
        return blank_lines
    paragraph_count = round(len(text.split()) / _PARAGRAPH_WORD_COUNT)
    sentences = language.find_sentence_spans(text)
    separators = [
        (end, start)
        for (_, end), (start, _) in pairwise(sentences)
        if not find_unclosed_quotes(text[:end])[0]
    ]
    target_offsets = (len(text) * rank // paragraph_count for rank in range(1, paragraph_count))
    return sorted(
        {
            min(separators, key=lambda separator: abs(separator[0] - target_offset))
            for target_offset in target_offsets
            if separators
        }
    )
