"""Handlers for commands, replies and callback queries in the chat that hosts a game."""

import re

from aiogram import F
from aiogram.filters import CommandObject
from aiogram.types import CallbackQuery, Message

from bot.features.games.callback_data import (
    MESSAGE_NAME_PREFIX,
    BallotCallback,
    StatusCallback,
    is_status_message,
)
from bot.features.games.controller import GameController
from bot.features.games.handlers.responses import (
    ACCEPTED_REACTION,
    dispatch_callback_event,
    send_hint,
    translate_for_chat_type,
    try_dispatch_event,
)
from bot.features.games.rules import events
from bot.features.games.rules.modes import RULES_BY_MODE
from bot.features.games.views.common import translate
from bot.framework.context import HandlerContext
from bot.framework.filters import build_command_filter, get_replied_message, match_plain_text
from bot.framework.input_state import PendingInput
from bot.framework.router import FeatureRouter

_ADD_COMMAND_PATTERN = re.compile(r"^/add\S*\s*", re.IGNORECASE)

router = FeatureRouter(
    "game", private_commands=["end"], group_commands=["add", "go", "strike", "end"]
)


@router.message(build_command_filter("add"))
async def handle_add_command(
    message: Message, command: CommandObject, context: HandlerContext
) -> None:
    if controller := await _find_game_or_send_hint(message, context):
        await submit_move(message, command.args or "", controller, context)


@router.message(build_command_filter("go", "end", "strike"))
async def handle_control_command(
    message: Message, command: CommandObject, context: HandlerContext
) -> None:
    if not (controller := await _find_game_or_send_hint(message, context)):
        return
    if not await context.is_owner_or_admin(controller.game.starter):
        await send_hint(message, translate(controller.game, "foul-not-in-charge"), context)
        return
    replied_message = get_replied_message(message)
    phrase_to_remove = command.args or _ADD_COMMAND_PATTERN.sub(
        "", (replied_message and replied_message.text) or ""
    )
    events_by_command: dict[str, events.Event] = {
        "go": events.ClosePhase(context.user.id),
        "end": events.EndGame(context.user.id),
        "strike": events.RemovePhrase(phrase_to_remove.strip()),
    }
    is_allowed, text = await try_dispatch_event(
        controller, events_by_command[command.command.lower()]
    )
    if not is_allowed:
        await send_hint(message, text, context)
    elif text:
        context.outbox.send_message(
            text, name=f"{MESSAGE_NAME_PREFIX}notice", reply_to=message.message_id
        )


async def _is_game_only_activity(_: Message, context: HandlerContext) -> bool:
    if not (controller := await GameController.find_game(context)) or await context.records.load(
        PendingInput
    ):
        return False
    return set(await context.jobs.list_chat_job_ids(current_user_only=True)) <= {controller.job_id}


@router.message(build_command_filter("cancel"), _is_game_only_activity)
async def handle_cancel_command(message: Message, context: HandlerContext) -> None:
    await send_hint(message, translate_for_chat_type(context, "game-cancel"), context)


async def _match_game_reply(message: Message, context: HandlerContext) -> dict[str, str] | bool:
    name = await context.outbox.get_message_name(get_replied_message(message)) or ""
    return {"replied_name": name} if name.startswith(MESSAGE_NAME_PREFIX) else False


@router.message(F.chat.type != "private", match_plain_text, _match_game_reply)
async def handle_reply(
    message: Message, text: str, replied_name: str, context: HandlerContext
) -> None:
    """Submit a reply to the status message as a move. Ignore replies to other game messages."""
    controller = await GameController.find_game(context)
    if controller and is_status_message(replied_name, controller.game):
        await submit_move(message, text, controller, context)


@router.callback_query(StatusCallback.filter())
async def handle_status_callback(
    callback_query: CallbackQuery, callback_data: StatusCallback, context: HandlerContext
) -> None:
    if not (
        controller := await _find_game_or_send_alert(callback_query, callback_data.game, context)
    ):
        return
    user = context.user
    if callback_data.action == "extend":
        await dispatch_callback_event(
            callback_query, controller, events.ExtendDeadline(user.id, callback_data.step), context
        )
    elif callback_data.action == "ready":
        is_starter_or_admin = await context.is_owner_or_admin(controller.game.starter)
        ready_event = events.Ready(user.id, callback_data.step, is_starter_or_admin)
        await dispatch_callback_event(callback_query, controller, ready_event, context)
    elif (
        callback_data.action == "random"
        and not RULES_BY_MODE[controller.game.setup.kind].has_secret_moves
    ):
        await dispatch_callback_event(
            callback_query, controller, events.Move(user.id, user.name, None), context
        )
    else:
        is_allowed, text = await try_dispatch_event(controller, events.Join(user.id, user.name))
        link = context.build_deep_link(controller.location.link) if is_allowed else None
        context.outbox.answer_callback_query(callback_query, text, alert=not is_allowed, url=link)


@router.callback_query(BallotCallback.filter())
async def handle_ballot_callback(
    callback_query: CallbackQuery, callback_data: BallotCallback, context: HandlerContext
) -> None:
    if controller := await _find_game_or_send_alert(callback_query, callback_data.game, context):
        select_event = events.SelectOption(
            context.user.id, context.user.name, callback_data.round, callback_data.option
        )
        await dispatch_callback_event(callback_query, controller, select_event, context)


async def submit_move(
    message: Message, text: str, controller: GameController, context: HandlerContext
) -> None:
    if RULES_BY_MODE[controller.game.setup.kind].has_secret_moves:
        await send_hint(message, translate(controller.game, "foul-not-here"), context)
        return
    is_allowed, response = await try_dispatch_event(
        controller, events.Move(context.user.id, context.user.name, text)
    )
    if is_allowed:
        context.outbox.set_reaction(message.message_id, ACCEPTED_REACTION)
        return
    # Replies to the hint message are ignored, so its text must state how to resubmit the move.
    if not context.is_private and controller.game.phase == "collecting":
        response += "\n" + translate(controller.game, "ask-relay-again")
    await send_hint(message, response, context)


async def _find_game_or_send_hint(
    message: Message, context: HandlerContext
) -> GameController | None:
    if not (controller := await GameController.find_game(context)):
        await send_hint(message, translate_for_chat_type(context, "game-none"), context)
    return controller


async def _find_game_or_send_alert(
    callback_query: CallbackQuery, game_id: str, context: HandlerContext
) -> GameController | None:
    if not (controller := await GameController.find_game(context, game_id)):
        context.outbox.answer_callback_query(callback_query, context.t("game-over"), alert=True)
    return controller
