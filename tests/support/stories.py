"""Builders of fixed job results, for tests of story rendering."""

from c2t import languages
from c2t.languages.matching import locate_phrases
from c2t.story import Placement, Story
from worker.jobs.schemas import JobResult


def build_job_result(prompt, continuation, *phrases, stopped=False):
    """Build a `JobResult`. Each of `phrases` is a `Placement` or a substring of `continuation`."""
    text = prompt + continuation
    placements = tuple(
        build_placement(text, phrase, after=len(prompt)) if isinstance(phrase, str) else phrase
        for phrase in phrases
    )
    return JobResult(stories=[Story(prompt, text, 1, 1, 0.1, placements)], stopped=stopped)


def build_placement(text, phrase, form=None, *, after=0, forced=False):
    start = text.index(form or phrase, after)
    status = "inflected" if form else "exact"
    return Placement(phrase, status, forced, start, start + len(form or phrase))


async def get_job_storylines(harness):
    """Return the storyline of the first passage of each open job."""
    return [job.passages[0].storyline for job in await harness.get_job_payloads()]


async def complete_open_job(harness, continuation, *, title=""):
    """Complete the only open job with `continuation`, and return its requested passage."""
    (job,) = await harness.get_job_payloads()
    (passage,) = job.passages
    prompt, phrases = passage.storyline.prompt, passage.storyline.phrases
    text = f"{prompt} {continuation}".strip()
    placements = locate_phrases(text, phrases, languages.get_language(job.language), len(prompt))
    story = Story(prompt, text, 1, 1, 0.1, tuple(placements), title)
    await harness.finish_jobs(JobResult(stories=[story]))
    return passage


async def export_story_text(user, chat=None):
    await user.send_text("/export", chat)
    return (chat or user.chat).last_bot_message.file[1].decode("utf-8-sig").strip()


async def append_part(harness, user, text, chat=None):
    """Continue the story in the last bot message of `chat` with a part whose text is `text`."""
    await user.send_text("| milk", reply_to=(chat or user.chat).last_bot_message)
    await complete_open_job(harness, text)
