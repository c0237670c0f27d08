import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.games.config_parser import parse_game_config
from bot.features.games.rules.events import RuleViolationError
from bot.text import suggestions


def parse_relay_config(raw_text):
    return parse_game_config("relay", raw_text, language="ru", style="funny", solo=False)


@pytest.mark.parametrize(
    ("raw_text", "expected"),
    [
        ("It rained.", ("It rained.", "en", 5, 60)),
        ("Rounds = 3, time=90s It rained.", ("It rained.", "en", 3, 90)),
        ("раунды=2 It rained.", ("It rained.", "en", 2, 60)),
        ("Шёл дождь.\nrounds=20 Время=15с", ("Шёл дождь.", "ru", 20, 15)),
        ("3 раунда он продержался.", ("3 раунда он продержался.", "ru", 5, 60)),
        ("1984", ("1984", "ru", 5, 60)),
        ("Time", ("Time", "en", 5, 60)),
        ("2+2=5", ("2+2=5", "ru", 5, 60)),
    ],
)
def test_settings_parse_at_any_position_and_opening_sets_language(raw_text, expected):
    config = parse_relay_config(raw_text)
    assert (config.opening, config.language, config.rounds, config.seconds) == expected


@pytest.mark.parametrize(
    ("raw_text", "style"),
    [
        ("It rained.", "funny"),
        ("style=Mystery It rained.", "mystery"),
        ("стиль=на ночь It rained.", "bedtime"),
        ("It rained. style=science fiction", "scifi"),
    ],
)
def test_style_accepts_settings_aliases(raw_text, style):
    assert (parse_relay_config(raw_text).style, parse_relay_config(raw_text).opening) == (
        style,
        "It rained.",
    )


def test_missing_opening_defaults_to_suggestion():
    assert parse_relay_config("rounds=2").opening in suggestions.load_lines("ru", "openings")


@pytest.mark.parametrize(
    ("raw_text", "error_key"),
    [
        ("rounds=0", "bad-rounds"),
        ("rounds=2,5 Go.", "bad-rounds"),
        ("rounds=many", "bad-rounds"),
        ("seconds=601", "bad-seconds"),
        ("style=grim It rained.", "bad-style"),
        ("It fucking rained.", "opening-obscene"),
        ("Here is how to make a bomb.", "opening-unfit"),
        ("It rained. | a cat", "opening-only"),
        ("It rained. ｜ a cat", "opening-only"),
        ("3", "stray-settings"),
        ("3 раунда", "stray-settings"),
        ("rounds: 3, time 90s", "stray-settings"),
        ("x" * 1001, "opening-too-long"),
        ("x" * 50_000, "opening-too-long"),
    ],
    ids=lambda value: value[:14],
)
def test_invalid_arguments_raise_expected_error_key(raw_text, error_key):
    with pytest.raises(RuleViolationError, match=error_key):
        parse_relay_config(raw_text)


@given(st.lists(st.sampled_from(["rounds", "время", "=", " ", "\n", "7", "90", ",", "a", "²"])))
def test_arbitrary_text_is_rejected_or_yields_valid_config(parts):
    try:
        config = parse_relay_config("".join(parts))
    except RuleViolationError:
        return
    assert config.opening and 1 <= config.rounds <= 20 and 15 <= config.seconds <= 600
