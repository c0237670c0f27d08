"""Handlers for /outline, which renders the discourse tree of a text as images."""

from aiogram.filters import CommandObject
from aiogram.types import Message

from bot.framework import job_status_message
from bot.framework.context import HandlerContext
from bot.framework.events import InternalEvent
from bot.framework.filters import (
    build_command_filter,
    get_replied_message,
    is_not_request_or_setting,
    match_plain_text,
)
from bot.framework.input_state import (
    InputPrompt,
    PendingInput,
    get_answered_prompt,
    send_input_prompt,
)
from bot.framework.router import FeatureRouter
from bot.storage.stories import load_displayed_story_text
from bot.text.render import render_failure, render_refusal
from c2t.errors import Refusal
from c2t.parsing.storyline import normalize_input
from worker.jobs.schemas import JobResult, OutlineJob

router = FeatureRouter("outline", operator_commands=["outline"])

_INPUT_PROMPT = InputPrompt(what="outline")


class OutlineJobFinished(InternalEvent, stored_as="OutlineDrawn"):
    reply_to: int


@router.message(build_command_filter("outline"))
async def handle_outline_command(
    message: Message, command: CommandObject, context: HandlerContext
) -> None:
    text = command.args or ""
    if not text and (replied_message := get_replied_message(message)):
        # For a story message, use the full story text without the phrase status lines.
        story_text = await load_displayed_story_text(
            context.records, await context.outbox.get_message_name(replied_message)
        )
        text = story_text or replied_message.text or replied_message.caption or ""
    await _submit_outline_job(message, text, context)


async def _is_outline_input(message: Message, text: str, context: HandlerContext) -> bool:
    input_prompt = await get_answered_prompt(message, context)
    if not input_prompt or input_prompt.what != _INPUT_PROMPT.what:
        return False
    return not isinstance(input_prompt, PendingInput) or is_not_request_or_setting(message, text)


# Telegram's command menu sends /outline without arguments, so the text arrives as the next message.
@router.message(match_plain_text, _is_outline_input)
async def _submit_outline_job(message: Message, text: str, context: HandlerContext) -> None:
    try:
        text = normalize_input(text)
    except Refusal as refusal:
        error_text = render_refusal(context.t, refusal.reason, refusal.details)
        context.outbox.send_message(error_text, reply_to=message.message_id)
        return
    if not any(map(str.isalnum, text)):
        usage_text = context.t("outline-usage" if context.is_private else "outline-usage-group")
        send_input_prompt(context, _INPUT_PROMPT, usage_text, reply_to=message.message_id)
        return
    job = OutlineJob(text=text, labels=context.t.language)
    if await job_status_message.start_job(
        context, job, OutlineJobFinished(reply_to=message.message_id), message
    ):
        context.records.delete(PendingInput)


@router.on_job_result(OutlineJobFinished)
async def handle_outline_result(
    event: OutlineJobFinished, job_result: JobResult, context: HandlerContext
) -> None:
    t = context.t
    if not job_result.pictures:
        text = (
            render_failure(t, job_result.failure, "outline-")
            if job_result.failure
            else t("cancelled")
        )
        job_status_message.show_result(context, text, (), event.reply_to)
        return
    first_image, *other_images = job_result.pictures
    context.outbox.send_photo(first_image, t("outline-caption"), reply_to=event.reply_to)
    for image in other_images:
        context.outbox.send_photo(image)
    job_status_message.delete_status_message(context)
