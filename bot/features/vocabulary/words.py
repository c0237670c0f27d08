"""Handlers that change a user's saved words: /words, the Save button, and /forget."""

import re
from collections.abc import Sequence

from aiogram import Bot, F
from aiogram.filters import CommandObject
from aiogram.types import CallbackQuery, Document, Message

from bot.features.vocabulary import reminder, word_list
from bot.framework.callback_data import SaveWordsCallback
from bot.framework.context import HandlerContext
from bot.framework.downloads import DownloadError, download_file
from bot.framework.events import DeleteUserData, InternalEvent
from bot.framework.filters import build_command_filter, get_replied_message
from bot.framework.outbox import build_link_button
from bot.framework.parsing import count_large_input, run_parser
from bot.framework.router import FeatureRouter
from bot.storage.stories import StoredStory
from bot.storage.vocabulary import (
    MAX_SAVED_WORDS,
    PastedList,
    ReviewSchedule,
    SavedWord,
    SavedWords,
    Vocabulary,
)
from bot.text.formatted_text import FormattedText, join_text, truncate_text
from bot.text.option_aliases import get_option_aliases
from bot.text.render import render_refusal
from c2t.errors import Refusal
from c2t.languages.text import normalize_for_matching
from c2t.parsing import MAX_FILE_SIZE, parse_word_list
from c2t.parsing.lists.files import check_file_size
from c2t.parsing.storyline import MAX_PHRASE_LENGTH

router = FeatureRouter("words", private_commands=["words"])

_DEEP_LINK_PAYLOAD = "words"
_MAX_TRANSLATION_LENGTH = 300
_MAX_QUOTE_LENGTH = 200
_REMOVAL_SEPARATOR = re.compile("[,;\n]")


class SaveWords(InternalEvent, stored_as="SaveWords"):
    """Sent to a user's private chat when they press the Save button in a group."""

    words: list[SavedWord]


@router.message(build_command_filter("words", "quiz"), F.chat.type != "private")
async def handle_group_command(message: Message, context: HandlerContext) -> None:
    link = build_link_button(context.t("button-words"), context.build_deep_link(_DEEP_LINK_PAYLOAD))
    context.outbox.send_message(context.t("words-private"), [[link]], reply_to=message.message_id)


@router.message(
    build_command_filter("start"),
    F.chat.type == "private",
    lambda _, command: command.args == _DEEP_LINK_PAYLOAD,
)
async def handle_deep_link(_: Message, context: HandlerContext) -> None:
    vocabulary = await Vocabulary.load(context.records)
    context.outbox.send_message(*await word_list.render_word_page(vocabulary, context))


@router.message(build_command_filter("words"))
async def handle_words_command(
    message: Message, command: CommandObject, bot: Bot, context: HandlerContext
) -> None:
    """List the saved words, or add those in the arguments, document or replied message."""
    text = (command.args or "").strip()
    keyword, *rest = re.split(r":?\s+", text, maxsplit=1)
    if keyword.lower() in get_option_aliases("words-remove") and not message.document:
        await _remove_listed_words("".join(rest), message, context)
        return
    if keyword.lower() in get_option_aliases("words-add") and _is_add_keyword(text, keyword):
        text = rest[0]
    source_message = message
    replied = get_replied_message(message)
    if not text and replied and replied.from_user and replied.from_user.id != bot.id:
        source_message, text = message if message.document else replied, replied.text or ""
    if not text and not source_message.document:
        await handle_deep_link(message, context)
        return
    try:
        document = source_message.document
        source = await _download_list(document, bot, context) if document else text
        parsed = await run_parser(context, parse_word_list, source)
    except DownloadError as error:
        context.outbox.send_message(context.t(error.reason), reply_to=message.message_id)
        return
    except Refusal as refusal:
        is_empty_text = refusal.reason == "file-empty" and not source_message.document
        reason = render_refusal(context.t, refusal.reason, refusal.details)
        context.outbox.send_message(
            context.t("words-usage") if is_empty_text else reason, reply_to=message.message_id
        )
        return
    language = parsed.language or context.t.language
    words = [SavedWord.from_entry(entry, language) for entry in parsed.entries]
    await _add_words(words, context, parsed.skipped_lines)


@router.callback_query(SaveWordsCallback.filter())
async def handle_save_callback(
    callback_query: CallbackQuery, callback_data: SaveWordsCallback, context: HandlerContext
) -> None:
    if not (words := await _load_words_to_save(callback_data, context)):
        context.outbox.answer_callback_query(callback_query, context.t("stale-button"), alert=True)
    elif context.is_private:
        await _add_words(words, context)
    else:
        context.emit_event(SaveWords(words=words), chat_id=context.user.id)
        context.outbox.answer_callback_query(
            callback_query, url=context.build_deep_link(_DEEP_LINK_PAYLOAD)
        )


@router.on_event(SaveWords)
async def handle_save_words(event: SaveWords, context: HandlerContext) -> None:
    """Save the words without a reply, since the user may not have started the bot."""
    vocabulary = await Vocabulary.load(context.records)
    vocabulary.add_words(event.words)
    vocabulary.save_words(context.records)


@router.on_event(DeleteUserData)
async def handle_delete_user_data(event: DeleteUserData, context: HandlerContext) -> None:
    for model in (SavedWords, ReviewSchedule):
        context.records.delete(model, chat_id=event.user_id)
    reminder.disable_reminder(context)


async def _download_list(document: Document, bot: Bot, context: HandlerContext) -> bytes:
    check_file_size(document.file_size or 0)
    await count_large_input(context)
    return await download_file(bot, context.settings, document.file_id, MAX_FILE_SIZE + 1)


def _is_add_keyword(text: str, keyword: str) -> bool:
    """Return whether `keyword` is the add subcommand, not an entry as in "add - добавить"."""
    return bool(re.match(r":?\s+(?!(?:up|to|in|on)\b)[^\s=,;|(\[–—-]", text[len(keyword) :]))


async def _load_words_to_save(data: SaveWordsCallback, context: HandlerContext) -> list[SavedWord]:
    if data.checksum is not None:
        deck = await context.records.load(PastedList, data.name)
        return deck.words if deck and deck.checksum == data.checksum else []
    if not (story := await context.records.load(StoredStory, data.name)):
        return []
    return [
        SavedWord(
            phrase,
            part.glossary.get(phrase, ""),
            story.language,
            part.parts_of_speech.get(phrase, ""),
        )
        for part in story.parts
        for phrase in part.phrases
    ]


async def _add_words(
    words: Sequence[SavedWord], context: HandlerContext, skipped_lines: Sequence[str] = ()
) -> None:
    t, vocabulary = context.t, await Vocabulary.load(context.records)
    skipped = [*skipped_lines, *(word.phrase for word in words if _exceeds_max_phrase_length(word))]
    words = [
        word._replace(translation=truncate_text(word.translation, _MAX_TRANSLATION_LENGTH))
        for word in words
        if not _exceeds_max_phrase_length(word)
    ]
    result = vocabulary.add_words(words)
    vocabulary.save_words(context.records)
    lines = [t("words-added", count=result.added_count, total=len(vocabulary.words))]
    if result.updated_count:
        lines.append(t("words-updated", count=result.updated_count))
    if result.rejected_count:
        lines.append(t("words-over-limit", count=result.rejected_count, limit=MAX_SAVED_WORDS))
    paragraphs = [join_text(lines, " "), word_list.render_preview(words)]
    if skipped:
        paragraphs.append(t("words-skipped", count=len(skipped), lines=_quote_items(skipped)))
    context.outbox.send_message(
        join_text(filter(None, paragraphs), "\n\n"), [word_list.build_practice_row(context)]
    )


async def _remove_listed_words(text: str, message: Message, context: HandlerContext) -> None:
    t, vocabulary = context.t, await Vocabulary.load(context.records)
    is_one_phrase = normalize_for_matching(text) in vocabulary.words
    items = [text] if is_one_phrase else _REMOVAL_SEPARATOR.split(text)
    phrases = {
        normalize_for_matching(phrase): phrase
        for item in items
        if (phrase := " ".join(item.split()))
    }
    lines: list[FormattedText] = []
    undo_row = []
    if missing := [phrase for key, phrase in phrases.items() if key not in vocabulary.words]:
        lines.append(t("words-not-saved", words=_quote_items(missing)))
    if words := [vocabulary.words[key] for key in phrases if key in vocabulary.words]:
        note, undo_button = word_list.remove_words(words, vocabulary, context)
        lines.insert(0, note)
        undo_row.append(undo_button)
    context.outbox.send_message(
        join_text(lines, "\n") or t("words-usage"), [undo_row], reply_to=message.message_id
    )


def _exceeds_max_phrase_length(word: SavedWord) -> bool:
    return len(word.phrase) > MAX_PHRASE_LENGTH


def _quote_items(items: Sequence[str]) -> str:
    return truncate_text("; ".join(items[:_MAX_QUOTE_LENGTH]), _MAX_QUOTE_LENGTH)
