"""Worker lifecycle tests. The service runs in-process so that each test can set its settings."""

import asyncio
import json
import os
import re
import threading
from contextlib import asynccontextmanager

import pytest
import torch
from click.testing import CliRunner
from rq import Worker
from rq.cli import main as rq

import c2t
from c2t.discourse.parsing import parser
from c2t.discourse.planning import planned_method
from c2t.engine.engine import Engine
from tests.bot.test_formats import DUMP_PATHS, restore_redis
from tests.support.processes import wait_until
from tests.worker.client import JobStoreClient, make_request, make_write_job
from worker import service
from worker.check import run_checks
from worker.jobs import job_store
from worker.jobs.schemas import OutlineJob
from worker.jobs.settings import ServiceSettings

LONG_JOB = make_write_job(*[make_request(max_tokens=600)] * 50, chained=True)


@pytest.fixture
def client(empty_redis_url):
    return JobStoreClient(empty_redis_url)


@pytest.fixture
def make_settings(empty_redis_url, tiny_model_env):
    defaults = {name.removeprefix("C2T_").lower(): value for name, value in tiny_model_env.items()}
    defaults |= {"redis_url": empty_redis_url, "languages": "en,ru", "lease_seconds": 600}
    return lambda **overrides: ServiceSettings(_env_file=None, **defaults | overrides)


@asynccontextmanager
async def run_worker(settings):
    worker = service.WorkerService(settings)
    worker_task = asyncio.create_task(asyncio.to_thread(worker.run))
    try:
        yield worker_task
    finally:
        worker.stop()
        await worker_task


def simulate_crash(client, job_id, crash_count):
    """Leave `job_id` claimed, with an expired lease and `crash_count`, as a killed worker does."""
    assert client.dequeue_job().id == job_id
    client.execute(job_store.claim_job(job_id, -1, "dead"))
    client.execute(job_store.set_crash_count(job_id, crash_count))


async def test_crashed_job_reruns_exclusively_and_fails_after_second_crash(client, make_settings):
    crashed_id, poison_id = (
        client.submit(make_write_job(make_request(max_tokens=200))),
        client.submit(),
    )
    simulate_crash(client, crashed_id, 1)
    simulate_crash(client, poison_id, 2)
    client.execute(job_store.requeue_expired_jobs(600))
    short_id = client.submit(make_write_job(make_request(max_tokens=10)))
    async with run_worker(make_settings()):
        assert (await client.wait_for_result(short_id)).stories
    results = dict(client.get_results())
    assert list(results) == [poison_id, crashed_id, short_id]
    assert results[poison_id].failure.reason == "crashed"
    assert results[crashed_id].stories


async def test_regular_job_finishes_before_full_batch_of_large_jobs(
    client, make_settings, monkeypatch
):
    monkeypatch.setattr(service, "SHUTDOWN_GRACE_SECONDS", 0)
    for _ in range(8):
        client.submit(make_write_job(make_request("The cat went out. " * 200, max_tokens=600)))
    regular_id = client.submit()
    async with run_worker(make_settings(batch=8)):
        assert (await client.wait_for_result(regular_id)).stories
    assert client.get_results()[0][0] == regular_id


async def test_shutdown_requeues_unfinished_jobs(client, make_settings, monkeypatch):
    monkeypatch.setattr(service, "SHUTDOWN_GRACE_SECONDS", 1.2)
    job_id = client.submit(LONG_JOB)
    async with run_worker(make_settings()):
        await wait_until(lambda: client.redis.hget(f"c2t:job:{job_id}", "deaths") == b"1")
    assert (client.queued_job_ids, client.get_results(), client.get_queue_stats().workers) == (
        [job_id],
        [],
        [],
    )
    assert client.redis.hget(f"c2t:job:{job_id}", "deaths") == b"0"


@pytest.fixture
def load_gate(monkeypatch):
    """An event that blocks loading of the Russian model pair until it is set."""
    load, event = c2t.Writer.load, threading.Event()

    def load_after_gate(writer, language):
        if language == "ru":
            event.wait()
        return load(writer, language)

    monkeypatch.setattr(c2t.Writer, "load", load_after_gate)
    return event


async def test_model_load_after_crash_runs_exclusively(client, make_settings, load_gate):
    crashed_id = client.submit(make_write_job(language="ru"))
    client.execute(job_store.set_crash_count(crashed_id, 1))
    async with run_worker(make_settings()):
        await wait_until(lambda: client.redis.hget(f"c2t:job:{crashed_id}", "deaths") == b"2")
        other_id = client.submit()
        await asyncio.sleep(0.5)  # long enough for `other_id` to finish if it were admitted
        load_gate.set()
        await client.wait_for_result(other_id)
    assert [job_id for job_id, _ in client.get_results()] == [crashed_id, other_id]


async def test_worker_serves_one_language_while_another_loads_or_fails(
    client, make_settings, load_gate, tmp_path, caplog
):
    async with run_worker(make_settings(ru_lm=str(tmp_path), batch=1)):
        russian_id = client.submit(make_write_job(language="ru"))
        await wait_until(lambda: client.get_queue_stats(russian_id).state == "running")
        assert (await client.wait_for_result(client.submit())).stories
        load_gate.set()

        assert (await client.wait_for_result(russian_id)).failure.reason == "unavailable"
        assert (await client.wait_for_result(client.submit())).stories
        error_message = await wait_until(
            lambda: client.get_queue_stats().workers[0].pairs["ru"].problem
        )
    assert str(tmp_path) in error_message
    assert error_message in caplog.text


@pytest.mark.parametrize("path", DUMP_PATHS, ids=lambda path: path.stem)
async def test_jobs_queued_by_released_format_are_executed(client, make_settings, path):
    restore_redis(client.redis, json.loads(path.read_text("utf-8")))
    job_ids = [job_id.decode() for job_id in client.redis.zrange("c2t:jobs", 0, -1)]
    client.inbox = client.redis.hget(f"c2t:job:{job_ids[0]}", "inbox")
    client.redis.delete(client.inbox)
    async with run_worker(make_settings()):
        for job_id in job_ids:
            assert (await client.wait_for_result(job_id)).stories


async def test_two_workers_share_one_queue(client, make_settings):
    def get_worker_name(job_id):
        return client.redis.hget(f"rq:job:{job_id}", "worker_name")

    async with run_worker(make_settings(batch=1)), run_worker(make_settings(batch=1)):
        job_ids = [client.submit(LONG_JOB) for _ in range(3)]
        await wait_until(lambda: all(map(get_worker_name, job_ids[:2])))
        assert get_worker_name(job_ids[0]) != get_worker_name(job_ids[1])
        assert client.queued_job_ids == job_ids[2:]
        for job_id in reversed(job_ids):
            client.execute(job_store.stop_job(job_id))


async def test_rq_info_reports_queue_and_worker_state(
    client, make_settings, empty_redis_url, load_gate
):
    def is_in_rq_info(*patterns):
        output = CliRunner().invoke(rq, ["info", "--raw", "--url", empty_redis_url]).output
        return all(re.search(pattern, output) for pattern in patterns)

    async with run_worker(make_settings(batch=1, lease_seconds=3)):
        await client.wait_for_result(client.submit())
        await client.wait_for_result(client.submit(rq_overrides={"data": "damaged"}))
        job_ids = [
            client.submit(LONG_JOB),
            client.submit(LONG_JOB),
            client.submit(make_write_job(language="ru")),
        ]
        await wait_until(
            lambda: is_in_rq_info(
                "queue c2t-en 1, 1 executing, 1 finished, 1 failed",
                rf" {os.getpid()}\) busy c2t-en. jobs: 1 finished, 1 failed",
                "queue c2t-outline 0, 0 executing",
                "idle c2t-outline",
            ),
            poll_interval=0.1,
        )
        for job_id in reversed(job_ids):
            client.execute(job_store.stop_job(job_id))
        load_gate.set()
        await wait_until(
            lambda: is_in_rq_info("c2t-en 0, 0 executing, 3 finished", "idle c2t-en"),
            poll_interval=0.1,
        )


async def test_rq_suspend_pauses_dequeuing_until_resume(client, make_settings, empty_redis_url):
    def get_worker_states():
        return [worker.get_state() for worker in Worker.all(client.redis)]

    CliRunner().invoke(rq, ["suspend", "--url", empty_redis_url])
    job_id = client.submit()
    async with run_worker(make_settings(lease_seconds=2)):
        await wait_until(lambda: get_worker_states() == ["suspended"] * 3)
        assert client.queued_job_ids == [job_id]
        CliRunner().invoke(rq, ["resume", "--url", empty_redis_url])
        assert (await client.wait_for_result(job_id)).stories
    assert get_worker_states() == []


async def test_stalled_engine_fails_jobs_and_stops_worker(client, make_settings, monkeypatch):
    job_id, step = client.submit(), Engine.step
    monkeypatch.setattr(
        Engine, "step", lambda engine: step(engine) if client.get_results() else None
    )
    monkeypatch.setattr(service, "STALL_TIMEOUT_SECONDS", 0)
    with pytest.raises(service.EngineDeadError):
        async with run_worker(make_settings(lease_seconds=1)) as worker_task:
            await wait_until(worker_task.done)
    assert (await client.wait_for_result(job_id)).failure.reason == "timeout"


async def test_download_is_not_a_stall_and_its_job_is_stoppable(
    client, make_settings, load_gate, monkeypatch
):
    def block_download(*_):
        load_gate.wait()
        raise c2t.ModelsUnavailable("cut short")

    monkeypatch.setattr(parser, "load_pretrained", block_download)
    monkeypatch.setattr(planned_method, "load_planning_models", block_download)
    monkeypatch.setattr(service, "STALL_TIMEOUT_SECONDS", 0)
    requests = [
        make_write_job(language="ru"),
        make_write_job(make_request(planned=True)),
        OutlineJob(text="Hi.", labels="en"),
    ]
    job_ids = [client.submit(job) for job in requests]
    async with run_worker(make_settings(lease_seconds=1)) as worker_task:
        try:
            await wait_until(
                lambda: all(client.redis.hget(f"c2t:job:{job_id}", "lease") for job_id in job_ids)
            )
            await asyncio.sleep(0.4)  # two heartbeat intervals
            for job_id in job_ids:
                client.execute(job_store.stop_job(job_id))
            await wait_until(
                lambda: len(client.get_results()) == 3 or worker_task.done(), timeout=20
            )
        finally:
            load_gate.set()
    assert [result.stopped for _, result in client.get_results()] == [True] * 3


async def test_redis_pause_is_not_a_stall(client, make_settings, monkeypatch):
    job_id = client.submit(LONG_JOB)
    async with run_worker(make_settings(lease_seconds=1)):
        await client.wait_for_result(client.submit())
        monkeypatch.setattr(service, "STALL_TIMEOUT_SECONDS", 0.8)
        client.redis.client_pause(1000)
        await asyncio.sleep(1.3)
        client.execute(job_store.stop_job(job_id))
        assert (await client.wait_for_result(job_id)).stopped


async def test_worker_does_not_dequeue_while_requeue_is_imminent(
    client, make_settings, monkeypatch
):
    monkeypatch.setattr(job_store, "HEARTBEAT_TIMEOUT_SECONDS", 0)
    orphan_id = client.submit()
    client.dequeue_job()
    client.execute(job_store.claim_job(orphan_id, 9, "dead"))
    client.execute(job_store.set_crash_count(orphan_id, 1))
    new_id = client.submit()
    async with run_worker(make_settings()):
        await wait_until(
            lambda: [
                worker_info
                for worker_info in client.get_queue_stats().workers
                if worker_info.pairs["en"].state == "ready"
            ]
        )
        client.execute(job_store.renew_leases([orphan_id], -1))
        await client.wait_for_result(new_id)
    assert [job_id for job_id, _ in client.get_results()] == [orphan_id, new_id]


async def test_unusable_device_stops_worker_and_leaves_jobs_queued(client, make_settings):
    job_id = client.submit()
    with pytest.raises(c2t.DeviceUnusable):
        async with run_worker(make_settings(device="cuda:99")) as worker_task:
            await wait_until(worker_task.done)
    assert client.queued_job_ids == [job_id]


async def test_device_failure_stops_worker_without_failing_jobs(client, make_settings, monkeypatch):
    def raise_cuda_error(*_, **__):
        raise RuntimeError("CUDA error: unspecified launch failure")

    def raise_sticky_cuda_error(*_):
        monkeypatch.setattr(torch, "ones", raise_cuda_error)
        raise_cuda_error()

    monkeypatch.setattr(Engine, "_run_models", raise_sticky_cuda_error)
    monkeypatch.setattr(service, "SHUTDOWN_GRACE_SECONDS", 0)
    job_id = client.submit()
    with pytest.raises(service.EngineDeadError, match="launch failure"):
        async with run_worker(make_settings()) as worker_task:
            await wait_until(lambda: worker_task.done() or client.get_results())
    assert client.get_results() == []
    assert client.redis.hget(f"c2t:job:{job_id}", "deaths") == b"1"


def test_check_reports_failing_model_pair(make_settings, tmp_path, capsys):
    assert not run_checks(make_settings(ru_mlm=str(tmp_path)))
    statuses = [line[:4] for line in capsys.readouterr().out.splitlines()]
    assert statuses == ["ok  ", "ok  ", "FAIL"]
