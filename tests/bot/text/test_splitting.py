import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.text.formatted_text import (
    FormattedText,
    format_bold,
    format_code,
    format_italic,
    join_text,
)
from bot.text.i18n import Translator
from bot.text.splitting import split_message
from tests.support.api_limits import check_text
from tests.support.chats import FakeMessage

WORDS = [
    "@durov",
    "/start",
    "t.me/x",
    "сайт.рф",
    "http://a",
    "#tag",
    "🐈",
    "кот",
    "end.",
    "a@b.com",
]
WORDS += [" ", " ", "\n", "\n\n", "«", ")", "/", ".", "_", "é", "\u200b"]
FRAGMENTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=8).map("".join)
STYLED_FRAGMENTS = st.builds(
    lambda style, text: style(text),
    st.sampled_from([FormattedText, format_bold, format_italic, format_code]),
    FRAGMENTS,
)


def split_into_messages(text, limit=4096):
    chunks = split_message(text, limit)
    for chunk in chunks:
        check_text(chunk.text, chunk.entities, limit)
    return [FakeMessage(None, 0, chunk.text, entities=chunk.entities) for chunk in chunks]


@pytest.mark.parametrize(
    "link",
    [
        *("@durov", "/start", "/ban@other_bot", "https://example.org/a?b", "t.me/joinchat"),
        *("пример.рф", "ПРИМЕР.РФ", "me@example.org", "#tag", "$TON", "tg://resolve", "10.0.0.1"),
        "+7 (999) 123-45-67",
        *(
            "4242 4242 4242 4242",
            "4242-4242-4242-4242",
            "4222222222222",
            "2200  1234 5678 9012 345",
        ),
        *("UQ" + "aB3_-" * 9 + "x", "EQ" + "a+B/3" * 9 + "x", "0:" + "3f" * 32, "-1:" + "3F" * 32),
    ],
)
def test_split_message_marks_auto_linked_text_as_code(link):
    (message,) = split_into_messages(FormattedText(f"См. «{link}», там."))
    assert message.text == f"См. «{link}», там."
    assert message.get_entity_texts("code") == [link]


@pytest.mark.parametrize(
    "text",
    ["и/или 24/7", "Вышел.Потом т.е. 1.5", "a @ b, 5$ и C#", "Wait...what", "1941-1945, 1 000 000"],
)
def test_split_message_adds_no_entities_to_plain_text(text):
    assert split_message(FormattedText(text))[0].entities == []


def test_split_message_leaves_only_bot_commands_auto_linked():
    (message,) = split_into_messages(Translator("en")("unknown-command") + " /help")
    assert message.auto_linked_texts == ["/help"]
    assert message.get_entity_texts("code") == ["/help"]


def test_split_message_removes_bold_only_from_code_ranges():
    (message,) = split_into_messages("🐈 " + format_bold("call @durov now"))
    assert message.bold_texts == ["call ", " now"]


def test_split_message_escapes_mentions_beyond_entity_limit():
    messages = split_into_messages(FormattedText("@durov " * 300))
    assert sum(len(message.get_entity_texts("code")) for message in messages) == 300


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(STYLED_FRAGMENTS, max_size=8).map(join_text), st.integers(2, 80))
def test_split_message_preserves_text_and_suppresses_all_auto_links(text, limit):
    messages = split_into_messages(text, limit)
    assert "".join("".join(message.text for message in messages).split()) == "".join(
        text.text.split()
    )
    assert [link for message in messages for link in message.auto_linked_texts] == []
