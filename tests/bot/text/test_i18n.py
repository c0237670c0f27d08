from importlib.resources import files

import pytest
from fluent.syntax import ast, parse

from bot.text import suggestions
from bot.text.formatted_text import format_bold
from bot.text.i18n import LANGUAGES, Translator, resolve_locale
from c2t import languages
from c2t.errors import REASONS
from c2t.parsing.storyline import parse_phrases


def load_fluent_entries(language):
    locale_directory = files("bot") / "locales" / language
    texts = [
        file.read_text("utf-8") for file in locale_directory.iterdir() if file.name.endswith(".ftl")
    ]
    return [entry for text in texts for entry in parse(text).body]


def test_fluent_messages_are_valid_unique_and_translated_to_russian():
    names = {}
    for language in LANGUAGES:
        assert [
            entry for entry in load_fluent_entries(language) if isinstance(entry, ast.Junk)
        ] == []
        names[language] = [
            entry.id.name
            for entry in load_fluent_entries(language)
            if isinstance(entry, ast.Message)
        ]
        assert len(names[language]) == len(set(names[language]))
    assert {name for name in names["en"] if not name.startswith("spellings-")} <= set(names["ru"])


def test_every_chat_refusal_reason_has_message():
    reasons_without_message = {
        "no-phrases",
        "slip",
        "language-off",
        "needs-parts",
        "small-talk",
        "unserved-language",
    }
    t = Translator("en")
    assert {
        reason for reason in REASONS if not t.has_message(f"refused-{reason}")
    } == reasons_without_message


@pytest.mark.parametrize(
    ("number", "expected"),
    [(1, "1 секунду"), (3, "3 секунды"), (11, "11 секунд"), (21, "21 секунду")],
)
def test_translator_selects_russian_plural_forms(number, expected):
    assert str(Translator("ru")("denied-user-rate", number=number)).endswith(f"через {expected}.")


def test_translator_does_not_parse_arguments_as_markup():
    t = Translator("en")
    assert t("phrase-exact", phrase="<b>/x</b>\U000f0000" * 500).spans == ()
    assert [span.style for span in t("phrase-exact", phrase=format_bold("x")).spans] == ["bold"]


@pytest.mark.parametrize(
    ("code", "expected"), [("ru", "ru"), ("ru-RU", "ru"), (None, None), ("pt-br", "en")]
)
def test_resolve_locale_maps_telegram_language_code(code, expected):
    assert resolve_locale(code) == expected


@pytest.mark.parametrize("language", LANGUAGES)
def test_suggestions_match_locale_and_parse_as_single_phrases(language):
    for line in (
        *suggestions.load_lines(language, "openings"),
        *suggestions.load_lines(language, "phrases"),
    ):
        assert languages.detect_language(line, "none") == language
    for phrase in suggestions.load_lines(language, "phrases"):
        assert parse_phrases(phrase) == (phrase,)
