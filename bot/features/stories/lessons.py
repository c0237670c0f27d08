"""Sends a story's exercises and its handout. Both are built off the event loop."""

import asyncio

from bot.features.stories.errors import StoryActionError
from bot.features.stories.views import exercise, export
from bot.framework.context import HandlerContext
from bot.framework.input_state import PendingInput
from bot.storage.exercises import EXERCISE_NAME_PREFIX, StoredExercise
from bot.storage.stories import StoredStory
from bot.text.formatted_text import FormattedText


async def send_lesson(
    story: StoredStory, context: HandlerContext, *, with_gap_fill: bool, question_count: int
) -> None:
    """Send the exercises requested for `story`, and report any that could not be built."""
    t, written_count = context.t, len(exercise.get_story_questions(story))
    _send_questions(story, context)
    if written_count < question_count:
        context.outbox.send_message(t("questions-fewer", count=written_count))
    if with_gap_fill and not await _send_gap_fill(story, context):
        context.outbox.send_message(t("no-exercise"))
    await send_handout(story, context, with_gap_fill=with_gap_fill)


async def send_exercises(story: StoredStory, context: HandlerContext) -> None:
    """Send the questions and the gap-fill. Raises `StoryActionError` if `story` has neither."""
    has_questions = _send_questions(story, context)
    if not await _send_gap_fill(story, context) and not has_questions:
        raise StoryActionError("no-exercise")


async def send_handout(
    story: StoredStory, context: HandlerContext, *, with_gap_fill: bool = True
) -> None:
    document, page = await asyncio.to_thread(
        export.export_handout, context.t, story, context.wall_time, with_gap_fill=with_gap_fill
    )
    context.outbox.send_document(*document, context.t("export-docx"))
    context.outbox.send_document(*page, context.t("export-page"))


def _send_questions(story: StoredStory, context: HandlerContext) -> bool:
    if questions := exercise.get_story_questions(story):
        answers = [question.answer for question in questions]
        key = StoredExercise(language=story.language, answers=answers, is_gap_fill=False)
        _send_exercise_message(exercise.render_questions(context.t, questions), key, story, context)
    return bool(questions)


async def _send_gap_fill(story: StoredStory, context: HandlerContext) -> bool:
    if gap_fill := await asyncio.to_thread(exercise.build_story_gap_fill, story):
        key = StoredExercise(language=story.language, answers=gap_fill.answers, sent_at=context.now)
        context.records.save(key, owner_user_id=story.owner)
        _send_exercise_message(exercise.render_gap_fill(context.t, gap_fill), key, story, context)
    return bool(gap_fill)


def _send_exercise_message(
    text: FormattedText, key: StoredExercise, story: StoredStory, context: HandlerContext
) -> None:
    message_name = EXERCISE_NAME_PREFIX + context.generate_id()
    context.records.save(key, message_name, owner_user_id=story.owner)
    context.records.delete(PendingInput)
    context.outbox.send_message(text, name=message_name)
