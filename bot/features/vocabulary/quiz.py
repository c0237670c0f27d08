"""Handlers for /quiz, which sends one question per due word in a private chat."""

import math

from aiogram import F
from aiogram.types import CallbackQuery, Message

from bot.features.vocabulary import quiz_items, reminder
from bot.features.vocabulary.examples import find_examples
from bot.features.vocabulary.records import QuizCallback, QuizItem, QuizSession
from bot.features.vocabulary.scheduling import schedule_review
from bot.framework.callback_data import DueWordsStoryCallback
from bot.framework.context import HandlerContext
from bot.framework.filters import build_command_filter, get_replied_message, match_plain_text
from bot.framework.input_state import (
    InputPrompt,
    PendingInput,
    get_answered_prompt,
    send_input_prompt,
)
from bot.framework.message_quota import run_with_message_quota
from bot.framework.outbox import build_button
from bot.framework.router import FeatureRouter
from bot.storage.records import DAY
from bot.storage.vocabulary import Vocabulary
from bot.text.formatted_text import FormattedText, join_text
from c2t.languages.text import normalize_for_matching
from c2t.lessons.grading import Verdict
from c2t.parsing.instructions import parse_instruction
from c2t.parsing.storyline import MAX_PHRASE_LENGTH, has_pipe

router = FeatureRouter("quiz", private_commands=["quiz"])
router.message.filter(F.chat.type == "private")
router.callback_query.filter(F.message.chat.type == "private")

WORDS_PER_QUIZ = 10
_PROMPT_KIND = "quiz"
_START_COST = 3  # Message quota cost of starting a quiz, which loads every story of the user.
_MAX_EXTRA_ANSWER_WORDS = 3


@router.message(build_command_filter("quiz"))
@router.callback_query(QuizCallback.filter(F.action == "start"))
async def handle_quiz_start(event: Message | CallbackQuery, context: HandlerContext) -> None:
    await run_with_message_quota(lambda: _start_quiz(context), event, context, min_cost=_START_COST)


async def _match_answer(
    message: Message, text: str, context: HandlerContext
) -> dict[str, QuizSession] | bool:
    """Match `text` as an answer to the current `QuizItem`. Story requests do not match."""
    if len(text) > MAX_PHRASE_LENGTH or not (session := await context.records.load(QuizSession)):
        return False
    prompt, item = await get_answered_prompt(message, context), session.items[0]
    is_reply = bool(get_replied_message(message))
    if (prompt and prompt.what != _PROMPT_KIND) or (is_reply and not prompt) or has_pipe(text):
        return False
    if is_reply or quiz_items.grade_quiz_answer(text, item) != "wrong":
        return {"session": session}
    # An incorrect answer matches only while `PendingInput` exists, and only if `text` is short.
    is_short = len(text.split()) <= len(item.word.phrase.split()) + _MAX_EXTRA_ANSWER_WORDS
    if prompt and is_short and "\n" not in text and "=" not in text and not parse_instruction(text):
        return {"session": session}
    return False


@router.message(match_plain_text, _match_answer)
async def handle_answer(
    message: Message, text: str, session: QuizSession, context: HandlerContext
) -> None:
    t, item, vocabulary = context.t, session.items[0], await Vocabulary.load(context.records)
    prompt = await get_answered_prompt(message, context)
    if prompt and prompt.name != session.question_id:
        _send_question(session, context, t("quiz-old-question"))
        return
    verdict = quiz_items.grade_quiz_answer(text, item)
    feedback = t(f"quiz-{verdict}", expected=item.expected or item.word.phrase)
    other_word = vocabulary.words.get(normalize_for_matching(text.strip(" .!")))
    if verdict == "wrong" and other_word and other_word.translation:
        if other_word.translation == item.word.translation:
            _send_question(session, context, t("quiz-synonym", word=other_word.phrase))
            return
        feedback += " " + t(
            "quiz-other-word", word=other_word.phrase, meaning=other_word.translation
        )
    await _record_answer(session, verdict, feedback, vocabulary, context)


@router.callback_query(QuizCallback.filter())
async def handle_question_callback(
    callback_query: CallbackQuery, callback_data: QuizCallback, context: HandlerContext
) -> None:
    t, session = context.t, await context.records.load(QuizSession)
    if not session or (
        callback_data.action == "reveal" and callback_data.question_id != session.question_id
    ):
        context.outbox.answer_callback_query(callback_query, t("quiz-old-question"))
        return
    vocabulary, item = await Vocabulary.load(context.records), session.items[0]
    if callback_data.action == "stop":
        await _finish_quiz(session, FormattedText(), vocabulary, context)
    else:
        feedback = t("quiz-revealed", expected=item.expected or item.word.phrase)
        await _record_answer(session, "wrong", feedback, vocabulary, context)


async def _start_quiz(context: HandlerContext) -> None:
    vocabulary = await Vocabulary.load(context.records)
    if not vocabulary.words:
        context.outbox.send_message(context.t("words-empty"))
        return
    await reminder.reset_ignored_count(context)
    due_words = {word.key: word for word in vocabulary.get_due_words(context.wall_time)}
    examples = await find_examples(due_words, context) if due_words else {}
    items: list[QuizItem] = []
    seen_sentences: set[str] = set()
    for key, word in due_words.items():
        review_count = state.review_count if (state := vocabulary.states.get(key)) else 0
        # Exclude sentences already used for another word, which would reveal this word's answer.
        word_examples = examples.get(key, [])
        unseen = [example for example in word_examples if example.sentence not in seen_sentences]
        word_examples = unseen if unseen or word.translation else word_examples
        if item := quiz_items.build_quiz_item(word, word_examples, review_count):
            items.append(item)
            seen_sentences.update(example.sentence for example in word_examples if item.sentence)
        if len(items) == WORDS_PER_QUIZ:
            break
    session = QuizSession(items=items, word_count=len(items))
    if items:
        _send_question(session, context)
    elif due_words:
        story_button = build_button(context.t("button-due-story"), DueWordsStoryCallback())
        context.outbox.send_message(
            context.t("quiz-needs-story", count=len(due_words)), [[story_button]]
        )
    else:
        await _finish_quiz(session, FormattedText(), vocabulary, context)


def _send_question(
    session: QuizSession, context: HandlerContext, feedback: FormattedText | None = None
) -> None:
    t, item = context.t, session.items[0]
    session.question_id = context.generate_id()
    context.records.save(session)
    heading = (
        t("quiz-retry")
        if item.is_retry
        else t("quiz-progress", number=session.answered_count + 1, count=session.word_count)
    )
    question = t(
        "quiz-gap" if item.sentence else "quiz-translation",
        sentence=item.sentence,
        hint=quiz_items.get_hint(item),
    )
    buttons = [
        build_button(
            t("button-quiz-reveal"), QuizCallback(action="reveal", question_id=session.question_id)
        ),
        build_button(t("button-quiz-stop"), QuizCallback(action="stop")),
    ]
    text = join_text(filter(None, [feedback, heading + " " + question]), "\n\n")
    send_input_prompt(
        context, InputPrompt(what=_PROMPT_KIND, name=session.question_id), text, [buttons]
    )


async def _record_answer(
    session: QuizSession,
    verdict: Verdict,
    feedback: FormattedText,
    vocabulary: Vocabulary,
    context: HandlerContext,
) -> None:
    item = session.items.pop(0)
    if not item.is_retry:
        session.answered_count += 1
        session.correct_count += verdict == "correct"
        if verdict != "correct":
            session.items.append(item.model_copy(update={"is_retry": True}))
        if (key := item.word.key) in vocabulary.words:
            previous_state = vocabulary.states.get(key)
            vocabulary.states[key] = schedule_review(previous_state, verdict, context.wall_time)
            vocabulary.save_schedule(context.records)
    session.items = [item for item in session.items if item.word.key in vocabulary.words]
    if session.items:
        _send_question(session, context, feedback)
    else:
        await _finish_quiz(session, feedback, vocabulary, context)


async def _finish_quiz(
    session: QuizSession, feedback: FormattedText, vocabulary: Vocabulary, context: HandlerContext
) -> None:
    t, lines, keyboard = context.t, [], []
    context.records.delete(QuizSession)
    context.records.delete(PendingInput)
    if session.answered_count:
        lines.append(t("quiz-score", correct=session.correct_count, count=session.answered_count))
    if due_count := len(vocabulary.get_due_words(context.wall_time)):
        lines.append(t("quiz-more-due", count=due_count))
        keyboard.append([build_button(t("button-quiz-more"), QuizCallback(action="start"))])
    elif vocabulary.states:
        seconds = min(state.due_at for state in vocabulary.states.values()) - context.wall_time
        lines.append(t("quiz-next-due", days=max(math.floor(seconds / DAY + 0.5), 1)))
    keyboard.append([build_button(t("button-due-story"), DueWordsStoryCallback())])
    keyboard.append([await reminder.build_toggle_button(context)])
    text = join_text(filter(None, [feedback, join_text(lines, " ")]), "\n\n")
    context.outbox.send_message(text or t("words-empty"), keyboard)
