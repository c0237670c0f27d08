import socket

import aiohttp

SECRET = "a-secret-of-twenty-chars"


async def test_webhook_accepts_only_valid_updates_with_secret_token(
    make_bot_harness, empty_redis_url
):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    url = f"http://127.0.0.1:{port}/hook"
    harness = await make_bot_harness(
        empty_redis_url, webhook_url=url, webhook_secret=SECRET, webhook_port=port
    )
    assert harness.telegram.webhook["secret_token"] == SECRET
    user = harness.create_user()
    update = {
        "update_id": 500,
        "message": harness.telegram.serialize_message(
            user.chat.append_message("/start", sender=user)
        ),
    }

    async def post_update(secret, body):
        headers = {"X-Telegram-Bot-Api-Secret-Token": secret} if secret else {}
        async with aiohttp.request("POST", url, json=body, headers=headers) as response:
            await harness.wait_until_idle()
            return response.status

    assert [await post_update(secret, update) for secret in (None, "wrong", "неверный")] == [
        401
    ] * 3
    assert [await post_update(SECRET, body) for body in ([], {}, {"update_id": "x"})] == [400] * 3
    assert user.chat.bot_messages == []
    assert [await post_update(SECRET, update) for _ in range(2)] == [200] * 2
    assert len(user.chat.bot_messages) == 1

    await harness.restart(webhook_url=None)
    await user.send_text("/help")
    assert len(user.chat.bot_messages) == 2
