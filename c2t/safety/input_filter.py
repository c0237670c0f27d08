"""Blocklist filters for user input: story requests, and phrases that the bot would echo."""

import re
import unicodedata
from typing import TYPE_CHECKING

from c2t import languages
from c2t.errors import Refusal
from c2t.languages import Language
from c2t.languages.keyword_pattern import KeywordPattern
from c2t.languages.text import SENTENCE_TERMINATORS, normalize_for_matching, strip_stress
from c2t.safety.output_filter import is_allowlisted

if TYPE_CHECKING:
    from c2t.parsing.storyline import Storyline

_SENTENCE_BREAK = re.compile(rf"(?<=[{SENTENCE_TERMINATORS}])\s+")
_SPACED_LETTERS = re.compile(r"(?<!\w)[^\W\d_](?:[ .*_-][^\W\d_](?![^\W_])){2,}")
_REPEATED_LETTER = re.compile(r"([^\W\d])\1{2,}")
_WORD_WITH_SYMBOLS = re.compile(r"[\w@$]+(?:![\w@$]+)*")


def check_request_safety(storyline: "Storyline") -> None:
    """Raise `Refusal` if `storyline` requests sexual content, hate or instructions for harm."""
    instructions = "; ".join(
        [storyline.subject, storyline.wish, storyline.direction, storyline.notes]
    )
    *sentences, last = _SENTENCE_BREAK.split(storyline.prompt)
    # The terms of a multi-pattern rule must occur in the same segment.
    segments = [*sentences, "; ".join([instructions, last, *storyline.phrases])]
    for language in languages.get_supported_languages():
        subject_matches = _find_blocked_terms(
            language.blocklists.unsafe_subjects, _deobfuscate_text(instructions, language)
        )
        if subject_matches or any(_is_unsafe(segment, language) for segment in segments):
            raise Refusal("unfit-request")


def is_safe_phrase(text: str) -> bool:
    """Return whether `text` passes the request filter as the only phrase of a request."""
    return not any(_is_unsafe(text, language) for language in languages.get_supported_languages())


def is_obscene(text: str) -> bool:
    """Return whether `text` has an obscenity or slur of any supported language, even obfuscated."""
    return any(
        _find_blocked_terms(language.blocklists.obscene, _deobfuscate_text(spelling, language))
        for language in languages.get_supported_languages()
        for spelling in {
            text,
            _REPEATED_LETTER.sub(r"\1", text),
            _REPEATED_LETTER.sub(r"\1\1", text),
        }
    )


def _is_unsafe(text: str, language: Language) -> bool:
    blocklists = language.blocklists
    text = _deobfuscate_text(text, language)
    for first_pattern, *other_patterns in blocklists.unsafe_request_rules:
        if first_matches := _find_blocked_terms(first_pattern, text):
            match_sets = [
                first_matches,
                *(_find_blocked_terms(pattern, text) for pattern in other_patterns),
            ]
            is_rule_matched = all(match_sets) and len(set().union(*match_sets)) >= len(match_sets)
            if is_rule_matched and not (
                other_patterns and blocklists.educational_markers.search(text)
            ):
                return True
    return False


def _find_blocked_terms(pattern: KeywordPattern, text: str) -> set[str]:
    return {match[0] for match in pattern.findall(text) if not is_allowlisted(match, text)}


def _deobfuscate_text(text: str, language: Language) -> str:
    """Normalize `text`, join spaced letters ("s e x") and replace homoglyphs ("sh1t")."""
    text = strip_stress(normalize_for_matching(unicodedata.normalize("NFKC", text)))
    text = "".join(char for char in text if unicodedata.category(char) != "Cf")
    text = _SPACED_LETTERS.sub(lambda letters: letters[0][::2], text)
    alphabet = set(language.request_keywords.alphabet)

    def replace_homoglyphs(word: re.Match[str]) -> str:
        has_alphabet_letter = not alphabet.isdisjoint(word[0])
        return word[0].translate(language.blocklists.homoglyphs) if has_alphabet_letter else word[0]

    return _WORD_WITH_SYMBOLS.sub(replace_homoglyphs, text)
