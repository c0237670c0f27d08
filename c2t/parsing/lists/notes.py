"""Removes dictionary notes from list entries: transcriptions, labels and inflected forms.

A part of speech is replaced by a marker character, which stays with its phrase while the line is
split. `extract_part_of_speech` then removes it.
"""

import re
from collections.abc import Sequence
from functools import cache

from c2t.languages.text import STRESS, WORD, normalize_for_matching
from c2t.parsing.lists.keywords import (
    detect_script_language,
    get_list_keywords,
    has_only_known_words,
    join_patterns,
)
from c2t.parsing.storyline import PARTS_OF_SPEECH

# Unicode noncharacters, which `normalize_input` removes from user input.
_MARKERS = dict(zip((*PARTS_OF_SPEECH, "other"), "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4", strict=True))
MARKER_PATTERN = re.compile("[\ufdd0-\ufdd4]+")

_TRANSCRIPTION_PATTERN = re.compile(
    r"(?<!\S)(?:\[[^\]\d]{1,60}\]|/[^/\s\d][^/\d]{0,60}(?<! )/(?![^\s,;:]))"
)
_PLACEHOLDER_PATTERN = re.compile(
    r"\[(?:(?:sb|sth|smb|smth|some\w+|one|\w+-(?:л|то)\w*)(?:'s)?\.?/?)+\]"
)
_PARENTHESES_PATTERN = re.compile(r" ?\(([^()]{1,80})\)")
_ENDINGS_PATTERN = re.compile(rf"(?<=[\w{STRESS}]), ?-[^\W\d][\w{STRESS}]{{0,4}}(?![\w-])")
_HOMOGRAPH_NUMBER_PATTERN = re.compile(rf"\b([^\W\d]{{3,30}})[1-3¹²³](?={MARKER_PATTERN.pattern})")
_LEVEL = r"(?:[ABC][12]|[SW][123])\b"
_MAX_NOTE_LENGTH = 60


def replace_notes_with_markers(text: str, *, is_labeled: bool = False) -> str:
    """Remove the notes from `text`, leaving a marker for each part of speech.

    `is_labeled` also accepts a label that is an ordinary word, as in "sixteen number".
    """
    text = _TRANSCRIPTION_PATTERN.sub(_replace_transcription, text)
    text = _PARENTHESES_PATTERN.sub(_replace_parentheses, text)
    text = _ENDINGS_PATTERN.sub("", _compile_case_pattern().sub("", text))
    text = _compile_label_pattern(is_labeled).sub(
        lambda match: _replace_labels(match, is_labeled), text
    )
    return _HOMOGRAPH_NUMBER_PATTERN.sub(
        lambda match: match[1] if has_only_known_words(match[1]) else match[0], text
    )


def has_labels(lines: Sequence[str]) -> bool:
    """Return whether most of `lines` carry a label without parentheses, as in "kitten n."."""
    matches = [match for line in lines if (match := _compile_label_pattern(True).search(line))]
    abbreviation_count = sum(bool(_compile_label_pattern(False).match(m[0])) for m in matches)
    has_varied_labels = len(matches) == len(lines) > 2 and len({m[0] for m in matches}) > 1
    return has_varied_labels or abbreviation_count > max(len(lines) / 2, 1)


def extract_part_of_speech(text: str) -> tuple[str, str]:
    """Return `text` without markers, and their part of speech if they name exactly one."""
    names = [name for name, marker in _MARKERS.items() if marker in text]
    is_binding = len(names) == 1 and names[0] in PARTS_OF_SPEECH
    return MARKER_PATTERN.sub("", text), names[0] if is_binding else ""


def convert_note_to_markers(text: str) -> str | None:
    """Return the markers for `text` if it consists only of labels, and otherwise None."""
    is_note = len(text) <= _MAX_NOTE_LENGTH and _compile_note_pattern().fullmatch(text)
    return _get_markers(text) if is_note else None


def _get_markers(note: str) -> str:
    # «дом (n)» marks the neuter gender, but only a noun has a gender, so the result is the same.
    return "".join(
        _MARKERS[name]
        for keywords in get_list_keywords()
        for name, pattern in keywords.parts_of_speech.items()
        if pattern.search(note)
    )


def _replace_transcription(match: re.Match[str]) -> str:
    if not match.start() or _PLACEHOLDER_PATTERN.match(match[0]):
        return match[0]
    return convert_note_to_markers(match[0][1:-1]) or ""


def _replace_parentheses(match: re.Match[str]) -> str:
    if (markers := convert_note_to_markers(match[1])) is not None:
        return markers
    previous_words = WORD.findall(match.string[max(match.start() - 30, 0) : match.start()])
    is_note = _compile_case_pattern().search(f" {match[1]}") or (
        previous_words and match[0][0] == " " and _is_form_list(match[1], previous_words[-1])
    )
    return "" if is_note else match[0]


def _is_form_list(text: str, headword: str) -> bool:
    """Return whether `text` lists forms of `headword`: "went, gone", «-ая, -ое», "pl. окна"."""
    first_word, _, rest = text.partition(" ")
    if text[0] in "-–" or (
        rest and first_word[-1] in ".:" and convert_note_to_markers(first_word) == ""
    ):
        return True
    forms = re.split(" ?[,;] ?| [-–] ", normalize_for_matching(text))
    if detect_script_language(text) != detect_script_language(headword) or " " in "".join(forms):
        return False
    headword = normalize_for_matching(headword)
    return len(forms) > 1 or (len(headword) > 3 and headword[:-1] in forms[0])


def _replace_labels(match: re.Match[str], is_labeled: bool) -> str:
    """Replace a label, unless its phrase continues: "borrow v. одолжить", but not "Roe v. Wade"."""
    before = match.string[max(match.start() - 30, 0) : match.start()]
    next_word = re.match(r" ([^\W\d]+)", match.string[match.end() : match.end() + 30])
    ends_phrase = (
        not next_word
        or (is_labeled and "." in match[0])
        or before.endswith(("-", "–", "—", "=", ":"))
        or detect_script_language(next_word[1]) != detect_script_language(before)
    )
    return _get_markers(match[0]) if ends_phrase else match[0]


@cache
def _build_label_source() -> str:
    names = "|".join(
        str(pattern)
        for keywords in get_list_keywords()
        for pattern in keywords.parts_of_speech.values()
    )
    return f"(?:{names})"


@cache
def _compile_note_pattern() -> re.Pattern[str]:
    notes = join_patterns(lambda keywords: keywords.grammar_notes)
    return re.compile(
        rf"[ (\[]*(?:(?>{_build_label_source()}|{notes})[ .,:;/&+()\[\]]*){{1,8}}", re.IGNORECASE
    )


@cache
def _compile_label_pattern(is_labeled: bool) -> re.Pattern[str]:
    """Compile the pattern for the labels after a phrase: "n., v. B2"."""
    label = abbreviation = join_patterns(lambda keywords: keywords.note_abbreviations)
    first_label = abbreviation
    if is_labeled:
        # In "phone number n." only the abbreviation is a label.
        label = rf"(?:{abbreviation}|{_build_label_source()}(?! {abbreviation}))"
        first_label = f"(?:{label}|{_LEVEL})"
    return re.compile(
        rf"(?<![^\S ]),? {first_label}\.?(?:[ ,/]{{0,3}}(?:{label}\.?|{_LEVEL})){{0,8}}"
        r"(?![\w'’.]|-\w)"
    )


@cache
def _compile_case_pattern() -> re.Pattern[str]:
    """Compile the pattern for the case that a non-English word governs: «гордиться + instr.»."""
    case = join_patterns(lambda keywords: keywords.cases)
    return re.compile(rf" ?\+ ?{case}\.?(?: case)?(?: ?[/,] ?{case}\.?){{0,3}}", re.IGNORECASE)
