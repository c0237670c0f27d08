"""The router of the stories feature. Sub-routers are included in dispatch order."""

from bot.features.stories import deletion, jobs
from bot.features.stories.handlers import (
    callbacks,
    due_words,
    editing,
    inline,
    messages,
    new_story,
    story_list,
)
from bot.features.stories.intents import dispatcher
from bot.framework.router import FeatureRouter

router = FeatureRouter("stories")
router.include_routers(
    inline.router,
    deletion.router,
    jobs.router,
    callbacks.router,
    new_story.router,
    story_list.router,
    due_words.router,
    editing.router,
    dispatcher.router,
    messages.router,
)
