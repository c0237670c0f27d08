"""The opt-in daily quiz reminder, which fires at the time of day of `Reminder.enabled_at`."""

from aiogram import F
from aiogram.types import CallbackQuery, InlineKeyboardButton

from bot.features.vocabulary.records import QuizCallback, Reminder, ReminderCallback
from bot.framework.context import HandlerContext
from bot.framework.events import InternalEvent
from bot.framework.outbox import build_button
from bot.framework.router import FeatureRouter
from bot.storage.records import DAY, HOUR
from bot.storage.vocabulary import Vocabulary

router = FeatureRouter("reminder")

MAX_IGNORED_REMINDERS = 7
_TIMER_NAME = "reminder"
_MIN_INTERVAL_SECONDS = 12 * HOUR


class ReminderDue(InternalEvent, stored_as="ReminderDue"):
    """Timer event that sends the daily quiz reminder in a user's private chat."""


async def build_toggle_button(context: HandlerContext) -> InlineKeyboardButton:
    return _build_switch_button(context, is_enabled=not await context.records.load(Reminder))


async def reset_ignored_count(context: HandlerContext) -> None:
    if (reminder := await context.records.load(Reminder)) and reminder.ignored_count:
        context.records.save(reminder.model_copy(update={"ignored_count": 0}))


def disable_reminder(context: HandlerContext) -> None:
    context.records.delete(Reminder)
    context.timers.cancel(_TIMER_NAME)


@router.callback_query(ReminderCallback.filter(), F.message.chat.type == "private")
async def handle_reminder_callback(
    _: CallbackQuery, callback_data: ReminderCallback, context: HandlerContext
) -> None:
    is_enabled = callback_data.is_enabled
    if is_enabled:
        _schedule_reminder(Reminder(enabled_at=context.wall_time), context)
    else:
        disable_reminder(context)
    context.outbox.send_message(
        context.t("reminder-on" if is_enabled else "reminder-off"),
        [[_build_switch_button(context, is_enabled=not is_enabled)]],
    )


@router.on_event(ReminderDue)
async def handle_reminder_due(_: ReminderDue, context: HandlerContext) -> None:
    t, vocabulary = context.t, await Vocabulary.load(context.records)
    if not (reminder := await context.records.load(Reminder)):
        return
    due_count = len(vocabulary.get_due_words(context.wall_time))
    reminder.ignored_count += bool(due_count)
    text = t("reminder-due", count=due_count)
    if is_last := reminder.ignored_count >= MAX_IGNORED_REMINDERS:
        disable_reminder(context)
        text += " " + t("reminder-last")
    else:
        _schedule_reminder(reminder, context)
    if due_count:
        quiz_button = build_button(t("button-quiz"), QuizCallback(action="start"))
        switch_button = _build_switch_button(context, is_enabled=is_last)
        context.outbox.send_message(text, [[quiz_button], [switch_button]])


def _schedule_reminder(reminder: Reminder, context: HandlerContext) -> None:
    """Set the timer to the next time of day of `enabled_at`, so delays do not accumulate."""
    delay = DAY - (context.wall_time - reminder.enabled_at) % DAY
    context.records.save(reminder)
    context.timers.set(
        _TIMER_NAME, ReminderDue(), after=delay + DAY * (delay < _MIN_INTERVAL_SECONDS)
    )


def _build_switch_button(context: HandlerContext, *, is_enabled: bool) -> InlineKeyboardButton:
    label = context.t("button-reminder-on" if is_enabled else "button-reminder-off")
    return build_button(label, ReminderCallback(is_enabled=is_enabled))
