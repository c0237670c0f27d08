"""Tests of `FactFilter`, which blocks unsupplied numbers, names and quotations in `news`."""

import pytest

from c2t import languages
from c2t.parsing.storyline import parse_storyline
from c2t.safety import OutputFilter

REQUESTS = {
    "en": "Leeds opened 2 schools on Monday. | Mayor Brown; three teachers",
    "ru": "В Туле открыли 2 школы. | мэр Иванов; три учителя",
}


def build_filter(code, style="news"):
    return OutputFilter(languages.get_language(code), parse_storyline(REQUESTS[code]), style)


@pytest.mark.parametrize(
    ("code", "sentence"),
    [
        ("en", "It had a $500,000 budget."),
        ("en", "About 20 pupils came."),
        ("en", "Five hundred pupils came."),
        ("en", "Work ends on Friday."),
        ("en", "The head is Sarah Lee."),
        ("en", "Johnson thanked the builders."),
        ("en", '"We are glad," the mayor said.'),
        ("ru", "Пришли пятьсот учеников."),
        ("ru", "Ремонт закончат в сентябре."),
        ("ru", "Петров поблагодарил строителей."),
        ("ru", "Гости приехали из Москвы."),
        ("ru", "«Мы рады», — сказал мэр."),
        ("ru", "— Мы рады, — сказал мэр."),
    ],
)
def test_news_filter_blocks_invented_fact(code, sentence):
    assert build_filter(code).is_text_blocked(sentence)
    assert not build_filter(code, "auto").is_text_blocked(sentence)


@pytest.mark.parametrize(
    ("code", "sentence"),
    [
        ("en", "Mayor Brown said that Leeds's 2 schools hired three teachers on Monday."),
        ("en", "However, no one was late. Parents weren't worried. Meanwhile, work goes on."),
        ("ru", "Жители Тулы поблагодарили мэра Иванова и трёх учителей."),
        ("ru", "Школа — это забота всей семьи. Однако работы ещё идут."),
    ],
)
def test_news_filter_accepts_supplied_facts(code, sentence):
    assert not build_filter(code).is_text_blocked(sentence)


def test_news_filter_blocks_first_token_of_invented_fact():
    is_blocked = build_filter("en").is_token_blocked
    assert all(is_blocked("It was", token) for token in ("7", " Sarah", ' "', " five"))
    assert not any(is_blocked("It was", token) for token in ("2", " Le", " three", " new"))
