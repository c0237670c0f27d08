"""User-facing errors of story actions, and their reporting in the chat."""

from collections.abc import Iterator
from contextlib import contextmanager

from aiogram.types import CallbackQuery, Message

from bot.features.stories.callback_data import StoryListCallback
from bot.framework.context import HandlerContext
from bot.framework.outbox import Keyboard, Text, build_button
from bot.text.render import render_refusal
from c2t.errors import Refusal, UserError

TriggerEvent = Message | CallbackQuery

PRUNE_STORY_COUNT = 20


class StoryActionError(UserError):
    """A rejected story action. `reason` is the id of the Fluent message that gives the reason.

    It must be raised before any state is modified.
    """


@contextmanager
def report_user_errors(
    trigger_event: TriggerEvent, context: HandlerContext, *, has_pending_input: bool = False
) -> Iterator[None]:
    """Catch `StoryActionError` and `Refusal`, and report them in response to `trigger_event`.

    With `has_pending_input`, a `Refusal` in a private chat includes a reminder of the input prompt.
    """
    t = context.t
    try:
        yield
    except Refusal as refusal:
        text = render_refusal(t, refusal.reason, refusal.details)
        needs_reminder = has_pending_input and context.is_private
        _send_error(
            text + "\n" + t("still-asking") if needs_reminder else text, (), trigger_event, context
        )
    except StoryActionError as error:
        keyboard = []
        if error.reason == "too-many-stories":
            prune_callback = StoryListCallback(action="prune", owner=context.user.id)
            keyboard = [[build_button(t("button-prune", count=PRUNE_STORY_COUNT), prune_callback)]]
        _send_error(t(error.reason, **error.details), keyboard, trigger_event, context)


async def check_owner(
    owner_id: int, context: HandlerContext, error_key: str = "not-your-story"
) -> None:
    if not await context.is_owner(owner_id):
        is_anonymous = context.is_callback_query and context.is_anonymous_admin(owner_id)
        raise StoryActionError("anonymous-button" if is_anonymous else error_key)


def _send_error(
    text: Text, keyboard: Keyboard, trigger_event: TriggerEvent, context: HandlerContext
) -> None:
    if isinstance(trigger_event, Message):
        context.outbox.send_message(text, keyboard, reply_to=trigger_event.message_id)
    elif keyboard:
        context.outbox.send_message(text, keyboard)
    else:
        context.outbox.answer_callback_query(trigger_event, text, alert=True)
