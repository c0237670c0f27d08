import os

import pytest
from redis import Redis
from rq import Worker

from tests.support.processes import create_valkey_server
from worker.jobs import job_store
from worker.jobs.schemas import WorkerInfo
from worker.rq_registration import JobCounts, RQRegistration


@pytest.fixture
def redis(tmp_path):
    with create_valkey_server(tmp_path) as server, Redis.from_url(server.connection_url) as client:
        yield client


@pytest.fixture
def registration(redis):
    return RQRegistration(job_store.get_rq_queue("en", redis), name="first", lease_seconds=600)


@pytest.mark.parametrize("job_counts", [JobCounts(1, 2, 3), JobCounts(1, 5, 3)])
def test_expired_record_is_registered_again(redis, registration, job_counts):
    registration.publish_status(JobCounts(1, 2, 3))
    redis.flushdb()
    registration.publish_status(job_counts)
    (worker,) = Worker.all(redis)
    assert (worker.pid, worker.get_state(), worker.queue_names()) == (
        os.getpid(),
        "busy",
        ["c2t-en"],
    )
    assert (worker.successful_job_count, worker.failed_job_count) == job_counts[1:]
    assert all(redis.ttl(key) > 0 for key in redis.scan_iter())


def test_idle_heartbeat_writes_only_to_renew_expiring_record(redis, registration):
    def count_heartbeat_writes():
        initial_count = redis.info("persistence")["rdb_changes_since_last_save"]
        registration.publish_status(JobCounts())
        redis.execute_command(*job_store.register_worker(worker_info, 600))
        return redis.info("persistence")["rdb_changes_since_last_save"] - initial_count

    worker_info = WorkerInfo(name="first", host="host", pairs={})
    keys = ("rq:worker:first", "c2t:worker:first")
    count_heartbeat_writes()
    assert count_heartbeat_writes() == 0
    for key in keys:
        redis.expire(key, 390)
    assert count_heartbeat_writes() == len(keys)
    assert all(redis.ttl(key) > 500 for key in keys)
