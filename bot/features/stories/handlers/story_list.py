"""Handlers for /stories and /export, which list, reopen, delete and export a user's stories."""

from functools import partial
from math import ceil

from aiogram import F
from aiogram.types import CallbackQuery, Message

from bot.features.stories import deletion, lessons, repository
from bot.features.stories.callback_data import StoryListCallback
from bot.features.stories.errors import (
    PRUNE_STORY_COUNT,
    StoryActionError,
    TriggerEvent,
    check_owner,
    report_user_errors,
)
from bot.features.stories.repository import VersionRef
from bot.features.stories.views import export, parts
from bot.framework.callback_data import ExportAllCallback
from bot.framework.context import HandlerContext
from bot.framework.filters import build_command_filter, match_plain_text
from bot.framework.input_state import (
    InputPrompt,
    PendingInput,
    get_replied_prompt,
    send_input_prompt,
)
from bot.framework.message_quota import run_with_message_quota
from bot.framework.outbox import Keyboard, build_button
from bot.framework.router import FeatureRouter
from bot.storage.stories import StoredStory, list_story_keys
from bot.text.formatted_text import FormattedText, join_text
from bot.text.option_aliases import get_option_aliases

_COMMANDS = ["stories", "export"]
router = FeatureRouter("story-library", private_commands=_COMMANDS, group_commands=_COMMANDS)

_PAGE_SIZE = 8
_MAX_RECAP_LENGTH = 3500
_EXPORT_FILE_COUNT = 3
# Message quota cost of exporting all stories, which loads every story of the user.
_EXPORT_ALL_COST = 15
_DELETION_PROMPT_KIND = "deletion"

_StoryKey = tuple[int, str]  # (chat_id, story_id)


@router.message(build_command_filter("stories"))
async def handle_stories_command(message: Message, context: HandlerContext) -> None:
    context.outbox.send_message(
        *await _render_list_page(context.user.id, 0, context), reply_to=message.message_id
    )


@router.message(build_command_filter("export"))
async def handle_export_command(message: Message, context: HandlerContext) -> None:
    with report_user_errors(message, context):
        story = await repository.resolve_target_story(message, context)
        await export_story(story, message, context)


async def export_story(
    story: StoredStory, trigger_event: TriggerEvent, context: HandlerContext
) -> None:
    async def send_files() -> None:
        await lessons.send_handout(story, context)
        context.outbox.send_document(*export.export_text(story), context.t("export-text"))
        repository.renew_story_ttl(story, context)

    await run_with_message_quota(send_files, trigger_event, context, min_cost=_EXPORT_FILE_COUNT)


@router.callback_query(ExportAllCallback.filter(), F.message.chat.type == "private")
async def handle_export_all_callback(
    callback_query: CallbackQuery, context: HandlerContext
) -> None:
    async def send_file() -> None:
        texts = [
            export.export_text(story)[1].decode("utf-8-sig")
            for chat_id, story_id in await list_story_keys(context.records, context.user.id)
            if (story := await repository.find_story(story_id, chat_id, context))
        ]
        if not texts:
            raise StoryActionError("no-stories")
        content = "\n* * *\n\n".join(reversed(texts)).encode("utf-8-sig")
        context.outbox.send_document("stories.txt", content, context.t("export-all"))

    with report_user_errors(callback_query, context):
        await run_with_message_quota(send_file, callback_query, context, min_cost=_EXPORT_ALL_COST)


@router.callback_query(StoryListCallback.filter())
async def handle_list_callback(
    callback_query: CallbackQuery, callback_data: StoryListCallback, context: HandlerContext
) -> None:
    data = callback_data
    with report_user_errors(callback_query, context):
        await check_owner(data.owner, context, "not-your-list")
        if data.action == "open":
            reopen = partial(_reopen_story, *await _load_selected_story(data, context), context)
            await run_with_message_quota(reopen, callback_query, context)
            return
        if data.action == "page":
            text, keyboard = await _render_list_page(data.owner, data.page, context)
        elif context.is_channel(data.owner):
            await _prompt_for_channel_confirmation(data, context)
            return
        elif data.is_confirmed:
            text, keyboard = await _delete_and_render_list(data, context)
        else:
            text, keyboard = await _render_confirmation(data, context)
        if callback_query.message:
            context.outbox.edit_message(
                callback_query.message.message_id, text, keyboard, resend=True
            )


async def _prompt_for_channel_confirmation(
    data: StoryListCallback, context: HandlerContext
) -> None:
    """Request confirmation by reply, since any member can press a channel story's buttons."""
    question, _ = await _render_confirmation(data, context)
    input_prompt = InputPrompt(what=_DELETION_PROMPT_KIND, name=data.pack())
    send_input_prompt(context, input_prompt, question + "\n" + context.t("confirm-as-channel"))


async def _match_deletion_reply(
    message: Message, context: HandlerContext
) -> dict[str, StoryListCallback] | bool:
    input_prompt = await get_replied_prompt(message, context)
    if input_prompt and input_prompt.what == _DELETION_PROMPT_KIND:
        return {"data": StoryListCallback.unpack(input_prompt.name)}
    return False


@router.message(match_plain_text, _match_deletion_reply)
async def handle_deletion_reply(
    message: Message, text: str, data: StoryListCallback, context: HandlerContext
) -> None:
    with report_user_errors(message, context):
        await check_owner(data.owner, context, "not-your-list")
        if text.lower().strip(" .!") not in get_option_aliases("delete"):
            raise StoryActionError("forget-cancelled")
        context.outbox.send_message(
            *await _delete_and_render_list(data, context), reply_to=message.message_id
        )


async def _list_visible_stories(owner_id: int, context: HandlerContext) -> list[_StoryKey]:
    """Return the story keys of `owner_id`, most recent first. A group lists only its stories."""
    story_keys = await list_story_keys(context.records, owner_id)
    return [
        story_key
        for story_key in story_keys
        if context.is_private or story_key[0] == context.chat_id
    ]


async def _load_selected_story(
    data: StoryListCallback, context: HandlerContext
) -> tuple[StoredStory, int]:
    for chat_id, story_id in await _list_visible_stories(data.owner, context):
        if story_id == data.story_id and (
            story := await repository.find_story(story_id, chat_id, context)
        ):
            return story, chat_id
    raise StoryActionError("story-gone")


async def _render_list_page(
    owner_id: int, page: int, context: HandlerContext
) -> tuple[FormattedText, Keyboard]:
    t, story_keys = context.t, await _list_visible_stories(owner_id, context)
    if not story_keys:
        return t("no-stories"), []
    page_count = ceil(len(story_keys) / _PAGE_SIZE)
    page = max(0, min(page, page_count - 1))
    offset = page * _PAGE_SIZE
    lines, rows = [], []
    for number, (chat_id, story_id) in enumerate(
        story_keys[offset : offset + _PAGE_SIZE], offset + 1
    ):
        if story := await repository.find_story(story_id, chat_id, context):
            key = "list-line" if chat_id == context.chat_id else "list-line-group"
            opening = parts.get_story_preview(story)
            lines.append(t(key, number=number, opening=opening, parts=len(story.parts)))
            open_callback = StoryListCallback(
                action="open", owner=owner_id, page=page, story_id=story_id
            )
            rows.append(
                [
                    build_button(
                        f"📖 {number}. {parts.get_story_preview(story, 24)}", open_callback
                    ),
                    build_button(
                        f"🗑 {number}", open_callback.model_copy(update={"action": "delete"})
                    ),
                ]
            )
    rows.append(
        [
            build_button(t(key), StoryListCallback(action="page", owner=owner_id, page=target_page))
            for key, target_page in (("button-newer", page - 1), ("button-older", page + 1))
            if 0 <= target_page < page_count
        ]
    )
    heading = t("list-heading", count=len(story_keys))
    note = t(
        "list-note", limit=repository.MAX_STORIES_PER_USER, days=context.settings.story_days or 0
    )
    return join_text([heading, join_text(lines, "\n"), note], "\n\n"), rows


async def _render_confirmation(
    data: StoryListCallback, context: HandlerContext
) -> tuple[FormattedText, Keyboard]:
    t = context.t
    if data.action == "prune":
        text = t("confirm-prune", count=PRUNE_STORY_COUNT)
    else:
        text = t(
            "confirm-delete",
            opening=parts.get_story_preview((await _load_selected_story(data, context))[0]),
        )
    confirm_button = build_button(
        t("button-delete"), data.model_copy(update={"is_confirmed": True})
    )
    back_button = build_button(
        t("button-keep"), StoryListCallback(action="page", owner=data.owner, page=data.page)
    )
    return text, [[confirm_button, back_button]]


async def _delete_and_render_list(
    data: StoryListCallback, context: HandlerContext
) -> tuple[FormattedText, Keyboard]:
    note = await _delete_stories(data, context)
    text, keyboard = await _render_list_page(data.owner, data.page, context)
    return note + "\n\n" + text, keyboard


async def _delete_stories(data: StoryListCallback, context: HandlerContext) -> FormattedText:
    context.records.delete(PendingInput)
    if data.action == "delete":
        story, chat_id = await _load_selected_story(data, context)
        await deletion.delete_story(story.id, chat_id, data.owner, context)
        return context.t("deleted")
    # The slice starts at a fixed offset from the limit, so a repeated callback is idempotent.
    story_keys = await context.records.list_user_records(StoredStory, owner_user_id=data.owner)
    for chat_id, story_id in story_keys[repository.MAX_STORIES_PER_USER - PRUNE_STORY_COUNT :]:
        await deletion.delete_story(story_id, chat_id, data.owner, context)
    return context.t("pruned")


async def _reopen_story(story: StoredStory, chat_id: int, context: HandlerContext) -> None:
    """Resend `story` and save it, which makes it the default target of /undo and /export."""
    t = context.t
    if chat_id != context.chat_id:
        story = await repository.copy_story_for_user(story, context)
        context.outbox.send_message(t("copied-from-group"))
    repository.save_story(story, context)
    context.records.delete(PendingInput)
    last_ref = VersionRef.from_story(story)
    if preceding_text := story.get_text_before(last_ref.part_index):
        is_truncated = len(preceding_text) > _MAX_RECAP_LENGTH
        text_suffix = preceding_text[-_MAX_RECAP_LENGTH:].partition(" ")[2]
        parts.send_version_message(
            context,
            last_ref,
            t("recap-cut") + "\n\n…" + text_suffix if is_truncated else preceding_text,
        )
    parts.send_version_message(
        context,
        last_ref,
        parts.render_part(t, last_ref),
        parts.build_part_keyboard(t, last_ref, expanded=True),
    )
