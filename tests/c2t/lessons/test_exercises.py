import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from c2t import languages
from c2t.languages.matching import locate_phrases
from c2t.lessons.gap_fill import build_gap_fill
from c2t.lessons.grading import grade_answer, parse_answers
from c2t.story import Story

ENGLISH, RUSSIAN = map(languages.get_language, ("en", "ru"))


def build_story(text, phrases, language=ENGLISH, start=0):
    return Story("", text, 0, 0, 0, tuple(locate_phrases(text, phrases, language, start)))


@pytest.mark.parametrize(
    ("language", "text", "phrase", "answers"),
    [
        (
            ENGLISH,
            "Tom hates delays. The delay was long. Delay!",
            "delay",
            ["delays", "delay", "Delay"],
        ),
        (ENGLISH, "They are building it. The building is tall.", "build", ["building", "building"]),
        (
            RUSSIAN,
            "Ёжик спал. Мы нашли е\u0301жика. У ежика нора.",
            "ёжик",
            ["Ёжик", "е\u0301жика", "ежика"],
        ),
    ],
)
def test_gap_fill_masks_every_occurrence(language, text, phrase, answers):
    assert build_gap_fill([build_story(text, [phrase], language, 5)], language).answers == answers


def test_gap_fill_masks_phrase_in_other_parts():
    parts = [
        build_story("A cat sat on a fence.", ["cat"]),
        build_story("Cats like milk.", ["milk"]),
    ]
    gap_fill = build_gap_fill(parts, ENGLISH)
    assert gap_fill.answers == ["cat", "Cats", "milk"] and gap_fill.has_repeats


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            ["The old fence fell.", "A fence stood by the old fences.", "Rain fell on Tom."]
        ),
        min_size=1,
        max_size=40,
    )
)
def test_filled_gaps_restore_text(sentences):
    text = " ".join(["We saw an old fence and a fence.", *sentences])
    gap_fill = build_gap_fill([build_story(text, ["old fence", "fence"])], ENGLISH)
    paragraphs = (
        "".join(item if isinstance(item, str) else gap_fill.answers[item - 1] for item in paragraph)
        for paragraph in gap_fill.paragraphs
    )
    assert " ".join(paragraphs) == text and "fence" not in gap_fill.text
    assert len(gap_fill.paragraphs) > 1 or len(text.split()) < 100


@pytest.mark.parametrize(
    ("language", "answer", "expected", "verdict"),
    [
        (ENGLISH, "Missed the bus.", "missed the bus", "correct"),
        (ENGLISH, "pulled his leg", "pulled … leg", "correct"),
        (ENGLISH, "pulled...leg", "pulled … leg", "correct"),
        (ENGLISH, "pull his leg", "pulled … leg", "form"),
        (ENGLISH, "go", "went", "form"),
        (ENGLISH, "umbrela", "umbrella", "spelling"),
        (ENGLISH, "missed", "missed the bus", "incomplete"),
        (ENGLISH, "horse", "house", "wrong"),
        (ENGLISH, "the", "missed the bus", "wrong"),
        (ENGLISH, "", "cat", "wrong"),
        (RUSSIAN, "ежика", "ё\u0301жика", "correct"),
        (RUSSIAN, "старый забор", "старого забора", "form"),
        (RUSSIAN, "вакзале", "вокзале", "spelling"),
        (RUSSIAN, "кит", "кот", "wrong"),
    ],
)
def test_grade_answer_returns_expected_verdict(language, answer, expected, verdict):
    assert grade_answer(answer, expected, language) == verdict


@pytest.mark.parametrize(
    "text",
    [
        "1. cat\n2. old fence\n3. 20 cents",
        "1 cat 2 old fence 3 20 cents",
        "My answers: 1) cat, 2) old fence, 3) 20 cents",
        "3 - 20 cents\n1 - cat\n2 - old fence",
        "(1) cat; (2) old fence; (3) 20 cents",
        "cat, old fence, 20 cents",
        "cat\nold fence\n20 cents",
    ],
)
def test_parse_answers_accepts_any_numbering(text):
    assert parse_answers(text, 3) == {1: "cat", 2: "old fence", 3: "20 cents"}
