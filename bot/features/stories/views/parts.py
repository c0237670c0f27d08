"""Renders a story part as a message with an inline keyboard."""

import textwrap

from aiogram.types import InlineKeyboardButton

from bot.features.stories.callback_data import StoryAction, StoryCallback
from bot.features.stories.repository import VersionRef
from bot.framework.callback_data import OpenSettingsCallback, SaveWordsCallback
from bot.framework.context import HandlerContext
from bot.framework.outbox import Keyboard, Text, build_button
from bot.storage.stories import DisplayedVersion, StoredStory
from bot.text.formatted_text import FormattedText, join_text, truncate_text
from bot.text.i18n import Translator
from bot.text.render import render_story_reply

_OPENING_LENGTH = 60


def render_part(t: Translator, version_ref: VersionRef, *, recap: bool = False) -> FormattedText:
    """Render the version at `version_ref`. With `recap`, only the end of its prompt is shown."""
    version, title = (
        version_ref.version,
        version_ref.story.custom_title or version_ref.version.written.title,
    )
    body = render_story_reply(
        t,
        version.written,
        stopped=version.stopped,
        continued=recap,
        glossary=version_ref.part.glossary,
    )
    blocks = [body]
    if len(version_ref.story.parts) > 1:
        blocks.insert(0, t("part-heading", number=version_ref.part_index + 1))
    elif version_ref.story.custom_title:
        blocks.insert(0, t("story-title", title=title))
    if _is_ending(version_ref):
        blocks.append(t("story-finished-titled", title=title) if title else t("story-finished"))
    return join_text(blocks, "\n\n")


def build_part_keyboard(
    t: Translator, version_ref: VersionRef, *, expanded: bool = False
) -> Keyboard:
    """Build the keyboard of a story message.

    Unless `expanded` is true, secondary actions are collapsed into the More button.
    """

    def build_row(*actions: StoryAction) -> list[InlineKeyboardButton]:
        return [
            build_story_button(t(f"button-story-{action}"), action, version_ref)
            for action in actions
        ]

    generation_row = [
        build_story_button(t("button-again"), "again", version_ref),
        *build_row("continue"),
    ]
    settings_button = build_button(t("button-settings"), OpenSettingsCallback())
    if not expanded:
        if version_ref.is_last_part and not version_ref.part.ends:
            generation_row += build_row("finish")
        save_callback = SaveWordsCallback(name=version_ref.story.id)
        list_rows = [
            build_row("exercise", "export"),
            [build_button(t("button-words-save"), save_callback)],
        ]
        return [
            generation_row,
            _build_version_navigation(t, version_ref),
            *(list_rows if version_ref.story.is_from_list else ()),
            [settings_button, *build_row("more")],
        ]
    if not _is_ending(VersionRef.from_story(version_ref.story, len(version_ref.story.parts) - 1)):
        generation_row += build_row("finish")
    return [
        generation_row,
        _build_version_navigation(t, version_ref),
        build_row("replace", "rewrite"),
        build_row("sentences", "rename"),
        build_row("title", "notes"),
        build_row("sequel"),
        build_row("exercise", "export"),
        _build_part_navigation(t, version_ref),
        [settings_button, *build_row("less")],
    ]


def build_story_button(
    label: Text, action: StoryAction, version_ref: VersionRef, number: int = 0
) -> InlineKeyboardButton:
    data = StoryCallback(
        action=action,
        story_id=version_ref.story.id,
        attempt_id=version_ref.version.id,
        number=number,
    )
    return build_button(label, data)


def get_story_preview(story: StoredStory, max_length: int = _OPENING_LENGTH) -> str:
    """Return the title or the start of `story`, truncated to `max_length` at a word boundary.

    The first word is itself truncated if it exceeds `max_length`.
    """
    text = (story.title or story.parts[0].text)[: 2 * max_length]
    return textwrap.shorten(text, max_length, placeholder="…").lstrip("…") or truncate_text(
        text, max_length
    )


def send_part(
    context: HandlerContext, version_ref: VersionRef, reply_to: int | None = None
) -> None:
    send_version_message(
        context,
        version_ref,
        render_part(context.t, version_ref),
        build_part_keyboard(context.t, version_ref),
        reply_to,
    )


def send_version_message(
    context: HandlerContext,
    version_ref: VersionRef,
    message: Text,
    buttons: Keyboard = (),
    reply_to: int | None = None,
) -> None:
    """Send `message` and save a `DisplayedVersion`, so that replies resolve to `version_ref`."""
    name, story = context.generate_id(), version_ref.story
    context.records.save(
        DisplayedVersion(story_id=story.id, attempt_id=version_ref.version.id),
        name,
        owner_user_id=story.owner,
    )
    context.outbox.send_message(message, buttons, name=f"story:{name}", reply_to=reply_to)


def _is_ending(version_ref: VersionRef) -> bool:
    """Return whether `version_ref` is the completed ending of a multipart story.

    The first part is excluded: it may have `ends` set, but it has no title.
    """
    return (
        version_ref.part_index > 0
        and version_ref.is_last_part
        and version_ref.part.ends
        and not version_ref.version.stopped
    )


def _build_version_navigation(t: Translator, version_ref: VersionRef) -> list[InlineKeyboardButton]:
    version_count = len(version_ref.part.attempts)
    return [
        build_story_button(
            t(key, number=version_index + 1, count=version_count),
            "choose",
            VersionRef(version_ref.story, version_ref.part_index, version_index),
        )
        for key, version_index in (
            ("button-earlier-try", version_ref.version_index - 1),
            ("button-later-try", version_ref.version_index + 1),
        )
        if 0 <= version_index < version_count
    ]


def _build_part_navigation(t: Translator, version_ref: VersionRef) -> list[InlineKeyboardButton]:
    return [
        build_story_button(
            t(key, number=part_index + 1),
            "part",
            VersionRef.from_story(version_ref.story, part_index),
        )
        for key, part_index in (
            ("button-earlier-part", version_ref.part_index - 1),
            ("button-later-part", version_ref.part_index + 1),
        )
        if 0 <= part_index < len(version_ref.story.parts)
    ]
