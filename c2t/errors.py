"""User-facing exceptions. Each message states the cause and the fix."""

from functools import partial
from typing import Any

_SYNTAX = "prompt | phrase; phrase"

REASONS = {
    "empty": f"The request is empty. Write it as: {_SYNTAX}",
    "no-phrases": f"The request has no phrases. Write it as: {_SYNTAX}",
    "empty-phrases": f"There are no phrases after |. Write the request as: {_SYNTAX}",
    "slip": "The request has no |. Did you mean: {suggestion}",
    "request-too-long": "The request has {length} characters; the limit is {limit}. Shorten it.",
    "prompt-too-long": "The prompt has {length} characters; the limit is {limit}. Shorten it.",
    "too-many-phrases": "The request has {count} phrases; the limit is {limit}. Drop some.",
    "phrase-too-long": "Phrase {number} has {length} characters; the limit is {limit}. "
    "Shorten it, or split it with ;",
    "phrases-too-long": "The phrases have {length} characters in all; the limit is {limit}. "
    "Shorten or drop some.",
    "subject-too-long": "The subject has {length} characters; the limit is {limit}. Shorten it.",
    "wish-too-long": "The wish has {length} characters; the limit is {limit}. Shorten it.",
    "past-too-long": "The story so far has {length} characters; the limit is {limit}. "
    "Begin a new one.",
    "story-too-long": "That is about {count} words; the limit is {limit}. "
    "Ask for a shorter story, and continue it.",
    "needs-parts": "The request has {count} phrases; the limit is {limit}. "
    "Drop some, or add --parts for a story in several parts.",
    "list-too-long": "The list has {count} phrases; the limit is {limit}. Split it.",
    "file-too-large": "The file is larger than {limit} MB. Keep only the list in it.",
    "file-unpacks-too-large": "The file unpacks to more than {limit} MB. "
    "Copy only the list into a new file.",
    "line-too-long": "A line has {length} characters; the limit is {limit}. Split it.",
    "file-damaged": "The file is damaged. Save it again as .xlsx, .docx or .csv.",
    "file-not-text": "The file is not text, .xlsx or .docx. Save the list in one of those formats.",
    "file-empty": "The file has no phrases. Give one a line.",
    "parse-failed": "The input could not be read. Send a shorter list, as plain text.",
    "parse-rate": "Too many files and long messages. Try again in {seconds} s.",
    "small-talk": f"That is not a request for a story. Write one as: {_SYNTAX}",
    "unserved-language": "That is in another language ({language}). "
    "Stories are written in {served}.",
    "unfit-request": "Sorry, I don't write about that, but I'd gladly write you another story.",
    "not-an-assignment": "Cannot read {text!r}. Write settings as: lambda0=0.5 k=20",
    "unknown-option": "There is no setting {name!r}. The settings are: {known}.",
    "bad-number": "{name} must be a number from {low} to {high}, not {value!r}.",
    "bad-integer": "{name} must be a whole number from {low} to {high}, not {value!r}.",
    "bad-choice": "{name} must be one of {choices}, not {value!r}.",
    "language-off": "The language {language!r} is not served. Add it to C2T_LANGUAGES.",
}


class C2TError(Exception):
    """Base class for errors whose message is shown to the user without a traceback."""


class UserError(C2TError):
    """A rejected user action. Interfaces localize it from the code `reason` and `details`."""

    def __init__(self, reason: str, **details: Any) -> None:
        super().__init__(reason)
        self.reason = reason
        self.details = details

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), self.reason, **self.details), (), self.__dict__


class Refusal(UserError, ValueError):
    """Invalid or disallowed input. `reason` is a key of `REASONS`."""

    def __init__(self, reason: str, **details: str | float) -> None:
        super().__init__(reason, **details)
        self.args = (REASONS[reason].format(**details),)


class SettingsError(C2TError):
    """An environment variable or the .env file is invalid."""


class ModelsUnavailable(C2TError):
    """A language's models cannot be downloaded or loaded."""


class RemoteError(C2TError):
    """The remote model gave no usable response. The message has no user text and no secret."""


class DeviceUnusable(C2TError):
    """The detected or requested GPU does not work."""
