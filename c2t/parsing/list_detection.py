"""Heuristic detection of a phrase list in a message without a `|` separator."""

import re
from typing import NamedTuple

from c2t import languages
from c2t.languages.text import has_sentence_end
from c2t.parsing.lists import headings, markup, notes, reader
from c2t.parsing.lists import lines as lists
from c2t.parsing.lists.tables import SAMPLE_ROW_COUNT
from c2t.parsing.storyline import BULLET_PATTERN, split_phrases

_MISTYPED_PIPE_PATTERN = re.compile(
    r"(?<=[\s.!?…])(?:/+|\\+)(?=\s)|(?<=[.!?…])\s?[/\\]+|(?<=[.!?…]) [Il] (?=.*;)"
)
_SENTENCE_THEN_LIST_PATTERN = re.compile(r"([^;]*[.!?…][»”\"]?) (?=[^.!?…]*;)([^.!?…]+)")
_DEFINITION_PATTERN = re.compile(r"(?:[\w'’-]+ ){1,3}[-–—=] \w")
_DASHED_ENTRY_PATTERN = re.compile(r"[^.!?:]{1,40} [-–—=] [^.!?]{1,40}")


class DetectedList(NamedTuple):
    prompt: str
    phrase_list_text: str
    is_certain: bool = True


def detect_list(text: str) -> DetectedList | None:
    lines = text.split("\n")
    if len(lines) == 1:
        if match := _SENTENCE_THEN_LIST_PATTERN.fullmatch(text):
            detected_list = _detect_single_line_list(match[2])
            return detected_list and DetectedList(match[1], match[2])
        return _detect_single_line_list(text)
    nonblank_lines = [line for line in lines if line.strip()]
    is_glossary = lists.is_glossary(list(map(markup.strip_inline_markup, nonblank_lines[-6:])))
    start = _find_list_start(lines, is_glossary)
    if _is_title("\n".join(lines[:start]).strip(), is_glossary or "\t" in nonblank_lines[-1]):
        start = 0
    items = [line for line in lines[start:] if line.strip()]
    prompt = "\n".join(lines[:start]).strip()
    sample = items[:SAMPLE_ROW_COUNT]
    if not items or any(map(_is_dialogue_line, sample)):
        return None
    marked_count = sum(
        bool(BULLET_PATTERN.match(item) or lists.is_list_entry(item)) for item in sample
    )
    if len(items) < 2 and not (prompt and marked_count):
        single_line_list = (
            _detect_single_line_list(items[0]) if has_sentence_end(prompt, ":") else None
        )
        return single_line_list and single_line_list._replace(prompt=prompt)
    has_header = headings.is_header(headings.split_header(items[0]))
    if (
        prompt
        and has_header
        and not has_sentence_end(prompt, ":")
        and not _has_instruction_keyword(prompt)
    ):
        return DetectedList("", text)
    if is_glossary or lists.is_definition_list(sample) or marked_count >= len(sample) / 2:
        return DetectedList(prompt, "\n".join(items))
    # Short lines without list markers may be verse, so `mean_word_count` must be low.
    mean_word_count = sum(len(item.split()) for item in items) / len(items)
    if len(items) > 2 and all(item[0].islower() and item[-1] not in ",;" for item in items):
        mean_word_count -= 1  # Lines of verse are capitalized or punctuated.
    if prompt and not has_sentence_end(prompt, ":"):
        return (
            DetectedList(prompt, "\n".join(items), is_certain=False)
            if mean_word_count < 3
            else None
        )
    return DetectedList(
        prompt,
        "\n".join(items),
        is_certain=mean_word_count < 3 and (bool(prompt) or len(items) > 2),
    )


def _find_list_start(lines: list[str], is_glossary: bool) -> int:
    """Return the start index of the trailing list items in `lines`. Bullets take precedence."""
    for is_item in (BULLET_PATTERN.match, re.compile(r".*\S\t+\S").match):
        indices = [index for index, line in enumerate(lines) if is_item(line)]
        # A heading or an item without a bullet may occur between bulleted items.
        other_lines = (line for line in lines[indices[0] :] if not is_item(line)) if indices else ()
        if (
            indices
            and (is_item(lines[-1]) or len(indices) > 1)
            and all(_can_be_item(line, is_glossary, has_item_above=True) for line in other_lines)
        ):
            return indices[0]
    # "How are you?" is an item if items precede it.
    start, starts_with_fragment = 0, lines[0].islower() and lines[0].endswith(("…", "..."))
    if not _can_be_item(lines[0], is_glossary, has_item_above=starts_with_fragment):
        start = 1
    for index, line in enumerate(lines[1:], 1):
        has_item_above = index > start and (
            lines[start].islower() or len(lines[start].split()) < 3 or is_glossary
        )
        if not line.strip() and index == start:
            start += 1
        elif not _can_be_item(line, is_glossary, has_item_above=has_item_above):
            start = index + 1
    # A short first line that is followed only by entries is not an entry.
    other_lines = (line for line in lines[1:SAMPLE_ROW_COUNT] if line.strip())
    has_title = not start and lines[0][0].isupper() and not lists.is_list_entry(lines[0])
    return 1 if has_title and all(map(lists.is_list_entry, other_lines)) else start


def _can_be_item(line: str, is_glossary: bool, *, has_item_above: bool) -> bool:
    if not line.strip() or BULLET_PATTERN.match(line):
        return True
    if not has_sentence_end(line, ":") and len(line.split()) <= 5:
        return True
    if _DEFINITION_PATTERN.match(line) and line[0].islower():
        return True
    if lists.is_list_entry(line) or (has_item_above and headings.is_heading(line)):
        return True
    if has_sentence_end(line, ":") and (not has_item_above or line.endswith(":")):
        return False
    if line.endswith(".") and not is_glossary and _is_sentence(line):
        return False
    max_word_count = max((len(phrase.split()) for phrase in split_phrases(line)), default=0)
    has_definition = re.search(" [-–—=] ", line)
    return max_word_count <= (
        20 if has_definition and has_item_above else 9 if is_glossary or has_definition else 5
    )


def _is_sentence(line: str) -> bool:
    """Return whether the period that ends `line` ends a sentence, unlike in "Help smb."."""
    last_word = line.split()[-1].rstrip(".")
    is_abbreviation = any(
        language.placeholder_abbreviation.fullmatch(last_word)
        for language in languages.get_supported_languages()
    )
    has_definition = re.search(" [-–—=] |: ", line)
    return line[0].isupper() and not (is_abbreviation or has_definition or line.endswith("..."))


def _is_title(text: str, is_vocabulary_list: bool) -> bool:
    """Return whether `text`, which precedes a list, has only headings and no story opening."""
    return not _has_instruction_keyword(text) and all(
        headings.is_heading(line) or (is_vocabulary_list and headings.is_title(line))
        for line in markup.strip_inline_markup(text).split("\n")
        if line
    )


def _has_instruction_keyword(text: str) -> bool:
    """Return whether `text` starts with the verb of an instruction, or names a genre."""
    return any(
        language.request_keywords.verbs.match(text) or language.request_keywords.genres.search(text)
        for language in languages.get_supported_languages()
    )


def _is_dialogue_line(line: str) -> bool:
    """Return whether `line` is dialogue: a dash followed by a full sentence."""
    has_dash = line[0] in "-–—" and BULLET_PATTERN.match(line) and not lists.is_list_entry(line[2:])
    return bool(has_dash) and (line[-1] in "?!…" or (line[2:3].isupper() and line[-1] == "."))


def _detect_single_line_list(line: str) -> DetectedList | None:
    entries = reader.parse_list(line).entries
    translation_count = sum(bool(entry.translation) for entry in entries)
    if len(entries) < 2:
        return (
            DetectedList("", line, is_certain=False)
            if translation_count and _DASHED_ENTRY_PATTERN.fullmatch(line)
            else None
        )
    max_word_count = max(len(entry.phrase.split()) for entry in entries)
    is_numbered = BULLET_PATTERN.match(line) and line[0].isdigit()
    has_markers = is_numbered or (
        ": " in line and headings.has_heading_keywords(line.split(": ")[0])
    )
    if max_word_count <= 5 and (has_markers or translation_count > len(entries) / 2):
        return DetectedList("", line)
    text = notes.replace_notes_with_markers(line)
    if re.search(r"[.!?…] \S|,$", text) or has_sentence_end(text, ":"):
        return None
    if any(
        language.request_keywords.dialogue_tags.search(line)
        for language in languages.get_supported_languages()
    ):
        return None
    # Prose also contains commas, so only very short segments are treated as list items.
    if max_word_count <= (5 if ";" in line or "\t" in line else 2):
        return DetectedList("", line, is_certain=len(entries) > 2)
    return (
        DetectedList("", line, is_certain=len(entries) > 4)
        if max_word_count <= 4 and len(entries) > 2
        else None
    )


def detect_mistyped_pipe(text: str) -> DetectedList | None:
    """Detect a request with `/`, `\\`, `I` or `l` as its separator instead of `|`."""
    match = _MISTYPED_PIPE_PATTERN.search(text)
    if not match or not split_phrases(text[match.end() :]):
        return None
    return DetectedList(text[: match.start()], text[match.end() :], is_certain=False)
