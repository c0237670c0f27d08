"""Splits formatted text into chunks within Telegram's limits, and suppresses auto-linking."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby

from bot.text.formatted_text import FormattedText, Span
from c2t.languages.text import SENTENCE_END

MAX_MESSAGE_LENGTH = 4096
MAX_CAPTION_LENGTH = 1024
WORD_JOINER = "\u2060"
_MAX_ENTITIES = 100

_CYRILLIC_DOMAINS = "рф|рус|москва|онлайн|сайт|дети|ком|орг|католик|укр|бел|срб|қаз|мкд|мон|бг|ею"
# Matches text that Telegram would auto-link as a mention, hashtag, cashtag, command, URL or TON
# address. It prefers false positives to false negatives.
_AUTO_LINK_PATTERN = re.compile(
    rf"""[@#]\w | \$[A-Z] | (?<![^\W_])/[A-Za-z0-9_] | ://
    | [^\s.][.。]([^\W\d_\u0400-\u04ff]{{2}} | (?i:{_CYRILLIC_DOMAINS})(?![^\W\d_]))
    | \d\.\d{{1,3}}\.\d{{1,3}}\.\d | [A-Za-z0-9_+/-]{{48}}""",
    re.VERBOSE,
)
_WORD = re.compile(r"\S+")
_PHONE_OR_CARD_NUMBER = re.compile(r"\+\d(?:[ ()-]{0,2}\d){6,14}|\d(?:[ -]*+\d){12,}")
_PUNCTUATION = "«»“”„\"'()[].,;:!?…"
# Split boundaries in order of preference: paragraph, sentence, line, word.
_BOUNDARY_PATTERNS = [
    re.compile(pattern) for pattern in (r"\n\n", rf"{SENTENCE_END}\s", r"\n", r"\s")
]


@dataclass(frozen=True)
class MessageChunk:
    text: str
    entities: list[dict[str, str | int]]


def split_message(text: FormattedText, limit: int = MAX_MESSAGE_LENGTH) -> list[MessageChunk]:
    """Split `text` into chunks of at most `limit` UTF-16 code units.

    Prefers paragraph and sentence boundaries outside styled spans. Returns no chunks for blank
    text.
    """
    chunks = []
    text = text.strip()
    while text:
        max_length = limit
        while True:
            end = _find_split_offset(text, max_length)
            chunk = _build_chunk(text.slice(0, end).strip())
            # Telegram drops entities beyond `_MAX_ENTITIES`, including the `code` entities that
            # suppress auto-linking.
            if len(chunk.entities) <= _MAX_ENTITIES or end == 1:
                break
            max_length = max(2, end * 3 // 4) if end > 2 else 1
        chunks.append(chunk)
        text = text.slice(end).strip()
    return chunks


def format_spoiler(text: str) -> FormattedText:
    """Return `text` in one spoiler span.

    A `code` entity would show through it, so invisible `WORD_JOINER`s prevent auto-linking instead.
    """
    linked_offsets = {
        offset
        for _, start, end in _find_auto_linked_spans(FormattedText(text))
        for offset in range(start, end)
    }
    text = "".join(
        character + WORD_JOINER * (offset in linked_offsets)
        for offset, character in enumerate(text)
    )
    return FormattedText(text, (Span("spoiler", 0, len(text)),))


def _find_split_offset(text: FormattedText, max_length: int) -> int:
    prefix = (
        text.text[:max_length].encode("utf-16-le")[: 2 * max_length].decode("utf-16-le", "ignore")
    )
    if len(prefix) == len(text):
        return len(text)
    for pattern in _BOUNDARY_PATTERNS:
        for match in reversed(list(pattern.finditer(prefix, len(prefix) // 2))):
            if not any(span.start < match.end() < span.end for span in text.spans):
                return match.end()
    return prefix.rfind(" ") + 1 or max(1, len(prefix))


def _build_chunk(text: FormattedText) -> MessageChunk:
    """Convert `text` to a `MessageChunk`, with auto-linked ranges marked as `code`.

    Telegram detects no links inside a `code` entity, and lets no other entity overlap one.
    """
    is_code = [False] * len(text)
    for _, start, end in (
        *(span for span in text.spans if span.style == "code"),
        *_find_auto_linked_spans(text),
    ):
        is_code[start:end] = [True] * (end - start)

    spans = [Span("code", *run) for run in _find_flag_runs(is_code, True, 0, len(text))]
    for style, start, end in text.spans:
        if style not in ("code", "command"):
            spans += (Span(style, *run) for run in _find_flag_runs(is_code, False, start, end))

    utf16_offsets = [0, *accumulate(2 if ord(character) > 0xFFFF else 1 for character in text.text)]
    return MessageChunk(
        text.text,
        [
            {
                "type": style,
                "offset": utf16_offsets[start],
                "length": utf16_offsets[end] - utf16_offsets[start],
            }
            for style, start, end in sorted(spans, key=lambda span: (span.start, -span.end))
        ],
    )


def _find_auto_linked_spans(text: FormattedText) -> Iterator[Span]:
    bot_command_ranges = {(start, end) for style, start, end in text.spans if style == "command"}
    for word in _WORD.finditer(text.text):
        if _AUTO_LINK_PATTERN.search(word[0]):
            start = word.end() - len(word[0].lstrip(_PUNCTUATION))
            end = word.start() + len(word[0].rstrip(_PUNCTUATION))
            if (start, end) not in bot_command_ranges:
                yield Span("code", start, end)
    for number in _PHONE_OR_CARD_NUMBER.finditer(text.text):
        yield Span("code", *number.span())


def _find_flag_runs(
    flags: list[bool], expected: bool, start: int, end: int
) -> Iterator[tuple[int, int]]:
    for flag, run in groupby(flags[start:end]):
        length = len(list(run))
        if flag == expected:
            yield start, start + length
        start += length
