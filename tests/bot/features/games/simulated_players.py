"""Simulated players that play a complete game using only the messages visible in their chats.

`python -m tests.bot.features.games.simulated_players` plays every mode on the configured models, in
real time and under Telegram's rate limits, and prints the transcripts.
"""

import asyncio
import os
import tempfile
from itertools import product
from random import Random

from bot.text import suggestions
from bot.text.i18n import Translator
from tests.support.bot_harness import BotHarness
from tests.support.processes import Process, create_valkey_server, wait_until

COMMANDS = {"relay": "story", "smuggler": "smuggle", "duel": "duel"}
NAMES = {
    "en": "Anna Boris Clara Dan Eva Felix Gina Hugo Iris Jack Kate Leo",
    "ru": "Аня Борис Вера Глеб Даша Егор Женя Зоя Илья Катя Лев Маша",
}
OFF_TOPIC_MESSAGES = {
    "en": ["lol", "what a story", "tea, anyone?"],
    "ru": ["ахаха", "ну и сюжет", "кто чай?"],
}
PHRASE_TEMPLATES = {
    "en": ["the big {}", "little {}", "her old {}", "strange {}", "my new {}", "another {}"],
    "ru": ["{} у окна", "{} соседа", "{} в углу", "{} капитана", "{} без имени"],
}
_TIMEOUT_SECONDS = 600


class SimulatedPlayers:
    def __init__(self, harness, kind, language, player_count, *, pause, seed=1):
        """`pause(seconds)` is awaited to simulate a player's delay before each action."""
        self.kind, self.language = kind, language
        self.players = [
            harness.create_user(name, language) for name in NAMES[language].split()[:player_count]
        ]
        self.group = harness.create_group(*self.players, supergroup=True)
        self.phrases = []
        self.snapshots = []  # Prompts and ballots, captured before any edit or deletion.
        self._harness, self._pause = harness, pause
        self._translator = Translator(language)
        self._random = Random(f"{kind}{language}{player_count}{seed}")
        self._suggested_phrases = self._random.sample(
            suggestions.load_lines(language, "phrases"), 60
        )
        self._message_counts = [(harness.get_clock_time(), 0)]

    @property
    def peak_messages_per_minute(self):
        """The maximum number of messages and edits sent to the group in any 60 s window."""
        return max(
            count - start_count
            for end_time, count in self._message_counts
            for start_time, start_count in self._message_counts
            if 0 <= end_time - start_time <= 60
        )

    async def play_game(self, rounds):
        opening = self._random.choice(suggestions.load_lines(self.language, "openings"))
        setting = {"en": "rounds", "ru": "раунды"}[self.language]
        await self.players[0].send_text(
            f"/{COMMANDS[self.kind]} {setting}={rounds} {opening}", self.group
        )
        for number in range(1, rounds + 1):
            heading = str(self._translator("game-round", number=number, rounds=rounds))
            prompt = await self._wait_for_message(
                lambda message, heading=heading: message.text.startswith(heading)
            )
            await (
                self._submit_group_moves(prompt)
                if self.kind == "relay"
                else self._submit_private_moves(prompt)
            )
            self.snapshots.append(repr(prompt))
            await self._close_first_round(number, prompt)
            ballot = await self._wait_for_message(
                lambda message, prompt=prompt: message.id > prompt.id and _is_ballot(message)
            )
            self.snapshots.append(repr(ballot))
            await self._cast_votes(ballot)
            if self.kind != "relay" or number == rounds:
                await self._close_first_round(number, self.group.last_bot_message)
        return await self._wait_for_message(lambda message: "🏁" in message.text)

    async def _submit_group_moves(self, prompt):
        pending_names = prompt.text.partition("⏳")[2].partition("\n")[0]
        for player in [
            player for player in self.players if player.name in pending_names or not pending_names
        ]:
            await self._simulate_delay()
            phrase = self._suggested_phrases.pop()
            if self._random.random() < 0.5:
                message = await player.send_text(phrase, reply_to=prompt)
            else:
                message = await player.send_text(f"/add {phrase}", self.group)
            if (
                await wait_until(lambda message=message: message.reaction, poll_interval=0.05)
            ) == "👍":
                self.phrases.append(phrase)

    async def _submit_private_moves(self, prompt):
        for player in self.players:
            if not player.chat.bot_messages:
                await self._simulate_delay()
                await player.click_button("🤫", prompt)
                await wait_until(lambda player=player: player.chat.bot_messages, poll_interval=0.05)
        number = prompt.bold_texts[0].split()[1]
        turn_heading = str(self._translator("game-private-due", number=int(number)))
        for player, private_prompt in [
            (player, player.chat.last_bot_message) for player in self.players
        ]:
            if private_prompt.text.startswith(turn_heading):
                await self._simulate_delay()
                template = self._random.choice(PHRASE_TEMPLATES[self.language])
                is_duel = self.kind == "duel"
                self.phrases.append(
                    self._suggested_phrases.pop()
                    if is_duel
                    else template.format(private_prompt.bold_texts[-1])
                )
                await player.send_text(self.phrases[-1])

    async def _cast_votes(self, ballot):
        await self.players[-1].send_text(
            self._random.choice(OFF_TOPIC_MESSAGES[self.language]), reply_to=ballot
        )
        choices = [button["callback_data"] for button in ballot.buttons]
        finish_choices = [choices.pop()] if self.kind == "smuggler" else []
        for player in self.players:
            await self._simulate_delay()
            for data in self._random.sample(choices, len(choices)):
                if not (await player.send_callback_query(data, ballot)).alert:
                    break
            for data in finish_choices:
                await player.send_callback_query(data, ballot)

    async def _close_first_round(self, number, status):
        """Press the ready button in round 1 only, because later rounds must auto-close."""
        if number == 1 and any("▶️" in label for label in status.button_labels):
            await self.players[0].click_button("▶️", status)

    async def _simulate_delay(self):
        await self._pause(self._random.uniform(0.3, 1) * 24 / max(6, len(self.players)))
        if self._random.random() < 0.15:
            sender = self._random.choice(self.players)
            await sender.send_text(
                self._random.choice(OFF_TOPIC_MESSAGES[self.language]), self.group
            )
        self._record_message_count()

    async def _wait_for_message(self, predicate):
        def find_message():
            self._record_message_count()
            return next(filter(predicate, reversed(self.group.bot_messages)), None)

        return await wait_until(find_message, timeout=_TIMEOUT_SECONDS, poll_interval=0.25)

    def _record_message_count(self):
        bot_messages = [message for message in self.group.message_history if message.sender is None]
        self._message_counts.append(
            (
                self._harness.get_clock_time(),
                sum(1 + len(message.edit_history) for message in bot_messages),
            )
        )


def _is_ballot(message):
    return any(button.get("callback_data", "").startswith("ballot") for button in message.buttons)


class _RealTimeHarness(BotHarness):
    """A harness that waits only for update processing, not for other groups' jobs."""

    async def wait_until_idle(self):
        await wait_until(lambda: not self.telegram.unconfirmed_updates, poll_interval=0.1)
        await wait_until(self._is_inbox_empty, poll_interval=0.1)
        await asyncio.sleep(0.4)

    async def _is_inbox_empty(self):
        return not await self.redis.xlen(self.services.keys.inbox)


async def run_live_games(games):
    """Play `games` concurrently. Each is a (mode, language, player_count) tuple."""
    settings = {name: value for name, value in os.environ.items() if name.startswith("C2T_")}
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        create_valkey_server(temporary_directory) as server,
    ):
        url = server.connection_url
        with Process(
            "c2t-worker", settings | {"C2T_REDIS_URL": url}, temporary_directory
        ) as worker:
            async with _RealTimeHarness(url, worker, speed=1) as harness:
                simulations = [
                    SimulatedPlayers(harness, *game, pause=asyncio.sleep) for game in games
                ]
                results = await asyncio.gather(
                    *(simulation.play_game(rounds=2) for simulation in simulations),
                    return_exceptions=True,
                )
    for simulation in simulations:
        print(f"\n## {simulation.kind}, {simulation.language}, {len(simulation.players)} players")
        print(
            f"busiest minute: {simulation.peak_messages_per_minute} messages\n"
            f"{simulation.group.format_transcript()}"
        )
        print("### Prompts and ballots", *simulation.snapshots, sep="\n")
        print(
            f"### The first player's private chat\n{simulation.players[0].chat.format_transcript()}"
        )
    if errors := [result for result in results if isinstance(result, Exception)]:
        raise ExceptionGroup("one or more simulated games failed to finish", errors)


if __name__ == "__main__":
    asyncio.run(run_live_games(product(COMMANDS, NAMES, (3, 12))))
