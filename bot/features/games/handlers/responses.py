"""Sends the response to a player's action, within the group's message rate limit."""

from aiogram.types import CallbackQuery, Message

from bot.features.games.callback_data import MESSAGE_NAME_PREFIX
from bot.features.games.controller import GameController
from bot.features.games.records import HintRateWindow
from bot.features.games.rules.events import Event, RuleViolationError
from bot.features.games.views.common import translate
from bot.framework.context import HandlerContext
from bot.storage.records import MINUTE
from bot.text.formatted_text import FormattedText

ACCEPTED_REACTION = "👍"
_REJECTED_REACTION = "🤨"
_MAX_HINTS_PER_MINUTE = 4
_MAX_USER_HINTS_PER_MINUTE = 2


async def try_dispatch_event(
    controller: GameController, event: Event
) -> tuple[bool, FormattedText]:
    """Dispatch `event`. Return whether the rules allowed it, and the response for the player."""
    try:
        acknowledgement = await controller.dispatch_event(event)
    except RuleViolationError as error:
        return False, translate(controller.game, f"foul-{error.reason}", **error.details)
    return True, translate(
        controller.game, f"ok-{acknowledgement.key}", **acknowledgement.details
    ) if acknowledgement else FormattedText()


async def dispatch_callback_event(
    callback_query: CallbackQuery, controller: GameController, event: Event, context: HandlerContext
) -> None:
    is_allowed, text = await try_dispatch_event(controller, event)
    context.outbox.answer_callback_query(callback_query, text, alert=not is_allowed)


async def send_hint(message: Message, text: FormattedText, context: HandlerContext) -> None:
    """Reply to `message` with `text`, or only react if the group's hint limit is exceeded."""
    if not context.is_private:
        rate_window = await context.records.load(HintRateWindow) or HintRateWindow()
        recent_hints = [
            (user_id, timestamp)
            for user_id, timestamp in rate_window.given
            if timestamp > context.now - MINUTE
        ]
        user_hint_count = sum(user_id == context.user.id for user_id, _ in recent_hints)
        if (
            len(recent_hints) >= _MAX_HINTS_PER_MINUTE
            or user_hint_count >= _MAX_USER_HINTS_PER_MINUTE
        ):
            context.outbox.set_reaction(message.message_id, _REJECTED_REACTION)
            return
        context.records.save(HintRateWindow(given=[*recent_hints, (context.user.id, context.now)]))
    context.outbox.send_message(
        text, name=f"{MESSAGE_NAME_PREFIX}hint", reply_to=message.message_id
    )


def translate_for_chat_type(context: HandlerContext, key: str) -> FormattedText:
    """Translate `key`, using its `-solo` variant in a private chat.

    A private chat has no admins, no other players and only one game mode.
    """
    return context.t(f"{key}-solo" if context.is_private else key)
