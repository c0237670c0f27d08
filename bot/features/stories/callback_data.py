"""Callback data for the inline keyboards of stories, input prompts and story lists."""

from typing import Literal, get_args

from aiogram.filters.callback_data import CallbackData

from c2t.intents.labels import Intent

_GenerationAction = Literal["again", "continue", "pick", "go", "finish", "sequel", "resentence"]
_EditAction = Literal[
    "choose",
    "replace",
    "rewrite",
    "from",
    "restore",
    "notes",
    "edit-notes",
    "title",
    "rename",
    "sentences",
    "sentence",
]
_ReadOnlyAction = Literal["more", "less", "part", "exercise", "export"]
StoryAction = Literal[_GenerationAction, _EditAction, _ReadOnlyAction]
READ_ONLY_ACTIONS: tuple[StoryAction, ...] = get_args(_ReadOnlyAction)


class RequestCallback(CallbackData, prefix="request"):
    """Refers to the `StoredRequest` saved under `name`.

    The `action` "continue" occurs only on story messages sent by the first release.
    """

    action: Literal["again", "continue", "pick", "none", "ask"]
    name: str


class StoryCallback(CallbackData, prefix="story"):
    action: StoryAction
    story_id: str
    attempt_id: int
    # The sentence number for "from", "sentence" and "resentence", or the version id for "restore".
    number: int = 0


class IntentCallback(CallbackData, prefix="intent"):
    """Runs `intent` for the `StoredMessage` saved under `name`."""

    intent: Intent
    name: str


class StoryListCallback(CallbackData, prefix="list"):
    """Callback data of the story list.

    The actions "delete" and "prune" ask for confirmation, and run once `is_confirmed` is true.
    """

    action: Literal["page", "open", "delete", "prune"]
    owner: int
    page: int = 0
    story_id: str = ""
    is_confirmed: bool = False
