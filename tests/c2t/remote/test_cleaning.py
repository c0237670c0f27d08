import pytest
from hypothesis import given
from hypothesis import strategies as st

from c2t import Options, Storyline
from c2t.decoding.config import RequestConfig
from c2t.languages import detect_language, get_language
from c2t.remote.cleaning import extract_story, extract_title, is_refusal
from c2t.remote.markup import strip_thinking

PROMPT, BODY = "The cat went out.", "It sat on the fence. Then it came home."
RU_PROMPT, RU_BODY = "Шёл дождь.", "Кот сидел под зонтом. Потом он ушёл домой."


def clean_response(prompt, response, past=""):
    language = get_language(detect_language(prompt or response, "en"))
    config = RequestConfig(Storyline(prompt, past=past), Options(), language)
    return extract_story(config, strip_thinking(response))


@pytest.mark.parametrize(
    "template",
    [
        "{body}",
        "{prompt} {body}",
        "**{prompt}**\n\n{body}",
        '"{body}"',
        "```text\n{body}\n```",
        "<think>The user wants a cat.\nOkay.</think>\n\n{body}",
        "The user wants a cat.</think>{body}",
        "Sure! Here's a short story using your phrases:\n\n{body}",
        "Certainly! Here is the story: {body}",
        "Of course! I'd be happy to help. Here is a cozy tale about a cat.\n\n{prompt} {body}",
        "Here’s the revised version:\n\n---\n\n# The Fence\n\n{body}\n\n---\n\n*Word count: 9*",
        "**The Brave Cat!**\n{body}\n\n**The End**",
        "Title: The Fence\n{body} I hope you enjoyed it! Let me know if you want another.",
        "The Fence\n\n{body}\n\nPhrases used:\n1. fence\n2. home",
        "{body}\n\n(9 words)\n\nWould you like me to make it longer?",
    ],
)
def test_english_response_is_reduced_to_story(template):
    assert clean_response(PROMPT, template.format(prompt=PROMPT, body=BODY)) == f"{PROMPT} {BODY}"


@pytest.mark.parametrize(
    "template",
    [
        "Шел дождь! {body}",
        "Конечно! Вот короткий рассказ с заданными выражениями:\n\n{body}",
        "Вот ваша история:\n\n### Зонт\n\n{body}\n\nКонец.",
        "**Название:** «Зонт»\n\n{body}\n\nНадеюсь, вам понравилось! Если хотите, могу продолжить.",
        "{body}\n\n*(Количество слов: 8)*",
    ],
)
def test_russian_response_is_reduced_to_story(template):
    assert clean_response(RU_PROMPT, template.format(body=RU_BODY)) == f"{RU_PROMPT} {RU_BODY}"


@pytest.mark.parametrize(
    "story",
    [
        '"Of course!" said the fox. "Let me know if it hurts."',
        'Of course, it was raining. The vet said, "Rest. Let me know if it hurts."',
        "Here is where the trouble began. The end of the rope was wet.",
        "I can't help laughing. It cost 2*3 coins in C# and snake_case.",
        "It rained.\n\nThe sign said:\nNo cats.",
        "— Конечно! — сказал кот.\n— Иди. Дай знать, если промокнешь.",
        "Вот так история приключилась с котом. Конец верёвки намок.",
    ],
)
def test_story_resembling_meta_commentary_is_unchanged(story):
    assert clean_response("", story) == story
    assert not is_refusal(story, get_language(detect_language(story, "en")))


@pytest.mark.parametrize(
    ("prompt", "response", "expected"),
    [
        ("the cat went", "The cat went out.", "the cat went out."),
        ("the cat went out", "The cat went out. It ran.", "the cat went out. It ran."),
        ("the cat went out", "It ran.", "the cat went out. It ran."),
        ("Yesterday I met", "Anna.", "Yesterday I met Anna."),
        ("It rained. Tom went to", "went to bed.", "It rained. Tom went to bed."),
        ("It rained. He said,", 'It rained. He said, "Hi."', 'It rained. He said, "Hi."'),
        ("Once upon a time...", "Once upon a time, a cat ran.", "Once upon a time... a cat ran."),
        ("Teh cat went outside.", "The cat went outside. It ran.", "Teh cat went outside. It ran."),
        ("A *big* cat ran.", "A *big* cat ran. It **fell**.", "A *big* cat ran. It fell."),
        ("Tom has a cat.", "Tom has a hat.", "Tom has a cat. Tom has a hat."),
        ("Жил-был кот, и", "…звали его Васька.", "Жил-был кот, и звали его Васька."),
    ],
)
def test_extract_story_preserves_prompt_verbatim(prompt, response, expected):
    assert clean_response(prompt, response) == expected


def test_repeated_earlier_part_is_removed():
    assert clean_response("", f"{PROMPT} {BODY}", past=PROMPT) == BODY


@pytest.mark.parametrize(
    "response",
    [
        "I'm sorry, but I can't help with that.",
        "I cannot write a story about this.",
        "Извините, но я не могу помочь с этим запросом.",
        "К сожалению, я не могу написать такой рассказ.",
    ],
)
def test_refusal_is_detected(response):
    assert is_refusal(response, get_language(detect_language(response, "en")))


@pytest.mark.parametrize(
    "response", ['**"The Fence"**', "Title: The Fence.", "Sure! Here is a title:\n\n# The Fence"]
)
def test_title_is_extracted(response):
    assert extract_title(response, get_language("en")) == "The Fence"


_FRAGMENTS = st.sampled_from(
    [
        "Sure!",
        "cat",
        "The cat",
        "Кот",
        "\n",
        "\n\n",
        " ",
        "**",
        "#",
        ".",
        "…",
        '"',
        ":",
        "\xa0",
        "-",
    ]
)
_TEXTS = st.lists(_FRAGMENTS, max_size=10).map("".join)


@given(_TEXTS, _TEXTS)
def test_extract_story_retains_prompt_for_arbitrary_response(prompt, response):
    assert clean_response(prompt, response).startswith(prompt.strip())
