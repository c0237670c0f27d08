"""Keyword lists in a compact regex syntax that a speaker of the language can extend."""

import re
from collections.abc import Iterable
from functools import cached_property

_LINE_CONTINUATION = re.compile(r"\\\n\s*")


class KeywordPattern:
    """Whitespace-separated regular expressions, in which `_` matches whitespace.

    Each term matches on word boundaries, ignores case, and treats ё in the text as е:
    `KeywordPattern(r"make_up сказк\\w+")`.
    A backslash at the end of a line continues the term on the next line.
    """

    def __init__(self, *term_lists: str) -> None:
        joined = _LINE_CONTINUATION.sub("", " ".join(term_lists))
        self.terms = [term.replace("_", r"\s+") for term in joined.split()]

    def __str__(self) -> str:
        """Return one regex that matches any term, for embedding in larger regexes."""
        return rf"(?<![^\W_])(?:{'|'.join(self.terms)})(?!(?<=\w)[^\W_])"

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(str(self), re.IGNORECASE)

    def search(self, text: str, start: int = 0) -> re.Match[str] | None:
        return self._pattern.search(_normalize_text(text), start)

    def match(self, text: str, start: int = 0) -> re.Match[str] | None:
        return self._pattern.match(_normalize_text(text), start)

    def fullmatch(self, text: str) -> re.Match[str] | None:
        return self._pattern.fullmatch(_normalize_text(text))

    def findall(self, text: str) -> list[re.Match[str]]:
        return list(self._pattern.finditer(_normalize_text(text)))

    def remove(self, text: str) -> str:
        offsets = [0, *(offset for match in self.findall(text) for offset in match.span()), None]
        return "".join(
            text[start:end] for start, end in zip(offsets[::2], offsets[1::2], strict=True)
        )


def _normalize_text(text: str) -> str:
    # `str.translate` is 100 times slower on non-ASCII text, and this runs before every match.
    return text.replace("ё", "е").replace("Ё", "Е").replace("’", "'")


def find_first_match(
    patterns: Iterable[KeywordPattern], text: str, start: int = 0
) -> re.Match[str] | None:
    return next(filter(None, (pattern.match(text, start) for pattern in patterns)), None)
