"""The router of the vocabulary feature. Sub-routers are included in dispatch order."""

from bot.features.vocabulary import exercise_replies, quiz, reminder, word_list, words
from bot.framework.router import FeatureRouter

router = FeatureRouter("vocabulary")
router.include_routers(
    quiz.router, words.router, word_list.router, reminder.router, exercise_replies.router
)
