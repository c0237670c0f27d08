"""Tests of parsing story lengths in words and minutes."""

import pytest

from c2t import Options, Refusal, languages
from c2t.parsing import parse_message, parse_request, parse_revision_request


def get_word_count(overrides, language_code):
    templates = languages.get_language(language_code).prompt_templates
    return round(templates.convert_to_words(overrides.apply_to(Options()).max_tokens), -1)


@pytest.mark.parametrize(
    ("text", "word_count", "subject"),
    [
        ("Write a five-minute bedtime story about a fox", 600, "a fox"),
        ("Tell me a 3 minute story about a fox", 360, "a fox"),
        ("A story about a fox, about 2 minutes long", 240, "a fox"),
        ("Write a story about a fox that takes four minutes to read", 480, "a fox"),
        ("Write a story about a fox, 2 minutes", 240, "a fox"),
        ("Write a story of 200 words about a fox", 200, "a fox"),
        ("Write a 1,000-word story about a fox", 1000, "a fox"),
        ("Write a ten-minute story about a fox", 1000, "a fox"),
        ("Write a story about a five-minute walk", 70, "a five-minute walk"),
        (
            "Write a story about a nap for ten minutes",
            70,
            "a nap for ten minutes",
        ),
        ("Напиши сказку на пять минут про лису", 500, "про лису"),
        ("Расскажи сказку на ночь про лису минут на 7", 700, "про лису"),
        ("Напиши трёхминутную сказку про лису", 300, "про лису"),
        ("Напиши рассказ про лису, 1000 слов", 1000, "про лису"),
        ("Напиши рассказ слов на 200 про лису", 200, "про лису"),
        (
            "Напиши рассказ о том, как Петя опоздал на пять минут",
            60,
            "о том, как Петя опоздал на пять минут",
        ),
    ],
)
def test_instruction_sets_length(text, word_count, subject):
    request = parse_message(text, "en").request
    assert get_word_count(request, request.language) == word_count
    assert request.storyline.subject == subject and not request.storyline.wish


@pytest.mark.parametrize(
    ("text", "language_code", "word_count"),
    [("make it 300 words", "en", 300), ("на две минуты", "ru", 200)],
)
def test_revision_sets_length(text, language_code, word_count):
    assert get_word_count(parse_revision_request(text), language_code) == word_count


@pytest.mark.parametrize("text", ["He wrote 300 words.", "Он опоздал на пять минут."])
def test_narration_is_not_length_revision(text):
    assert parse_revision_request(text) is None


@pytest.mark.parametrize(
    "text", ["Write a 5000-word story | fox", "Напиши сказку на 30 минут | лиса"]
)
def test_excessive_length_is_refused(text):
    with pytest.raises(Refusal, match="the limit is 1000"):
        parse_request(text)
