"""Per-chat input state: the `InputPrompt` that a plain text message answers."""

from typing import Any, ClassVar

from aiogram.types import Message
from pydantic import model_validator

from bot.framework.context import HandlerContext
from bot.framework.filters import get_replied_message
from bot.framework.outbox import Keyboard, Text
from bot.storage.records import MINUTE, Record


class InputPrompt(Record):
    """The input that a bot message requests. A reply to that message supplies it."""

    kind = "question"

    what: str  # feature-defined input type, such as "outline"
    name: str = ""  # name of the record that the input applies to


class PendingInput(InputPrompt):
    """The latest `InputPrompt` of a private chat, answered by its next plain text message.

    Any handler that requests other input deletes this record, so that text always answers the
    latest prompt.
    """

    kind = "awaiting"
    ttl_seconds: ClassVar[int | None] = 15 * MINUTE

    @model_validator(mode="before")
    @classmethod
    def _migrate_legacy_fields(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if "what" in fields:
            return fields
        return fields | {"what": "outline" if fields["name"] == "usage:outline" else "phrases"}


def send_input_prompt(
    context: HandlerContext,
    prompt: InputPrompt,
    text: Text,
    keyboard: Keyboard = (),
    *,
    reply_to: int | None = None,
) -> None:
    message_name = f"asks:{context.generate_id()}"
    context.records.save(prompt, message_name)
    if context.is_private:
        context.records.save(PendingInput(**prompt.model_dump()))
    context.outbox.send_question(text, keyboard, name=message_name, reply_to=reply_to)


async def get_replied_prompt(message: Message, context: HandlerContext) -> InputPrompt | None:
    message_name = await context.outbox.get_message_name(get_replied_message(message))
    if not message_name:
        return None
    return await context.records.load(InputPrompt, message_name) or _parse_legacy_prompt(
        message_name
    )


async def get_answered_prompt(message: Message, context: HandlerContext) -> InputPrompt | None:
    """Return the prompt that `message` replies to.

    Falls back to the chat's `PendingInput` if `message` does not reply to a named bot message.
    """
    if await context.outbox.get_message_name(get_replied_message(message)):
        return await get_replied_prompt(message, context)
    return await context.records.load(PendingInput)


def _parse_legacy_prompt(message_name: str) -> InputPrompt | None:
    """Parse a prompt from `message_name`, the only place where the first release stored it."""
    if message_name == "usage:outline":
        return InputPrompt(what="outline")
    name = message_name.removeprefix("question:")
    return InputPrompt(what="phrases", name=name) if name != message_name else None
