"""Handlers that edit a story part: regenerate, select a version, replace the text, or undo."""

from dataclasses import replace

from aiogram.types import Message

from bot.features.stories import edited_versions, jobs, repository, request_mapping
from bot.features.stories.callback_data import StoryAction, StoryListCallback
from bot.features.stories.errors import (
    StoryActionError,
    TriggerEvent,
    check_owner,
    report_user_errors,
)
from bot.features.stories.repository import VersionRef
from bot.features.stories.views import parts
from bot.framework.context import HandlerContext
from bot.framework.filters import build_command_filter
from bot.framework.input_state import (
    InputPrompt,
    PendingInput,
    send_input_prompt,
)
from bot.framework.job_status_message import get_trigger_message_id
from bot.framework.outbox import build_button
from bot.framework.router import FeatureRouter
from bot.storage.stories import StoredRequest, StoredStory
from bot.text.formatted_text import join_text, truncate_text
from c2t import languages
from c2t.errors import Refusal
from c2t.parsing import RevisionRequest
from c2t.parsing.length import MAX_WORD_COUNT, convert_length_to_tokens
from c2t.parsing.storyline import MAX_PROMPT_LENGTH, Storyline, normalize_input
from c2t.safety import check_request_safety

router = FeatureRouter("story-editing", private_commands=["undo"], group_commands=["undo"])

REPLACEMENT_PROMPT_KIND = "own-text"
SENTENCE_PROMPT_KIND = "sentence"
_MAX_SENTENCE_BUTTONS = 60  # Telegram allows at most 100 buttons per keyboard.
_BUTTONS_PER_ROW = 6


async def regenerate_part(
    version_ref: VersionRef, trigger_event: TriggerEvent, context: HandlerContext
) -> None:
    """Resubmit the request of `version_ref`, including its revision and retained sentences."""
    version = version_ref.version
    retained_text = version_ref.part.prompt if version.typed else version.written.prompt
    await jobs.submit_request(
        build_regeneration_request(version_ref, retained_text),
        trigger_event,
        context,
        version_ref.story,
    )


def build_revised_part_request(
    version_ref: VersionRef, revision: RevisionRequest, context: HandlerContext
) -> StoredRequest:
    """Build the request that regenerates the part at `version_ref` with `revision` applied.

    Length and style revisions accumulate. A free-text revision persists until another replaces it.
    """
    version, base_options = version_ref.version, context.preferences.options
    if version_ref.part_index:
        base_options = base_options.for_later_part(len(version_ref.part.phrases))
    base_options = replace(base_options, **version.options)
    # A part with many phrases can exceed its requested `max_tokens`, so use its actual length.
    if revision.length_factor > 1:
        word_count = min(len(version.written.continuation.split()), MAX_WORD_COUNT)
        token_count = convert_length_to_tokens(version_ref.story.language, word_count, 0)
        base_options = replace(base_options, max_tokens=max(base_options.max_tokens, token_count))
    options = version.options | request_mapping.resolve_option_overrides(revision, base_options)
    return build_regeneration_request(version_ref, version_ref.part.prompt).model_copy(
        update={"wish": revision.text or version.wish, "options": options}
    )


def prompt_for_sentence(
    version_ref: VersionRef,
    context: HandlerContext,
    action: StoryAction = "from",
    prompt_kind: str = SENTENCE_PROMPT_KIND,
) -> None:
    """List the sentences of `version_ref`, each with a button that runs `action`."""
    _check_author(version_ref)
    text = version_ref.version.written.text
    numbered = list(enumerate(_get_sentence_spans(version_ref), 1))[-_MAX_SENTENCE_BUTTONS:]
    lines = [f"{number}. {truncate_text(text[start:end], 60)}" for number, (start, end) in numbered]
    buttons = [
        parts.build_story_button(str(number), action, version_ref, number) for number, _ in numbered
    ]
    rows = [
        buttons[row_start : row_start + _BUTTONS_PER_ROW]
        for row_start in range(0, len(buttons), _BUTTONS_PER_ROW)
    ]
    input_prompt = InputPrompt(what=prompt_kind, name=version_ref.key)
    send_input_prompt(
        context, input_prompt, join_text([context.t(f"ask-{prompt_kind}"), *lines], "\n"), rows
    )


def get_sentence_span(version_ref: VersionRef, sentence_number: int) -> tuple[int, int]:
    sentence_spans = _get_sentence_spans(version_ref)
    if not 1 <= sentence_number <= len(sentence_spans):
        raise StoryActionError("no-such-sentence", count=len(sentence_spans))
    return sentence_spans[sentence_number - 1]


async def rewrite_from_sentence(
    version_ref: VersionRef,
    sentence_number: int,
    trigger_event: TriggerEvent,
    context: HandlerContext,
) -> None:
    start, _ = get_sentence_span(version_ref, sentence_number)
    retained_text = version_ref.version.written.text[:start].rstrip()
    await jobs.submit_request(
        build_regeneration_request(version_ref, retained_text),
        trigger_event,
        context,
        version_ref.story,
    )


async def select_version(version_ref: VersionRef, context: HandlerContext) -> None:
    """Make `version_ref` the selected version of its part, and save the story."""
    await repository.check_no_active_job(version_ref.story, context)
    repository.check_replacement_length(
        version_ref.story, version_ref.part, version_ref.version.written.text
    )
    version_ref.part.chosen = version_ref.version_index
    repository.save_story(version_ref.story, context)


def prompt_for_replacement(version_ref: VersionRef, context: HandlerContext) -> None:
    _check_author(version_ref)
    input_prompt = InputPrompt(what=REPLACEMENT_PROMPT_KIND, name=version_ref.key)
    send_input_prompt(
        context,
        input_prompt,
        context.t("ask-own-text" if context.is_private else "ask-own-text-group"),
    )


async def replace_part_text(
    version_ref: VersionRef, text: str, trigger_event: TriggerEvent, context: HandlerContext
) -> None:
    story, text = version_ref.story, normalize_input(text)
    await check_owner(story.owner, context)
    await repository.check_no_active_job(story, context)
    if not text:
        raise StoryActionError("own-text-empty")
    if len(text) > MAX_PROMPT_LENGTH:
        raise Refusal("request-too-long", length=len(text), limit=MAX_PROMPT_LENGTH)
    check_request_safety(Storyline(text))
    repository.check_replacement_length(story, version_ref.part, text)
    version_ref.part.add_version(edited_versions.create_user_edited_version(version_ref, text))
    repository.save_story(story, context)
    context.records.delete(PendingInput)
    parts.send_part(
        context,
        VersionRef.from_story(story, version_ref.part_index),
        reply_to=get_trigger_message_id(trigger_event),
    )


@router.message(build_command_filter("undo"))
async def handle_undo_command(message: Message, context: HandlerContext) -> None:
    with report_user_errors(message, context):
        story = await repository.resolve_target_story(message, context)
        await undo_last_part(story, message.message_id, context)


async def undo_last_part(story: StoredStory, reply_to: int | None, context: HandlerContext) -> None:
    t = context.t
    await check_owner(story.owner, context)
    await repository.check_no_active_job(story, context)
    if len(story.parts) == 1:
        delete_callback = StoryListCallback(
            action="delete", owner=story.owner, story_id=story.id, is_confirmed=True
        )
        text = t("undo-only-part", opening=parts.get_story_preview(story))
        context.outbox.send_message(
            text,
            [[build_button(t("button-delete"), delete_callback)]],
            reply_to=reply_to,
        )
        return
    dropped_part = story.drop_last_part()
    context.records.delete(PendingInput)
    repository.save_story(story, context)
    last_ref = VersionRef.from_story(story)
    text = t("undone", number=len(story.parts) + 1) + "\n\n" + parts.render_part(t, last_ref)
    restore_button = parts.build_story_button(
        t("button-restore"), "restore", last_ref, dropped_part.selected_version.id
    )
    parts.send_version_message(
        context,
        last_ref,
        text,
        [*parts.build_part_keyboard(t, last_ref), [restore_button]],
        reply_to,
    )


async def restore_part(story: StoredStory, attempt_id: int, context: HandlerContext) -> None:
    await repository.check_no_active_job(story, context)
    if not (restored_parts := story.find_parts_to_restore(attempt_id)):
        raise StoryActionError("part-not-dropped")
    # `MAX_STORY_LENGTH` applies to the text before the last part, unless that part is an ending.
    *preceding_parts, last_part = restored_parts
    if preceding_parts or not last_part.ends or story.has_ending:
        added_parts = preceding_parts[:-1] if last_part.ends else preceding_parts
        repository.check_story_length(len(story.text) + sum(len(part.text) for part in added_parts))
    story.restore_parts(restored_parts)
    repository.save_story(story, context)
    if preceding_parts:
        context.outbox.send_message(context.t("parts-restored", count=len(restored_parts)))
    parts.send_part(context, VersionRef.from_story(story))


def build_regeneration_request(version_ref: VersionRef, retained_text: str) -> StoredRequest:
    """Build a request to regenerate the part after `retained_text`, with the phrases it lacks."""
    _check_author(version_ref)
    story, part = version_ref.story, version_ref.part
    placements = repository.recompute_placements(retained_text, part, story.language).phrases
    return StoredRequest(
        owner=story.owner,
        prompt=retained_text,
        phrases=tuple(
            placement.phrase for placement in placements if placement.status == "missing"
        ),
        wish=version_ref.version.wish,
        options=version_ref.version.options,
        direction=part.direction,
        ends=part.ends,
        story_id=story.id,
        redoes=version_ref.version.id,
    )


def _check_author(version_ref: VersionRef) -> None:
    """Raise `StoryActionError` if the part was forked from another user's story.

    Such a part is read-only, so that its author's /forget can remove all of it.
    """
    if version_ref.part.author != version_ref.story.owner:
        raise StoryActionError("part-borrowed")


def _get_sentence_spans(version_ref: VersionRef) -> list[tuple[int, int]]:
    return languages.get_language(version_ref.story.language).find_sentence_spans(
        version_ref.version.written.text
    )
