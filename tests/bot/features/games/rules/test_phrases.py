import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.games.rules.events import RuleViolationError
from bot.features.games.rules.phrases import MAX_LENGTH, is_duplicate_phrase, parse_phrase


@pytest.mark.parametrize(
    ("raw_text", "phrase"),
    [
        ("  «старый\u00a0 забор».\n", "старый забор"),
        ("кот, который гулял", "кот, который гулял"),
        ("iPhone", "iPhone"),
        ("- первый снег;", "первый снег"),
    ],
)
def test_parse_phrase_normalizes_input(raw_text, phrase):
    assert parse_phrase(raw_text, "ru") == phrase


@pytest.mark.parametrize(
    ("raw_text", "error_key"),
    [
        ("", "no-phrase"),
        ("\u200b🎉", "no-phrase"),
        ("a cat; a dog", "one-phrase"),
        ("a cat\na dog", "one-phrase"),
        ("one two three four five six seven", "too-long"),
        ("x" * 100_000, "too-long"),
        ("рыжий cat", "wrong-language"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_parse_phrase_raises_expected_error_key(raw_text, error_key):
    with pytest.raises(RuleViolationError, match=error_key):
        parse_phrase(raw_text, "en")


@given(st.text(max_size=70))
def test_arbitrary_text_is_rejected_or_yields_self_matching_phrase(raw_text):
    try:
        phrase = parse_phrase(raw_text, "ru")
    except RuleViolationError:
        return
    assert len(phrase) <= MAX_LENGTH and is_duplicate_phrase(phrase, [phrase], "ru")


@pytest.mark.parametrize(
    ("language", "phrase", "variant"),
    [
        ("en", "a cat", "The cats!"),
        ("en", "miss the bus", "missed the bus"),
        ("en", "sth", "STH"),
        ("ru", "рыжего кота", "рыжему коту"),
        ("ru", "опоздать на поезд", "опоздала на поезд"),
    ],
)
def test_inflected_forms_are_duplicates(language, phrase, variant):
    assert is_duplicate_phrase(phrase, ["sb", "...", variant], language) and is_duplicate_phrase(
        variant, [phrase], language
    )


def test_similar_phrases_are_not_duplicates():
    assert not is_duplicate_phrase("old fence", ["old fence post", "odd fence", "fence"], "en")
