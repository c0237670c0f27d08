"""Handler for `DueWordsStoryCallback`: generates a story from the words due for review."""

import math

from aiogram import F
from aiogram.types import CallbackQuery

from bot.features.stories import jobs
from bot.features.stories.errors import StoryActionError, report_user_errors
from bot.framework.callback_data import DueWordsStoryCallback
from bot.framework.context import HandlerContext
from bot.framework.router import FeatureRouter
from bot.storage.stories import StoredRequest
from bot.storage.vocabulary import SavedWord, Vocabulary
from c2t.parsing.storyline import MAX_PHRASES_LENGTH
from c2t.safety import is_safe_phrase

router = FeatureRouter("story-due-words")

_WORDS_PER_STORY = 6


@router.callback_query(DueWordsStoryCallback.filter(), F.message.chat.type == "private")
async def handle_due_words_callback(callback_query: CallbackQuery, context: HandlerContext) -> None:
    with report_user_errors(callback_query, context):
        if not (words := _select_words(await Vocabulary.load(context.records), context)):
            raise StoryActionError("words-none-for-story")
        request = StoredRequest(
            owner=context.user.id,
            phrases=tuple(word.phrase for word in words),
            glossary={word.phrase: word.translation for word in words if word.translation},
            parts_of_speech={
                word.phrase: word.part_of_speech for word in words if word.part_of_speech
            },
            language=words[0].language,
            options={"any_order": True},
        )
        await jobs.submit_request(request, callback_query, context)


def _select_words(vocabulary: Vocabulary, context: HandlerContext) -> list[SavedWord]:
    """Return the words of one language that are due for review, or else those due next."""
    candidates = vocabulary.get_due_words(context.wall_time) or vocabulary.get_due_words(math.inf)
    words: list[SavedWord] = []
    for word in candidates:
        if (
            word.language == (words or [word])[0].language
            and len(word.phrase) <= MAX_PHRASES_LENGTH // _WORDS_PER_STORY
            and is_safe_phrase(word.phrase)
        ):
            words.append(word)
        if len(words) == _WORDS_PER_STORY:
            break
    return words
