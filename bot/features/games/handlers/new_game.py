"""Handlers for /story, /smuggle, /duel and the rematch button."""

from aiogram.filters import CommandObject
from aiogram.types import CallbackQuery, Message

from bot.features.games.callback_data import RematchCallback
from bot.features.games.config_parser import parse_game_config
from bot.features.games.controller import GameController
from bot.features.games.handlers.responses import send_hint, translate_for_chat_type
from bot.features.games.records import PendingGameInput
from bot.features.games.rules.events import RuleViolationError
from bot.features.games.rules.modes import RULES_BY_MODE
from bot.features.games.rules.state import DEFAULT_STYLE, GameMode
from bot.framework.context import HandlerContext
from bot.framework.filters import build_command_filter
from bot.framework.outbox import build_link_button
from bot.framework.router import FeatureRouter
from bot.text.formatted_text import FormattedText

_MODE_BY_COMMAND: dict[str, GameMode] = {"story": "relay", "smuggle": "smuggler", "duel": "duel"}

router = FeatureRouter(
    "game-starts", private_commands=["story"], group_commands=[*_MODE_BY_COMMAND]
)


@router.message(build_command_filter(*_MODE_BY_COMMAND))
async def handle_new_game_command(
    message: Message, command: CommandObject, context: HandlerContext
) -> None:
    mode = _MODE_BY_COMMAND[command.command.lower()]
    if context.is_private and RULES_BY_MODE[mode].has_secret_moves:
        invite_button = build_link_button(
            context.t("game-button-invite"), f"https://t.me/{context.username}?startgroup"
        )
        context.outbox.send_message(context.t("game-needs-group"), [[invite_button]])
    elif error_message := await _start_game(mode, command.args or "", context.t.language, context):
        await send_hint(message, error_message, context)


@router.callback_query(RematchCallback.filter())
async def handle_rematch_callback(
    callback_query: CallbackQuery, callback_data: RematchCallback, context: HandlerContext
) -> None:
    if context.is_private and RULES_BY_MODE[callback_data.kind].has_secret_moves:
        context.outbox.answer_callback_query(
            callback_query, context.t("game-needs-group"), alert=True
        )
        return
    settings = callback_data.model_dump(exclude={"kind", "language"}, exclude_none=True)
    raw_text = " ".join(f"{name}={value}" for name, value in settings.items())
    if error_message := await _start_game(
        callback_data.kind, raw_text, callback_data.language, context
    ):
        context.outbox.answer_callback_query(callback_query, error_message, alert=True)


async def _start_game(
    mode: GameMode, raw_text: str, language: str, context: HandlerContext
) -> FormattedText | None:
    """Start a game, or return the error message. `language` applies if there is no opening."""
    if await GameController.find_game(context):
        return translate_for_chat_type(context, "game-busy")
    supported_languages, chat_style = context.settings.languages, context.preferences.options.style
    try:
        config = parse_game_config(
            mode,
            raw_text,
            language=language if language in supported_languages else supported_languages[0],
            style=DEFAULT_STYLE if chat_style == "auto" else chat_style,
            solo=context.is_private,
        )
    except RuleViolationError as error:
        command_name = next(
            name for name, command_mode in _MODE_BY_COMMAND.items() if command_mode == mode
        )
        return context.t(f"game-foul-{error.reason}", command=command_name, **error.details)
    if rejection := await context.jobs.check_admission(config.language):
        return context.t(rejection.reason, **rejection.details)
    if context.is_private:
        context.records.delete(PendingGameInput)
    await GameController.start_game(context, config)
    return None
