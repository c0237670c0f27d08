"""Handlers for phrase lists uploaded as documents."""

from aiogram import Bot
from aiogram.filters import CommandObject
from aiogram.types import Document, Message

from bot.features.stories import repository
from bot.features.stories.errors import StoryActionError, report_user_errors
from bot.features.stories.handlers import new_story
from bot.features.stories.intents import dispatcher
from bot.framework.context import HandlerContext
from bot.framework.downloads import DownloadError, download_file
from bot.framework.filters import build_command_filter, get_replied_message, is_addressed_to_bot
from bot.framework.input_state import InputPrompt
from bot.framework.parsing import count_large_input, run_parser
from bot.framework.router import FeatureRouter
from c2t.parsing import MAX_FILE_SIZE, parse_file
from c2t.parsing.decks import SAMPLE_SIZE
from c2t.parsing.lists import files
from c2t.parsing.parser import convert_file_to_message
from c2t.parsing.storyline import has_pipe

router = FeatureRouter("story-documents")


def _match_list_document(message: Message) -> dict[str, Document] | bool:
    """Match a list file in `message` or in the message it replies to, and inject `document`.

    In a group, the bot receives a file only if /write is its caption or a reply to it.
    """
    document = message.document or (
        (replied_message := get_replied_message(message)) and replied_message.document
    )
    is_from_bot = not message.document and bool(
        replied_message and replied_message.from_user and replied_message.from_user.is_bot
    )
    is_animation = (message if message.document else replied_message or message).animation
    return {"document": document} if document and not is_from_bot and not is_animation else False


@router.message(build_command_filter("write"), _match_list_document)
async def handle_write_with_document(
    message: Message, command: CommandObject, document: Document, bot: Bot, context: HandlerContext
) -> None:
    await _process_document(document, command.args or "", None, message, bot, context)


async def _is_document_for_bot(message: Message) -> bool:
    """Return whether `message` has a document that `handle_document` should process."""
    if not message.document or message.animation or (message.caption or "").startswith("/"):
        return False
    return await is_addressed_to_bot(message)


@router.message(_is_document_for_bot)
async def handle_document(message: Message, bot: Bot, context: HandlerContext) -> None:
    assert message.document
    input_prompt = await dispatcher.find_input_prompt(
        message, context, dispatcher.PHRASE_PROMPT_KINDS
    )
    await _process_document(
        message.document, message.caption or "", input_prompt, message, bot, context
    )


async def _process_document(
    document: Document,
    caption: str,
    input_prompt: InputPrompt | None,
    message: Message,
    bot: Bot,
    context: HandlerContext,
) -> None:
    with report_user_errors(message, context, has_pending_input=input_prompt is not None):
        await count_large_input(context)
        content = await _download_document(document, bot, context)
        parse_result = await run_parser(context, parse_file, content, context.t.language, caption)
        if not input_prompt and not await repository.find_replied_version(message, context):
            await new_story.start_story(parse_result, message, context)
            return
        phrase_list_text, deck_size = await run_parser(context, convert_file_to_message, content)
        if deck_size:
            context.outbox.send_message(
                context.t("list-sampled", count=deck_size, sample=SAMPLE_SIZE)
            )
        text = phrase_list_text if has_pipe(phrase_list_text) else f"{caption} | {phrase_list_text}"
        await dispatcher.dispatch_text(text, input_prompt, message, context)


def _has_list_extension(document: Document) -> bool:
    return (document.file_name or "").lower().endswith(files.FILE_EXTENSIONS)


async def _download_document(document: Document, bot: Bot, context: HandlerContext) -> bytes:
    if not _has_list_extension(document):
        raise StoryActionError("file-kind")
    files.check_file_size(document.file_size or 0)
    try:
        return await download_file(bot, context.settings, document.file_id, MAX_FILE_SIZE + 1)
    except DownloadError as error:
        raise StoryActionError(error.reason) from None
