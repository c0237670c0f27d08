import pytest

from c2t import languages
from c2t.lessons.questions import generate_questions, parse_question

SENTENCE = "He left his suitcase at the station."
TEXT = f"Tom ran to the bus stop. {SENTENCE} A kind driver brought it back. Tom thanked the driver."


@pytest.mark.parametrize(
    ("response", "is_valid"),
    [
        ("Where did Tom leave his suitcase? At the station.", True),
        ("Who left a suitcase at the station? Tom.", True),
        ("What did the narrator do at the station? He left his suitcase.", True),
        ("Where did Tom leave his suitcase? At the airport.", False),
        ("Where did Tom leave his suitcase? At the bus stop.", False),
        ("Who left a suitcase at the station? Peter.", False),
        ("Who left a suitcase at the station? Driver.", False),
        ("Did Tom leave his suitcase? Yes, at the station.", False),
        ("Why did Tom leave his suitcase? At the station.", False),
        ("What suitcase did Tom leave? His suitcase.", False),
        ("Where did Tom leave his fucking suitcase? At the station.", False),
        ("Where did Tom leave his suitcase? At the", False),
    ],
)
def test_parse_question_requires_answer_in_sentence(response, is_valid):
    assert bool(parse_question(response, SENTENCE, TEXT, languages.get_language("en"))) == is_valid


class ScriptedWriter:
    """A stub `Writer` that returns a scripted response for the last message's sentence."""

    def complete(self, messages, **_):
        responses = {
            "bus stop.": "Where did Tom run? To the airport.",
            "station.": "Where did Tom leave his suitcase? At the station.",
            "back.": "Who brought it back? A kind driver.",
        }
        return next(
            (text for end, text in responses.items() if messages[-1].text.endswith(end)), ""
        )


def test_rejected_question_is_replaced_from_another_sentence():
    questions = generate_questions(ScriptedWriter(), TEXT, 2, language="en")
    assert [question.answer for question in questions] == ["At the station.", "A kind driver."]
    assert questions[0].evidence == SENTENCE
    assert not generate_questions(ScriptedWriter(), TEXT, 2, language="en", is_active=lambda: False)


@pytest.mark.parametrize(
    ("response", "is_valid"),
    [
        ("Почему Аня опоздала на поезд? Потому что не нашла чемодан.", True),
        ("На что опоздала Аня? На поезд.", True),
        ("Кто не нашёл чемодан? Аня.", True),
        ("Что сделал рассказчик? Опоздал на поезд.", True),
        ("Что не нашла Аня? Билет.", False),
        ("Что радит Ане? Чемодан.", False),
        ("Аня опоздала? Да, на поезд.", False),
    ],
)
def test_parse_question_compares_russian_words_in_any_form(response, is_valid):
    sentence = "Она опоздала на поезд, потому что не нашла чемодан."
    text = f"У Ани был билет. {sentence}"
    assert bool(parse_question(response, sentence, text, languages.get_language("ru"))) == is_valid
