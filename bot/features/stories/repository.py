"""Loads, saves and copies stories, and enforces their count and length limits."""

from contextlib import suppress
from dataclasses import dataclass

from aiogram.types import Message

from bot.features.stories.callback_data import StoryCallback
from bot.features.stories.errors import StoryActionError
from bot.framework.context import HandlerContext
from bot.framework.filters import get_replied_message
from bot.storage.stories import (
    DisplayedVersion,
    Part,
    PartVersion,
    StoredRequest,
    StoredStory,
    list_story_keys,
)
from c2t import languages
from c2t.languages.matching import find_occurrences, locate_phrases
from c2t.parsing.storyline import PhraseHint, Storyline
from c2t.story import Placement, Story

MAX_STORIES_PER_USER = 200
MAX_STORY_LENGTH = 40_000


@dataclass(frozen=True)
class VersionRef:
    """A reference to one version of one part of a story."""

    story: StoredStory
    part_index: int
    version_index: int

    @classmethod
    def from_story(cls, story: StoredStory, part_index: int = -1) -> VersionRef:
        """Refer to the selected version of the part at `part_index`, by default the last part."""
        return cls(story, part_index % len(story.parts), story.parts[part_index].chosen)

    @property
    def key(self) -> str:
        """The identifier that an input prompt stores and `load_version_by_key` resolves."""
        return f"{self.story.id}/{self.version.id}"

    @property
    def part(self) -> Part:
        return self.story.parts[self.part_index]

    @property
    def version(self) -> PartVersion:
        return self.part.attempts[self.version_index]

    @property
    def is_last_part(self) -> bool:
        return self.part_index == len(self.story.parts) - 1


def save_story(story: StoredStory, context: HandlerContext) -> None:
    story.save(context.records)


def renew_story_ttl(story: StoredStory, context: HandlerContext) -> None:
    """Reset the TTL of `story` to `C2T_STORY_DAYS`, without changing its index position."""
    story.save(context.records, is_most_recent=False)


async def find_story(story_id: str, chat_id: int, context: HandlerContext) -> StoredStory | None:
    if story := await context.records.load(StoredStory, story_id, chat_id=chat_id):
        return story
    request = await context.records.load(StoredRequest, story_id, chat_id=chat_id)
    if request and request.story:
        return convert_legacy_story(request, request.story, story_id, context.t.language)
    return None


async def load_story(story_id: str, context: HandlerContext) -> StoredStory:
    if story := await find_story(story_id, context.chat_id, context):
        return story
    raise StoryActionError("story-gone")


async def load_version(story_id: str, attempt_id: int, context: HandlerContext) -> VersionRef:
    story = await load_story(story_id, context)
    if indices := story.find_version(attempt_id):
        return VersionRef(story, *indices)
    raise StoryActionError("part-gone")


async def load_version_by_key(version_key: str, context: HandlerContext) -> VersionRef:
    story_id, attempt_id = version_key.split("/")
    return await load_version(story_id, int(attempt_id), context)


async def find_replied_version(message: Message, context: HandlerContext) -> VersionRef | None:
    """Return the version displayed by the message that `message` replies to, or None."""
    replied_message = get_replied_message(message)
    # Try the callback data first: it outlives the message's name record, and is updated when the
    # message is edited.
    if (
        replied_message
        and replied_message.reply_markup
        and message.bot
        and replied_message.from_user
    ):
        callback_data = replied_message.reply_markup.inline_keyboard[0][0].callback_data
        with suppress(TypeError, ValueError):
            story_callback = StoryCallback.unpack(
                (replied_message.from_user.id == message.bot.id and callback_data) or ""
            )
            return await load_version(story_callback.story_id, story_callback.attempt_id, context)
    name = DisplayedVersion.get_record_name(await context.outbox.get_message_name(replied_message))
    if displayed_version := await context.records.load(DisplayedVersion, name):
        return await load_version(displayed_version.story_id, displayed_version.attempt_id, context)
    request = await context.records.load(StoredRequest, name)
    return (
        VersionRef.from_story(await load_story(name, context), 0)
        if request and request.story
        else None
    )


async def find_latest_story(context: HandlerContext) -> StoredStory | None:
    """Return the story that the user last modified or opened in this chat, or None."""
    for chat_id, name in await list_story_keys(context.records, context.user.id):
        if chat_id == context.chat_id and (story := await find_story(name, chat_id, context)):
            return story
    return None


async def resolve_target_story(message: Message, context: HandlerContext) -> StoredStory:
    """Return the story that `message` replies to, or else the user's latest story."""
    version_ref = await find_replied_version(message, context)
    if story := version_ref.story if version_ref else await find_latest_story(context):
        return story
    raise StoryActionError("no-stories")


async def copy_story_for_user(story: StoredStory, context: HandlerContext) -> StoredStory:
    """Return an unsaved copy of `story` for the current user, with only its selected versions."""
    await check_story_quota(context.user.id, context)
    parts = [
        part.model_copy(update={"attempts": [part.selected_version], "chosen": 0})
        for part in story.parts
    ]
    # The source owner's /forget could not remove these fields from the copy.
    owner_fields = {"subject", "notes", "custom_title"} if story.owner == context.user.id else set()
    return StoredStory(
        id=context.generate_id(),
        owner=context.user.id,
        language=story.language,
        parts=parts,
        attempts_made=story.attempts_made,
        **story.model_dump(include=owner_fields),
    )


async def check_story_quota(owner_id: int, context: HandlerContext) -> None:
    if (
        len(await context.records.list_user_records(StoredStory, owner_user_id=owner_id))
        >= MAX_STORIES_PER_USER
    ):
        raise StoryActionError("too-many-stories", limit=MAX_STORIES_PER_USER)


async def check_no_active_job(story: StoredStory, context: HandlerContext) -> None:
    if story.job_id in await context.jobs.list_chat_job_ids():
        raise StoryActionError("story-busy")


def check_story_length(length: int) -> None:
    if length > MAX_STORY_LENGTH:
        raise StoryActionError("story-too-long", limit=MAX_STORY_LENGTH)


def is_replacement_within_limit(story: StoredStory, part: Part, text: str) -> bool:
    """Return whether `story` is within `MAX_STORY_LENGTH` with `text` as the text of `part`.

    A `text` that is no longer than the current one is always accepted.
    """
    added_length = len(text) - len(part.text)
    return added_length <= 0 or len(story.text) + added_length <= MAX_STORY_LENGTH


def check_replacement_length(story: StoredStory, part: Part, text: str) -> None:
    if not is_replacement_within_limit(story, part, text):
        raise StoryActionError("story-too-long", limit=MAX_STORY_LENGTH)


def build_phrase_hints(
    phrases: tuple[str, ...], source: Part | StoredRequest
) -> tuple[PhraseHint, ...]:
    return tuple(
        PhraseHint(phrase, source.parts_of_speech.get(phrase, ""), source.glossary.get(phrase, ""))
        for phrase in phrases
        if phrase in source.parts_of_speech or phrase in source.glossary
    )


def recompute_placements(text: str, part: Part, language: str) -> Story:
    """Return `text` as a `Story`, with the placements of `part.phrases` recomputed."""
    start = len(part.prompt) if text.startswith(part.prompt) else 0
    language_rules = Storyline("", hints=build_phrase_hints(part.phrases, part)).get_language(
        language
    )
    placements = locate_phrases(text, part.phrases, language_rules, start)
    # `locate_phrases` matches phrases in order, but user-edited text may reorder them.
    for index, phrase in enumerate(part.phrases):
        if placements[index].status == "missing":
            candidates = find_occurrences(text, phrase, language_rules, start)
            non_overlapping = (
                candidate
                for candidate in candidates
                if not any(_has_overlap(candidate, other) for other in placements)
            )
            placements[index] = next(non_overlapping, placements[index])
    return Story("", text, seed=0, tokens=0, seconds=0, phrases=tuple(placements))


def _has_overlap(first: Placement, second: Placement) -> bool:
    return (first.start or 0) < (second.end or 0) and (second.start or 0) < (first.end or 0)


def convert_legacy_story(
    request: StoredRequest, text: str, name: str, default_language: str
) -> StoredStory:
    """Build a story from the `text` that the first release stored on `request`."""
    language = languages.detect_language(text, default_language)
    story = StoredStory(id=name, owner=request.owner, language=language)
    part = Part(author=request.owner, prompt=request.prompt, phrases=request.phrases)
    written = recompute_placements(text, part, language)
    part.add_version(story.create_version(written, typed=True, typed_sentences=""))
    story.parts.append(part)
    return story
