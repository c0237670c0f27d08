import pytest

from c2t import languages


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "The old man left his hat.", ["The old man", "old man", "his hat"]),
        ("en", "She instead wears a pile of socks", ["a pile", "pile of socks"]),
        ("en", "It made her laugh, and the cat looks away.", []),
        ("en", "The boys jump into cold water.", ["The boys", "cold water"]),
        ("en", "the, door; a lot of the members", ["the members"]),
        ("en", "the king's men ran", ["the king's men", "king's men"]),
        ("ru", "Он открыл старую дверь.", ["старую дверь"]),
        ("ru", "Дом отца сгорел, и мы пили чай с лимоном.", ["Дом отца", "чай с лимоном"]),
        ("ru", "Весёлый, кот увидел его утром и громко запел.", []),
        ("ru", "в густом лесу", ["густом лесу"]),
    ],
)
def test_find_noun_phrases_returns_unambiguous_spans(language, text, expected):
    spans = languages.get_language(language).find_noun_phrases(text)
    assert [text[start:end] for start, end in spans] == expected
