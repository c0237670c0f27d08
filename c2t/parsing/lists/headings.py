"""Recognizes the lines of a list that are not entries: titles, headings and column headers."""

import re
from collections.abc import Sequence

from c2t import languages
from c2t.languages.text import has_sentence_end
from c2t.parsing.lists.keywords import get_list_keywords

_MAX_HEADING_LENGTH = 100
_MAX_TITLE_WORDS = 4
_MAX_COLUMN_NAME_WORDS = 4
_MARKDOWN_HEADING_PATTERN = re.compile(r"#{1,6} |(?:={2,}|-{2,}) ?\w")


def is_heading(line: str) -> bool:
    """Return whether `line` is a heading in any position: "Unit 5", "# Verbs", "Animals:"."""
    if len(line) > _MAX_HEADING_LENGTH:
        return False
    return bool(
        _MARKDOWN_HEADING_PATTERN.match(line)
        or has_heading_keywords(line)
        or (line.endswith(":") and is_title(line[:-1]))
    )


def has_heading_keywords(line: str) -> bool:
    title = line.strip(" \t:.#*")
    return any(keywords.headings.fullmatch(title) for keywords in get_list_keywords())


def is_title(line: str) -> bool:
    """Return whether `line` is a short noun phrase that is unlikely to open a story."""
    if not 0 < len(line.split()) <= _MAX_TITLE_WORDS or has_sentence_end(line, ":,"):
        return False
    return not any(
        language.list_keywords.opening_words.match(line)
        or language.request_keywords.narrative_verbs.search(line)
        or language.request_keywords.verbs.match(line)
        for language in languages.get_supported_languages()
    )


def get_column_role(name: str) -> str:
    """Return the key of `ListKeywords.column_roles` that matches the header `name`, or ""."""
    name = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name[:_MAX_HEADING_LENGTH]).strip()
    if name in ("#", "№"):
        return "ignored"
    if len(name.split()) > _MAX_COLUMN_NAME_WORDS:
        return ""
    roles = (
        role
        for keywords in get_list_keywords()
        for role, pattern in keywords.column_roles.items()
        if pattern.search(name)
    )
    return next(roles, "")


def is_header(cells: Sequence[str], next_cells: Sequence[str] = ()) -> bool:
    """Return whether `cells` are column names. `next_cells` is the row below them."""
    names = [cell for cell in cells if cell.strip()]
    named_cells = [cell for cell in names if get_column_role(cell)]
    if len(named_cells) < max(len(names) / 3, 1) or len(names) < 2:
        return False
    if {*named_cells} <= {*next_cells}:  # Google Translate starts each row with two languages.
        return False
    roles = {get_column_role(cell) for cell in named_cells}
    # "word — слово" is an entry, unless only this row is capitalized.
    is_distinct = all(cell[0].isupper() for cell in names) and any(map(str.islower, next_cells))
    return len(roles) > 1 or (is_distinct and roles != {"ignored"})


def split_header(line: str) -> list[str]:
    return [cell.strip(' ."*') for cell in re.split(r"[\t;,|]| [-–—] ", line)]
