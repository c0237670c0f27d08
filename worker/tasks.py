"""Job execution. Queued jobs store the string `worker.tasks.perform`, so that must not change."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from c2t.discourse.errors import InvalidDataError
from c2t.intents.classifier import score_labels
from c2t.lessons.questions import add_questions
from c2t.parsing.storyline import Storyline
from c2t.story import Story, join_parts
from worker.jobs.schemas import (
    ClassifyJob,
    Job,
    JobFailure,
    JobResult,
    OutlineJob,
    StoryRequest,
    WriteJob,
)

if TYPE_CHECKING:
    from c2t import Writer

# Receives the partial texts and returns whether the job is still active. The first call comes after
# the job's models are loaded, and starts stall detection.
ProgressCallback = Callable[[list[str]], bool]

_PROGRESS_INTERVAL_SECONDS = 0.1
_MAX_IMAGE_COUNT = 10  # half of Telegram's per-minute rate limit for a group


def perform(job: Job, writer: Writer, on_progress: ProgressCallback) -> JobResult:
    if isinstance(job, OutlineJob):
        return _render_outline(job) if on_progress([]) else JobResult(stopped=True)
    if isinstance(job, ClassifyJob):
        if not on_progress([]):
            return JobResult(stopped=True)
        probabilities = score_labels(writer, job.text, job.language)
        return JobResult(label_probabilities=probabilities, stopped=not on_progress([]))
    job_result = _generate_passages(job, writer, on_progress)
    if not job_result.stopped:
        texts = [story.text for story in job_result.stories]
        job_result.stories[-1] = add_questions(
            writer,
            job_result.stories[-1],
            job.question_count,
            language=job.language,
            text=join_parts(texts),
            is_active=lambda: on_progress(texts),
        )
    return job_result


def _generate_passages(job: WriteJob, writer: Writer, on_progress: ProgressCallback) -> JobResult:
    if not job.chained:
        return _generate_stories(job.passages, job.language, writer, on_progress)

    job_result = JobResult()
    for request in job.passages:
        if job_result.stories:
            storyline = _build_continuation(job, job_result.stories, request.storyline)
            request = request.model_copy(update={"storyline": storyline})
        part_result = _generate_stories(
            [request],
            job.language,
            writer,
            lambda texts: on_progress([story.text for story in job_result.stories] + texts),
        )
        job_result.stories += part_result.stories
        job_result.stopped = part_result.stopped
        if part_result.stopped:
            break
    return job_result


def load_parser() -> None:
    from c2t.discourse.parsing import parser  # lazy import, to keep startup fast

    parser.load_pretrained()


def _build_continuation(
    job: WriteJob, previous_stories: list[Story], requested: Storyline
) -> Storyline:
    if job.v == 1:
        return Storyline.continuing(previous_stories[-1].text, requested.phrases)
    parts = [job.passages[0].storyline.past, *(story.text for story in previous_stories)]
    return replace(requested, prompt="").with_previous_parts(parts)


def _generate_stories(
    requests: list[StoryRequest], language: str, writer: Writer, on_progress: ProgressCallback
) -> JobResult:
    handles = []
    stopped = False
    try:
        for request in requests:
            handles.append(
                writer.submit(
                    request.storyline, request.options, language=language, seed=request.seed
                )
            )
        stopped = not on_progress([handle.text for handle in handles])
        for handle in handles:
            while not stopped and not handle.wait(_PROGRESS_INTERVAL_SECONDS):
                stopped = not on_progress([handle.text for handle in handles])
    finally:
        for handle in handles:
            if not handle.wait(0):
                handle.stop()
    return JobResult(stories=[handle.result() for handle in handles], stopped=stopped)


def _render_outline(job: OutlineJob) -> JobResult:
    from c2t.discourse.parsing import parser
    from c2t.discourse.trees import rendering

    try:
        tree = parser.load_pretrained().parse(job.text)
    except InvalidDataError:
        return JobResult(failure=JobFailure(reason="refused"))
    images = rendering.render_tree(tree, job.labels)
    if len(images) > _MAX_IMAGE_COUNT:
        return JobResult(failure=JobFailure(reason="refused"))
    return JobResult(pictures=images)
