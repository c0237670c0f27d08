"""Per-language keywords of a request for a lesson. The parser is `c2t.parsing.lessons`."""

from dataclasses import dataclass

from c2t.languages.keyword_pattern import KeywordPattern


@dataclass(frozen=True, kw_only=True)
class LessonKeywords:
    """Lesson keyword patterns. A match includes its connectors, as in "and 5 questions"."""

    default_order: str
    """A verb and a genre that parse as an instruction: "write a text"."""
    genres: KeywordPattern
    """Names of teaching texts, which are replaced with the genre of `default_order`."""
    lesson_orders: KeywordPattern
    """Instructions that imply both a gap-fill and questions: "make a worksheet"."""
    audiences: KeywordPattern
    """Words that describe the audience or the list, and are removed from the instruction."""
    levels: KeywordPattern
    level_names: dict[str, KeywordPattern]
    """Names by level, for a match of `levels` that has no code. The first match is selected."""
    gap_fills: KeywordPattern
    questions: KeywordPattern
    numerals: dict[str, int]
