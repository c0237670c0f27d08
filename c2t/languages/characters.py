"""Finds and renames the characters of a story, and extracts notes about them."""

import re

from c2t.languages.base import Language
from c2t.languages.text import WORD, normalize_for_matching

_CAPITALIZED_WORD = re.compile(r"(?<![\w'’])([^\W\d_a-zа-яё][^\W\d_]+)(?=(['’]s)?(?: (\w+))?)")
_MAX_NAME_COUNT = 8
_MAX_SCANNED_LENGTH = 6000  # Characters scanned for names, to bound the run time.
_CONTEXT_LENGTH = 40


def find_character_names(text: str, language: Language) -> list[str]:
    """Return the dictionary forms of the character names in `text`, in order of appearance."""
    text = text[:_MAX_SCANNED_LENGTH]
    words = set(WORD.findall(text))
    names: list[str] = []
    for match in _CAPITALIZED_WORD.finditer(text):
        word, next_word = match[1], "'s" if match[2] else match[3] or ""
        if not word.istitle() or word.lower() in words or word in names:
            continue
        before = text[max(0, match.start() - _CONTEXT_LENGTH) : match.start()]
        if language.is_character_name(word, before, next_word):
            name = language.get_base_name(word, text)
            names += [] if name in names else [name]
        if len(names) == _MAX_NAME_COUNT:
            break
    return names


def has_name(text: str, name: str, language: Language, *, ignore_case: bool = False) -> bool:
    """Return whether `text` contains any form of `name` as a whole word."""
    return bool(_build_name_pattern(name, language, ignore_case=ignore_case).search(text))


def mentions_character(text: str, story_text: str, language: Language) -> bool:
    """Return whether `text` contains the name of a character of `story_text`."""
    return bool(text) and any(
        has_name(text, name, language, ignore_case=True)
        for name in find_character_names(story_text, language)
    )


def replace_name(text: str, old_name: str, new_name: str, language: Language) -> str:
    """Return `text` with each form of `old_name` replaced by the same form of `new_name`."""
    old_forms, new_forms = language.get_name_forms(old_name), language.get_name_forms(new_name)

    def inflect_new_name(match: re.Match[str]) -> str:
        cases = [
            case
            for case, form in old_forms.items()
            if normalize_for_matching(form) == normalize_for_matching(match[0])
        ]
        before = text[max(0, match.start() - _CONTEXT_LENGTH) : match.start()]
        return new_forms[language.select_case(cases, before)] if cases else match[0]

    return _build_name_pattern(old_name, language).sub(inflect_new_name, text)


def extract_notes(text: str, language: Language, max_length: int) -> str:
    """Return the first sentence of `text`, and the sentences that introduce its characters."""
    text = text[:_MAX_SCANNED_LENGTH]
    sentences = [
        " ".join(text[start:end].split()) for start, end in language.find_sentence_spans(text)
    ]
    introductions = {
        next((sentence for sentence in sentences if has_name(sentence, name, language)), "")
        for name in find_character_names(text, language)
    }
    notes = sentences[0][:max_length] if sentences else ""
    for sentence in dict.fromkeys(sentences[1:]):
        if sentence in introductions and len(notes) + len(sentence) < max_length:
            notes += " " + sentence
    return notes


def _build_name_pattern(
    name: str, language: Language, *, ignore_case: bool = False
) -> re.Pattern[str]:
    forms = (
        re.sub("[её]", "[её]", re.escape(form)) for form in language.get_name_forms(name).values()
    )
    return re.compile(rf"\b(?:{'|'.join(forms)})\b", re.IGNORECASE if ignore_case else 0)
