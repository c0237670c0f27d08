"""The generation job for a round or the finale, subject to the same rate limits as a story."""

from dataclasses import replace

from bot.features.games.internal_events import (
    GameDeadline,
    GameJobFinished,
    RetryGameJob,
    build_timer_name,
)
from bot.features.games.records import StoredGame
from bot.features.games.rules.state import Game
from bot.features.games.rules.transitions import build_generation_plan
from bot.framework.context import HandlerContext
from bot.framework.jobs import JobStatus, get_shared_owner
from worker.jobs.schemas import StoryRequest, WriteJob


async def submit_job(context: HandlerContext, stored_game: StoredGame) -> None:
    """Submit the phase's job. If it exceeds a rate limit, schedule a retry instead of failing."""
    game = stored_game.game
    rejection = await context.jobs.check_admission(
        game.setup.language, user_id=_get_rate_limit_id(context, game)
    )
    if rejection is None:
        on_result = GameJobFinished(game=game.id, step=game.step)
        stored_game.job_id = context.jobs.submit_job(
            _build_job(context, game), on_result, owner=_get_queue_owner(context, game)
        )
    # The job is invalid, for example because the game's language is no longer supported.
    elif rejection.retry_after is None:
        context.emit_event(GameDeadline(game=game.id, step=game.step))
    else:
        retry_event = RetryGameJob(game=game.id, step=game.step)
        context.timers.set(
            build_timer_name("held", context.thread_id), retry_event, after=rejection.retry_after
        )


def cancel_job(context: HandlerContext, stored_game: StoredGame) -> None:
    """Cancel the game's job, whether it is deferred, queued or running."""
    if stored_game.job_id:
        context.jobs.stop_job(stored_game.job_id)
    stored_game.job_id = ""
    context.timers.cancel(build_timer_name("held", context.thread_id))


async def get_job_status(context: HandlerContext, stored_game: StoredGame) -> JobStatus | None:
    """Return the status of the game's job, or None while the job is deferred."""
    if not stored_game.job_id:
        return None
    # A new job is listed only after this handler's transaction commits.
    is_submitted = stored_game.job_id in await context.jobs.list_chat_job_ids()
    job_id = stored_game.job_id if is_submitted else ""
    return await context.jobs.get_job_status(
        stored_game.game.setup.language, job_id, _get_queue_owner(context, stored_game.game)
    )


def _build_job(context: HandlerContext, game: Game) -> WriteJob:
    plan = build_generation_plan(game)
    # Only the `smooth` method guarantees that every phrase is inserted.
    options = replace(
        context.preferences.options, method="smooth", planned=False, style=game.setup.style
    )
    passages = [
        StoryRequest(storyline=storyline, options=replace(options, max_tokens=max_tokens))
        for storyline, max_tokens in plan.passages
    ]
    return WriteJob(language=game.setup.language, passages=passages, chained=plan.chained)


def _get_rate_limit_id(context: HandlerContext, game: Game) -> int:
    """Return the rate limit id of the job: the starter's user id, or else the chat id."""
    return game.starter or context.chat_id


def _get_queue_owner(context: HandlerContext, game: Game) -> str | None:
    """Return the job's queue owner, or None for a solo game.

    A solo game's job then uses its player's own queue, and /forget deletes it.
    """
    return None if game.setup.solo else get_shared_owner(_get_rate_limit_id(context, game))
