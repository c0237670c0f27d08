"""Handlers for /start, /help and small talk."""

from aiogram import F
from aiogram.filters import JOIN_TRANSITION, ChatMemberUpdatedFilter
from aiogram.types import Message, TelegramObject

from bot.framework.callback_data import ExampleCallback
from bot.framework.context import HandlerContext
from bot.framework.filters import build_command_filter, match_plain_text
from bot.framework.input_state import PendingInput, get_replied_prompt
from bot.framework.outbox import build_button
from bot.framework.router import FeatureRouter
from bot.text import suggestions
from bot.text.formatted_text import format_code, join_text
from c2t.parsing import SmallTalk, detect_small_talk
from c2t.parsing.storyline import MAX_REQUEST_LENGTH

router = FeatureRouter("help", private_commands=["help"], group_commands=["help"])


@router.message(build_command_filter("start"))
@router.my_chat_member(ChatMemberUpdatedFilter(JOIN_TRANSITION), F.chat.type != "private")
async def handle_start(_: TelegramObject, context: HandlerContext) -> None:
    await _send_help(context, "start-more")


@router.message(build_command_filter("help"))
async def handle_help(_: TelegramObject, context: HandlerContext) -> None:
    await _send_help(
        context, "help-phrases", "help-stories", "help-lessons", "help-groups", "help-commands"
    )


async def _is_small_talk(
    message: Message, text: str, context: HandlerContext
) -> dict[str, SmallTalk] | bool:
    """Match small talk in `text`, and inject it as the handler argument `talk`.

    Does not match an answer to an input prompt: a reply to the prompt or, while input is pending, a
    list with two or more commas, such as "good morning, thank you, see you".
    """
    if len(text) > MAX_REQUEST_LENGTH or not (talk := detect_small_talk(text)):
        return False
    if await get_replied_prompt(message, context):
        return False
    return (
        False
        if text.count(",") > 1 and await context.records.load(PendingInput)
        else {"talk": talk}
    )


@router.message(match_plain_text, _is_small_talk)
async def handle_small_talk(message: Message, talk: SmallTalk, context: HandlerContext) -> None:
    t, pending_input = context.t, await context.records.load(PendingInput)
    if talk.kind in ("greeting", "about") and not pending_input:
        await _send_help(context, "start-more")
    elif pending_input:
        context.outbox.send_message(t(f"talk-{talk.kind}") + "\n" + t("still-asking"))
    # In a group, small talk of kind "remark", such as "lol", is addressed to other members, not to
    # the bot.
    elif context.is_private or talk.kind != "remark":
        context.outbox.send_message(t(f"talk-{talk.kind}"), reply_to=message.message_id)


async def _send_help(context: HandlerContext, *section_keys: str) -> None:
    t = context.t
    workers = (await context.jobs.get_queue_stats()).workers
    if context.settings.llm_base_url or any(worker_info.remote for worker_info in workers):
        section_keys = (*section_keys, "help-remote")
    example = suggestions.get_example_request(t.language, context.settings.languages)
    if not context.is_private:
        example = f"/write@{context.username} {example}"
    introduction = t(
        "intro-private" if context.is_private else "intro-group", example=format_code(example)
    )
    text = join_text(
        [introduction, *(t(key, bot=context.username) for key in section_keys)], "\n\n"
    )
    context.records.delete(PendingInput)
    context.outbox.send_message(text, [[build_button(t("button-example"), ExampleCallback())]])
