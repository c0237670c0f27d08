"""Continues a story with a new part."""

from bot.features.stories import jobs, repository
from bot.features.stories.errors import TriggerEvent
from bot.features.stories.repository import VersionRef
from bot.features.stories.views import parts
from bot.framework.context import HandlerContext
from bot.framework.input_state import InputPrompt, send_input_prompt
from bot.storage.stories import StoredRequest, StoredStory

NEXT_PART_PROMPT_KIND = "next-part"


async def prompt_for_next_part(version_ref: VersionRef, context: HandlerContext) -> None:
    story, t = version_ref.story, context.t
    await _select_base_version(version_ref, context)
    jobs.check_continuation_length(build_next_part_request(story), story)
    repository.save_story(story, context)
    buttons = [
        parts.build_story_button(t("button-go-on"), "go", version_ref),
        parts.build_story_button(t("button-pick"), "pick", version_ref),
    ]
    text = t("ask-next-private" if context.is_private else "ask-next-group")
    send_input_prompt(
        context, InputPrompt(what=NEXT_PART_PROMPT_KIND, name=story.id), text, [buttons]
    )


async def continue_story(
    story: StoredStory,
    trigger_event: TriggerEvent,
    context: HandlerContext,
    *,
    suggest_phrases: bool,
) -> None:
    request = build_next_part_request(story)
    request.phrases = jobs.sample_phrases(request, context, story) if suggest_phrases else ()
    await jobs.submit_request(request, trigger_event, context, story)


async def finish_story(
    version_ref: VersionRef, trigger_event: TriggerEvent, context: HandlerContext
) -> None:
    request = build_next_part_request(version_ref.story)
    request.ends = True
    await submit_next_part(request, version_ref, trigger_event, context)


async def submit_next_part(
    request: StoredRequest,
    version_ref: VersionRef,
    trigger_event: TriggerEvent,
    context: HandlerContext,
) -> None:
    await _select_base_version(version_ref, context)
    await jobs.submit_or_confirm_request(request, trigger_event, context, version_ref.story)


def build_next_part_request(story: StoredStory) -> StoredRequest:
    return StoredRequest(owner=story.owner, story_id=story.id, ends=False)


async def _select_base_version(version_ref: VersionRef, context: HandlerContext) -> None:
    """Select `version_ref` if it belongs to the last part, so that the story continues from it.

    Does not save the story.
    """
    await repository.check_no_active_job(version_ref.story, context)
    if version_ref.is_last_part:
        version_ref.part.chosen = version_ref.version_index


async def fork_story(version_ref: VersionRef, context: HandlerContext) -> VersionRef:
    """Copy another user's story up to and including `version_ref`, for the current user."""
    part = version_ref.part.model_copy(update={"chosen": version_ref.version_index})
    truncated_story = version_ref.story.model_copy(
        update={"parts": [*version_ref.story.parts[: version_ref.part_index], part]}
    )
    return VersionRef.from_story(await repository.copy_story_for_user(truncated_story, context))
