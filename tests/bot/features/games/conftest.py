import pytest

from tests.bot.features.games.chat_driver import ChatDriver


@pytest.fixture
def chat_driver(bot_without_worker):
    return ChatDriver(bot_without_worker)
