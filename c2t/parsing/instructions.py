"""Parses natural-language instructions: "write a funny story with the words banana, trombone"."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from c2t import languages
from c2t.languages import Language
from c2t.languages.keyword_pattern import KeywordPattern, find_first_match
from c2t.languages.request_keywords import RequestKeywords
from c2t.languages.text import WORD, has_sentence_end
from c2t.parsing.inline_lists import (
    STRIP_CHARACTERS,
    ListSplit,
    split_inline_list,
    split_instruction_sentences,
    strip_sign_off,
)
from c2t.parsing.length import UNSPECIFIED_LENGTH, StoryLength, extract_length
from c2t.parsing.lessons import find_lesson_requests
from c2t.parsing.list_detection import detect_list
from c2t.parsing.lists.lines import is_list_entry
from c2t.parsing.results import LONGER_LENGTH_FACTOR, SHORTER_LENGTH_FACTOR
from c2t.parsing.storyline import BULLET_PATTERN, strip_quotes

_MASKED_ITEMS = "item1\nitem2"
_MAX_MODIFIERS = 5
_MAX_ORDER_LINES = 4
_MAX_COURTESY_LENGTH = 80  # Maximum length of a courtesy phrase, in characters.
_MAX_PREAMBLE_SENTENCES = 5


@dataclass(frozen=True, slots=True)
class Instruction:
    prompt: str = ""
    subject: str = ""
    phrase_list_text: str = ""
    wish: str = ""
    style: str = ""
    length_factor: float = 1.0
    length: StoryLength = UNSPECIFIED_LENGTH
    language: str = ""
    """The language code that the instruction requests, or "" if it names none."""
    source_language: str = ""
    is_certain: bool = True
    lesson_options: dict[str, Any] = field(default_factory=dict)
    is_ordered: bool = False
    """Whether the instruction asks for the phrases in their given order."""


class _InstructionHead(NamedTuple):
    """The span of "funny story" in "write me a funny story". `end` is 0 if no genre matched."""

    start: int
    end: int
    has_verb: bool


def parse_instruction(text: str) -> Instruction | None:
    """Parse `text` as an instruction, or return None if it can only be a story prompt."""
    instruction = _parse_in_any_language(text)
    detected_list = detect_list(text) if instruction and text.count("\n") > 1 else None
    if not detected_list:
        return instruction
    head, items = detected_list.prompt, detected_list.phrase_list_text.split("\n")
    if not head and _is_parallel_item(items):
        return None
    if not head and _is_instruction_line(items[0]):
        head = items.pop(0)
    if any(map(_is_instruction_line, (*items[:2], *items[-2:]))):
        return instruction
    # An item such as "contain" or "essay" is not a keyword, so the items are masked.
    if not head or not (masked := _parse_in_any_language(f"{head}\n{_MASKED_ITEMS}")):
        return None
    if not masked.phrase_list_text.endswith(_MASKED_ITEMS):
        return instruction
    inline_items = masked.phrase_list_text.removesuffix(_MASKED_ITEMS)
    return replace(masked, phrase_list_text=inline_items + "\n".join(items))


def _is_parallel_item(items: list[str]) -> bool:
    """Return whether the first item has the form of the others: "tell a story", "take a photo"."""
    words, *other_items = (item.lower().split() for item in items)
    for language in languages.get_supported_languages():
        articles, index = language.request_keywords.articles, len(words) - 2
        if 0 <= index <= 1 and words[0] != language.lesson_keywords.default_order.split()[0]:
            flags = [
                len(item) == len(words) and articles.fullmatch(item[index])
                for item in (words, *other_items)
            ]
            if flags[0] and sum(map(bool, flags)) > len(items) / 2:
                return True
    return False


def _is_instruction_line(line: str) -> bool:
    """Return whether `line`, which has the shape of a list item, is a part of an instruction."""
    if len(line.split()) < 2 or BULLET_PATTERN.match(line) or is_list_entry(line):
        return False
    return bool(_parse_in_any_language(f"{line}\n{_MASKED_ITEMS}"))


def _parse_in_any_language(text: str) -> Instruction | None:
    is_ordered = any(
        language.list_keywords.ordered_markers.search(text.partition("\n")[0])
        for language in languages.get_supported_languages()
    )
    for language in languages.get_supported_languages():
        for lesson in find_lesson_requests(text, language):
            if instruction := _parse_lesson_instruction(lesson.text, language):
                return replace(
                    instruction,
                    source_language=language.code,
                    lesson_options=lesson.options,
                    is_ordered=is_ordered,
                )
    for language in languages.get_supported_languages():
        if instruction := _InstructionParser(language).parse(text):
            return replace(instruction, source_language=language.code, is_ordered=is_ordered)
    return None


def parse_unstructured_instruction(text: str, language: Language) -> Instruction:
    """Parse `text`, which is known to be an instruction, without requiring a verb or a genre."""
    text, options = next(find_lesson_requests(text, language), (text, {}))
    instruction = _InstructionParser(language).parse_unstructured(text)
    return replace(instruction, source_language=language.code, lesson_options=options)


def _parse_lesson_instruction(text: str, language: Language) -> Instruction | None:
    """Parse a lesson's instruction from the first line alone, unless a list marker is near."""
    parser, (order, *lines) = _InstructionParser(language), text.split("\n")
    leading_text = "\n".join(text.split("\n")[:_MAX_ORDER_LINES])
    if len(lines) < 2 or language.request_keywords.list_markers.search(leading_text):
        return parser.parse(text)
    instruction = parser.parse(order.rstrip(": "))
    if not instruction or instruction.phrase_list_text:
        return parser.parse(text)
    return replace(instruction, phrase_list_text="\n".join(lines).strip("\n"))


def detect_style(text: str, keywords: RequestKeywords) -> str:
    return next((style for style, pattern in keywords.styles.items() if pattern.search(text)), "")


class _InstructionParser:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._keywords = keywords = language.request_keywords
        self._modifier_patterns = (
            *keywords.language_markers.values(),
            *keywords.styles.values(),
            keywords.word_counts,
            keywords.durations,
            keywords.short,
            keywords.long,
        )

    def parse(self, text: str) -> Instruction | None:
        if continuation_match := self._keywords.continuations.match(
            stripped_text := self._strip_politeness_phrases(text)
        ):
            prompt, phrase_list_text, _ = self._split_list(
                stripped_text[continuation_match.end() :].lstrip(STRIP_CHARACTERS)
            )
            return Instruction(
                prompt=strip_quotes(prompt.strip()), phrase_list_text=phrase_list_text
            )
        instruction = self._parse_leading_instruction(text) or self._parse_after_preamble(text)
        if (
            instruction
            and not instruction.phrase_list_text
            and self._keywords.dialogue_tags.search(text)
        ):
            return (
                replace(instruction, is_certain=False)
                if instruction.subject and text[-1] != "."
                else None
            )
        return instruction

    def parse_unstructured(self, text: str) -> Instruction:
        rest, phrase_list_text, after = self._split_list(self._strip_politeness_phrases(text))
        return replace(self._parse_attributes("", rest, after), phrase_list_text=phrase_list_text)

    def _parse_leading_instruction(self, text: str) -> Instruction | None:
        keywords, text = self._keywords, self._strip_politeness_phrases(text)
        start, end, has_verb = self._parse_head(text)
        # No genre matched, as in "Write about a cat" or "make up anything with the words…".
        if not end:
            subject_marker = keywords.bare_subject_markers.match(text, start)
            if not has_verb or not (subject_marker or keywords.list_markers.search(text)):
                return None
            end = start
        rest, phrase_list_text, after = self._split_list(text[end:])
        rest, prompt = _split_at_marker(rest, keywords.opening_markers)
        # The genre is a label, followed by an opening or a subject: "news story: The council met."
        if rest.startswith(":") and not prompt and (content := rest[1:].strip()):
            is_opening = content[0].isupper() and has_sentence_end(content)
            return replace(
                self._parse_attributes(text[start:end], "", after),
                prompt=content if is_opening else "",
                subject="" if is_opening else content,
                phrase_list_text=phrase_list_text,
            )
        after, trailing_prompt = _split_at_marker(after, keywords.opening_markers)
        rest, *later_sentences = split_instruction_sentences(rest, self._language)
        instruction = self._parse_attributes(
            text[start:end], rest, " ".join([*later_sentences, after])
        )
        instruction = replace(
            instruction,
            prompt=strip_quotes((prompt or trailing_prompt).strip()),
            phrase_list_text=phrase_list_text,
        )
        if phrase_list_text or instruction.prompt:
            return instruction
        # A function word is not a subject, as in "Tell me about it".
        if instruction.subject.lower() in self._language.function_words:
            return None
        if has_verb:
            return instruction
        # Without a verb, "A story about a dragon went round the village." may be a prompt.
        is_sentence = text.rstrip()[-1] in ".!…"
        if not instruction.subject and (is_sentence or self._has_extra_content(rest)):
            return None
        if is_sentence and self._has_extra_content(
            _split_at_marker(rest, keywords.subject_markers)[0]
        ):
            return None
        is_narration = is_sentence and keywords.narrative_verbs.search(
            _split_at_marker(rest, keywords.relative_pronouns)[0]
        )
        return replace(instruction, is_certain=not is_narration and not later_sentences)

    def _parse_after_preamble(self, text: str) -> Instruction | None:
        """Parse an instruction or list that follows other text: "It rained. Use the words a, b"."""
        keywords = self._keywords
        if not (marker := keywords.list_markers.search(text)):
            return None
        before = text[: marker.start()].rstrip(" \t")
        offset = 0
        for sentence in split_instruction_sentences(before, self._language)[:-1][
            :_MAX_PREAMBLE_SENTENCES
        ]:
            offset = text.index(sentence, offset) + len(sentence)
            if instruction := self._parse_leading_instruction(text[offset:].lstrip()):
                return replace(instruction, wish=f"{text[:offset]} {instruction.wish}".strip())
        if before and before[-1] not in '.!?…\n»”"':
            return None
        _, phrase_list_text, after = self._split_list(text[marker.start() :])
        if instruction := self._parse_leading_instruction(after):
            return replace(instruction, prompt=before.strip(), phrase_list_text=phrase_list_text)
        # Narration can contain a list marker: "With these words, the king left, and nobody saw him
        # again."
        can_be_narration = text.endswith(".") and not re.match(r" ?[:\n]", text[marker.end() :])
        if not re.search("[,;\n]", phrase_list_text) or (
            can_be_narration and keywords.narrative_verbs.search(phrase_list_text)
        ):
            return None
        instruction = self._parse_attributes("", "", after)
        return replace(
            instruction,
            prompt=before.strip(),
            phrase_list_text=phrase_list_text,
            is_certain=not can_be_narration,
        )

    def _strip_politeness_phrases(self, text: str) -> str:
        keywords, rest = self._keywords, text
        skipped_patterns = (
            keywords.polite_prefixes,
            keywords.small_talk["greeting"],
            keywords.fillers,
        )
        while len(text) - len(rest) < _MAX_COURTESY_LENGTH and not self._parse_head(rest).end:
            if not (match := find_first_match(skipped_patterns, rest)):
                break
            rest = rest[_find_next_word(rest, match) :]
        return rest

    def _parse_head(self, text: str) -> _InstructionHead:
        keywords = self._keywords
        verb = keywords.verbs.match(text)
        offset = _find_next_word(text, verb) if verb else 0
        while verb and (courtesy := keywords.polite_prefixes.match(text, offset)):
            offset = _find_next_word(text, courtesy)
        article = keywords.articles.match(text, offset)
        start = offset = _find_next_word(text, article) if article else offset
        end = 0
        for _ in range(_MAX_MODIFIERS + 1):
            if match := keywords.genres.match(text, offset):
                end = match.end()
            elif end or find_first_match(
                (keywords.subject_markers, keywords.list_markers), text, offset
            ):
                break
            elif not (
                match := find_first_match(
                    (*self._modifier_patterns, keywords.modifiers), text, offset
                )
            ):
                match = WORD.match(text, offset) if verb or article else None
                if not match or match[0].lower() in self._language.function_words:
                    break
            offset = _find_next_word(text, match, " ,-")
        return _InstructionHead(start, end, bool(verb))

    def _split_list(self, text: str) -> ListSplit:
        def is_instruction_start(tail: str) -> bool:
            head = self._parse_head(self._strip_politeness_phrases(tail[:200]))
            return head.has_verb and bool(head.end)

        return split_inline_list(text, self._language, is_instruction_start)

    def _parse_attributes(self, head: str, rest: str, after: str) -> Instruction:
        """Parse the subject, style, length and language from the text around the phrase list.

        For example, `head` is "a funny story", `rest` is "for my son about a cat", and `after` is
        "Keep it short".
        """
        keywords = self._keywords
        full_text = f"{head} {rest} {after}"
        language_codes = [
            code for code, pattern in keywords.language_markers.items() if pattern.search(full_text)
        ]
        for pattern in keywords.language_markers.values():
            rest = pattern.remove(rest)
        length, (head, rest, after) = extract_length([head, rest, after], keywords)
        rest, subject = _split_at_marker(rest, keywords.subject_markers)
        if not subject:
            after, subject = _split_at_marker(after, keywords.trailing_subject_markers)
        subject = strip_sign_off(subject, keywords)
        # A style keyword counts only at the end of the subject: "for bedtime", not "a funny hat".
        for match in (m for pattern in keywords.styles.values() for m in pattern.findall(subject)):
            if (
                match.end() == len(subject)
                and " " in match[0]
                and " " in subject[: match.start() - 1]
            ):
                subject, after = (
                    subject[: match.start()].strip(STRIP_CHARACTERS),
                    f"{match[0]} {after}",
                )
        non_subject_text = f"{head} {rest} {after}"
        extra_texts = (
            strip_sign_off(part, keywords)
            for part in (f"{head} {rest.strip(STRIP_CHARACTERS)}", after)
        )
        long_match, short_match = (
            keywords.long.search(non_subject_text),
            keywords.short.search(non_subject_text),
        )
        if long_match and keywords.negations.search(
            " ".join(non_subject_text[: long_match.start()].split()[-2:])
        ):
            long_match = None  # The length keyword is negated: "not too long".
        return Instruction(
            subject=subject,
            wish=". ".join(filter(self._has_extra_content, extra_texts)),
            style=detect_style(non_subject_text, keywords),
            length_factor=LONGER_LENGTH_FACTOR
            if long_match
            else SHORTER_LENGTH_FACTOR
            if short_match
            else 1,
            length=length,
            language=language_codes[0] if language_codes else "",
        )

    def _has_extra_content(self, text: str) -> bool:
        """Return whether `text` has words other than style, length and language keywords."""
        keywords = self._keywords
        for pattern in (
            *self._modifier_patterns,
            keywords.genres,
            keywords.polite_prefixes,
            keywords.fillers,
        ):
            text = pattern.remove(text)
        return bool(WORD.search(text))


def _split_at_marker(text: str, markers: KeywordPattern) -> tuple[str, str]:
    """Split `text` at the first match of `markers`. A captured marker stays in the suffix."""
    if not (match := markers.search(text)):
        return text, ""
    suffix_start = match.start() if match.lastindex else match.end()
    return text[: match.start()], text[suffix_start:].lstrip(" :").rstrip(" ,")


def _find_next_word(text: str, match: re.Match[str], separators: str = " \t\n,!.)") -> int:
    """Return the offset of the first word after `match`."""
    return len(text) - len(text[match.end() :].lstrip(separators))
