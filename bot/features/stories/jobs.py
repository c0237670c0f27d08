"""Submits generation jobs for story requests, and stores their results as story parts."""

from dataclasses import replace

from aiogram.types import InlineKeyboardButton

from bot.features.stories import edited_versions, lessons, list_review, repository
from bot.features.stories.callback_data import RequestCallback
from bot.features.stories.errors import StoryActionError, TriggerEvent
from bot.features.stories.repository import VersionRef
from bot.features.stories.views import parts
from bot.framework import job_status_message
from bot.framework.context import HandlerContext
from bot.framework.events import InternalEvent
from bot.framework.input_state import PendingInput
from bot.framework.outbox import Keyboard, Text, build_button
from bot.framework.router import FeatureRouter
from bot.storage.stories import DisplayedVersion, Part, StoredRequest, StoredStory
from bot.text import suggestions
from bot.text.formatted_text import FormattedText
from bot.text.render import render_failure, truncate_prompt
from c2t import languages
from c2t.options import OPTIONS, Options
from c2t.parsing.storyline import MAX_PAST_LENGTH, MAX_PHRASES, MAX_WISH_LENGTH, Storyline
from c2t.story import Story, join_parts
from worker.jobs.schemas import JobResult, StoryRequest, WriteJob

router = FeatureRouter("story-writing")

_SUGGESTED_PHRASE_COUNT = 3


class StoryJobFinished(InternalEvent, stored_as="StoryWritten"):
    reply_to: int | None
    style: str = "auto"
    with_gap_fill: bool = False
    question_count: int = 0


def resolve_request_language(request: StoredRequest, context: HandlerContext) -> str:
    text = " ".join([request.prompt, *request.phrases])
    return request.language or languages.detect_language(text, context.t.language)


def build_write_job(
    request: StoredRequest, context: HandlerContext, story: StoredStory | None = None
) -> WriteJob:
    """Build the `WriteJob` for `request`. Raises `Refusal` if it exceeds a size limit."""
    part_index, is_last = _get_target_part(request, story)
    earlier_text = story.get_text_before(part_index) if story else ""
    # Earlier releases let regeneration grow a story beyond `MAX_PAST_LENGTH`.
    past = join_parts([earlier_text, _get_prompt_overflow(request.prompt)])[-MAX_PAST_LENGTH:]
    typed_past = story.get_user_text_before(part_index)[-MAX_PAST_LENGTH:] if story else ""
    options = _resolve_options(request, context, story if part_index else None)
    phrase_groups = [request.phrases, *request.later]
    source = story.parts[part_index] if story and request.redoes is not None else request
    story_requests = []
    for offset, phrases in enumerate(phrase_groups):
        ends = request.ends and is_last and offset == len(phrase_groups) - 1
        storyline = replace(
            Storyline.continuing("" if offset else request.prompt, phrases),
            subject=story.subject if story else request.subject,
            past="" if offset else past.strip(),
            typed_past="" if offset else typed_past,
            wish=request.wish,
            notes=story.notes if story else request.notes,
            direction=request.direction,
            ends=ends,
            titled=ends and (part_index + offset > 0 or options.gap_fill or options.questions > 0),
            hints=repository.build_phrase_hints(phrases, source),
        )
        if request.rewritten_sentence:
            storyline, options = _restrict_to_sentence(storyline, options, request)
        story_requests.append(StoryRequest(storyline=storyline, options=options))
    language = story.language if story else resolve_request_language(request, context)
    return WriteJob(
        language=language, passages=story_requests, chained=bool(request.later), stream=True
    )


async def submit_request(
    request: StoredRequest,
    trigger_event: TriggerEvent,
    context: HandlerContext,
    story: StoredStory | None = None,
) -> None:
    """Submit a job for `request`, or report why it was rejected.

    `story` is the story with id `request.story_id`, if the caller has already loaded it.
    """
    if not (reviewed_request := _review_request(request, trigger_event, context, story)):
        return
    request = reviewed_request
    if request.story_id:
        story = story or await repository.load_story(request.story_id, context)
        await repository.check_no_active_job(story, context)
        if request.redoes is None:
            check_continuation_length(request, story)
    else:
        await repository.check_story_quota(request.owner, context)
    job = build_write_job(request, context, story)
    on_result = StoryJobFinished(
        reply_to=job_status_message.get_trigger_message_id(trigger_event),
        style=job.passages[0].options.style,
        with_gap_fill=job.passages[0].options.gap_fill,
        question_count=job.passages[0].options.questions,
    )
    job.question_count = on_result.question_count
    if job_id := await job_status_message.start_job(context, job, on_result, trigger_event):
        request = request.model_copy(update={"language": job.language, "story": None})
        context.records.save(request, job_id, owner_user_id=request.owner)
        context.records.delete(PendingInput)
        if story:
            story.job_id = job_id
            repository.save_story(story, context)


async def submit_or_confirm_request(
    request: StoredRequest,
    trigger_event: TriggerEvent,
    context: HandlerContext,
    story: StoredStory | None = None,
) -> None:
    """Submit `request`, or ask for confirmation first if its phrases need several parts."""
    if not request.later:
        await submit_request(request, trigger_event, context, story)
        return
    if not (reviewed_request := _review_request(request, trigger_event, context, story)):
        return
    request = reviewed_request
    if story:
        repository.save_story(story, context)
    t, part_count = context.t, len(request.later) + 1
    text = t("offer-parts", phrases=len(request.all_phrases), limit=MAX_PHRASES, parts=part_count)
    confirm_button = build_request_button(t("button-in-parts", parts=part_count), request, context)
    context.outbox.send_message(
        text, [[confirm_button]], reply_to=job_status_message.get_trigger_message_id(trigger_event)
    )


def _review_request(
    request: StoredRequest,
    trigger_event: TriggerEvent,
    context: HandlerContext,
    story: StoredStory | None,
) -> StoredRequest | None:
    """Show `request.review`. Return the request to submit, or None if the user must confirm it."""
    review, request = request.review, request.model_copy(update={"review": None})
    if request.prefers_any_order and "any_order" not in context.preferences.changed:
        request.options = {"any_order": True} | request.options
    if not review:
        return request
    keyboard = [
        [build_request_button(context.t(label), alternative, context)]
        for label, alternative in list_review.build_alternatives(review, request).items()
    ]
    if keyboard and story:
        repository.save_story(story, context)
    context.outbox.send_message(
        list_review.render_review(review, request, context),
        [*keyboard, list_review.build_save_row(review, context)],
        reply_to=job_status_message.get_trigger_message_id(trigger_event),
    )
    return None if keyboard else request


def check_continuation_length(request: StoredRequest, story: StoredStory) -> None:
    """Raise `StoryActionError` if `story` is too long for another part.

    A story over `MAX_STORY_LENGTH` may still receive an ending if it has none.
    """
    if not request.ends or story.has_ending:
        repository.check_story_length(len(story.text) + len(request.prompt))


def save_request(request: StoredRequest, context: HandlerContext) -> str:
    """Save `request` for a later callback or input prompt, and return its record name."""
    name = context.generate_id()
    context.records.save(request, name, owner_user_id=request.owner)
    return name


def build_request_button(
    label: Text, request: StoredRequest, context: HandlerContext
) -> InlineKeyboardButton:
    return build_button(label, RequestCallback(action="again", name=save_request(request, context)))


def sample_phrases(
    request: StoredRequest, context: HandlerContext, story: StoredStory | None = None
) -> tuple[str, ...]:
    """Return random phrases in the language and style of `request`, which continues `story`."""
    language = story.language if story else resolve_request_language(request, context)
    style = _resolve_options(request, context, story).style
    return suggestions.sample_phrases(language, _SUGGESTED_PHRASE_COUNT, style)


@router.on_job_progress(StoryJobFinished)
async def handle_story_progress(
    _: StoryJobFinished, texts: list[str], context: HandlerContext
) -> None:
    request = await context.records.load(StoredRequest, context.job_id)
    if request and texts[-1]:
        prompt = (
            request.prompt if len(texts) == 1 and not _get_prompt_overflow(request.prompt) else ""
        )
        job_status_message.show_progress(context, truncate_prompt(FormattedText(texts[-1]), prompt))


@router.on_job_result(StoryJobFinished)
async def handle_story_result(
    event: StoryJobFinished, job_result: JobResult, context: HandlerContext
) -> None:
    request = await context.records.load(StoredRequest, context.job_id)
    story = await _load_or_create_story(request, context) if request else None
    if not request or not story:  # The story was deleted, directly or by /forget.
        context.records.delete(StoredRequest, context.job_id)
        job_status_message.delete_status_message(context)
        return
    results = [result for result in job_result.stories if result.text.strip()]
    # A refused request would be refused again, so no retry button is sent.
    if job_result.failure and job_result.failure.refusal:
        context.records.delete(StoredRequest, context.job_id)
        job_status_message.show_result(
            context, render_failure(context.t, job_result.failure), (), event.reply_to
        )
        return
    if not results:
        retry_button = build_button(
            context.t("button-again"), RequestCallback(action="again", name=context.job_id)
        )
        job_status_message.show_result(
            context, _render_empty_result(job_result, context), [[retry_button]], event.reply_to
        )
        return

    version_refs = []
    for offset, result in enumerate(results):
        part_index, result = _prepare_part(result, offset, request, story)
        stopped = job_result.stopped and offset == len(job_result.stories) - 1
        details = request.model_dump(include={"wish", "options"})
        version = story.create_version(result, style=event.style, stopped=stopped, **details)
        if base_indices := story.find_version(request.redoes):
            edited_versions.inherit_retained_fields(
                version,
                VersionRef(story, *base_indices),
                is_sentence_edit=bool(request.rewritten_sentence),
            )
        part = story.parts[part_index]
        part.add_version(version, select=_can_select_result(result, part, story))
        version_refs.append(VersionRef(story, part_index, len(part.attempts) - 1))
    repository.save_story(story, context)
    context.records.delete(StoredRequest, context.job_id)

    first_ref, *other_refs = version_refs
    text = parts.render_part(context.t, first_ref, recap=request.continued)
    if first_ref.version_index != first_ref.part.chosen:
        text += "\n\n" + context.t("try-too-long", limit=repository.MAX_STORY_LENGTH)
    keyboards = [parts.build_part_keyboard(context.t, version_ref) for version_ref in version_refs]
    keyboards[-1] = [*keyboards[-1], *_build_resume_keyboard(request, len(results), story, context)]
    context.records.save(
        DisplayedVersion(story_id=story.id, attempt_id=first_ref.version.id),
        context.job_id,
        owner_user_id=story.owner,
    )
    job_status_message.show_result(context, text, keyboards[0], event.reply_to)
    for version_ref, keyboard in zip(other_refs, keyboards[1:], strict=True):
        parts.send_version_message(
            context, version_ref, parts.render_part(context.t, version_ref), keyboard
        )
    if (event.with_gap_fill or event.question_count) and not job_result.stopped:
        await lessons.send_lesson(
            story, context, with_gap_fill=event.with_gap_fill, question_count=event.question_count
        )


def _can_select_result(result: Story, part: Part, story: StoredStory) -> bool:
    """Return whether selecting `result` for `part` keeps the story within `MAX_STORY_LENGTH`.

    A new part was checked on submission. An ending is exempt unless it extends an earlier version.
    """
    is_ending = story.has_ending and part is story.parts[-1] and result.prompt == part.prompt
    return (
        not part.attempts
        or is_ending
        or repository.is_replacement_within_limit(story, part, result.text)
    )


def _get_target_part(request: StoredRequest, story: StoredStory | None) -> tuple[int, bool]:
    """Return the index of the part that `request` generates, and whether it is the last part."""
    if not story or request.redoes is None:
        return len(story.parts) if story else 0, True
    if not (indices := story.find_version(request.redoes)):
        raise StoryActionError("part-gone")
    return indices[0], indices[0] == len(story.parts) - 1


def _resolve_options(
    request: StoredRequest, context: HandlerContext, continued_story: StoredStory | None
) -> Options:
    options = context.preferences.options
    if continued_story:
        style = options.style if continued_story.style == "auto" else continued_story.style
        options = replace(options.for_later_part(len(request.phrases)), style=style)
        level = continued_story.parts[0].selected_version.options.get("level", options.level)
        options = replace(options, level=level)
    return replace(options, **request.options)


def _restrict_to_sentence(
    storyline: Storyline, options: Options, request: StoredRequest
) -> tuple[Storyline, Options]:
    """Return the storyline and options that regenerate only `request.rewritten_sentence`."""
    direction = request.rewritten_sentence[:MAX_WISH_LENGTH]
    return (
        replace(storyline, direction=direction, ends=False, titled=False),
        replace(options, max_tokens=int(OPTIONS["max_tokens"].low), gap_fill=False, questions=0),
    )


def _get_prompt_overflow(prompt: str) -> str:
    """Return the prefix of `prompt` that exceeds the length limit. It is sent in `past`."""
    return prompt[: prompt.rindex(Storyline.continuing(prompt).prompt)]


async def _load_or_create_story(
    request: StoredRequest, context: HandlerContext
) -> StoredStory | None:
    if not request.story_id:
        language = resolve_request_language(request, context)
        return StoredStory(
            id=context.job_id,
            owner=request.owner,
            language=language,
            subject=request.subject,
            notes=request.notes,
        )
    story = await context.records.load(StoredStory, request.story_id)
    return (
        story if story and (request.redoes is None or story.find_version(request.redoes)) else None
    )


def _prepare_part(
    result: Story, offset: int, request: StoredRequest, story: StoredStory
) -> tuple[int, Story]:
    """Return the part index for the job's result at `offset`, and `result` with the full text.

    Appends a new part to `story` unless `request` regenerates an existing one.
    """
    part_index, _ = _get_target_part(request, story)
    prompt = "" if offset else request.prompt
    if request.redoes is None:
        phrases = (request.phrases, *request.later)[offset]
        part = Part(
            author=request.owner,
            prompt=prompt,
            phrases=phrases,
            direction=request.direction,
            glossary={
                phrase: request.glossary[phrase] for phrase in phrases if phrase in request.glossary
            },
            parts_of_speech={
                phrase: name
                for phrase, name in request.parts_of_speech.items()
                if phrase in phrases
            },
            is_vocabulary_list=request.prefers_any_order,
            ends=request.ends and offset == len(request.later),
        )
        story.append_part(part)
    part, overflow = story.parts[part_index], _get_prompt_overflow(prompt)
    if not overflow and prompt == part.prompt and not request.suffix:
        return part_index, result
    # Text retained from an earlier version may contain phrases, so recompute the placements.
    forced_phrases = {placement.phrase for placement in result.phrases if placement.forced}
    full_story = repository.recompute_placements(
        overflow + result.text + request.suffix, part, story.language
    )
    # Regeneration retains a version's `prompt`, so after a sentence rewrite it is reset to
    # `part.prompt`.
    if request.rewritten_sentence:
        prompt = part.prompt if full_story.text.startswith(part.prompt) else ""
    placements = tuple(
        replace(placement, forced=placement.phrase in forced_phrases)
        for placement in full_story.phrases
    )
    return part_index, replace(result, prompt=prompt, text=full_story.text, phrases=placements)


def _render_empty_result(job_result: JobResult, context: HandlerContext) -> FormattedText:
    if job_result.failure:
        return render_failure(context.t, job_result.failure)
    return context.t(
        "story-empty" if job_result.stories and not job_result.stopped else "cancelled"
    )


def _build_resume_keyboard(
    request: StoredRequest, completed_count: int, story: StoredStory, context: HandlerContext
) -> Keyboard:
    """Build a button that generates the parts that a stopped multipart job did not complete."""
    if not (phrase_groups := request.later[completed_count - 1 :]):
        return []
    remaining_fields = {
        "prompt": "",
        "phrases": phrase_groups[0],
        "later": phrase_groups[1:],
        "story_id": story.id,
    }
    return [
        [
            build_request_button(
                context.t("button-the-rest"), request.model_copy(update=remaining_fields), context
            )
        ]
    ]
