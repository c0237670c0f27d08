import pytest

from c2t.errors import Refusal
from c2t.options import Options
from c2t.parsing import IncompleteRequest, parse_file, parse_message, parse_request

ORDER = "A reading text for my B1 class, 200 words, with a gap-fill and 5 questions"
RUSSIAN_ORDER = "Текст для чтения для моей группы В1, 200 слов, с пропусками и 5 вопросами"
PHRASES = {"en": ("delay", "suitcase", "miss the bus"), "ru": ("вокзал", "чемодан", "опоздать")}


def get_lesson_options(request):
    options = request.apply_to(Options())
    return options.level, options.gap_fill, options.questions


@pytest.mark.parametrize(("language", "order"), [("en", ORDER), ("ru", RUSSIAN_ORDER)])
@pytest.mark.parametrize(
    "layout",
    [
        "{order}\n{lines}",
        "{order}.\n\n{lines}",
        "{order}:\n{lines}",
        "{order}: {inline}",
        "{order} | {inline}",
        "{lines}\n\n{order}",
    ],
)
def test_instruction_and_list_are_parsed_in_any_layout(language, order, layout):
    phrases = PHRASES[language]
    text = layout.format(order=order, lines="\n".join(phrases), inline=", ".join(phrases))
    request = parse_request(text)
    storyline = request.storyline
    assert get_lesson_options(request) == ("B1", True, 5)
    assert (storyline.phrases, request.language) == (phrases, language)
    assert (storyline.prompt, storyline.subject, storyline.wish) == ("", "", "")
    assert request.apply_to(Options()).max_tokens > 200


@pytest.mark.parametrize(
    ("text", "expected", "subject"),
    [
        ("I need a reading text for my B1 class tomorrow: {en}", ("B1", False, 0), ""),
        (
            "Write an A2 story about a trip with the words {en}. Add three questions.",
            ("A2", False, 3),
            "a trip",
        ),
        ("make a worksheet with these words: {en}", ("auto", True, 5), ""),
        ("B1, 200 words, gap-fill, 4 questions: {en}", ("B1", True, 4), ""),
        ("I teach B1 teenagers. Write a text with a gap-fill: {en}", ("B1", True, 0), ""),
        ("Gap-fill, level C1: {en}", ("C1", True, 0), ""),
        (
            "Can you make a cloze test for upper-intermediate students using {en}",
            ("B2", True, 0),
            "",
        ),
        (
            "Text about travel, B2, 4 comprehension questions with answers | {en}",
            ("B2", False, 4),
            "travel",
        ),
        ("Prepare a lesson for my A2 group, no questions: {en}", ("A2", True, 0), ""),
        ("Write a text with the words {en}\n5 questions please", ("auto", False, 5), ""),
        (
            "Нужен текст уровня а2 про поездку со словами {ru} и три вопроса",
            ("A2", False, 3),
            "про поездку",
        ),
        ("Подготовь урок для 7 класса, уровень Б1: {ru}", ("B1", True, 5), ""),
        ("Сделай упражнение с пропусками: {ru}", ("auto", True, 0), ""),
        ("Рассказ для студентов B2 с пятью вопросами на понимание | {ru}", ("B2", False, 5), ""),
    ],
)
def test_lesson_keywords_set_options_and_are_removed_from_text(text, expected, subject):
    request = parse_request(
        text.format(**{code: ", ".join(items) for code, items in PHRASES.items()})
    )
    storyline = request.storyline
    assert get_lesson_options(request) == expected
    assert storyline.phrases in PHRASES.values()
    assert (storyline.prompt, storyline.subject, storyline.wish) == ("", subject, "")


@pytest.mark.parametrize(
    "text",
    [
        "The teacher asked 5 questions. | red pen; blackboard",
        "We waited at gate B1. | delay; suitcase",
        "Tom failed his B2 exam, and the gap-fill was the worst part. | red pen; cry",
        "Write a story about a boy who asks questions with the words cat, dog, milk",
        "Tell me a story with a lesson using the words cat, dog, milk",
        "Write a story with the words answers, questions, lesson",
        "Write a story with the words answers, doubts and questions",
        "Lesson 5\nquestions\nvitamin B1\ngap",
        "Урок начался с вопроса. | мел; доска",
        "Напиши рассказ со словами ответы, задачи и вопросы",
    ],
)
def test_story_text_and_list_entries_are_not_lesson_keywords(text):
    assert get_lesson_options(parse_request(text)) == ("auto", False, 0)


def test_lesson_options_are_parsed_from_caption_and_without_list():
    request = parse_file(b"delay\nsuitcase\numbrella", caption=ORDER)
    assert get_lesson_options(request) == ("B1", True, 5)
    result = parse_message(ORDER + ".")
    assert isinstance(result, IncompleteRequest) and not result.request.storyline.prompt
    assert get_lesson_options(result.request) == ("B1", True, 5)


def test_too_many_questions_are_refused_with_limit():
    with pytest.raises(Refusal, match="10"):
        parse_request("A text with 40 questions: delay, suitcase")


def test_instruction_is_parsed_above_list_with_example_sentences():
    cards = [
        "Front: bed — I sleep in a bed.",
        "Back: кровать",
        "Front: lamp — Use a lamp.",
        "Back: лампа",
    ]
    request = parse_request("\n\n".join([RUSSIAN_ORDER, "# Мебель", *cards]))
    assert get_lesson_options(request) == ("B1", True, 5)
    assert request.storyline.phrases == ("bed", "lamp")
