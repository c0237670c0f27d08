"""Renders stories, refusals and job failures as chat messages."""

from collections.abc import Mapping

from bot.text.formatted_text import FormattedText, Span, format_italic, join_text, truncate_text
from bot.text.i18n import Translator
from c2t.story import Placement, Story
from worker.jobs.schemas import JobFailure

_MAX_RECAP_LENGTH = 120
_MAX_QUOTE_LENGTH = 60


def _highlight_phrases(story: Story) -> FormattedText:
    """Return `story.text`, the prompt and its continuation, with the phrases in bold."""
    spans = (Span("bold", *span) for placement in story.phrases for span in placement.spans)
    return FormattedText(story.text, tuple(spans))


def truncate_prompt(text: FormattedText, prompt: str) -> FormattedText:
    """Truncate the `prompt` at the start of `text` to its last `_MAX_RECAP_LENGTH` characters.

    It is used for prompts that the chat has already displayed.
    """
    if len(prompt) <= _MAX_RECAP_LENGTH:
        return text
    start = prompt.find(" ", len(prompt) - _MAX_RECAP_LENGTH) + 1 or len(prompt) - _MAX_RECAP_LENGTH
    return "…" + text.slice(start)


def render_story_reply(
    t: Translator,
    story: Story,
    *,
    stopped: bool,
    glossary: Mapping[str, str],
    continued: bool = False,
) -> FormattedText:
    """Render `story`, then a status line per phrase with its `glossary` translation, if any.

    If every phrase is exact, the statuses share one line.
    """
    text = (
        truncate_prompt(_highlight_phrases(story), story.prompt)
        if continued
        else _highlight_phrases(story)
    )
    lines = [
        _render_phrase_status(t, story, placement, glossary.get(placement.phrase))
        for placement in story.phrases
    ]
    if lines and all(phrase.status == "exact" and not phrase.forced for phrase in story.phrases):
        lines = [join_text(lines, "  ")]
    if stopped:
        lines.append(t("story-stopped"))
    elif not story.continuation.strip():
        lines.append(t("story-empty"))
    return join_text([text, join_text(lines, "\n")], "\n\n") if lines else text


def _render_phrase_status(
    t: Translator, story: Story, placement: Placement, translation: str | None
) -> FormattedText:
    form = story.text[placement.start : placement.end]
    forced_suffix = "-forced" if placement.forced and placement.status != "missing" else ""
    line = t(f"phrase-{placement.status}{forced_suffix}", phrase=placement.phrase, form=form)
    return line + " · " + format_italic(translation) if translation else line


def render_refusal(t: Translator, reason: str, details: Mapping[str, object]) -> FormattedText:
    """Render the localized message for a `Refusal` with the given `reason` and `details`."""
    arguments = {
        name: value
        if isinstance(value, int | float)
        else truncate_text(str(value), _MAX_QUOTE_LENGTH)
        for name, value in details.items()
    }
    key = f"refused-{reason}"
    return t(key, **arguments) if t.has_message(key) else t("refused")


def render_failure(t: Translator, failure: JobFailure, prefix: str = "") -> FormattedText:
    """Render `failure`. A feature's `{prefix}failed-{reason}` message overrides the default."""
    if prefix and t.has_message(key := f"{prefix}failed-{failure.reason}"):
        return t(key)
    if failure.reason == "refused":
        return render_refusal(t, failure.refusal, failure.details)
    return t(f"failed-{failure.reason}")
