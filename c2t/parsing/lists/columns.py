"""Selects a table's phrase, translation and part-of-speech columns by header and content."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from statistics import fmean

from c2t import languages
from c2t.languages.text import has_sentence_end, normalize_for_matching
from c2t.parsing.lists import headings, markup, notes
from c2t.parsing.lists.entries import ListEntry, WordList
from c2t.parsing.lists.keywords import detect_script_language, has_only_known_words
from c2t.parsing.lists.lines import split_synonyms
from c2t.parsing.lists.tables import SAMPLE_ROW_COUNT, Row

MAX_COLUMN_COUNT = 40
_MAX_TITLE_ROWS = 10
_MAX_PROFILED_CELL_LENGTH = 120
_MAX_MEAN_PHRASE_WORDS = 3
_METADATA_PATTERN = re.compile(
    r"[\[/].*[\]/]|.*[ɐ-ʯˈˌːæðθŋ].*"  # A transcription.
    r"|[\W\d_]*|\S*(?:\d[^\W\d]|::|://|_)\S*|\S*\.(?:mp3|jpe?g|png)"  # A number, an id or a link.
    r"|\d+\W[^\W\d]+\W\d+|[^\W\d]+\.? \d\d?, \d{4}|(?i:true|false)"  # A date or a flag.
)


class _Column:
    """A column's header role, and statistics of its non-empty cells in the leading rows."""

    def __init__(self, index: int, name: str, rows: Sequence[Row]) -> None:
        self.index, self.name, self.role = index, name, headings.get_column_role(name)
        texts = (markup.to_plain_text(row[index]) for row in rows)
        self.cells = [text[:_MAX_PROFILED_CELL_LENGTH] for text in texts if text]
        self.distinct_count = len(set(self.cells))

    def has_majority_match(self, predicate: Callable[[str], object]) -> bool:
        return sum(bool(predicate(cell)) for cell in self.cells) > len(self.cells) / 2

    @cached_property
    def language(self) -> str:
        return Counter(map(detect_script_language, self.cells)).most_common(1)[0][0]

    @cached_property
    def mean_word_count(self) -> float:
        return fmean(len(notes.replace_notes_with_markers(cell).split()) for cell in self.cells)

    @cached_property
    def has_notes(self) -> bool:
        return self.has_majority_match(lambda cell: notes.convert_note_to_markers(cell) is not None)

    @cached_property
    def has_sentences(self) -> bool:
        return self.has_majority_match(lambda cell: has_sentence_end(cell) and cell.count(" ") > 1)

    @cached_property
    def known_fraction(self) -> float:
        return fmean(
            has_only_known_words(notes.replace_notes_with_markers(cell)) for cell in self.cells
        )

    @property
    def has_phrases(self) -> bool:
        return self.mean_word_count < _MAX_MEAN_PHRASE_WORDS and self.known_fraction > 0.5


def parse_table(lines: Sequence[str]) -> WordList:
    """Parse tab-separated `lines`. The entries still contain their markers; see `notes`."""
    rows = _split_rows(lines)
    header_index = _find_header(rows)
    header = rows[header_index] if header_index >= 0 else [""] * len(rows[0])
    skipped_rows = rows[: max(header_index, 0)]
    rows = [row for row in rows[header_index + 1 :] if row != header]
    sample = [row for row in rows[:SAMPLE_ROW_COUNT] if sum(map(bool, row)) > 1] or rows
    columns = [_Column(index, name, sample[:SAMPLE_ROW_COUNT]) for index, name in enumerate(header)]
    layouts, is_certain = _select_layouts([column for column in columns if column.cells], sample)

    entries, used_indices = [], set()
    for phrase_column, translation_column, label_column in layouts:
        is_lowercase = phrase_column.has_majority_match(lambda cell: cell[0].islower())
        for row_index, row in enumerate(rows):
            phrase = row[phrase_column.index]
            if not phrase or (len(sample) < len(rows) and _is_heading_row(row, is_lowercase)):
                continue
            used_indices.add(row_index)
            translation = row[translation_column.index] if translation_column else ""
            markers = notes.convert_note_to_markers(row[label_column.index]) if label_column else ""
            entries += _build_entries(phrase, translation, markers or "")
    skipped_rows += [row for index, row in enumerate(rows) if index not in used_indices]
    skipped_lines = tuple(" ".join(filter(None, row)) for row in skipped_rows)
    return WordList(tuple(entries), skipped_lines=skipped_lines, is_certain=is_certain)


def _split_rows(lines: Sequence[str]) -> list[Row]:
    """Split `lines` into rows of equal width."""
    rows = [[cell.strip() for cell in line.split("\t")[:MAX_COLUMN_COUNT]] for line in lines]
    # A message loses its leading whitespace, and with it the first row's empty cells.
    if len(rows[0]) < len(rows[1]) and len(rows[0]) > 1 and not re.search(r"[^\W\d]", rows[1][0]):
        is_shifted = bool(re.search(r"[^\W\d]", rows[0][0])) and rows[0][0] != "№"
        rows[0][:0] = [""] * (len(rows[1]) - len(rows[0])) * is_shifted
    width = max(map(len, rows))
    return [row + [""] * (width - len(row)) for row in rows]


def _find_header(rows: list[Row]) -> int:
    """Return the index of the header row, or -1. Only narrower rows may precede it."""
    max_width = 0
    for index, (row, next_row) in enumerate(pairwise(rows[:_MAX_TITLE_ROWS])):
        width = sum(map(bool, row))
        if width > max_width and headings.is_header(row, next_row):
            return index
        max_width = max(max_width, width)
    return -1


def _is_heading_row(row: Row, is_lowercase_list: bool) -> bool:
    cell, *other_cells = filter(None, row)
    is_capitalized = is_lowercase_list and cell[0].isupper()
    return not other_cells and (is_capitalized or headings.is_heading(cell))


def _select_layouts(
    columns: list[_Column], rows: Sequence[Row]
) -> tuple[list[tuple[_Column, _Column | None, _Column | None]], bool]:
    """Return the phrase, translation and label columns of each list, and whether that is certain.

    A table has several lists if they stand side by side.
    """
    candidates = _find_text_columns(columns)
    if not candidates:
        return [], True
    if _has_parallel_lists(candidates):
        pairs = zip(candidates[::2], candidates[1::2], strict=True)
        has_gap = candidates[2].index - candidates[1].index > 1
        return [(*pair, None) for pair in pairs], has_gap or bool(candidates[0].role)

    phrase, is_certain = _select_phrase_column(candidates)
    others = [
        column
        for column in candidates
        if column is not phrase and (column.role or not _is_derived_column(column, phrase, rows))
    ]
    rivals = [
        column
        for column in others
        if not column.role and column.language == phrase.language and column.has_phrases
    ]
    if not phrase.role and len(rivals) == len(others) > 1:  # Every column contains phrases.
        return [(column, None, None) for column in candidates], False
    translation = max(
        others,
        key=lambda column: (
            column.role == "translation" and column.language != phrase.language,
            column.role == "translation",
            column.language != phrase.language and not column.has_sentences,
            round(column.known_fraction * 4),
        ),
        default=None,
    )
    label_columns = [
        column
        for column in columns
        if column.role == "part_of_speech"
        or (not column.role and column.has_majority_match(notes.convert_note_to_markers))
    ]
    layout = phrase, translation, next(iter(label_columns), None)
    return [layout], is_certain and bool(phrase.role or not rivals)


def _find_text_columns(columns: list[_Column]) -> list[_Column]:
    """Return the columns that can hold phrases or translations."""
    columns = [
        column
        for column in columns
        if column.role in ("phrase", "translation")
        or (
            column.role not in ("ignored", "part_of_speech")
            and not column.has_notes
            and not column.has_majority_match(headings.is_heading)
            and not column.has_majority_match(_METADATA_PATTERN.fullmatch)
            and not column.has_majority_match(
                lambda cell: headings.get_column_role(cell) in languages.CODES
            )
        )
    ]
    max_count = max((column.distinct_count for column in columns), default=0)
    # Exclude columns with repeated values, such as a topic or a deck name.
    return [
        column
        for column in columns
        if column.role or column.distinct_count > min(max_count, len(column.cells)) / 2
    ]


def _has_parallel_lists(columns: list[_Column]) -> bool:
    if len(columns) < 4 or len(columns) % 2:
        return False
    if columns[0].role:
        return all(column.name == columns[index % 2].name for index, column in enumerate(columns))
    return columns[0].language != columns[1].language and all(
        column.language == columns[index % 2].language
        and column.mean_word_count < _MAX_MEAN_PHRASE_WORDS
        and not column.has_sentences
        for index, column in enumerate(columns)
    )


def _select_phrase_column(columns: list[_Column]) -> tuple[_Column, bool]:
    """Return the phrase column, and whether it is also the first possible one."""
    eligible = [column for column in columns if column.role != "translation"] or columns
    first = eligible[0]
    if named := [column for column in eligible if column.role == "phrase"]:
        return named[0], True
    has_definitions = first.has_sentences or first.mean_word_count >= _MAX_MEAN_PHRASE_WORDS
    is_sparse = first.distinct_count < 0.7 * max(column.distinct_count for column in eligible)
    for column in eligible[1:]:
        is_shorter = column.language == first.language and column.mean_word_count < 2
        if (is_sparse and column.language == first.language) or (has_definitions and is_shorter):
            return column, False
    return first, first.role != "translation"


def _is_derived_column(column: _Column, phrase_column: _Column, rows: Sequence[Row]) -> bool:
    """Return whether `column` has examples or inflected forms of the phrases."""
    if not column.language or column.language != phrase_column.language:
        return False
    language, match_count, rows = languages.get_language(column.language), 0, rows[:10]
    for row in rows:
        phrase, cell = (
            normalize_for_matching(row[index][:_MAX_PROFILED_CELL_LENGTH])
            for index in (phrase_column.index, column.index)
        )
        is_form = phrase.isalpha() and language.to_plain_text(f"{phrase} - {cell}") == phrase
        match_count += bool(phrase and (is_form or phrase[: max(len(phrase) - 2, 3)] in cell))
    return match_count > len(rows) / 2


def _build_entries(phrase_cell: str, translation_cell: str, markers: str) -> list[ListEntry]:
    translation = _strip_example(", ".join(markup.split_cell_lines(translation_cell)))
    translation = notes.replace_notes_with_markers(f" {translation}")
    if clozes := markup.extract_clozes(phrase_cell):
        return [ListEntry(cloze + markers, translation * (len(clozes) == 1)) for cloze in clozes]
    first_line = next(iter(markup.split_cell_lines(phrase_cell)), "")
    phrases = split_synonyms(notes.replace_notes_with_markers(_strip_example(first_line)))
    translations = translation.split(";")
    if len(translations) != len(phrases):
        translations = [translation] * len(phrases)
    return [
        ListEntry(phrase + markers, text)
        for phrase, text in zip(phrases, translations, strict=True)
    ]


def _strip_example(cell: str) -> str:
    """Remove the sentence from "bed — I go to bed."."""
    head, *rest = re.split(" [-–—] (?=[A-ZА-ЯЁ])", cell, maxsplit=1)
    return head if rest and has_sentence_end(rest[0]) else cell
