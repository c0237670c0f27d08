"""Checks that every internal event name stored by a release still has a handler.

Timers and jobs persist across upgrades, and refer to their events by these names.
"""

import pytest

from bot.features import FEATURES
from bot.framework.events import EventEnvelope, EventOrigin

RELEASED_EVENT_NAMES = {
    "signal": [
        "DeleteStory",
        "Forget",
        "ForgetInChat",
        "ForgetMessages",
        "GameBriefed",
        "GameDeadline",
        "GameForget",
        "GameJoined",
        "GameQuit",
        "GameRedraw",
        "GameSecret",
        "GameVisited",
        "Moved",
        "ReminderDue",
        "SaveWords",
        "TakeBack",
        "Watch",
    ],
    "outcome": ["GameWritten", "InlineWritten", "OutlineDrawn", "StoryWritten"],
}


def has_handler(event_type, name):
    origin = EventOrigin(chat_id=1, telegram_chat_id=1, language="en")
    return FEATURES.has_handler(event_type, EventEnvelope(origin=origin, signal=name, fields={}))


@pytest.mark.parametrize("event_type", RELEASED_EVENT_NAMES)
def test_every_released_event_name_has_handler(event_type):
    assert [
        name for name in RELEASED_EVENT_NAMES[event_type] if not has_handler(event_type, name)
    ] == []
    assert not has_handler(event_type, "Renamed")
