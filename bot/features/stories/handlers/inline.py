"""Inline mode: `@bot request` posts a status message in any chat, later edited into the story."""

import hashlib
from dataclasses import asdict

from aiogram.filters.callback_data import CallbackData
from aiogram.types import CallbackQuery, ChosenInlineResult, InlineQuery
from pydantic import Field

from bot.features.stories import request_mapping
from bot.features.stories.errors import StoryActionError
from bot.features.stories.jobs import build_write_job
from bot.framework.context import HandlerContext
from bot.framework.events import InternalEvent
from bot.framework.job_status_message import (
    RefreshJobStatus,
    build_stop_keyboard,
    cancel_refresh,
    format_job_status,
    schedule_refresh,
)
from bot.framework.outbox import Keyboard, build_button, build_inline_article
from bot.framework.parsing import run_parser
from bot.framework.router import FeatureRouter
from bot.storage.records import HOUR, Record
from bot.storage.stories import StoredRequest
from bot.text.formatted_text import FormattedText, truncate_text
from bot.text.render import render_failure, render_story_reply
from c2t.errors import Refusal
from c2t.parsing import (
    AmbiguousRequest,
    IncompleteRequest,
    MultipartRequest,
    ParsedRequest,
    ParseResult,
    UnsupportedLanguage,
    parse_message,
)
from c2t.parsing.storyline import MAX_PHRASES
from worker.jobs.schemas import JobResult

router = FeatureRouter("inline")


class StoredInlineQuery(Record):
    """The text of an inline query that produced a result, stored in the sender's private chat."""

    kind = "typed"
    ttl_seconds = HOUR

    query: str


class InlineJobMarker(Record):
    """Marks an inline message as having a job.

    It deduplicates the two triggers: `chosen_inline_result` and the Write button's callback query.
    """

    kind = "inline-started"
    ttl_seconds = HOUR


class InlineWriteCallback(CallbackData, prefix="inline"):
    name: str


class InlineJobFinished(InternalEvent, stored_as="InlineWritten"):
    inline_message_id: str
    name: str
    glossary: dict[str, str] = Field(default_factory=dict)


@router.inline_query()
async def handle_inline_query(query: InlineQuery, context: HandlerContext) -> None:
    """Answer `query` without submitting a job, since Telegram sends one on every keystroke."""
    t = context.t
    try:
        requests = await _parse_inline_query(query.query, context)
    except (Refusal, StoryActionError) as error:
        key = f"inline-hint-{error.reason}"
        context.outbox.answer_inline_query(
            query, [], t(key if t.has_message(key) else "inline-hint", **error.details)
        )
        return
    articles = []
    for number, (title_key, request) in enumerate(requests):
        name = f"{hashlib.sha256(query.query.encode()).hexdigest()[:16]}-{number}"
        context.records.save(StoredInlineQuery(query=query.query), name)
        description = truncate_text(" · ".join(request.phrases) or request.subject, 100)
        text = _render_pending_prefix(context, request) + t("inline-waiting")
        articles.append(
            build_inline_article(
                name, t(title_key), description, text, _build_write_keyboard(context, name)
            )
        )
    context.outbox.answer_inline_query(query, articles)


@router.chosen_inline_result()
async def handle_chosen_inline_result(
    chosen_result: ChosenInlineResult, context: HandlerContext
) -> None:
    if chosen_result.inline_message_id:
        await _start_inline_job(
            chosen_result.query, chosen_result.result_id, chosen_result.inline_message_id, context
        )


@router.callback_query(InlineWriteCallback.filter())
async def handle_write_callback(
    callback_query: CallbackQuery, callback_data: InlineWriteCallback, context: HandlerContext
) -> None:
    """Start the job if inline feedback is disabled or `chosen_inline_result` did not arrive."""
    stored_query = await context.records.load(StoredInlineQuery, callback_data.name)
    if stored_query and callback_query.inline_message_id:
        await _start_inline_job(
            stored_query.query, callback_data.name, callback_query.inline_message_id, context
        )
    else:
        context.outbox.answer_callback_query(
            callback_query, context.t("inline-not-yours"), alert=True
        )


@router.on_job_progress(InlineJobFinished)
async def handle_inline_progress(
    event: InlineJobFinished, texts: list[str], context: HandlerContext
) -> None:
    keyboard = build_stop_keyboard(context, context.job_id)
    context.outbox.edit_inline_message(event.inline_message_id, f"{texts[0]} …", keyboard)


@router.on_job_result(InlineJobFinished)
async def handle_inline_result(
    event: InlineJobFinished, job_result: JobResult, context: HandlerContext
) -> None:
    cancel_refresh(context)
    if job_result.stories:
        text = render_story_reply(
            context.t, job_result.stories[0], stopped=job_result.stopped, glossary=event.glossary
        )
        context.outbox.edit_inline_message(event.inline_message_id, text)
        return
    context.records.delete(InlineJobMarker, event.inline_message_id)
    text = (
        render_failure(context.t, job_result.failure)
        if job_result.failure
        else context.t("cancelled")
    )
    context.outbox.edit_inline_message(
        event.inline_message_id, text, _build_write_keyboard(context, event.name)
    )


async def _start_inline_job(
    query: str, name: str, inline_message_id: str, context: HandlerContext
) -> None:
    if await context.records.load(InlineJobMarker, inline_message_id):
        return
    _, request = (await _parse_inline_query(query, context))[int(name.partition("-")[2] or 0)]
    job = build_write_job(request, context)
    if rejection := await context.jobs.check_admission(job.queue):
        status, keyboard = (
            context.t(rejection.reason, **rejection.details),
            _build_write_keyboard(context, name),
        )
    else:
        job_status = await context.jobs.get_job_status(job.queue)
        status = format_job_status(context, job_status)
        on_result = InlineJobFinished(
            inline_message_id=inline_message_id, name=name, glossary=request.glossary
        )
        job_id = context.jobs.submit_job(job, on_result)
        keyboard = build_stop_keyboard(context, job_id)
        refresh = RefreshJobStatus(job_id=job_id, queue=job.queue, **asdict(job_status))
        refresh.inline_message_id = inline_message_id
        refresh.inline_prefix = _render_pending_prefix(context, request)
        schedule_refresh(context, refresh)
        context.records.save(InlineJobMarker(), inline_message_id)
    context.outbox.edit_inline_message(
        inline_message_id, _render_pending_prefix(context, request) + status, keyboard
    )


async def _parse_inline_query(
    query: str, context: HandlerContext
) -> list[tuple[str, StoredRequest]]:
    """Return `(title_key, request)` for each complete interpretation of `query`.

    Incomplete ones are omitted, because inline mode cannot prompt the user for more input.
    """
    parse_result = await run_parser(context, parse_message, query, context.t.language)
    if isinstance(parse_result, UnsupportedLanguage):
        raise StoryActionError(
            "unserved", languages=request_mapping.render_supported_languages(context)
        )
    if isinstance(parse_result, MultipartRequest):
        raise StoryActionError("too-many-phrases", limit=MAX_PHRASES)
    results_by_title: dict[str, ParseResult] = {"inline-title": parse_result}
    if isinstance(parse_result, AmbiguousRequest):
        results_by_title = {
            "inline-title-as-opening": parse_result.as_prompt,
            "inline-title": parse_result.as_intended,
        }
    requests = [
        (title_key, request_mapping.build_stored_request(candidate, context))
        for title_key, candidate in results_by_title.items()
        if isinstance(candidate, ParsedRequest)
        or (isinstance(candidate, IncompleteRequest) and candidate.request.storyline.subject)
    ]
    if not requests:
        raise StoryActionError("no-phrases")
    return requests


def _render_pending_prefix(context: HandlerContext, request: StoredRequest) -> FormattedText:
    """Render the text that precedes the job status in a pending inline message."""
    opening = request.prompt or request.subject
    prefix = FormattedText(f"{opening}\n\n" if opening else "")
    if request.phrases:
        prefix += context.t("inline-phrases", phrases=" · ".join(request.phrases)) + "\n"
    return prefix


def _build_write_keyboard(context: HandlerContext, name: str) -> Keyboard:
    return [[build_button(context.t("button-write"), InlineWriteCallback(name=name))]]
