"""Grades a user's answers to a gap-fill or to comprehension questions."""

import asyncio
import re

from aiogram.types import Message

from bot.framework.context import HandlerContext
from bot.framework.filters import get_replied_message, match_plain_text
from bot.framework.input_state import PendingInput
from bot.framework.message_quota import acquire_menu_quota
from bot.framework.router import FeatureRouter
from bot.storage.exercises import EXERCISE_NAME_PREFIX, StoredExercise
from bot.storage.records import HOUR
from bot.text.formatted_text import FormattedText, join_text, truncate_text
from bot.text.i18n import Translator
from bot.text.splitting import WORD_JOINER, format_spoiler
from c2t import languages
from c2t.languages import Language
from c2t.lessons import grading
from c2t.parsing import detect_small_talk
from c2t.parsing.instructions import parse_instruction
from c2t.parsing.storyline import has_pipe

router = FeatureRouter("exercise-replies")

_MAX_ANSWER_LENGTH = 200
_MAX_COMPARED_ANSWERS = 30  # Bounds the quadratic search for an answer in another gap.
# After this timeout, an unnumbered word list is parsed as a story request, not as answers.
_UNNUMBERED_ANSWER_TIMEOUT_SECONDS = HOUR
_KEY_LINE = re.compile(r"^(\d+)\. (.+)$", re.MULTILINE)
_LEADING_ANSWER_NUMBER = re.compile(r"\s*\d+[.)]")


async def _match_answers(
    message: Message, text: str, context: HandlerContext
) -> dict[str, StoredExercise] | bool:
    """Match a reply to an exercise, or `text` that resembles the latest gap-fill's answers."""
    if has_pipe(text):
        return False
    if replied := get_replied_message(message):
        exercise = await _load_replied_exercise(replied, context)
        if not exercise or (
            len(text) <= _MAX_ANSWER_LENGTH
            and detect_small_talk(text)
            and not _matches_answer_key(text, exercise)
        ):
            return False
        return {"exercise": exercise}
    exercise = await context.records.load(StoredExercise)
    if not exercise or await context.records.load(PendingInput):
        return False
    is_recent = context.now < exercise.sent_at + _UNNUMBERED_ANSWER_TIMEOUT_SECONDS
    if (is_recent or grading.has_answer_numbers(text)) and await asyncio.to_thread(
        lambda: _matches_answer_key(text, exercise) and not _is_story_request(text)
    ):
        return {"exercise": exercise}
    return False


@router.message(match_plain_text, _match_answers)
async def handle_answers(
    message: Message, text: str, exercise: StoredExercise, context: HandlerContext
) -> None:
    if not context.is_private and not await acquire_menu_quota(message, context):
        return
    report = await asyncio.to_thread(_render_report, context.t, text, exercise)
    context.outbox.send_message(report, reply_to=message.message_id)


async def _load_replied_exercise(
    replied: Message, context: HandlerContext
) -> StoredExercise | None:
    name = await context.outbox.get_message_name(replied) or ""
    if name.startswith(EXERCISE_NAME_PREFIX) and (
        exercise := await context.records.load(StoredExercise, name)
    ):
        return exercise
    # `StoredExercise` has expired, or the message was forwarded: parse the answer key from the
    # message's spoiler.
    text = replied.text or ""
    spoilers = (entity for entity in replied.entities or () if entity.type == "spoiler")
    key = "\n".join(entity.extract_from(text) for entity in spoilers).replace(WORD_JOINER, "")
    lines = _KEY_LINE.findall(key)
    if not lines or lines[0][0] != "1":
        return None
    return StoredExercise(
        language=languages.detect_language(key, context.t.language),
        answers=[answer for _, answer in lines],
        is_gap_fill="____" in text,
    )


def _parse_answers(text: str, exercise: StoredExercise) -> dict[int, str]:
    answers = grading.parse_answers(text, len(exercise.answers))
    return {number: truncate_text(answer, _MAX_ANSWER_LENGTH) for number, answer in answers.items()}


def _matches_answer_key(text: str, exercise: StoredExercise) -> bool:
    """Return whether at least half of the items in `text` resemble answers of `exercise`."""
    answers, language = _parse_answers(text, exercise), languages.get_language(exercise.language)
    if not answers or max(answers) > len(exercise.answers):
        return False
    sample = list(answers.values())[:_MAX_COMPARED_ANSWERS]
    match_count = sum(_is_in_answer_key(answer, exercise, language) for answer in sample)
    return 2 * match_count >= len(sample)


def _is_story_request(text: str) -> bool:
    return not _LEADING_ANSWER_NUMBER.match(text) and parse_instruction(text) is not None


def _is_in_answer_key(answer: str, exercise: StoredExercise, language: Language) -> bool:
    return any(
        grading.grade_answer(answer, expected, language) != "wrong"
        for expected in exercise.answers[:_MAX_COMPARED_ANSWERS]
    )


def _render_report(t: Translator, text: str, exercise: StoredExercise) -> FormattedText:
    language, count = languages.get_language(exercise.language), len(exercise.answers)
    answers = {
        number: answer
        for number, answer in sorted(_parse_answers(text, exercise).items())
        if 1 <= number <= count
    }
    is_remark = len(answers) == 1 < count and not grading.has_answer_numbers(text)
    if not answers or (
        is_remark and exercise.is_gap_fill and not _matches_answer_key(text, exercise)
    ):
        return t("marking-usage", count=count)
    lines, correct_count = [], 0
    for number, answer in answers.items():
        expected = exercise.answers[number - 1]
        verdict: str = grading.grade_answer(answer, expected, language)
        if not exercise.is_gap_fill:
            is_correct = verdict == "correct" or grading.has_expected_keywords(
                answer, expected, language
            )
            verdict = "correct" if is_correct else "differs"
        elif verdict == "wrong" and _is_in_answer_key(answer, exercise, language):
            verdict = "misplaced"
        correct_count += verdict == "correct"
        line = t(f"marking-{verdict}", answer=answer, expected=format_spoiler(expected))
        lines.append(f"{number}. " + line)
    summary = t("marking-score", correct=correct_count, count=len(answers))
    if len(answers) < count:
        summary += " " + t("marking-unanswered", count=count - len(answers))
    return join_text([join_text(lines, "\n"), summary], "\n\n")
