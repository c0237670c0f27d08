import asyncio
import json
import threading
from contextlib import aclosing

import pytest

from c2t import SettingsError
from c2t.errors import RemoteError
from c2t.models.tokenization.chat_template import ChatMessage
from c2t.remote.client import MAX_ATTEMPTS, ChatClient
from c2t.settings import Settings
from tests.support.fake_llm_server import Reply
from worker.jobs.remote_check import check_remote_model

REQUEST, DRAFT = "The cat went out. | old fence", "It sat on an old fence."
API_KEY = "sk-secret-123"
CONTEXT_ERROR = Reply("the request exceeds the available context size", 400)
TRANSIENT_FAULTS = {
    "429": Reply("slow down", 429),
    "503": Reply(f"bad key {API_KEY}", 503),
    "cut": Reply("It sat on a tree. It", finish_reason=None),
    "empty": Reply("<think>Hm.</think>"),
}
PERMANENT_FAULTS = {
    "401": Reply(f"bad key {API_KEY}", 401),
    "refusal": Reply("I'm sorry, but I can't help with that."),
    "filtered": Reply("It sat.", finish_reason="content_filter"),
    "context": CONTEXT_ERROR,
    "long-retry-after": Reply("slow down", 429, {"Retry-After": "3600"}),
}


def create_settings(server, **overrides):
    return Settings.load(**{"llm_base_url": server.url, "llm_model": "large"} | overrides)


async def request_completion(settings, **sampling):
    async with aclosing(ChatClient(settings)) as client:
        return await client.complete([ChatMessage("user", "Hi")], max_length=100, **sampling)


@pytest.mark.parametrize("fault", TRANSIENT_FAULTS)
def test_transient_error_is_retried(server, writer, fault):
    server.set_replies(TRANSIENT_FAULTS[fault], DRAFT)
    assert writer.write(REQUEST).continuation == f" {DRAFT}"
    assert (writer.remote.last_error, writer.remote.fallback_count) == ("", 0)


@pytest.mark.parametrize("fault", ["503", *PERMANENT_FAULTS])
def test_persistent_error_falls_back_to_local_model(server, create_writer, caplog, fault):
    writer = create_writer(llm_api_key=API_KEY)
    server.set_replies((TRANSIENT_FAULTS | PERMANENT_FAULTS)[fault])
    assert writer.write(REQUEST, max_tokens=10).phrases[0].status != "missing"
    assert len(server.requests) == (MAX_ATTEMPTS if fault in TRANSIENT_FAULTS else 1)
    assert writer.remote.last_error and writer.remote.last_error in caplog.text
    assert API_KEY not in caplog.text

    server.set_replies(DRAFT)
    assert writer.write(REQUEST).continuation == f" {DRAFT}"
    assert (writer.remote.last_error, writer.remote.fallback_count) == ("", 1)


async def test_unresponsive_server_times_out(server, monkeypatch):
    monkeypatch.setattr("c2t.remote.client.RETRY_DELAY_SECONDS", 0)
    server.set_replies(Reply("It sat", resume=threading.Event()))
    with pytest.raises(RemoteError, match="C2T_LLM_TIMEOUT"):
        await request_completion(create_settings(server, llm_timeout=0.05))


async def test_retry_after_sets_delay(server, monkeypatch):
    delays, sleep = [], asyncio.sleep
    monkeypatch.setattr("asyncio.sleep", lambda delay: delays.append(delay) or sleep(0))
    server.set_replies(Reply("slow down", 429, {"Retry-After": "17"}), DRAFT)
    assert (await request_completion(create_settings(server))).text == DRAFT
    assert 17 in delays


async def test_rejected_sampling_parameter_is_omitted(server):
    server.set_replies(Reply("Unsupported value: 'temperature'", 400), DRAFT)
    await request_completion(create_settings(server), temperature=0.7, seed=1)
    assert "temperature" not in server.requests[1] and "seed" in server.requests[1]


async def test_unbounded_response_is_truncated(server):
    server.set_replies(Reply("On and on. " * 50, resume=threading.Event()))
    completion = await request_completion(create_settings(server))
    assert completion.is_truncated and len(completion.text) < 120


def test_earlier_parts_are_truncated_to_fit_context(server, writer):
    past = " ".join(f"The cat counted {number} birds." for number in range(400))
    server.set_replies(lambda body: CONTEXT_ERROR if len(json.dumps(body)) > 4000 else DRAFT)
    assert writer.write("| old fence", after=past, ends=False).text == DRAFT
    assert all(f"counted {number} birds" in str(server.requests[-1]) for number in (0, 399))


async def test_openai_variables_are_ignored(server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "leaked")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: leaked")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/leaked")
    server.set_replies(DRAFT)
    await request_completion(create_settings(server))
    await request_completion(create_settings(server, llm_api_key=API_KEY))
    assert "leaked" not in str(server.request_headers)
    assert f"Bearer {API_KEY}" in server.request_headers[1].values()
    assert Settings.load().llm_base_url is None


@pytest.mark.parametrize(
    ("reply", "path", "expected"),
    [
        (Reply(f"bad key {API_KEY}", 401), "", "C2T_LLM_API_KEY"),
        (Reply("model 'large' not found", 404), "", "C2T_LLM_MODEL 'large'"),
        (DRAFT, "/wrong", "C2T_LLM_BASE_URL"),
    ],
)
async def test_check_reports_misconfigured_setting(server, reply, path, expected):
    server.set_replies(reply)
    settings = create_settings(server, llm_base_url=server.url + path, llm_api_key=API_KEY)
    result = await check_remote_model(settings)
    assert not result.passed and expected in result.text and API_KEY not in result.text


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"llm_model": None}, "C2T_LLM_MODEL"),
        ({"llm_base_url": None}, "C2T_LLM_BASE_URL"),
        ({"llm_base_url": "localhost:11434"}, "C2T_LLM_BASE_URL"),
        ({"llm_base_url": "http://me:secret@localhost/v1"}, "C2T_LLM_BASE_URL"),
        ({"llm_api_key": "secret ключ"}, "C2T_LLM_API_KEY"),
    ],
)
def test_invalid_setting_error_includes_variable_name(server, overrides, expected):
    with pytest.raises(SettingsError, match=expected) as error:
        create_settings(server, **overrides)
    assert "secret" not in str(error.value)
