"""Latency and memory benchmarks for the real bot and worker processes."""

import asyncio
import random
import statistics
import time

from tests.load.deployment import NO_LIMITS, LocalDeployment, get_final_replies
from tests.support.processes import wait_until

REQUEST = "The old lighthouse keeper woke up at midnight. | strange noise; rusty key; cup of tea"


def _summarize_latencies(seconds):
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    summary = {"median": statistics.median(seconds), "p95": p95, "worst": max(seconds)}
    return {name: round(1000 * value) for name, value in summary.items()}


def _find_acknowledgement(request):
    return next(
        (message for message in request.chat.message_history if message.reply_to is request), None
    )


async def measure_latency(models, *, requests):
    """Measure sequential requests on an empty queue, from their arrival at the Bot API."""
    acknowledgement_latencies, first_token_latencies = [], []
    async with LocalDeployment(models) as deployment:
        for _ in range(requests):
            user = deployment.create_user()
            request = await user.send_text(REQUEST)
            messages = await wait_until(
                lambda r=request: r.chat.drafts or get_final_replies(r), poll_interval=0.02
            )
            acknowledgement_latencies.append(_find_acknowledgement(request).time - request.time)
            first_token_latencies.append(messages[0].time - request.time)
            await user.send_text("/cancel")
            await wait_until(deployment.is_drained, poll_interval=0.05)
        return {
            "acknowledgement_ms": _summarize_latencies(acknowledgement_latencies),
            "first_words_ms": _summarize_latencies(first_token_latencies),
            "bot_mb": round(deployment.bot.rss_megabytes),
        }


async def measure_concurrent_chats(models, *, chats, per_second, workers):
    """Send one request per chat with Poisson arrivals, at real rate limits and default quotas."""
    rng = random.Random(1)
    async with LocalDeployment(models, workers=workers) as deployment:
        sent_requests, next_send_time = [], time.monotonic()
        for _ in range(chats):
            next_send_time += rng.expovariate(per_second)
            await asyncio.sleep(next_send_time - time.monotonic())
            sent_requests.append(await deployment.create_user().send_text(REQUEST))
        await wait_until(lambda: all(map(_find_acknowledgement, sent_requests)), poll_interval=0.2)
        return {
            "acknowledgement_ms": _summarize_latencies(
                [_find_acknowledgement(r).time - r.time for r in sent_requests]
            ),
            "answered_meanwhile": sum(
                bool(get_final_replies(request)) for request in sent_requests
            ),
            "still_open": deployment.fetch_queue_stats().open_job_count,
            "jobs_done_by_each_worker": [
                worker.output.count(": done") for worker in deployment.workers
            ],
            "rules_broken": len(deployment.telegram.api_violations),
            "bot_mb": round(deployment.bot.rss_megabytes),
        }


async def measure_memory(models, *, requests):
    """Sample memory usage. Each request has a new user, the worst case for per-chat state."""
    samples = []
    async with LocalDeployment(models | NO_LIMITS | {"C2T_BATCH": 32}, speed=1000) as deployment:
        for request_count in range(100, requests + 1, 100):
            for user in [deployment.create_user() for _ in range(100)]:
                await user.send_text("/settings length=10 method=classic")
                await user.send_text(f"Tale {user.id} began. | old fence")
            await wait_until(deployment.is_drained, poll_interval=0.05)
            if request_count % max(100, requests // 1000 * 100) == 0:
                sample = {
                    "bot_mb": deployment.bot.rss_megabytes,
                    "worker_mb": deployment.workers[0].rss_megabytes,
                }
                sample["redis_mb"] = deployment.redis.info("memory")["used_memory"] / 1e6
                samples.append(
                    {"requests": request_count} | {k: round(v, 1) for k, v in sample.items()}
                )
    return samples
