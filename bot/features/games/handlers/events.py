"""Handlers for game events other than moves: timers, job results, migration and player removal."""

from aiogram import F
from aiogram.types import Message

from bot.features.games import leaderboard
from bot.features.games.callback_data import MESSAGE_NAME_PREFIX
from bot.features.games.controller import GameController
from bot.features.games.internal_events import (
    GameDeadline,
    GameJobFinished,
    GameRedraw,
    PhaseDelivered,
    RetryGameJob,
    build_timer_name,
)
from bot.features.games.records import ActiveGameTopics, HintRateWindow, UserLeaderboardIndex
from bot.features.games.rules import events
from bot.features.games.views.common import translate
from bot.framework.context import HandlerContext
from bot.framework.events import ChatMigrated, DeleteUserData, InternalEvent
from bot.framework.router import FeatureRouter
from worker.jobs.schemas import JobResult

router = FeatureRouter("game-signals")


class GameQuit(InternalEvent, stored_as="GameQuit"):
    """Sent to a topic's game: `player` left the chat or, if `forget` is set, sent /forget."""

    player: int
    forget: bool = False


class DeletePlayerData(InternalEvent, stored_as="GameForget"):
    """Sent to a user's private chat, which forwards it to each group where they have played."""

    player: int


@router.on_event(PhaseDelivered)
async def handle_phase_delivered(event: PhaseDelivered, context: HandlerContext) -> None:
    if controller := await GameController.find_game(context, event.game):
        await controller.dispatch_event(events.PhaseDisplayed(event.step))


@router.on_event(RetryGameJob)
async def handle_job_retry(event: RetryGameJob, context: HandlerContext) -> None:
    if controller := await GameController.find_game(context, event.game):
        await controller.resubmit_job()


@router.on_event(GameDeadline)
async def handle_deadline(event: GameDeadline, context: HandlerContext) -> None:
    if controller := await GameController.find_game(context, event.game):
        await controller.dispatch_event(events.PhaseTimeout(event.step))


@router.on_event(GameRedraw)
async def handle_redraw(_: GameRedraw, context: HandlerContext) -> None:
    if controller := await GameController.find_game(context):
        await controller.redraw_status()


@router.on_job_result(GameJobFinished)
async def handle_job_finished(
    event: GameJobFinished, outcome: JobResult, context: HandlerContext
) -> None:
    if controller := await GameController.find_game(context, event.game):
        is_current_step = controller.game.step == event.step
        if is_current_step and outcome.failure and outcome.failure.reason == "unavailable":
            # The status message only offers a retry, so report the job's failure reason separately.
            context.outbox.send_message(
                translate(controller.game, "unavailable"), name=f"{MESSAGE_NAME_PREFIX}notice"
            )
        stories = () if outcome.stopped else tuple(outcome.stories)
        await controller.dispatch_event(events.GenerationFinished(event.step, stories))


@router.on_event(ChatMigrated)
async def handle_chat_migrated(_: ChatMigrated, context: HandlerContext) -> None:
    if controller := await GameController.find_game(context):
        await controller.resend_messages()


@router.message(F.left_chat_member)
async def handle_member_left(message: Message, context: HandlerContext) -> None:
    assert message.left_chat_member
    await _broadcast_to_topics(GameQuit(player=message.left_chat_member.id), context)


@router.on_event(DeleteUserData)
async def handle_delete_user_data(request: DeleteUserData, context: HandlerContext) -> None:
    context.emit_event(DeletePlayerData(player=request.user_id), chat_id=request.user_id)


@router.on_event(DeletePlayerData)
async def handle_delete_player_data(event: DeletePlayerData, context: HandlerContext) -> None:
    if context.is_private:
        leaderboard_index = (
            await context.records.load(UserLeaderboardIndex) or UserLeaderboardIndex()
        )
        context.records.delete(UserLeaderboardIndex)
        # The record of a solo game is deleted with the user's other indexed records.
        if controller := await GameController.find_game(context):
            controller.delete_status_message()
        for purpose in ("deadline", "redraw", "held"):
            context.timers.cancel(build_timer_name(purpose, context.thread_id))
        for chat_id in leaderboard_index.chat_ids:
            context.emit_event(event, chat_id=chat_id)
    else:
        context.records.delete(HintRateWindow)
        await leaderboard.delete_player_scores(context, event.player)
        await _broadcast_to_topics(GameQuit(player=event.player, forget=True), context)


@router.on_event(GameQuit)
async def handle_player_quit(event: GameQuit, context: HandlerContext) -> None:
    if controller := await GameController.find_game(context):
        await controller.dispatch_event(
            (events.DeletePlayer if event.forget else events.Leave)(event.player)
        )
    # The game ended after /forget was confirmed, and added the player to the leaderboard again.
    elif event.forget:
        await leaderboard.delete_player_scores(context, event.player)


async def _broadcast_to_topics(event: InternalEvent, context: HandlerContext) -> None:
    for thread_id in (await context.records.load(ActiveGameTopics) or ActiveGameTopics()).ids:
        context.emit_event(event, chat_id=context.chat_id, thread_id=thread_id)
