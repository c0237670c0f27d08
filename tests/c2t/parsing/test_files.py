import io
import json
import re
import zipfile

import docx
import pytest

from c2t import Refusal, languages
from c2t.languages.matching import find_occurrences
from c2t.parsing import MAX_FILE_SIZE, parse_file, parse_message, parse_word_list
from c2t.parsing.decks import SAMPLE_SIZE, resample_deck
from c2t.parsing.lists.files import MAX_UNPACKED_SIZE

ENTRIES = [("give up", "сдаваться", ""), ("borrow", "одолжить", ""), ("key", "ключ", "")]
ROWS = [("Level", "Word", "Translation"), *(("B1", *entry[:2]) for entry in ENTRIES)]


def build_archive(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def build_workbook(cells):
    rows = "".join(
        f'<row><c r="{reference}" t="inlineStr"><is><t>{text}</t></is></c></row>'
        for reference, text in cells.items()
    )
    schemas = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def build_relationship(kind, target):
        attributes = f'Id="rId1" Type="{schemas}/{kind}" Target="{target}"'
        return f"<Relationships><Relationship {attributes}/></Relationships>"

    return build_archive(
        {
            "_rels/.rels": build_relationship("officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns:r="{schemas}"><sheets>'
            '<sheet name="Words" sheetId="1" r:id="rId1"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": build_relationship("worksheet", "worksheets/sheet1.xml"),
            "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
        }
    )


def build_deck(entry_count):
    return "\n".join(f"item {number}\tпункт {number}" for number in range(entry_count)).encode()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1251", "utf-16"])
def test_text_file_is_decoded(encoding):
    text = "\r\n".join(map(";".join, ROWS))
    assert list(parse_word_list(text.encode(encoding)).entries) == ENTRIES


def test_short_utf8_file_with_symbols_is_not_decoded_as_code_page():
    data = "✓ cat /θɪŋk/ — кот\n✓ dog /ʌ/ — пёс".encode()
    assert parse_word_list(data).entries[1][:2] == ("dog", "пёс")


def test_workbook_columns_are_selected_by_header():
    cells = {"B1": "My words"} | {
        f"{column}{number}": text
        for number, row in enumerate(ROWS, 3)
        for column, text in zip("BCD", row, strict=True)
    }
    word_list = parse_word_list(build_workbook(cells))
    assert (list(word_list.entries), word_list.skipped_lines) == (ENTRIES, ("My words",))


def test_document_table_is_read_and_its_paragraphs_are_reported():
    document, content = docx.Document(), io.BytesIO()
    document.add_paragraph("Learn these by Friday.")
    for row, texts in zip(document.add_table(len(ROWS), 3).rows, ROWS, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    document.save(content)
    word_list = parse_file(content.getvalue()).word_list
    assert list(word_list.entries) == ENTRIES
    assert word_list.skipped_lines == ("Learn these by Friday.",)


def test_deck_yields_reproducible_safe_sample():
    request = parse_file(build_deck(4999) + "\nporn story\tрассказ".encode())
    assert (request.deck_size, len(request.storyline.phrases)) == (5000, SAMPLE_SIZE)
    samples = [resample_deck(request, seed).storyline.phrases for seed in (1, 1, 2)]
    assert samples[0] == samples[1] != samples[2]


@pytest.mark.parametrize(
    ("build_data", "reason"),
    [
        (lambda: b"PK\x03\x04\x14\x00\xff\xfe\x91", "file-damaged"),
        (lambda: b"%PDF-1.7\nowl", "file-not-text"),
        (lambda: bytes(range(256)), "file-not-text"),
        (lambda: build_archive({"collection.anki2": "owl"}), "file-not-text"),
        (lambda: b"\r\n", "file-empty"),
        (lambda: build_deck(5001), "list-too-long"),
        (lambda: b"o" * (MAX_FILE_SIZE + 1), "file-too-large"),
        (
            lambda: build_archive({"word/a": " " * (MAX_UNPACKED_SIZE + 1)}),
            "file-unpacks-too-large",
        ),
        (lambda: build_workbook({"A1": "owl", "XFD1048576": "key"}), "file-unpacks-too-large"),
    ],
)
def test_invalid_file_raises_refusal_with_cause(build_data, reason):
    with pytest.raises(Refusal) as error:
        parse_file(build_data())
    assert error.value.reason == reason


def test_word_lists_match_reference_data(reference_data_directory):
    text = (reference_data_directory / "storylines/word-lists.jsonl").read_text("utf-8")
    for case in map(json.loads, text.splitlines()):
        raw_text, expected = case["input"], case["expected"]
        request = (
            parse_file(raw_text.encode()) if case["via"] == "file" else parse_message(raw_text)
        )
        actual = {
            "language": request.language,
            "opening": request.storyline.prompt,
            "phrases": list(request.storyline.phrases),
            "translations": list(request.translations),
        }
        assert actual | {name: expected[name] for name in actual.keys() & expected} == actual
        language = languages.get_language(request.language)
        for phrase, sentence in zip(actual["phrases"], expected.get("sentences", ()), strict=False):
            assert find_occurrences(sentence, phrase, language), sentence
            for form in language.get_surface_forms(phrase) if "forbidden" in expected else ():
                assert not re.search(expected["forbidden"], form)
