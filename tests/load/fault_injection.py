"""Fault injection: kills real processes at random times under load and counts the responses."""

import asyncio
import itertools
import random
import time
from collections import Counter

from tests.load.deployment import NO_LIMITS, LocalDeployment, get_final_replies
from tests.support.api_limits import ApiError, build_rate_limit_error
from tests.support.fake_bot_api import NO_RESPONSE, InjectedFault
from tests.support.processes import wait_until

KILL_TARGETS = ("redis", "bot", "worker", "all")
# A message delivered within this interval of a kill may not have been recorded as sent.
_UNRECORDED_SECONDS = 2


async def run_fault_injection(models, *, requests, kills, seed, workers=2, lease=3):
    rng = random.Random(seed)
    settings = models | NO_LIMITS | {"C2T_LEASE_SECONDS": lease, "C2T_TELEGRAM_TIMEOUT": 5}
    settings["C2T_WORKER_NICE"] = 0
    async with LocalDeployment(settings, workers=workers, speed=50) as deployment:
        users = [deployment.create_user(f"User {n}") for n in range(max(4, requests // 10))]
        user_chats = [(user, user.chat) for user in users]
        user_chats += [(user, deployment.create_group(admins=[user])) for user in users[::4]]
        for user, chat in user_chats:
            await user.send_text("/settings length=20 method=classic", chat)
        await wait_until(deployment.is_drained, poll_interval=0.05)

        sent_requests, bot_kill_times = [], []
        targets = list(itertools.islice(itertools.cycle(KILL_TARGETS), kills))
        rng.shuffle(targets)
        for kill_number, target in enumerate(targets, 1):
            deployment.telegram.faults.append(_sample_api_fault(rng))
            batch_size = requests * kill_number // kills - len(sent_requests)
            kill_index = rng.randrange(batch_size // 2, batch_size)
            for request_index in range(batch_size):
                user, chat = rng.choice(user_chats)
                sent_requests.append(
                    await user.send_text(
                        f"/write Tale {len(sent_requests)} began. | old fence", chat
                    )
                )
                await asyncio.sleep(rng.expovariate(30))
                if request_index == kill_index:
                    if target in ("bot", "all"):
                        bot_kill_times.append(time.monotonic())
                    interrupted = await _restart_processes(deployment, target, rng)
            await _wait_for_recovery(deployment, sent_requests, interrupted)

        await wait_until(deployment.is_drained, timeout=300, poll_interval=0.1)
        return _count_results(sent_requests, bot_kill_times) | {"kills": dict(Counter(targets))}


def _sample_api_fault(rng):
    result = rng.choice(
        [build_rate_limit_error(1), ApiError(500, "Error"), ApiError(502, ""), NO_RESPONSE]
    )
    return InjectedFault(result, rng.choice(["sendMessage", "editMessageText"]))


async def _restart_processes(deployment, target, rng):
    """Kill and restart the processes in `target`. Return the ids of the jobs that were running."""
    processes = {
        "redis": [],
        "bot": [deployment.bot],
        "worker": [rng.choice(deployment.workers)],
        "all": [deployment.bot, *deployment.workers],
    }[target]
    for process in processes:
        process.kill()
    if target in ("redis", "all"):
        deployment.valkey.terminate()
        await asyncio.sleep(rng.uniform(0, 0.5))
        deployment.valkey.start()
    interrupted = deployment.get_running_job_ids()
    for process in processes:
        process.start()
    return interrupted


async def _wait_for_recovery(deployment, sent_requests, interrupted):
    """Wait until responses resume and `interrupted` jobs finish, so each kill is under load.

    A job that is interrupted twice fails by design. This wait prevents that, so any failure is a
    bug.
    """
    await wait_until(
        lambda: any(map(get_final_replies, sent_requests[-3:])), timeout=300, poll_interval=0.1
    )
    await wait_until(
        lambda: not interrupted & deployment.get_open_job_ids(), timeout=300, poll_interval=0.1
    )


def _count_results(sent_requests, bot_kill_times):
    counts = dict.fromkeys(("stories", "lost", "doubled_at_a_crash", "doubled"), 0)
    failures = Counter()
    for request in sent_requests:
        responses = get_final_replies(request)
        if not responses:
            counts["lost"] += 1
            continue
        prompt = request.text.removeprefix("/write ").partition(" |")[0]
        if responses[0].text.startswith(prompt):
            counts["stories"] += 1
        else:
            failures[responses[0].text] += 1
        for duplicate in responses[:-1]:
            is_near_kill = any(
                abs(kill_time - duplicate.time) < _UNRECORDED_SECONDS
                for kill_time in bot_kill_times
            )
            counts["doubled_at_a_crash" if is_near_kill else "doubled"] += 1
    return {"requests": len(sent_requests), **counts, "failures": dict(failures)}
