"""The stored models of stories and story requests."""

import json
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from bot.storage.records import Record, RecordStore
from c2t.story import Story, join_parts

MAX_PART_VERSIONS = 20
MAX_DROPPED_TEXT_LENGTH = 40_000

_PART_LIST_FIELDS = ("parts", "dropped_parts")


class PartVersion(BaseModel):
    """One version of a story part's text."""

    id: int  # unique within a story, so a stale callback cannot refer to a newer version
    written: Story
    style: str = "auto"
    wish: str = ""
    options: dict[str, Any] = Field(default_factory=dict)  # overrides of the chat's options
    stopped: bool = False
    typed: bool = False  # whether the owner entered the text manually
    typed_sentences: str | None = None  # None if `typed` applies to the whole text

    @property
    def user_text(self) -> str:
        """The user-written sentences of `written.text`, which no classifier has checked."""
        if self.typed_sentences is None:
            return self.written.text if self.typed else ""
        return self.typed_sentences


class Part(BaseModel):
    """A story part: its request parameters and all its versions."""

    author: int
    prompt: str = ""
    phrases: tuple[str, ...] = ()
    glossary: dict[str, str] = Field(default_factory=dict)
    direction: str = ""
    parts_of_speech: dict[str, str] = Field(default_factory=dict)
    is_vocabulary_list: bool = False  # whether `phrases` came from a file or had translations
    ends: bool = True
    attempts: list[PartVersion] = Field(default_factory=list)
    chosen: int = 0
    dropped_index: int = 0  # in `StoredStory.dropped_parts`, its former index in `parts`

    @property
    def selected_version(self) -> PartVersion:
        """The version at index `chosen`, which the story's text uses."""
        return self.attempts[self.chosen]

    @property
    def text(self) -> str:
        return self.selected_version.written.text

    def add_version(self, version: PartVersion, *, select: bool = True) -> None:
        """Append `version`. Beyond `MAX_PART_VERSIONS`, the oldest generated version is evicted.

        The selected version is never evicted. A user-edited version (`typed=True`) is evicted only
        by another user-edited version, when no generated one is left.
        """
        previous = self.selected_version if self.attempts else version
        evictable = [other for other in self.attempts if other is not previous]
        evictable.sort(key=lambda other: other.typed)
        excess_count = max(0, len(self.attempts) + 1 - MAX_PART_VERSIONS)
        evicted_ids = {
            other.id for other in evictable[:excess_count] if version.typed or not other.typed
        }
        self.attempts = [
            other for other in (*self.attempts, version) if other.id not in evicted_ids
        ]
        self.chosen = self.attempts.index(version if select else previous)


class StoredStory(Record):
    """A story, stored under its `id` in the chat where it was generated.

    Each part and each version is a separate hash field, so a save writes only what changed.
    """

    kind = "story"
    index_name = "library"

    v: Literal[2] = 2  # type: ignore[assignment]
    id: str
    owner: int
    language: str
    subject: str = ""
    notes: str = ""  # Character notes, set by the owner or inherited by a sequel.
    custom_title: str = ""
    parts: list[Part] = Field(default_factory=list)
    # Parts removed by /undo, in order of removal.
    dropped_parts: list[Part] = Field(default_factory=list)
    attempts_made: int = 0
    job_id: str = ""  # the last job submitted to modify the story

    @model_validator(mode="before")
    @classmethod
    def _migrate_from_version_1(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Migrate a version 1 record, which has at most one dropped part, in `undone`."""
        if fields.get("v") != 1:
            return fields
        undone = fields.get("undone")
        dropped_parts = [undone | {"dropped_index": len(fields["parts"])}] if undone else []
        return fields | {"v": 2, "dropped_parts": dropped_parts}

    def to_stored_value(self) -> dict[str, str]:
        fields = {}
        for list_name in _PART_LIST_FIELDS:
            for index, part in enumerate(getattr(self, list_name)):
                fields[f"{list_name}:{index}"] = part.model_dump_json(exclude={"attempts"})
                for version in part.attempts:
                    fields[f"{list_name}:{index}:{version.id}"] = version.model_dump_json()
        return fields | {"story": self.model_dump_json(exclude={*_PART_LIST_FIELDS})}

    @classmethod
    def from_stored_value(cls, value: str | dict[str, str]) -> Self:
        """Parse a hash, or the JSON string of version 1. Versions are ordered by their ids."""
        if isinstance(value, str):
            return super().from_stored_value(value)
        story = json.loads(value["story"]) | {list_name: [] for list_name in _PART_LIST_FIELDS}
        paths = {name: [*map(int, name.split(":")[1:])] for name in value if name != "story"}
        for name in sorted(paths, key=paths.__getitem__):
            parts, item = story[name.partition(":")[0]], json.loads(value[name])
            if len(paths[name]) == 1:
                parts.append(item | {"attempts": []})
            else:
                parts[-1]["attempts"].append(item)
        return cls.model_validate(story)

    def save(self, records: RecordStore, *, is_most_recent: bool = True) -> None:
        """Save the story, with a `StoryForkReference` for each author of its forked parts."""
        records.save(self, self.id, owner_user_id=self.owner, is_most_recent=is_most_recent)
        for author_id in self.source_author_ids:
            name = StoryForkReference.build_name(self.id, author_id)
            records.save(StoryForkReference(story_id=self.id), name, owner_user_id=author_id)

    @property
    def text(self) -> str:
        return self.get_text_before(len(self.parts))

    @property
    def owner_text(self) -> str:
        """`text` without forked parts, whose copies their author's /forget could not delete."""
        return join_parts(part.text for part in self.parts if part.author == self.owner)

    @property
    def style(self) -> str:
        """The style of the first part, which applies to the whole story."""
        return self.parts[0].selected_version.style

    @property
    def title(self) -> str:
        return self.custom_title or self.parts[-1].selected_version.written.title

    @property
    def source_author_ids(self) -> set[int]:
        """The ids of the authors, other than `owner`, whose parts this story contains."""
        return {part.author for part in (*self.parts, *self.dropped_parts)} - {self.owner}

    @property
    def is_from_list(self) -> bool:
        """Whether the story was requested with a vocabulary list, or with phrases alone."""
        part = self.parts[0]
        return part.is_vocabulary_list or bool(part.glossary or (part.phrases and not part.prompt))

    @property
    def has_ending(self) -> bool:
        """Whether the last part is an ending. A first part may have `ends` set, but is not one."""
        return len(self.parts) > 1 and self.parts[-1].ends

    def get_text_before(self, index: int) -> str:
        return join_parts(part.text for part in self.parts[:index])

    def get_user_text_before(self, index: int) -> str:
        """Return the `user_text` of the parts before `index`, with the newest version last."""
        versions = [part.selected_version for part in self.parts[:index]]
        versions.sort(key=lambda version: version.id)
        return join_parts(version.user_text for version in versions)

    def find_version(self, version_id: int | None) -> tuple[int, int] | None:
        """Return `(part_index, version_index)` of the version `version_id`, or None."""
        for part_index, part in enumerate(self.parts):
            for version_index, version in enumerate(part.attempts):
                if version.id == version_id:
                    return part_index, version_index
        return None

    def create_version(self, story: Story, **fields: Any) -> PartVersion:
        self.attempts_made += 1
        return PartVersion(id=self.attempts_made, written=story, **fields)

    def append_part(self, part: Part) -> None:
        """Append `part`, and evict the oldest dropped parts beyond `MAX_DROPPED_TEXT_LENGTH`.

        Parts without a user-edited version are evicted first. Forked parts are never evicted.
        """
        self.parts.append(part)
        evictable = [dropped for dropped in self.dropped_parts if dropped.author == self.owner]
        evictable.sort(key=lambda dropped: any(version.typed for version in dropped.attempts))
        while sum(len(dropped.text) for dropped in evictable) > MAX_DROPPED_TEXT_LENGTH:
            self.dropped_parts.remove(evictable.pop(0))

    def drop_last_part(self) -> Part:
        part = self.parts.pop()
        part.dropped_index = len(self.parts)
        self.dropped_parts.append(part)
        return part

    def find_parts_to_restore(self, version_id: int) -> list[Part]:
        """Return the dropped part with `version_id`, after the dropped parts that preceded it."""
        parts: list[Part] = []
        for part in self.dropped_parts:
            if parts and len(self.parts) <= part.dropped_index < parts[0].dropped_index:
                parts.insert(0, part)
            elif part.selected_version.id == version_id:
                parts.append(part)
        return parts

    def restore_parts(self, parts: list[Part]) -> None:
        self.parts += parts
        self.dropped_parts = [part for part in self.dropped_parts if part not in parts]

    def remove_author_parts(self, author_id: int) -> None:
        """Remove the parts of `author_id`. If none is left, restore the last dropped part."""
        self.parts = [part for part in self.parts if part.author != author_id]
        self.dropped_parts = [part for part in self.dropped_parts if part.author != author_id]
        if not self.parts:
            self.restore_parts(self.dropped_parts[-1:])


class ListReview(BaseModel):
    """Notices and confirmations about a parsed word list, shown before generation."""

    is_certain: bool = True
    deck_size: int = 0  # the length of the list, if the phrases are a sample of it
    deck_checksum: int | None = None  # of the `PastedList` that has the whole deck
    skipped_count: int = 0
    skipped_lines: tuple[str, ...] = ()  # a prefix of the `skipped_count` skipped lines
    corrections: dict[str, str] = Field(default_factory=dict)


class StoredRequest(Record):
    """A generation request, stored while its job runs and for the buttons of an input prompt."""

    kind = "request"

    v: Literal[1, 2] = 2  # type: ignore[assignment]
    owner: int
    prompt: str = ""
    phrases: tuple[str, ...] = ()
    later: tuple[tuple[str, ...], ...] = ()  # the phrases of each subsequent part
    glossary: dict[str, str] = Field(default_factory=dict)
    parts_of_speech: dict[str, str] = Field(default_factory=dict)
    review: ListReview | None = None
    prefers_any_order: bool = (
        False  # the default of `any_order`, which the chat's setting overrides
    )
    subject: str = ""
    language: str = ""
    wish: str = ""
    options: dict[str, Any] = Field(default_factory=dict)  # overrides of the chat's options
    notes: str = ""
    direction: str = ""
    ends: bool = True
    story_id: str = ""  # the story to append a part to; empty for a new story
    redoes: int | None = None  # id of a version whose part is regenerated, not appended
    rewritten_sentence: str = ""  # if set, only one sentence is generated, in place of this one
    suffix: str = ""  # the retained text after `rewritten_sentence`

    # Legacy fields: the first release stored a story on its request, and continued it by using it
    # as the next request's prompt.
    story: str | None = None
    continued: bool = False

    @property
    def all_phrases(self) -> list[str]:
        return [phrase for phrases in (self.phrases, *self.later) for phrase in phrases]


class DisplayedVersion(Record):
    """The version that a message displays. Keyed by the id suffix of the message's name."""

    kind = "story-shown"

    story_id: str
    attempt_id: int

    @staticmethod
    def get_record_name(message_name: str | None) -> str:
        return (message_name or "").partition(":")[2]


class StoryForkReference(Record):
    """Indexes a fork under its source author, so that the author's /forget can find it."""

    kind = "story-loan"
    index_name = "library"

    story_id: str

    @staticmethod
    def build_name(story_id: str, author_id: int) -> str:
        return f"{story_id}/{author_id}"


async def list_story_keys(records: RecordStore, owner_id: int) -> list[tuple[int, str]]:
    """Return `(chat_id, story_id)` for each story of `owner_id`, most recent first."""
    story_keys = await records.list_user_records(StoredStory, owner_user_id=owner_id)
    for chat_id, name in await records.list_user_records(StoredRequest, owner_user_id=owner_id):
        request = await records.load(StoredRequest, name, chat_id=chat_id)
        if request and request.story and (chat_id, name) not in story_keys:
            story_keys.append((chat_id, name))
    return story_keys


async def load_displayed_story_text(records: RecordStore, message_name: str | None) -> str | None:
    """Return the full text of the story that the message `message_name` displays, or None."""
    name = DisplayedVersion.get_record_name(message_name)
    displayed = await records.load(DisplayedVersion, name)
    if story := await records.load(StoredStory, displayed.story_id if displayed else name):
        return story.text
    request = await records.load(StoredRequest, name)
    return request.story if request else None
