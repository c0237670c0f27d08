import pytest

from c2t import languages


@pytest.mark.parametrize(
    ("code", "phrase", "expected"),
    [
        ("en", "missed the bus", "miss the bus"),
        ("en", "Gave up", "Give up"),
        ("en", "picked up the phone", "pick up the phone"),
        ("en", "went", "go"),
        ("ru", "купила хлеб", "купить хлеб"),
        ("ru", "сводил кого-л. с ума", "сводить кого-л. с ума"),
        ("ru", "новую книгу", "новая книга"),
        ("ru", "весёлая", "весёлый"),
    ],
)
def test_dictionary_form_lemmatizes_inflected_phrase(code, phrase, expected):
    assert languages.get_language(code).to_dictionary_form(phrase) == expected


@pytest.mark.parametrize(
    ("code", "phrases"),
    [
        ("en", "fried eggs; bored; fed up; thanks a lot; according to; saw the film; keys; 1984"),
        ("ru", "спокойной ночи; первым делом; стало быть; стали; не спал; столовая; очки; 1984"),
        ("ru", "идёт дождь; под зонтом; ста́рый зо́нт"),
    ],
)
def test_dictionary_form_preserves_fixed_and_ambiguous_phrases(code, phrases):
    expected = phrases.split("; ")
    assert [
        languages.get_language(code).to_dictionary_form(phrase) for phrase in expected
    ] == expected
