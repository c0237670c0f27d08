import pytest

from tests.worker.client import JobStoreClient, make_request, make_write_job
from worker.jobs import job_store
from worker.jobs.schemas import JobResult

EXPIRED_LEASE = -1  # a lease duration in seconds that has already elapsed


@pytest.fixture
def client(empty_redis_url):
    return JobStoreClient(empty_redis_url)


def test_submit_job_stores_json_without_user_text_in_description(client):
    client.submit(make_write_job(make_request("Sesame")))
    job = client.dequeue_job()
    assert job.description == "write"
    assert job.args[0]["passages"][0]["storyline"]["prompt"] == "Sesame"


def test_finish_job_records_first_result_and_deletes_job_keys(client):
    job_id = client.submit()
    client.dequeue_job()
    client.execute(job_store.finish_job(job_id, JobResult()))
    client.execute(job_store.finish_job(job_id, JobResult(stopped=True)))
    assert client.get_results() == [(job_id, JobResult())]
    assert client.redis.keys(f"*{job_id}*") == []
    assert (client.get_queue_stats().open_job_count, client.get_queue_stats().running_count) == (
        0,
        0,
    )


def test_owner_jobs_are_enqueued_one_at_a_time(client):
    first, second, third = (client.submit(owner="anna") for _ in range(3))
    client.execute(job_store.stop_job(second))
    assert client.queued_job_ids == [first]
    client.execute(job_store.finish_job(first, JobResult()))
    assert client.queued_job_ids == [third]


def test_expired_lease_requeues_job_at_front(client):
    expired_id, active_id, waiting_id = (client.submit() for _ in range(3))
    for job_id, lease_seconds in ((expired_id, EXPIRED_LEASE), (active_id, 600)):
        client.dequeue_job()
        client.execute(job_store.claim_job(job_id, lease_seconds, "worker"))
    client.execute(job_store.requeue_expired_jobs(600))
    assert client.queued_job_ids == [expired_id, waiting_id]
    assert client.get_queue_stats().running_count == 1


@pytest.mark.parametrize(
    ("heartbeat_timeout", "lease_seconds", "expected"),
    [(600, 5, False), (-1, 5, True), (-1, 600, False)],
)
def test_requeue_is_imminent_when_short_lease_is_not_renewed(
    client, monkeypatch, heartbeat_timeout, lease_seconds, expected
):
    monkeypatch.setattr(job_store, "HEARTBEAT_TIMEOUT_SECONDS", heartbeat_timeout)
    job_id = client.submit()
    client.dequeue_job()
    client.execute(job_store.claim_job(job_id, lease_seconds, "worker"))
    assert client.execute(job_store.is_requeue_imminent()) == expected
    client.execute(job_store.requeue_job(job_id, 0))
    assert not client.execute(job_store.is_requeue_imminent())


def test_dequeued_unclaimed_job_is_requeued(client):
    job_id = client.submit()
    client.dequeue_job()
    client.execute(job_store.requeue_expired_jobs(EXPIRED_LEASE))
    assert client.queued_job_ids == []
    client.execute(job_store.requeue_expired_jobs(EXPIRED_LEASE))
    assert client.queued_job_ids == [job_id]


def test_stopped_job_with_expired_lease_is_closed_not_requeued(client):
    job_id = client.submit()
    client.dequeue_job()
    client.execute(job_store.claim_job(job_id, EXPIRED_LEASE, "worker"))
    client.execute(job_store.stop_job(job_id))
    assert client.get_results() == []
    client.execute(job_store.requeue_expired_jobs(600))
    assert client.get_results() == [(job_id, JobResult(stopped=True))]


def test_job_older_than_ttl_fails_as_expired(client, monkeypatch):
    client.submit()
    monkeypatch.setattr(job_store, "JOB_TTL_SECONDS", -1)
    client.execute(job_store.requeue_expired_jobs(600))
    assert [result.failure.reason for _, result in client.get_results()] == ["expired"]
