"""Extracts the text of a list file: plain text in any common encoding, .xlsx or .docx."""

import io
import re
import zipfile
from collections.abc import Iterator

from c2t.errors import Refusal
from c2t.parsing.lists.columns import MAX_COLUMN_COUNT
from c2t.parsing.lists.tables import format_row

_MEGABYTE = 1024 * 1024
MAX_FILE_SIZE = 4 * _MEGABYTE
MAX_UNPACKED_SIZE = 20 * _MEGABYTE
FILE_EXTENSIONS = (".txt", ".csv", ".tsv", ".md", ".xlsx", ".docx")

# Candidate encodings. With all code pages enabled, detection often misidentifies a short Russian
# list.
_ENCODINGS = ["utf_16", "utf_32", "cp1251", "cp1252"]
_UNSUPPORTED_CONTENT_PATTERN = re.compile(r"\A(?:%PDF|\{\\rtf)|[\0-\x08]")
_CELL_REFERENCE_PATTERN = re.compile(rb"""\br=["']([A-Za-z]{0,3})(\d{1,10})["']""")
_MAX_SHEET_CELLS = 2_000_000


def check_file_size(size: int) -> None:
    if size > MAX_FILE_SIZE:
        raise Refusal("file-too-large", limit=MAX_FILE_SIZE // _MEGABYTE)


def read_sections(data: bytes) -> list[str]:
    """Return the text of each sheet, table or run of paragraphs. Table rows are tab-separated."""
    check_file_size(len(data))
    if not data.startswith(b"PK\x03\x04"):
        return [_decode_text(data)]
    try:
        return list(_read_archive(data))
    except Refusal:
        raise
    except Exception:  # The libraries raise many types for a damaged file.
        raise Refusal("file-damaged") from None


def _decode_text(data: bytes) -> str:
    from charset_normalizer import from_bytes

    try:
        # Try UTF-8 first: the detector misidentifies short UTF-8 text with many symbols as a code
        # page.
        text: str | None = data.decode()
    except UnicodeDecodeError:
        match = from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
        text = None if match is None else str(match)
    if text is None or _UNSUPPORTED_CONTENT_PATTERN.search(text):
        raise Refusal("file-not-text")
    return text.removeprefix("\ufeff")


def _read_archive(data: bytes) -> Iterator[str]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_SIZE:
            raise Refusal("file-unpacks-too-large", limit=MAX_UNPACKED_SIZE // _MEGABYTE)
        if archive.testzip():  # The checksum also fails if a declared size is too small.
            raise Refusal("file-damaged")
        names = archive.namelist()
        if "xl/workbook.xml" in names:
            for name in names:
                _check_sheet_area(archive.read(name))
            return _read_workbook(data)
    if any(name.startswith("word/") for name in names):
        return _read_document(data)
    raise Refusal("file-not-text")


def _check_sheet_area(xml: bytes) -> None:
    """Raise `Refusal` if a sheet's cell range is too large: calamine allocates it densely."""
    references = _CELL_REFERENCE_PATTERN.findall(xml)
    row_count = max((int(row) for _, row in references), default=0)
    column_name_length = max((len(column) for column, _ in references), default=0)
    if row_count * 26**column_name_length > _MAX_SHEET_CELLS:
        raise Refusal("file-unpacks-too-large", limit=MAX_UNPACKED_SIZE // _MEGABYTE)


def _read_workbook(data: bytes) -> Iterator[str]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for sheet in workbook.sheets_metadata:
        if sheet.visible == SheetVisibleEnum.Visible:
            rows = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python()
            yield "\n".join(format_row(map(_format_cell, row[:MAX_COLUMN_COUNT])) for row in rows)


def _format_cell(value: object) -> str:
    if isinstance(value, bool):  # Excel converts the words "true" and "false".
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


def _read_document(data: bytes) -> Iterator[str]:
    import docx
    from docx.table import Table

    paragraphs: list[str] = []
    for block in docx.Document(io.BytesIO(data)).iter_inner_content():
        if isinstance(block, Table):
            yield "\n".join(paragraphs)
            paragraphs = []
            # A merged cell is repeated for each column that it spans.
            yield "\n".join(
                format_row(cell.text for cell in dict.fromkeys(row.cells)) for row in block.rows
            )
        else:
            style_id = block.paragraph_format.element.style or ""
            is_heading = style_id.startswith(("Heading", "Title"))
            paragraphs.append("# " * is_heading + block.text)
    yield "\n".join(paragraphs)
