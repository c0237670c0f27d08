"""Parses the arguments of /story, /smuggle and /duel into settings and an opening."""

import re

from bot.features.games.rules.events import RuleViolationError
from bot.features.games.rules.phrases import get_rejection_reason
from bot.features.games.rules.state import GameConfig, GameMode
from bot.text import suggestions
from bot.text.option_aliases import build_option_parser, get_option_aliases
from c2t import languages
from c2t.errors import Refusal
from c2t.languages.text import WORD, normalize_for_matching
from c2t.options import OPTIONS, Option
from c2t.parsing.storyline import has_pipe, normalize_input

MAX_OPENING_LENGTH = 1000
_ROUNDS_OPTION = Option("rounds", 5, "How many rounds a game has.", low=1, high=20)
_SECONDS_OPTION = Option("seconds", 60, "How long players have to move or vote.", low=15, high=600)
_PARSER = build_option_parser(_ROUNDS_OPTION, _SECONDS_OPTION, OPTIONS["style"])


def parse_game_config(
    mode: GameMode, raw_text: str, *, language: str, style: str, solo: bool
) -> GameConfig:
    """Parse `raw_text` into a `GameConfig`, or raise `RuleViolationError`.

    `language` and `style` are the defaults for when `raw_text` does not determine them.
    """
    too_long_error = RuleViolationError("opening-too-long", limit=MAX_OPENING_LENGTH)
    try:
        settings, opening = _PARSER.extract(normalize_input(raw_text))
    except Refusal as error:
        if error.reason == "request-too-long":
            raise too_long_error from None
        raise RuleViolationError(f"bad-{error.details['name']}", **error.details) from None
    opening = normalize_input(opening)
    if len(opening) > MAX_OPENING_LENGTH:
        raise too_long_error
    if has_pipe(opening):
        raise RuleViolationError("opening-only")
    if _is_malformed_setting(opening):
        raise RuleViolationError("stray-settings")
    if reason := get_rejection_reason(opening, in_group=not solo):
        raise RuleViolationError(f"opening-{reason}")
    language = languages.detect_language(opening, language)
    defaults = {
        "rounds": _ROUNDS_OPTION.default,
        "seconds": _SECONDS_OPTION.default,
        "style": style,
    }
    opening = opening or suggestions.sample_opening(language)
    return GameConfig(
        kind=mode, language=language, opening=opening, solo=solo, **defaults | settings
    )


def _is_malformed_setting(opening: str) -> bool:
    """Return whether `opening` is a malformed setting, as in `/story 3` or `/story 3 rounds`."""
    words = WORD.findall(normalize_for_matching(opening))
    setting_names = {
        "rounds",
        "seconds",
        *get_option_aliases("rounds"),
        *get_option_aliases("seconds"),
    }
    numbers = [word for word in words if re.fullmatch(r"[0-9]{1,3}\D?", word)]
    has_only_words_and_separators = bool(re.fullmatch(r"[\w\s:,;]+", opening))
    return (
        has_only_words_and_separators and bool(numbers) and set(words) <= {*setting_names, *numbers}
    )
