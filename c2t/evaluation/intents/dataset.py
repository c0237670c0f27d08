"""Loads the labelled messages, and compares a detected intent with the expected one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple, cast

from c2t.intents.arguments import parse_name_change
from c2t.intents.classifier import select_intents
from c2t.intents.labels import STORYLESS_INTENTS, Intent, Scope
from c2t.intents.ngram_model import parse_sections
from c2t.languages import get_language
from c2t.languages.characters import mentions_character
from c2t.parsing import IncompleteRequest
from c2t.parsing.parser import parse_as_instruction

_STORY_TEXTS = {
    "en": "One day Mila found a key. She showed it to her friend, and Tom laughed.",
    "ru": "Однажды Маша нашла ключ. Она показала его другу, и Петя засмеялся.",
}


class Example(NamedTuple):
    text: str
    intent: Intent
    scope: Scope


def load_examples(split: str, language: str) -> list[Example]:
    """Load the examples of the tuning split "dev" or the held-out split "test"."""
    text = Path(__file__).with_name(f"{split}-{language}.txt").read_text("utf-8")
    return [
        Example(line, *cast(tuple[Intent, Scope], header.split()))
        for line, header in parse_sections(text)
    ]


def get_outcome(
    example: Example, language: str, rule_intent: Intent | None, probabilities: Mapping[str, float]
) -> Literal["correct", "question", "wrong"]:
    """Return whether the bot runs the expected intent, a wrong one, or prompts the user.

    The current story is `_STORY_TEXTS[language]`, unless `example.scope` is "new".
    """
    intents, is_certain = select_intents(probabilities, example.scope)
    intent = rule_intent or (intents[0] if is_certain else None)
    story_text = "" if example.scope == "new" else _STORY_TEXTS[language]
    if not intent or not (story_text or intent in STORYLESS_INTENTS):
        return "question"
    if intent == "rename" and not parse_name_change(example.text, story_text, language):
        return "question"
    if intent == "order" and isinstance(
        result := parse_as_instruction(example.text), IncompleteRequest
    ):
        subject = result.request.storyline.subject
        intent = (
            "sequel" if mentions_character(subject, story_text, get_language(language)) else intent
        )
    return "correct" if intent == example.intent else "wrong"
