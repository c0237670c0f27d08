"""Extracts an inline phrase list, which follows a marker like "with the words" and has no `|`."""

import re
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from c2t.languages import Language
from c2t.languages.request_keywords import RequestKeywords
from c2t.languages.text import WORD
from c2t.parsing.storyline import COMMA_PATTERN

STRIP_CHARACTERS = " \t\n,.:;!?—–-"
_QUOTED_PATTERN = re.compile(
    r'"([^"\n]+)"|«([^»\n]+)»|“([^”\n]+)”|(?<!\w)[\'‘]([^\'’\n]+)[\'’](?!\w)'
)
_SENTENCE_BREAK_PATTERN = re.compile(r"(?<=[^\W\d]{2})[.!?]+ +(?=[^\W\d])")
_MAX_ITEM_WORDS = 6
# Maximum words of a list that are scanned for the rest of the instruction.
_MAX_SCANNED_WORDS = 300


class ListSplit(NamedTuple):
    before: str
    phrase_list_text: str = ""
    after: str = ""


def split_inline_list(
    text: str, language: Language, is_instruction_start: Callable[[str], bool]
) -> ListSplit:
    keywords = language.request_keywords
    marker = keywords.list_markers.search(text)
    prompt_marker = keywords.opening_markers.search(text)
    if marker and prompt_marker and prompt_marker.start() <= marker.start() < prompt_marker.end():
        marker = keywords.list_markers.search(text, prompt_marker.end())
    if not (match := marker or _find_weak_marker(text, language)):
        return ListSplit(text)
    before, rest = text[: match.start()], text[match.end() :]
    phrase_list_text = rest.lstrip(" \t\n:—–,.")
    # The instruction may continue before the list: "with these words for my son: a, b".
    if infix_match := re.match(r"([^,;:\n]*)(?::(?=\s)|\.?(?=\n)(?<![^\W_]))", rest):
        before, phrase_list_text = f"{before} {infix_match[1]}", rest[infix_match.end() :].strip()
    if "\n" in phrase_list_text.strip():
        return ListSplit(before, phrase_list_text)
    phrase_list_text, *later_sentences = split_instruction_sentences(phrase_list_text, language)
    has_subject = bool(keywords.subject_markers.search(before))
    for separator in islice(re.finditer(r",? ", phrase_list_text), _MAX_SCANNED_WORDS):
        tail = phrase_list_text[separator.end() :]
        if (separator[0] == ", " and is_instruction_start(tail)) or _is_instruction_suffix(
            tail, keywords, has_subject
        ):
            phrase_list_text, later_sentences = (
                phrase_list_text[: separator.start()],
                [f"{tail.strip(STRIP_CHARACTERS)}.", *later_sentences],
            )
            break
    is_plural = bool(marker and keywords.plural_markers.search(marker[0]))
    phrase_list_text = _insert_separators(
        strip_sign_off(phrase_list_text, keywords), language, is_plural
    )
    return ListSplit(before, phrase_list_text, " ".join(later_sentences))


def split_instruction_sentences(text: str, language: Language) -> list[str]:
    """Split `text` into sentences, allowing lowercase starts. Shorthand like `sth.` ends none."""
    starts = [0]
    for end in _SENTENCE_BREAK_PATTERN.finditer(text):
        before = text[max(end.start() - 30, 0) : end.end()].rstrip()
        last_word = before.split()[-1].rstrip(".").lower()
        if language.is_sentence_end(before) and not language.placeholder_abbreviation.fullmatch(
            last_word
        ):
            starts.append(end.end())
    return [
        text[start:end].rstrip(" ") for start, end in zip(starts, [*starts[1:], None], strict=True)
    ]


def strip_sign_off(text: str, keywords: RequestKeywords) -> str:
    text = " ".join(text.split()).strip(STRIP_CHARACTERS)
    for match in reversed(keywords.polite_suffixes.findall(text)):
        # After a comma, a sign-off word may be the last list item: "hello, sorry, please".
        if match.end() == len(text) and not _is_politeness_phrase_list(
            text[: match.start()], keywords
        ):
            text = text[: match.start()].strip(STRIP_CHARACTERS)
    return text


def _is_politeness_phrase_list(text: str, keywords: RequestKeywords) -> bool:
    items = [item.strip() for item in COMMA_PATTERN.split(text)]
    return len(items) > 2 and any(
        pattern.fullmatch(item) for item in items for pattern in keywords.small_talk.values()
    )


def _find_weak_marker(text: str, language: Language) -> re.Match[str] | None:
    """Match a colon, a newline or "with", but only if a list clearly follows it."""
    keywords = language.request_keywords
    delimiter = re.search(r":(?=\s)|\n", text)
    for match in filter(
        None, [delimiter, *reversed(keywords.weak_list_markers.findall(text)[-3:])]
    ):
        before, rest = text[: match.end()], text[match.end() :].strip()
        if keywords.opening_markers.search(before) or keywords.subject_markers.fullmatch(
            before.strip(" ,.")
        ):
            continue
        items = re.split("[,;\n]", _insert_separators(rest, language, is_plural=False))
        has_enough_items = len(items) > (1 if match is delimiter or ";" in rest else 2)
        if has_enough_items and (
            "\n" in rest or all(len(item.split()) <= _MAX_ITEM_WORDS for item in items)
        ):
            return match
    return None


def _is_instruction_suffix(tail: str, keywords: RequestKeywords, has_subject: bool) -> bool:
    """Return whether `tail` resumes the instruction, as in "… plum about a farmer"."""
    if "," in tail or ";" in tail:
        return False
    markers = [*keywords.language_markers.values(), keywords.opening_markers, keywords.audiences]
    markers += [] if has_subject else [keywords.trailing_subject_markers]
    return any(pattern.match(tail) for pattern in markers)


def _insert_separators(phrase_list_text: str, language: Language, is_plural: bool) -> str:
    """Insert separators into a list delimited by quotes, a final "and" or only spaces."""
    conjunctions = language.request_keywords.conjunctions
    quoted = ["".join(groups) for groups in _QUOTED_PATTERN.findall(phrase_list_text)]
    if len(quoted) > 1 and not WORD.search(
        conjunctions.remove(_QUOTED_PATTERN.sub("", phrase_list_text))
    ):
        return ";".join(quoted)
    delimiter = ";" if ";" in phrase_list_text else ","
    *leading_items, last_item = (
        phrase_list_text.split(";") if delimiter == ";" else COMMA_PATTERN.split(phrase_list_text)
    )
    conjunction = conjunctions.search(last_item := last_item.strip())
    if conjunction and (
        not conjunction.start() or (delimiter == "," and (leading_items or is_plural))
    ):
        return delimiter.join(
            [*leading_items, last_item[: conjunction.start()], last_item[conjunction.end() :]]
        )
    items = phrase_list_text.split()
    are_content_words = all(
        WORD.fullmatch(item) and item.lower() not in language.function_words for item in items
    )
    return (
        ",".join(items) if is_plural and are_content_words and len(items) > 2 else phrase_list_text
    )
