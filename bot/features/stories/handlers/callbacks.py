"""Callback query handlers for the inline keyboard of a story message."""

from functools import partial

from aiogram import F
from aiogram.types import CallbackQuery

from bot.features.stories import jobs, lessons, repository
from bot.features.stories.callback_data import READ_ONLY_ACTIONS, StoryCallback
from bot.features.stories.errors import (
    TriggerEvent,
    check_owner,
    report_user_errors,
)
from bot.features.stories.handlers import characters, continuation, editing, sentences, story_list
from bot.features.stories.repository import VersionRef
from bot.features.stories.views import parts
from bot.framework.context import HandlerContext
from bot.framework.message_quota import run_with_message_quota
from bot.framework.router import FeatureRouter
from bot.storage.stories import StoredStory

router = FeatureRouter("story-buttons")


@router.callback_query(StoryCallback.filter(F.action == "restore"))
async def handle_restore_callback(
    callback_query: CallbackQuery, callback_data: StoryCallback, context: HandlerContext
) -> None:
    """Restore a dropped part. Ignores `attempt_id`, whose part may have been dropped too."""
    with report_user_errors(callback_query, context):
        story = await repository.load_story(callback_data.story_id, context)
        await check_owner(story.owner, context, "not-your-button")
        await editing.restore_part(story, callback_data.number, context)


@router.callback_query(StoryCallback.filter())
async def handle_story_callback(
    callback_query: CallbackQuery, callback_data: StoryCallback, context: HandlerContext
) -> None:
    with report_user_errors(callback_query, context):
        version_ref = await repository.load_version(
            callback_data.story_id, callback_data.attempt_id, context
        )
        if callback_data.action in READ_ONLY_ACTIONS:
            await _run_read_only_action(callback_data, version_ref, callback_query, context)
        else:
            await check_owner(version_ref.story.owner, context, "not-your-button")
            await _run_mutating_action(callback_data, version_ref, callback_query, context)


async def _run_mutating_action(
    data: StoryCallback,
    version_ref: VersionRef,
    callback_query: CallbackQuery,
    context: HandlerContext,
) -> None:
    match data.action:
        case "again":
            await editing.regenerate_part(version_ref, callback_query, context)
        case "continue":
            await continuation.prompt_for_next_part(version_ref, context)
        case "pick" | "go":
            await continuation.continue_story(
                version_ref.story, callback_query, context, suggest_phrases=data.action == "pick"
            )
        case "finish":
            await continuation.finish_story(version_ref, callback_query, context)
        case "choose":
            await editing.select_version(version_ref, context)
            _edit_story_message(version_ref, callback_query, context, expanded=False)
        case "replace":
            editing.prompt_for_replacement(version_ref, context)
        case "rewrite":
            editing.prompt_for_sentence(version_ref, context)
        case "from":
            await editing.rewrite_from_sentence(version_ref, data.number, callback_query, context)
        case "sentences":
            sentences.prompt_for_sentence_number(version_ref, context)
        case "sentence":
            sentences.prompt_for_sentence_text(version_ref, data.number, context)
        case "resentence":
            await sentences.regenerate_sentence(version_ref, data.number, callback_query, context)
        case "notes":
            characters.send_notes(version_ref.story, context)
        case "edit-notes":
            characters.prompt_for_notes(version_ref.story, context)
        case "title":
            characters.prompt_for_title(version_ref.story, context)
        case "rename":
            characters.prompt_for_name_change(version_ref.story, context)
        case "sequel":
            request = characters.build_sequel_request(version_ref.story, context)
            await jobs.submit_request(request, callback_query, context)


async def _run_read_only_action(
    data: StoryCallback,
    version_ref: VersionRef,
    callback_query: CallbackQuery,
    context: HandlerContext,
) -> None:
    """Run an action that does not modify the story, and so is allowed for any group member."""
    match data.action:
        case "more" | "less" if callback_query.message:
            keyboard = parts.build_part_keyboard(
                context.t, version_ref, expanded=data.action == "more"
            )
            context.outbox.set_keyboard(callback_query.message.message_id, keyboard)
        case "part":
            _edit_story_message(
                VersionRef.from_story(version_ref.story, version_ref.part_index),
                callback_query,
                context,
                expanded=True,
            )
        case "exercise":
            await send_exercise(version_ref.story, callback_query, context)
        case "export":
            await story_list.export_story(version_ref.story, callback_query, context)


async def send_exercise(
    story: StoredStory, trigger_event: TriggerEvent, context: HandlerContext
) -> None:
    await run_with_message_quota(partial(_send_exercise, story, context), trigger_event, context)


async def _send_exercise(story: StoredStory, context: HandlerContext) -> None:
    await lessons.send_exercises(story, context)
    repository.renew_story_ttl(story, context)


def _edit_story_message(
    version_ref: VersionRef,
    callback_query: CallbackQuery,
    context: HandlerContext,
    *,
    expanded: bool,
) -> None:
    if callback_query.message:
        text, keyboard = (
            parts.render_part(context.t, version_ref),
            parts.build_part_keyboard(context.t, version_ref, expanded=expanded),
        )
        context.outbox.edit_message(callback_query.message.message_id, text, keyboard, resend=True)
