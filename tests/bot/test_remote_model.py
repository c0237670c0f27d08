import subprocess

from tests.support.fake_llm_server import FakeLLMServer, Reply
from tests.support.processes import Process, wait_until
from worker.jobs.job_store import get_live_workers

API_KEY = "sk-secret-123"


async def test_worker_uses_remote_model_then_falls_back_to_local(
    make_bot_harness, empty_redis_url, tmp_path
):
    with FakeLLMServer() as server:
        server.set_replies("It sat on an **old fence**.")
        settings = {
            "C2T_REDIS_URL": empty_redis_url,
            "C2T_LEASE_SECONDS": 600,
            "C2T_WORKER_NICE": 0,
            "C2T_LLM_BASE_URL": server.url,
            "C2T_LLM_MODEL": "large",
            "C2T_LLM_API_KEY": API_KEY,
            "C2T_EN_LM": tmp_path / "absent",
            "C2T_EN_MLM": tmp_path / "absent",
        }
        with Process("c2t-worker", settings, tmp_path, "--child", stdin=subprocess.PIPE) as worker:
            harness = await make_bot_harness(empty_redis_url, worker)
            user = harness.create_user()
            await user.send_text("The cat went out. | old fence")
            assert "The cat went out. It sat on an old fence." in user.chat.last_bot_message.text
            assert worker.rss_megabytes < 500  # Importing torch would exceed this.
            await user.send_text("/help")
            assert "sent to an outside AI model" in user.chat.last_bot_message.text

            async def get_fallback_count():
                return (await get_live_workers(harness.redis))[0].remote.fallback_count

            # HTTP 401 triggers the fallback. The test does not wait for the local models to load.
            server.set_replies(Reply(f"bad key {API_KEY}", 401))
            await user.send_text("The dog went out. | old fence", wait=False)
            await wait_until(get_fallback_count)
            with harness.pause_worker():
                await user.send_text("/status")
            assert user.chat.find_bot_message("large failed on the last request")
            assert "C2T_LLM_API_KEY" in worker.output and API_KEY not in worker.output


async def test_help_omits_notice_without_remote_model(bot_without_worker):
    user = bot_without_worker.create_user()
    await bot_without_worker.register_fake_worker()
    await user.send_text("/help")
    assert "outside" not in user.chat.last_bot_message.text
