"""Dispatches a text message to one action: by a rule, the classifier or the user's choice."""

from datetime import UTC, datetime

from aiogram.types import CallbackQuery, Chat, Message

from bot.features.stories import repository
from bot.features.stories.callback_data import IntentCallback
from bot.features.stories.errors import (
    StoryActionError,
    TriggerEvent,
    check_owner,
    report_user_errors,
)
from bot.features.stories.handlers import new_story
from bot.features.stories.handlers.continuation import NEXT_PART_PROMPT_KIND
from bot.features.stories.handlers.editing import REPLACEMENT_PROMPT_KIND
from bot.features.stories.handlers.new_story import PHRASES_PROMPT_KIND
from bot.features.stories.intents import actions, answers
from bot.features.stories.intents.records import ResolvedMessage, StoredMessage
from bot.features.stories.repository import VersionRef
from bot.framework import job_status_message
from bot.framework.context import HandlerContext
from bot.framework.events import InternalEvent
from bot.framework.input_state import InputPrompt, PendingInput, get_replied_prompt
from bot.framework.outbox import build_button
from bot.framework.parsing import run_parser
from bot.framework.router import FeatureRouter
from c2t import languages
from c2t.intents.classifier import select_intents
from c2t.intents.labels import REPLY_SCOPES, STORYLESS_INTENTS, Intent, Scope
from c2t.intents.rules import analyze_message, is_declarative_sentence
from c2t.parsing import AmbiguousRequest, IncompleteRequest, parse_message
from worker.jobs.schemas import ClassifyJob, JobResult

router = FeatureRouter("story-intents")

PHRASE_PROMPT_KINDS = (PHRASES_PROMPT_KIND, NEXT_PART_PROMPT_KIND)
_PROMPT_KINDS = (*PHRASE_PROMPT_KINDS, *answers.ANSWER_HANDLERS)
# The intents offered per scope if there is no classifier result. The first two of each tuple are
# always offered.
_DEFAULT_INTENTS: dict[Scope, tuple[Intent, ...]] = {
    "new": ("order", "text", "phrases"),
    "latest": ("revise", "text", "continue", "order", "phrases"),
    "reply": ("revise", "text", "continue", "finish", "phrases"),
    "next-part": ("continue", "text", "phrases", "finish"),
    "phrases": ("phrases", "text", "order"),
    "replacement": ("text", "revise", "order"),
}


class ClassifyJobFinished(InternalEvent, stored_as="MessageClassified"):
    message_name: str


async def find_input_prompt(
    message: Message, context: HandlerContext, kinds: tuple[str, ...] = _PROMPT_KINDS
) -> InputPrompt | None:
    """Return the input prompt of one of `kinds` that `message` may answer."""
    prompt = await get_replied_prompt(message, context) or await context.records.load(PendingInput)
    return prompt if prompt and prompt.what in kinds else None


async def dispatch_text(
    text: str,
    input_prompt: InputPrompt | None,
    message: Message,
    context: HandlerContext,
    *,
    is_command: bool = False,
) -> None:
    """Dispatch `text` to its intent's action.

    With `is_command`, `text` refers to no story unless `message` replies to one.
    """
    with report_user_errors(message, context, has_pending_input=input_prompt is not None):
        version_ref = await repository.find_replied_version(message, context)
        if version_ref and isinstance(input_prompt, PendingInput):
            is_same_story = input_prompt.name == version_ref.story.id
            is_answer = is_same_story and input_prompt.what == NEXT_PART_PROMPT_KIND
            input_prompt = input_prompt if is_answer else None
        if input_prompt and await answers.run_answer_handler(input_prompt, text, message, context):
            return
        scope, version_ref = await _resolve_scope(input_prompt, version_ref, is_command, context)
        analysis = await run_parser(
            context, analyze_message, text, scope, _get_language(scope, version_ref, context)
        )
        stored = StoredMessage(
            owner=context.user.id,
            message_id=message.message_id,
            text=analysis.text,
            scope=scope,
            version_key=version_ref.key if version_ref else "",
            request_name=input_prompt.name if input_prompt and scope == "phrases" else "",
        )
        resolved = ResolvedMessage(stored, analysis.parse_result, version_ref, message)
        if analysis.intent:
            await actions.run_action(analysis.intent, resolved, context)
        else:
            await _submit_classify_job(resolved, context)


@router.on_job_result(ClassifyJobFinished)
async def handle_classify_result(
    event: ClassifyJobFinished, job_result: JobResult, context: HandlerContext
) -> None:
    job_status_message.delete_status_message(context)
    if not (stored := await context.records.load(StoredMessage, event.message_name)):
        return  # /forget deleted the `StoredMessage`.
    context.records.delete(StoredMessage, event.message_name, owner_user_id=stored.owner)
    if job_result.stopped:
        context.outbox.send_message(context.t("cancelled"), reply_to=stored.message_id)
        return
    # `dispatch_text` has already counted this message against the job and parser limits.
    context.jobs.inherit_admission()
    context.is_large_input_counted = True
    message = Message(
        message_id=stored.message_id,
        date=datetime.fromtimestamp(context.now, UTC),
        chat=Chat(id=context.chat_id, type="private" if context.is_private else "group"),
    )
    with report_user_errors(message, context):
        # Resolve the latest story again: the user's earlier job may have changed it while this job
        # was queued.
        if stored.scope in ("new", "latest") and context.is_private:
            stored.scope, version_ref = await _resolve_scope(None, None, False, context)
            stored.version_key = version_ref.key if version_ref else ""
        resolved = await _resolve_message(stored, message, context)
        intents, is_certain = select_intents(job_result.label_probabilities, stored.scope)
        if is_certain and actions.can_run_unconfirmed(intents[0], resolved):
            await actions.run_action(intents[0], resolved, context)
        else:
            await _prompt_for_intent(intents, resolved, context)


@router.callback_query(IntentCallback.filter())
async def handle_intent_callback(
    callback_query: CallbackQuery, callback_data: IntentCallback, context: HandlerContext
) -> None:
    with report_user_errors(callback_query, context):
        if not (stored := await context.records.load(StoredMessage, callback_data.name)):
            raise StoryActionError("stale-button")
        await check_owner(stored.owner, context, "not-your-button")
        resolved = await _resolve_message(stored, callback_query, context)
        await actions.run_action(callback_data.intent, resolved, context)


async def _resolve_scope(
    input_prompt: InputPrompt | None,
    replied_version: VersionRef | None,
    is_command: bool,
    context: HandlerContext,
) -> tuple[Scope, VersionRef | None]:
    prompt_kind = input_prompt.what if input_prompt else ""
    if input_prompt and prompt_kind == NEXT_PART_PROMPT_KIND:
        story = await repository.load_story(input_prompt.name, context)
        return "next-part", replied_version or VersionRef.from_story(story)
    if input_prompt and prompt_kind == REPLACEMENT_PROMPT_KIND:
        return "replacement", await repository.load_version_by_key(input_prompt.name, context)
    if replied_version:
        return "reply", replied_version
    has_latest = context.is_private and not is_command
    latest_story = await repository.find_latest_story(context) if has_latest else None
    version_ref = VersionRef.from_story(latest_story) if latest_story else None
    if prompt_kind == PHRASES_PROMPT_KIND:
        return "phrases", version_ref
    return "latest" if version_ref else "new", version_ref


def _get_language(scope: Scope, version_ref: VersionRef | None, context: HandlerContext) -> str:
    return (
        version_ref.story.language if version_ref and scope in REPLY_SCOPES else context.t.language
    )


async def _resolve_message(
    stored: StoredMessage, trigger_event: TriggerEvent, context: HandlerContext
) -> ResolvedMessage:
    key = stored.version_key
    version_ref = await repository.load_version_by_key(key, context) if key else None
    language = _get_language(stored.scope, version_ref, context)
    parse_result = await run_parser(context, parse_message, stored.text, language)
    return ResolvedMessage(stored, parse_result, version_ref, trigger_event)


async def _submit_classify_job(resolved: ResolvedMessage, context: HandlerContext) -> None:
    """Submit a `ClassifyJob`, or prompt for the intent at once if no model is loaded."""
    # Reject a reply by a non-owner: it is usually addressed to other group members.
    if resolved.version_ref:
        await check_owner(resolved.version_ref.story.owner, context)
    served_languages = context.settings.languages
    language = languages.detect_language(resolved.text, context.t.language)
    job = ClassifyJob(
        language=language if language in served_languages else served_languages[0],
        text=resolved.text,
    )
    if (await context.jobs.get_job_status(job.queue)).kind in ("no-worker", "loading"):
        await _prompt_for_intent([], resolved, context)
        return
    event = ClassifyJobFinished(message_name=context.generate_id())
    if await job_status_message.start_job(context, job, event, resolved.trigger_event):
        context.records.save(resolved.stored, event.message_name, owner_user_id=context.user.id)


async def _prompt_for_intent(
    likely_intents: list[Intent], resolved: ResolvedMessage, context: HandlerContext
) -> None:
    """Send a button for each of `likely_intents`, and for the scope's default intents."""
    t, stored = context.t, resolved.stored
    # For an `AmbiguousRequest` or a declarative `IncompleteRequest`, `start_story` sends a more
    # specific prompt.
    has_specific_prompt = isinstance(resolved.parse_result, AmbiguousRequest) or (
        isinstance(resolved.parse_result, IncompleteRequest)
        and is_declarative_sentence(stored.text)
    )
    if stored.scope == "new" and has_specific_prompt and not likely_intents:
        await new_story.start_story(resolved.parse_result, resolved.trigger_event, context)
        return
    default_intents = _DEFAULT_INTENTS[stored.scope][: 2 if likely_intents else None]
    name = context.generate_id()
    context.records.save(stored, name, owner_user_id=stored.owner)
    keyboard = []
    for intent in dict.fromkeys([*likely_intents, *default_intents]):
        if resolved.version_ref or intent in STORYLESS_INTENTS:
            label = t(f"button-intent-{intent}", scope=stored.scope)
            keyboard.append([build_button(label, IntentCallback(intent=intent, name=name))])
    context.outbox.send_message(t("ask-intent"), keyboard, reply_to=stored.message_id)
