"""Callback data for buttons that one feature renders and another handles."""

from aiogram.filters.callback_data import CallbackData


class ExampleCallback(CallbackData, prefix="example"):
    """Requests the example story shown in the help message."""


class ExportAllCallback(CallbackData, prefix="export-all"):
    """Requests all of the user's stories as one file. It is handled only in a private chat."""


class OpenSettingsCallback(CallbackData, prefix="settings"):
    """Opens the settings panel. Packs to the same string as the panel's `open` callback."""

    action: str = "open"
    typed: str | None = None


class SaveWordsCallback(CallbackData, prefix="save-words"):
    """Saves the words of the story `name`, or with `checksum`, of the `PastedList` `name`."""

    name: str
    checksum: int | None = None


class DueWordsStoryCallback(CallbackData, prefix="due-story"):
    """Requests a story with the user's saved words that are due."""
