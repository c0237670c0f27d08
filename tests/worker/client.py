"""A test client that submits jobs to the job store the way the bot does."""

import itertools

from c2t.options import Options
from c2t.parsing.storyline import Storyline
from tests.support.processes import wait_until
from worker.jobs import job_store
from worker.jobs.connection import create_client
from worker.jobs.schemas import JobResult, StoryRequest, WriteJob

_ID_COUNTER = itertools.count()


def make_request(prompt="The cat went out.", *phrases, max_tokens=12, **options):
    options = Options(max_tokens=max_tokens, **{"method": "classic"} | options)
    return StoryRequest(storyline=Storyline(prompt, phrases), options=options)


def make_write_job(*requests, language="en", **job_fields):
    return WriteJob(language=language, passages=requests or [make_request()], **job_fields)


class JobStoreClient:
    def __init__(self, url):
        self.redis = create_client(url)
        self.inbox = f"inbox-{next(_ID_COUNTER)}"

    def execute(self, command):
        return self.redis.execute_command(*command)

    def submit(self, job=None, *, owner=None, rq_overrides=None):
        """Submit `job`. `rq_overrides` overwrites RQ job fields before a worker can dequeue it."""
        job_id = f"job-{next(_ID_COUNTER)}"
        routing = {"owner": owner or job_id, "chat": self.inbox, "inbox": self.inbox}
        with self.redis.pipeline() as transaction:
            for command in job_store.submit_job(
                job_id, job or make_write_job(), address="here", **routing
            ):
                transaction.execute_command(*command)
            if rq_overrides:
                transaction.hset(f"rq:job:{job_id}", mapping=rq_overrides)
            transaction.execute()
        return job_id

    def get_results(self):
        return [
            (fields[b"job"].decode(), JobResult.model_validate_json(fields[b"body"]))
            for _, fields in self.redis.xrange(self.inbox)
        ]

    async def wait_for_result(self, job_id):
        return await wait_until(lambda: dict(self.get_results()).get(job_id))

    def get_queue_stats(self, job_id=""):
        return job_store.QueueStats.from_reply(
            self.execute(job_store.get_queue_stats("en", job_id=job_id))
        )

    @property
    def queued_job_ids(self):
        return job_store.get_rq_queue("en", self.redis).job_ids

    def dequeue_job(self):
        """Dequeue the first job as RQ does, without claiming or executing it."""
        queue = job_store.get_rq_queue("en", self.redis)
        job, _ = queue.dequeue_any([queue], None, self.redis, serializer=queue.serializer)
        return job
