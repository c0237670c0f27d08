import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from c2t import Refusal, Storyline
from c2t.parsing import parse_request
from c2t.parsing.storyline import MAX_PROMPT_LENGTH, parse_phrases, parse_storyline

EXPECTED_STORYLINE = Storyline("Шёл дождь.", ("старый зонт", "мокрый кот"))


@pytest.mark.parametrize(
    "raw_text",
    [
        "Шёл дождь.|старый зонт;мокрый кот",
        "\ufeff Шёл\u00a0дождь.\t|\tстарый  зонт ;\u200b мокрый кот. ",
        "Шёл дождь. || старый зонт, мокрый кот,",
        "Шёл дождь. ¦ старый зонт => мокрый кот",
        "Шёл дождь. | старый зонт —> мокрый кот…",
        "Шёл дождь. | “старый зонт”, «мокрый кот».",
        "Шёл дождь.\n|\n• старый зонт,\n• мокрый кот.",
        "Шёл дождь.\r\n\r\n1.старый зонт\r\n2.мокрый кот",
        "Шёл дождь.\n— старый зонт;\n— мокрый кот.",
        "Шёл дождь. | 1) старый зонт; 2) мокрый кот",
        "Шёл дождь. | 1. старый зонт 2. мокрый кот",
        'Шёл дождь. | "старый зонт; мокрый кот"',
        unicodedata.normalize("NFD", str(EXPECTED_STORYLINE)),
    ],
)
def test_syntax_variants_parse_to_same_storyline(raw_text):
    assert parse_request(raw_text).storyline == EXPECTED_STORYLINE


@pytest.mark.parametrize(
    "phrase",
    ["рост на 1,5%", "-5 градусов", "3.14", "и т.д.", "C++", "<s>", "👨‍👩‍👧", "кафе «Луна»"],
)
def test_phrase_retains_internal_punctuation(phrase):
    assert parse_request(f"Итак. | {phrase}").storyline.phrases == (phrase,)


@pytest.mark.parametrize(
    ("raw_text", "reason"),
    [
        ("", "empty"),
        (" | ", "empty"),
        ("|\u3164\u2800", "empty"),
        ("Шёл дождь.", "no-phrases"),
        ("Скорость 5 км/ч; это мало.", "no-phrases"),
        ("Стук.\n— Кто там?\n— Я.", "no-phrases"),
        ("Шёл дождь. | ; ,", "empty-phrases"),
        ("а" * 4097 + " | кот", "prompt-too-long"),
        ("а" * 4097, "prompt-too-long"),
        ("Дождь | " + "кот; " * 21, "too-many-phrases"),
        ("Дождь | " + "а" * 201, "phrase-too-long"),
        ("Дождь | " + ("а" * 200 + ";") * 6, "phrases-too-long"),
        ("а" * 50_000, "request-too-long"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_request_raises_refusal_with_reason(raw_text, reason):
    with pytest.raises(Refusal) as refusal:
        parse_request(raw_text)
    assert refusal.value.reason == reason


@pytest.mark.parametrize("mistyped_pipe", [" / ", " \\ ", "/", " // ", " I ", " l "])
def test_mistyped_pipe_refusal_includes_suggestion(mistyped_pipe):
    with pytest.raises(Refusal) as refusal:
        parse_request(f"Шёл дождь.{mistyped_pipe}старый зонт; мокрый кот")
    assert parse_storyline(refusal.value.details["suggestion"]) == EXPECTED_STORYLINE


def test_parser_matches_reference_requests(reference_data_directory):
    for line in (
        (reference_data_directory / "storylines/typed-requests.jsonl")
        .read_text("utf-8")
        .splitlines()
    ):
        case = json.loads(line)
        if "refused" in case:
            with pytest.raises(Refusal):
                parse_request(case["typed"])
        else:
            expected = Storyline(case["prompt"], tuple(case["phrases"]))
            assert parse_request(case["typed"]).storyline == expected


def test_continuing_truncates_at_word_boundary():
    prompt = Storyline.continuing("слово " * 2000 + "конец").prompt
    assert len(prompt) <= MAX_PROMPT_LENGTH
    assert set(prompt.split()) == {"слово", "конец"}


@given(st.text(st.sampled_from('|;,.\n -→«»"/1аб\u200b') | st.characters(), max_size=40))
def test_storyline_round_trips_through_str(raw_text):
    try:
        storyline = parse_storyline(raw_text)
    except Refusal as refusal:
        assert str(refusal)
    else:
        assert parse_storyline(str(storyline)) == storyline


def test_single_phrase_with_comma_round_trips():
    storyline = Storyline("Двор.", ("пёс, который спал",))
    assert parse_storyline(str(storyline)) == storyline


def test_parse_phrases_accepts_list_without_prompt():
    assert parse_phrases("старый зонт, мокрый кот") == EXPECTED_STORYLINE.phrases


@pytest.mark.parametrize("quotes", ['"{}"', "«{}»", "“{}”", "`{}`"])
def test_quotes_around_whole_request_are_stripped(quotes):
    assert parse_storyline(quotes.format("It rained. | a; b")) == Storyline(
        "It rained.", ("a", "b")
    )
    quoted = quotes.format("Stop!")
    assert parse_storyline(f"{quoted} | {quotes.format('a')}") == Storyline(quoted, ("a",))


@pytest.mark.parametrize(("field", "limit"), [("subject", 500), ("wish", 500), ("past", 60_000)])
def test_storyline_enforces_field_length_limits(field, limit):
    Storyline("", **{field: "а" * limit})
    with pytest.raises(Refusal, match=str(limit)):
        Storyline("", **{field: "а" * (limit + 1)})


def test_string_of_phrases_is_not_split_into_letters():
    assert Storyline("x", "umbrella").phrases == ("umbrella",)
    assert Storyline("x", "old fence; snow").phrases == ("old fence", "snow")
