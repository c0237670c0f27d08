import asyncio

import pytest

from bot.features import FEATURES
from bot.framework.services import Services
from bot.framework.telegram import connect_bot
from bot.runtime.app import App
from tests.support.api_limits import ApiError
from tests.support.fake_bot_api import InjectedFault, RawResponse
from tests.support.processes import wait_until


@pytest.mark.parametrize(
    "error_response",
    [ApiError(409, "Conflict"), RawResponse(500, b'{"ok": false}'), RawResponse(403, b"\xc4\xee")],
)
async def test_polling_recovers_from_conflict_and_http_errors(
    bot_without_worker, caplog, error_response
):
    user = bot_without_worker.create_user()
    bot_without_worker.telegram.faults.append(InjectedFault(error_response, "getUpdates"))
    await user.send_text("/start")
    await user.send_text("/help")
    assert len(user.chat.bot_messages) == 2
    assert ("Another program" in caplog.text) == (error_response.status == 409)


async def test_standby_process_becomes_leader_after_leader_stops(bot_without_worker):
    settings = bot_without_worker.services.settings.model_copy(update={"lease_seconds": 4})
    async with connect_bot(settings, bot_without_worker.telegram.token) as bot:
        standby, stop_event = (
            App(Services(settings, bot_without_worker.redis, bot), FEATURES),
            asyncio.Event(),
        )
        standby_task = asyncio.create_task(standby.run(stop_event))
        user = bot_without_worker.create_user()
        await wait_until(lambda: bot_without_worker.telegram.calls["getMe"] == 2)
        await user.send_text("/start")
        assert not standby.is_serving.is_set()

        await bot_without_worker.stop()
        await user.send_text("/cancel", wait=False)
        await wait_until(lambda: len(user.chat.bot_messages) > 1)
        stop_event.set()
        await standby_task
    assert [message.text[:7] for message in user.chat.bot_messages] == ["I write", "There i"]


async def test_bot_api_requests_use_configured_proxy(bot_without_worker):
    tunnel_targets = []

    async def copy_stream(reader, writer):
        try:
            while data := await reader.read(65536):
                writer.write(data)
        finally:
            writer.close()

    async def handle_connect(reader, writer):
        target = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
        assert f"http://{target}" == bot_without_worker.telegram.url
        tunnel_targets.append(target)
        upstream_reader, upstream_writer = await asyncio.open_connection(*target.split(":"))
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(
            copy_stream(reader, upstream_writer),
            copy_stream(upstream_reader, writer),
            return_exceptions=True,
        )

    async with await asyncio.start_server(handle_connect, "127.0.0.1") as proxy:
        port = proxy.sockets[0].getsockname()[1]
        await bot_without_worker.restart(telegram_proxy=f"http://127.0.0.1:{port}")
        user = bot_without_worker.create_user()
        await user.send_text("/start")
        await bot_without_worker.stop()
    assert tunnel_targets
    assert len(user.chat.bot_messages) == 1
