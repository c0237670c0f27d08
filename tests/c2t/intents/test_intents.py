import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from c2t import languages
from c2t.errors import Refusal
from c2t.intents import arguments, classifier
from c2t.intents.labels import LABELS
from c2t.intents.rules import analyze_message
from c2t.languages import characters

ENGLISH_STORY = 'Mila lived in London. Rain fell. "Look," said Tom. Mila\'s cat ran to Tom.'
RUSSIAN_STORY = "У Милы был кот Пушок. Олег подарил Миле мяч. Мила позвала Олега в дом Олега."


@pytest.mark.parametrize(
    ("text", "scope", "expected"),
    [
        ("Undo, please!", "next-part", "undo"),
        ("отмени", "latest", "undo"),
        ("finish", "phrases", "phrases"),
        ("finish it | old fence", "reply", "finish"),
        ("a bit longer", "latest", "revise"),
        ("Irene drew her pistol.", "reply", "text"),
        ("Толя проспал. опоздать на автобус; холодный кофе", "new", "phrases"),
        ("A dog barked. | bone", "replacement", "phrases"),
        ("The ending was bad.", "reply", None),
        ("Середина получилась запутанной.", "reply", None),
        ("what does thorough mean?", "reply", None),
        ("what does thorough mean?", "phrases", None),
    ],
)
def test_rules_match_only_unambiguous_messages(text, scope, expected):
    assert analyze_message(text, scope, "en").intent == expected


def test_confident_intent_requires_chat_and_ngram_model_agreement():
    def select_intents(text, label, other_logprob):
        logprobs = [0 if name == label else other_logprob for name in LABELS]
        return classifier.select_intents(classifier.combine_scores(logprobs, text, "en"), "reply")

    assert select_intents("what does thorough mean?", "define", -5) == (["decline"], True)
    assert not select_intents("zebra umbrella", "next", -2)[1]
    # The remote backend returns a one-hot choice instead of log-probabilities.
    assert select_intents("zebra umbrella", "next", -math.inf) == (["continue"], True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("закончи, и пусть окажется, что пожар устроил брат", ("пожар устроил брат", "")),
        ("next bit: they reach the island", ("they reach the island", "")),
        ("so what did they do after that", ("", "")),
        ("finish it | old fence", ("", "old fence")),
    ],
)
def test_direction_excludes_command(text, expected):
    assert arguments.parse_direction(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("замени Милу на Соню", "У Сони был кот Пушок. Олег подарил Соне мяч. Соня позвала"),
        ("пусть Олега зовут Костя", "Костя подарил Миле мяч. Мила позвала Костю в дом Кости."),
        ("Мила -> Эмили", "У Эмили был кот"),
    ],
)
def test_russian_name_change_retains_cases(text, expected):
    change = arguments.parse_name_change(text, RUSSIAN_STORY, "ru")
    assert expected in characters.replace_name(RUSSIAN_STORY, *change, languages.get_language("ru"))


def test_name_change_requires_one_old_and_one_new_name():
    assert arguments.parse_name_change("it's Lily, not Mila", ENGLISH_STORY, "en") == (
        "Mila",
        "Lily",
    )
    for text in ("swap Mila and Tom", "call the cat Felix", "Ben -> Max"):
        assert arguments.parse_name_change(text, ENGLISH_STORY, "en") is None


FRAGMENTS = ["finish it", "дальше", " Tom", " Мила", " -> ", " with the words ", *'|;,:.?\n "«']


@settings(max_examples=80, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(FRAGMENTS) | st.characters(), max_size=8).map("".join),
    st.sampled_from(["new", "latest", "reply", "next-part", "phrases", "replacement"]),
)
def test_arbitrary_text_is_analyzed_or_refused(raw_text, scope):
    try:
        text = analyze_message(raw_text, scope, "en").text
    except Refusal:
        return
    assert arguments.parse_direction(text).text in text
    assert arguments.parse_title(text) in text
    change = arguments.parse_name_change(text, RUSSIAN_STORY, "ru")
    assert change is None or change.new_name
