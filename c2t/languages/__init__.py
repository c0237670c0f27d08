"""Language-specific logic: lemmas, phrase inflection, sentence boundaries and blocklists."""

import re
import tomllib
from collections import defaultdict
from functools import cache
from importlib import import_module
from importlib.resources import files
from pkgutil import iter_modules
from typing import Any

from c2t.languages.base import Language

__all__ = [
    "CODES",
    "Language",
    "detect_language",
    "get_language",
    "get_supported_languages",
    "load_toml",
]

CODES = tuple(module.name for module in iter_modules(__path__) if module.ispkg)
"""Supported language codes. Each subpackage implements the language that it is named after."""
_WORD = r"[^\W\d_]+(?:[-'’\u0301][^\W\d_]+)*"
_QUOTATION_OR_WORD = re.compile(rf'[«“"][^«»“”"]{{1,200}}[»”"]|{_WORD}')


@cache
def get_language(code: str) -> Language:
    if code not in CODES:
        raise KeyError(code)
    language: Language = import_module(f"{__name__}.{code}.language").LANGUAGE
    return language


def get_supported_languages() -> tuple[Language, ...]:
    return tuple(map(get_language, CODES))


def load_toml(code: str, name: str) -> dict[str, Any]:
    """Parse the TOML file `name` in package `code` without importing the language's grammar.

    Returns an empty dict if the file does not exist.
    """
    file = files(__name__) / code / name
    return tomllib.loads(file.read_text("utf-8")) if file.is_file() else {}


def detect_language(text: str, fallback: str) -> str:
    """Return the code of the supported language whose script dominates `text`, else `fallback`.

    Capitalized and quoted words get a low weight, because names and quotations are often in another
    script.
    """
    weights: defaultdict[str, float] = defaultdict(float)
    for match_index, match in enumerate(_QUOTATION_OR_WORD.finditer(text)):
        for word in re.findall(_WORD, match.group()):
            is_unquoted = word == match.group()
            weight = (
                1
                if is_unquoted and word.islower()
                else 0.6
                if is_unquoted and not match_index
                else 0.1
            )
            for language in get_supported_languages():
                if re.match(f"[{language.request_keywords.script}]", word):
                    weights[language.code] += weight
    return max(weights, key=weights.__getitem__, default=fallback)
