"""Parses a story length in words or minutes, and converts it to the option `max_tokens`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from c2t import languages
from c2t.errors import Refusal
from c2t.languages.request_keywords import RequestKeywords
from c2t.options import OPTIONS, Option

MAX_WORD_COUNT = 1000
_LENGTH_TOLERANCE = 0.2  # A request is clamped to `MAX_WORD_COUNT` if that is within this fraction.


class StoryLength(NamedTuple):
    """A requested length. A field is 0 if it was not specified."""

    word_count: int = 0
    minutes: float = 0


UNSPECIFIED_LENGTH = StoryLength()


def extract_length(
    texts: Sequence[str], keywords: RequestKeywords
) -> tuple[StoryLength, list[str]]:
    """Return the length that `texts` specify, and `texts` without the length expressions."""
    word_count, minutes, remaining_texts = 0, 0.0, []
    for text in texts:
        if match := keywords.word_counts.search(text):
            word_count = int(re.sub(r"\D", "", _get_number_text(match)))
        if match := keywords.durations.search(text):
            number_text = _get_number_text(match)
            minutes = keywords.numerals.get(number_text) or float(number_text.replace(",", "."))
        remaining_texts.append(keywords.durations.remove(keywords.word_counts.remove(text)))
    return StoryLength(word_count, minutes), remaining_texts


def convert_length_to_tokens(language_code: str, word_count: int, minutes: float) -> int:
    """Return `max_tokens` for `word_count`, else for `minutes`, or 0 if both are 0.

    Raises `Refusal` if the length is too far above `MAX_WORD_COUNT`.
    """
    templates = languages.get_language(language_code).prompt_templates
    requested_count = word_count or minutes * templates.words_per_minute
    if not requested_count * (1 - _LENGTH_TOLERANCE) <= MAX_WORD_COUNT:  # Also rejects NaN.
        raise Refusal("story-too-long", count=f"{requested_count:.0f}", limit=MAX_WORD_COUNT)
    return round(templates.convert_to_tokens(min(requested_count, MAX_WORD_COUNT)))


def build_length_option() -> Option:
    """Return `max_tokens` with units for words and minutes. A unit's language sets its factor."""
    unit_factors: dict[str, float] = {}
    for language in languages.get_supported_languages():
        templates, keywords = language.prompt_templates, language.request_keywords
        unit_factors |= dict.fromkeys(keywords.word_units, templates.convert_to_tokens(1))
        unit_factors |= dict.fromkeys(
            keywords.minute_units, templates.convert_to_tokens(templates.words_per_minute)
        )
    option = OPTIONS["max_tokens"]
    return replace(option, units=(*option.units, *unit_factors), unit_factors=unit_factors)


def _get_number_text(match: re.Match[str]) -> str:
    return next(filter(None, match.groups()), "1").lower()
