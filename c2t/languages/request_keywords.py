"""Per-language keywords for request parsing. The parser is in `c2t.parsing`."""

from collections.abc import Callable
from dataclasses import dataclass

from c2t.languages.keyword_pattern import KeywordPattern


@dataclass(frozen=True, kw_only=True)
class RequestKeywords:
    script: str
    """The letters of the language's script, as the contents of a regex character class."""
    alphabet: str
    """The lowercase letters of the language's alphabet, a subset of `script`."""
    is_word: Callable[[str], bool]
    """Returns whether a normalized word is in the language's dictionary."""

    # Instruction: "please | write me | a | funny | story | about a cat | with the words a, b".
    polite_prefixes: KeywordPattern
    verbs: KeywordPattern
    articles: KeywordPattern
    modifiers: KeywordPattern
    """Modifiers that may precede the genre, excluding style and length keywords."""
    genres: KeywordPattern
    subject_markers: KeywordPattern
    """Words that start a subject. A captured one stays in the subject, as «про» in «про кота»."""
    bare_subject_markers: KeywordPattern
    """Subject markers that may directly follow the verb, without a genre."""
    trailing_subject_markers: KeywordPattern
    """Subject markers that may follow a phrase list, because phrases rarely contain them."""
    list_markers: KeywordPattern
    weak_list_markers: KeywordPattern
    """List markers that apply only if an unambiguous list follows."""
    opening_markers: KeywordPattern
    continuations: KeywordPattern
    """Keywords that request a continuation of the text after them."""
    plural_markers: KeywordPattern
    """Words in a list marker that imply more than one phrase."""
    conjunctions: KeywordPattern
    audiences: KeywordPattern
    polite_suffixes: KeywordPattern
    styles: dict[str, KeywordPattern]
    """Keywords by style. The first style that matches is selected."""
    long: KeywordPattern
    short: KeywordPattern
    word_counts: KeywordPattern
    """Matches a length in words. A capture group contains the number."""
    durations: KeywordPattern
    """Matches a reading time in minutes. A capture group contains the number, if there is one."""
    numerals: dict[str, int]
    """The value of each number that `durations` can capture as a word."""
    word_units: tuple[str, ...]
    minute_units: tuple[str, ...]
    language_markers: dict[str, KeywordPattern]
    dialogue_tags: KeywordPattern
    """Dialogue tags, which attribute a text to a character instead of the user."""
    narrative_verbs: KeywordPattern
    """Verbs that classify a line as narrative instead of a title or an instruction."""
    relative_pronouns: KeywordPattern
    """Words that start a relative clause in a subject. That clause's verb is not narrative."""

    small_talk: dict[str, KeywordPattern]
    """Keywords by small talk category. The first category that matches is selected."""
    bot_topics: KeywordPattern
    """Keywords that classify any other short question as a question about the bot."""
    fillers: KeywordPattern
    """Words that are ignored around small talk and revision requests."""

    commands: dict[str, KeywordPattern]
    """By intent, the words that name a button's action, such as "undo" or "finish it"."""
    meta_words: KeywordPattern
    """Words that classify a sentence as a request about a story instead of story text."""
    part_request_words: KeywordPattern
    """Words that request the next part or the ending without specifying its content."""
    direction_prefixes: KeywordPattern
    """Words between a command and its `direction`, as in "finish it, and reveal that"."""

    # Keywords for revision requests, which are replies to a story.
    longer: KeywordPattern
    shorter: KeywordPattern
    continue_keywords: KeywordPattern
    genre_prefixes: KeywordPattern
    """Words that precede a style name: "as a", «в жанре»."""
    style_change_patterns: KeywordPattern
    """Patterns that attribute a style keyword in a long request to the story, not a character."""
    length_change_patterns: KeywordPattern
    """Patterns that attribute a length keyword in a long request to the story."""
    negations: KeywordPattern
