"""Suggested openings and phrases, for requests in which the user provides none."""

import random
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from bot.text.i18n import Translator


@cache
def load_lines(language: str, name: str) -> tuple[str, ...]:
    """Return the non-empty lines of `locales/{language}/{name}.txt`."""
    file = files("bot") / "locales" / language / f"{name}.txt"
    return tuple(filter(None, file.read_text(encoding="utf-8").splitlines()))


def get_example_request(locale: str, supported_languages: Sequence[str]) -> str:
    """Return the example request in `locale`, or else in the first of `supported_languages`."""
    return str(
        Translator(locale if locale in supported_languages else supported_languages[0])("example")
    )


def sample_opening(language: str) -> str:
    return random.choice(load_lines(language, "openings"))


def sample_phrases(language: str, count: int, style: str = "auto") -> tuple[str, ...]:
    list_name = "bedtime_phrases" if style == "bedtime" else "phrases"
    return tuple(random.sample(load_lines(language, list_name), count))
