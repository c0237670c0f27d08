"""Extracts the arguments of a known intent from its message."""

import re
from typing import NamedTuple

from c2t import languages
from c2t.languages import Language, characters
from c2t.languages.keyword_pattern import find_first_match
from c2t.languages.text import WORD
from c2t.parsing.inline_lists import STRIP_CHARACTERS, split_inline_list
from c2t.parsing.storyline import PIPE_PATTERN, strip_quotes

_QUOTED_TEXT = re.compile(r'[«"“„]([^«»"“”„]+)[»"”“]')
_NAME_PAIR = re.compile(r"([\w'’ -]+?) ?(?:→|➡\ufe0f?|[-–—=]+>|=| [-–—] ) ?(\w[\w'’ -]*)")
_MAX_COMMAND_WORDS = 12
_MAX_NAME_LENGTH = 40


class Direction(NamedTuple):
    text: str = ""
    phrase_list_text: str = ""


class NameChange(NamedTuple):
    old_name: str
    new_name: str


def parse_direction(text: str) -> Direction:
    """Parse a request for the next part or the ending, without its leading command.

    "finish it, and reveal that Ben lied" has the direction "Ben lied".
    """
    language = languages.get_language(languages.detect_language(text, "en"))
    keywords = language.request_keywords
    text, *after_pipe = PIPE_PATTERN.split(text, maxsplit=1)
    phrase_list_text = "".join(after_pipe)
    if not after_pipe and keywords.list_markers.search(text):
        text, phrase_list_text, _ = split_inline_list(text, language, lambda _: False)
    patterns = (
        keywords.commands["finish"],
        keywords.continue_keywords,
        keywords.direction_prefixes,
        keywords.small_talk["remark"],
    )
    for _ in range(_MAX_COMMAND_WORDS):
        # Commas are masked, so that a prefix matches across them: «окажется, что».
        masked_text = text.replace(",", " ")
        if not (match := find_first_match(patterns, masked_text)):
            break
        text = text[match.end() :].lstrip(STRIP_CHARACTERS + ".!?")
    head, colon, tail = text.partition(":")
    text = tail if colon and not _has_content(head, language) else text
    return Direction(text.strip() if _has_content(text, language) else "", phrase_list_text.strip())


def parse_title(text: str) -> str:
    """Return the title that the message `text` requests, or "" if it contains none."""
    if match := _QUOTED_TEXT.search(text):
        return match[1].strip()
    if title := text.partition(":")[2].strip():
        return strip_quotes(title)
    words = list(WORD.finditer(text))[1:]
    start = next((word.start() for word in words if word[0].istitle() and word[0] != "I"), None)
    return "" if start is None else text[start:].rstrip(".?")


def parse_name_change(text: str, story_text: str, language_code: str) -> NameChange | None:
    """Return the change of a name in `story_text` that `text` requests, or None if unclear."""
    language = languages.get_language(language_code)

    def is_in_story(word: str) -> bool:
        name = language.get_base_name(word, story_text)
        return characters.has_name(story_text, name, language)

    if match := _NAME_PAIR.fullmatch(text.rstrip(".")):
        old_name, new_name = (name[0].upper() + name[1:] for name in match.groups())
        old_names, new_names = [old_name] if is_in_story(old_name) else [], [new_name]
    else:
        words = [re.sub("['’]s$", "", word) for word in WORD.findall(text)[:_MAX_COMMAND_WORDS]]
        capitalized = [word for word in words[1:] if word.istitle() and len(word) > 1]
        old_names = [
            name
            for name in characters.find_character_names(story_text, language)
            if characters.has_name(text, name, language, ignore_case=True)
        ] or list(filter(is_in_story, capitalized))
        new_names = [
            language.get_base_name(word, "") for word in capitalized if not is_in_story(word)
        ]
    if len(old_names) != 1 or len(new_names) != 1 or len(new_names[0]) > _MAX_NAME_LENGTH:
        return None
    return NameChange(language.get_base_name(old_names[0], story_text), new_names[0])


def _has_content(text: str, language: Language) -> bool:
    """Return whether `text` has words other than those of a plain request for the next part."""
    keywords = language.request_keywords
    for pattern in (keywords.part_request_words, keywords.meta_words, keywords.fillers):
        text = pattern.remove(text)
    return bool(set(WORD.findall(text.lower())) - language.function_words)
