"""Text with style spans stored separately, so that user input is never parsed as markup."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

# `command` marks one of the bot's own commands, the only text that Telegram may auto-link.
Style = Literal["bold", "italic", "code", "spoiler", "command"]


class Span(NamedTuple):
    style: Style
    start: int
    end: int


@dataclass(frozen=True)
class FormattedText:
    """Text with style `spans`, whose offsets are in code points.

    The `+` operator and `join_text` also accept plain strings.
    """

    text: str = ""
    spans: tuple[Span, ...] = ()

    def __str__(self) -> str:
        return self.text

    def __len__(self) -> int:
        return len(self.text)

    def __add__(self, other: FormattedText | str) -> FormattedText:
        return join_text([self, other])

    def __radd__(self, other: str) -> FormattedText:
        return join_text([other, self])

    def slice(self, start: int, end: int | None = None) -> FormattedText:
        end = len(self) if end is None else min(end, len(self))
        spans = (
            Span(span.style, max(span.start, start) - start, min(span.end, end) - start)
            for span in self.spans
        )
        return FormattedText(
            self.text[start:end], tuple(span for span in spans if span.start < span.end)
        )

    def strip(self) -> FormattedText:
        return self.slice(len(self) - len(self.text.lstrip()), len(self.text.rstrip()))


def to_formatted_text(text: FormattedText | str) -> FormattedText:
    return text if isinstance(text, FormattedText) else FormattedText(text)


def join_text(parts: Iterable[FormattedText | str], separator: str = "") -> FormattedText:
    texts: list[str] = []
    spans: list[Span] = []
    offset = 0
    for part in map(to_formatted_text, parts):
        texts.append(part.text)
        spans += (Span(style, start + offset, end + offset) for style, start, end in part.spans)
        offset += len(part) + len(separator)
    return FormattedText(separator.join(texts), tuple(spans))


def apply_style(text: FormattedText | str, style: Style) -> FormattedText:
    text = to_formatted_text(text)
    return FormattedText(text.text, (Span(style, 0, len(text)), *text.spans))


def format_bold(text: FormattedText | str) -> FormattedText:
    return apply_style(text, "bold")


def format_italic(text: FormattedText | str) -> FormattedText:
    return apply_style(text, "italic")


def format_code(text: FormattedText | str) -> FormattedText:
    return apply_style(text, "code")


def truncate_text(text: str, max_length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= max_length else text[: max_length - 1].rstrip() + "…"
