import pytest

from c2t import languages
from c2t.languages.levels import LevelVocabulary

ENGLISH = languages.get_language("en")


def test_vocabulary_grows_with_level_and_exempts_names_and_user_words():
    text = "Then Quimby didn't find his children's umbrellas, so he smiled and sauntered home."
    assert LevelVocabulary(ENGLISH, "A1").find_rare_words(text) == [
        "umbrellas",
        "smiled",
        "sauntered",
    ]
    assert LevelVocabulary(ENGLISH, "B1", ["umbrella"]).find_rare_words(text) == ["sauntered"]


@pytest.mark.parametrize(
    ("token_texts", "expected_count"),
    [
        ([" walk", "ed", "."], 0),
        ([" did", "n", "'t", " go"], 0),
        ([" Qu", "im", "by", "."], 0),
        ([" umb", "rell", "as", "."], 0),
        ([" sa", "unter", "ed", " home"], 1),
        ([" sauntered", "."], 1),
        ([" pea", "."], 1),
    ],
)
def test_rare_word_is_reported_at_one_token(token_texts, expected_count):
    vocabulary = LevelVocabulary(ENGLISH, "B1", ["umbrella"])
    flags = [
        vocabulary.is_rare_word_started("Then he" + "".join(token_texts[:index]), token_text)
        for index, token_text in enumerate(token_texts)
    ]
    assert sum(flags) == expected_count
