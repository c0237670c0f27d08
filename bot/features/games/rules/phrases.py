"""Parses and validates a submitted phrase, and detects duplicate phrases."""

import re
from collections.abc import Iterable
from typing import Literal

from bot.features.games.rules.events import RuleViolationError
from c2t import languages
from c2t.errors import Refusal
from c2t.languages import Language
from c2t.languages.matching import find_occurrences
from c2t.languages.text import WORD, normalize_for_matching
from c2t.parsing.storyline import Storyline, parse_phrases
from c2t.safety import check_request_safety, is_obscene

# Maximum phrase size, in words and in characters, so that a phrase fits on a button.
MAX_WORD_COUNT = 6
MAX_LENGTH = 50


def parse_phrase(raw_text: str, language: str) -> str:
    too_long_error = RuleViolationError("too-long", words=MAX_WORD_COUNT, length=MAX_LENGTH)
    try:
        # The appended ";" stops the parser from splitting on commas.
        phrase, *extra_phrases = parse_phrases(raw_text + ";")
    except Refusal as error:
        raise (
            RuleViolationError("no-phrase") if error.reason == "empty-phrases" else too_long_error
        ) from None
    words = WORD.findall(phrase)
    if extra_phrases:
        raise RuleViolationError("one-phrase")
    if not words:
        raise RuleViolationError("no-phrase")
    if len(words) > MAX_WORD_COUNT or len(phrase) > MAX_LENGTH:
        raise too_long_error
    # Latin-script words, such as iPhone, are valid in any language.
    if languages.detect_language(re.sub("[A-Za-z]", "", phrase), language) != language:
        raise RuleViolationError("wrong-language")
    return phrase


def get_rejection_reason(
    opening: str, *phrases: str, in_group: bool
) -> Literal["unfit", "obscene"] | None:
    """Return why the last of `opening` and `phrases` is rejected, or None if it is allowed.

    Obscenity is rejected only if `in_group`, because a group sees the text without its author.
    """
    try:
        check_request_safety(Storyline(opening, phrases))
    except Refusal:
        return "unfit"
    return "obscene" if in_group and is_obscene((opening, *phrases)[-1]) else None


def is_duplicate_phrase(phrase: str, others: Iterable[str], language: str) -> bool:
    """Return whether `others` has `phrase`, ignoring case, punctuation, articles and inflection."""
    grammar, words = languages.get_language(language), WORD.findall(normalize_for_matching(phrase))
    return bool(words) and any(
        words == WORD.findall(normalize_for_matching(other))
        or _is_form_of(phrase, other, grammar)
        or _is_form_of(other, phrase, grammar)
        for other in filter(WORD.search, others)
    )


def _is_form_of(text: str, phrase: str, language: Language) -> bool:
    return any(
        language.noun_markers.issuperset(WORD.findall(normalize_for_matching(text[: match.start])))
        and not WORD.search(text[match.end :])
        for match in find_occurrences(text, phrase, language)
    )
