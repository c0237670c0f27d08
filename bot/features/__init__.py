"""Registers one router per feature, in dispatch order."""

from bot.features import (
    data_deletion,
    fallback,
    flood_control,
    help,
    outline,
    privacy,
    settings,
    status,
)
from bot.features.games import router as games
from bot.features.stories import router as stories
from bot.features.stories.handlers import documents
from bot.features.vocabulary import router as vocabulary
from bot.framework import job_status_message
from bot.framework.router import FeatureDispatcher

# An update is dispatched to the first matching router, and `stories` matches any plain text.
# A document's caption counts as plain text, so `documents` precedes all plain-text handlers.
# `data_deletion` follows the features, which read their records before it deletes them.
FEATURES = FeatureDispatcher(
    flood_control.router,
    privacy.router,
    status.router,
    documents.router,
    games.router,
    vocabulary.router,
    help.router,
    outline.router,
    settings.router,
    job_status_message.router,
    stories.router,
    data_deletion.router,
    fallback.router,
)
