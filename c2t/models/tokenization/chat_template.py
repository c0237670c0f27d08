"""Applies a chat template so that message text is never tokenized as a special token."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from jinja2 import TemplateError

_PLACEHOLDER_PATTERN = re.compile(r"\0(\d+)\0")
# Some templates print today's date, which would change a seed's story daily. This macro shadows
# transformers' `strftime_now`, which cannot be passed as a template variable.
_DATE_MACRO = "{%- macro strftime_now(format) %}15 January 2026{% endmacro -%}"


class ChatMessage(NamedTuple):
    role: Literal["system", "user", "assistant"]
    text: str


class _TemplateSegments(NamedTuple):
    """A rendered template without its message texts."""

    segments: list[list[int]]
    """The template's token ids before, between and after the messages."""
    message_indices: list[int]
    """The message that follows each segment. Mistral's templates reorder the system message."""


class ChatTemplate:
    """Renders the template with placeholders, and tokenizes the message texts separately."""

    def __init__(self, tokenizer: Any, encode_text: Callable[[str], list[int]]) -> None:
        self._tokenizer = tokenizer
        self._encode_text = encode_text
        self._get_segments = lru_cache(32)(self._render_segments)
        try:
            self._supports_system_role = 0 in self._get_segments(("system", "user")).message_indices
        except TemplateError:  # Gemma's template rejects the system role.
            self._supports_system_role = False
        self._turn_separators = self._get_segments(("user", "assistant", "user")).segments[2:]

    @property
    def end_of_turn_token_id(self) -> int:
        """The id of the token that ends an assistant message."""
        return self._turn_separators[0][0]

    def encode(self, messages: Sequence[ChatMessage]) -> tuple[int, ...]:
        """Return the token ids of `messages`, followed by the generation prompt."""
        if messages[0].role == "system" and not self._supports_system_role:
            system, first, *rest = messages
            messages = [ChatMessage("user", f"{system.text}\n\n{first.text}"), *rest]
        template = self._get_segments(tuple(message.role for message in messages))
        token_ids = list(template.segments[0])
        for index, segment in zip(template.message_indices, template.segments[1:], strict=True):
            token_ids += (*self._encode_text(messages[index].text), *segment)
        return tuple(token_ids)

    def encode_user_turn(self, text: str) -> tuple[int, ...]:
        """Return token ids for end of turn, the user message `text`, and a generation prompt."""
        prefix, suffix = self._turn_separators
        return (*prefix, *self._encode_text(text), *suffix)

    def _render_segments(self, roles: tuple[str, ...]) -> _TemplateSegments:
        placeholders = [
            {"role": role, "content": f"\0{index}\0"} for index, role in enumerate(roles)
        ]
        rendered = self._tokenizer.apply_chat_template(
            placeholders,
            chat_template=_DATE_MACRO + self._tokenizer.get_chat_template(),
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )
        parts = _PLACEHOLDER_PATTERN.split(rendered)
        segments = [self._tokenizer.encode(part, add_special_tokens=False) for part in parts[::2]]
        return _TemplateSegments(segments, [int(index) for index in parts[1::2]])
