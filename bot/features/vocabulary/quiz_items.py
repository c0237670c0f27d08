"""Builds a `QuizItem` for a saved word, and grades the answer to it."""

import re
from collections.abc import Sequence
from typing import get_args

from bot.features.vocabulary.examples import Example
from bot.features.vocabulary.records import QuizItem
from bot.storage.vocabulary import SavedWord
from c2t import languages
from c2t.languages.text import WORD, strip_stress
from c2t.lessons.gap_fill import find_all_placements
from c2t.lessons.grading import Verdict, grade_answer
from c2t.story import Placement

_BLANK = "______"
_OPTIONAL_WORDS = re.compile(r"^(?:to|an?|the) |\(.*?\)", re.IGNORECASE)


def build_quiz_item(
    word: SavedWord, examples: Sequence[Example], review_count: int
) -> QuizItem | None:
    """Return a gap question for an even `review_count`, and else a translation question.

    Falls back to the other type if `examples` or the translation is empty, and returns None if both
    are.
    """
    if not examples or (word.translation and review_count % 2):
        return QuizItem(word=word) if word.translation else None
    sentence, spans = examples[review_count // 2 % len(examples)]
    expected = " … ".join(sentence[start:end] for start, end in spans)
    for start, end in reversed(spans):
        sentence = sentence[:start] + _BLANK + sentence[end:]
    return QuizItem(word=word, sentence=_mask_word(sentence, word, expected), expected=expected)


def get_hint(item: QuizItem) -> str:
    """Return the translation, or else the initial letters of the expected words."""
    if item.word.translation:
        return _mask_word(item.word.translation, item.word, item.word.phrase)
    return " ".join(
        word[: min(len(word) // 2, 2)] + "…" for word in WORD.findall(strip_stress(item.expected))
    )


def grade_quiz_answer(answer: str, item: QuizItem) -> Verdict:
    """Grade `answer` against `item.expected` for a gap, or else against the saved phrase."""
    language, phrase = languages.get_language(item.word.language), item.word.phrase
    if item.sentence:
        return grade_answer(answer, item.expected, language)
    plain_text = language.to_plain_text(phrase)
    content_words = [
        word
        for word in phrase.split()
        if not language.placeholder_abbreviation.fullmatch(word.lower().removesuffix("'s"))
    ]
    forms = {
        phrase,
        plain_text,
        " ".join(content_words),
        *language.get_surface_forms(phrase, inflect=False),
    }
    verdicts = {
        grade_answer(_OPTIONAL_WORDS.sub("", answer), _OPTIONAL_WORDS.sub("", form), language)
        for form in forms
    } | {grade_answer(answer, phrase, language)}
    best_verdict: Verdict = min(verdicts, key=get_args(Verdict).index)
    return best_verdict


def _mask_word(text: str, word: SavedWord, form: str) -> str:
    """Replace each occurrence of `word` in `text`, as in a definition that uses it, with "~"."""
    language = languages.get_language(word.language)
    placements: list[Placement] = find_all_placements(text, {word.phrase: form}, language)
    for start, end in sorted((span for item in placements for span in item.spans), reverse=True):
        text = f"{text[:start]}~{text[end:]}"
    return text
