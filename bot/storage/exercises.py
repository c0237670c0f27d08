"""`StoredExercise`: the answer key of an exercise message, used to grade replies to it."""

from bot.storage.records import Record

EXERCISE_NAME_PREFIX = "exercise:"


class StoredExercise(Record):
    """An answer key, stored under its message's name. The latest gap-fill is also under ""."""

    kind = "exercise"

    language: str
    answers: list[str]
    is_gap_fill: bool = True  # False for comprehension questions
    sent_at: float = 0
