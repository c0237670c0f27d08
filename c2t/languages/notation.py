"""Parser for dictionary notation: `pull sb's leg`, `читать/прочитать`, `depend (on)`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from c2t.languages.pattern import Gap, PatternElement
from c2t.languages.text import TOKEN, normalize_for_matching

MAX_ALTERNATIVES = 8
_MAX_PLACEHOLDERS = 4  # Each placeholder multiplies the number of possible matches.

_BRACKETS = re.compile(r"\(([^()]*)\)")
# Matches a slash between alternatives, but not the slash in 24/7, km/h or б/у.
_SLASH = re.compile(r"(?:(?<=[^\W\d]{2})|(?<=[^\W\d]\.)|(?<=['-]\w)|(?<=\ba)) ?/ ?(?=[^\W\d]{2})")


@dataclass(frozen=True, slots=True)
class Placeholder:
    """A slot in a phrase that the model fills with arbitrary words."""

    full_text: str
    """The unabbreviated text: "someone" for `sb`."""
    substitutions: tuple[str, ...]
    """Default substitutions, indexed by person: 0 for "he", 1 for "she"."""
    element: PatternElement
    """A `Gap`, or the set of accepted words, which then count as part of the phrase."""


PhraseVariant = tuple[str | Placeholder, ...]
"""One alternative of a phrase, split on spaces."""


def expand_alternatives(
    phrase: str, is_minor: Callable[[str], bool], is_verb: Callable[[str], bool]
) -> list[str]:
    """Expand the slashes and optional parts of `phrase` into up to `MAX_ALTERNATIVES` strings."""

    def expand_text(text: str) -> Iterator[str]:
        text = " ".join(text.split())
        if choices := _expand_optional_part(text, is_minor) or _expand_slash(text, is_verb):
            for choice in choices:
                yield from expand_text(choice)
        else:
            yield text

    return [*filter(None, dict.fromkeys(islice(expand_text(phrase), MAX_ALTERNATIVES)))] or [phrase]


def _expand_optional_part(text: str, is_minor: Callable[[str], bool]) -> list[str]:
    """Return `text` with and without its first optional part, or [] if it has none.

    Parentheses are optional only inside a word or around minor words. Others are literal text.
    """
    for match in _BRACKETS.finditer(text):
        left, inside, right = text[: match.start()], match[1], text[match.end() :]
        in_word = inside.isalpha() and (left[-1:].isalpha() or right[:1].isalpha())
        words = re.findall(r"[^\s/,]+", inside)
        if in_word or (words and all(map(is_minor, words))):
            choices = [left + inside + right, left + right]
            return choices[::-1] if in_word else choices
    return []


def _expand_slash(text: str, is_verb: Callable[[str], bool]) -> list[str]:
    slash = next((s for s in _SLASH.finditer(text) if not _is_in_acronym(s)), None)
    if not slash:
        return []
    left, right = text[: slash.start()].split(), text[slash.end() :].split()
    word, _, remaining = right[0].partition("/")
    if remaining:  # three or more alternatives: bus/train/plane
        choices = [[*left, *right[1:]], [*left[:-1], *right]]
    elif word in left[:-1]:  # repeated first word: take a bath/a shower
        choices = [left, left[: left.index(word)] + right]
    elif left[-1] in right[1:]:  # repeated last word: wake up/get up early
        choices = [left + right[right.index(left[-1]) + 1 :], right]
    elif min(len(left), len(right)) > 1 and (
        " " in slash[0] or (is_verb(left[0]) and is_verb(word))
    ):  # multi-word alternatives: turn on/switch off
        choices = [left, right]
    else:  # single-word alternatives: be good/bad at
        choices = [[*left, *right[1:]], [*left[:-1], *right]]
    return [" ".join(choice) for choice in choices]


def _is_in_acronym(slash: re.Match[str]) -> bool:
    """Return whether `slash` is inside an acronym, such as AC/DC or TCP/IP."""
    return slash.string[slash.start() - 2 : slash.end() + 2].isupper()


def parse_variant(
    text: str, parse_placeholder: Callable[[list[str], int], Placeholder | None]
) -> PhraseVariant:
    chunks = re.sub(r"(?<=\w) ?(?:…|\.{3}) ?(?=\w)", " … ", text).split()
    normalized = [normalize_for_matching(chunk).rstrip(",?!") for chunk in chunks]
    variant = tuple(
        parse_placeholder(normalized, index) or chunk for index, chunk in enumerate(chunks)
    )
    placeholder_count = sum(isinstance(part, Placeholder) for part in variant)
    if placeholder_count == len(variant) or placeholder_count > _MAX_PLACEHOLDERS:
        return tuple(text.split())
    return variant if placeholder_count else tuple(text.split())


def strip_outer_gaps(variant: PhraseVariant) -> PhraseVariant:
    """Strip leading and trailing gap placeholders, which the surrounding sentence fills."""
    literal_indices = [
        index
        for index, part in enumerate(variant)
        if isinstance(part, str) or not isinstance(part.element, Gap)
    ]
    return variant[literal_indices[0] : literal_indices[-1] + 1]


def fill_placeholders(variant: PhraseVariant, person: int) -> str:
    """Return the text of `variant` with each inner placeholder substituted for index `person`."""
    return " ".join(
        part if isinstance(part, str) else part.substitutions[person % len(part.substitutions)]
        for part in strip_outer_gaps(variant)
    )


def tokenize_variant(variant: PhraseVariant) -> list[str | PatternElement]:
    """Return the tokens of `variant`, with a pattern element for each inner placeholder."""
    return [
        element
        for part in strip_outer_gaps(variant)
        for element in (TOKEN.findall(part) if isinstance(part, str) else [part.element])
    ]
