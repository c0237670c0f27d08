"""Private-chat handlers: forward phrases to a group's game, or submit them to a solo game."""

from aiogram import F
from aiogram.filters import CommandObject
from aiogram.types import CallbackQuery, Message

from bot.features.games.callback_data import MESSAGE_NAME_PREFIX, GameLocation, PrivateMoveCallback
from bot.features.games.controller import GameController
from bot.features.games.handlers import chat
from bot.features.games.handlers.responses import ACCEPTED_REACTION, try_dispatch_event
from bot.features.games.internal_events import GameInputRequested
from bot.features.games.records import PendingGameInput, StoredGame
from bot.features.games.rules import events
from bot.framework.context import HandlerContext
from bot.framework.events import InternalEvent
from bot.framework.filters import (
    build_command_filter,
    get_replied_message,
    is_not_request_or_setting,
    match_plain_text,
)
from bot.framework.input_state import PendingInput
from bot.framework.router import FeatureRouter
from c2t.parsing.storyline import MAX_PHRASE_LENGTH

router = FeatureRouter("secrets")
router.message.filter(F.chat.type == "private")


class GameLinkOpened(InternalEvent, stored_as="GameVisited"):
    """Sent to a game's chat: a player opened the game's deep link."""

    game: str


class PrivateMoveSubmitted(InternalEvent, stored_as="GameSecret"):
    """Sent to a game's chat: a player's phrase. `text=None` requests a random phrase."""

    game: str
    name: str
    text: str | None = None
    message_id: int | None = None


@router.message(
    build_command_filter("start"), lambda _, command: (command.args or "").startswith("game_")
)
async def handle_deep_link(_: Message, command: CommandObject, context: HandlerContext) -> None:
    location = GameLocation.from_link(command.args or "")
    if location and await _is_player_in_game(location, context):
        _send_to_game(GameLinkOpened(game=location.game), location, context)
    else:
        context.outbox.send_message(context.t("game-dead-link"))


@router.callback_query(PrivateMoveCallback.filter())
async def handle_random_phrase_callback(
    callback_query: CallbackQuery, callback_data: PrivateMoveCallback, context: HandlerContext
) -> None:
    location = GameLocation.from_link(callback_data.link)
    if location and await _is_player_in_game(location, context):
        _send_to_game(
            PrivateMoveSubmitted(game=location.game, name=context.user.name), location, context
        )
    else:
        context.outbox.answer_callback_query(callback_query, context.t("game-over"), alert=True)


async def _resolve_target_game(
    message: Message, context: HandlerContext
) -> dict[str, GameLocation | GameController] | bool:
    """Filter that injects the `game` that `message` is addressed to.

    In priority order: the game whose message is replied to, the last game to request a phrase in
    private, and this chat's solo game.
    """
    name = await context.outbox.get_message_name(get_replied_message(message))
    if name and not name.startswith(MESSAGE_NAME_PREFIX):
        return False
    location = GameLocation.from_link((name or "").removeprefix(MESSAGE_NAME_PREFIX))
    is_for_solo_game = name and not location and name != f"{MESSAGE_NAME_PREFIX}hint"
    if (
        not location
        and not is_for_solo_game
        and (pending_input := await context.records.load(PendingGameInput))
    ):
        location = pending_input.place
    if location and await _is_player_in_game(location, context):
        return {"game": location}
    return (
        {"game": controller} if (controller := await GameController.find_game(context)) else False
    )


@router.message(build_command_filter("add"), _resolve_target_game)
async def handle_add_command(
    message: Message,
    command: CommandObject,
    game: GameLocation | GameController,
    context: HandlerContext,
) -> None:
    await handle_phrase(message, command.args or "", game, context)


async def _can_route_to_game(message: Message, context: HandlerContext) -> bool:
    return bool(
        await context.outbox.get_message_name(get_replied_message(message))
        or not await context.records.load(PendingInput)
    )


@router.message(
    match_plain_text, is_not_request_or_setting, _can_route_to_game, _resolve_target_game
)
async def handle_phrase(
    message: Message, text: str, game: GameLocation | GameController, context: HandlerContext
) -> None:
    if isinstance(game, GameController):
        await chat.submit_move(message, text, game, context)
        return
    # Truncated text still exceeds the phrase length limit, so validation rejects it as too long.
    text = text[: 2 * MAX_PHRASE_LENGTH]
    event = PrivateMoveSubmitted(
        game=game.game, name=context.user.name, text=text, message_id=message.message_id
    )
    _send_to_game(event, game, context)


@router.on_event(GameInputRequested)
async def handle_input_requested(event: GameInputRequested, context: HandlerContext) -> None:
    context.records.save(PendingGameInput(place=event.place))
    context.records.delete(PendingInput)


@router.on_event(GameLinkOpened)
async def handle_link_opened(event: GameLinkOpened, context: HandlerContext) -> None:
    controller = await GameController.find_game(context, event.game)
    if (
        not controller
        or not (await try_dispatch_event(controller, events.OpenPrivateChat(context.user.id)))[0]
    ):
        context.outbox.bind_chat(context.user.id).send_message(context.t("game-dead-link"))


@router.on_event(PrivateMoveSubmitted)
async def handle_private_move(event: PrivateMoveSubmitted, context: HandlerContext) -> None:
    private_outbox = context.outbox.bind_chat(context.user.id)
    if not (controller := await GameController.find_game(context, event.game)):
        private_outbox.send_message(context.t("game-over"))
        return
    is_allowed, response = await try_dispatch_event(
        controller, events.Move(context.user.id, event.name, event.text)
    )
    if is_allowed and event.message_id:
        private_outbox.set_reaction(event.message_id, ACCEPTED_REACTION)
    private_outbox.send_message(response, name=MESSAGE_NAME_PREFIX + controller.location.link)


async def _is_player_in_game(location: GameLocation, context: HandlerContext) -> bool:
    stored_game = await context.records.load(
        StoredGame, location.thread_id or "", chat_id=location.chat_id
    )
    return bool(
        stored_game
        and stored_game.game.id == location.game
        and context.user.id in stored_game.game.present_players
    )


def _send_to_game(event: InternalEvent, location: GameLocation, context: HandlerContext) -> None:
    context.emit_event(event, chat_id=location.chat_id, thread_id=location.thread_id)
