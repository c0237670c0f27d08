"""Maps each `Intent` to the story action that handles it."""

from collections.abc import Awaitable, Callable
from functools import partial

from bot.features.stories import jobs, request_mapping
from bot.features.stories.errors import StoryActionError, check_owner
from bot.features.stories.handlers import (
    callbacks,
    characters,
    continuation,
    editing,
    new_story,
    story_list,
)
from bot.features.stories.intents.records import ResolvedMessage
from bot.features.stories.views import parts
from bot.framework.context import HandlerContext
from bot.framework.message_quota import run_with_message_quota
from bot.framework.parsing import run_parser
from bot.storage.stories import StoredRequest, StoredStory
from c2t import languages
from c2t.intents import arguments
from c2t.intents.labels import REPLY_SCOPES, STORYLESS_INTENTS, Intent
from c2t.languages.matching import find_occurrences
from c2t.parsing import (
    AmbiguousRequest,
    IncompleteRequest,
    MultipartRequest,
    ParsedRequest,
    UnsupportedLanguage,
    parse_message,
    parse_revision_request,
)
from c2t.parsing.parser import parse_as_instruction, parse_as_opening
from c2t.parsing.replies import parse_as_revision
from c2t.parsing.storyline import Storyline, has_pipe
from c2t.safety import check_request_safety

_READ_ONLY_INTENTS: tuple[Intent, ...] = ("exercise", "export")
_MESSAGE_QUOTA_INTENTS: tuple[Intent, ...] = ("rename", "title", "notes")


async def run_action(intent: Intent, message: ResolvedMessage, context: HandlerContext) -> None:
    if intent not in (*STORYLESS_INTENTS, *_READ_ONLY_INTENTS):
        # While the user has an open job, scope "latest" may refer to a story that is not stored
        # yet.
        is_implicit = message.scope == "latest" and not context.is_callback_query
        if is_implicit and await context.jobs.list_chat_job_ids(current_user_only=True):
            raise StoryActionError("story-busy")
        await check_owner(message.require_version().story.owner, context)
    action = partial(_ACTIONS[intent], message, context)
    if intent in _MESSAGE_QUOTA_INTENTS:
        await run_with_message_quota(action, message.trigger_event, context)
    else:
        await action()


def can_run_unconfirmed(intent: Intent, message: ResolvedMessage) -> bool:
    """Return whether the classifier's `intent` for `message` may run without confirmation."""
    if not message.version_ref:
        return intent in STORYLESS_INTENTS
    if message.scope == "phrases":
        # In scope "phrases", a sentence may be a phrase, so "text" needs confirmation.
        return intent != "text"
    return intent != "undo" or message.version_ref.is_last_part


async def _handle_text_intent(message: ResolvedMessage, context: HandlerContext) -> None:
    if message.scope == "replacement":
        await editing.replace_part_text(
            message.require_version(), message.text, message.trigger_event, context
        )
        return
    result = message.parse_result
    if not isinstance(result, IncompleteRequest) or not result.request.storyline.prompt:
        result = await run_parser(context, parse_as_opening, message.text, context.t.language)
    if message.scope not in REPLY_SCOPES or not isinstance(result, IncompleteRequest):
        await new_story.start_story(result, message.trigger_event, context)
        return
    version_ref = message.require_version()
    await check_owner(version_ref.story.owner, context)
    request = continuation.build_next_part_request(version_ref.story)
    request.prompt = result.request.storyline.prompt
    await continuation.submit_next_part(request, version_ref, message.trigger_event, context)


async def _handle_phrases_intent(message: ResolvedMessage, context: HandlerContext) -> None:
    result, text, trigger_event = message.parse_result, message.text, message.trigger_event
    if message.scope in REPLY_SCOPES:
        await _continue_with_phrases(message, context)
        return
    is_standalone = _has_opening_or_subject(message) or (
        isinstance(result, AmbiguousRequest | UnsupportedLanguage) and has_pipe(text.lstrip("| "))
    )
    request_name = "" if is_standalone else message.stored.request_name
    if request_name and (request := await context.records.load(StoredRequest, request_name)):
        await check_owner(request.owner, context, "not-your-question")
        language = jobs.resolve_request_language(request, context)
        request = await request_mapping.apply_phrase_list(request, text, language, context)
        await jobs.submit_or_confirm_request(request, trigger_event, context)
        return
    if isinstance(result, AmbiguousRequest) and result.ambiguity == "list":
        result = result.as_intended
    elif isinstance(result, IncompleteRequest):
        result = await run_parser(context, parse_message, f"| {text}", context.t.language)
    await new_story.start_story(result, trigger_event, context)


def _has_opening_or_subject(message: ResolvedMessage) -> bool:
    match message.parse_result:
        case ParsedRequest(storyline) | MultipartRequest([ParsedRequest(storyline), *_]):
            return bool(storyline.prompt or storyline.subject)
        case AmbiguousRequest(ambiguity):
            return ambiguity == "slip"
    return False


async def _continue_with_phrases(message: ResolvedMessage, context: HandlerContext) -> None:
    version_ref, result = message.require_version(), message.parse_result
    if isinstance(result, UnsupportedLanguage) and len(message.text.split()) > 3:
        # For `UnsupportedLanguage`, `start_story` raises the user-facing error.
        await new_story.start_story(result, message.trigger_event, context)
    if not await context.is_owner(version_ref.story.owner):
        if not has_pipe(message.text):
            raise StoryActionError("not-your-story")
        version_ref = await continuation.fork_story(version_ref, context)
    if isinstance(result, AmbiguousRequest):
        result = result.as_prompt if has_pipe(message.text) else result.as_intended
    story = version_ref.story
    request = continuation.build_next_part_request(story)
    if isinstance(result, ParsedRequest | MultipartRequest) and (
        (parsed_request := request_mapping.build_stored_request(result, context)).prompt
    ):
        request = parsed_request.model_copy(
            update=request.model_dump(include={"owner", "story_id", "ends"})
        )
    else:
        # The story's language determines which glossary column contains the phrases.
        request = await request_mapping.apply_phrase_list(
            request, message.text, story.language, context, story.text
        )
    await continuation.submit_next_part(request, version_ref, message.trigger_event, context)


async def _start_story_from_instruction(message: ResolvedMessage, context: HandlerContext) -> None:
    result = await run_parser(context, parse_as_instruction, message.text, context.t.language)
    if isinstance(result, UnsupportedLanguage):
        await new_story.start_story(result, message.trigger_event, context)
        return
    request = request_mapping.build_stored_request(result, context)
    story = message.version_ref.story if message.version_ref else None
    if (
        story
        and story.owner == context.user.id
        and characters.mentions_character(request.subject, story)
    ):
        request.notes = characters.get_notes(story)
    if request.phrases or request.subject or request.wish or request.prompt:
        await jobs.submit_or_confirm_request(request, message.trigger_event, context)
    else:
        await new_story.start_story(result, message.trigger_event, context)


async def _start_sequel(message: ResolvedMessage, context: HandlerContext) -> None:
    story = message.version_ref.story if message.version_ref else None
    if message.scope not in REPLY_SCOPES:
        story = await characters.find_story_by_character(message.text, context) or story
    result = await run_parser(context, parse_as_instruction, message.text, context.t.language)
    if not story or isinstance(result, UnsupportedLanguage):
        await _start_story_from_instruction(message, context)
        return
    await check_owner(story.owner, context)
    order = request_mapping.build_stored_request(result, context)
    request = characters.build_sequel_request(story, context, order)
    await jobs.submit_or_confirm_request(request, message.trigger_event, context)


async def _revise_part(message: ResolvedMessage, context: HandlerContext) -> None:
    version_ref = message.require_version()
    revision = await run_parser(context, parse_as_revision, message.text, context.t.language)
    request = editing.build_revised_part_request(version_ref, revision, context)
    await jobs.submit_request(request, message.trigger_event, context, version_ref.story)


async def _add_part(message: ResolvedMessage, context: HandlerContext, *, ends: bool) -> None:
    version_ref = message.require_version()
    story = version_ref.story
    direction = await run_parser(context, arguments.parse_direction, message.text)
    request = continuation.build_next_part_request(story)
    request.ends = ends
    if revision := await run_parser(context, parse_revision_request, message.text):
        base_options = context.preferences.options.for_later_part(0)
        request.options = request_mapping.resolve_option_overrides(revision, base_options)
    else:
        check_request_safety(Storyline("", direction=direction.text))
        request.direction = direction.text
    if direction.phrase_list_text:
        request = await request_mapping.apply_phrase_list(
            request, direction.phrase_list_text, story.language, context, story.text
        )
    await continuation.submit_next_part(request, version_ref, message.trigger_event, context)


async def _regenerate_part(message: ResolvedMessage, context: HandlerContext) -> None:
    await editing.regenerate_part(message.require_version(), message.trigger_event, context)


async def _undo_last_part(message: ResolvedMessage, context: HandlerContext) -> None:
    await editing.undo_last_part(
        message.require_version().story, message.stored.message_id, context
    )


async def _change_name(message: ResolvedMessage, context: HandlerContext) -> None:
    await characters.change_name(
        message.require_version(), message.text, message.trigger_event, context
    )


async def _set_title(message: ResolvedMessage, context: HandlerContext) -> None:
    version_ref = message.require_version()
    if title := arguments.parse_title(message.text):
        await characters.set_title(version_ref, title, message.trigger_event, context)
    else:
        characters.prompt_for_title(version_ref.story, context)


async def _show_notes(message: ResolvedMessage, context: HandlerContext) -> None:
    characters.send_notes(message.require_version().story, context)


async def _send_exercise(message: ResolvedMessage, context: HandlerContext) -> None:
    await callbacks.send_exercise(message.require_version().story, message.trigger_event, context)


async def _export_story(message: ResolvedMessage, context: HandlerContext) -> None:
    await story_list.export_story(message.require_version().story, message.trigger_event, context)


async def _send_help(message: ResolvedMessage, context: HandlerContext) -> None:
    context.outbox.send_message(context.t("intent-help"), reply_to=message.stored.message_id)


async def _decline_request(message: ResolvedMessage, context: HandlerContext) -> None:
    """Reply to an unsupported request with the glossary's translations or a feature list."""
    t, version_ref = context.t, message.version_ref
    text = t("intent-declined-with-story" if version_ref else "intent-declined")
    keyboard = []
    if version_ref:
        if translations := _find_translations(message.text, version_ref.story):
            text = t("intent-glossary", entries="; ".join(translations))
        keyboard = [
            [
                parts.build_story_button(t("button-story-exercise"), "exercise", version_ref),
                parts.build_story_button(t("button-story-export"), "export", version_ref),
            ]
        ]
    context.outbox.send_message(text, keyboard, reply_to=message.stored.message_id)


def _find_translations(text: str, story: StoredStory) -> list[str]:
    language = languages.get_language(story.language)
    return [
        f"{phrase} — {translation}"
        for part in story.parts
        for phrase, translation in part.glossary.items()
        if next(iter(find_occurrences(text, phrase, language, 0)), None)
    ]


_ACTIONS: dict[Intent, Callable[[ResolvedMessage, HandlerContext], Awaitable[None]]] = {
    "text": _handle_text_intent,
    "phrases": _handle_phrases_intent,
    "order": _start_story_from_instruction,
    "sequel": _start_sequel,
    "revise": _revise_part,
    "continue": partial(_add_part, ends=False),
    "finish": partial(_add_part, ends=True),
    "again": _regenerate_part,
    "undo": _undo_last_part,
    "rename": _change_name,
    "title": _set_title,
    "notes": _show_notes,
    "exercise": _send_exercise,
    "export": _export_story,
    "help": _send_help,
    "decline": _decline_request,
}
