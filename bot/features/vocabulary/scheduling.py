"""Schedules reviews with FSRS, in whole days."""

from datetime import UTC, datetime

from fsrs import Card, Rating, Scheduler, State

from bot.storage.vocabulary import ReviewState
from c2t.lessons.grading import Verdict

# FSRS learning steps are disabled, because the quiz itself repeats an incorrectly answered word.
_SCHEDULER = Scheduler(learning_steps=(), relearning_steps=())
_RATINGS: dict[Verdict, Rating] = {
    "correct": Rating.Good,
    "form": Rating.Hard,
    "spelling": Rating.Hard,
    "incomplete": Rating.Again,
    "wrong": Rating.Again,
}


def schedule_review(previous: ReviewState | None, verdict: Verdict, now: float) -> ReviewState:
    """Return the `ReviewState` after an answer with `verdict` at the Unix time `now`."""
    card = Card(card_id=0)
    if previous:
        now = max(now, previous.reviewed_at)  # The system clock may have been set back.
        card = Card(
            card_id=0,
            state=State.Review,
            stability=previous.stability,
            difficulty=previous.difficulty,
            last_review=datetime.fromtimestamp(previous.reviewed_at, UTC),
        )
    card, _ = _SCHEDULER.review_card(card, _RATINGS[verdict], datetime.fromtimestamp(now, UTC))
    assert card.stability and card.difficulty
    review_count = previous.review_count + 1 if previous else 1
    return ReviewState(card.stability, card.difficulty, now, card.due.timestamp(), review_count)
