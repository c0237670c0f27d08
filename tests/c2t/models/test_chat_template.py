from datetime import datetime

import pytest
from transformers import AutoTokenizer
from transformers.utils import chat_template_utils

from c2t.models.download import fetch_without_weights
from c2t.models.tokenization.chat_template import ChatMessage
from c2t.models.tokenization.vocabulary import Vocabulary

MESSAGES = [
    ChatMessage("system", "Be kind."),
    ChatMessage("user", "One?"),
    ChatMessage("assistant", "Two."),
    ChatMessage("user", "Three?"),
]
SYSTEM_IN_LAST_TURN = (
    "{% for message in messages if message.role != 'system' %}[{{ message.role }}]"
    "{% if loop.last and messages[0].role == 'system' %}{{ messages[0].content }} {% endif %}"
    "{{ message.content }}{% endfor %}"
)
SYSTEM_OMITTED = (
    "{% for message in messages if message.role != 'system' %}"
    "[{{ message.role }}]{{ message.content }}{% endfor %}"
)


@pytest.fixture(scope="module")
def model_directory():
    return fetch_without_weights("HuggingFaceTB/SmolLM3-3B")


def render_messages(model_directory, **overrides):
    tokenizer = AutoTokenizer.from_pretrained(model_directory)
    tokenizer.chat_template = overrides.get("chat_template", tokenizer.chat_template)
    return tokenizer.decode(Vocabulary(tokenizer, len(tokenizer)).chat_template.encode(MESSAGES))


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (SYSTEM_IN_LAST_TURN, "[user]One?[assistant]Two.[user]Be kind. Three?"),
        (SYSTEM_OMITTED, "[user]Be kind.\n\nOne?[assistant]Two.[user]Three?"),
    ],
)
def test_roles_are_preserved_when_template_moves_system_message(
    model_directory, template, expected
):
    assert render_messages(model_directory, chat_template=template) == expected


def test_prompt_does_not_depend_on_current_date(model_directory, monkeypatch):
    class FutureDatetime(datetime):
        @classmethod
        def now(cls):
            return cls(2040, 6, 1)

    expected = render_messages(model_directory)
    monkeypatch.setattr(chat_template_utils, "datetime", FutureDatetime)
    assert "Today Date" in expected
    assert render_messages(model_directory) == expected
