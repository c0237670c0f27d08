"""Extracts lesson options from an instruction: "a B1 text with a gap-fill and 5 questions"."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from c2t.languages import Language
from c2t.languages.text import WORD, normalize_for_matching
from c2t.options import OPTIONS

DEFAULT_QUESTION_COUNT = 5
_MAX_LINE_LENGTH = 1500
_EDGE_LINE_COUNT = 4  # Keywords are searched in this many lines at each end of a message.
_STRAY_PUNCTUATION = re.compile(r"\(\s*\)|[ ,]+(?=[,.:!?]|$)|(?<=[.!?]) +[.,!?]|^[ ,.]+")


class LessonRequest(NamedTuple):
    text: str
    """The message without the lesson keywords, with the instruction on its first line."""
    options: dict[str, Any]
    """Values of the options `level`, `gap_fill` and `questions`."""


def find_lesson_requests(text: str, language: Language) -> Iterator[LessonRequest]:
    """Yield the parses of `text` as a lesson, with the instruction on its first or last line.

    The caller accepts the first parse whose `text` is a valid instruction.
    """
    lines = text.split("\n")
    extracted = {
        index: _extract_options(line, language)
        for index, line in enumerate(lines)
        if min(index, len(lines) - 1 - index) < _EDGE_LINE_COUNT and len(line) <= _MAX_LINE_LENGTH
    }
    # A line such as "5 questions, please" extends the instruction. A single word is a list entry.
    option_lines = {
        index: options
        for index, (rest, options) in extracted.items()
        if options and " " in lines[index] and not _has_content(rest, language)
    }
    for order_index in dict.fromkeys((0, len(lines) - 1)):
        order, options = extracted.get(order_index, ("", {}))
        if order_index and not options:
            continue
        for line_options in option_lines.values():
            options = options | line_options
        if not options or (" " not in lines[order_index].strip() and "level" in options):
            continue
        other_lines = [
            line
            for index, line in enumerate(lines)
            if index != order_index and index not in option_lines
        ]
        verb, genre = language.lesson_keywords.default_order.split(" ", 1)
        head = language.request_keywords.word_counts.remove(order.partition(":")[0])
        is_bare = not _has_content(head, language)
        for prefix in (f"{verb} {genre} ",) if is_bare else ("", f"{verb} "):
            yield LessonRequest("\n".join([(prefix + order).strip(), *other_lines]), options)


def _extract_options(line: str, language: Language) -> tuple[str, dict[str, Any]]:
    """Return `line` without the lesson's keywords, and the options that they set."""
    keywords, options = language.lesson_keywords, dict[str, Any]()
    if keywords.lesson_orders.search(line):
        options |= {"gap_fill": True, "questions": DEFAULT_QUESTION_COUNT}
    requested: dict[str, Any] = {}
    for name, pattern in (("gap_fill", keywords.gap_fills), ("questions", keywords.questions)):
        if (match := pattern.search(line)) and not _is_last_list_item(match, language):
            is_negated = language.request_keywords.negations.search(match[0])
            value = True if name == "gap_fill" else _parse_count(match[0], language)
            requested[name] = OPTIONS[name].default if is_negated else value
            line = pattern.remove(line)
    options = requested if any(requested.values()) else options | requested
    if match := keywords.levels.search(line):
        code = re.search(r"[^\W\d][12]", match[0])
        names = (level for level, name in keywords.level_names.items() if name.search(match[0]))
        options["level"] = (
            OPTIONS["level"].parse(code[0].upper().replace("Б", "B")) if code else next(names)
        )
        line = keywords.levels.remove(line)
    if not options:
        return line, options
    line = keywords.audiences.remove(line)
    if match := keywords.genres.search(line):
        line = line[: match.start()] + keywords.default_order.split()[-1] + line[match.end() :]
    line = _STRAY_PUNCTUATION.sub("", line)
    label, colon, rest = line.partition(": ")
    if colon and " " not in label.strip() and language.request_keywords.genres.match(rest):
        line = rest  # "Lesson: a text of 150 words"
    # The comma prevents "200 words:" from being parsed as a list marker.
    for match in language.request_keywords.word_counts.findall(line):
        if line[match.end() :].startswith(":"):
            line = f"{line[: match.end()]},{line[match.end() :]}"
    return re.sub(" +", " ", line).strip(), options


def _is_last_list_item(match: re.Match[str], language: Language) -> bool:
    """Return whether `match` ends a list, as in "with the words answers, doubts and questions"."""
    keywords = language.request_keywords
    return bool(
        len(match[0].split()) == 2
        and keywords.conjunctions.match(match[0])
        and keywords.list_markers.search(match.string[: match.start()])
    )


def _parse_count(text: str, language: Language) -> int:
    counts = (
        int(word) if word.isdecimal() else language.lesson_keywords.numerals.get(word)
        for word in re.findall(r"\w+", normalize_for_matching(text))
    )
    count = next((count for count in counts if count is not None), DEFAULT_QUESTION_COUNT)
    return int(OPTIONS["questions"].validate(count))


def _has_content(text: str, language: Language) -> bool:
    keywords = language.request_keywords
    for pattern in (keywords.polite_prefixes, keywords.verbs, keywords.articles, keywords.fillers):
        text = pattern.remove(text)
    return bool(WORD.search(text))
