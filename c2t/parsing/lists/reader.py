"""Parses a word list of any supported format into normalized entries."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from c2t import languages
from c2t.errors import Refusal
from c2t.parsing.lists import columns, files, headings, lines, markup, notes, tables
from c2t.parsing.lists.entries import MAX_DECK_LENGTH, ListEntry, WordList
from c2t.parsing.lists.keywords import detect_script_language, has_only_known_words
from c2t.parsing.storyline import (
    MAX_PHRASE_LENGTH,
    clean_phrase,
    has_content,
    normalize_characters,
    strip_quotes,
)

_MAX_LINE_COUNT = 3 * MAX_DECK_LENGTH  # Allows for headings and repeated entries.
_MAX_PLAUSIBLE_WORDS = 9
_MAX_LINE_LENGTH = 50 * MAX_DECK_LENGTH  # Quizlet can export a deck as one line.
_MAX_CELL_LENGTH = 1000
_GLOSS_PATTERN = re.compile(r" \(([^\W\d][^()]*)\)")


def parse_word_list(source: str | bytes, language: str = "") -> WordList:
    """Parse pasted text, or the content of a file, as a word list with no prompt.

    A bilingual entry's phrase is its `language` side, or its first. The entries have not passed
    the safety filter. Raises `Refusal` if there are none, or if `source` exceeds a limit.
    """
    return parse_sections(read_sections(source), language)


def read_sections(source: str | bytes) -> list[str]:
    """Return the normalized text of each non-empty sheet, table or run of paragraphs."""
    is_file = isinstance(source, bytes)
    files.check_file_size(len(source))
    sections = files.read_sections(source) if isinstance(source, bytes) else [source]
    line_count = sum(
        bool(line.strip(" \t,;")) for section in sections for line in section.splitlines()
    )
    if line_count > _MAX_LINE_COUNT:
        raise Refusal("list-too-long", count=line_count, limit=MAX_DECK_LENGTH)
    length = max((len(line) for section in sections for line in section.splitlines()), default=0)
    if length > _MAX_LINE_LENGTH:
        raise Refusal("line-too-long", length=length, limit=_MAX_LINE_LENGTH)
    return [
        normalize_characters(tables.convert_to_tsv(section, is_file=is_file), keep_tabs=True)
        for section in sections
        if section.strip()
    ]


def parse_sections(sections: list[str], language: str) -> WordList:
    """Parse `sections` as one list. Plain text beside tables or glossaries is skipped."""
    word_lists = [parse_list(section, language) for section in sections]
    ranks = [
        2 * word_list.has_translations + ("\t" in section) * (not word_list.has_translations)
        for section, word_list in zip(sections, word_lists, strict=True)
    ]
    entries: list[ListEntry] = []
    skipped_lines: list[str] = []
    is_certain, max_rank = True, max(ranks, default=0)
    for section, word_list, rank in zip(sections, word_lists, ranks, strict=True):
        if rank < max_rank:
            skipped_lines += filter(has_content, section.split("\n"))
            continue
        skipped_lines += word_list.skipped_lines
        is_certain &= word_list.is_certain
        for entry in word_list.entries:
            if len(entry.phrase) > MAX_PHRASE_LENGTH:
                skipped_lines.append(entry.phrase)
            else:
                entries.append(entry)
    if not entries:
        raise Refusal("file-empty")
    if len(entries := _merge_duplicates(entries)) > MAX_DECK_LENGTH:
        raise Refusal("list-too-long", count=len(entries), limit=MAX_DECK_LENGTH)
    is_certain &= not all(headings.get_column_role(entry.phrase) for entry in entries)
    return WordList(
        tuple(entries),
        _get_main_language(entries) or language,
        tuple(dict.fromkeys(skipped_lines)),
        is_certain and not _has_malformed_entries(entries),
    )


def parse_list(text: str, language: str = "") -> WordList:
    """Parse normalized `text`. A bilingual entry's phrase is its `language` side or its first."""
    text = tables.convert_to_tsv(strip_quotes(text.strip(" \n")))
    if "\n" in text or "\t" in text:
        text = markup.strip_inline_markup(text)
    for supported_language in languages.get_supported_languages():
        text = supported_language.normalize_notation(text)
    text_lines = [
        line for line in text.split("\n") if has_content(line) and not line.startswith("```")
    ]
    if sum("\t" in line.strip() for line in text_lines) > max(len(text_lines) / 3, 1):
        word_list = columns.parse_table([_truncate_cells(line) for line in text_lines])
    else:
        word_list = lines.parse_lines(text_lines)
    entries, skipped_lines = [], list(word_list.skipped_lines)
    for raw_entry in word_list.entries:
        if (entry := _normalize_entry(raw_entry)).phrase:
            entries.append(entry)
        elif entry.translation:
            skipped_lines.append(entry.translation)
    entries = _orient_entries(entries, language)
    if "\t" in text or any(entry.translation for entry in entries):
        entries = _merge_duplicates(entries)
    return replace(
        word_list,
        entries=tuple(entries),
        language=_get_main_language(entries),
        skipped_lines=tuple(dict.fromkeys(skipped_lines)),
    )


def _has_malformed_entries(entries: list[ListEntry]) -> bool:
    """Return whether many phrases are prose, mix languages or contain column separators."""
    sample = entries[: tables.SAMPLE_ROW_COUNT]
    language = _get_main_language(sample)
    implausible_count = sum(
        len(words := entry.phrase.split()) > _MAX_PLAUSIBLE_WORDS
        or bool(re.search(r"[:|<{]|\w[,;]\w", entry.phrase))
        # Mojibake: text decoded with a wrong encoding.
        or bool(re.search("[À-ÿ]{3}", entry.phrase + entry.translation))
        or not {*map(detect_script_language, words)} <= {language, ""}
        for entry in sample
    )
    # Text decoded with a wrong encoding has no dictionary words.
    has_known_words = any(has_only_known_words(entry.phrase) for entry in sample)
    return implausible_count > len(sample) / 4 or not has_known_words


def _truncate_cells(line: str) -> str:
    return "\t".join(cell[:_MAX_CELL_LENGTH] for cell in line.split("\t"))


def _normalize_entry(entry: ListEntry) -> ListEntry:
    phrase, part_of_speech = notes.extract_part_of_speech(entry.phrase)
    translation, translation_part_of_speech = notes.extract_part_of_speech(entry.translation)
    phrase, gloss = _split_gloss(clean_phrase(" ".join(phrase.split())))
    translation = clean_phrase(" ".join(translation.split())) or gloss
    return ListEntry(phrase, translation, part_of_speech or translation_part_of_speech)


def _split_gloss(phrase: str) -> tuple[str, str]:
    """Split "bank (of a river)". An optional word, as in "depend (on)", stays in the phrase."""
    match = _GLOSS_PATTERN.search(phrase) if len(phrase) <= MAX_PHRASE_LENGTH else None
    if not match or not (code := detect_script_language(phrase[: match.start()])):
        return phrase, ""
    if match[1].istitle() or "(" not in languages.get_language(code).to_plain_text(phrase):
        return phrase, ""
    return _GLOSS_PATTERN.sub("", phrase), match[1]


def _orient_entries(entries: list[ListEntry], language: str) -> list[ListEntry]:
    """Swap the sides of the entries whose translation is in the list's language."""
    main_language = _get_main_language(entries)
    translated_count = sum(
        detect_script_language(entry.translation) == language != main_language for entry in entries
    )
    target = language if language and translated_count > len(entries) / 2 else main_language

    def is_reversed(entry: ListEntry) -> bool:
        source = detect_script_language(entry.phrase)
        return source not in ("", target) and detect_script_language(entry.translation) == target

    return [
        lines.swap_entry_sides(entry) if target and is_reversed(entry) else entry
        for entry in entries
    ]


def _merge_duplicates(entries: Iterable[ListEntry]) -> list[ListEntry]:
    """Merge the entries of one phrase, such as a noun and a verb, or a card and its reverse."""
    groups: dict[str, list[ListEntry]] = {}
    for entry in entries:
        groups.setdefault(entry.phrase, []).append(entry)
    return [
        ListEntry(
            phrase,
            ", ".join(dict.fromkeys(entry.translation for entry in group if entry.translation)),
            group[0].part_of_speech if len({entry.part_of_speech for entry in group}) == 1 else "",
        )
        for phrase, group in groups.items()
    ]


def _get_main_language(entries: list[ListEntry]) -> str:
    sample = entries[: tables.SAMPLE_ROW_COUNT]
    counts = Counter(filter(None, (detect_script_language(entry.phrase) for entry in sample)))
    return max(counts, key=counts.__getitem__, default="")
