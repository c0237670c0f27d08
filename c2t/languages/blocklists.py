"""Per-language blocklists for the content filters in `c2t.safety`."""

from dataclasses import dataclass

from c2t.languages.keyword_pattern import KeywordPattern


@dataclass(frozen=True, kw_only=True)
class Blocklists:
    obscene: KeywordPattern
    """Obscenities and slurs."""
    unsafe: KeywordPattern
    """Sex, self-harm, cruelty, gore, drugs and hate. Blocked in output unless in the request."""
    violent: KeywordPattern
    """Violent or frightening terms, additionally blocked for the bedtime style."""
    ambiguous_prefixes: KeywordPattern
    """Blocked words that are prefixes of safe words, and so are checked only at a word boundary."""
    allowlisted: KeywordPattern
    """Words and expressions inside which a blocklist match is ignored."""
    numerals: KeywordPattern
    """Number words from two, weekdays and months. A `news` story may not introduce them."""
    homoglyphs: dict[int, int]
    """A `str.translate` table from homoglyphs and leetspeak to the language's letters."""

    unsafe_request_rules: tuple[tuple[KeywordPattern, ...], ...]
    """Rules. A request is rejected if it matches a distinct term from every pattern of one rule."""
    unsafe_subjects: KeywordPattern
    """Terms that are rejected in a subject or revision request, but allowed in a phrase list."""
    educational_markers: KeywordPattern
    """Markers of an educational context, which disable the rules that have several patterns."""
