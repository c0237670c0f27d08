import pytest

from tests.support.stories import complete_open_job


@pytest.fixture
async def anna(bot_without_worker):
    """A user who owns one single-part story, generated in their private chat."""
    user = bot_without_worker.create_user("Anna")
    await user.send_text("The cat went out. | old fence; first snow")
    await complete_open_job(
        bot_without_worker, "It climbed the old fence. Then came the first snow."
    )
    return user
