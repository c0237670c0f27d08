"""Redis records and callback data of /words and /quiz."""

from typing import Literal

from aiogram.filters.callback_data import CallbackData
from pydantic import BaseModel

from bot.storage.records import Record
from bot.storage.vocabulary import ReviewState, SavedWord


class QuizItem(BaseModel):
    """A quiz question: a gap in `sentence`, or a translation if `sentence` is empty."""

    word: SavedWord
    sentence: str = ""
    expected: str = ""  # the inflected form that fills the gap
    # True for the repeat of an incorrectly answered word, which does not update its schedule.
    is_retry: bool = False


class QuizSession(Record):
    kind = "quiz"

    items: list[QuizItem]  # the unanswered items; `items[0]` is the current question
    question_id: str = ""
    word_count: int
    answered_count: int = 0
    correct_count: int = 0


class Reminder(Record):
    """The state of a user's daily reminder. The record exists only while it is enabled."""

    kind = "reminder"
    ttl_seconds = None

    enabled_at: float  # Unix timestamp, whose time of day is the reminder's
    ignored_count: int = 0  # reminders sent since the last quiz


class RemovedWords(Record):
    """The removed words and their review states, stored for the Undo button."""

    kind = "removed-words"

    words: list[SavedWord]
    states: dict[str, ReviewState]


class WordsCallback(CallbackData, prefix="words"):
    """Callback data of /words. `name` is a word digest or a `RemovedWords` record name."""

    action: Literal["page", "edit", "remove", "clear", "clear-all", "restore", "export"]
    page: int = 0
    name: str = ""


class QuizCallback(CallbackData, prefix="quiz"):
    action: Literal["start", "reveal", "stop"]
    question_id: str = ""


class ReminderCallback(CallbackData, prefix="reminder"):
    is_enabled: bool
