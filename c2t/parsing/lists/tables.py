"""Converts the tables in a text to tab-separated lines: CSV, Markdown, Anki and Quizlet exports."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile

from c2t import languages
from c2t.parsing.lists import headings, notes
from c2t.parsing.lists.keywords import detect_script_language
from c2t.parsing.lists.markup import LINE_BREAK, strip_inline_markup, to_plain_text

SAMPLE_ROW_COUNT = 200
"""The number of leading rows that determine the format of a list."""

_MAX_PROFILED_COLUMNS = 12
_ANKI_DIRECTIVE_PATTERN = re.compile(
    r"#(separator|html|tags|columns|deck|notetype|if matches|(?:guid|notetype|deck|tags) column)"
    r":(.*)"
)
_ANKI_SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "colon": ":"}
_DECORATION_PATTERN = re.compile(r"```\w*|sep=.|[-|:= \t]*")
_ALIGNMENT_PATTERN = re.compile(r"(?<=[^\s.!?]) {2,}")
_DASH_PATTERN = re.compile(r"(?: |(?<=\]))[-–—] ")

Row = list[str]


def convert_to_tsv(text: str, *, is_file: bool = False) -> str:
    """Return `text` with each table row tab-separated. Text without a table is unchanged.

    Unless `is_file`, commas and semicolons delimit columns only if the columns differ in kind.
    """
    lines = text.splitlines()
    if lines and _ANKI_DIRECTIVE_PATTERN.match(lines[0]):
        return _convert_anki_export(lines)
    if len(lines := [line for line in lines if not _DECORATION_PATTERN.fullmatch(line)]) == 1:
        return _convert_quizlet_export(lines[0]) or text
    if rows := _read_labeled_cards(lines) or _read_alternating_lines(lines):
        return "\n".join(map(format_row, rows))
    sample = lines[:SAMPLE_ROW_COUNT]
    for delimiter in "\t|;,":
        rows = _read_rows(sample, delimiter)
        if not _has_columns(rows) or _is_free_text(sample, delimiter, rows):
            continue
        has_rule = delimiter == "|" and re.search(r"\| ?:?---", text)
        if is_file or delimiter == "\t" or has_rule or _has_distinct_columns(rows):
            return _join_rows(_read_rows(lines, delimiter), lines, delimiter)
    for pattern, min_width in ((_ALIGNMENT_PATTERN, 3), (_DASH_PATTERN, 3)):
        rows = [pattern.split(line.strip()) for line in sample]
        is_table = _has_columns(rows, min_width) and _has_distinct_columns(rows)
        if is_table and not any(map(_starts_with_form_pair, rows[:5])):
            return "\n".join(pattern.sub("\t", line.strip()) for line in lines)
    return text


def format_row(cells: Iterable[str]) -> str:
    return "\t".join(LINE_BREAK.join(cell.replace("\t", " ").splitlines()) for cell in cells)


def _convert_anki_export(lines: list[str]) -> str:
    directives = list(takewhile(bool, map(_ANKI_DIRECTIVE_PATTERN.match, lines)))
    values = {match[1]: match[2].strip(" ") for match in directives if match}
    body = lines[len(directives) :]
    if "columns" in values:
        body.insert(0, values["columns"])
    separator = values.get("separator", "").lower()
    delimiter = _ANKI_SEPARATORS.get(separator.strip(), separator if len(separator) == 1 else "")
    if not delimiter or delimiter == '"' or not any(delimiter in line for line in body):
        # Telegram clients may replace the tabs of a pasted export with spaces.
        body = convert_to_tsv("\n" + "\n".join(body), is_file=True).splitlines()
        delimiter = "\t"
    metadata_numbers = {value.strip() for name, value in values.items() if name.endswith("column")}
    return "\n".join(
        format_row(
            cell
            for number, cell in enumerate(row, 1)
            if str(number) not in metadata_numbers or len(row) == 1
        )
        for row in _read_rows(body, delimiter)
    )


def _convert_quizlet_export(line: str) -> str:
    """Convert a one-line Quizlet export, `a,b;c,d`. Return "" if `line` has another format."""
    cards = [card for card in line.split(";") if card.strip()]
    for delimiter in "\t,":
        rows = [card.split(delimiter, 1) for card in cards]
        has_pairs = len(rows) > 1 and all(len(row) == 2 for row in rows)
        if has_pairs and "|" not in line and (delimiter == "\t" or _has_distinct_columns(rows)):
            return "\n".join(map(format_row, rows))
    return ""


def _read_labeled_cards(lines: list[str]) -> list[Row]:
    """Read cards with one field a line, "Front: bed". Return [] if `lines` has another format."""
    fields = [line.partition(": ") for line in lines]
    counts = Counter(name for name, separator, _ in fields if separator)
    names = [name for name, count in counts.most_common(8) if count > 1]
    if sum(counts[name] for name in names) < 0.6 * len(lines) or not headings.is_header(names):
        return []
    rows = [names]
    for line, (name, _, value) in zip(lines, fields, strict=True):
        if name not in names:
            rows.append([line])
            continue
        if len(rows[-1]) == 1 or rows[-1][names.index(name)]:
            rows.append([""] * len(names))
        rows[-1][names.index(name)] = value
    return rows


def _read_alternating_lines(lines: list[str]) -> list[Row]:
    """Read a list with each translation on its own line. Return [] for another format."""
    if len(lines) < 6 or len(lines) % 2 or re.search("[|\t]", "".join(lines)):
        return []
    sides = [
        {
            detect_script_language(word)
            for line in lines[start:SAMPLE_ROW_COUNT:2]
            for word in line.split()[:20]
        }
        - {""}
        for start in (0, 1)
    ]
    is_alternating = len(sides[0]) == len(sides[1]) == 1 and sides[0] != sides[1]
    return [lines[index : index + 2] for index in range(0, len(lines), 2)] if is_alternating else []


def _read_rows(lines: Sequence[str], delimiter: str) -> list[Row]:
    """Parse `lines` as CSV. An unclosed quote affects only its own line."""
    lines = [strip_inline_markup(line) if "&" in line else line for line in lines]
    if delimiter == "|":
        return [line.strip().strip("|").split("|") for line in lines]

    def read_csv(csv_lines: Sequence[str]) -> list[Row] | None:
        terminated_lines = (f"{line}\n" for line in csv_lines)
        try:
            return list(
                csv.reader(
                    terminated_lines, delimiter=delimiter, skipinitialspace=True, strict=True
                )
            )
        except csv.Error:
            return None

    return read_csv(lines) or [
        (read_csv([line]) or [[cell.strip('"') for cell in line.split(delimiter)]])[0]
        for line in lines
    ]


def _join_rows(rows: list[Row], lines: list[str], delimiter: str) -> str:
    """Join `rows`, retaining a leading instruction that contains `delimiter` as punctuation."""
    first_line = lines[0].strip()
    is_sentence = delimiter in ",;" and f"{delimiter} " in first_line and '"' not in first_line
    is_sentence = is_sentence and first_line.endswith((".", "!", "?", ":"))
    return "\n".join([first_line] * is_sentence + [*map(format_row, rows[is_sentence:])])


def _has_columns(rows: list[Row], min_width: int = 2) -> bool:
    rows = [row for row in rows if any(map(str.strip, row))]
    return sum(len(row) >= min_width for row in rows) > max(len(rows) / 2, 1)


def _is_free_text(lines: list[str], delimiter: str, rows: list[Row]) -> bool:
    """Return whether `delimiter` is punctuation in `lines`, not a CSV delimiter.

    Manually entered lists have a space after it or a dash before a translation; exports have
    neither.
    """
    if delimiter == "\t":
        return False
    if any(
        headings.is_header(row) and "" not in map(headings.get_column_role, row) for row in rows[:2]
    ):
        return False
    labeled_count = sum(
        len(row) > 2
        and any(
            notes.convert_note_to_markers(cell) is not None for cell in (row[0], row[1], row[-1])
        )
        for row in rows
    )
    if labeled_count == len(rows):
        return False
    text = "\n".join(lines)
    has_dashes = sum(bool(row and re.search(" [-–—=] ", row[0])) for row in rows) > len(rows) / 2
    is_spaced = text.count(f"{delimiter} ") > 0.8 * text.count(delimiter) and '"' not in text
    return has_dashes or (delimiter in ",;" and is_spaced)


def _has_distinct_columns(rows: list[Row]) -> bool:
    """Return whether `rows` has a header, a column of labels, or columns in two languages."""
    if any(map(headings.is_header, rows[:2])):
        return True
    kinds_by_row = Counter(
        tuple(
            detect_script_language(cell)
            if notes.convert_note_to_markers(cell.strip()) is None
            else "note"
            for cell in map(to_plain_text, row[:_MAX_PROFILED_COLUMNS])
        )
        for row in rows
    )
    distinct_count = sum(count for kinds, count in kinds_by_row.items() if len({*kinds} - {""}) > 1)
    return distinct_count > max(len(rows) / 2, 1)


def _starts_with_form_pair(row: Row) -> bool:
    """Return whether the first two cells are one phrase: "go - went", «читать — прочитать»."""
    pair = " - ".join(row[:2])[:80]
    if len(row) < 3 or not (code := detect_script_language(pair)):
        return False
    return "-" not in languages.get_language(code).to_plain_text(pair).split()
