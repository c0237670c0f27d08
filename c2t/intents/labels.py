"""The `Intent` values, and the labels that represent them in the classifier's prompt."""

from typing import Literal, NamedTuple

Intent = Literal[
    "text",
    "phrases",
    "order",
    "sequel",
    "revise",
    "continue",
    "finish",
    "again",
    "undo",
    "rename",
    "title",
    "notes",
    "exercise",
    "export",
    "help",
    "decline",
]

STORYLESS_INTENTS: tuple[Intent, ...] = ("text", "phrases", "order", "sequel", "help", "decline")
"""The intents that need no existing story."""

Scope = Literal["new", "latest", "reply", "next-part", "phrases", "replacement"]
"""What a message can refer to.

"new" has no story. "latest" is not a reply, but the user has a story. "reply" replies to a story.
The others follow an input prompt: for the next part, for phrases, or for a part's replacement.
"""
REPLY_SCOPES: tuple[Scope, ...] = ("reply", "next-part")


class Label(NamedTuple):
    intent: Intent
    definition: str


# Each key is one token, so that one forward pass scores all of them.
LABELS = {
    "fiction": Label("text", "a line of narration, in the first or third person; asks nothing"),
    "list": Label("phrases", "a list of vocabulary words or phrases"),
    "new": Label("order", "wants a new story or a text for a lesson, or suggests a new topic"),
    "same": Label("sequel", "asks for a new story with the same characters as before"),
    "edit": Label("revise", "complains about the story, or says what to change in it"),
    "next": Label("continue", "asks to continue the current story with a next part"),
    "end": Label("finish", "asks to finish the current story now"),
    "retry": Label("again", "asks for another attempt, and names no change"),
    "undo": Label("undo", "asks to delete the last part or to go back"),
    "name": Label("rename", "changes the name of a character"),
    "title": Label("title", "sets the title of the story"),
    "quiz": Label("exercise", "asks for an exercise or worksheet on the story"),
    "file": Label("export", "asks to save, download or print the story"),
    "chat": Label("help", "greets, thanks or praises the bot, or asks how to use it"),
    "define": Label("decline", "asks about a word's meaning, grammar or translation"),
    "other": Label(
        "decline", "asks for a picture, audio, facts or a task other than writing stories"
    ),
}
