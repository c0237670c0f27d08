"""Tests that run jobs through a real `c2t-worker` process."""

import json
import zlib
from types import SimpleNamespace

import pytest

from c2t.errors import ModelsUnavailable
from c2t.parsing.storyline import MAX_PAST_LENGTH, Storyline
from c2t.story import Story
from tests.support.processes import wait_until
from tests.worker.client import JobStoreClient, make_request, make_write_job
from worker.jobs import job_store
from worker.jobs.schemas import JobProgress, StoryRequest
from worker.tasks import perform


@pytest.fixture
def client(redis_url, worker):
    return JobStoreClient(redis_url)


async def test_unchained_passages_use_their_own_prompts(client):
    job = make_write_job(
        make_request("One.", "old fence"), make_request("Two.", "first snow", max_tokens=20)
    )
    result = await client.wait_for_result(client.submit(job))
    assert [(story.prompt, story.phrases[0].phrase) for story in result.stories] == [
        ("One.", "old fence"),
        ("Two.", "first snow"),
    ]


async def test_v1_chain_uses_previous_passage_as_prompt(client):
    job = make_write_job(
        make_request("One."), make_request("", "snow"), make_request("", "rain"), chained=True, v=1
    )
    first, second, third = (await client.wait_for_result(client.submit(job))).stories
    assert (second.prompt, third.prompt) == (first.text, second.text)


def test_chain_passes_earlier_text_as_past_and_preserves_other_fields():
    submitted = []

    def record_submission(storyline, *_, **__):
        submitted.append(storyline)
        story = Story("", f"Part {len(submitted)}.", seed=0, tokens=2, seconds=0, phrases=())
        return SimpleNamespace(text="", wait=lambda _: True, result=lambda: story)

    storylines = [
        Storyline("One.", past="Before.", ends=False),
        Storyline("", ("snow",), subject="a cat", ends=False),
        Storyline("", titled=True),
    ]
    job = make_write_job(
        *(StoryRequest(storyline=storyline) for storyline in storylines), chained=True
    )
    perform(job, SimpleNamespace(submit=record_submission), lambda _: True)
    assert submitted == [
        storylines[0],
        Storyline("", ("snow",), subject="a cat", past="Before.\n\nPart 1.", ends=False),
        Storyline("", past="Before.\n\nPart 1.\n\nPart 2.", titled=True),
    ]


async def test_refusal_during_job_is_returned_with_reason(client):
    max_length_request = StoryRequest(
        storyline=Storyline("One.", past="word " * (MAX_PAST_LENGTH // 5))
    )
    failure = (
        await client.wait_for_result(
            client.submit(make_write_job(max_length_request, make_request(""), chained=True))
        )
    ).failure
    assert (failure.reason, failure.refusal) == ("refused", "past-too-long")


@pytest.mark.parametrize("stream", [True, False])
async def test_progress_is_published_only_if_streaming_and_is_prefix_of_result(client, stream):
    with client.redis.pubsub(ignore_subscribe_messages=False) as channel:
        channel.subscribe(job_store.get_progress_channel(client.inbox))
        channel.get_message(timeout=60)
        result = await client.wait_for_result(
            client.submit(make_write_job(make_request(max_tokens=300), stream=stream))
        )
        messages = list(iter(lambda: channel.get_message(timeout=0.01), None))
    texts = [JobProgress.model_validate_json(message["data"]).texts[0] for message in messages]
    assert bool(texts) == stream
    assert all(result.stories[0].text.startswith(text) for text in texts)


async def test_stopping_one_job_does_not_affect_concurrent_jobs(client):
    long_id = client.submit(make_write_job(*[make_request(max_tokens=600)] * 20, chained=True))
    await wait_until(lambda: client.get_queue_stats(long_id).state == "running")
    assert (await client.wait_for_result(client.submit())).stories
    assert client.get_queue_stats(long_id).state == "running"

    other_id = client.submit()
    client.execute(job_store.stop_job(long_id))
    assert (await client.wait_for_result(long_id)).stopped
    assert not (await client.wait_for_result(other_id)).stopped


async def test_worker_rejects_unknown_job_function(client, tmp_path):
    marker_directory = tmp_path / "made"
    unknown_function_payload = zlib.compress(
        json.dumps(["os.mkdir", None, [str(marker_directory)], {}]).encode()
    )
    result = await client.wait_for_result(
        client.submit(rq_overrides={"data": unknown_function_payload})
    )
    assert result.failure.reason == "error"

    job_store.get_rq_queue("en", client.redis).enqueue("os.mkdir", str(marker_directory))
    assert (await client.wait_for_result(client.submit())).stories
    await wait_until(lambda: client.get_queue_stats().running_count == 0)
    assert not marker_directory.exists()


async def test_worker_log_omits_user_text(client, worker):
    job_id = client.submit(make_write_job(make_request("Sesame.", "caraway")))
    await wait_until(lambda: job_id in worker.output)
    assert "Sesame" not in worker.output
    assert "caraway" not in worker.output


def test_story_is_returned_if_models_are_unavailable_for_questions():
    def fail_to_complete(*_, **__):
        raise ModelsUnavailable("The disk is full.")

    story = Story("", "Tom packed two suitcases.", seed=0, tokens=5, seconds=0, phrases=())
    handle = SimpleNamespace(text="", wait=lambda _: True, result=lambda: story)
    writer = SimpleNamespace(submit=lambda *_, **__: handle, complete=fail_to_complete)
    job = make_write_job(make_request("One."), question_count=1)
    assert perform(job, writer, lambda _: True).stories == [story]
