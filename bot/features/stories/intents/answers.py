"""Handles answers to the input prompts for a title, notes, a name, a sentence or a part's text."""

import re
from collections.abc import Awaitable, Callable
from functools import partial

from aiogram.types import Message

from bot.features.stories import repository
from bot.features.stories.errors import check_owner
from bot.features.stories.handlers import characters, editing, sentences
from bot.features.stories.repository import VersionRef
from bot.framework.context import HandlerContext
from bot.framework.input_state import InputPrompt, PendingInput
from bot.framework.message_quota import run_with_message_quota
from bot.framework.parsing import run_parser
from c2t.intents.rules import is_standalone_request

_AnswerHandler = Callable[[VersionRef, str, Message, HandlerContext], Awaitable[None]]
_SENTENCE_NUMBER = re.compile(r"[0-9]{1,4}\.?")
_MAX_NAME_WORDS = 5  # Maximum word count of a name change answer, such as "Mary Ann → Lily Rose".
_NUMBER_PROMPT_KINDS = (editing.SENTENCE_PROMPT_KIND, sentences.NUMBER_PROMPT_KIND)
_MESSAGE_QUOTA_PROMPT_KINDS = (
    characters.NOTES_PROMPT_KIND,
    characters.TITLE_PROMPT_KIND,
    characters.NAME_PROMPT_KIND,
)


async def _rewrite_from_sentence_number(
    version_ref: VersionRef, text: str, message: Message, context: HandlerContext
) -> None:
    await editing.rewrite_from_sentence(version_ref, int(text.rstrip(".")), message, context)


async def _prompt_for_sentence_text(
    version_ref: VersionRef, text: str, _: Message, context: HandlerContext
) -> None:
    sentences.prompt_for_sentence_text(version_ref, int(text.rstrip(".")), context)


# The `InputPrompt.name` of these kinds is a `VersionRef.key`, with an optional "#NUMBER" suffix.
ANSWER_HANDLERS: dict[str, _AnswerHandler | None] = {
    editing.REPLACEMENT_PROMPT_KIND: editing.replace_part_text,
    editing.SENTENCE_PROMPT_KIND: _rewrite_from_sentence_number,
    sentences.NUMBER_PROMPT_KIND: _prompt_for_sentence_text,
    sentences.TEXT_PROMPT_KIND: None,
    characters.NOTES_PROMPT_KIND: characters.set_notes,
    characters.TITLE_PROMPT_KIND: characters.set_title,
    characters.NAME_PROMPT_KIND: characters.change_name,
}


async def run_answer_handler(
    input_prompt: InputPrompt, text: str, message: Message, context: HandlerContext
) -> bool:
    """Handle `text` if it is an answer to `input_prompt`, and return whether it was one."""
    if input_prompt.what not in ANSWER_HANDLERS or not await _is_prompt_answer(
        input_prompt, text, context
    ):
        return False
    version_key, _, sentence_number = input_prompt.name.partition("#")
    version_ref = await repository.load_version_by_key(version_key, context)
    await check_owner(version_ref.story.owner, context)
    if not (handler := ANSWER_HANDLERS[input_prompt.what]):
        await sentences.replace_sentence(version_ref, int(sentence_number), text, message, context)
    elif input_prompt.what in _MESSAGE_QUOTA_PROMPT_KINDS:
        action = partial(handler, version_ref, text, message, context)
        await run_with_message_quota(action, message, context)
    else:
        await handler(version_ref, text, message, context)
    return True


async def _is_prompt_answer(input_prompt: InputPrompt, text: str, context: HandlerContext) -> bool:
    if input_prompt.what in _NUMBER_PROMPT_KINDS:
        return bool(_SENTENCE_NUMBER.fullmatch(text))
    if not isinstance(input_prompt, PendingInput):  # The message is a reply to the prompt.
        return True
    if input_prompt.what == editing.REPLACEMENT_PROMPT_KIND:
        return False  # `dispatcher` classifies `text` in the scope "replacement".
    if input_prompt.what == characters.NAME_PROMPT_KIND and len(text.split()) > _MAX_NAME_WORDS:
        return False
    return not await run_parser(context, is_standalone_request, text, context.t.language)
