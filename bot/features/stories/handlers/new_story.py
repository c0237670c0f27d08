"""Starts a new story from a parse result, and prompts the user for any missing input."""

from aiogram.types import CallbackQuery, InlineKeyboardButton

from bot.features.stories import jobs, repository, request_mapping
from bot.features.stories.callback_data import RequestCallback
from bot.features.stories.errors import (
    StoryActionError,
    TriggerEvent,
    check_owner,
    report_user_errors,
)
from bot.features.stories.handlers import continuation
from bot.framework.callback_data import ExampleCallback
from bot.framework.context import HandlerContext
from bot.framework.input_state import InputPrompt, send_input_prompt
from bot.framework.job_status_message import get_trigger_message_id
from bot.framework.outbox import Text, build_button
from bot.framework.router import FeatureRouter
from bot.storage.stories import StoredRequest
from bot.text import suggestions
from bot.text.formatted_text import format_code
from c2t.parsing import (
    AmbiguousRequest,
    IncompleteRequest,
    MultipartRequest,
    ParsedRequest,
    ParseResult,
    SmallTalk,
    UnsupportedLanguage,
    parse_message,
)

router = FeatureRouter("story-starting")

PHRASES_PROMPT_KIND = "phrases"


async def start_story(
    parse_result: ParseResult, trigger_event: TriggerEvent, context: HandlerContext
) -> None:
    match parse_result:
        case ParsedRequest() | MultipartRequest():
            await jobs.submit_or_confirm_request(
                request_mapping.build_stored_request(parse_result, context), trigger_event, context
            )
        case IncompleteRequest(request) if request.storyline.subject:
            await jobs.submit_request(
                request_mapping.build_stored_request(parse_result, context), trigger_event, context
            )
        case IncompleteRequest():
            _prompt_for_phrases(
                request_mapping.build_stored_request(parse_result, context), trigger_event, context
            )
        case AmbiguousRequest():
            await _prompt_for_interpretation(parse_result, trigger_event, context)
        case UnsupportedLanguage():
            raise StoryActionError(
                "unserved", languages=request_mapping.render_supported_languages(context)
            )
        # `SmallTalk` reaches this branch only through /write: the help feature handles it
        # otherwise.
        case SmallTalk():
            raise StoryActionError("refused")


def _build_interpretation_button(
    label: Text,
    parse_result: ParsedRequest | IncompleteRequest | MultipartRequest,
    context: HandlerContext,
) -> InlineKeyboardButton:
    name = jobs.save_request(request_mapping.build_stored_request(parse_result, context), context)
    is_complete = not isinstance(parse_result, IncompleteRequest) or bool(
        parse_result.request.storyline.subject
    )
    return build_button(label, RequestCallback(action="again" if is_complete else "ask", name=name))


@router.callback_query(ExampleCallback.filter())
async def handle_example_callback(callback_query: CallbackQuery, context: HandlerContext) -> None:
    with report_user_errors(callback_query, context):
        await start_story(
            parse_message(
                suggestions.get_example_request(context.t.language, context.settings.languages)
            ),
            callback_query,
            context,
        )


@router.callback_query(RequestCallback.filter())
async def handle_request_callback(
    callback_query: CallbackQuery, callback_data: RequestCallback, context: HandlerContext
) -> None:
    action, name = callback_data.action, callback_data.name
    with report_user_errors(callback_query, context):
        if not (request := await context.records.load(StoredRequest, name)):
            raise StoryActionError("stale-button")
        await check_owner(request.owner, context, "not-your-button")
        if action == "continue":
            await continuation.prompt_for_next_part(
                await repository.load_version(name, 1, context), context
            )
        elif action == "ask":
            _prompt_for_phrases(request, callback_query, context)
        else:
            if action == "pick":
                request.phrases = jobs.sample_phrases(request, context)
            await jobs.submit_request(request, callback_query, context)


def _prompt_for_phrases(
    request: StoredRequest, trigger_event: TriggerEvent, context: HandlerContext
) -> None:
    name, t = jobs.save_request(request, context), context.t
    buttons = [
        build_button(t("button-pick"), RequestCallback(action="pick", name=name)),
        build_button(t("button-no-phrases"), RequestCallback(action="none", name=name)),
    ]
    prompt_text = t("ask-phrases" if request.prompt else "ask-phrases-for-order")
    text = prompt_text + " " + t("ask-how-private" if context.is_private else "ask-how-group")
    send_input_prompt(
        context,
        InputPrompt(what=PHRASES_PROMPT_KIND, name=name),
        text,
        [buttons],
        reply_to=get_trigger_message_id(trigger_event),
    )


async def _prompt_for_interpretation(
    ambiguous_request: AmbiguousRequest, trigger_event: TriggerEvent, context: HandlerContext
) -> None:
    t, intended, as_opening = context.t, ambiguous_request.as_intended, ambiguous_request.as_prompt
    if isinstance(intended, UnsupportedLanguage) or isinstance(as_opening, UnsupportedLanguage):
        await start_story(intended, trigger_event, context)
        return
    stored_request = request_mapping.build_stored_request(intended, context)
    corrected = f"{stored_request.prompt} | {'; '.join(stored_request.all_phrases)}".strip()
    keyboard = [
        [
            _build_interpretation_button(
                t(f"button-meant-{ambiguous_request.ambiguity}"), intended, context
            )
        ],
        [_build_interpretation_button(t("button-as-opening"), as_opening, context)],
    ]
    text = t(f"doubt-{ambiguous_request.ambiguity}", request=format_code(corrected))
    context.outbox.send_message(text, keyboard, reply_to=get_trigger_message_id(trigger_event))
