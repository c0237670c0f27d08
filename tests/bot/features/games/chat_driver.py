"""Drives a group game on a bot without a worker; the test supplies the job results."""

from tests.bot.features.games.rules_driver import build_stories
from worker.jobs.schemas import JobResult


class ChatDriver:
    def __init__(self, harness, *names, **group_options):
        self.harness = harness
        self.players = [harness.create_user(name) for name in names or ("Anna", "Boris", "Clara")]
        self.group = harness.create_group(*self.players, **group_options)

    async def start_game(self, command="/story It began.", **message_options):
        await self.players[0].send_text(command, self.group, **message_options)
        return self

    @property
    def status_message(self):
        return [message for message in self.group.bot_messages if message.text.startswith("Round")][
            -1
        ]

    async def submit_group_moves(self, *phrases, **message_options):
        for player, phrase in zip(self.players, phrases, strict=False):
            await player.send_text(f"/add {phrase}", self.group, **message_options)

    async def submit_private_moves(self, *phrases):
        """Send each player's phrase in private via the join button. `{}` is the secret word."""
        for player, phrase in zip(self.players, phrases, strict=False):
            await player.click_button("🤫", self.group)
            await player.send_text(phrase.format(player.chat.last_bot_message.bold_texts[-1]))

    async def end_game(self):
        """Send /end as the first player, and complete the finale job if there is one."""
        await self.players[0].send_text("/end", self.group)
        if await self.harness.get_job_payloads():
            await finish_pending_job(self.harness)

    async def complete_round(self):
        """Advance to the round's deadline if no job is queued, then complete the job."""
        if not await self.harness.get_job_payloads():
            await self.harness.advance_clock(60)
        await finish_pending_job(self.harness)


async def finish_pending_job(harness):
    (job,) = await harness.get_job_payloads()
    storylines = [passage.storyline for passage in job.passages]
    await harness.finish_jobs(JobResult(stories=list(build_stories(storylines, job.language))))
