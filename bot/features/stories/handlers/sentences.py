"""Replaces one sentence of a story part with user-supplied or regenerated text."""

from bot.features.stories import jobs, repository
from bot.features.stories.errors import StoryActionError, TriggerEvent
from bot.features.stories.handlers import editing
from bot.features.stories.repository import VersionRef
from bot.features.stories.views import parts
from bot.framework.context import HandlerContext
from bot.framework.input_state import InputPrompt, send_input_prompt
from bot.text.formatted_text import format_code, join_text
from c2t.languages.text import has_sentence_end
from c2t.parsing.storyline import normalize_input

NUMBER_PROMPT_KIND = "sentence-number"
TEXT_PROMPT_KIND = "sentence-text"


def prompt_for_sentence_number(version_ref: VersionRef, context: HandlerContext) -> None:
    editing.prompt_for_sentence(version_ref, context, "sentence", NUMBER_PROMPT_KIND)


def prompt_for_sentence_text(version_ref: VersionRef, number: int, context: HandlerContext) -> None:
    t, (_, sentence, _) = context.t, _split_at_sentence(version_ref, number)
    hint = t("ask-answer-private" if context.is_private else "ask-answer-group")
    button = parts.build_story_button(t("button-resentence"), "resentence", version_ref, number)
    send_input_prompt(
        context,
        InputPrompt(what=TEXT_PROMPT_KIND, name=f"{version_ref.key}#{number}"),
        join_text([t("ask-sentence-text", sentence=format_code(sentence)), hint], "\n\n"),
        [[button]],
    )


async def replace_sentence(
    version_ref: VersionRef,
    number: int,
    text: str,
    trigger_event: TriggerEvent,
    context: HandlerContext,
) -> None:
    prefix, _, suffix = _split_at_sentence(version_ref, number)
    if not (sentence := normalize_input(text)):
        raise StoryActionError("own-text-empty")
    sentence += "" if has_sentence_end(sentence) else "."
    await editing.replace_part_text(version_ref, prefix + sentence + suffix, trigger_event, context)


async def regenerate_sentence(
    version_ref: VersionRef, number: int, trigger_event: TriggerEvent, context: HandlerContext
) -> None:
    prefix, sentence, suffix = _split_at_sentence(version_ref, number)
    story = version_ref.story
    placements = repository.recompute_placements(prefix + suffix, version_ref.part, story.language)
    request = editing.build_regeneration_request(version_ref, prefix.rstrip())
    request.phrases = tuple(item.phrase for item in placements.phrases if item.status == "missing")
    request.rewritten_sentence, request.suffix = sentence, suffix
    await jobs.submit_request(request, trigger_event, context, story)


def _split_at_sentence(version_ref: VersionRef, number: int) -> tuple[str, str, str]:
    start, end = editing.get_sentence_span(version_ref, number)
    text = version_ref.version.written.text
    return text[:start], text[start:end], text[end:]
