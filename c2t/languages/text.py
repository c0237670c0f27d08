"""Language-independent helpers for tokenization, normalization, quotes and capitalization."""

import re

# An inner hyphen or apostrophe is part of the word: «кто» does not match in «кто-то».
WORD = re.compile(r"[^\W_]+(?:[-'’][^\W_]+|\u0301[^\W_]*)*")
TOKEN = re.compile(rf"\d+(?:[.,]\d+)+|{WORD.pattern}|\S")
"""Matches one token for phrase matching: a number, a word or a punctuation character."""
STRESS = "\u0301"
_CLOSERS = {"«": "»", "(": ")", "[": "]", "„": "“", "“": "”", '"': '"'}
QUOTE = re.compile(r'[«»()\[\]„“”"]')
SENTENCE_TERMINATORS = ".!?…"
CLOSING_MARKS = "»”“’\"')]"
"""Quotes and brackets that can follow a sentence terminator."""
SENTENCE_END = (
    rf"(?<![{SENTENCE_TERMINATORS}])([{SENTENCE_TERMINATORS}]+)[{re.escape(CLOSING_MARKS)}]*"
)
"""Regex source for the end of a sentence. Its group captures the terminators."""


def has_sentence_end(text: str, extra_terminators: str = "") -> bool:
    """Return whether `text` ends in a terminator, ignoring closing marks and whitespace."""
    terminators = (*SENTENCE_TERMINATORS, *extra_terminators)
    return text.rstrip().rstrip(CLOSING_MARKS).endswith(terminators)


def normalize_for_matching(text: str) -> str:
    """Lowercase `text`, strip stress marks, and replace ё with е and ’ with an apostrophe."""
    return strip_stress(text).lower().replace("ё", "е").replace("’", "'")


def strip_stress(text: str) -> str:
    return text.replace(STRESS, "")


def to_word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def capitalize_first_word(text: str) -> str:
    """Capitalize the first word of `text`, unless it contains an uppercase letter, as in iPhone."""
    has_single_uppercase = len(text[:1].upper()) == 1  # False for ß, which maps to SS.
    return (
        text[0].upper() + text[1:]
        if has_single_uppercase and text.split(" ", 1)[0].islower()
        else text
    )


def get_last_word(text: str) -> str:
    """Return the word at the end of `text`, or "" if `text` does not end in a word."""
    words = WORD.findall(text[-60:])
    return words[-1] if words and text.endswith(words[-1]) else ""


def get_trailing_words(text: str, count: int = 5) -> list[str]:
    """Return up to `count` trailing words of `text`, normalized, stopping at punctuation."""
    words: list[str] = []
    for chunk in reversed(
        normalize_for_matching(text[-20 * count :]).rstrip(" «„“").removesuffix(' "').split()
    ):
        word = chunk.lstrip('«„“"(—–')
        if not WORD.fullmatch(word):
            break
        words.insert(0, word)
        if word != chunk or len(words) == count:
            break
    return words


def is_word_continuation(token_text: str) -> bool:
    """Return whether `token_text`, appended directly to a word, could extend that word."""
    return not token_text[:1].isspace() and not re.fullmatch(r'[.,;:!?…»”“")\]]+', token_text)


def find_unclosed_quotes(text: str) -> tuple[str, int]:
    """Return the closers for open quotes and brackets in `text`, and the unmatched mark count."""
    expected: list[str] = []
    unmatched_count = 0
    for match in QUOTE.finditer(text):
        mark, before = match.group(), text[match.start() - 1 : match.start()]
        # A straight quote opens after whitespace, closes elsewhere, and does not nest.
        can_open = mark != '"' or not before.strip() or before in "(«"
        can_close = mark != '"' or not can_open
        if can_close and expected[-1:] == [mark]:
            expected.pop()
        elif can_open and mark in _CLOSERS and mark not in expected:
            expected.append(_CLOSERS[mark])
        else:
            unmatched_count += 1
    return "".join(reversed(expected)), unmatched_count
