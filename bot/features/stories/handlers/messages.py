"""Handlers for /write, /cancel and plain text. `intents.dispatcher` classifies the text."""

from aiogram.filters import CommandObject
from aiogram.types import Message

from bot.features.stories.intents import dispatcher
from bot.framework.context import HandlerContext
from bot.framework.filters import build_command_filter, match_plain_text
from bot.framework.input_state import PendingInput
from bot.framework.router import FeatureRouter

_COMMANDS = ["write", "cancel"]
router = FeatureRouter("write", private_commands=_COMMANDS, group_commands=_COMMANDS)


@router.message(build_command_filter("write"))
async def handle_write_command(
    message: Message, command: CommandObject, context: HandlerContext
) -> None:
    if command.args:
        await dispatcher.dispatch_text(command.args, None, message, context, is_command=True)
    else:
        context.records.delete(PendingInput)
        context.outbox.send_message(context.t("write-usage"), reply_to=message.message_id)


@router.message(build_command_filter("cancel"))
async def handle_cancel_command(message: Message, context: HandlerContext) -> None:
    job_ids = await context.jobs.list_chat_job_ids(current_user_only=True)
    for job_id in job_ids:
        context.jobs.stop_job(job_id)
    if not job_ids:  # With open jobs, each job's result handler reports the cancellation.
        pending_input = await context.records.load(PendingInput)
        context.outbox.send_message(context.t("cancelled" if pending_input else "nothing-to-stop"))
    context.records.delete(PendingInput)


@router.message(match_plain_text)
async def handle_text_message(message: Message, text: str, context: HandlerContext) -> None:
    input_prompt = await dispatcher.find_input_prompt(message, context)
    await dispatcher.dispatch_text(text, input_prompt, message, context)
