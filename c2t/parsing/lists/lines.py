"""Parses a list that is not a table: one entry a line, or several between separators."""

import re
from collections import Counter
from itertools import groupby, islice

from c2t.errors import Refusal
from c2t.languages.text import has_sentence_end
from c2t.parsing.lists import headings, markup, notes
from c2t.parsing.lists.entries import MAX_DECK_LENGTH, ListEntry, WordList
from c2t.parsing.lists.keywords import detect_script_language
from c2t.parsing.lists.tables import SAMPLE_ROW_COUNT
from c2t.parsing.storyline import BULLET_PATTERN, COMMA_PATTERN, clean_phrase, split_phrases

_SEPARATOR_PATTERN = re.compile(r" [-–—−=]{1,3} |\s?[–—=]\s?|: | ?- | -| (?=\()")
_SPACED_SEPARATOR_PATTERN = re.compile(r" [-–—−=] |: ")
_EMOJI_BULLET_PATTERN = re.compile(r"^[\u2600-\u27bf\U0001f300-\U0001faff\ufe0f\u200d]+ ?(?=\w)")
_LETTERS_PATTERN = re.compile(r"[^\W\d_]+")
_MAX_SEPARATORS = 4  # Separators tried per segment; each attempt scans the whole segment.
# A segment with more characters is not split, and so exceeds `MAX_PHRASE_LENGTH`.
_MAX_SEGMENT_LENGTH = 1000
_STRIP_CHARACTERS = ' \t-–—−=:;,|→>"“”«»'


def parse_lines(lines: list[str]) -> WordList:
    """Parse non-blank `lines`. The entries still contain their markers; see `notes`."""
    lines, skipped_lines, is_reversed = _strip_header(lines)
    sample = lines[:SAMPLE_ROW_COUNT]
    in_glossary, is_labeled = is_glossary(sample), len(lines) > 1 and notes.has_labels(sample)
    item_lines = []
    for index, line in enumerate(lines):
        if len(lines) > 1 and _is_heading_line(line, index, sample, in_glossary):
            skipped_lines.append(line)
            continue
        line = " ".join(markup.split_cell_lines(line)) if markup.LINE_BREAK in line else line
        line = _EMOJI_BULLET_PATTERN.sub("", line) if len(lines) > 1 else line
        line = "; ".join(markup.extract_clozes(line)) or _strip_inline_heading(line)
        item_lines.append(notes.replace_notes_with_markers(line, is_labeled=is_labeled))

    in_definition_list = is_definition_list(item_lines[:SAMPLE_ROW_COUNT])
    entries: list[ListEntry] = []
    for line in item_lines:
        if len(item_lines) == 1:
            cells = line.split("\t")
            entries += _parse_entries(split_phrases(";".join(cells)), len(cells) == 2)
        else:
            entries += _parse_line(line, in_glossary, in_definition_list)
    if is_reversed and all(entry.translation for entry in entries):
        entries = [swap_entry_sides(entry) for entry in entries]
    return WordList(tuple(entries), skipped_lines=tuple(skipped_lines))


def is_glossary(lines: list[str]) -> bool:
    """Return whether at least half of `lines` contain a phrase followed by a translation."""
    pair_count = sum(
        bool(_split_at_language_change(notes.replace_notes_with_markers(line))) for line in lines
    )
    return pair_count > 1 and pair_count >= len(lines) / 2


def is_definition_list(lines: list[str]) -> bool:
    """Return whether nearly all `lines` are a phrase followed by a definition in any language."""
    counts = Counter(
        len(_SPACED_SEPARATOR_PATTERN.findall(BULLET_PATTERN.sub("", line))) for line in lines
    )
    return len(lines) > 2 and counts[0] <= len(lines) / 5 and counts[1] > len(lines) / 2


def is_list_entry(line: str) -> bool:
    """Return whether `line` has list syntax: a tab, a grammar note or a translation."""
    marked_line = notes.replace_notes_with_markers(line)
    return bool(
        "\t" in line.strip() or marked_line != line or _split_at_separator(line).translation
    )


def split_synonyms(phrase: str) -> list[str]:
    """Split "coach; carriage" and "by air, by plane", but not «дело в том, что»."""
    variants = COMMA_PATTERN.split(phrase)
    word_counts = {len(variant.split()) for variant in variants}
    is_parallel = word_counts in ({1}, {2}) and not has_sentence_end(phrase)
    return variants if is_parallel and ";" not in phrase else phrase.strip("; ").split(";")


def swap_entry_sides(entry: ListEntry) -> ListEntry:
    """Return `entry` with the first variant of its translation as the phrase."""
    variant = re.split("[,;]", re.sub(r"\([^()]*\)", "", entry.translation))[0]
    return entry._replace(
        phrase=clean_phrase(variant) or entry.translation, translation=entry.phrase
    )


def _strip_header(lines: list[str]) -> tuple[list[str], list[str], bool]:
    """Return the lines below and above the column names, and whether a translation is first."""
    for index, line in enumerate(lines[: min(4, len(lines) - 1)]):
        cells = headings.split_header(line)
        roles = [headings.get_column_role(cell) for cell in cells]
        is_header = all(roles) and headings.is_header(
            cells, headings.split_header(lines[index + 1])
        )
        if is_header and not any(map(is_list_entry, lines[:index])):
            return lines[index + 1 :], lines[:index], roles[0] == "translation"
    return lines, [], False


def _is_heading_line(line: str, index: int, sample: list[str], in_glossary: bool) -> bool:
    is_capitalized = line[0].isupper() and sample[-1][0].islower()
    if headings.is_heading(line):
        # Heading keywords alone do not identify a heading: "homework" and "Unit 5 - урок 5" can be
        # entries.
        is_marked = line.endswith(":") or not line[0].isalnum()
        is_numbered = any(map(str.isdigit, line))
        is_distinct = is_numbered or is_capitalized or line.isupper() or (not index and " " in line)
        return is_marked or (is_distinct and not _split_at_separator(line).translation)
    if not line[0].isupper() or _split_at_language_change(line):
        return False
    if in_glossary and not BULLET_PATTERN.match(line):
        has_distinct_form = is_capitalized or BULLET_PATTERN.match(sample[-1]) or not index
        return bool(has_distinct_form) and not is_list_entry(line)
    return (
        bool(BULLET_PATTERN.match(sample[-1]))
        and headings.is_title(line)
        and (sum(bool(BULLET_PATTERN.match(item)) for item in sample) > len(sample) / 2)
    )


def _strip_inline_heading(line: str) -> str:
    """Remove the heading from "Word bank: tent, torch"."""
    heading, _, items = line.partition(": ")
    has_heading = re.search("[,;]", items) and headings.has_heading_keywords(heading[:100])
    return ";".join(split_phrases(items)) if has_heading and not heading.islower() else line


def _parse_line(line: str, in_glossary: bool, in_definition_list: bool) -> list[ListEntry]:
    cells = [cell for cell in line.split("\t") if _LETTERS_PATTERN.search(cell)]
    if len(cells) > 1:
        return [ListEntry(cells[0], cells[1])]
    line = cells[0] if cells else line
    if in_glossary and (entry := _split_at_language_change(line)):
        return [entry._replace(phrase=phrase) for phrase in split_synonyms(entry.phrase)]
    text = BULLET_PATTERN.sub("", line)
    sides = _SPACED_SEPARATOR_PATTERN.split(text, maxsplit=1)
    if (in_definition_list or in_glossary) and len(sides) == 2 and ";" not in sides[0]:
        return [ListEntry(*sides)]
    # A part-of-speech marker is a separator: "abandon (v) to leave behind".
    marker = notes.MARKER_PATTERN.search(text)
    if marker and marker.start() and re.match(r"[-–—: ]+\w+ \w", rest := text[marker.end() :]):
        return [ListEntry(text[: marker.end()], _clean_translation(rest))]
    segments = COMMA_PATTERN.split(line)
    has_multiple_phrases = (
        len(segments) > 2 and text == line and all(len(segment.split()) < 4 for segment in segments)
    )
    return _parse_entries(split_phrases(line if has_multiple_phrases else line + ";"))


def _parse_entries(segments: tuple[str, ...], has_two_columns: bool = False) -> list[ListEntry]:
    """Parse `segments`, merging each one in the previous translation's language into it."""
    if len(segments) > 2 * MAX_DECK_LENGTH:
        raise Refusal("list-too-long", count=len(segments), limit=MAX_DECK_LENGTH)
    entries: list[ListEntry] = []
    for segment in segments:
        entry = _split_at_separator(segment)
        if entries and not entry.translation:
            phrase, translation, _ = entries[-1]
            translation_language = detect_script_language(translation[:100]) or (
                has_two_columns and detect_script_language(segment)
            )
            segment_languages = set(map(detect_script_language, _LETTERS_PATTERN.findall(segment)))
            if segment_languages == {translation_language} != {detect_script_language(phrase)}:
                translation = f"{translation}, {segment}".removeprefix(", ")
                entries[-1] = ListEntry(phrase, translation[:_MAX_SEGMENT_LENGTH])
                continue
        entries.append(entry)
    return entries


def _split_at_separator(segment: str) -> ListEntry:
    """Split `segment` at a dash, colon or parenthesis, only if the language changes there."""
    separators = _SEPARATOR_PATTERN.finditer(segment if len(segment) <= _MAX_SEGMENT_LENGTH else "")
    for separator in islice(separators, _MAX_SEPARATORS):
        phrase = clean_phrase(segment[: separator.start()])
        translation = _clean_translation(segment[separator.end() :])
        # An example in the phrase's language may follow the translation.
        first_part = re.split(r" [-–—] | \(|[.;] ", translation)[0]
        side_languages = detect_script_language(phrase), detect_script_language(first_part)
        is_proper_name = not separator[0].strip() and phrase.islower() and not translation.islower()
        if all(side_languages) and side_languages[0] != side_languages[1] and not is_proper_name:
            has_example = side_languages[0] in map(
                detect_script_language, _LETTERS_PATTERN.findall(translation[len(first_part) :])
            )
            return ListEntry(phrase, first_part if has_example else translation)
    return ListEntry(segment)


def _split_at_language_change(line: str) -> ListEntry | None:
    """Split `line` if its language changes exactly once, other than at a proper name."""
    words = [
        word
        for word in _LETTERS_PATTERN.finditer(line[:_MAX_SEGMENT_LENGTH])
        if detect_script_language(word[0])
    ]
    run_starts = [
        next(run) for _, run in groupby(words, key=lambda word: detect_script_language(word[0]))
    ]
    if len(run_starts) != 2:
        return None
    if (entry := _split_at_separator(line)).translation:
        return ListEntry(entry.phrase.strip(_STRIP_CHARACTERS), entry.translation)
    before, after = line[: run_starts[1].start()], line[run_starts[1].start() :]
    if before.rstrip()[-1:].isalpha() and "\t" not in before and not run_starts[1][0].islower():
        return None
    return ListEntry(
        clean_phrase(BULLET_PATTERN.sub("", before).strip(_STRIP_CHARACTERS + "(")),
        _clean_translation(after),
    )


def _clean_translation(translation: str) -> str:
    text = translation.strip(_STRIP_CHARACTERS)
    if text.count(")") > text.count("(") or re.fullmatch(r"\([^()]*\)", text):
        text = text.removeprefix("(").removesuffix(")")
    return " ".join(clean_phrase(text).split())
