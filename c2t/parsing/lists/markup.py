"""Removes the markup of list entries: HTML, Markdown, and Anki's sounds and clozes."""

import html
import re
from collections import defaultdict

LINE_BREAK = "<br>"
"""Represents a line break inside a table cell."""

_BLOCK_TAG_PATTERN = re.compile(r"</?(?:br|div|p|li|hr|tr)\b[^<>]{0,500}>", re.IGNORECASE)
_INLINE_MARKUP_PATTERN = re.compile(
    r"</?(?:[abisu]|em|strong|span|font|sub|sup|small|big|mark|code|img|audio|ul|ol|table|tbody|td"
    r"|center|h\d)(?:\s[^<>]{0,2000})?/?>|\[sound:[^\[\]]{1,200}\]",
    re.IGNORECASE,
)
_ENTITY_PATTERN = re.compile(r"&#?\w{1,10};")
_EMPHASIS_PATTERN = re.compile(r"(?<![\w*])(\*{1,3}|_{1,2}|`)(?=\w)([^*_`\n]{1,200})(?<! )\1(?!\w)")
_LINK_PATTERN = re.compile(r"\[([^\[\]]{1,200})\]\(https?://[^()\s]{1,500}\)")
_CLOZE_PATTERN = re.compile(r"\{\{c(\d{1,3})::([^{}]{1,300})\}\}")


def strip_inline_markup(text: str) -> str:
    """Return `text` without inline markup, and with each block tag replaced by `LINE_BREAK`."""
    text = _BLOCK_TAG_PATTERN.sub(LINE_BREAK, _INLINE_MARKUP_PATTERN.sub("", text))
    text = _ENTITY_PATTERN.sub(lambda entity: html.unescape(entity[0]).strip() or " ", text)
    return _EMPHASIS_PATTERN.sub(r"\2", _LINK_PATTERN.sub(r"\1", text))


def to_plain_text(cell: str) -> str:
    """Return the text of `cell` on one line, or its cloze answers if it has any."""
    cell = strip_inline_markup(cell)
    return " ".join(extract_clozes(cell) or split_cell_lines(cell))


def split_cell_lines(cell: str) -> list[str]:
    return [line for part in cell.split(LINE_BREAK) if (line := " ".join(part.split()))]


def extract_clozes(cell: str) -> list[str]:
    """Return the answer of each cloze number in `cell`: "give up" for `{{c1::give up::hint}}`."""
    words_by_number = defaultdict(list)
    for number, content in _CLOZE_PATTERN.findall(cell):
        words_by_number[number].append(content.partition("::")[0])
    return [" ".join(words) for words in words_by_number.values()]
