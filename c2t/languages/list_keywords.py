"""Per-language keywords for word list parsing. The parser is in `c2t.parsing.lists`."""

from dataclasses import dataclass

from c2t.languages.keyword_pattern import KeywordPattern


@dataclass(frozen=True, kw_only=True)
class ListKeywords:
    headings: KeywordPattern
    opening_words: KeywordPattern
    """Words that mark a short line above a list as a story's opening instead of a title."""
    ordered_markers: KeywordPattern
    """Requests to retain the order of a list."""
    column_roles: dict[str, KeywordPattern]
    """Words in a column header, by role. A role is `part_of_speech`, `ignored`, `translation`,
    `phrase` or a language code. The first role that matches is selected."""
    parts_of_speech: dict[str, KeywordPattern]
    """Labels by part of speech. `other` has those that do not restrict a phrase's forms."""
    grammar_notes: KeywordPattern
    """Labels other than parts of speech: gender, aspect, register."""
    note_abbreviations: KeywordPattern
    """The labels that are not words, and so are recognized without parentheses."""
    cases: KeywordPattern
    """Case names, as in «верить + dat.»."""
