"""Exports a story as files. Each file is a `(file_name, content)` pair."""

import re

from bot.features.stories.views.handout import build_handout
from bot.features.stories.views.handout_docx import render_docx
from bot.features.stories.views.parts import get_story_preview
from bot.storage.stories import StoredStory
from bot.text.i18n import Translator
from bot.text.page import render_page

_MAX_FILE_NAME_WORDS = 5

ExportedFile = tuple[str, bytes]


def export_handout(
    t: Translator, story: StoredStory, now: float, *, with_gap_fill: bool = True
) -> tuple[ExportedFile, ExportedFile]:
    """Return the handout as a Word document and as an HTML page."""
    handout = build_handout(t, story, with_gap_fill=with_gap_fill)
    title = story.title or get_story_preview(story)
    page = render_page(
        "features/stories/views/export.html", t, title=title, now=now, handout=handout
    )
    return (
        (_build_file_name(story, "docx"), render_docx(t, handout)),
        (_build_file_name(story, "html"), page),
    )


def export_text(story: StoredStory) -> ExportedFile:
    """Return `story` as a UTF-8 text file, with the BOM that Telegram's viewers require."""
    text = "\n\n".join(filter(None, [story.title, story.text]))
    return _build_file_name(story, "txt"), f"{text}\n".encode("utf-8-sig")


def _build_file_name(story: StoredStory, extension: str) -> str:
    words = re.findall(r"[^\W_]+", (story.title or get_story_preview(story)).lower())
    return f"{'-'.join(words[:_MAX_FILE_NAME_WORDS])[:60] or 'story'}.{extension}"
