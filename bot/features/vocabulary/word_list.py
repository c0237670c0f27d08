"""Renders the /words page, and handles its pagination, removal, undo and export callbacks."""

import asyncio
import hashlib
import math
from collections.abc import Sequence

from aiogram import F
from aiogram.types import CallbackQuery, InlineKeyboardButton

from bot.features.vocabulary import reminder
from bot.features.vocabulary.anki import export_anki_notes
from bot.features.vocabulary.examples import find_examples
from bot.features.vocabulary.records import QuizCallback, RemovedWords, WordsCallback
from bot.framework.callback_data import DueWordsStoryCallback
from bot.framework.context import HandlerContext
from bot.framework.message_quota import run_with_message_quota
from bot.framework.outbox import Keyboard, build_button
from bot.framework.router import FeatureRouter
from bot.storage.vocabulary import MAX_SAVED_WORDS, SavedWord, Vocabulary
from bot.text.formatted_text import FormattedText, format_bold, join_text, truncate_text

router = FeatureRouter("word-list")

_PAGE_SIZE = 15
_PREVIEW_SIZE = 5
_MAX_SMALL_REMOVAL_SIZE = 100
_MAX_DISPLAYED_LENGTH = 100
_EXPORT_COST = 10  # Message quota cost of the Anki export, which loads every story of the user.


async def render_word_page(
    vocabulary: Vocabulary, context: HandlerContext, page: int = 0, *, is_editing: bool = False
) -> tuple[FormattedText, Keyboard]:
    """Render a page of the words, newest first. `is_editing` shows a removal button for each."""
    t, words = context.t, list(reversed(vocabulary.words.values()))
    if not words:
        return t("words-empty"), []
    page_count = math.ceil(len(words) / _PAGE_SIZE)
    page = max(0, min(page, page_count - 1))
    page_words = words[page * _PAGE_SIZE : (page + 1) * _PAGE_SIZE]
    due_count = len(vocabulary.get_due_words(context.wall_time))
    text = join_text(
        [
            t("words-heading", count=len(words), due=due_count),
            join_text(map(_render_word, page_words), "\n"),
            t("words-usage"),
        ],
        "\n\n",
    )
    navigation = [
        build_button(t(key), WordsCallback(action="edit" if is_editing else "page", page=target))
        for key, target in (("button-newer", page - 1), ("button-older", page + 1))
        if 0 <= target < page_count
    ]
    if is_editing:
        buttons = [
            build_button(
                f"🗑 {word.phrase}",
                WordsCallback(action="remove", page=page, name=_compute_word_digest(word)),
            )
            for word in page_words
        ]
        return text, [
            *(buttons[start : start + 2] for start in range(0, len(buttons), 2)),
            navigation,
            [
                build_button(t("button-words-clear"), WordsCallback(action="clear", page=page)),
                build_button(t("button-back"), WordsCallback(action="page", page=page)),
            ],
        ]
    return text, [
        navigation,
        build_practice_row(context),
        [
            build_button(t("button-words-edit"), WordsCallback(action="edit", page=page)),
            build_button(t("button-words-export"), WordsCallback(action="export")),
        ],
        [await reminder.build_toggle_button(context)],
    ]


def render_preview(words: Sequence[SavedWord]) -> FormattedText:
    """Render the leading entries of `words` as a preview of the parsed list."""
    ellipsis = ["…"] if len(words) > _PREVIEW_SIZE else []
    return join_text([*map(_render_word, words[:_PREVIEW_SIZE]), *ellipsis], "\n")


def build_practice_row(context: HandlerContext) -> list[InlineKeyboardButton]:
    return [
        build_button(context.t("button-quiz"), QuizCallback(action="start")),
        build_button(context.t("button-due-story"), DueWordsStoryCallback()),
    ]


def remove_words(
    words: Sequence[SavedWord], vocabulary: Vocabulary, context: HandlerContext
) -> tuple[FormattedText, InlineKeyboardButton]:
    """Remove `words` and their review states. Return the confirmation and its Undo button."""
    states = {
        word.key: vocabulary.states.pop(word.key) for word in words if word.key in vocabulary.states
    }
    for word in words:
        del vocabulary.words[word.key]
    vocabulary.save_words(context.records)
    vocabulary.save_schedule(context.records)
    # Large removals share one `RemovedWords` record, which bounds their storage.
    name = context.generate_id() if len(words) <= _MAX_SMALL_REMOVAL_SIZE else "large"
    context.records.save(RemovedWords(words=list(words), states=states), name)
    phrases = truncate_text(", ".join(word.phrase for word in words), _MAX_DISPLAYED_LENGTH)
    return context.t("words-removed", words=phrases), build_button(
        context.t("button-words-restore"), WordsCallback(action="restore", name=name)
    )


@router.callback_query(WordsCallback.filter(), F.message.chat.type == "private")
async def handle_words_callback(
    callback_query: CallbackQuery, callback_data: WordsCallback, context: HandlerContext
) -> None:
    t, action, vocabulary = context.t, callback_data.action, await Vocabulary.load(context.records)
    assert callback_query.message
    message_id, words = callback_query.message.message_id, list(vocabulary.words.values())
    note, undo_row = FormattedText(), []
    if action == "export" and words:
        await run_with_message_quota(
            lambda: _send_anki_file(vocabulary, context),
            callback_query,
            context,
            min_cost=_EXPORT_COST,
        )
        return
    if action == "clear" and words:
        buttons = [
            build_button(t("button-delete"), WordsCallback(action="clear-all")),
            build_button(t("button-keep"), WordsCallback(action="page", page=callback_data.page)),
        ]
        text = t("words-confirm-clear", count=len(words))
        context.outbox.edit_message(message_id, text, [buttons], resend=True)
        return
    if action == "restore":
        note = await _restore_words(callback_data.name, vocabulary, context)
    if action == "remove":
        words = [word for word in words if _compute_word_digest(word) == callback_data.name]
    if action in ("remove", "clear-all") and words:
        note, undo_button = remove_words(words, vocabulary, context)
        undo_row.append(undo_button)
    text, keyboard = await render_word_page(
        vocabulary, context, callback_data.page, is_editing=action in ("edit", "remove")
    )
    text = join_text(filter(None, [note, text]), "\n\n")
    context.outbox.edit_message(message_id, text, [undo_row, *keyboard], resend=True)


async def _restore_words(
    name: str, vocabulary: Vocabulary, context: HandlerContext
) -> FormattedText:
    if not (removed := await context.records.load(RemovedWords, name)):
        return context.t("stale-button")
    result = vocabulary.add_words(
        word for word in removed.words if word.key not in vocabulary.words
    )
    states = {key: state for key, state in removed.states.items() if key in vocabulary.words}
    vocabulary.states = states | vocabulary.states
    vocabulary.save_words(context.records)
    vocabulary.save_schedule(context.records)
    if result.rejected_count:
        return context.t("words-over-limit", count=result.rejected_count, limit=MAX_SAVED_WORDS)
    return context.t("words-restored")


async def _send_anki_file(vocabulary: Vocabulary, context: HandlerContext) -> None:
    examples = await find_examples(vocabulary.words, context)
    content = await asyncio.to_thread(export_anki_notes, vocabulary.words.values(), examples)
    context.outbox.send_document("words-anki.txt", content, context.t("words-export"))


def _render_word(word: SavedWord) -> FormattedText:
    phrase = format_bold(truncate_text(word.phrase, _MAX_DISPLAYED_LENGTH))
    translation = truncate_text(word.translation, _MAX_DISPLAYED_LENGTH)
    return phrase + f" — {translation}" if translation else phrase


def _compute_word_digest(word: SavedWord) -> str:
    """Return a short hash of `word` that fits in the 64-byte callback data limit."""
    return hashlib.blake2s(word.key.encode(), digest_size=8).hexdigest()
