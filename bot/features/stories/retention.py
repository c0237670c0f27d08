"""Applies `C2T_STORY_DAYS` to stored stories, after an upgrade or a change of its value."""

from collections.abc import AsyncIterator, Callable

from pydantic import ValidationError

from bot.features.stories.repository import convert_legacy_story
from bot.framework.services import Services
from bot.storage.records import Record, RecordStore
from bot.storage.stories import StoredRequest, StoredStory, StoryForkReference
from worker.jobs.connection import Command


class RetentionPolicy(Record):
    """The `story_days` setting that all stories were last saved with. Stored under chat id 0."""

    kind = "retention"
    ttl_seconds = None

    story_days: int | None


async def apply_retention_policy(services: Services, heartbeat: Callable[[], None]) -> None:
    """Save every story again if `story_days` changed. No handler may run concurrently.

    This also indexes the stories that earlier releases dropped from their owner's index, and
    deletes the fork references that those releases left without a story.
    """
    policy = RetentionPolicy(story_days=services.settings.story_days)
    if await services.create_record_store(0, []).load(RetentionPolicy) == policy:
        return
    for model in (StoredStory, StoredRequest, StoryForkReference):
        async for chat_id, name in _scan_record_names(services, model):
            commands: list[Command] = []
            try:
                await _migrate_record(
                    services.create_record_store(chat_id, commands), model, name, services
                )
            except ValidationError:
                continue  # An unreadable record must not prevent the bot from starting.
            await _commit_commands(services, commands)
            heartbeat()
    commands = []
    services.create_record_store(0, commands).save(policy)
    await _commit_commands(services, commands)


async def _migrate_record(
    records: RecordStore, model: type[Record], name: str, services: Services
) -> None:
    match await records.load(model, name):
        case StoredStory() as story:
            await records.move_to_library_index(StoredStory, name, owner_user_id=story.owner)
            story.save(records, is_most_recent=False)
        case StoredRequest(story=str(text)) as request if not await records.load(StoredStory, name):
            await records.move_to_library_index(StoredStory, name, owner_user_id=request.owner)
            story = convert_legacy_story(request, text, name, services.settings.languages[0])
            story.save(records, is_most_recent=False)
        case StoryForkReference(story_id=story_id):
            fork, author_id = await records.load(StoredStory, story_id), int(name.split("/")[1])
            await records.move_to_library_index(model, name, owner_user_id=author_id)
            if not fork or author_id not in fork.source_author_ids:
                records.delete(model, name, owner_user_id=author_id)


async def _scan_record_names(
    services: Services, model: type[Record]
) -> AsyncIterator[tuple[int, str]]:
    async for key in services.redis.scan_iter(services.keys(model.kind, "*"), count=1000):
        _, chat_id, name = services.keys.parse_record_key(key)
        yield chat_id, name


async def _commit_commands(services: Services, commands: list[Command]) -> None:
    async with services.redis.pipeline() as transaction:
        for command in commands:
            transaction.execute_command(*command)
        await transaction.execute()
