import threading
from contextlib import ExitStack

from tests.support.processes import wait_until
from tests.worker.client import make_request, make_write_job
from worker.concurrency import ConcurrencyLimiter, is_large_job


def test_limiter_admits_up_to_batch_size_jobs():
    limiter = ConcurrencyLimiter(2)
    with limiter.acquire_slot(exclusive=False):
        assert limiter.wait_for_capacity(0)
        with limiter.acquire_slot(exclusive=False):
            assert not limiter.wait_for_capacity(0)
    assert limiter.running_count == 0


async def test_exclusive_job_waits_for_running_jobs_and_blocks_new_ones():
    limiter, observed_states = ConcurrencyLimiter(8), []

    def run_exclusive_job():
        with limiter.acquire_slot(exclusive=True):
            observed_states.append((limiter.running_count, limiter.wait_for_capacity(0)))

    exclusive_thread = threading.Thread(target=run_exclusive_job)
    with limiter.acquire_slot(exclusive=False):
        exclusive_thread.start()
        await wait_until(lambda: not limiter.wait_for_capacity(0))
        assert observed_states == []
    exclusive_thread.join()
    assert observed_states == [(1, False)]
    assert limiter.wait_for_capacity(0)


def test_large_jobs_bypass_batch_size_up_to_total_limit():
    limiter, large_job = ConcurrencyLimiter(2), make_write_job(make_request(max_tokens=600))
    assert is_large_job(large_job) and not is_large_job(make_write_job(make_request()))
    with ExitStack() as stack:
        for _ in range(6):
            assert limiter.wait_for_capacity(0)
            stack.enter_context(
                limiter.acquire_slot(exclusive=False, is_large=is_large_job(large_job))
            )
        assert not limiter.wait_for_capacity(0)
