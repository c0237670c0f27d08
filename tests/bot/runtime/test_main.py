"""End-to-end tests of the `c2t-bot` command."""

import os
import signal
import stat
import subprocess
import tempfile
from unittest.mock import Mock

import psutil
import pytest
from redis import Redis
from redis.exceptions import NoPermissionError

from bot.framework.telegram import FatalError
from bot.runtime import smoke_test
from bot.runtime.check import run_checks
from bot.settings import BotSettings
from c2t.errors import SettingsError
from tests.load.deployment import get_final_replies
from tests.support.api_limits import ApiError, build_bad_request_error
from tests.support.bot_harness import BotHarness
from tests.support.fake_bot_api import FakeBotApi, InjectedFault
from tests.support.fake_users import UserFactory
from tests.support.processes import Process, wait_until

REQUEST = "The cat went out. | old fence; first snow"


async def test_embedded_mode_serves_restarts_children_and_stops_them_on_exit(
    tiny_model_env, tmp_path
):
    async with FakeBotApi(speed=100) as telegram:
        parent_directory, health_file = tmp_path / ("long " * 25), tmp_path / "alive"
        settings = tiny_model_env | {
            "C2T_BOT_TOKEN": telegram.token,
            "C2T_TELEGRAM_URL": telegram.url,
            "C2T_TELEGRAM_RATE": 100,
            "C2T_DATA_DIR": parent_directory / "data",
            "C2T_LANGUAGES": "en",
            "C2T_HEALTH_FILE": health_file,
            "C2T_LEASE_SECONDS": 3,
            "C2T_WORKER_NICE": 0,
        }
        user = UserFactory(telegram).create_user()
        with Process("c2t-bot", settings, tmp_path) as bot:
            await user.send_text("/settings k=77")
            await wait_until(lambda: user.chat.bot_messages)
            for child in bot.children:
                child.kill()

            request = await user.send_text(REQUEST)
            (story,) = await wait_until(lambda: get_final_replies(request))
            assert story.text.startswith("The cat went out.")
            assert [phrase.lower() for phrase in story.bold_texts] == ["old fence", "first snow"]
            await user.send_text("/settings")
            await wait_until(lambda: "(K): 77" in user.chat.last_bot_message.text)

            children = bot.children
            assert not any(telegram.token in str(child.environ()) for child in children)
            assert not any(child.net_connections("tcp") for child in children)
            assert stat.S_IMODE((parent_directory / "data" / "valkey").stat().st_mode) == 0o700
            assert health_file.exists()
            assert await bot.stop(signal.SIGINT) == 0
            assert len(children) == 2
            assert not any(psutil.pid_exists(child.pid) for child in children)
    assert telegram.api_violations == []
    assert not any(secret in bot.output for secret in (telegram.token, "fence", "Traceback"))


async def test_check_passes_with_special_characters_in_data_directory(
    tiny_model_env, monkeypatch, capfd
):
    async with FakeBotApi() as telegram:
        # The data directory path is short, so that the Unix socket path is within the OS length
        # limit.
        with tempfile.TemporaryDirectory(suffix=' Мои "5%", a=b #?') as data_directory:
            settings = tiny_model_env | {"C2T_DATA_DIR": data_directory, "C2T_WORKER_NICE": "0"}
            settings |= {"C2T_BOT_TOKEN": telegram.token, "C2T_TELEGRAM_URL": telegram.url}
            for name, value in settings.items():
                monkeypatch.setenv(name, value)
            initial_children = psutil.Process().children()
            assert await run_checks(BotSettings.load())
    output = capfd.readouterr().out
    assert f"embedded, on {os.path.realpath(data_directory)}" in output
    assert "ok   Story in 'ru'" in output and "ok   Story in 'en'" in output
    assert psutil.Process().children() == initial_children


async def test_missing_token_starts_terminal_chat(redis_url, worker, tmp_path):
    settings = {"C2T_REDIS_URL": redis_url, "LC_ALL": "C.UTF-8"}
    with Process("c2t-bot", settings, tmp_path, stdin=subprocess.PIPE) as bot:
        bot.popen.stdin.write("Кот вышел во двор.\r\nснег\n2\n".encode())
        bot.popen.stdin.close()
        assert await bot.wait_for_exit() == 0, bot.output
    output = bot.output
    for expected_text in (
        "@BotFather",
        "[1] ▶️",
        "Which phrases",
        "Кот вышел во двор.",
        "comes next?",
    ):
        assert expected_text in output, bot.output
        output = output.partition(expected_text)[2]


async def test_invalid_setting_exits_with_single_line_error(tmp_path):
    (tmp_path / ".env").write_bytes(b"\xef\xbb\xbfC2T_BOT_TOKEN = hunter2 \r\n")
    with Process("c2t-bot", {}, tmp_path) as bot:
        assert await bot.wait_for_exit() == os.EX_CONFIG
    (line,) = bot.output.splitlines()
    assert "C2T_BOT_TOKEN" in line
    assert "hunter2" not in line


@pytest.mark.parametrize(
    ("name", "value", "expected_variable"),
    [
        ("redis_url", "localhost:6379", "C2T_REDIS_URL"),
        ("telegram_url", "example.org", "C2T_TELEGRAM_URL"),
        ("telegram_proxy", "socks5://user:hunter2@proxy", "C2T_TELEGRAM_PROXY"),
        ("telegram_proxy", "socks5://user:hunter2/@proxy:1", "C2T_TELEGRAM_PROXY"),
        ("webhook_url", "https://example.org/hook", "C2T_WEBHOOK_SECRET"),
        ("allowed", "12, @durov", "C2T_ALLOWED"),
        ("user_rate", "0", "C2T_USER_RATE"),
    ],
)
def test_settings_error_names_invalid_variable(
    monkeypatch, tmp_path, name, value, expected_variable
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(f"C2T_{name.upper()}", value)
    with pytest.raises(SettingsError, match=expected_variable) as exception_info:
        BotSettings.load()
    assert "hunter2" not in str(exception_info.value)


@pytest.mark.parametrize(
    ("error_response", "expected_text"),
    [
        (ApiError(401, "Unauthorized"), "@BotFather"),
        (build_bad_request_error("Logged out"), "Logged out"),
    ],
)
async def test_bot_api_rejection_aborts_startup_with_reason(
    empty_redis_url, error_response, expected_text
):
    harness = BotHarness(empty_redis_url)
    async with harness.telegram, harness.redis:
        harness.telegram.faults += [
            InjectedFault(ApiError(429, "Wait")),
            InjectedFault(error_response),
        ]
        await harness.start()
        with pytest.raises(FatalError, match=expected_text):
            await harness.stop()


async def test_check_prints_fix_for_each_failure(bot_without_worker, capsys, tmp_path, monkeypatch):
    async def collect_failures(**overrides):
        defaults = {
            "bot_token": bot_without_worker.telegram.token,
            "telegram_url": bot_without_worker.telegram.url,
        }
        defaults["redis_url"] = bot_without_worker.services.settings.redis_url
        assert not await run_checks(BotSettings(_env_file=None, **defaults | overrides))
        return "\n".join(line for line in capsys.readouterr().out.splitlines() if "FAIL" in line)

    failure_output = await collect_failures()
    assert (
        "Token" in failure_output,
        "appendonly" in failure_output,
        "c2t-worker" in failure_output,
    ) == (False, True, True)
    assert "@BotFather" in await collect_failures(bot_token="1:wrong")
    assert "C2T_REDIS_URL" in await collect_failures(redis_url=f"unix://{tmp_path}/none")
    server_info = {"redis_version": "7.4.0", "maxmemory": 10**9, "maxmemory_policy": "volatile-lru"}
    monkeypatch.setattr(Redis, "info", lambda _: server_info)
    assert "noeviction" in await collect_failures()
    monkeypatch.setattr(Redis, "info", Mock(side_effect=NoPermissionError))
    assert "+info" in await collect_failures()
    monkeypatch.setattr(smoke_test, "_TIMEOUT_SECONDS", 0)
    monkeypatch.setattr("bot.runtime.check._WORKER_INFO_DELAY_SECONDS", 0)
    await bot_without_worker.register_fake_worker(state="unavailable", problem="Free some disk.")
    failure_output = await collect_failures()
    assert "Models for 'ru' on gpu-box: Free some disk." in failure_output
    assert "Story in 'en': it is still waiting" in failure_output
    assert await bot_without_worker.redis.keys("*check*") == []
