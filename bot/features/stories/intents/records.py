"""`StoredMessage` and `ResolvedMessage`: a text message before and after intent resolution."""

from dataclasses import dataclass

from bot.features.stories.errors import StoryActionError, TriggerEvent
from bot.features.stories.repository import VersionRef
from bot.storage.records import Record
from c2t.intents.labels import Scope
from c2t.parsing import ParseResult


class StoredMessage(Record):
    """A message that waits for the classifier, or for the user to choose its intent."""

    kind = "unresolved-message"

    owner: int
    message_id: int
    text: str
    scope: Scope
    version_key: str = ""  # the `VersionRef.key` of the version that the message can refer to
    request_name: str = ""  # in scope "phrases", the `StoredRequest` that lacks phrases


@dataclass(frozen=True)
class ResolvedMessage:
    """A `StoredMessage` with its parse result and story version: the input of an action."""

    stored: StoredMessage
    parse_result: ParseResult
    version_ref: VersionRef | None
    trigger_event: TriggerEvent

    @property
    def text(self) -> str:
        return self.stored.text

    @property
    def scope(self) -> Scope:
        return self.stored.scope

    def require_version(self) -> VersionRef:
        if not self.version_ref:
            raise StoryActionError("no-stories")
        return self.version_ref
