import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from c2t import Story, languages
from c2t.languages.matching import locate_phrases


def match_phrases(text, *phrases, prompt=""):
    language = languages.get_language(languages.detect_language(text, "en"))
    text = prompt + text
    return [
        (
            placement.status,
            None if placement.start is None else text[placement.start : placement.end],
        )
        for placement in locate_phrases(text, phrases, language, len(prompt))
    ]


@pytest.mark.parametrize(
    ("text", "phrase", "expected"),
    [
        ("Игра актёров хороша.", "игра актеров", ("exact", "Игра актёров")),
        ("Под старым зонтом.", "старый зонт", ("inflected", "старым зонтом")),
        ("Таяние ледникового щита.", "таяние ледников", ("missing", None)),
        ("Пришел кто-то.", "кто", ("missing", None)),
        ("Был рост на 10%.", "рост на 10%", ("exact", "рост на 10%")),
        ("Был рост на 10,5 процента.", "рост на 10", ("missing", None)),
        ("The bobcat's catalogue.", "cat", ("missing", None)),
        ("Большо́й до́м стоит.", "большой дом", ("exact", "Большо́й до́м")),
        ("Моя рука болит.", "рука́", ("exact", "рука")),
        ("🐈 learns C++ now", "C++", ("exact", "C++")),
        ("A director’s cut.", "director's cut", ("exact", "director’s cut")),
    ],
)
def test_locate_phrases_matches_on_word_boundaries(text, phrase, expected):
    assert match_phrases(text, phrase) == [expected]


def test_locate_phrases_ignores_prompt():
    assert match_phrases(" Было тихо.", "снег", prompt="Шел снег.") == [("missing", None)]


def test_repeated_phrase_requires_separate_occurrences():
    assert match_phrases("Шел снег.", "снег", "снег") == [("exact", "снег"), ("missing", None)]


def test_out_of_order_phrase_does_not_displace_other_matches():
    statuses = [status for status, _ in match_phrases("b c then a", "a", "b", "c")]
    assert statuses == ["missing", "exact", "exact"]


def test_gaps_round_trip_and_are_optional_in_stored_stories():
    text = "He pulled her leg."
    [placement] = locate_phrases(text, ["pull sb's leg"], languages.get_language("en"))
    stored = json.loads(json.dumps(Story("", text, 1, 5, 0.1, (placement,)).to_dict()))
    assert Story.from_dict(stored).phrases[0].spans == ((3, 9), (14, 17))
    del stored["phrases"][0]["gaps"]
    assert Story.from_dict(stored).phrases[0].spans == ((3, 17),)


_TOKENS = (
    "sb sth one's oneself to be the a give up put and your do cat 24 / ( ) , ... — + ' кому-л. "
    "кого что-то на не и старый кот Иван три стали печь весёлый купи́ть чудо-печка iPhone ё"
)


@given(
    code=st.sampled_from(languages.CODES),
    tokens=st.lists(st.sampled_from(_TOKENS.split()), min_size=1, max_size=5),
    separator=st.sampled_from([" ", " ", " ", "/", "-"]),
    before=st.sampled_from(["", "She", "He saw the", "It was", "Она", "Он шёл к", "Да,"]),
    inflect=st.booleans(),
)
def test_generated_forms_exist_at_sentence_start_and_match_their_phrase(
    code, tokens, separator, before, inflect
):
    language, phrase = languages.get_language(code), separator.join(tokens)
    forms = language.get_context_forms(phrase, before, inflect=inflect)
    assert len(forms) <= 8 and (forms or before)
    for form in forms:
        text = f"{before} {form}"
        [placement] = locate_phrases(text, [phrase], language, len(before), inflect=inflect)
        assert placement.status != "missing", text
